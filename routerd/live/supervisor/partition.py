"""Spreads routers over the machines of a cluster, so that few links cross between them."""

from collections.abc import Sequence
from itertools import accumulate

import networkx as nx

from routerd.algorithms.paths import Graph

_ACTORS_FOR_A_CORE = 32
_ACTOR_BYTES = 128 * 2**20


def spread(
    graph: Graph, machines: Sequence[tuple[float, float]], workers: int | None
) -> list[tuple[int, list[int]]]:
    """From each machine's cores and memory to each worker's machine and routers."""
    network = nx.Graph([(a, b) for a in graph for b in graph[a]])
    network.add_nodes_from(graph)
    cores = [cores for cores, _ in machines]
    shares = _shares(min(workers, len(graph)), cores) if workers else None
    placed = []
    for machine, routers in enumerate(_divide(network, list(graph), shares or cores)):
        room = min(_ACTORS_FOR_A_CORE * cores[machine], machines[machine][1] // _ACTOR_BYTES)
        count = (
            shares[machine]
            if shares
            else len(routers)
            if len(routers) <= room
            else max(int(cores[machine]), 1)
        )
        if count >= len(routers):
            groups = [[router] for router in routers]
        else:  # each crossing between workers can add lateness, also on one machine
            groups = _divide(network, routers, [1] * count)
        placed += [(machine, group) for group in groups]
    return placed


def _shares(total: int, weights: Sequence[float]) -> list[int]:
    bounds = [round(total * so_far / sum(weights)) for so_far in accumulate(weights)]
    return [end - start for start, end in zip([0, *bounds], bounds, strict=False)]


def _divide(network: "nx.Graph[int]", routers: list[int], weights: Sequence[float]) -> list[list[int]]:
    """Halves the network again and again, along its Fiedler vector."""
    if len(weights) == 1 or not routers:
        return [sorted(routers)] * len(weights)
    order = nx.spectral_ordering(network.subgraph(routers), method="tracemin_lu", seed=1)
    half = len(weights) // 2
    cut, _ = _shares(len(routers), [sum(weights[:half]), sum(weights[half:])])
    return _divide(network, order[:cut], weights[:half]) + _divide(network, order[cut:], weights[half:])
