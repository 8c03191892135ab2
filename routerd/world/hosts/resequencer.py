"""Puts one real flow back in order where it leaves the network, so that it serves any protocol unchanged.

A packet waits for the one that was sent before it. Packets do not overtake on one path, so the missing one is
known to be lost once every path in use has brought a younger one. On a single path, nothing ever waits.
"""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count

from routerd.event_queue import EventQueue
from routerd.units import SECOND
from routerd.world.hosts.ip import RealPacket

_PATH_MEMORY = 2 * SECOND


class Resequencer:
    def __init__(self, clock: EventQueue, hold: int, release: Callable[[RealPacket], None]) -> None:
        self._clock = clock
        self._hold = hold
        self._release = release
        self._waiting: list[tuple[int, int, RealPacket]] = []
        self._arrivals = count()
        self._settled = 0
        """No packet that was sent until then is waited for."""
        self._youngest: dict[tuple[int, ...], int] = {}
        """For each path in use, when the last packet that it brought was sent."""

    @property
    def waiting(self) -> list[RealPacket]:
        return [packet for *_, packet in self._waiting]

    def take(self, packet: RealPacket) -> None:
        path = tuple(packet._trail)
        if path not in self._youngest or packet.follows > self._settled:
            oldest = packet._born - _PATH_MEMORY
            self._youngest = {each: born for each, born in self._youngest.items() if born > oldest}
        self._youngest[path] = packet._born
        heappush(self._waiting, (packet._born, next(self._arrivals), packet))
        # What was sent a whole `hold` before this packet has had its time.
        self._settle(max(min(self._youngest.values()), packet._born - self._hold))
        if packet._born > self._settled:
            patience = self._hold - (packet._born - packet.follows)
            self._clock.at(self._clock.now + max(patience, 0), self._settle, packet.follows)

    def clear(self) -> None:
        self._waiting.clear()

    def _settle(self, time: int) -> None:
        self._settled = max(self._settled, time)
        while self._waiting and self._waiting[0][2].follows <= self._settled:
            born, _, packet = heappop(self._waiting)
            self._settled = max(self._settled, born)
            self._release(packet)
