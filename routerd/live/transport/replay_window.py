"""The sequence numbers that have arrived on one wire: which frames are replays, and how many are missing."""

from routerd.router.messages.shapes import BadMessage

_WINDOW = 62  # bits, which fit a signed machine word
_IN_WINDOW = (1 << _WINDOW) - 1
# A sender starts counting at the run's time in nanoseconds, so one that was restarted is far ahead.
_RESTART = 1_000_000


class ReplayWindow:
    __slots__ = ("_highest", "_seen", "missing")

    def __init__(self) -> None:
        self.missing = 0
        self._highest = -_RESTART
        self._seen = 0  # bit n: the frame n before the highest has come

    def accept(self, number: int) -> None:
        """Raises BadMessage for a frame that has come before, or is too old to tell (RFC 4303, 3.4.3)."""
        ahead = number - self._highest
        if ahead > 0:
            self._highest = number
            self._seen = (self._seen & _IN_WINDOW >> ahead) << ahead | 1 if ahead < _WINDOW else 1
            if 1 < ahead < _RESTART:
                self.missing += ahead - 1
        elif -ahead < _WINDOW and not self._seen >> -ahead & 1:
            self._seen |= 1 << -ahead
            self.missing -= 1
        else:
            raise BadMessage

    @property
    def oldest(self) -> int:
        """The lowest number that could still be accepted."""
        return self._highest - _WINDOW + 1
