"""Named values of an edge, as GML, GraphML and the columns of an edge list have them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from routerd.topology.importers.network import Flaw, ImportedNetwork, is_number, number
from routerd.units import BIT_RATE, SHARE, TIME, Measure

Attributes = Mapping[str, tuple[str, int]]
"""name -> text and line."""

_NAMES = {
    "rate": "rate bandwidth bw capacity speed",
    "delay": "delay latency",
    "loss": "loss",
    "cost": "cost weight metric",
    "queue": "queue",
    "km": "km distance dist length",
}
_KEYS = {name: key for key, names in _NAMES.items() for name in names.split()}
_MEASURES: dict[str, tuple[Measure, str]] = {
    "rate": (BIT_RATE, "Mbps"),
    "delay": (TIME, "ms"),
    "loss": (SHARE, "%"),
}
_NAME_AND_UNIT = re.compile(r"([A-Za-z]+)[ _(\[]*([^ _()\[\]]*)[)\]]?")


@lru_cache(1000)
def meaning(name: str) -> tuple[str, str] | None:
    """The key and unit that a name such as `delay`, `delay_ms` or `Bandwidth (Mbps)` stands for."""
    match = _NAME_AND_UNIT.fullmatch(name.strip()[:100])
    if not match or match[1].lower() not in _KEYS:
        return None
    key, unit = _KEYS[match[1].lower()], match[2]
    if key in _MEASURES:
        spellings = {each.lower(): each for each in _MEASURES[key][0].factors}
        # Mb/s and MB/s differ eightfold, so a capital B is never read as a bit.
        known = unit.lower() in spellings and ("B" not in unit or unit in _MEASURES[key][0].factors)
        return (key, spellings.get(unit.lower(), "")) if known or not unit else None
    if key == "km":
        return (key, "km") if "km" in (match[1].lower(), unit.lower()) else None if unit else (key, "")
    return None if unit else (key, "")


def edge_values(attributes: Attributes, network: ImportedNetwork) -> dict[str, float]:
    values: dict[str, float] = {}
    for name, (text, line) in attributes.items():
        if not text.strip() or not (meant := meaning(name)):
            continue
        key, unit = meant
        if key in values:
            raise Flaw(line, f"{name!r} gives this link's {key} a second time. Remove or rename one.")
        values[key] = _value(name, key, unit, text.strip(), line)
        if name.lower() != key:
            network.note(f"{name!r} is read as a link's {'length in km' if key == 'km' else key}.")
    return values


def _value(name: str, key: str, unit: str, text: str, line: int) -> float:
    if key not in _MEASURES:
        if key == "km" and not unit and not text.endswith("km"):
            raise Flaw(
                line, f"the {name} {text[:60]!r} has no unit. Write it like 80km, or name it {name}_km."
            )
        return number(text.removesuffix("km") if key == "km" else text, name, line)
    measure, usual = _MEASURES[key]
    try:
        return measure.parse(text + unit if is_number(text) else text)
    except ValueError as error:
        advice = f" Or put the unit in the name, like {name}_{usual}." if is_number(text) else ""
        raise Flaw(line, f"{name}: {error}{advice}") from None
