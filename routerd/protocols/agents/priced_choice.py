"""What forwarding by prices does for each packet. `prices` describes it, and finds the ways."""

from math import inf
from typing import Any

from routerd.api import Packet, Port
from routerd.protocols.parts.trail import Trail, trail_of

_PACKETS_REMEMBERED = 10.0
_CHOICES_KEPT = 2048

Way = tuple[float, int, Port]
"""Its idle time, the number of its port, and the port."""
Ranked = list[tuple[Way, int]]
"""Quickest first, each with its routers as a bit mask."""
Choice = tuple[list[float], list[Way], Trail]
"""The destination's shares, the ways that are open, and the header."""


class PricedChoice:
    """The compiled part of `PricedWays`, which sets its attributes."""

    _choices: dict[tuple[Any, ...], Choice]
    _ranked: dict[int, Ranked]
    _degree: int
    _priced: dict[int, int]
    """By destination: its row in the two lists below, which are flat. One with no row has zeros."""
    _prices: list[float]
    _slopes: list[float]
    """Both are in seconds. A way costs its price, and its slope times its share."""
    _shares: dict[int, list[float]]
    """By destination and port: of its last few packets."""
    _routed: dict[int, list[int]]
    """By the same: the bytes since they were last read."""
    _bytes: int
    _packets: int
    _id: int
    _has_received: bool

    def on_arrival(self, packet: Packet, previous: int) -> None:
        if packet.destination == self._id:
            self._has_received = True

    def route(self, packet: Packet, previous: int | None) -> int | None:
        key = packet.destination, packet.source, previous, packet.header
        shares, ways, behind = self._choices.get(key) or self._new_choice(*key)
        if not ways:
            return None
        _, best, chosen = ways[0]
        if len(ways) > 1:
            row, lowest = self._priced.get(key[0], -1), inf
            for idle, number, port in ways:
                share, at = shares[number], row * self._degree + number
                price, slope = (self._prices[at], self._slopes[at]) if row >= 0 else (0.0, 0.0)
                share *= 1 - 1 / _PACKETS_REMEMBERED
                shares[number], price = share, idle + price + slope * share
                if price < lowest and (price := price + port.wait) < lowest:
                    best, chosen, lowest = number, port, price
            shares[best] += 1 / _PACKETS_REMEMBERED
        hop, size = chosen.peer, packet.size
        if behind and (hop != key[0] or key[3]):
            packet.set_header(None if hop == key[0] else behind)
        if (routed := self._routed.get(key[0])) is None:
            routed = self._routed[key[0]] = [0] * self._degree
        routed[best] += size
        self._bytes += size
        self._packets += 1
        return hop

    def ways_to(self, destination: int, visited: int = 0) -> list[Way]:
        """Quickest first. The last router may have known of a way that is not among our quickest."""
        if (ranked := self._ranked.get(destination)) is None:
            ranked = self._ranked[destination] = self._rank(destination, 0)
        ways = [way for way, routers in ranked if not routers & visited]
        return [way for way, _ in self._rank(destination, visited)] if ranked and not ways else ways

    def _rank(self, destination: int, avoid: int) -> Ranked:
        raise NotImplementedError

    def _new_choice(
        self, destination: int, source: int, previous: int | None, header: Trail | None
    ) -> Choice:
        behind, visited = trail_of(source, previous, header)
        if len(self._choices) >= _CHOICES_KEPT:
            self._choices.clear()
        if (shares := self._shares.get(destination)) is None:
            shares = self._shares[destination] = [0.0] * self._degree
        choice = shares, self.ways_to(destination, visited), behind
        self._choices[destination, source, previous, header] = choice
        return choice
