"""All that a protocol or a scheduler can see and do."""

from collections.abc import Callable
from copy import copy
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

from routerd.router.messages.mailbox import Mailbox
from routerd.router.packet import ControlFrame, Drop, Packet
from routerd.router.port import Port
from routerd.support.units import nanoseconds

if TYPE_CHECKING:
    from routerd.router.forwarding import Router
    from routerd.router.interfaces.protocol import Route

M = TypeVar("M", bound=tuple[Any, ...])

_MOST_TIMERS_IN_AN_INSTANT = 100_000


class Context:
    """One's own router. Routers are numbered from 0 in the file's order. Times are in seconds."""

    def __init__(self, router: "Router", mailbox: Mailbox, random: Random) -> None:
        self.id = router.id
        self.name = router.setup.name
        self.role = router.setup.role
        """As the file gives it, or None."""
        self.network_size = router.setup.network_size
        """How many router numbers exist. It says nothing of which are up or in reach."""
        self.mtu = router.setup.mtu
        """The size of the largest data packet to expect, without a protocol's header."""
        self.most_links = router.setup.most_links
        """The most that any router has, which bounds a message that lists them."""
        self.hosts = router.setup.hosts
        """The routers that forward nothing, such as ground stations. Hand one only its own packets."""
        self.gateways = router.setup.gateways
        """Under a protocol that `routes_to_gateways`: for each host with one link, the router at its other end."""
        self.links_come_and_go = router.setup.links_come_and_go
        """If so, there is a port for each link of the whole run, which has no carrier while the link is away."""
        self.delay_targets = router.setup.delay_targets
        """By `packet.traffic_class`: the target for the mean end-to-end delay, or None."""
        self.classes = router.setup.classes
        """The classes of traffic, in the same order."""
        self.ports = copy(router.ports)
        """By the number of the router at the other end, ascending. A radio is the one port, `ports[RADIO]`."""
        self.restarted = router.setup.restarted
        """Whether it comes back from a crash, which is all that it remembers."""
        self.is_live = router.setup.is_live
        """Whether it runs on the real clock, where the time that its code takes counts."""
        self.random = random
        self._router = router
        self._timers = router.timers
        self.inner_clock = router.timers.clock
        self._booted = self.inner_clock.now
        self._mailbox = mailbox
        self._observer = router.setup.observer
        self._pacer = router.pacer
        self._instant = self._timers_in_instant = 0

    @property
    def now(self) -> float:
        """The time since this router started. It means nothing to another router."""
        return self.inner_now()

    @property
    def forward_wait(self) -> float:
        """How long a packet that came now would wait for its turn under `forward_rate`."""
        return self.inner_forward_wait()

    def after(self, delay: float, action: Callable[[], object]) -> None:
        now, wait = self.inner_clock.now, round(delay * 1e9)
        if wait <= 0:
            self._timers_in_instant = self._timers_in_instant + 1 if now == self._instant else 1
            self._instant, wait = now, 0
            if self._timers_in_instant > _MOST_TIMERS_IN_AN_INSTANT:
                raise RuntimeError("its timers set each other with no delay, so time cannot go on")
        self._timers.at(now + wait, action)

    def every(self, period: float, action: Callable[[], object]) -> None:
        """The first call comes at a random point of the first period, so routers do not act in step."""
        if nanoseconds(period) <= 0:
            raise ValueError("a period must be positive")

        def tick() -> None:
            self.after(period, tick)
            action()

        self.after(period * self.random.random(), tick)

    def in_step(self, period: float, action: Callable[[], object]) -> None:
        """Like `every`, at the same instants in all routers. One that is missed, as in a pause, is left out."""
        if (step := nanoseconds(period)) <= 0:
            raise ValueError("a period must be positive")

        def set_timer() -> None:
            self._timers.at((self.inner_clock.now // step + 1) * step, tick)

        def tick() -> None:
            set_timer()
            if self.inner_clock.now % step == 0:
                action()

        set_timer()

    def listen(self, shape: type[M], handler: Callable[[int, M], None]) -> None:
        """Have `handler(neighbour, message)` called for each valid message of this named tuple."""
        self._mailbox.listen(shape, handler)

    def send(self, neighbour: int, message: tuple[Any, ...], *, with_data: bool = False) -> None:
        """A message overtakes waiting data, unless `with_data` puts it in the data queue to feel its delay."""
        self._send_on_link(neighbour, message, with_data)

    def broadcast(self, message: tuple[Any, ...]) -> None:
        """To every neighbour. On a radio it is one transmission, which is never retried."""
        for neighbour, port in self.ports.items():
            if port.carrier or not self.links_come_and_go:
                self.send(neighbour, message)

    def release(self, packet: Packet) -> None:
        """Have a held packet routed again."""
        self._router.release(packet)

    def discard(self, packet: Packet, reason: Drop = Drop.NO_ROUTE) -> None:
        """Drop a held packet for lack of a route, or with `Drop.QUEUE` for lack of room."""
        if reason not in (Drop.NO_ROUTE, Drop.QUEUE):
            raise ValueError("a packet is discarded as Drop.NO_ROUTE or Drop.QUEUE")
        self._router.release(packet, Drop(reason))

    def declare_dead(self, neighbour: int) -> None:
        """Say that a neighbour is given up for its silence, so that the result can count false alarms."""
        self._router.setup.on_declared_dead(neighbour, self.ports[neighbour].silence)

    def routes(self, destination: int) -> list["Route"]:
        """For a scheduler: where this router's protocol sends packets for a destination."""
        return self._router.routes(destination)

    def gauge(self, name: str, about: str, read: Callable[[], float], peer: int | None = None) -> None:
        """Show `read()` as the metric routerd_learning_NAME. Reading must be quick and change nothing."""
        self._router.instruments.declare(name, about, read, peer, is_counter=False)

    def counter(self, name: str, about: str, read: Callable[[], float], peer: int | None = None) -> None:
        """Like `gauge`, for a number that only grows. The metric goes on counting across a crash."""
        self._router.instruments.declare(name, about, read, peer, is_counter=True)

    def inner_now(self) -> float:
        return (self.inner_clock.now - self._booted) / 1e9

    def inner_forward_wait(self) -> float:
        return 0.0 if self._pacer is None else self._pacer.wait

    def inner_send_as(self, neighbour: int, message: tuple[Any, ...], kind: str, size: int) -> None:
        """For a message that wraps a real daemon's packet, and counts as that packet would."""
        frame = self._mailbox.encode(message)
        frame.inner_message, frame.inner_kind, frame.inner_size = message, kind, size
        if self._observer:
            self._observer.sent(self.inner_clock.now, self.id, frame)
        self.ports[neighbour].inner_send_first(frame)

    def _send_on_link(self, neighbour: int, message: tuple[Any, ...], with_data: bool) -> None:
        frame = self._encode(message) if self._observer else self._mailbox.encode(message)
        frame.inner_with_data = with_data
        port: Port = self.ports[neighbour]
        if with_data:
            port.inner_send(frame)
        else:
            port.inner_send_first(frame)

    def _encode(self, message: tuple[Any, ...]) -> ControlFrame:
        frame = self._mailbox.encode(message)
        if self._observer:
            frame.inner_message = message
            self._observer.sent(self.inner_clock.now, self.id, frame)
        return frame
