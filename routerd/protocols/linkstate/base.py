"""What link-state protocols share: hellos and flooding, turned into a map of the network."""

from typing import Annotated, ClassVar, Literal
from weakref import WeakKeyDictionary

from routerd.api import Context, Duration, Period, Settings, Truth, microseconds
from routerd.protocols.linkstate.adverts import Advert, LinkInfo, Links
from routerd.protocols.linkstate.flooding import ADVERT_BYTES, Flooding
from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.protocols.parts.neighbours import HelloOptions, HelloProtocol
from routerd.timing import FOLLOWS_LINK, fastest_rate, interval


class LinkStateOptions(HelloOptions):
    spf_delay: Duration = 0.005
    """News is gathered for this long before routes are worked out again."""
    lsa_interval: Annotated[Duration, FOLLOWS_LINK] = 0.05
    """The least time between two LSAs of one router."""
    refresh: Period = 1800.0
    """A router renews its LSA this often. One that is twice as old is forgotten."""
    start: Literal["cold", "converged"] = "cold"
    """With converged, routers begin with their neighbours up and the whole map."""


_CONVERGED: WeakKeyDictionary[Truth, tuple[AdvertSet, list[Advert | None]]] = WeakKeyDictionary()


class LinkStateProtocol(HelloProtocol):
    Options: ClassVar[type[Settings]] = LinkStateOptions
    options: LinkStateOptions

    def __init__(self, router: Context, options: LinkStateOptions) -> None:
        super().__init__(router, options)
        self.flooding = Flooding(router, self.neighbours, options.refresh, self._redraw_soon)
        self.map: Map = Map(
            router.id, self.flooding.advert_set().changed({router.id: Advert(router.id, 0, ())})
        )
        self._redraw_pending = self._advert_pending = False
        self._next_advert = self._lsa_interval()  # so that a first LSA has all the neighbours, not just one
        self._redraws = 0
        router.counter("route_changes", "Times that a router changed its routes.", lambda: self._redraws)

    def on_map(self) -> None:
        """`self.map` was replaced."""

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        self.flooding.on_neighbour(neighbour, up)
        self.advertise_soon()
        if not up:
            self._leave_dead_link()

    def _leave_dead_link(self) -> None:
        """Not one more packet goes into it."""
        self._redraw()

    def on_cost_change(self, neighbour: int) -> None:
        self.advertise_soon()

    def own_links(self) -> Links:
        ports = self.router.ports
        return tuple(
            LinkInfo(peer, ports[peer].cost, round(ports[peer].rate), microseconds(delay))
            for peer, delay in sorted(self.neighbours.up.items())
        )

    def start_converged(self, truth: Truth) -> None:
        """For `start: converged`, in place of the first hellos and flooding."""
        if truth not in _CONVERGED:
            adverts = [
                None if origin in self.router.gateways else Advert(origin, 1, self.first_links(truth, origin))
                for origin in truth.graph
            ]
            _CONVERGED[truth] = (
                AdvertSet.empty(len(adverts), truth.hosts).changed(dict(enumerate(adverts))),
                adverts,
            )
        advert_set, adverts = _CONVERGED[truth]
        here = self.router.id
        self._advert_pending = True  # meeting the neighbours is no news
        for peer in sorted(truth.graph[here].keys() & self.router.ports.keys()):
            self.neighbours.assume_up(peer, truth.links[here, peer][1], truth.links[peer, here][1])
        self._advert_pending, self._next_advert = False, 0.0
        self.flooding.begin_with(advert_set, adverts)
        self._redraw()
        # A subclass may advertise what `first_links` does not know.
        if (own := adverts[here]) and self.own_links() != own.links:
            self.advertise_soon()

    def first_links(self, truth: Truth, origin: int) -> Links:
        """What `own_links` gives in that router, once it has met its neighbours."""
        return tuple(
            LinkInfo(
                peer,
                cost,
                round(truth.links[origin, peer][0]),
                microseconds(_mean_delay(truth, origin, peer)),
            )
            for peer, cost in sorted(truth.graph[origin].items())
            if peer not in self.router.gateways
        )

    def advertise_soon(self) -> None:
        if not self._advert_pending:
            self._advert_pending = True
            self.router.after(self._next_advert - self.router.now, self._advertise)

    def _lsa_interval(self) -> float:
        return interval(self.options, "lsa_interval", fastest_rate(self.router), ADVERT_BYTES, share=0.5)

    def _advertise(self) -> None:
        self._advert_pending = False
        self._next_advert = self.router.now + self._lsa_interval()
        self.flooding.originate(self.own_links())
        self._redraw_soon()  # a neighbour that went and came back leaves the LSA as it was, but not the map

    def _redraw_soon(self) -> None:
        if not self._redraw_pending:
            self._redraw_pending = True
            self.router.after(self.options.spf_delay, self._redraw)

    def _redraw(self) -> None:
        self._redraw_pending = False
        advert_set, here = self.flooding.advert_set(), self.router.id
        own = advert_set.by_origin[here]
        live = [link for link in own.links if link.peer in self.neighbours.up] if own else []
        if own is None or len(live) < len(own.links):
            advert_set = advert_set.changed({here: Advert(here, 0, tuple(live))})
        self._redraws += advert_set.digest != self.map.advert_set.digest
        self.map = Map(here, advert_set, self.router.gateways)
        self.on_map()


def _mean_delay(truth: Truth, a: int, b: int) -> float:
    """Hellos can only measure the round trip."""
    return (truth.links[a, b][1] + truth.links[b, a][1]) / 2
