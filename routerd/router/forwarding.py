"""The router itself: it takes frames in, asks its protocol, and passes packets on."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from routerd.router.context import Context
from routerd.router.forwarding_table import ForwardingTable
from routerd.router.instruments import Instruments, Reading
from routerd.router.interfaces.observer import Observer
from routerd.router.interfaces.protocol import HOLD, Protocol, Route, TableProtocol
from routerd.router.interfaces.scheduler import Scheduler
from routerd.router.messages.headers import header_check
from routerd.router.messages.mailbox import Inbox, Mailbox
from routerd.router.messages.shapes import BadMessage
from routerd.router.pacer import Pacer
from routerd.router.packet import Drop, Frame, Packet
from routerd.router.port import Port
from routerd.router.timers import RouterFailure, Timers
from routerd.router.traffic_class import TrafficClass

MAX_HELD = 1000

Intercept = Callable[["Router", Packet, int | None], None]


class Accounts:
    """Where a router tells what became of each frame."""

    def delivered(self, packet: Packet) -> None:
        raise NotImplementedError

    def dropped(
        self,
        router: int,
        frame: Frame,
        reason: Drop,
        fault_at: int | None = None,
        link: tuple[int, int] | None = None,
    ) -> None:
        """`fault_at` is the time of the fault that the frame ran into, and `link` where it was queued or lost."""
        raise NotImplementedError

    def rejected(self, router: int, neighbour: int, why: BadMessage) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Setup:
    """A router's configuration."""

    name: str
    role: str | None
    network_size: int
    ttl: int
    mtu: int
    most_links: int
    classes: tuple[TrafficClass, ...]
    delay_targets: tuple[float | None, ...]
    forward_limit: tuple[float, int] | None
    forward_own: bool
    make_protocol: Callable[[Context], Protocol]
    make_schedulers: Callable[[Context], Callable[[Port], Scheduler]]
    stream: Callable[[str], Random]
    on_declared_dead: Callable[[int, float], object]
    """Gets the neighbour, and for how many seconds it was silent."""
    restarted: bool = False
    observer: Observer | None = None
    hosts: frozenset[int] = frozenset()
    gateways: Mapping[int, int] = field(default_factory=dict)
    links_come_and_go: bool = False
    is_live: bool = False


def _table_of(protocol: Protocol) -> ForwardingTable | None:
    """If its `route` does nothing but read one."""
    if (
        isinstance(protocol, TableProtocol)
        and getattr(protocol.route, "__func__", None) is TableProtocol.route
    ):
        return protocol.forwarding_table
    return None


