"""A network's nodes and edges as routers with distinct names and one two-way link for each pair."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import asin, cos, radians, sin, sqrt

from routerd.topology.fields import MAX_NAME
from routerd.topology.importers.network import Edge, Flaw, ImportedNetwork, Point
from routerd.topology.references import MAX_PORTS
from routerd.units import BIT_RATE, LONGEST_TIME, SHARE, TIME

KM_PER_SECOND = 200_000
EARTH_RADIUS_KM = 6371.0

Values = dict[str, float]
Links = dict[tuple[str, str], Values]
"""By the keys of their ends."""

_RANGES = {
    "rate": (100, 1e13),
    "delay": (0, LONGEST_TIME),
    "queue": (0, 10**7),
    "loss": (0, 1),
    "cost": (0.001, 1e9),
    "km": (0, 1e9),
}
_MEASURES = {"rate": BIT_RATE, "delay": TIME, "loss": SHARE}
_ADDED = ("rate", "queue")


def listing(items: Iterable[str], most: int = 10) -> str:
    all_items = list(items)
    rest = f" and {len(all_items) - most:,} more" if len(all_items) > most else ""
    return ", ".join(all_items[:most]) + rest


def router_names(network: ImportedNetwork, notes: list[str]) -> dict[str, str]:
    """By key. The first router with a label keeps it."""
    labels = {key: _tidy(node.label) or _tidy(key) or "router" for key, node in network.nodes.items()}
    taken, used, copies = set(labels.values()), set[str](), Counter[str]()
    names = {}
    for key, label in labels.items():
        name = label
        while name in used or (name != label and name in taken):
            copies[label] += 1
            suffix = f"-{copies[label] + 1}"
            name = label[: MAX_NAME - len(suffix)] + suffix
        used.add(name)
        names[key] = name
        if name != network.nodes[key].label:
            why = "is already taken" if name != label else "cannot be a name"
            notes.append(
                f"The node {key[:100]!r} is named {name!r}: {network.nodes[key].label[:100]!r} {why}."
            )
    return names


def merge_edges(network: ImportedNetwork, names: dict[str, str], notes: list[str]) -> Links:
    """In the order of the routers, so that two formats of one network come out alike."""
    order = {key: index for index, key in enumerate(network.nodes)}
    bundles: dict[tuple[str, str], list[Edge]] = {}
    for edge in network.edges:
        _check_values(edge)
        if edge.a == edge.b:
            notes.append(f"The edge from {names[edge.a]!r} to itself is left out.")
        else:
            ends = (edge.a, edge.b) if order[edge.a] < order[edge.b] else (edge.b, edge.a)
            bundles.setdefault(ends, []).append(edge)
    for key, ports in Counter(key for ends in bundles for key in ends).most_common(1):
        if ports > MAX_PORTS:
            raise Flaw(network.nodes[key].line, f"{names[key]!r} is over the limit of {MAX_PORTS:,} links.")
    return {
        (a, b): _merge(bundles[a, b], a, f"{names[a]!r} and {names[b]!r}", notes)
        for a, b in sorted(bundles, key=lambda ends: (order[ends[0]], order[ends[1]]))
    }


def fill_in_delays(network: ImportedNetwork, links: Links, notes: list[str]) -> None:
    derived = too_fast = 0
    for (a, b), values in links.items():
        here, there = network.nodes[a].position, network.nodes[b].position
        km = values.pop("km", great_circle_km(here, there) if network.geographic and here and there else None)
        if km is not None and "delay" in values:
            too_fast += km > 300_000 * values["delay"] + 1
        elif km is not None:
            values["delay"] = round(km / KM_PER_SECOND, 6)
            derived += 1
    if derived:
        notes.append(f"Delay comes from distance, at 200 km per ms, for {derived:,} of {len(links):,} links.")
    elif not network.geographic and any(node.position for node in network.nodes.values()):
        notes.append("The coordinates are not longitudes and latitudes, so they serve only for drawing.")
    if too_fast:
        notes.append(
            f"The file's delays are kept, though {too_fast:,} are less than light needs for the distance."
        )


def great_circle_km(a: Point, b: Point) -> float:
    lon_a, lat_a, lon_b, lat_b = map(radians, (*a, *b))
    haversine = sin((lat_b - lat_a) / 2) ** 2 + cos(lat_a) * cos(lat_b) * sin((lon_b - lon_a) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * asin(min(sqrt(haversine), 1))


def written(values: Values) -> dict[str, object]:
    """With units, and without the last digits that sums and products of floats leave."""
    rounded = {key: float(f"{values[key]:.12g}") for key in _RANGES if key in values}
    return {
        key: _MEASURES[key].format(value) if key in _MEASURES else value for key, value in rounded.items()
    }


def _tidy(label: str) -> str:
    words = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", label).split()
    return " ".join(words)[:MAX_NAME].strip()


def _check_values(edge: Edge) -> None:
    for key, value in edge.values.items():
        least, most = _RANGES[key]
        if not least <= value <= most or (key == "queue" and value % 1):
            given, low, high = (written({key: each})[key] for each in (value, least, most))
            whole = " whole" * (key == "queue")
            raise Flaw(
                edge.line, f"the {key} {given} is out of range. Use a{whole} value from {low} to {high}."
            )


def _merge(edges: Sequence[Edge], a: str, ends: str, notes: list[str]) -> Values:
    out = [edge.values for edge in edges if not edge.directed or edge.a == a]
    back = [edge.values for edge in edges if not edge.directed or edge.b == a]
    ways = [_side_by_side(way) for way in (out, back) if way]
    if len(parallel := max(out, back, key=len)) > 1:
        rated = sum("rate" in values for values in parallel)
        rates = {0: "none states a rate", len(parallel): "their rates are added"}
        outcome = rates.get(rated, f"only {rated} of them with a rate to add")
        notes.append(f"{len(parallel)} parallel links between {ends} are merged; {outcome}.")
    if len(ways) == 1:
        notes.append(f"The link between {ends} is listed one way only, and now works both ways.")
    elif differing := [key for key in _RANGES if ways[0].get(key) != ways[1].get(key)]:
        notes.append(
            f"The two ways between {ends} differ in {', '.join(differing)}; both get the worse value."
        )
    return {key: (min if key in _ADDED else max)(each) for key, each in _by_key(ways).items()}


def _side_by_side(links: Sequence[Values]) -> Values:
    return {key: sum(each) if key in _ADDED else min(each) for key, each in _by_key(links).items()}


def _by_key(links: Sequence[Values]) -> dict[str, list[float]]:
    return {key: each for key in _RANGES if (each := [link[key] for link in links if key in link])}
