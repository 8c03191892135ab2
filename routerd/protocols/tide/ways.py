# cython: cdivision=True, initializedcheck=False, overflowcheck=False, wraparound=False
"""From each neighbour, the cheapest path to a destination that does not come back.

A router with many destinations finds them all at once, by Dijkstra's algorithm. In a large network, one with few
searches for each by A*, which looks at a small part of the map. Both find the very same paths.
"""

from array import array
from collections.abc import Sequence
from itertools import accumulate
from math import inf

from routerd.algorithms.next_hops import MOST_FOR_TREES
from routerd.algorithms.paths import Graph, shortest_tree
from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.protocols.tide.path import Path, Steps

BLACK_HOLE_COST = 10**9
"""The highest that an LSA can hold. It marks a link that loses all data."""
LAST_RESORT = 1e6
"""What such a link adds to a price. A path over it is taken only by a packet that has no other."""

_NONE = -1
_MOST_SEARCHES = 8  # in a beat. They cost about as much as finding all paths at once.
_FEW_DESTINATIONS = 32  # up to one router in this many. Their paths then take as much memory as the trees.
_MOST_BOUNDS_KEPT = 2_000_000
_JUST_UNDER = 1 - 1e-6  # so that A* meets all paths of equal price, and breaks ties as Dijkstra does
_ZERO, _WHOLE_ZERO = array("d", [0]), array("i", [0])


class Quote:
    """What loss adds to the price of a link direction, and what queues do."""

    __slots__ = ("loss", "origin", "peer", "queueing")

    def __init__(self, origin: int, peer: int, loss: float, queueing: float) -> None:
        self.origin, self.peer, self.loss, self.queueing = origin, peer, loss, queueing


class _Links:
    """The link directions of a map, numbered router by router. Routers with the same map share them."""

    def __init__(self, advert_set: AdvertSet) -> None:
        self.routers = len(advert_set.by_origin)
        rows = [advert_set.links.get(router, {}) for router in range(self.routers)]
        links = [link for row in rows for link in row.values()]
        self.first = array("i", accumulate(map(len, rows), initial=0))
        self.peers = array("i", [link.peer for link in links])
        self.rates = array("d", [link.rate for link in links])
        self.delays = array("d", [link.delay / 1e6 for link in links])
        self.surcharges = array("d", [LAST_RESORT * (link.cost == BLACK_HOLE_COST) for link in links])

    def between(self, origin: int, peer: int) -> int:
        for link in range(self.first[origin], self.first[origin + 1]):
            if self.peers[link] == peer:
                return link
        return _NONE


class _LowerBounds:
    """What no path to a destination can beat, whatever the prices. Routers with the same map share it."""

    def __init__(self, advert_set: AdvertSet) -> None:
        self._routers = len(advert_set.by_origin)
        delays: dict[int, dict[int, float]] = {router: {} for router in range(self._routers)}
        bit_times: dict[int, dict[int, float]] = {router: {} for router in range(self._routers)}
        for a, links in advert_set.links.items():
            for b, link in links.items():
                delays[b][a], bit_times[b][a] = _JUST_UNDER * link.delay / 1e6, _JUST_UNDER / link.rate
        self._delays, self._bit_times = delays, bit_times
        self._found: dict[int, tuple[Sequence[float], Sequence[float]]] = {}

    def to(self, destination: int) -> tuple[Sequence[float], Sequence[float]]:
        """From each router: the least propagation delay, and the least time to transmit a bit over all links."""
        if destination not in self._found:
            if len(self._found) * self._routers > _MOST_BOUNDS_KEPT:
                del self._found[next(iter(self._found))]
            self._found[destination] = (
                self._distances(self._delays, destination),
                self._distances(self._bit_times, destination),
            )
        return self._found[destination]

    def _distances(self, graph: Graph, root: int) -> Sequence[float]:
        distances = array("d", [inf]) * self._routers
        for router, (distance, _) in shortest_tree(graph, root, 0).items():
            distances[router] = distance
        return distances