class Router:
    _context = Context

    def __init__(
        self, id: int, setup: Setup, ports: dict[int, Port], timers: Timers, accounts: Accounts
    ) -> None:
        self.id = id
        self.setup = setup
        self.ports = ports
        self.timers = timers
        self.instruments = Instruments()
        self._inbox = Inbox(setup.network_size)
        self.pacer = Pacer(*setup.forward_limit, timers, self._take_turn) if setup.forward_limit else None
        self.intercept: Intercept | None = None
        """If set, it gets each packet that is due to be routed, and must see that `decide` is called at once."""
        self._observer = setup.observer
        self._by_peer = self._wired_ports()
        self._clock = timers.clock
        # To a host, every packet for another has come too far.
        self._ttl, self._too_far = (0, Drop.NO_ROUTE) if id in setup.hosts else (setup.ttl, Drop.TTL)
        self.own_hosts = frozenset([peer for peer in ports if peer in setup.gateways])
        """Those that it is the gateway of. Its protocol knows nothing of their ports."""
        self._is_gateway = bool(self.own_hosts)
        self.accounts = accounts
        self._held: dict[Packet, int | None] = {}
        try:
            make_scheduler = setup.make_schedulers(
                self._context(self, Mailbox(self._inbox, of_scheduler=True), setup.stream("scheduler"))
            )
            for port in ports.values():
                port.inner_attach(make_scheduler(port), setup.observer)
            context = self._context(self, Mailbox(self._inbox), setup.stream("protocol"))
            for host in self.own_hosts:
                del context.ports[host]
            self.protocol = setup.make_protocol(context)
            self._check_header = header_check(self.protocol.header_shape, setup.network_size)
            self._table = _table_of(self.protocol)
        except (Exception, SystemExit) as error:
            raise RouterFailure(id) from error
        self._watches_arrivals = type(self.protocol).on_arrival is not Protocol.on_arrival

    def originate(self, packet: Packet) -> None:
        try:
            if self.pacer is not None and self.setup.forward_own:
                self._pace(packet, None)
            elif self.intercept:
                self.intercept(self, packet, None)
            else:
                self._forward(packet, None)
        except (Exception, SystemExit) as error:
            raise RouterFailure(self.id) from error

    def receive(self, frame: Frame, neighbour: int) -> None:
        self.receive_at(self.ports[neighbour], frame, neighbour)

    def receive_at(self, inlet: Port, frame: Frame, neighbour: int) -> None:
        inlet.inner_heard_at = self._clock.now
        if self._observer is not None:
            self._observer.arrived(self._clock.now, self.id, neighbour, frame)
        try:
            if not isinstance(frame, Packet):
                self._inbox.dispatch(neighbour, frame)
                return
            packet = frame
            packet.inner_trail.append(self.id)
            if self._watches_arrivals and neighbour not in self.own_hosts:
                packet.inner_check_header = self._check_header
                self.protocol.on_arrival(packet, neighbour)
            if packet.inner_destination == self.id:
                self.accounts.delivered(packet)
            elif len(packet.inner_trail) > self._ttl:
                self.accounts.dropped(self.id, packet, self._too_far)
            elif self.pacer:
                self._pace(packet, neighbour)
            elif self.intercept:
                self.intercept(self, packet, neighbour)
            else:
                self._forward(packet, neighbour)
        except (Exception, SystemExit) as error:
            if isinstance(frame, Packet) or not isinstance(error, BadMessage):
                raise RouterFailure(self.id) from error
            self.accounts.rejected(self.id, neighbour, error)

    def decide(self, packet: Packet, previous: int | None, next_hop: int | None = None) -> None:
        """Route a packet that was intercepted: to this neighbour, or else as the protocol says."""
        try:
            self._forward(packet, previous, next_hop)
        except (Exception, SystemExit) as error:
            raise RouterFailure(self.id) from error

    def set_carrier(self, neighbour: int, up: bool) -> None:
        port = self.ports[neighbour]
        if port.carrier != up:
            port.inner_carrier = up
            if not up:
                port.inner_flush(Drop.LINK_DOWN)
            if neighbour not in self.own_hosts:
                self.timers.at(self.timers.clock.now, partial(self.protocol.on_carrier, neighbour, up))

    def set_cost(self, neighbour: int, cost: float) -> None:
        port = self.ports[neighbour]
        if port.cost != cost:
            port.inner_cost = cost
            if neighbour not in self.own_hosts:
                self.timers.at(self.timers.clock.now, partial(self.protocol.on_cost_change, neighbour))

    def routes(self, destination: int) -> list[Route]:
        if destination in self.own_hosts:
            return [Route(destination)]
        gateway = self.setup.gateways.get(destination, destination)
        routes = self.protocol.routes(gateway)
        if gateway == destination:
            return routes
        return [replace(each, path=(*each.path, destination)) if each.path else each for each in routes]

    def packets(self) -> Iterator[Packet]:
        """Every data packet that waits in this router."""
        yield from self._held
        if self.pacer:
            yield from (packet for packet, _ in self.pacer.waiting)
        for port in self.ports.values():
            yield from (frame for frame in port.inner_waiting() if isinstance(frame, Packet))

    def readings(self) -> list[Reading]:
        try:
            return self.instruments.read()
        except (Exception, SystemExit) as error:
            raise RouterFailure(self.id) from error

    def audit(self) -> None:
        """A scheduler that sends a frame twice must not pass for a network that delivers more."""
        try:
            for port in self.ports.values():
                if port.inner_carrier:
                    port.inner_audit()
        except (Exception, SystemExit) as error:
            raise RouterFailure(self.id) from error

    def crash(self) -> None:
        self.timers.cancel()
        for port in self.ports.values():
            port.inner_abandon()
        links = {
            frame: (self.id, port.inner_peer)
            for port in self._by_peer.values()
            for frame in port.inner_waiting()
        }
        for packet in self.packets():
            self.accounts.dropped(self.id, packet, Drop.ROUTER_DOWN, link=links.get(packet))

    def _wired_ports(self) -> dict[int | None, Port]:
        return dict(self.ports.items())

    def _pace(self, packet: Packet, previous: int | None) -> None:
        if self.pacer and not self.pacer.admit(packet, previous):
            self.accounts.dropped(self.id, packet, Drop.QUEUE)

    def _take_turn(self, packet: Packet, previous: int | None) -> None:
        if self.intercept:
            self.intercept(self, packet, previous)
        else:
            self._forward(packet, previous)

    def _forward(self, packet: Packet, previous: int | None, next_hop: int | None = None) -> None:
        """The forwarding step: ask the protocol, unless the next hop is given, and hand the packet to that port."""
        if self._is_gateway and next_hop is None:
            if packet.inner_destination in self.own_hosts:
                next_hop = packet.inner_destination
                if packet.inner_header is not None:
                    packet.inner_check_header = self._check_header
                    packet.set_header(None)
            elif previous in self.own_hosts:
                previous = None
        if next_hop is None and self._table is not None:
            entry = self._table.inner_entry(packet.inner_destination)
            if entry.port is not None:
                if packet.inner_check_header is not None:
                    packet.inner_check_header = None
                entry.port.inner_send(packet)
                return
            next_hop = self._table.inner_pick(packet, entry)
            if len(entry.hops) == 1:
                entry.port = self._by_peer.get(next_hop)
        elif next_hop is None:
            packet.inner_check_header = self._check_header
            next_hop = self.protocol.route(packet, previous)
        if (port := self._by_peer.get(next_hop)) is not None:
            packet.inner_check_header = None
            port.inner_send(packet)
        else:
            self._forward_unwired(packet, previous, next_hop)

    def _forward_unwired(self, packet: Packet, previous: int | None, next_hop: int | None) -> None:
        """For a next hop that no wire leads to. A radio's router overrides this to send."""
        if next_hop is None:
            self.accounts.dropped(self.id, packet, Drop.NO_ROUTE)
        elif next_hop != HOLD:
            raise ValueError(f"route() returned {next_hop!r}, but the neighbours are {list(self.ports)}")
        else:
            self._hold(packet, previous)

    def _hold(self, packet: Packet, previous: int | None) -> None:
        if len(self._held) < MAX_HELD:
            self._held[packet] = previous
        else:
            self.accounts.dropped(self.id, packet, Drop.QUEUE)

    def holds(self, packet: Packet) -> bool:
        return bool(self._held) and packet in self._held

    def release(self, packet: Packet, drop_as: Drop | None = None) -> None:
        # The protocol cannot tell a packet that is held from one that was dropped as one too many.
        if packet in self._held:
            previous = self._held.pop(packet)
            if drop_as is None:
                self._forward(packet, previous)
            else:
                self.accounts.dropped(self.id, packet, drop_as)
