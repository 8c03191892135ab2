"""The datagrams of one wire, as they arrive: which are replays, which are missing, and which belong together."""

from routerd.router.messages import BadMessage

MORE, CONTINUED = 1, 2
"""Flags of a datagram that holds a piece of a long frame."""

_WINDOW = 64
_IN_WINDOW = 2**_WINDOW - 1
# A sender starts counting at the run's time in nanoseconds, so one that was restarted is far ahead.
_RESTART = 1_000_000


class ReplayWindow:
    __slots__ = ("_highest", "_pieces", "_seen", "missing")

    def __init__(self) -> None:
        self.missing = 0
        self._highest = -_RESTART
        self._seen = 0  # bit n: the datagram n before the highest has come
        self._pieces: dict[int, tuple[int, bytes]] = {}

    def accept(self, number: int) -> None:
        """Raises BadMessage for a datagram that has come before, or is too old to tell (RFC 4303, 3.4.3)."""
        ahead = number - self._highest
        if ahead > 0:
            self._highest = number
            self._seen = (self._seen << ahead | 1) & _IN_WINDOW if ahead < _WINDOW else 1
            if 1 < ahead < _RESTART:
                self.missing += ahead - 1
        elif -ahead < _WINDOW and not self._seen >> -ahead & 1:
            self._seen |= 1 << -ahead
            self.missing -= 1
        else:
            raise BadMessage

    def join(self, number: int, flags: int, piece: bytes) -> bytes | None:
        """The whole frame, once all its pieces are here."""
        self._pieces = {n: each for n, each in self._pieces.items() if n > self._highest - _WINDOW}
        self._pieces[number] = flags, piece
        first = last = number
        while first in self._pieces and self._pieces[first][0] & CONTINUED:
            first -= 1
        while last in self._pieces and self._pieces[last][0] & MORE:
            last += 1
        if first not in self._pieces or last not in self._pieces:
            return None
        return b"".join(self._pieces.pop(each)[1] for each in range(first, last + 1))
