"""The one queue of future events that a worker, or a whole virtual run, goes by."""

from collections.abc import Callable
from functools import partial
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")


class EventQueue:
    """Times are nanoseconds since the run began. Events of one instant run in the order they were added."""

    __slots__ = ("_heap", "now", "order", "push")

    def __init__(self) -> None:
        self.now = 0
        self._heap: list[tuple[int, int, Callable[[Any], object], Any]] = []
        self.order = count(1)
        self.push = partial(heappush, self._heap)
        """With `order`, what `at` does, for the one caller that cannot afford a call at every hop."""

    def at(self, time: int, action: Callable[[T], object], argument: T) -> None:
        """`time` must not be before `now`."""
        heappush(self._heap, (time, next(self.order), action, argument))

    def run_until(self, time: int) -> None:
        heap = self._heap
        while heap and heap[0][0] <= time:
            self.now, _, action, argument = heappop(heap)
            action(argument)
        self.now = max(self.now, time)

    def run_due(self, time: int, most: int) -> None:
        """Leaves `now` at the last event, so that a datagram which comes late still takes its true turn."""
        heap = self._heap
        while most and heap and heap[0][0] <= time:
            self.now, _, action, argument = heappop(heap)
            action(argument)
            most -= 1

    def run_before(self, time: int) -> None:
        """Leaves the events of that very instant."""
        self.run_until(time - 1)
        self.now = max(self.now, time)

    def run_next(self, before: int) -> bool:
        """Whether there was an event to run."""
        if not self._heap or self._heap[0][0] >= before:
            return False
        self.now, _, action, argument = heappop(self._heap)
        action(argument)
        return True

    def next_time(self) -> int | None:
        return self._heap[0][0] if self._heap else None

    @property
    def pending(self) -> int:
        return len(self._heap)

    def clear(self) -> None:
        self._heap.clear()
