"""`tide`'s options, and what it does now and then: follow the map, save its state and show its routes."""

from functools import partial
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.entropy import entropy
from routerd.api import Context, Drop, LearnerOptions, Packet, Route, RouterId, Share
from routerd.protocols.linkstate.adverts import Links
from routerd.protocols.linkstate.base import LinkStateOptions, LinkStateProtocol
from routerd.protocols.linkstate.maps import AdvertSet
from routerd.protocols.parts.saved import Probability, Time, check_neighbours
from routerd.protocols.tide.deadlines import MOST_USED
from routerd.protocols.tide.forwarding import Forwarding, LastHops
from routerd.protocols.tide.split import Split
from routerd.protocols.tide.twins import Twins
from routerd.protocols.tide.ways import BLACK_HOLE_COST, LAST_RESORT, Ways


class TideOptions(LearnerOptions, LinkStateOptions):
    altruism: float = Field(1.0, ge=0, le=10)
    """How much the delay that a packet adds to others counts. 0 is selfish."""
    live_queues: bool = True
    """Price a router's own ports by their wait now, not by its mean."""
    budget: Share = 0.01
    """The most of a link's capacity that news of prices may take. With 0%, none is sent."""
    memory: float = Field(12.0, ge=1, le=1000)
    """Over how many beats a port's wait is averaged."""


class Learned(NamedTuple):
    """Other routers' prices follow from their waits, and are soon heard again."""

    mean_waits: dict[RouterId, Time]
    overflows: dict[RouterId, Probability]
    forward_wait: Time
    shares: dict[RouterId, dict[RouterId, Annotated[float, Field(ge=0, le=1.001)]]]
    """By destination and neighbour, of the traffic that has no delay target."""


class Tide(Forwarding, LinkStateProtocol):
    """Each packet takes the way on which it adds the least delay, to itself and to all others."""

    Options = TideOptions
    options: TideOptions
    routes_to_gateways = True
    header_shape = Annotated[
        tuple[Annotated[int, Field(ge=-1 - MOST_USED, lt=2**16)], ...], Field(max_length=257)
    ]
    """The routers that a packet has visited. The source comes first only to say that a TCP segment keeps to the
    equal ways. With a delay target, a negative number follows for the time used."""
    learned_shape = Learned

    def __init__(self, router: Context, options: TideOptions) -> None:
        super().__init__(router, options)
        self._shown: tuple[int, Ways] | None = None
        for peer, port_price in self._port_prices.items():
            router.gauge(
                "price_seconds", "A port's mean price.", partial(getattr, port_price, "mean_price"), peer
            )
        router.gauge("route_entropy", "In bits: how evenly traffic is split.", self._entropy)

    def on_drop(self, packet: Packet, neighbour: int | None, reason: Drop) -> None:
        if neighbour is not None and reason in (Drop.QUEUE, Drop.AQM):
            self._port_prices[neighbour].drops += 1

    def save_learned(self) -> Learned:
        shares = {
            key: found
            for key, split in self._splits.items()
            if isinstance(key, int)
            and (found := split.shares if self.options.learn else dict(split.saved_shares))
        }
        waits = {peer: own.mean_wait for peer, own in self._port_prices.items()}
        overflows = {peer: own.overflow for peer, own in self._port_prices.items() if own.overflow}
        return Learned(waits, overflows, self._forward_wait, shares)

    def load_learned(self, state: Learned) -> None:
        check_neighbours(self.router, [*state.mean_waits, *state.overflows])
        self._forward_wait = state.forward_wait
        for peer, mean_wait in state.mean_waits.items():
            self._port_prices[peer].mean_wait = self._port_prices[peer].usual_wait = mean_wait
            self._port_prices[peer].overflow = state.overflows.get(peer, 0.0)
        self._price_own_links()
        self._splits = {destination: Split(0, shares) for destination, shares in state.shares.items()}

    def own_links(self) -> Links:
        holes = self._loss.black_holes
        return tuple(
            link._replace(cost=BLACK_HOLE_COST) if link.peer in holes else link
            for link in super().own_links()
        )

    def on_map(self) -> None:
        holes = {link.peer for link in self.map.own_links if link.cost == BLACK_HOLE_COST}
        for peer, own in self._port_prices.items():
            own.surcharge = LAST_RESORT * (peer in holes)
        self._price_map = self._shown = None
        self._twins = Twins(self.router.id, self.map)
        self._map_version += 1
        self._beats.follow(self.map)
        self._longest_way = self.map.shared(_longest_way)
        self._price_own_links()

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        self._loss.on_neighbour(neighbour, up)
        if up:
            self._gossip.greet(neighbour)

    def routes(self, destination: int) -> list[Route]:
        prices = self._prices_now(self._ways_to_show().to(destination))
        chosen = [peer for peer in self._chosen.get(destination, LastHops()).hops() if peer in prices]
        chosen = chosen or sorted(prices, key=prices.__getitem__)[:1]
        return [
            Route(peer, chosen.count(peer) / len(chosen), {"price_ms": 1e3 * p}) for peer, p in prices.items()
        ]

    def _ways_to_show(self) -> Ways:
        """To work out those in use sooner than a packet needs them would change the run."""
        if self._price_map and self._price_map.has_cheapest:
            return self._price_map.cheapest
        if not self._shown or self._shown[0] != self._beat:
            self._shown = self._beat, self._new_price_map().cheapest
        return self._shown[1]

    def _entropy(self) -> float:
        split = [
            hops for hops in map(LastHops.hops, self._chosen.values()) if hops.count(hops[0]) < len(hops)
        ]
        counts = ([hops.count(hop) for hop in dict.fromkeys(hops)] for hops in split)
        return sum(map(entropy, counts)) / max(len(self._chosen), 1)


def _longest_way(advert_set: AdvertSet) -> float:
    return sum([advert.longest_delay for advert in advert_set.present]) / 1e6
