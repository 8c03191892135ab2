# cython: cdivision=True, initializedcheck=False, overflowcheck=False, wraparound=False
"""Paths, as rows of a table in which those that begin alike share that part, and what a packet has visited."""

from array import array
from math import inf

import cython

_NOWHERE = -1
_SKETCH_BITS = 62
_NO_PRICES, _NO_PLACES = array("d", [inf] * 3), array("i", [_NOWHERE] * 3)


def _sketched(router: int) -> int:
    """A *sketch* of some routers has this bit for each. Sets whose sketches share no bit share no router."""
    bit = 1
    return bit << router % _SKETCH_BITS


def _mask_of(routers: list[int]) -> int:
    return sum([1 << router for router in set(routers)])


class Visited:
    """By the packet at hand."""

    def __init__(self) -> None:
        self.note(0, ())

    def note(self, source: int, others: tuple[int, ...]) -> None:
        self.source, self._others, self.sketch = source, others, _sketched(source)
        for router in others:
            self.sketch |= _sketched(abs(router))

    def has(self, router: int) -> bool:
        for other in self._others:
            if abs(other) == router:
                return True
        return router == self.source

    def mask(self) -> int:
        return _mask_of([self.source, *map(abs, self._others)])


class Steps:
    """Each row is a path: that of the row `before` it, and one more link."""

    def __init__(self, rows: int) -> None:
        self._prices, self._places = _NO_PRICES * rows, _NO_PLACES * rows

    def price(self, row: int) -> float:
        return self._prices[3 * row]

    def queueing(self, row: int) -> float:
        """The part of the price that is due to queues."""
        return self._prices[3 * row + 1]

    def slowest(self, row: int) -> float:
        """The time to transmit a packet on the slowest link."""
        return self._prices[3 * row + 2]

    def end(self, row: int) -> int:
        return self._places[3 * row]

    def is_settled(self, row: int) -> bool:
        """No cheaper path can turn up. Until then it has no `end`."""
        return self.end(row) != _NOWHERE

    def before(self, row: int) -> int:
        return self._places[3 * row + 1]

    def links(self, row: int) -> int:
        return self._places[3 * row + 2]

    def begin(self, row: int, price: float) -> None:
        self.offer(row, _NOWHERE, 0, price, 0.0, 0.0)

    def offer(self, row: int, before: int, links: int, price: float, queueing: float, slowest: float) -> None:
        self._prices[3 * row], self._prices[3 * row + 1], self._prices[3 * row + 2] = price, queueing, slowest
        self._places[3 * row + 1], self._places[3 * row + 2] = before, links

    def settle(self, row: int, end: int) -> None:
        self._places[3 * row] = end

    def wins_tie(self, row: int, other: int) -> bool:
        """Whether the highest router that only one of two paths passes is on the other. Both begin alike."""
        highest = other_highest = _NOWHERE
        while row != other:
            if self.links(row) > self.links(other):
                highest, row = max(highest, self.end(row)), self.before(row)
            else:
                other_highest, other = max(other_highest, self.end(other)), self.before(other)
        return highest < other_highest

    def path(self, neighbour: int, row: int) -> "Path":
        path = Path.__new__(Path)
        path.neighbour, path.steps, path.row, path.sketch = neighbour, self, row, 0
        path.price, path.queueing, path.slowest = self.price(row), self.queueing(row), self.slowest(row)
        path.links = self.links(row)
        while row != _NOWHERE:
            path.sketch |= _sketched(self.end(row))
            row = self.before(row)
        return path


@cython.no_gc  # none is in a cycle, and there are very many
@cython.cclass
class Path:
    """From a neighbour on."""

    __slots__ = ("links", "neighbour", "price", "queueing", "row", "sketch", "slowest", "steps")

    neighbour: int
    steps: Steps
    row: int
    links: int
    sketch: int
    price: float
    queueing: float
    slowest: float

    def mask(self) -> int:
        routers, row = [], self.row
        while row != _NOWHERE:
            routers.append(self.steps.end(row))
            row = self.steps.before(row)
        return _mask_of(routers)

    def meets(self, visited: Visited) -> bool:
        row = self.row if self.sketch & visited.sketch else _NOWHERE
        while row != _NOWHERE and not visited.has(self.steps.end(row)):
            row = self.steps.before(row)
        return row != _NOWHERE

    def queueing_apart(self, other: "Path") -> float:
        """The queues' price until it joins the other. What follows is no reason to choose between them."""
        steps, row, others, other_row = self.steps, self.row, other.steps, other.row
        for _ in range(min(self.links, other.links)):
            other_row = others.before(other_row)
            if steps.end(steps.before(row)) != others.end(other_row):
                break
            row = steps.before(row)
        return steps.queueing(row)

    def alone(self) -> "Path":
        """The same, in a table that holds no other."""
        alone, steps, row = Steps(self.links + 1), self.steps, self.row
        for place in range(self.links, -1, -1):
            alone.offer(place, place - 1, place, steps.price(row), steps.queueing(row), steps.slowest(row))
            alone.settle(place, steps.end(row))
            row = steps.before(row)
        return alone.path(self.neighbour, self.links)
