"""The moments to mark on a chart: each fault or repair, and the end of each one that had a `for`."""

from heapq import heappop, heappush
from typing import NamedTuple

from routerd.world.faults import Occurrence


class EventTime(NamedTuple):
    at: int
    what: str


class EventTimes:
    """Follows a list that grows."""

    def __init__(self, occurrences: list[Occurrence]) -> None:
        self._occurrences = occurrences
        self._seen = 0
        self._coming: list[EventTime] = []

    def take(self, now: int) -> list[EventTime]:
        """Those that have come since the last call, in order."""
        for each in self._occurrences[self._seen :]:
            heappush(self._coming, EventTime(each.at, each.what))
            if each.until is not None:
                heappush(self._coming, EventTime(each.until, f"end of {each.what}"))
        self._seen = len(self._occurrences)
        due = []
        while self._coming and self._coming[0].at <= now:
            due.append(heappop(self._coming))
        return due
