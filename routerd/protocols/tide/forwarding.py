"""What `tide` does for each packet and in each beat.

A next hop is chosen by the live price of our own port, plus the mean prices of the links beyond.

No packet loops, and none meets a dead end. A packet carries the routers that it has visited, and is handed to a
neighbour only if a whole path leads on from there that avoids them all.
"""

from functools import partial
from typing import Any

from routerd.api import Context, Packet
from routerd.protocols.linkstate.maps import Map
from routerd.protocols.parts.hellos import Neighbours
from routerd.protocols.tide.beats import USUAL_SIZE, Beats
from routerd.protocols.tide.deadlines import MOST_USED, STEPS_IN_A_TARGET, Deadlines, TimedClass
from routerd.protocols.tide.flowlets import Flowlets
from routerd.protocols.tide.link_loss import LinkLoss
from routerd.protocols.tide.path import Path, Visited
from routerd.protocols.tide.port_price import PortPrice
from routerd.protocols.tide.price_gossip import TOLERANCE, PriceGossip
from routerd.protocols.tide.price_map import PriceMap
from routerd.protocols.tide.split import Split
from routerd.protocols.tide.twins import Twins
from routerd.timing import unset_timers

_BEATS_BETWEEN_TREES = 2
_PACKETS_FOR_A_BEAT = 10  # for each port. Fewer are not worth a short beat's work.
_PACKETS_FOR_A_SIZE = 64
_EQUAL = 1.25  # times the least idle delay
_HOPS_SHOWN = 50
_SPREAD = -1
"""Stands for a class in the key of a split: that of the TCP connections that use all equal ways."""


class LastHops:
    """Only for show: the last next hops for one destination."""

    def __init__(self) -> None:
        self._ring, self._count = [0 for _ in range(_HOPS_SHOWN)], 0

    def add(self, hop: int) -> None:
        self._ring[self._count % _HOPS_SHOWN] = hop
        self._count += 1

    def hops(self) -> list[int]:
        return [
            self._ring[each % _HOPS_SHOWN] for each in range(max(self._count - _HOPS_SHOWN, 0), self._count)
        ]


