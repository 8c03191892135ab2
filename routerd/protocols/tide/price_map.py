"""The flooded map with the gossiped prices on it, and the ways that follow. Each is worked out on demand."""

from functools import cached_property

from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.protocols.tide.deadlines import TimedClass
from routerd.protocols.tide.port_price import wait_at_price
from routerd.protocols.tide.price_gossip import PriceGossip
from routerd.protocols.tide.ways import Quoted, Ways

# A detour looks quick by the mean waits, but a network that is busy all over has no room for TCP on it. So each
# link has a toll, which is so many times the median of all links' queue prices.
_TOLL = 2.5
_MOST_DETOURS = 16


class PriceMap:
    """It holds until the map or a price changes."""

    def __init__(self, here: int, known: Map, gossip: PriceGossip, size: float) -> None:
        self._here = here
        self._map = known
        self._gossip = gossip
        self._size = size
        self._quickest: dict[int, tuple[Ways, Ways]] = {}
        self._without: dict[int, Ways] = {}
        self._made: list[Ways] = []

    @cached_property
    def cheapest(self) -> Ways:
        return self._ways(self._size, self._gossip.prices())

    @cached_property
    def without_detours(self) -> Ways:
        """No queue is worth one more link."""
        quoted = self._gossip.prices()
        return self._ways(self._size, quoted, max([price for _, price in quoted.values()], default=0.0))

    @property
    def has_cheapest(self) -> bool:
        return "cheapest" in vars(self)

    def cheapest_without(self, routers: int) -> Ways:
        if routers == 1 << self._here:
            return self.cheapest
        if routers not in self._without:
            if len(self._without) >= _MOST_DETOURS:
                self._without.clear()
            self._without[routers] = self.cheapest.without(routers)
        return self._without[routers]

    def quickest(self, timed: TimedClass) -> tuple[Ways, Ways]:
        """By this class's own delay, and by that of idle links."""
        if (rank := timed.rank) not in self._quickest:
            quotes = self._gossip.quotes().items()
            waits = {link: (0.0, sum(quote.waits[rank : rank + 1], 0.0)) for link, quote in quotes}
            self._quickest[rank] = self._ways(timed.size, waits), self._ways(timed.size, {})
        return self._quickest[rank]

    @cached_property
    def for_tcp(self) -> Ways:
        """By delay, and the toll."""
        links, prices, waits = self._map.links, self._gossip.prices(), {}
        for (a, b), (loss, price) in prices.items():
            if b in links.get(a, ()):
                waits[a, b] = loss, wait_at_price(price, 8 * self._size / links[a][b].rate)
        return self._ways(self._size, waits, _TOLL * self._median(prices))

    def _median(self, quoted: Quoted) -> float:
        """Of the queue prices of all links, among which those without a quote have none."""
        half = self._map.shared(_directions) // 2
        return sorted([price for _, price in quoted.values()])[-1 - half] if len(quoted) > half else 0.0

    def shrink(self) -> None:
        for ways in (*self._made, *self._without.values()):
            ways.shrink()

    def _ways(self, size: float, quoted: Quoted, toll: float = 0.0) -> Ways:
        self._made.append(Ways(self._here, self._map, size, quoted, toll))
        return self._made[-1]


def _directions(advert_set: AdvertSet) -> int:
    return sum(map(len, advert_set.links.values()))
