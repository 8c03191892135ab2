"""The marginal cost of the cheapest way through each neighbour, which a router works out in every period."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import TYPE_CHECKING

from routerd.protocols.linkstate.maps import AdvertSet

if TYPE_CHECKING:
    from routerd.protocols.linkstate.halo.link_costs import RouterCosts

Onward = Mapping[int, list[float]]
"""By neighbour and destination. It is infinite where there is no way."""


class _Node:
    __slots__ = ("distance", "is_waiting", "links", "number")

    def __init__(self, number: int) -> None:
        self.number, self.distance, self.is_waiting = number, inf, False
        self.links: list[_Link] = []


class _Link:
    __slots__ = ("cost", "delay", "peer", "rate")

    def __init__(self, peer: _Node, rate: float, delay: float) -> None:
        self.peer, self.rate, self.delay, self.cost = peer, rate, delay, 0.0


class CostSearch:
    """For one map. Nothing is kept from one search to the next, so all routers with that map share it."""

    def __init__(self, adverts: AdvertSet) -> None:
        self._nodes = [_Node(number) for number in range(len(adverts.by_origin))]
        for origin, links in adverts.links.items():
            node = self._node(origin)
            node.links = [_Link(self._nodes[b], each.rate, each.delay / 1e6) for b, each in links.items()]

    def onward(self, here: int, size: float, told: Iterable["RouterCosts"]) -> Onward:
        """For a packet of this size, by ways that do not come back `here`."""
        self._set_costs(size, told)
        found, start = {}, self._node(here)
        for link in start.links:
            self._search(link.peer, start)
            costs = []
            for node in self._nodes:
                costs.append(link.cost + node.distance)
            found[link.peer.number] = costs
        return found

    def _node(self, number: int) -> _Node:
        return self._nodes[number]

    def _set_costs(self, size: float, told: Iterable["RouterCosts"]) -> None:
        for node in self._nodes:
            for link in node.links:
                link.cost = 8 * size / link.rate + link.delay
        for costs in told:
            node = self._node(costs.origin)
            for peer, queueing in costs.queueing:
                for link in node.links:
                    if link.peer.number == peer:
                        link.cost = 8 * size / link.rate + link.delay + queueing / 1e6

    def _search(self, root: _Node, barred: _Node) -> None:
        """Bellman and Ford's, with a queue. Links cost much the same, so few routers are looked at twice."""
        for node in self._nodes:
            node.distance = inf
        root.distance, waiting = 0.0, [root]
        for node in waiting:
            node.is_waiting = False
            for link in node.links:
                peer, distance = link.peer, node.distance + link.cost
                if distance < peer.distance and peer is not barred:
                    peer.distance = distance
                    if not peer.is_waiting:
                        peer.is_waiting = True
                        waiting.append(peer)


def towards(destination: int, onward: Onward) -> dict[int, float]:
    """By each neighbour that has a way there."""
    ways = {}
    for peer, costs in onward.items():
        if (cost := costs[destination]) < inf:
            ways[peer] = cost
    return ways
