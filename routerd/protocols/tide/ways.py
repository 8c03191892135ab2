"""From each neighbour, the cheapest path to a destination that does not come back.

A router with many destinations finds them all at once, by Dijkstra's algorithm. In a large network, one with few
searches for each by A*, which looks at a small part of the map. Both find the very same paths.
"""

from array import array
from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from math import inf

import cython

from routerd.algorithms.next_hops import MOST_FOR_TREES
from routerd.algorithms.paths import Graph, shortest_tree
from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.support.named import fields

Link = tuple[int, int]
Quoted = Mapping[Link, tuple[float, float]]
"""For link directions that are not idle: what loss adds to the price, and what queues do."""

BLACK_HOLE_COST = 10**9
"""The highest that an LSA can hold. It marks a link that loses all data."""
LAST_RESORT = 1e6
"""What such a link adds to a price. A path over it is taken only by a packet that has no other."""

_NONE = -1
_IDLE = 0.0, 0.0
_MOST_SEARCHES = 8  # in a beat. They cost about as much as finding all paths at once.
_FEW_DESTINATIONS = 16  # up to one router in this many
_MOST_BOUNDS_KEPT = 2_000_000
_JUST_UNDER = 1 - 1e-6  # so that A* meets all paths of equal price, and breaks ties as Dijkstra does


def mask_of(source: int, others: tuple[int, ...]) -> int:
    mask = 1 << source
    for router in others:
        mask |= 1 << abs(router)
    return mask


@cython.no_gc  # none is in a cycle, and there are so many that collections would take half of a run
@cython.cclass
class Path:
    """From a neighbour to `end`. Paths that begin alike share that part."""

    __slots__ = ("before", "bound", "end", "links", "price", "queueing", "routers", "slowest")

    before: "Path | None"
    """The same without its last link."""
    end: int
    links: int
    routers: int
    """As a bit mask."""
    price: float
    queueing: float
    """The part of the price that is due to queues."""
    slowest: float
    """The time to transmit a packet on its slowest link."""
    bound: float
    """The least that it can cost once it has reached the router that is searched for."""

    def __lt__(self, other: "Path") -> bool:
        return _goes_before(self, other)


def _goes_before(path: Path, other: Path) -> bool:
    """Ties are broken alike by both searches."""
    return path.bound < other.bound if path.bound != other.bound else _rank(path) < _rank(other)


def _rank(path: Path) -> tuple[float, ...]:
    return (
        path.price,
        path.end,
        path.routers,
        path.queueing,
        _NONE if path.before is None else path.before.end,
    )


def _path_to(
    end: int, before: Path | None, price: float, queueing: float, slowest: float, bound: float
) -> Path:
    """Its mask is still without `end`."""
    path = Path.__new__(Path)
    path.before, path.end, path.price, path.queueing, path.bound = before, end, price, queueing, bound
    path.slowest = slowest
    path.links, path.routers = (0, 0) if before is None else (before.links + 1, before.routers)
    return path


def queueing_apart(path: Path, other: Path) -> float:
    """The queues' price on `path` until it joins `other`. What follows is no reason to choose between them."""
    while path.before is not None and other.before is not None and path.before.end == other.before.end:
        path, other = path.before, other.before
    return path.queueing


Tree = dict[int, Path]


@cython.no_gc
@cython.cclass
class _PricedLink:
    __slots__ = ("peer", "price", "queueing", "transmission")

    peer: int
    price: float
    queueing: float
    transmission: float
    """The last two are parts of the price."""


class _LowerBounds:
    """What no path to a destination can beat, whatever the prices. Routers with the same map share it."""

    def __init__(self, advert_set: AdvertSet) -> None:
        self._routers = len(advert_set.by_origin)
        delays: dict[int, dict[int, float]] = {router: {} for router in advert_set.links}
        bit_times: dict[int, dict[int, float]] = {router: {} for router in advert_set.links}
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


