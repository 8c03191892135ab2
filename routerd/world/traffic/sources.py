"""Traffic sources. What they send depends on the seed and on their own entry, and on nothing else."""

from collections.abc import Collection, Iterator
from random import Random

from routerd.router.packet import Packet
from routerd.support.event_queue import NEVER, EventQueue, Target
from routerd.support.streams import stream
from routerd.support.units import nanoseconds
from routerd.topology.plan.flows import FlowPlan, total
from routerd.topology.plan.plan import Plan
from routerd.world.ingress import Ingress
from routerd.world.tcp.endpoint import Tcp
from routerd.world.traffic.demands import Demands, Drawn, Listed, OnTheRoad, Rows
from routerd.world.traffic.patterns import NOBODY


class Source(Target):
    """Sends a flow's packets: those from one router, or those of a list. Only the next is in the event queue."""

    def __init__(
        self,
        number: int,
        flow: FlowPlan,
        demands: Demands,
        clock: EventQueue,
        ingress: Ingress,
    ) -> None:
        self._number = number
        self._class = flow.traffic_class
        self._demands = demands
        self._clock = clock
        self._ingress = ingress
        self._start = nanoseconds(flow.traffic.start)
        self._stop = NEVER if flow.traffic.stop is None else nanoseconds(flow.traffic.stop)

    def start(self, since: int) -> None:
        """What came before `since` was another worker's."""
        while self._demands.advance():
            if (time := self._start + self._demands.time) >= self._stop:
                return
            if time >= since:
                self._clock.post(time, self, None)
                return

    def stop(self, time: int) -> None:
        self._stop = min(self._stop, time)

    def on_event(self, _: object) -> None:
        demands = self._demands
        time, source, destination, size = (
            self._start + demands.time,
            demands.source,
            demands.destination,
            demands.size,
        )
        if time < self._stop:
            if demands.advance() and demands.time < NEVER:
                self._clock.post(self._start + demands.time, self, None)
            if destination != NOBODY:
                self._send(source, destination, size, time)

    def _send(self, source: int, destination: int, size: int, time: int) -> None:
        packet = Packet.__new__(Packet)
        packet.inner_init(self._number, source, destination, size, self._class, time)
        self._ingress.inject(packet)


class TransferSource(Source):
    """Opens a connection for each demand."""

    def __init__(
        self, number: int, flow: FlowPlan, demands: Demands, clock: EventQueue, ingress: Ingress, tcp: Tcp
    ) -> None:
        super().__init__(number, flow, demands, clock, ingress)
        self._tcp = tcp

    def _send(self, source: int, destination: int, size: int, time: int) -> None:
        self._tcp.open(self._number, source, destination, size)


class EndlessSource(TransferSource):
    """Opens connections that never end, also when it takes over from a worker that died."""

    def _send(self, source: int, destination: int, size: int, time: int) -> None:
        self._tcp.open(self._number, source, destination, None)

    def start(self, since: int) -> None:
        self._start = max(self._start, since)
        super().start(since)
        if self._start < self._stop < NEVER:
            self._clock.at(self._stop, self._tcp.close_endless, self._number)


def sources(
    plan: Plan, local: Collection[int], clock: EventQueue, ingress: Ingress, tcp: Tcp | None
) -> Iterator[Source]:
    for number, flow in enumerate(plan.flows):
        for demands in _demands(plan, flow, local):
            if plan.radio and plan.radio.movement.spells:
                demands = OnTheRoad(demands, flow.traffic.start, plan.radio.movement)
            if tcp and flow.over_tcp:
                kind = EndlessSource if flow.is_endless else TransferSource
                yield kind(number, flow, demands, clock, ingress, tcp)
            else:
                yield Source(number, flow, demands, clock, ingress)


def _demands(plan: Plan, flow: FlowPlan, local: Collection[int]) -> Iterator[Demands]:
    routers = [router for router in flow.weights if router in local]
    if flow.acknowledges is not None or not routers:
        return
    if flow.listed:
        yield Listed(row for row in flow.listed if row[1] in local)
        return
    # With a transport, `rate` counts full segments, and a departure is a transfer.
    each = flow.traffic.bytes.mean / flow.traffic.payload if flow.traffic.bytes else 1
    scales = [period.rate / each / (total(period.weights) or 1) for period in flow.periods]
    for router in routers:
        random = stream(plan.topology.seed, "traffic", flow.name, plan.names[router])
        yield Drawn(flow, scales, router, random) if flow.periods else Listed(_at_once(flow, router, random))


def _at_once(flow: FlowPlan, router: int, random: Random) -> Rows:
    size = flow.traffic.bytes
    for _ in range(flow.traffic.connections or 1):
        for destination in flow.weights[router]:
            yield 0, router, destination, (round(size.draw(random)) or 1) if size else 0
