"""The sequence numbers that have arrived."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from routerd.world.tcp.segment import Block


class Ranges:
    __slots__ = ("bounds",)

    def __init__(self) -> None:
        self.bounds = [-1, 0]
        """Each range's start and end in turn. The SYN is number -1, so `bounds[1]` is the first that is missing."""

    def add(self, start: int, end: int) -> Sequence[int]:
        """Returns the numbers that are new."""
        bounds = self.bounds
        if len(bounds) == 2 and start <= bounds[1] <= end:
            expected, bounds[1] = bounds[1], end
            return range(expected, end)
        first, last = bisect_left(bounds, start), bisect_right(bounds, end)
        if first == last and first % 2:
            return ()
        points = [start, *bounds[first:last], end]
        bounds[first:last] = [start] * (1 - first % 2) + [end] * (1 - last % 2)
        new: list[int] = []
        for gap in range(first % 2, len(points) - 1, 2):
            if points[gap] < points[gap + 1]:
                new.extend(range(points[gap], points[gap + 1]))
        return new

    def around(self, number: int) -> Block:
        """The range that holds this number."""
        index = bisect_right(self.bounds, number)
        return self.bounds[index - 1], self.bounds[index]
