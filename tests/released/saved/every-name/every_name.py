"""Plug-ins that use the names which the released manual lists but shows in no program."""

from typing import NamedTuple

from routerd.api import (
    HOLD,
    RADIO,
    BadMessage,
    Duration,
    Interval,
    Microseconds,
    Packet,
    Protocol,
    Route,
    RouterId,
    Seconds,
    Settings,
    Share,
)
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.schedulers.stamped import Stamped


class Note(NamedTuple):
    origin: RouterId
    wait: Seconds
    silence: Microseconds
    peers: tuple[RouterId, ...]


class Wanderer(HelloProtocol):
    """Holds a packet for a while at its source, and then sends it where it has not been."""

    header_shape = tuple[RouterId, ...]
    settles_within = 2

    class Options(HelloProtocol.Options):
        hold: Duration = 0.002
        period: Interval = 0.5
        discard: Share = 0.02

    def __init__(self, router, options):
        super().__init__(router, options)
        self.notes = self.changes = self.arrivals = 0
        router.listen(Note, self.on_note)
        router.every(options.period, self.tell)
        router.gauge("arrivals", "Packets that came in.", lambda: self.arrivals)
        router.counter("route_changes", "Times that a carrier changed.", lambda: self.changes)
        for port in router.ports.values():
            router.gauge("room", "On this port.", lambda p=port: p.capacity - p.queued, peer=port.peer)

    def tell(self):
        self.router.broadcast(Note(self.router.id, 0.0, 0, ()))
        for peer, port in self.router.ports.items():
            note = Note(self.router.id, port.wait, int(1e6 * min(port.silence, 1)), tuple(self.neighbours.up))
            self.router.send(peer, note, with_data=True)

    def on_note(self, neighbour, note):
        if not note.peers:
            raise BadMessage
        self.notes += 1

    def on_carrier(self, neighbour, up):
        super().on_carrier(neighbour, up)
        self.changes += 1

    def on_arrival(self, packet, previous):
        self.arrivals += 1

    def route(self, packet, previous):
        router = self.router
        if packet.header is None:
            packet.set_header((packet.source,))
            go_on = router.discard if router.random.random() < self.options.discard else router.release
            router.after(self.options.hold, lambda: go_on(packet))
            return HOLD
        if len(packet.header) > router.network_size:
            return None
        packet.set_header((*packet.header, router.id))
        peers = [peer for peer in self.neighbours.up if router.ports[peer].carrier]
        if packet.destination in peers:
            return packet.destination

        def price(peer):
            port = router.ports[peer]
            return port.cost * port.transmit_time(packet.size) + port.queued / port.rate + 1 / (1 + self.notes)

        return min((peer for peer in peers if peer not in packet.header), key=price, default=None)

    def routes(self, destination):
        near = destination in self.neighbours.up
        return [Route(next_hop=destination, share=1.0, values={}, path=())] if near else []


class Deadline(Stamped):
    class Options(Settings):
        otherwise: Duration = 1.0

    @classmethod
    def for_router(cls, *arguments):
        return super().for_router(*arguments)

    def stamp(self, frame, lane):
        target = self.router.delay_targets[frame.traffic_class] if isinstance(frame, Packet) else None
        return self.router.now + (target or self.options.otherwise)


class Beacon(NamedTuple):
    restarted: bool
    wait: Seconds


class Direct(Protocol):
    """Tries the destination itself, and then whoever was heard last."""

    needs_radio = True

    def __init__(self, router, options):
        super().__init__(router, options)
        self.heard, self.failed, self.wait = None, set(), 0.0
        router.listen(Beacon, self.on_beacon)
        router.every(1, lambda: router.broadcast(Beacon(router.restarted, self.wait)))

    def on_beacon(self, neighbour, beacon):
        self.heard = neighbour

    def on_sent(self, neighbour, size, seconds):
        self.wait = seconds + self.router.ports[RADIO].transmit_time(size)

    def on_send_failed(self, neighbour, packet):
        first = neighbour not in self.failed
        self.failed.add(neighbour)
        return first

    def route(self, packet, previous):
        return self.heard if packet.destination in self.failed else packet.destination
