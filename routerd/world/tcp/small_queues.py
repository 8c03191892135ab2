"""A host's own link holds its senders back, as Linux's TCP small queues do.

A segment counts from when it is sent until its last bit has left the host, or it is dropped there. A connection may
have three such segments. All connections together may fill half of the queue, which leaves room for SYNs and
acknowledgements, and beyond that they take turns.
"""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from routerd.router.forwarding import Router
from routerd.router.packet import Packet
from routerd.router.port import Port
from routerd.support.event_queue import EventQueue, Target

_MOST_OF_A_CONNECTION = 3


class Share:
    """One connection's part in its host's queue."""

    __slots__ = ("_queues", "is_held", "segments", "sender")

    def __init__(self, queues: "SmallQueues", sender: Any) -> None:
        self._queues = queues
        self.sender = sender
        self.segments = 0
        self.is_held = False

    def may_send(self) -> bool:
        """If not, the sender is resumed when it may."""
        self.is_held = self.segments >= _MOST_OF_A_CONNECTION or not self._queues.admits(self)
        return not self.is_held

    def add(self, segment: Packet) -> None:
        self.segments += 1
        self._queues.add(self, segment)


class SmallQueues(Target):
    """Those of one host. They outlast a crash of its router, as the connections do."""

    __slots__ = ("_clock", "_ports", "_resume", "_router", "_segments", "_turns", "_waiting")

    def __init__(self, clock: EventQueue, resume: Callable[[Any], None]) -> None:
        self._clock = clock
        self._resume = resume
        self._router: Router | None = None
        self._ports: list[Port] = []
        self._segments = 0
        self._waiting: dict[Packet, Share] = {}
        self._turns: OrderedDict[Share, None] = OrderedDict()

    def attach(self, router: Router) -> None:
        self._router, self._ports = router, list(router.ports.values())
        for port in self._ports:
            port.on_departure(partial(self._departs, port))

    def admits(self, share: Share) -> bool:
        if self._has_room():
            return True
        self._turns[share] = None
        return False

    def add(self, share: Share, segment: Packet) -> None:
        self._segments += 1
        self._waiting[segment] = share

    def on_injected(self, segment: Packet) -> None:
        """A protocol may hold packets until more come, and a router that is away takes none."""
        router = self._router
        if router is None or not router.timers.running or router.holds(segment):
            self.remove(segment, self._clock.now)

    def remove(self, segment: Packet, time: int) -> None:
        # By an event, since a sender must not run in the middle of a port's work.
        if (share := self._waiting.pop(segment, None)) is not None:
            self._clock.post(time, self, share)

    def on_event(self, freed: Any) -> None:
        share: Share = freed
        share.segments -= 1
        self._segments -= 1
        if share.is_held:
            if self._turns:
                self._turns[share] = None
            elif self.admits(share):
                self._release(share)
        while self._turns and self._has_room():
            self._release(self._turns.popitem(last=False)[0])

    def _release(self, share: Share) -> None:
        share.is_held = False
        self._resume(share.sender)

    def _departs(self, port: Port, packet: Packet) -> None:
        self.remove(packet, max(port.inner_idle_at, self._clock.now))

    def _has_room(self) -> bool:
        for port in self._ports:  # noqa: SIM110 (compiled, this is a plain loop)
            if 2 * self._segments > port.inner_frame_limit:
                return False
        return True
