"""Forwarding by prices, without a loop whatever they are.

A packet takes the way with the least sum of idle time, price and present wait, among those that avoid the routers
behind it. A price rises with the way's share of the last few packets, or all would go where news is best, and
overload it before the next news. Ways are worked out only for destinations that are asked for.
"""

from routerd.api import Context, Route
from routerd.protocols.agents.priced_choice import PricedChoice, Ranked
from routerd.protocols.linkstate.base import LinkStateOptions, LinkStateProtocol
from routerd.protocols.linkstate.maps import AdvertSet
from routerd.protocols.parts.trail import Trail
from routerd.protocols.tide.ways import Ways

_FIRST_SIZE = 512.0
_PACKETS_FOR_A_SIZE, _SIZE_TOLERANCE = 200, 1.25


class PricedWays(PricedChoice, LinkStateProtocol):
    header_shape = Trail

    def __init__(self, router: Context, options: LinkStateOptions) -> None:
        super().__init__(router, options)
        self.port_of = {peer: number for number, peer in enumerate(router.ports)}
        self.size = _FIRST_SIZE
        """About the mean of the packets that were routed here. Idle times are for this many bytes."""
        self._degree = len(router.ports)
        self._priced, self._prices, self._slopes, self._shares, self._routed = {}, [], [], {}, {}
        self._bytes = self._packets = 0
        self._id, self._has_received = router.id, False
        self.on_map()

    @property
    def mean_transmission(self) -> float:
        """Over the links of the map."""
        return 8 * self.size * self.map.shared(_mean_link)[0]

    @property
    def mean_link(self) -> float:
        """The mean time to cross an idle link of the map."""
        return self.mean_transmission + self.map.shared(_mean_link)[1]

    def on_map(self) -> None:
        self.ways = Ways(self.router.id, self.map, self.size, [])
        self._choices, self._ranked = {}, {}

    def follow_size(self) -> None:
        if self._packets >= _PACKETS_FOR_A_SIZE:
            size, self._bytes, self._packets = self._bytes / self._packets, 0, 0
            if not 1 / _SIZE_TOLERANCE < size / self.size < _SIZE_TOLERANCE:
                self.size = size
                self.on_map()

    def forget(self, router: int) -> None:
        self._priced.pop(router, None)
        self._shares.pop(router, None)
        self._choices.clear()

    def routes(self, destination: int) -> list[Route]:
        row, degree = self._priced.get(destination), self._degree
        prices = [0.0] * degree if row is None else self._prices[row * degree : (row + 1) * degree]
        recent = self._shares.get(destination) or [0.0] * degree
        ways = {number: (port.peer, idle) for idle, number, port in self.ways_to(destination)}
        shares = {number: recent[number] for number in sorted(ways)}
        if ways and not any(shares.values()):
            shares[min(ways, key=lambda number: ways[number][1] + prices[number])] = 1.0
        return [
            Route(
                ways[number][0],
                share / sum(shares.values()),
                {"idle_ms": 1e3 * ways[number][1], "price_ms": 1e3 * prices[number]},
            )
            for number, share in shares.items()
        ]

    def _rank(self, destination: int, avoid: int) -> Ranked:
        found, links = [], self.map.links[self.router.id]
        for peer, path in (
            (self.ways.without(avoid) if avoid else self.ways).by_neighbour(destination).items()
        ):
            idle = 8 * self.size / links[peer].rate + links[peer].delay / 1e6 + path.price
            found.append(((idle, self.port_of[peer], self.router.ports[peer]), path.mask()))
        return sorted(found)


def _mean_link(adverts: AdvertSet) -> tuple[float, float]:
    """The time to send a bit, and the delay."""
    if not (links := [link for advert in adverts.present for link in advert.links]):
        return 0.0, 1.0
    bit_times, delays = sum(1 / link.rate for link in links), sum(link.delay for link in links) / 1e6
    return bit_times / len(links), delays / len(links)
