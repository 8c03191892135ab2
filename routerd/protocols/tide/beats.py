"""The rhythm in which prices are updated.

A *beat* is long enough to see many packets, and for news to cross the network. It follows the router's own traffic,
and is short only where enough packets come to pay for its work. What all routers must agree on, such as how long a
price holds, is counted in *rounds*, which follow from the map alone.
"""

from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

from routerd.api import Context
from routerd.protocols.linkstate.maps import AdvertSet, Map

USUAL_SIZE = 512

_TRANSMISSIONS_IN_A_BEAT = 50
_NEWS_FOR_A_LINK = 8  # bytes. Packets count as no smaller than this for each link, or news could not keep up.
_SHORTEST_ROUND, _LONGEST_TICK = 0.02, 2.0
_SLOWING = 1.1  # so that prices fall as fast as they rose, once traffic has left


class _Pace(NamedTuple):
    byte_time: float = 0.0
    crossing: float = _SHORTEST_ROUND
    least_size: float = 0.0

    def beat(self, size: float) -> float:
        return _TRANSMISSIONS_IN_A_BEAT * max(size, self.least_size) * self.byte_time + self.crossing


class Beats:
    def __init__(
        self,
        router: Context,
        may_be_long: bool,
        on_beat: Callable[[float, bool], float],
        on_tick: Callable[[], None],
    ) -> None:
        """`on_beat` is told the beat's length and whether it ends a round, and returns the mean packet size.

        A long round takes several ticks, so that a link which changes meanwhile is noticed.
        """
        first = _SHORTEST_ROUND * (1 + router.random.random())
        self.earliest = self._latest = router.now + first
        """When this beat may end, and when it must."""
        self._router = router
        self._may_be_long = may_be_long
        self._on_beat, self._on_tick = on_beat, on_tick
        self._map: Map | None = None
        self._pace: _Pace | None = None
        self._round = _SHORTEST_ROUND
        self._began = self._round_began = router.now
        self._tick_after(first)

    def follow(self, known: Map) -> None:
        self._map, self._pace = known, None

    def end_beat(self) -> None:
        now, pace = self._router.now, self._pace or self._new_pace()
        elapsed, self._began = now - self._began, now
        if ends_round := now - self._round_began >= 0.99 * self._round:
            self._round_began = now
            self._on_tick()
        shortest = pace.beat(self._on_beat(elapsed, ends_round))
        longest = min(max(_SLOWING * elapsed, shortest), self._round)
        self.earliest, self._latest = now + min(shortest, longest), now + longest
        self._tick_after(longest)

    def _new_pace(self) -> _Pace:
        pace = self._pace = self._map.shared(_pace_of) if self._map else _Pace()
        length = max(pace._replace(least_size=0.0).beat(USUAL_SIZE), _SHORTEST_ROUND)
        self._round = length if self._may_be_long else min(length, _LONGEST_TICK)
        return pace

    def _tick_after(self, wait: float) -> None:
        self._router.after(min(wait, _LONGEST_TICK), partial(self._tick, self._began, wait <= _LONGEST_TICK))

    def _tick(self, began: float, is_last: bool) -> None:
        if began != self._began:  # that beat has ended early
            return
        if not self._pace:
            self._new_pace()
        now = self._router.now
        if is_last or now - began >= self._round:
            self.end_beat()
        else:
            self._on_tick()
            self._tick_after(self._latest - now)


def _pace_of(advert_set: AdvertSet) -> _Pace:
    links = [link for advert in advert_set.present for link in advert.links]
    if not links:
        return _Pace()
    crossing = median([link.delay for link in links]) / 1e6 * len(advert_set.present) ** 0.5
    return _Pace(8 / median([link.rate for link in links]), crossing, _NEWS_FOR_A_LINK * len(links))
