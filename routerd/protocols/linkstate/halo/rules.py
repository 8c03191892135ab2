"""What HALO does for each packet and in each period. `protocol` has what it does when the map changes."""

import math
from functools import partial
from typing import Any

from routerd.algorithms.flows.dealing import Dealer, Split
from routerd.algorithms.flows.split_ratios import branch_cardinalities, shifted
from routerd.algorithms.learning.choice import least
from routerd.algorithms.paths import Graph, shortest_tree
from routerd.api import Context, Packet
from routerd.protocols.linkstate.halo.link_costs import LinkCosts
from routerd.protocols.linkstate.halo.onward import CostSearch, Onward, towards
from routerd.protocols.linkstate.maps import Map, idle_delays
from routerd.protocols.parts.hellos import Neighbours
from routerd.timing import FAST

_USUAL_SIZE = 512.0
_TRANSMISSIONS_IN_A_PERIOD = 50
_SHORTEST_PERIOD, _LONGEST_TICK = 0.05, 2.0
_FULL = 0.9  # beyond this use the marginal cost goes on as a straight line, so overload has a price too
_BUSY = 0.75  # from this use on there is a toll, which at `_FULL` outweighs any detour
_IDLE_PERIODS = 30
_REPEAT_PERIODS = 10
_TIE = 0.02  # hellos measure equal delays a little differently

Shares = dict[int, float]


