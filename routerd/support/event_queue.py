"""The one queue of future events that a worker, or a whole virtual run, goes by.

event_queue.pyx is its compiled twin. Change both together.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")

NEVER = 2**62
"""146 years. Times up to it can be added to each other in 64 bits."""


class Target:
    """What an event can be posted to. Compiled, that is a direct call."""

    __slots__ = ()

    def on_event(self, argument: Any) -> None:
        raise NotImplementedError


class EventQueue:
    """Times are nanoseconds since the run began. Events of one instant run in the order they were added."""

    __slots__ = ("_heap", "_order", "now")

    def __init__(self) -> None:
        self.now = 0
        self._heap: list[tuple[int, int, Callable[[Any], object], Any]] = []
        self._order = count(1)

    def at(self, time: int, action: Callable[[T], object], argument: T) -> None:
        """`time` must not be before `now`."""
        heappush(self._heap, (time, next(self._order), action, argument))

    def post(self, time: int, target: Target, argument: object) -> None:
        """Like `at`, for a time before `NEVER`."""
        heappush(self._heap, (time, next(self._order), target.on_event, argument))

    post_arrival = post
    """For the end of a link. Compiled, it is quicker where its times come in order."""

    def posted(self) -> list[tuple[Target, Any]]:
        """The events of `post` that are still to run, in their order."""
        events: list[Any] = sorted(self._heap)
        owners = ((getattr(action, "__self__", None), action, argument) for _, _, action, argument in events)
        return [
            (owner, argument)
            for owner, action, argument in owners
            if isinstance(owner, Target) and action == owner.on_event
        ]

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

    def run_up_to(self, is_wanted: Callable[[Any], bool], before: int) -> bool:
        """Whether it came to an event whose argument is wanted. That one is still to run, at `now`."""
        heap = self._heap
        while heap and heap[0][0] < before:
            self.now = heap[0][0]
            if is_wanted(heap[0][3]):
                return True
            _, _, action, argument = heappop(heap)
            action(argument)
        return False

    def next_time(self) -> int | None:
        return self._heap[0][0] if self._heap else None

    @property
    def pending(self) -> int:
        return len(self._heap)

    def clear(self) -> None:
        self._heap.clear()
