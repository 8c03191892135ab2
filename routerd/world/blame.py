"""When packets were dropped, and which fault is to blame where the world knows it."""

from collections.abc import Callable
from math import exp, log
from typing import NamedTuple

from routerd.router.packet import Packet


class Cause(NamedTuple):
    reason: str
    router: int | None = None
    peer: int | None = None
    """With `router`, which queue was full. A router's own queues and a radio have no peer."""


BLAMED = Cause("blamed")
"""The packet ran into a fault, or a fault had left it no path."""

NO_FAULT = -1
"""The time of the last fault or repair, before there was one."""

_BUCKETS_PER_E = 20


def age_bucket(age: int) -> int:
    """Buckets are 5% of their age wide, so a long run needs few, and a quick recovery is seen in detail."""
    return int(log(max(age, 0) + 1) * _BUCKETS_PER_E)


def bucket_start(bucket: int) -> float:
    return exp(bucket / _BUCKETS_PER_E) - 1


class DropGroup(NamedTuple):
    """The drops of one pair that have one cause and lie close together in time."""

    flow: int
    source: int
    destination: int
    since: int
    """The time of the fault that is blamed, or else of the last fault or repair."""
    cause: Cause
    bucket: int
    severed: bool
    """Whether the pair had no path at all."""
    number: int
    first: int
    last: int
    born_since: int
    """How many of the packets were sent after `since`."""


class BlameLog:
    def __init__(self, severed_since: Callable[[int, int], int | None]) -> None:
        self._severed_since = severed_since
        self._groups: dict[tuple[int, int, int, int, Cause, int, bool], list[int]] = {}

    def add(self, packet: Packet, cause: Cause, now: int, changed_at: int, fault_at: int | None) -> None:
        severed_at = self._severed_since(packet._source, packet._destination)
        if severed_at == NO_FAULT:
            return  # the file gives it no path, so no event can be to blame
        causes = [time for time in (fault_at, severed_at) if time is not None]
        since, why = (min(causes), BLAMED) if causes else (changed_at, cause)
        bucket = age_bucket(now - since)
        key = packet._flow, packet._source, packet._destination, since, why, bucket, severed_at is not None
        group = self._groups.setdefault(key, [0, now, now, 0])
        group[0] += 1
        group[2] = now
        group[3] += packet._born >= since

    def take(self) -> list[DropGroup]:
        groups, self._groups = self._groups, {}
        return [DropGroup._make((*key, *counts)) for key, counts in groups.items()]