class _Frontier:
    """A binary heap of routers. With `heapq`, making and comparing its objects would be most of a search."""

    def __init__(self, room: int) -> None:
        self._bounds, self._routers, self.size = _ZERO * room, _WHOLE_ZERO * room, 0

    def push(self, bound: float, router: int) -> None:
        self._rise(self.size, bound, router)
        self.size += 1

    def pop(self) -> int:
        first, hole = self._routers[0], 0
        self.size -= 1
        while (child := 2 * hole + 1) < self.size:
            child += self._bounds[child + 1] < self._bounds[child] and child + 1 < self.size
            self._bounds[hole], self._routers[hole], hole = self._bounds[child], self._routers[child], child
        self._rise(hole, self._bounds[self.size], self._routers[self.size])
        return first

    def _rise(self, hole: int, bound: float, router: int) -> None:
        while hole and bound < self._bounds[(parent := (hole - 1) // 2)]:
            self._bounds[hole], self._routers[hole], hole = (
                self._bounds[parent],
                self._routers[parent],
                parent,
            )
        self._bounds[hole], self._routers[hole] = bound, router


class _Search:
    """Over a map with prices on its links. In its table, each router has a row for each root."""

    def __init__(self, links: _Links, size: float, quotes: Sequence[Quote], toll: float, roots: int) -> None:
        self._links, self._bits, self._roots, self._target = links, 8 * size, roots, _NONE
        self.steps = Steps(roots * self._links.routers)
        self._frontier = _Frontier(len(self._links.peers) + 1)
        self._price(quotes, toll)

    def _price(self, quotes: Sequence[Quote], toll: float) -> None:
        links = self._links
        self._prices, self._queueing = _ZERO * len(links.peers), _ZERO * len(links.peers)
        for quote in quotes:
            if (link := links.between(quote.origin, quote.peer)) != _NONE:
                self._prices[link], self._queueing[link] = quote.loss, quote.queueing
        for link in range(len(links.peers)):
            idle = self._bits / links.rates[link] + links.delays[link]
            self._prices[link] = (
                idle + (self._prices[link] + links.surcharges[link]) + self._queueing[link] + toll
            )

    def aim(self, target: int, delays: Sequence[float], bit_times: Sequence[float]) -> None:
        """Without a target, it goes on until it has reached every router."""
        self._target, self._delays, self._bit_times = target, delays, bit_times

    def grow(self, tree: int, root: int, avoid: list[int]) -> None:
        steps, self._tree, self._frontier.size = self.steps, tree, 0
        for router in avoid:
            if router < self._links.routers:
                steps.begin(self._row(router), -inf)  # which no path can beat
        if root not in avoid:
            steps.begin(self._row(root), 0.0)
            self._frontier.push(0.0, root)
        while self._frontier.size:
            router = self._frontier.pop()
            if not steps.is_settled(self._row(router)):
                steps.settle(self._row(router), router)
                if router == self._target:
                    return
                self._extend(router)

    def _extend(self, router: int) -> None:
        steps, links, row = self.steps, self._links, self._row(router)
        so_far = steps.price(row)
        for link in range(links.first[router], links.first[router + 1]):
            peer, price = links.peers[link], so_far + self._prices[link]
            if price > (rival := steps.price(self._row(peer))) or steps.is_settled(self._row(peer)):
                continue
            if price < rival:
                bound = price
                if self._target != _NONE:
                    bound += self._delays[peer] + self._bits * self._bit_times[peer]
                if bound == inf:
                    continue
                self._frontier.push(bound, peer)
            elif not steps.wins_tie(row, steps.before(self._row(peer))):
                continue
            queueing = steps.queueing(row) + self._queueing[link]
            slowest = max(steps.slowest(row), self._bits / links.rates[link])
            steps.offer(self._row(peer), row, steps.links(row) + 1, price, queueing, slowest)

    def _row(self, router: int) -> int:
        return router * self._roots + self._tree


class Ways:
    """For one map and one set of prices. A link costs its time for `size` bytes, what is quoted, and the toll."""

    def __init__(
        self,
        here: int,
        known: Map,
        size: float,
        quotes: Sequence[Quote],
        toll: float = 0.0,
        avoid: int = 0,
    ) -> None:
        """`avoid` is a bit mask of routers."""
        self._here, self._map, self._links = here, known, known.shared(_Links)
        self._neighbours = list(known.links.get(here, ()))
        self.size, self._quotes, self.toll = size, quotes, toll
        self._avoid, routers = [here], self._links.routers
        while avoid:
            self._avoid.append(avoid.bit_length() - 1)
            avoid ^= 1 << avoid.bit_length() - 1
        self._until_trees = routers // _FEW_DESTINATIONS if routers > MOST_FOR_TREES else 0
        """After this many more destinations, trees to all routers are the better choice."""
        self._found: dict[int, list[Path]] = {}
        self._trees: Steps | None = None
        self._searches = 0
        """In this beat."""

    def to(self, destination: int) -> list[Path]:
        """From each neighbour that has one."""
        paths = self._found.get(destination)
        if paths is None:
            trees, paths, row = self._trees_with(destination), [], destination * len(self._neighbours)
            for neighbour in self._neighbours:
                if trees.is_settled(row):
                    path = trees.path(neighbour, row)
                    paths.append(path.alone() if self._until_trees > 0 else path)
                row += 1
            self._found[destination] = paths
            self._until_trees -= 1
        return paths

    def by_neighbour(self, destination: int) -> dict[int, Path]:
        return {path.neighbour: path for path in self.to(destination)}

    def without(self, routers: int) -> "Ways":
        return Ways(self._here, self._map, self.size, self._quotes, self.toll, routers)

    def shrink(self) -> None:
        """In each beat. It keeps either the paths or the trees, and can work out the rest again."""
        self._searches = 0
        if self._until_trees > 0:
            self._trees = None
        elif len(self._found) > _FEW_DESTINATIONS:
            self._found = {}

    def _trees_with(self, destination: int) -> Steps:
        if self._trees is not None:
            return self._trees
        search = _Search(self._links, self.size, self._quotes, self.toll, len(self._neighbours))
        if self._until_trees > 0 and self._searches < _MOST_SEARCHES:
            self._searches += 1
            delays, bit_times = self._map.shared(_LowerBounds).to(destination)
            search.aim(destination, delays, bit_times)
        else:
            self._trees = search.steps
        for tree, neighbour in enumerate(self._neighbours):
            search.grow(tree, neighbour, self._avoid)
        return search.steps
