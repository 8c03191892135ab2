"""What the attributes of the Topology Zoo mean, in GML and GraphML alike."""

import re

from routerd.topology.importers.attributes import Attributes, edge_values
from routerd.topology.importers.network import Edge, Flaw, ImportedNetwork, Node, is_number, number

_COORDINATES = (("longitude", "latitude"), ("lon", "lat"))
_BOOKKEEPING = ("id", "key", "source", "target", "label", "LinkSpeed", "LinkSpeedRaw")
_OPTICAL = re.compile(r"\b(OC|STM)[- ]?([1-9][0-9]{0,3})(?![0-9])")
_OPTICAL_UNIT = {"OC": 51.84e6, "STM": 155.52e6}


def add_node(network: ImportedNetwork, key: str, attributes: Attributes, line: int) -> None:
    given = {name.lower(): value for name, value in attributes.items() if value[0].strip()}
    position = None
    for x, y in _COORDINATES:
        if x in given and y in given:
            position = number(given[x][0], x, given[x][1]), number(given[y][0], y, given[y][1])
    label = given.get("label") or given.get("name") or (key, line)
    network.add_node(key, Node(label[0], position, line))


def add_edge(
    network: ImportedNetwork, a: str, b: str, directed: bool, attributes: Attributes, line: int
) -> None:
    values = edge_values(attributes, network)
    if "rate" not in values and (rate := _rate(attributes, network)):
        values["rate"] = rate
    network.add_edge(Edge(a, b, line, directed, values))
    for name, (text, _) in attributes.items():
        if name not in _BOOKKEEPING and is_number(text) and not edge_values({name: (text, line)}, network):
            network.note(f"The edge attribute {name[:100]!r} is not used.")


def _rate(attributes: Attributes, network: ImportedNetwork) -> float | None:
    text, line = attributes.get("LinkSpeedRaw", ("", 0))
    if text.strip():
        if (rate := number(text, "LinkSpeedRaw", line)) < 0:
            raise Flaw(line, "LinkSpeedRaw is negative.")
        return rate
    described = " ".join(attributes[name][0] for name in ("LinkType", "LinkLabel") if name in attributes)
    rates = {_OPTICAL_UNIT[family] * int(level) for family, level in _OPTICAL.findall(described)}
    if len(rates) != 1:
        return None
    network.note("A link that is labelled only as OC-n or STM-n has that line rate.")
    return rates.pop()
