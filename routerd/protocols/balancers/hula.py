"""HULA (Katta, Hira, Kim, Sivaraman and Rexford, 2016). docs/design/balancers.md lists the departures.

Each edge router sends probes, which spread against the direction of the shortest paths to it. A probe carries the
utilisation of the busiest link on the best path so far. A router keeps only the best next hop for each edge router,
and gives that to each new flowlet.
"""

from dataclasses import dataclass
from math import exp, inf
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.hashing import bucket_of
from routerd.algorithms.next_hops import Hops
from routerd.api import Context, Packet, Port, Route, RouterId
from routerd.protocols.balancers.base import FlowletBalancer, FlowletOptions, round_trip
from routerd.protocols.linkstate.maps import AdvertSet
from routerd.support.units import LONGEST_TIME, TIME, Quantity

_USUAL_INTERVAL = 200e-6
_PROBE_BYTES, _PROBE_SHARE = 36, 0.01  # of the slowest link, if the probes of all edge routers cross it
_LONGEST_TICK = 1.0  # seconds. A link may be fast again before a long interval is over.
_MEMORY, _KEEP_ALIVE = 2, 5  # probe intervals
_FULL = 255


class HulaOptions(FlowletOptions):
    probe_interval: Annotated[float, Quantity(TIME, 1e-6, LONGEST_TIME)] | None = None
    """Between an edge router's probes. By default 200us, or more on slow or long links."""

    def interval(self, edge_routers: int, slowest_rate: float, round_trip: float) -> float:
        affordable = 8 * _PROBE_BYTES * edge_routers / _PROBE_SHARE / slowest_rate
        return self.probe_interval or max(_USUAL_INTERVAL, affordable, round_trip)


class Probe(NamedTuple):
    origin: RouterId
    utilisation: Annotated[int, Field(ge=0, le=_FULL)]


@dataclass(slots=True)
class _Best:
    hop: int = -1
    utilisation: int = _FULL
    heard_at: float = -inf
    passed_on_at: float = -inf


class _Meter:
    """An exponential mean of a port's utilisation. It is updated when read, so a packet costs nothing."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._sent, self._read_at, self._mean = port.data_sent, 0.0, 0.0

    def read(self, now: float, memory: float) -> int:
        if (elapsed := now - self._read_at) > 0:
            sent = self._port.data_sent
            use = self._port.transmit_time(sent - self._sent) / elapsed
            self._mean = use + (self._mean - use) * exp(-elapsed / memory)
            self._sent, self._read_at = sent, now
        return min(int(self._mean * _FULL), _FULL)


class Hula(FlowletBalancer):
    """Like ecmp, but each flowlet takes the next hop whose path probes found least used."""

    Options = HulaOptions
    options: HulaOptions
    routes_to_gateways = True
    usual_gap = 100e-6

    def __init__(self, router: Context, options: HulaOptions) -> None:
        super().__init__(router, options)
        self._best: dict[int, _Best] = {}
        self._upstream: dict[int, list[int]] = {}
        """By edge router: the neighbours that have a shortest path to it through here."""
        self._meters = {peer: _Meter(port) for peer, port in router.ports.items()}
        self._salt = router.random.randbytes(8)
        self._interval = options.probe_interval or _LONGEST_TICK
        self._probed_at, self._ticking = -inf, False
        router.listen(Probe, self._on_probe)

    def on_map(self) -> None:
        super().on_map()
        router, self._upstream = self.router, {}
        edge = self.edge_routers or range(router.network_size)
        self._interval = self.options.interval(
            len(edge), self.map.shared(_slowest_rate), self.map.shared(round_trip)
        )
        if router.id in edge and not self._ticking:
            self._ticking = True
            router.after(min(self._interval, _LONGEST_TICK) * router.random.random(), self._tick)

    def _tick(self) -> None:
        now = self.router.now
        if now - self._probed_at >= 0.99 * self._interval:
            self._probed_at = now
            self._pass_on(Probe(self.router.id, 0))
        is_linked = bool(self.neighbours.up)
        if is_linked:
            self.router.after(min(self._probed_at + self._interval - now, _LONGEST_TICK), self._tick)
        self._ticking = is_linked

    def _on_probe(self, neighbour: int, probe: Probe) -> None:
        origin = probe.origin
        if neighbour not in self.map.hops_to(origin):
            return
        now, interval = self.router.now, self._interval
        best = self._best.get(origin) or self._best.setdefault(origin, _Best())
        utilisation = max(probe.utilisation, self._meters[neighbour].read(now, _MEMORY * interval))
        is_stale = now - best.heard_at > _KEEP_ALIVE * interval or best.hop not in self.map.hops_to(origin)
        if utilisation < best.utilisation or neighbour == best.hop or is_stale:
            best.hop, best.utilisation, best.heard_at = neighbour, utilisation, now
        # Only the first of a round's copies goes on, or they would multiply at each tier.
        if now - best.passed_on_at > interval / 2:
            best.passed_on_at = now
            self._pass_on(Probe(origin, best.utilisation))

    def _pass_on(self, probe: Probe) -> None:
        here, origin = self.router.id, probe.origin
        if (upstream := self._upstream.get(origin)) is None:
            paths, peers = self.map.advert_set.paths, self.map.links.get(here, ())
            upstream = self._upstream[origin] = [it for it in peers if here in paths.first_hops(it, origin)]
        for neighbour in upstream:
            self.router.send(neighbour, probe)

    def begin_flowlet(self, packet: Packet, hops: Hops) -> int:
        best = self._best.get(self.router.gateways.get(to := packet.destination, to))
        if best and best.hop in hops:
            return best.hop
        return hops[bucket_of(packet.flow_key, self._salt, len(hops))]

    def routes(self, destination: int) -> list[Route]:
        if (best := self._best.get(destination)) and best.hop in self.map.hops_to(destination):
            return [Route(best.hop, values={"utilisation": best.utilisation / _FULL})]
        return super().routes(destination)


def _slowest_rate(advert_set: AdvertSet) -> float:
    return min((link.rate for advert in advert_set.present for link in advert.links), default=inf)
