"""The flooded map with the gossiped prices on it, and the ways that follow. Each is worked out on demand."""

from collections.abc import Sequence
from functools import cached_property

from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.protocols.tide.deadlines import TimedClass
from routerd.protocols.tide.port_price import wait_at_price
from routerd.protocols.tide.price_gossip import PriceGossip
from routerd.protocols.tide.ways import Quote, Ways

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
        return self._ways(self._size, self._gossip.posts())

    @cached_property
    def without_detours(self) -> Ways:
        """No queue is worth one more link."""
        posts = self._gossip.posts()
        return self._ways(self._size, posts, max([post.queueing for post in posts], default=0.0))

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
            waits = [
                Quote(post.origin, post.peer, 0.0, sum(post.waits[rank : rank + 1], 0.0))
                for post in self._gossip.posts()
            ]
            self._quickest[rank] = self._ways(timed.size, waits), self._ways(timed.size, [])
        return self._quickest[rank]

    @cached_property
    def for_tcp(self) -> Ways:
        """By delay, and the toll."""
        links, posts, waits = self._map.links, self._gossip.posts(), []
        for post in posts:
            if (b := post.peer) in links.get(a := post.origin, ()):
                wait = wait_at_price(post.queueing, 8 * self._size / links[a][b].rate)
                waits.append(Quote(a, b, post.loss, wait))
        return self._ways(self._size, waits, _TOLL * self._median(posts))

    def _median(self, quotes: Sequence[Quote]) -> float:
        """Of the queue prices of all links, among which those without a quote have none."""
        half = self._map.shared(_directions) // 2
        return sorted([quote.queueing for quote in quotes])[-1 - half] if len(quotes) > half else 0.0

    def shrink(self) -> None:
        for ways in (*self._made, *self._without.values()):
            ways.shrink()

    def _ways(self, size: float, quotes: Sequence[Quote], toll: float = 0.0) -> Ways:
        self._made.append(Ways(self._here, self._map, size, quotes, toll))
        return self._made[-1]


def _directions(advert_set: AdvertSet) -> int:
    return sum(map(len, advert_set.links.values()))
