"""A limit on what a slow link carries of messages that traffic or other routers set off, and no timer here."""

from typing import Any

from routerd.api import Context, Port
from routerd.protocols.parts.hellos import Neighbours
from routerd.timing import FAST, spacing

ANSWER_SHARE = 1 / 3
"""For answers to data packets, which can be as large as the packets and overtake them."""
EXPLORING_SHARE = 0.05
"""For ants and smart packets. Their answers take as much again."""


class Budget:
    """A token bucket for each link, which holds `burst` bytes.

    Fast links have no limit, unless one direction is faster: the answers to its traffic could fill the other.
    """

    def __init__(self, router: Context, neighbours: Neighbours, share: float, burst: float = 1000) -> None:
        self._router = router
        self._rate = neighbours.rate
        self._said_slow = neighbours.said_slow
        self._even = {peer: port for peer, port in router.ports.items() if not port.reverse_rate}
        self._send = router.send
        self._share = share
        self._asymmetric = {peer: port for peer, port in router.ports.items() if port.reverse_rate}
        self._burst = burst
        self._owed: dict[int, tuple[float, float]] = {}
        """By neighbour: the bytes that were missing from the bucket, and when."""

    def wait(self, neighbour: int) -> float:
        """How long until there is room again."""
        return self._spacing(neighbour, max(self._debt(neighbour) - self._burst, 0))

    def spend(self, neighbour: int, size: float) -> None:
        self._owed[neighbour] = self._debt(neighbour) + size, self._router.now

    def send(self, neighbour: int, message: tuple[Any, ...], with_data: bool = False) -> None:
        """Without room, the message is left out."""
        even: Port | None = self._even.get(neighbour)
        rate = 0.0 if even is None else even.rate
        if (rate >= FAST and not self._said_slow) or (rate and self._rate(neighbour) >= FAST):
            if with_data:
                self._send(neighbour, message, with_data=True)
            else:  # a keyword costs time
                self._send(neighbour, message)
        elif not self.wait(neighbour):
            port = self._router.ports[neighbour]
            before = port.wait
            self._router.send(neighbour, message, with_data=with_data)
            self.spend(neighbour, max(port.wait - before, 0) * port.rate / 8)

    def _spacing(self, neighbour: int, size: float) -> float:
        port = self._asymmetric.get(neighbour)
        fast = max(FAST, port.rate, port.reverse_rate or 0) if port else FAST
        return spacing(self._rate(neighbour), size, self._share, fast)

    def _debt(self, neighbour: int) -> float:
        owed, since = self._owed.get(neighbour, (0.0, 0.0))
        for_a_byte = self._spacing(neighbour, 1)
        return max(owed - (self._router.now - since) / for_a_byte, 0.0) if for_a_byte else 0.0
