"""One router's step towards the split ratios of least delay, as in HALO and in Gallager's method."""

from collections import Counter
from collections.abc import Iterable, Mapping
from heapq import heappop, heappush
from math import inf

from routerd.algorithms.learning.choice import least
from routerd.algorithms.paths import Graph

_LEAST_SHARE = 0.001


def shifted(
    shares: Mapping[int, float], costs: dict[int, float], step: float, scaled: bool
) -> dict[int, float]:
    """Every next hop but the cheapest gives it `step` of its share.

    If `scaled`, it gives only as much of that as the cheapest would save of its cost. Steps then die away near the
    optimum, where whole ones would swing around it for ever.
    """
    cheapest = least(costs)
    kept, lowest, total = {}, costs[cheapest], 0.0
    for hop, share in shares.items():
        if hop != cheapest and share > _LEAST_SHARE:
            cost = costs[hop] if scaled else inf
            left = share * (1 - step * (1 - lowest / cost))
            if left > 0:
                kept[hop] = left
                total += left
    if total < 1:
        kept[cheapest] = 1 - total
    return kept


def branch_cardinalities(graph: Graph, router: int, destinations: Iterable[int]) -> dict[int, int]:
    """By destination: the product of the numbers of branches in its tree of shortest paths, down to `router`."""
    inward: dict[int, dict[int, float]] = {node: {} for node in graph}
    for node, links in graph.items():
        for peer, cost in links.items():
            inward[peer][node] = cost
    found = {}
    for destination in graph.keys() & destinations:
        parents: dict[int, int] = {}
        frontier = [(0.0, destination, -1)]
        while frontier:
            so_far, node, parent = heappop(frontier)
            if node not in parents:
                parents[node] = parent
                for peer, cost in inward[node].items():
                    heappush(frontier, (so_far + cost, peer, node))
        branches, node, product = Counter(parents.values()), router, 1
        while (node := parents.get(node, -1)) >= 0:
            product *= branches[node]
        found[destination] = product
    return found
