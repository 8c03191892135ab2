"""Shortest paths on a directed graph with positive costs. Ties go to the lower node numbers."""

from collections.abc import Callable, Collection, Iterable, Mapping
from heapq import heappop, heappush
from math import inf

Graph = Mapping[int, Mapping[int, float]]
"""node -> neighbour -> cost. Every neighbour is a key too."""

Path = tuple[int, ...]

Tree = dict[int, tuple[float, int]]
"""node -> its distance, and the nodes of its path as a bit mask."""

# Sums are rounded so that 0.1 + 0.2 ties with 0.3.
_DIGITS = 6
_MOST_DISTANCES_KEPT = 2_000_000


def _rounded(total: float) -> float:
    """Exactly `round(total, _DIGITS)`, which goes by way of text, and is slow."""
    if 0 <= total < 1e6:
        units = total * 1e6
        whole = (units + 0.5) // 1
        if -0.49 < units - whole < 0.49:
            return whole / 1e6
    return round(total, _DIGITS)


def shortest_paths(graph: Graph, source: int) -> tuple[dict[int, float], dict[int, tuple[int, ...]]]:
    """Dijkstra: for each node in reach, its distance and all first hops of its shortest paths, ascending."""
    distance: dict[int, float] = {source: 0}
    first_hops: dict[int, tuple[int, ...]] = {}
    frontier: list[tuple[float, int]] = [(0, source)]
    while frontier:
        so_far, node = heappop(frontier)
        if so_far > distance[node]:
            continue
        inherited = first_hops.get(node)
        for neighbour, cost in graph[node].items():
            total = so_far + cost
            if type(total) is not int:
                total = _rounded(total)
            known = distance.get(neighbour)
            if known is None or total < known:
                distance[neighbour] = total
                first_hops[neighbour] = inherited or (neighbour,)
                heappush(frontier, (total, neighbour))
            elif total == known and first_hops[neighbour] != inherited:
                first_hops[neighbour] = tuple(sorted({*first_hops[neighbour], *(inherited or (neighbour,))}))
    return distance, first_hops


def diameter(graph: Graph) -> float:
    """By two sweeps of each component, which is exact for a tree and close for others."""
    longest, unseen = 0.0, set(graph)
    for start in graph:
        if start in unseen:
            distances, _ = shortest_paths(graph, start)
            unseen.difference_update(distances)
            distances, _ = shortest_paths(graph, max(distances, key=distances.__getitem__))
            longest = max(longest, *distances.values())
    return longest


def shortest_tree(graph: Graph, root: int, avoid: int) -> Tree:
    """Dijkstra without the nodes in the bit mask `avoid`."""
    tree: Tree = {}
    nearest: dict[int, float] = {}
    frontier: list[tuple[float, int, int]] = [(0, root, 0)]
    while frontier:
        so_far, node, before = heappop(frontier)
        if node not in tree and not avoid >> node & 1:
            path = before | 1 << node
            tree[node] = so_far, path
            for neighbour, cost in graph[node].items():
                if neighbour not in tree:
                    total = so_far + cost
                    if total <= nearest.get(neighbour, total):  # of equal ones, the lesser mask wins
                        nearest[neighbour] = total
                        heappush(frontier, (total, neighbour, path))
    return tree


def hop_counts(neighbours: list[list[int]], source: int) -> list[int]:
    """By node: the fewest links from the source, or 0 if there is no path."""
    hops, order = [0] * len(neighbours), [source]
    for node in order:
        further = hops[node] + 1
        peers = neighbours[node]
        for peer in peers:
            if not hops[peer] and peer != source:
                hops[peer] = further
                order.append(peer)
    return hops


def components(nodes: Iterable[int], neighbours: Callable[[int], Iterable[int]]) -> dict[int, int]:
    """For each node, the first node that it is connected with. The keys are in the order of a walk."""
    first: dict[int, int] = {}
    for root in nodes:
        frontier = [root]
        while frontier:
            if (node := frontier.pop()) not in first:
                first[node] = root
                frontier += neighbours(node)
    return first


def path_cost(graph: Graph, path: Path) -> float:
    total: float = 0
    for place in range(1, len(path)):
        total += graph[path[place - 1]][path[place]]
    if type(total) is not int:
        total = _rounded(total)
    return total


def k_shortest_paths(
    graph: Graph, source: int, target: int, k: int, avoid: Collection[int] = ()
) -> list[Path]:
    """Yen's algorithm: the first `k` loop-free paths in order of cost, then of their nodes."""
    return PathFinder(graph).k_shortest(source, target, k, avoid)