class Ways:
    """For one map and one set of prices. A link costs its time for `size` bytes, what is quoted, and the toll."""

    def __init__(
        self, here: int, known: Map, size: float, quoted: Quoted, toll: float = 0.0, avoid: int = 0
    ) -> None:
        self._here, self._map, self._links = here, known, known.links
        self.size, self._quoted, self.toll = size, quoted, toll
        self._avoid = avoid | 1 << here
        routers = len(known.advert_set.by_origin)
        self._until_trees = routers // _FEW_DESTINATIONS if routers > MOST_FOR_TREES else 0
        """After this many more destinations, trees to all routers are the better choice."""
        self._found: dict[int, dict[int, Path]] = {}
        self._rows: dict[int, list[_PricedLink]] = {}
        self._trees: dict[int, Tree] | None = None
        self._searches = 0
        """In this beat."""

    def to(self, destination: int) -> dict[int, Path]:
        """By neighbour, for those that have a path."""
        paths = self._found.get(destination)
        if paths is None:
            paths = self._found[destination] = {}
            for peer, tree in self._trees_with(destination).items():
                if (path := tree.get(destination)) is not None:
                    paths[peer] = path
            self._until_trees -= 1
        return paths

    def without(self, routers: int) -> "Ways":
        return Ways(self._here, self._map, self.size, self._quoted, self.toll, routers)

    def shrink(self) -> None:
        """In each beat. It keeps either the paths or the trees, and can work out the rest again."""
        self._rows, self._searches = {}, 0
        if self._until_trees > 0:
            self._trees = None
        elif len(self._found) > _FEW_DESTINATIONS:
            self._found = {}

    def _trees_with(self, destination: int) -> dict[int, Tree]:
        if self._trees is None:
            peers = self._links[self._here]
            if destination not in self._links:
                return {}
            if self._until_trees > 0 and self._searches < _MOST_SEARCHES:
                self._searches += 1
                delays, bit_times = self._map.shared(_LowerBounds).to(destination)
                return {peer: self._search(peer, destination, delays, bit_times) for peer in peers}
            self._trees = {peer: self._search(peer, _NONE, (), ()) for peer in peers}
        return self._trees

    def _search(self, root: int, target: int, delays: Sequence[float], bit_times: Sequence[float]) -> Tree:
        """Without a target, it goes on until it has reached every router."""
        tree: Tree = {}
        frontier = [_path_to(root, None, 0.0, 0.0, 0.0, 0.0)]
        offered: Tree = {}
        bits = 8 * self.size
        while frontier:
            path = heappop(frontier)
            if (router := path.end) in tree or (bit := 1 << router) & self._avoid:
                continue
            path.routers |= bit
            tree[router] = path
            if router == target:
                step = path.before
                while step is not None:  # in a large network, masks are most of what a path takes
                    step.routers, step = 0, step.before
                break
            links = self._rows.get(router) or self._price_links(router)
            for link in links:
                rival = offered.get(peer := link.peer)
                bound = total = path.price + link.price
                if (rival is None or total <= rival.price) and peer not in tree:
                    if target != _NONE:
                        delay, bit_time = delays[peer], bit_times[peer]
                        bound += delay + bits * bit_time
                    if bound < inf:
                        rival = offered[peer] = _path_to(
                            peer,
                            path,
                            total,
                            path.queueing + link.queueing,
                            max(path.slowest, link.transmission),
                            bound,
                        )
                        heappush(frontier, rival)
        return tree

    def _price_links(self, router: int) -> list[_PricedLink]:
        row = self._rows[router] = []
        for peer, advertised in self._links[router].items():
            _, cost, rate, delay = fields(advertised)
            fixed, queueing = self._quoted.get((router, peer), _IDLE)
            if cost == BLACK_HOLE_COST:
                fixed += LAST_RESORT
            link = _PricedLink.__new__(_PricedLink)
            link.peer, link.queueing, link.transmission = peer, queueing, 8 * self.size / rate
            link.price = link.transmission + delay / 1e6 + fixed + queueing + self.toll
            row.append(link)
        return row
