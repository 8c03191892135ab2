"""Where routers are drawn. A position that is made up here never gives a link its delay."""

from math import cos, sin
from statistics import fmean
from typing import Any

import networkx as nx

from routerd.topology.importers.links import listing
from routerd.topology.importers.network import ImportedNetwork

_GOLDEN_ANGLE = 2.39996  # turning by it never comes back to the same spot


def routers_section(
    network: ImportedNetwork, graph: "nx.Graph[str]", names: dict[str, str], notes: list[str]
) -> Any:
    # On a screen y grows downwards, and north is up.
    flip = -1 if network.geographic else 1
    placed = {key: (at[0], flip * at[1]) for key, node in network.nodes.items() if (at := node.position)}
    if not placed:
        return list(names.values())
    if missing := [key for key in names if key not in placed]:
        notes.append(
            f"Drawn near their neighbours, for lack of coordinates: {listing(repr(names[key]) for key in missing)}."
        )
        _place(missing, placed, graph)
    return {name: {"position": [round(value, 4) for value in placed[key]]} for key, name in names.items()}


def _place(missing: list[str], placed: dict[str, tuple[float, float]], graph: "nx.Graph[str]") -> None:
    """Outwards from the routers that have a place, each a little off the middle of its neighbours."""
    known = list(placed.values())
    step = (max(max(axis) - min(axis) for axis in zip(*known, strict=True)) or 1) / 40
    hops = nx.multi_source_dijkstra_path_length(graph, set(placed))
    for turn, key in enumerate(sorted(missing, key=lambda key: hops.get(key, len(graph)))):
        around = [placed[peer] for peer in graph[key] if peer in placed] or known
        x, y = map(fmean, zip(*around, strict=True))
        placed[key] = x + step * cos(_GOLDEN_ANGLE * turn), y + step * sin(_GOLDEN_ANGLE * turn)