class HaloRules:
    """It goes before `LinkStateProtocol` in a protocol's bases."""

    router: Context
    options: Any
    neighbours: Neighbours
    map: Map

    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)  # type: ignore[call-arg]
        self._ports, self._gateways = router.ports, router.gateways
        self._costs = LinkCosts(router, self.neighbours.up, options.budget)
        self._shares: dict[int, Shares] = {}
        self._use = dict.fromkeys(router.ports, 0.0)
        self._offered = dict.fromkeys(router.ports, 0)
        self._size = _USUAL_SIZE
        self._dealer = Dealer()
        self._splits: dict[int, Split] = {}
        """The shares as far as the map allows them."""
        self._onward: Onward | None = None
        self._detour: float | None = None
        self._lost: set[tuple[int, int]] = set()
        self._used_in: dict[int, int] = {}
        self._told: dict[int, float] = {}
        self._periods, self._stepped_at = 0, 0.0
        for peer in router.ports:
            router.gauge("price_seconds", "A port's mean price.", partial(self._queueing, peer), peer)
        router.after(min(self._period(), _LONGEST_TICK) * router.random.random(), self._tick)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        destination = packet.destination
        if self._gateways:
            destination = self._gateways.get(destination, destination)
        if (split := self._splits.get(destination)) is None:
            if not (shares := self._allowed(destination, self._ways(destination))):
                return None
            split = self._splits[destination] = Split(shares)
        size = packet.size
        hop = self._dealer.deal(split, size) if split.only is None else split.only
        # Two routers' ratios can point at each other. The cheapest way flips too often to take all that comes back.
        if hop == previous and (hop := self._dealer.deal(split, size)) == previous:
            hop = least(self._ways(destination))
        self._offered[hop] += size
        self._size += (size - self._size) / 64
        self._used_in[destination] = self._periods
        return hop

    def _costs_onward(self) -> Onward:
        return self.map.shared(CostSearch).onward(self.router.id, self._size, self._costs.held.values())

    def _ways(self, destination: int) -> dict[int, float]:
        if self._onward is None:
            self._onward = self._costs_onward()
        return towards(destination, self._onward)

    def _allowed(self, destination: int, ways: dict[int, float]) -> Shares:
        """With no ratios to go by, an even split over the cheapest next hops."""
        # Ratios that may not change could circle round a fault for good.
        learned = self._shares.get(destination, {}) if self.options.learn or not self._lost else {}
        if not (shares := {hop: share for hop, share in learned.items() if hop in ways}):
            lowest = min(ways.values(), default=0.0)
            shares = {hop: 1.0 for hop, cost in ways.items() if cost <= lowest * (1 + _TIE)}
        total = sum(shares.values())
        return {hop: share / total for hop, share in shares.items()}

    def _period(self) -> float:
        fastest, longest = 0.0 if self._ports else FAST, 0.0
        for port in self._ports.values():
            fastest = max(fastest, port.rate)
        for delay in self.neighbours.up.values():
            longest = max(longest, delay)
        transmissions = _TRANSMISSIONS_IN_A_PERIOD * 8 * max(self._size, _USUAL_SIZE) / fastest
        return self.options.period or max(transmissions + 2 * longest, _SHORTEST_PERIOD)

    def _tick(self) -> None:
        """A long period takes several ticks, so that a link which changes meanwhile is noticed."""
        period, elapsed = self._period(), self.router.now - self._stepped_at
        if elapsed >= 0.99 * period:
            self._periods, self._stepped_at = self._periods + 1, self.router.now
            self._measure(elapsed)
            if self.options.learn:
                self._step()
            elapsed = 0.0
        self.router.after(min(period - elapsed, _LONGEST_TICK), self._tick)

    def _measure(self, elapsed: float) -> None:
        if self.options.learn:
            for peer, port in self._ports.items():
                use = port.transmit_time(self._offered[peer]) / elapsed
                self._use[peer] += (use - self._use[peer]) / self.options.memory
        self._offered = dict.fromkeys(self._offered, 0)
        queueing = {peer: self._queueing(peer) for peer in self.neighbours.up}
        if self._periods % _REPEAT_PERIODS == 1 or self._is_news(queueing):
            self._told = queueing
            self._costs.originate(queueing)
        for link in self.map.own_links:
            if link.rate != round(self._ports[link.peer].rate) or self._delay_is_news(link.peer, link.delay):
                self.advertise_soon()  # type: ignore[attr-defined]

    def _is_news(self, queueing: dict[int, float]) -> bool:
        for peer, cost in queueing.items():
            whole, told = self.neighbours.link_time(peer, self._size) + cost, self._told.get(peer, 0.0)
            if abs(cost - told) > max(_TIE * whole, 1e-6):
                return True
        return False

    def _delay_is_news(self, peer: int, told_microseconds: int) -> bool:
        delay = self.neighbours.up.get(peer, 0.0)
        change = abs(delay - told_microseconds / 1e6)
        return change > max(0.2 * self.neighbours.link_time(peer, _USUAL_SIZE), 1e-6)

    def _queueing(self, peer: int) -> float:
        """The derivative of an M/D/1 queue's total wait, or the toll for a link that is nearly full."""
        use = self._use[peer]
        idle, over = 1 - min(use, _FULL), max(use - _FULL, 0.0)
        transmission = self._ports[peer].transmit_time(self._size)
        wait = transmission * (0.5 / math.pow(idle, 2) - 0.5 + over / math.pow(idle, 3))
        if use <= _BUSY:
            return wait
        # On a fast link a full queue is short beside the paths, and the wait alone would never move traffic off it.
        return max(wait, self._longest_detour() * math.pow((use - _BUSY) / (_FULL - _BUSY), 2))

    def _step(self) -> None:
        if self._costs.changed:
            self._onward, self._costs.changed = None, False
        for destination in self._shares:
            self._used_in.setdefault(destination, self._periods)
        for destination, used_in in list(self._used_in.items()):
            if self._periods - used_in > _IDLE_PERIODS:
                # With no traffic to disturb, it goes to the cheapest way at once.
                del self._used_in[destination]
                self._shares.pop(destination, None)
                self._splits.pop(destination, None)
        plain, whole_step = self.options.rule == "plain", self.options.step
        branches = branch_cardinalities(self._graph(), self.router.id, self._used_in) if plain else {}
        for destination in sorted(self._used_in):
            if ways := self._ways(destination):
                split = self._splits.get(destination)
                if (
                    split is not None
                    and split.only == least(ways)
                    and self._shares.get(destination) is split.shares
                ):
                    continue  # as for most destinations of a large network, there is nothing to move
                before = self._allowed(destination, ways) if split is None else split.shares
                step = whole_step / branches.get(destination, 1)
                self._shares[destination] = shares = shifted(before, ways, step, not plain)
                if split is not None:
                    self._dealer.change(split, shares)

    def _graph(self) -> Graph:
        queueing = self._costs.queueing()
        return {
            a: {b: idle + queueing.get((a, b), 0.0) for b, idle in links.items()}
            for a, links in idle_delays(self.map, self._size).items()
        }

    def _longest_detour(self) -> float:
        """About that, by propagation: out to the farthest router, over the longest link, and back."""
        if self._detour is None:
            graph = idle_delays(self.map, 0)
            farthest = max(way[0] for way in shortest_tree(graph, self.router.id, 0).values())
            self._detour = 2 * farthest + max(max(links.values(), default=0) for links in graph.values())
        return self._detour
