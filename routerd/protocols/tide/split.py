"""How one destination's packets are shared among next hops.

A distant price is old and noisy, and every source sees the same one. If each sent all to the cheapest way, they
would swing together. So prices move the shares slowly, by damped Newton steps, and packets are dealt out by the
shares in turn. Only a router's own queues, which it sees as they are, act at once.
"""

import math
from collections.abc import Callable, Mapping
from math import inf

from routerd.protocols.tide.path import Path, Visited
from routerd.protocols.tide.port_price import PortPrice
from routerd.protocols.tide.twins import Twins
from routerd.protocols.tide.ways import LAST_RESORT

_STEP = 0.1  # of a Newton step, in each beat
_MOST_STEPS = 12
_PATIENCE, _MOST_HASTE = 18, 6  # a way that has been dearer for that many beats loses its share twice as fast
_LIGHT_LOAD_HASTE = 10
_FREE_TURNS, _DAMPING, _TURNS_KEPT = 2.0, 2.0, 0.98  # the last in each beat
_MINOR = 0.05  # of the traffic. A way with less is there to dodge a queue.
_IDLE_ENOUGH = 0.2  # of the price of the queue that is dodged: the most for the queues on the way to a twin
_HEAVY = 25  # packets in a beat: half of a link
_STEEPEST = 10.0
_LEAST_CURVATURE = 0.5  # transmissions
_TIE = 0.1  # of the curvature
_LIVE = 0.7  # of the price of our own queue's departure from its mean
_EXCESS_PRICE, _EXCESS_PACKETS = 0.6, 10
_SPACING = 0.2  # transmissions that are added to distant queues, lest idle ways tie
_SPACING_FOR_ORDER = 100.0
_EXCESS_KEPT = 1 - 1 / _EXCESS_PACKETS
_AT_ONCE = 0.7  # of a Newton step: how far a new price may move packets before the shares follow
_NOISE = 0.5  # of the distant queues' price. A way that is dearer by more than this is so for certain.
_SPARED = 0.07  # of the distant queues' price: about the wait, which a packet dropped here never causes
_PACKETS_TO_REPRICE, _BEATS_TO_REPRICE = 12, 4
_NO_PATH = Path()

Weigh = Callable[[int, float, float, float, float], tuple[float, float, float, float]]
"""For a neighbour: turns a way's price, its near and far parts and its slope into those of an urgent class."""


class Way:
    """Towards the destination through one neighbour. Prices are in seconds."""

    __slots__ = (
        "base", "beaten", "byte_price", "curvature", "directness", "excess", "excess_price", "full_price",
        "is_dear", "near", "noise", "own", "path", "peer", "port", "price", "share", "slope", "spacing",
        "steepness", "transmission", "usual",
    )  # fmt: skip

    def __init__(self, own: PortPrice, share: float, spacing: float) -> None:
        self.own, self.port, self.peer = own, own.port, own.port.peer
        self.path, self.price = _NO_PATH, 0.0
        self.share = share
        self.spacing = spacing
        self.excess = 0.0
        """The packets that it has lately had beyond its share."""
        self.is_dear = False
        self.beaten = 0
        """Whether it is losing share, and for how many beats it has."""
        self.base = 0.0
        """What a packet pays here, beside what changes from one packet to the next."""
        self.full_price = 0.0
        """What it pays more if the queue is full."""

    def reprice(self, price: float, near: float, far: float, slope: float, size: float) -> None:
        """Of the mean `price`, our own queue makes up `near`, and those beyond it `far`."""
        transmission, queueing = self.own.transmission, near + far
        self.price, self.near, self.transmission = price, near, transmission
        self.slope, self.byte_price = _LIVE * slope, transmission / size
        self.usual = self.slope * self.own.usual_wait + transmission
        self.noise = _NOISE * (far + transmission)
        # A packet beyond the share may still be in a distant queue, where it adds about this to the price.
        self.excess_price = _EXCESS_PRICE * math.sqrt((far + self.spacing * transmission) * transmission)
        # How fast the price rises with traffic. At the use u of an M/D/1 queue, the root is about 1 / (1 - u).
        steepness, least = math.sqrt(1 + 2 * queueing / transmission), _LEAST_CURVATURE * transmission
        self.steepness = min(steepness, _STEEPEST)
        self.curvature = queueing * self.steepness + least
        self.directness = min((_AT_ONCE * _EXCESS_PACKETS * self.excess_price + least) / self.curvature, 1.0)


