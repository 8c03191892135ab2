"""Shortest paths by cost, hop by hop, on a flooded map: OSPF's way (RFC 2328)."""

from typing import ClassVar, Literal

from routerd.algorithms.paths import Graph
from routerd.algorithms.repairs import coverage
from routerd.api import Context, ForwardingTable, Route, Settings, TableProtocol
from routerd.protocols.linkstate.base import LinkStateOptions, LinkStateProtocol
from routerd.protocols.linkstate.equal_costs import EqualCosts
from routerd.protocols.linkstate.fast_reroute import FastReroute, ProtectOptions
from routerd.protocols.linkstate.maps import Map

_MOST_FOR_COVERAGE = 1000  # routers. It takes a look at every pair.


class ShortestPaths(LinkStateProtocol, TableProtocol):
    """What spf and ecmp share, which is fast reroute."""

    Options: ClassVar[type[Settings]] = ProtectOptions
    _uses_all_hops: ClassVar[bool]

    def __init__(self, router: Context, options: LinkStateOptions) -> None:
        self.forwarding_table = self._new_table()
        super().__init__(router, options)
        self._reroute: FastReroute | None = None
        if isinstance(options, ProtectOptions) and options.protect != "none":
            self._reroute = FastReroute(self, options, self.forwarding_table.choose, self._lsa_interval)
            self.route = self._reroute.route  # type: ignore[method-assign]

    @property
    def map(self) -> Map:
        return self._map

    @map.setter
    def map(self, map: Map) -> None:
        self._map = map
        self.forwarding_table.clear()

    def routes(self, destination: int) -> list[Route]:
        if repair := self._reroute and self._reroute.repair(destination):
            hops, values = repair.hops, {"cost": repair.cost, "segments": len(repair.segments)}
        else:
            hops = self.map.hops_to(destination)
            values = {"cost": self.map.distance_to(destination)} if hops else {}
        hops = hops if self._uses_all_hops else hops[:1]
        return [Route(hop, 1 / len(hops), values) for hop in hops]

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        if self._reroute:
            self._reroute.update()

    def _leave_dead_link(self) -> None:
        if self._reroute or (isinstance(self.options, ProtectOptions) and self.options.waits_locally):
            self._redraw_soon()  # until then, packets take a repair, or are lost
        else:
            self._redraw()

    def _redraw(self) -> None:
        super()._redraw()
        if self._reroute:
            self._reroute.update()

    def _new_table(self) -> ForwardingTable:
        return ForwardingTable(self._hops_to)

    def _hops_to(self, destination: int) -> tuple[int, ...]:
        hops = self._map.hops_to(destination)
        return hops if self._uses_all_hops else hops[:1]


class Spf(ShortestPaths):
    """One shortest path by cost, from hellos and LSA flooding."""

    routes_to_gateways = True
    _uses_all_hops = False


class SplitOptions(LinkStateOptions):
    split: Literal["turn", "packet", "pair", "flow"] = "packet"
    """Deal packets out in turn, draw a next hop for each, or hash each pair of routers or connection to one."""


class EcmpOptions(ProtectOptions, SplitOptions):
    pass


class Ecmp(ShortestPaths):
    """Like spf, but traffic is split evenly over all next hops of equal cost."""

    Options: ClassVar[type[Settings]] = EcmpOptions
    options: SplitOptions
    forwarding_table: EqualCosts
    routes_to_gateways = True
    _uses_all_hops = True

    def __init__(self, router: Context, options: SplitOptions) -> None:
        super().__init__(router, options)
        self.forwarding_table.set_up(self, router.random.randbytes(8) if options.split == "flow" else b"")

    def on_map(self) -> None:
        self.forwarding_table.deal_afresh()

    def _new_table(self) -> EqualCosts:
        return EqualCosts(self._hops_to)


def protection(cls: type, options: Settings, graph: Graph | None) -> tuple[float | None, float | None] | None:
    """The coverage for links and for routers, or None without `protect`."""
    if (
        not (issubclass(cls, ShortestPaths) and isinstance(options, ProtectOptions))
        or options.protect == "none"
    ):
        return None
    has_costs_of_its_own = cls.own_links is not LinkStateProtocol.own_links
    if graph is None or len(graph) > _MOST_FOR_COVERAGE or has_costs_of_its_own:
        return None, None
    return coverage(graph, options.protect, issubclass(cls, Ecmp))
