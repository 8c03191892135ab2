"""A router's end of a link: two queues and a transmitter."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Final

from routerd.router.interfaces.observer import Observer
from routerd.router.interfaces.scheduler import Scheduler
from routerd.router.packet import ControlFrame, Drop, Frame, Packet
from routerd.router.read_only import read_only
from routerd.router.running_counts import RunningCounts
from routerd.router.timers import RouterFailure, Timers
from routerd.support.event_queue import Target
from routerd.support.units import SECOND

CONTROL_QUEUE = 64
_NO_THRESHOLD = 2**62


class Outlet(Target):
    """What lies beyond a port."""

    __slots__ = ()

    def carry(self, frame: Frame, finish: int) -> None:
        """The frame's first bit leaves now, and its last at `finish`."""
        raise NotImplementedError


class Port(Target):
    """Protocols may use the plain names, whose times are in seconds. The `inner_` ones are for the testbed."""

    __slots__ = (
        "_byte_time", "_capacity_varies", "_clock", "_control", "_control_bytes", "_counts", "_discard_as",
        "_ecn_bytes", "_ecn_frames", "_join", "_leave", "_observer", "_on_departure", "_outlet", "_rounding",
        "_skip", "_timers", "_waking", "inner_byte_limit", "inner_capacity", "inner_carrier", "inner_cost",
        "inner_data_bytes", "inner_drop", "inner_frame_limit", "inner_heard_at", "inner_idle_at", "inner_peer",
        "inner_queued", "inner_rate", "inner_reverse_rate", "inner_scheduler",
    )  # fmt: skip

    peer: Final[int] = read_only("peer")
    rate: Final[float] = read_only("rate")
    reverse_rate: Final[float | None] = read_only("reverse_rate")
    """From the peer to here, if the file gives the link two rates. Otherwise None, whatever a fault does."""
    cost: Final[float] = read_only("cost")
    carrier: Final[bool] = read_only("carrier")
    capacity: Final[int] = read_only("capacity")
    """How many frames may wait in the scheduler. Under a `byte_limit`, each push works it out for its frame."""
    byte_limit: Final[int | None] = read_only("byte_limit")
    """How many bytes may wait in the scheduler, or None if the limit is in frames."""
    queued: Final[int] = read_only("queued")
    queued_bytes: Final[int] = read_only("data_bytes")

    def __init__(
        self,
        peer: int,
        rate: float,
        cost: float,
        capacity: int,
        timers: Timers,
        counts: RunningCounts,
        outlet: Outlet,
        drop: Callable[[Frame, Drop], None],
        byte_limit: int | None = None,
        reverse_rate: float | None = None,
    ) -> None:
        self.inner_peer = peer
        self._set_rate(rate)
        self.inner_reverse_rate = reverse_rate
        self.inner_cost = cost
        self.inner_carrier = True
        self.inner_capacity = self.inner_frame_limit = capacity
        self.inner_byte_limit = byte_limit
        self._capacity_varies = byte_limit is not None
        self._discard_as = Drop.AQM
        self._ecn_frames = self._ecn_bytes = _NO_THRESHOLD
        self.inner_queued = 0
        self._timers = timers
        self._clock = timers.clock
        self._counts = counts
        self._outlet = outlet
        self._on_departure: tuple[Callable[[Packet], object], ...] = ()
        self.inner_drop = drop
        self._control: deque[ControlFrame] = deque()
        self._control_bytes = self.inner_data_bytes = self.inner_idle_at = 0
        self.inner_heard_at = self._clock.now
        self._observer: Observer | None = None
        self._waking = False
        self._rounding = 0.5

    @property
    def wait(self) -> float:
        """How long the transmitter needs for everything that is here now."""
        return self.inner_wait()

    def inner_wait(self) -> float:
        busy = self.inner_idle_at - self._clock.now
        return (busy / 1e9 if busy > 0 else 0.0) + 8 * (
            self._control_bytes + self.inner_data_bytes
        ) / self.inner_rate

    @property
    def control_wait(self) -> float:
        """How long a control message would wait."""
        return max(self.inner_wait() - 8 * self.inner_data_bytes / self.inner_rate, 0.0)

    @property
    def totals(self) -> tuple[int, float]:
        """The bytes that it has sent, and the seconds that frames have spent in its data queue. Both only grow."""
        sent, waited = self._counts.totals(self._clock.now, self.inner_queued)
        return sent, waited / SECOND

    @property
    def data_sent(self) -> int:
        """The bytes of data packets that it has sent. It only grows."""
        return self._counts.taken_data_bytes + self._counts.data_bytes

    @property
    def silence(self) -> float:
        """The time since anything arrived."""
        return (self._clock.now - self.inner_heard_at) / 1e9

    def transmit_time(self, size: float) -> float:
        return 8 * size / self.inner_rate

    def receive_time(self, size: float) -> float:
        """The peer's `transmit_time`, as far as this router knows."""
        return 8 * size / (self.inner_reverse_rate or self.inner_rate)

    def on_departure(self, handler: Callable[[Packet], object]) -> None:
        """Have `handler(packet)` called as each data packet's transmission starts. It must send nothing."""
        self._on_departure = handler, *self._on_departure

    def _set_rate(self, rate: float) -> None:
        self.inner_rate = float(rate)
        self._byte_time = 0 if 8e9 % rate else int(8e9 / rate)
        """In nanoseconds, if that is a whole number, as it is at most rates."""

    def inner_set_link(self, rate: float, reverse_rate: float | None, frames: int, size: int | None) -> None:
        """The last two are the queue's limit. What waits already stays, even beyond it."""
        self._set_rate(rate)
        self.inner_reverse_rate = reverse_rate
        if (frames, size) != (self.inner_frame_limit, self.inner_byte_limit):
            self.inner_capacity = self.inner_frame_limit = frames
            self.inner_byte_limit, self._capacity_varies = size, True
            self._skip = self.inner_scheduler.skipped_when_idle or not frames

    def inner_set_ecn(self, frames: int | None, size: int | None) -> None:
        """A packet is marked if more than so many frames, or bytes, wait as it comes."""
        self._ecn_frames = _NO_THRESHOLD if frames is None else frames
        self._ecn_bytes = _NO_THRESHOLD if size is None else size

    def inner_attach(self, scheduler: Scheduler, observer: Observer | None) -> None:
        """Called once, before any frame comes. A scheduler needs its port to be made."""
        self._observer = observer
        self.inner_scheduler = scheduler
        fifo = scheduler.inner_as_deque()
        self._join = None if fifo is None else fifo.append
        self._leave: Callable[[], Frame | None] = scheduler.pop if fifo is None else fifo.popleft
        self._skip = scheduler.skipped_when_idle or not self.inner_capacity

    def inner_send(self, frame: Frame) -> None:
        """Puts a frame in the data queue, or straight on the link if that is idle."""
        if self._skip and not self._waking and self.inner_idle_at <= self._clock.now:
            self._transmit(frame)
            return
        if self.inner_queued > self._ecn_frames or self.inner_data_bytes > self._ecn_bytes:
            frame.inner_mark()
        if self._capacity_varies:
            self._send_within_limit(frame)
            return
        self.inner_data_bytes += frame.inner_size
        if self._observer is not None:
            self._observer.queued(self._clock.now, self._timers.router, self.inner_addressee(frame), frame)
        refused = self._push(frame)
        if refused is None:
            if self.inner_queued >= self.inner_capacity:
                raise ValueError(
                    f"the scheduler's push() took more than the {self.inner_capacity} frames of `queue`"
                )
            self._counts.queue_changes(self._clock.now, self.inner_queued)
            self.inner_queued += 1
            self._wake_when_idle()
        else:
            self.inner_data_bytes -= refused.inner_size
            self.inner_drop(refused, Drop.QUEUE)

    def _send_within_limit(self, frame: Frame) -> None:
        """For a limit in bytes, or one that has changed. The scheduler still only needs to count frames."""
        room, now = self._room(), self._clock.now
        never_fits = self.inner_byte_limit is not None and frame.inner_size > room + self.inner_data_bytes
        if never_fits and not self._waking and self.inner_idle_at <= now:
            self._transmit(frame)
            return
        if self._observer is not None:
            self._observer.queued(now, self._timers.router, self.inner_addressee(frame), frame)
        if never_fits or (room < 0 and type(self.inner_scheduler).evict is Scheduler.evict):
            self.inner_drop(frame, Drop.QUEUE)
            return
        self.inner_capacity = self.inner_queued + max(room, 0) // (
            1 if self.inner_byte_limit is None else frame.inner_size
        )
        self.inner_data_bytes += frame.inner_size
        refused = self._push(frame)
        self._counts.queue_changes(now, self.inner_queued)
        self.inner_queued += 1
        if refused is not None:
            self._remove(refused, Drop.QUEUE)
        # The frame that made way may have been smaller than this one.
        while self._room() < min(room, 0) and (refused := self.inner_scheduler.evict()) is not None:
            self._remove(refused, Drop.QUEUE)
        if self.inner_queued:
            self._wake_when_idle()

    def _push(self, frame: Frame) -> Frame | None:
        if self._join is None:
            return self.inner_scheduler.push(frame)
        if self.inner_queued >= self.inner_capacity:
            return frame
        self._join(frame)
        return None

    def _room(self) -> int:
        """In the limit's unit. It is negative while the queue is over the limit."""
        if self.inner_byte_limit is None:
            return self.inner_frame_limit - self.inner_queued
        limit = self.inner_byte_limit
        return limit - self.inner_data_bytes

    def inner_discard(self, frame: Frame) -> None:
        """The scheduler has dropped a frame that waited."""
        self._remove(frame, self._discard_as)

    def _remove(self, frame: Frame, reason: Drop) -> None:
        self._counts.queue_changes(self._clock.now, self.inner_queued)
        self.inner_queued -= 1
        self.inner_data_bytes -= frame.inner_size
        self.inner_drop(frame, reason)

    def inner_send_first(self, frame: ControlFrame) -> None:
        """Puts a message in the control queue, which is served before all data."""
        if not self._waking and self.inner_idle_at <= self._clock.now:
            self._transmit(frame)
            return
        if self._observer is not None:
            self._observer.queued(self._clock.now, self._timers.router, self.inner_addressee(frame), frame)
        if len(self._control) < CONTROL_QUEUE:
            self._control.append(frame)
            self._control_bytes += frame.inner_size
            self._wake_when_idle()
        else:
            self.inner_drop(frame, Drop.QUEUE)

    def inner_addressee(self, frame: Frame) -> int | None:
        """The neighbour that a waiting frame is for. It is None for a radio's broadcast."""
        return self.inner_peer

    def inner_waiting(self) -> Iterator[Frame]:
        return iter(self.inner_scheduler)

    def inner_abandon(self) -> None:
        """The router has crashed, and its counts go on without it."""
        self._counts.queue_changes(self._clock.now, self.inner_queued)

    def inner_audit(self) -> None:
        """Raises if the scheduler's frames do not match the port's count."""
        if self._join is not None:  # the port works that queue itself
            return
        if not self.inner_queued and next(iter(self.inner_scheduler), None) is not None:
            raise ValueError("the scheduler still holds a frame that its pop() has given up")

    def inner_flush(self, reason: Drop) -> None:
        """Drops all that waits, in both queues."""
        self._discard_as = reason
        while (frame := self._take()) is not None:
            self.inner_drop(frame, reason)
        self._discard_as = Drop.AQM

    def _wake_when_idle(self) -> None:
        if not self._waking:
            self._waking = True
            now = self._clock.now  # `max` would cost more than the rest
            self._clock.post(self.inner_idle_at if self.inner_idle_at > now else now, self, self)

    def on_event(self, _: object) -> None:
        """As a timer for `inner_send_next` would."""
        if not self._timers.running:
            self._timers.on_event(self.inner_send_next)
            return
        try:
            self.inner_send_next()
        except (Exception, SystemExit) as error:
            raise RouterFailure(self._timers.router) from error

    def inner_pops_on(self, event: object) -> bool:
        """Whether the event with this argument, if it ran now, would have the scheduler give up a frame."""
        is_ours = event is self or event == self.inner_send_next
        return is_ours and self._timers.running and self.inner_queued > 0 and not self._control

    def inner_send_next(self) -> None:
        self._waking = False
        if (frame := self._take()) is not None:
            self._transmit(frame)
            if self.inner_queued or self._control_bytes:
                self._wake_when_idle()

    def _take(self) -> Frame | None:
        frame: Frame | None
        if self._control_bytes:
            frame = self._control.popleft()
            self._control_bytes -= frame.inner_size
            return frame
        if not self.inner_queued:
            return None
        frame = self._leave()
        if frame is None:
            if self.inner_queued:
                raise ValueError(f"the scheduler's pop() returned None while {self.inner_queued} frames wait")
            return None
        self._counts.queue_changes(self._clock.now, self.inner_queued)
        self.inner_queued -= 1
        self.inner_data_bytes -= frame.inner_size
        return frame

    def _transmit(self, frame: Frame) -> None:
        # The frame is handed over now with its finish time, so a hop over an idle port is one event.
        size, counts = frame.inner_size, self._counts
        if self._byte_time:
            self.inner_idle_at = finish = self._clock.now + size * self._byte_time
        else:
            exact = size * 8e9 / self.inner_rate + self._rounding
            whole = int(exact)
            self._rounding = exact - whole  # carried over, or a fast link would beat its own rate
            self.inner_idle_at = finish = self._clock.now + whole
        if isinstance(frame, Packet):
            packet = frame
            counts.data_bytes += size
            if packet.inner_header_size:
                counts.header_bytes += packet.inner_header_size
        else:
            message = frame
            counts.message_bytes += size
            counts.count_message(message.inner_kind)
        if self._observer is not None:
            self._observer.transmitted(
                self._clock.now, self._timers.router, self.inner_addressee(frame), frame
            )
        if self._on_departure and isinstance(frame, Packet):
            for handler in self._on_departure:
                handler(frame)
        self._outlet.carry(frame, finish)