class Forwarding:
    """A part of `Tide`, whose other base has these members."""

    router: Context
    options: Any
    neighbours: Neighbours
    map: Map

    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)  # type: ignore[call-arg]
        self._gateways = router.gateways
        self._gossip = PriceGossip(router, self.neighbours.up, options.budget)
        self._port_prices = {peer: PortPrice(port, options.altruism) for peer, port in router.ports.items()}
        self._advertise_soon = self.advertise_soon  # type: ignore[attr-defined]
        self._loss = LinkLoss(router, self._advertise_soon)
        self._deadlines = Deadlines(router, USUAL_SIZE)
        self._timed = self._deadlines.classes
        self._flowlets = Flowlets(router, self._port_prices)
        self._size = float(USUAL_SIZE)
        self._forward_wait = self._longest_way = 0.0
        self._beat = self._packets = 0
        self._price_map: PriceMap | None = None
        self._twins = Twins(router.id, None)
        self._map_version = 0
        """A split that held the map itself would keep it in memory long after its traffic had moved on."""
        self._splits: dict[int | tuple[int, int], Split] = {}
        """By destination, or by that and a class with a target."""
        self._with_paths: set[Split] = set()
        self._visited = Visited()
        self._chosen: dict[int, LastHops] = {}
        self._follows_links = bool(unset_timers(options))
        self._beats = Beats(router, self._follows_links, self._on_beat, self._advertise_changed_links)
        self._price_own_links()

    def on_arrival(self, packet: Packet, previous: int) -> None:
        self._loss.count_arrival(previous, packet.size)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        behind, used = packet.header or (), 0
        source, destination, size = packet.source, packet.destination, packet.size
        if gateways := self._gateways:
            source, destination = gateways.get(source, source), gateways.get(destination, destination)
        if behind and behind[-1] < 0:
            behind, used = behind[:-1], -1 - behind[-1]
        # The source and the last router are known without a header, so the first two links carry none.
        if previous is not None and previous != source:
            behind += (previous,)
        visited = self._visited
        visited.note(source, behind)
        timed = self._timed.get(packet.traffic_class) if self._timed else None
        hop = None
        if not (is_tcp := packet.is_tcp):
            hop = self._split(destination, timed).deal(size, visited, self._twins)
        elif behind and behind[0] == source:  # the mark of a segment that keeps to the equal ways
            hop = self._equal_ways(destination).deal(size, visited, self._twins)
        else:
            connection = self._flowlets.connection(packet.flow_key)
            may_spread = connection.has_lasted() or (source != packet.source and packet.uses_ecn)
            equal = self._equal_ways(destination) if may_spread else None
            free = [way.peer for way in equal.ways] if equal is not None and len(equal.ways) > 1 else []
            hop = self._flowlets.steer(connection, size, destination, visited, self._prices().for_tcp, free)
            if equal is not None and hop in free:
                hop, behind = equal.deal(size, visited, self._twins), (source, *behind)
        if hop is None and (hop := self._detour(destination, visited)) is None:
            return None
        if timed:
            behind += (-1 - self._time_used(packet, destination, hop, used, timed),)
        if behind:
            packet.set_header(None if hop == destination else behind)
            size = packet.size
        if (last := self._chosen.get(destination)) is None:
            last = self._chosen[destination] = LastHops()
        last.add(hop)
        self._count(self._port_prices[hop], size, is_tcp)
        return hop

    def _count(self, own: PortPrice, size: float, is_tcp: bool) -> None:
        own.count(size, is_tcp)
        self._size += (size - self._size) / _PACKETS_FOR_A_SIZE
        if not self._packets:
            self._gossip.on_traffic()
        self._packets += 1
        has_enough = self._packets >= _PACKETS_FOR_A_BEAT * len(self._port_prices)
        if has_enough and self.router.now >= self._beats.earliest:
            self._beats.end_beat()

    def _split(self, destination: int, timed: TimedClass | None) -> Split:
        split = self._splits.get(key := (destination, timed.rank) if timed else destination)
        if split is None:
            split = self._splits[key] = Split(self._beat, {})
        if split.is_due(self._beat, self._map_version):
            weight = timed.urgencies[destination].weight if timed else 1.0
            weigh = partial(self._weigh, destination, timed, weight) if timed and weight > 1 else None
            self._reprice(split, self._prices().cheapest.to(destination), weigh)
        return split

    def _equal_ways(self, destination: int) -> Split:
        """The quickest way over idle links, and those of as many links that are about as quick."""
        split = self._splits.get(key := (destination, _SPREAD))
        if split is None:
            split = self._splits[key] = Split(self._beat, {}, are_equal=True)
        if split.is_due(self._beat, self._map_version):
            ways, idle, equal = self._prices().without_detours, [], []
            for path in ways.to(destination):
                own = self._port_prices[path.neighbour]
                beyond = path.price - path.queueing - ways.toll * path.links
                delay = own.link_time(self._size) + own.loss_price + own.surcharge + beyond
                idle.append((delay, path.links, path.neighbour, path))
            idle.sort()
            for delay, links, _, path in idle:
                if links == idle[0][1] and delay <= _EQUAL * idle[0][0]:
                    equal.append(path)
            self._reprice(split, equal, None)
        return split

    def _reprice(self, split: Split, paths: list[Path], weigh: Any) -> None:
        split.reprice(paths, self._port_prices, self._size, self.options.live_queues, weigh)
        split.map_version = self._map_version
        self._with_paths.add(split)
        split.follow_prices(self._beat, self.options.learn)

    def _detour(self, destination: int, visited: Visited) -> int | None:
        """For a packet that has been on all the usual ways, or has none but through a black hole."""
        prices = self._prices_now(self._prices().cheapest_without(visited.mask()).to(destination))
        return min(prices, key=prices.__getitem__, default=None)

    def _weigh(self, destination: int, timed: TimedClass, weight: float, peer: int, *everyones: float) -> Any:
        """The class's own delay counts `weight` times. Dividing by that keeps the scale of all prices."""
        path = self._prices().quickest(timed)[0].by_neighbour(destination)[peer]
        port = self._port_prices[peer]
        wait = timed.exposure * port.mean_wait
        its_own = path.price + (port.link_time(timed.size) + wait), wait, path.queueing, timed.exposure
        return [own + (each - own) / weight for each, own in zip(everyones, its_own, strict=True)]

    def _time_used(self, packet: Packet, destination: int, hop: int, used: int, timed: TimedClass) -> int:
        """Once the packet has crossed this link. What it expects of the rest goes into its class's urgency."""
        ports, size = self._port_prices, packet.size
        own = ports[hop]
        timed.size += (size - timed.size) / 8
        loaded, idle = self._prices().quickest(timed)
        least = min([ports[path.neighbour].link_time(size) + path.price for path in idle.to(destination)])
        here = own.link_time(size) + timed.exposure * own.port.wait + self._forward_wait
        urgency = timed.urgencies[destination]
        urgency.note(
            timed.target * (1 - used / STEPS_IN_A_TARGET),
            least,
            here + loaded.by_neighbour(destination)[hop].price,
        )
        own.urgency += (urgency.weight - 1) * timed.exposure
        self._deadlines.joins(packet, own.port)
        return min(used + round(STEPS_IN_A_TARGET * here / timed.target), MOST_USED)

    def _prices_now(self, paths: list[Path]) -> dict[int, float]:
        """By neighbour, with our own queues as they are."""
        prices = {}
        for path in paths:
            own = self._port_prices[path.neighbour]
            unusual = own.slope * (own.port.wait - own.usual_wait) * self.options.live_queues
            prices[path.neighbour] = own.link_price + unusual + path.price
        return prices

    def _prices(self) -> PriceMap:
        if self._price_map is None:
            self._price_map = self._new_price_map()
            self._with_paths = {split for split in self._with_paths if not split.drop_old_paths(self._beat)}
        return self._price_map

    def _new_price_map(self) -> PriceMap:
        return PriceMap(self.router.id, self.map, self._gossip, self._size)

    def _price_own_links(self) -> None:
        delays = self.neighbours.up
        for peer, own in self._port_prices.items():
            own.reprice(
                self._size, delays.get(peer, 0.0), self._loss.share(peer, self._size), self._longest_way
            )

    def _on_beat(self, elapsed: float, ends_round: bool) -> float:
        self._beat, self._packets = self._beat + 1, 0
        if self.options.learn:
            memory = self.options.memory
            self._forward_wait += (self.router.forward_wait - self._forward_wait) / memory
            for own in self._port_prices.values():
                own.learn(elapsed, memory)
        if ends_round:
            self._end_round()
        self._price_own_links()
        for peer, own in self._port_prices.items():
            waits = self._waits_by_class(own.mean_wait) if self._timed else ()
            self._gossip.post(
                peer, own.mean_price + self._forward_wait, own.loss_price, waits, own.transmission
            )
        if self._gossip.changed and self._beat % _BEATS_BETWEEN_TREES == 0:
            self._price_map, self._gossip.changed = None, False
        if self._price_map is not None:
            self._price_map.shrink()
        return self._size

    def _end_round(self) -> None:
        if self._timed:
            self._deadlines.end_round()
        if self.options.learn:
            self._loss.end_round(self._size)
        self._gossip.end_round()
        self._flowlets.forget_idle()

    def _advertise_changed_links(self) -> None:
        # Delays are measured and told in whole microseconds, so a smaller change would be news for ever.
        least = 1e-6 if self._follows_links else 0.0
        for peer, _, rate, delay in self.map.own_links:
            told = 8 * USUAL_SIZE / rate + delay / 1e6
            change = abs(self.neighbours.link_time(peer, USUAL_SIZE) - told)
            if change > TOLERANCE * told and change > least:
                self._advertise_soon()

    def _waits_by_class(self, mean_wait: float) -> tuple[float, ...]:
        return tuple([each.exposure * mean_wait + self._forward_wait for each in self._timed.values()])
