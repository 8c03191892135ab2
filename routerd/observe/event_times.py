"""When each fault or repair happened, and when each one that had a `for` ended."""

from heapq import heappop, heappush

from routerd.observe.snapshot import EventTime
from routerd.units import SECOND
from routerd.world.faults import Occurrence


class EventTimes:
    """Follows a list of occurrences that grows."""

    def __init__(self, occurrences: list[Occurrence]) -> None:
        self._occurrences = occurrences
        self._seen = 0
        self._coming_ends: list[tuple[int, str]] = []
        self._past: list[EventTime] = []

    def so_far(self, now: int) -> list[EventTime]:
        """An end that is due just now is still to come."""
        new = []
        for each in self._occurrences[self._seen :]:
            new.append((each.at, each.what))
            if each.until is not None:
                heappush(self._coming_ends, (each.until, f"end of {each.what}"))
        self._seen = len(self._occurrences)
        while self._coming_ends and self._coming_ends[0][0] < now:
            new.append(heappop(self._coming_ends))
        self._past += (EventTime(at / SECOND, what) for at, what in sorted(new))
        return list(self._past)