class Split:
    __slots__ = ("_are_equal", "_packets", "_size", "_turns", "beat", "map_version", "saved_shares", "ways")

    def __init__(self, beat: int, saved_shares: Mapping[int, float], are_equal: bool = False) -> None:
        """Ways that `are_equal` carry TCP. They start with even shares, and are dealt to more strictly."""
        self.ways: list[Way] = []
        """The cheapest first."""
        self.saved_shares = saved_shares
        self.beat = beat
        self.map_version = -1
        """When, and on which map, its ways were priced."""
        self._packets = 0
        self._size = 0.0
        self._turns = 0.0
        """How often the shares have lately changed direction."""
        self._are_equal = are_equal

    @property
    def shares(self) -> dict[int, float]:
        return {way.peer: way.share for way in self.ways if way.share} or dict(self.saved_shares)

    def is_due(self, beat: int, map_version: int) -> bool:
        """A rare destination's prices may be a few beats old, or pricing would cost more than forwarding."""
        age = beat - self.beat
        return (
            map_version != self.map_version
            or age >= _BEATS_TO_REPRICE
            or (age > 0 and self._packets >= _PACKETS_TO_REPRICE)
        )

    def reprice(
        self,
        paths: list[Path],
        ports: dict[int, PortPrice],
        size: float,
        is_live: bool,
        weigh: Weigh | None,
    ) -> None:
        ways: list[Way] = []
        for path in paths:
            own = ports[path.neighbour]
            if (price := own.link_price + path.price) < LAST_RESORT:
                way = self._way_through(own)
                way.path, way.price = path, price
                _rank(ways, way)
        for rank, way in enumerate(ways):
            own, path, rival = way.own, way.path, ways[0 if rank else min(1, len(ways) - 1)]
            price, near, slope = way.price, own.slope * own.mean_wait + own.fixed, own.slope
            far = path.queueing_apart(rival.path)
            if weigh is not None:
                price, near, far, slope = weigh(way.peer, price, near, far, slope)
            way.reprice(price, near, far, slope * is_live, size)
            # Where the queues beyond are full too, it is better to lose a packet now than later.
            way.full_price = is_live * (own.lost_packet - (_SPARED * path.queueing if way.share else 0.0))
        self.ways, self._size = ways, size

    def _way_through(self, own: PortPrice) -> Way:
        for way in self.ways:
            if way.own is own:
                return way
        spacing = _SPACING_FOR_ORDER if self._are_equal else _SPACING
        return Way(own, self.saved_shares.get(own.port.peer, 0.0), spacing)

    def drop_old_paths(self, beat: int) -> bool:
        """Whether it has. No packet goes by them any more, and each holds the whole table of its search."""
        if are_old := beat - self.beat >= _BEATS_TO_REPRICE:
            for way in self.ways:
                way.path = _NO_PATH
        return are_old

    def follow_prices(self, beat: int, learn: bool) -> None:
        ways, steps = self.ways, min(beat - self.beat, _MOST_STEPS) * learn
        is_heavy = self._packets > _HEAVY * steps
        self.beat, self._packets = beat, 0
        if not ways:
            return
        if self.saved_shares and not learn:  # a fault must not wear them down
            for way in ways:
                way.share = self.saved_shares.get(way.peer, 0.0)
        best, total = ways[0], 0.0
        for way in ways:
            total += way.share
            if way.price < best.price:
                best = way
        if not total:
            for way in ways:
                is_tied = self._are_equal or way.price - best.price <= _TIE * best.curvature
                way.share = 1.0 if is_tied else 0.0
                total += way.share
        squares = 0.0
        for way in ways:
            way.share /= total
            squares += way.share * way.share
        # Traffic that fills several links needs only a small change of share to overload one of them.
        breadth = max(0.5 / squares, 1.0) ** 2
        self._move_shares(ways, best, steps, is_heavy, breadth)
        _price_gaps(ways, breadth)

    def _move_shares(self, ways: list[Way], best: Way, steps: int, is_heavy: bool, breadth: float) -> None:
        """From the ways above the level at which all prices would meet, to those below it."""
        level = give = room = freed = 0.0
        for way in ways:
            if way.share or way is best:
                level, give = level + way.price / way.curvature, give + 1 / way.curvature
        level = max(level / give, best.price)
        self._turns *= _TURNS_KEPT**steps
        for way in ways:
            is_dear = way.share != 0 and way.price > level
            self._turns += way.share * (is_dear != way.is_dear)
            # Haste would carry an overload, or a flow that fills a link by itself, to the other way and back.
            may_hasten = is_dear and not (way.steepness == _STEEPEST or is_heavy)
            way.is_dear, way.beaten = is_dear, way.beaten + steps if may_hasten else 0
            room += max(level - way.price, 0.0) / way.curvature
        if not room:
            return
        # Shares that go to and fro follow noise, or swing with those of other sources (Kesten 1958).
        damping = 1 + _DAMPING * max(self._turns - _FREE_TURNS, 0.0)
        for way in ways:
            if way.is_dear:
                is_clear = way.price - best.price > way.transmission  # else noise would undo an even split
                at_light_load = 1 + is_clear * _LIGHT_LOAD_HASTE / max(way.steepness, best.steepness) ** 3
                haste = min(at_light_load / damping + (way.beaten / _PATIENCE) ** 2, _MOST_HASTE)
                moved = min(steps * _STEP * haste / breadth * (way.price - level) / way.curvature, way.share)
                way.share, freed = way.share - moved, freed + moved
        for way in ways:
            way.share += freed * max(level - way.price, 0.0) / way.curvature / room

    def deal(self, size: int, visited: Visited, twins: Twins) -> int | None:
        """The neighbour for a packet, on a way that avoids the visited routers."""
        best = major = None
        lowest = lowest_major = inf
        weight = size / self._size
        self._packets += 1
        for way in self.ways:
            excess = way.excess * _EXCESS_KEPT - way.share * weight
            price = way.base + way.excess_price * excess + way.byte_price * size
            to_beat = lowest if way.share < _MINOR else lowest_major
            if price + min(way.full_price, 0.0) < to_beat and not way.path.meets(visited):
                if wait := way.port.wait:
                    price += way.slope * wait + way.full_price * _is_full(way)
                if price < lowest:
                    best, lowest = way, price
                if price < lowest_major and way.share >= _MINOR:
                    major, lowest_major = way, price
        if best is None:
            return None
        if major is not None and best is not major:
            to_twin = best.near + twins.queueing_to(best.path, visited.source)
            best = best if to_twin < _IDLE_ENOUGH * major.near else major
        if not (best.port.wait and _is_full(best)):  # a packet that is dropped here has not had its turn
            for way in self.ways:
                way.excess = way.excess * _EXCESS_KEPT - way.share * weight
            best.excess += weight
        return best.peer


def _rank(ways: list[Way], way: Way) -> None:
    """Inserts it by its price, and then by its neighbour."""
    place = 0
    for other in ways:
        place += other.price < way.price or (other.price == way.price and other.peer < way.peer)
    ways.insert(place, way)


def _is_full(way: Way) -> bool:
    return way.port.queued >= way.port.capacity


def _price_gaps(ways: list[Way], breadth: float) -> None:
    """A new price moves some packets before the shares have followed."""
    mean, noise, directness = 0.0, 0.0, 1.0
    for way in ways:
        mean += way.share * way.price
        if way.share and way.noise > noise:  # the mean is no surer than the least sure price in it
            noise, directness = way.noise, way.directness
    for way in ways:
        gap = way.price - mean
        doubtful = max(min(gap, noise if way.share else 0.0), -noise)
        # A way that is cheaper for certain may still have little room.
        certain = (gap - doubtful) * (way.directness if gap < 0 else 1.0)
        way.excess_price *= breadth
        way.base = min(way.directness, directness) * doubtful + certain - way.usual + way.excess_price / 2
