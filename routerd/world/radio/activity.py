"""How a radio's use of the channel is measured, and told to other workers. Routers never see it."""

import struct

from routerd.router.messages import BadMessage
from routerd.units import SECOND
from routerd.world.radio.contention import Activity, Turn

PERIOD = SECOND // 2
MARK = b"\xc0"
"""Starts a note of activity. No message starts so, as messages are msgpack arrays."""

_NOTE = struct.Struct("!cddd?")
_WORTH_TELLING = 0.002


class ActivityMeter:
    def __init__(self) -> None:
        self._free_at = -1
        self._last_airtime = 0.0
        self._rested = True
        self._attempts = 0
        self._airtime = self._slots = 0.0

    def just_sent(self, now: int) -> float | None:
        """The airtime of an attempt that ends this instant."""
        return self._last_airtime if self._free_at == now else None

    def add(self, turn: Turn, airtime: float, start: int, end: int) -> None:
        self._rested |= start > self._free_at
        self._free_at, self._last_airtime = end, airtime
        self._attempts += 1
        self._airtime += airtime / (1 + len(turn.clashes))  # frames that clash take the channel only once
        self._slots += turn.mean_slots

    def take(self, now: int) -> Activity | None:
        """A lone hello is kept for a later period, so that quiet radios cost few datagrams."""
        if self._airtime < _WORTH_TELLING:
            return None
        count, saturated = self._attempts, self._free_at >= now and not self._rested
        activity = Activity(count * SECOND / PERIOD, self._airtime / count, self._slots / count, saturated)
        self._attempts, self._airtime, self._slots, self._rested = 0, 0.0, 0.0, False
        return activity


def write_note(activity: Activity) -> bytes:
    return _NOTE.pack(MARK, *activity)


def read_note(note: bytes) -> Activity:
    if len(note) != _NOTE.size:
        raise BadMessage
    activity = Activity(*_NOTE.unpack(note)[1:])
    if not all(1e-6 < value < 1e7 for value in (activity.rate, activity.airtime, activity.slots)):
        raise BadMessage
    return activity
