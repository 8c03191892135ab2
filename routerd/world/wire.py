"""One direction of a link: its delay, jitter, loss and faults. Routers never see it."""

from collections.abc import Callable, Sequence

from routerd.router.forwarding import Accounts, Router
from routerd.router.packet import Drop, Frame, Packet
from routerd.router.port import Outlet, Port
from routerd.support.event_queue import EventQueue
from routerd.world.impairments import Impairments

Send = Callable[[int, Frame], None]
"""Gets a frame, with the time at which it is due, to `expect` of the receiving end."""

Transport = Callable[["Wire"], Send]
"""What carries frames between the two ends, if they do not share an event queue: live, that is UDP."""


class Wire(Outlet):
    __slots__ = (
        "_accounts", "_inlet", "_last_due", "_receiver", "_send", "blocked", "blocked_at", "clock", "delay",
        "impairments", "source", "target",
    )  # fmt: skip

    def __init__(
        self, source: int, target: int, clock: EventQueue, accounts: Accounts, transport: Transport | None
    ) -> None:
        self.source = source
        self.target = target
        self.delay = 0
        self.impairments: Impairments | None = None
        """None until it first has loss or jitter."""
        self.blocked: Drop | None = None
        self.blocked_at: int | None = None
        self._receiver: Router | None = None
        self.clock = clock
        self._accounts = accounts
        self._last_due = 0
        self._send = transport(self) if transport else None

    def lead_to(self, receiver: Router | None) -> None:
        """None while that router is down."""
        self._receiver = receiver
        if receiver is not None:
            self._inlet: Port = receiver.ports[self.source]

    def carry(self, frame: Frame, finish: int) -> None:
        if self.blocked:
            self._accounts.dropped(
                self.source, frame, self.blocked, self.blocked_at, (self.source, self.target)
            )
            return
        if self.impairments is None:
            due = finish + self.delay
        elif lost := (
            self.impairments.data
            if isinstance(frame, Packet) or frame.inner_with_data
            else self.impairments.control
        ).draw():
            self._accounts.dropped(self.source, frame, Drop.LOSS, lost[0], (self.source, self.target))
            return
        else:
            due = finish + (
                self.impairments.draw_delay(self.delay) if self.impairments.jitter else self.delay
            )
        if due < self._last_due:  # by jitter or a lowered delay, but frames do not overtake on a wire
            due = self._last_due
        self._last_due = due
        if self._send:
            self._send(due, frame)
        else:
            self.clock.post_arrival(due, self, frame)

    def delay_now(self) -> int:
        return self.delay

    def send(self, due: int, frame: Frame) -> None:
        if self._send:
            self._send(due, frame)
        else:
            self.expect(due, frame)

    def expect(self, due: int, frame: Frame) -> None:
        self.clock.post_arrival(due, self, frame)

    def on_event(self, frame: Frame) -> None:
        """Its last bit has arrived."""
        if self.blocked or self._receiver is None:
            reason = self.blocked or Drop.ROUTER_DOWN
            self._accounts.dropped(self.target, frame, reason, self.blocked_at, (self.source, self.target))
        else:
            self._receiver.receive_at(self._inlet, frame, self.source)


class Delays:
    """The array in which the delays of all moving wires are kept up to date."""

    def __init__(self, values: Sequence[int]) -> None:
        self.values = values


class MovingWire(Wire):
    """While its link is away it takes nothing. What has set out before still arrives."""

    __slots__ = ("_delays", "_place", "follows_timetable", "is_there")

    def follow(self, delays: Delays, place: int) -> None:
        self._delays, self._place = delays, place
        self.is_there = self.follows_timetable = True

    def delay_now(self) -> int:
        return self._delays.values[self._place] if self.follows_timetable else self.delay

    def carry(self, frame: Frame, finish: int) -> None:
        if not self.is_there:
            self._accounts.dropped(self.source, frame, Drop.LINK_DOWN, None, (self.source, self.target))
            return
        if self.follows_timetable:
            self.delay = self._delays.values[self._place]
        Wire.carry(self, frame, finish)


def under_way(clock: EventQueue) -> list[tuple[Wire, Frame]]:
    return [(target, frame) for target, frame in clock.posted() if isinstance(target, Wire)]
