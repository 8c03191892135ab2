"""802.11b's contention as statistics: what one attempt to send meets, given how active the others have been.

Times are seconds. docs/radio.md gives the model in words, and what it leaves out.
"""

from collections.abc import Mapping
from random import Random
from typing import NamedTuple

SLOT = 20e-6
_DIFS = 50e-6
_PREAMBLE = 192e-6
_ACKNOWLEDGEMENT = 10e-6 + _PREAMBLE + 8 * 14 / 1e6  # SIFS, then 14 bytes at 1 Mbit/s
_FRAMING_BYTES = 36  # MAC header, LLC and checksum
_FIRST_WINDOW, _LAST_WINDOW = 32, 1024


class Activity(NamedTuple):
    """Of one radio, over its last measuring period."""

    rate: float
    """Attempts a second."""
    airtime: float
    """The mean for an attempt."""
    slots: float
    """The mean backoff before an attempt."""
    saturated: bool
    """It always had a frame ready, so it would have sent more if it could."""

    def frames(self, span: float, slots: float) -> float:
        """How many it sends in this time, in which the channel is idle for this many slots."""
        most = slots / self.slots
        return most if self.saturated else min(self.rate * span, most)

    @property
    def share(self) -> float:
        share = self.rate * self.airtime
        return share if share < 1 else 1.0


class Turn(NamedTuple):
    wait: float
    """The backoff, and the frames that went first."""
    mean_slots: float
    clashes: list[int]
    """The neighbours that began in the same slot."""


def airtime(size: int, rate: float, acknowledged: bool) -> float:
    return _DIFS + _PREAMBLE + 8 * (size + _FRAMING_BYTES) / rate + _ACKNOWLEDGEMENT * acknowledged


def contend(rivals: Mapping[int, Activity], failures: int, just_sent: float | None, random: Random) -> Turn:
    """`rivals` are the radios in range. `just_sent` is the airtime of an attempt that ended this instant."""
    window = min(_FIRST_WINDOW << failures, _LAST_WINDOW)
    mean_slots = (window - 1) / 2
    wait = SLOT * random.randrange(window)
    if not rivals:
        return Turn(wait, mean_slots, [])
    if just_sent is None:  # it finds the frame on the air half done, on average
        shares = sum(each.share for each in rivals.values())
        just_sent = sum(each.share * each.airtime for each in rivals.values()) / shares / 2
    span = _span(rivals, just_sent + SLOT * mean_slots, mean_slots)
    clashes = []
    for id, rival in rivals.items():
        frames = rival.frames(span, mean_slots)
        wait += rival.airtime * int(frames + random.random())
        # Its frames fall on the slots of our backoff, and one of those slots is ours.
        if random.random() < frames / (mean_slots + 1):
            clashes.append(id)
    return Turn(wait, mean_slots, clashes)


def _span(rivals: Mapping[int, Activity], own: float, mean_slots: float) -> float:
    """The time in which the frames that go before ours turn up: our `own` time, and the time that they take.

    So span = own + the sum of frames(span) * airtime. This solves that from above: at first every rival is
    taken to be limited by its backoff, and those that turn out to send less are set free.
    """
    limited, free_share = list(rivals.values()), 0.0
    while True:
        span = (own + sum(mean_slots / each.slots * each.airtime for each in limited)) / (1 - free_share)
        still = [each for each in limited if each.frames(span, mean_slots) == mean_slots / each.slots]
        if len(still) == len(limited):
            return span
        free_share += sum(each.share for each in limited) - sum(each.share for each in still)
        limited = still
