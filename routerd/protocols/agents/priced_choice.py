"""What forwarding by prices does for each packet. `prices` describes it, and finds the ways."""

from math import inf
from typing import Any

from routerd.api import Packet, Port
from routerd.protocols.parts.trail import Trail

_PACKETS_REMEMBERED = 10.0


class Destination:
    """Its lists are by port."""

    __slots__ = ("prices", "routed", "shares", "slopes")

    def __init__(self, degree: int) -> None:
        self.prices = [0.0] * degree
        self.slopes = [0.0] * degree
        """Both are in seconds. A way costs its price, and its slope times its share."""
        self.routed = [0] * degree
        """The bytes since they were last read."""
        self.shares = [0.0] * degree
        """Of its last few packets."""


Way = tuple[float, int, Port]
"""Its idle time, the number of its port, and the port."""
Choice = tuple[Destination, list[Way], Trail]


class PricedChoice:
    """The compiled part of `PricedWays`, which sets its attributes."""

    _choices: dict[tuple[Any, ...], Choice]
    _bytes: int
    _packets: int
    _id: int
    _has_received: bool

    def on_arrival(self, packet: Packet, previous: int) -> None:
        if packet.destination == self._id:
            self._has_received = True

    def route(self, packet: Packet, previous: int | None) -> int | None:
        key = packet.destination, packet.source, previous, packet.header
        destination, ways, behind = self._choices.get(key) or self._new_choice(*key)
        if not ways:
            return None
        _, best, chosen = ways[0]
        if len(ways) > 1:
            shares, lowest = destination.shares, inf
            for idle, number, port in ways:
                share, price, slope = shares[number], destination.prices[number], destination.slopes[number]
                share *= 1 - 1 / _PACKETS_REMEMBERED
                shares[number], price = share, idle + price + slope * share
                if price < lowest:
                    wait = port.wait
                    if price + wait < lowest:
                        best, chosen, lowest = number, port, price + wait
            shares[best] += 1 / _PACKETS_REMEMBERED
        hop, size = chosen.peer, packet.size
        if behind and (hop != key[0] or key[3]):
            packet.set_header(None if hop == key[0] else behind)
        destination.routed[best] += size
        self._bytes += size
        self._packets += 1
        return hop

    def _new_choice(
        self, destination: int, source: int, previous: int | None, header: Trail | None
    ) -> Choice:
        raise NotImplementedError