class _Node:
    __slots__ = ("arcs", "closed_in", "number", "place")

    def __init__(self, number: int, place: int) -> None:
        self.number, self.place = number, place
        self.arcs: list[_Arc] = []
        self.closed_in = 0
        """The last search that might not enter it any more."""


class _Arc:
    __slots__ = ("cost", "peer")

    def __init__(self, peer: _Node, cost: float) -> None:
        self.peer, self.cost = peer, cost


class _Stub:
    """The start of a path, in a search's frontier. They are in order of `bound`, and then of their nodes."""

    __slots__ = ("before", "bound", "cost", "end", "links")

    before: "_Stub"
    end: _Node
    links: int
    cost: float
    bound: float
    """The least that it can cost once it has reached the target."""

    def __lt__(self, other: "_Stub") -> bool:
        return _goes_before(self, other)


def _goes_before(stub: _Stub, other: _Stub) -> bool:
    if stub.bound != other.bound:
        return stub.bound < other.bound
    while stub.before is not other.before:  # back to where they part
        if stub.links > other.links:
            stub = stub.before
        else:
            other = other.before
    return stub.end.number < other.end.number


def _nodes_of(stub: _Stub) -> Path:
    numbers = [stub.end.number]
    while stub.links:
        stub = stub.before
        numbers.append(stub.end.number)
    numbers.reverse()
    return tuple(numbers)


class PathFinder:
    """For many searches on a graph that does not change. Those for one target share most of their work."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._reverse = _reverse(graph)
        self._nodes = {number: _Node(number, place) for place, number in enumerate(graph)}
        for number, node in self._nodes.items():
            node.arcs = [_Arc(self._nodes[peer], cost) for peer, cost in graph[number].items()]
        self._remaining: dict[int, list[float]] = {}
        """By target: each node's distance to it."""
        self._searches = 0

    def k_shortest(self, source: int, target: int, k: int, avoid: Collection[int] = ()) -> list[Path]:
        """As `k_shortest_paths`."""
        graph, closed = self._graph, tuple(avoid)
        if source not in graph or target not in graph:
            return []
        if target not in self._remaining:
            if len(self._remaining) * len(graph) > _MOST_DISTANCES_KEPT:
                del self._remaining[next(iter(self._remaining))]
            distances = shortest_paths(self._reverse, target)[0]
            self._remaining[target] = [distances.get(number, inf) for number in graph]
        best = self._cheapest(self._nodes[source], self._nodes[target], closed, [])
        candidates = [(path_cost(graph, best), best, 0)] if best else []
        found: list[Path] = []
        while candidates:
            _, path, branched_at = heappop(candidates)
            found.append(path)
            if len(found) == k:
                break
            # Branches before the point where this path left its parent were tried for the parent (Lawler).
            for spur in range(branched_at, len(path) - 1):
                start, behind = path[: spur + 1], path[:spur]
                taken = [other[spur + 1] for other in found if other[: spur + 1] == start]
                if tail := self._cheapest(
                    self._nodes[path[spur]], self._nodes[target], closed + behind, taken
                ):
                    heappush(candidates, (path_cost(graph, branch := behind + tail), branch, spur))
        return found

    def _cheapest(
        self, source: _Node, target: _Node, closed: Path, barred_first_hops: list[int]
    ) -> Path | None:
        """A*, guided by each node's distance to the target in the whole graph."""
        self._searches += 1
        for number in closed:
            if (node := self._nodes.get(number)) is not None:
                node.closed_in = self._searches
        remaining, stub = self._remaining[target.number], _Stub.__new__(_Stub)
        stub.end, stub.links, stub.cost = source, 0, 0.0
        frontier = [stub]
        while frontier:
            stub = heappop(frontier)
            if (node := stub.end) is target:
                return _nodes_of(stub)
            if node.closed_in == self._searches:
                continue
            node.closed_in = self._searches
            for arc in node.arcs:
                peer = arc.peer
                if peer.closed_in == self._searches or (node is source and peer.number in barred_first_hops):
                    continue
                if (rest := remaining[peer.place]) < inf:
                    longer = _Stub.__new__(_Stub)
                    longer.before, longer.end, longer.links = stub, peer, stub.links + 1
                    longer.cost = stub.cost + arc.cost
                    longer.bound = _rounded(longer.cost + rest)
                    heappush(frontier, longer)
        return None


def _reverse(graph: Graph) -> Graph:
    reverse: dict[int, dict[int, float]] = {node: {} for node in graph}
    for node, neighbours in graph.items():
        for neighbour, cost in neighbours.items():
            reverse[neighbour][node] = cost
    return reverse
