"""Where packets end. Routers and wires tell the table, which finds the endpoint of the packet's flow."""

from collections.abc import Iterator

from routerd.router.forwarding import Accounts
from routerd.router.interfaces.observer import Observer
from routerd.router.messages.shapes import BadMessage
from routerd.router.packet import Drop, Frame, Packet
from routerd.support.event_queue import EventQueue
from routerd.topology.plan.flow_numbers import FlowKind, FlowTable
from routerd.world.packet_counter import PacketCounter


class Sink:
    """The endpoint of synthetic traffic, which is only counted. Other endpoints derive from it."""

    def __init__(self, counter: PacketCounter) -> None:
        self.counter = counter

    def sent(self, packet: Packet) -> None:
        self.counter.sent(packet)

    def receive(self, packet: Packet) -> None:
        self.counter.delivered(packet)

    def dropped(
        self, router: int, packet: Packet, reason: Drop, fault_at: int | None, link: tuple[int, int] | None
    ) -> None:
        self.counter.dropped(router, packet, reason, fault_at, link)

    def waiting(self) -> list[Packet]:
        """Packets that have arrived, and are not delivered yet."""
        return []

    def give_up(self, router: int) -> Iterator[Packet]:
        """Those that wait at a router that has crashed."""
        return iter(())


class Endpoints(Accounts):
    def __init__(
        self, flows: FlowTable, clock: EventQueue, counter: PacketCounter, observer: Observer | None
    ) -> None:
        self._flows = flows
        self._clock = clock
        self._counter = counter
        self._observer = observer
        self._by_kind = {FlowKind.SYNTHETIC: Sink(counter)}
        self._by_flow: dict[int, Sink] = {}

    def attach(self, kind: FlowKind, endpoint: Sink) -> None:
        self._by_kind[kind] = endpoint

    def observe(self, observer: Observer) -> None:
        """It is told only how packets begin and end, which costs nothing at their hops."""
        self._observer = observer

    def sent(self, packet: Packet) -> None:
        if self._observer is not None:
            self._observer.sent(self._clock.now, packet.inner_source, packet)
        sink = self._by_flow.get(packet.inner_flow) or self._find(packet)
        sink.sent(packet)

    def delivered(self, packet: Packet) -> None:
        if self._observer is not None:
            self._observer.delivered(self._clock.now, packet.inner_destination, packet)
        sink = self._by_flow.get(packet.inner_flow) or self._find(packet)
        sink.receive(packet)

    def dropped(
        self,
        router: int,
        frame: Frame,
        reason: Drop,
        fault_at: int | None = None,
        link: tuple[int, int] | None = None,
    ) -> None:
        if self._observer is not None:
            self._observer.dropped(self._clock.now, router, frame, reason)
        if isinstance(frame, Packet):
            sink = self._by_flow.get(frame.inner_flow) or self._find(frame)
            sink.dropped(router, frame, reason, fault_at, link)
        else:
            self._counter.dropped_message()

    def rejected(self, router: int, neighbour: int, why: BadMessage) -> None:
        self._counter.rejected(router, neighbour, why)

    def waiting(self) -> list[Packet]:
        return [packet for endpoint in self._by_kind.values() for packet in endpoint.waiting()]

    def crash(self, router: int) -> None:
        for endpoint in self._by_kind.values():
            for packet in endpoint.give_up(router):
                self.dropped(router, packet, Drop.ROUTER_DOWN)

    def _find(self, packet: Packet) -> Sink:
        endpoint = self._by_flow[packet.inner_flow] = self._by_kind[self._flows.kind(packet.inner_flow)]
        return endpoint
