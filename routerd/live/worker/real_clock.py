"""Runs a worker's events as the real clock reaches them, between reads of its sockets."""

import asyncio
import resource
import time
from time import thread_time_ns

from routerd.live.medium.server import MediumServer
from routerd.live.transport.udp import Udp
from routerd.live.worker.clock_offset import ClockOffset
from routerd.live.worker.wakeup_timer import STOPPED, WakeupTimer
from routerd.observe.result.validity import NOTICEABLE_STALL
from routerd.support.event_queue import EventQueue
from routerd.world.network import Network
from routerd.world.packet_log import NO_FAULT

# A worker that is behind catches up in short time slices, and reads its sockets between them.
_TIME_SLICE = 1_000_000
_EVENTS_PER_SLICE = 200
_LONG_CALL = 1_000_000  # far more than the testbed itself needs for a packet
_THIS_THREAD = getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)


class RealClock:
    def __init__(self, events: EventQueue, udp: Udp, offset: ClockOffset) -> None:
        self.origin = 0
        """The supervisor's monotonic time at which the run began."""
        self.horizon = 0
        """No event after it is run."""
        self.is_running = False
        self.longest_stall = 0
        self.stalls: list[tuple[int, int]] = []
        """When the machine made an event noticeably late, and by how much. The worker takes them away."""
        self.does_chores = False
        """Set during an event that is the testbed's own work."""
        self._events = events
        self._udp = udp
        self._offset = offset
        self._loop = asyncio.get_running_loop()
        self._only_router = next(iter(udp.sockets)) if len(udp.sockets) == 1 else None
        self._timer = WakeupTimer(self.wake if self._only_router is None else self._read_and_advance)
        self._is_awake = False

    def attach(self, network: Network) -> None:
        self._network = network
        self._medium = network.air if isinstance(network.air, MediumServer) else None

    def start(self) -> None:
        for router, udp in self._udp.sockets.items():
            if self._only_router is None:
                self._loop.add_reader(udp, self._read, router)
            else:
                self._loop.add_reader(udp, self._read_and_advance)
        self.is_running = True

    def halt(self) -> None:
        # One that never got as far as the end of the warm-up has had no stall counted yet.
        due = self._events.next_time()
        if self.is_running and (self._network.routers or self._medium) and due is not None:
            self.longest_stall = max(self.longest_stall, self.now() - max(due, self._udp.busy_until))
        self.is_running = False

    def now(self) -> int:
        return time.monotonic_ns() + self._offset.estimate - self.origin

    def busy_until(self) -> int:
        return self._udp.busy_until

    def is_measured(self, moment: int) -> bool:
        network = self._network
        return bool(network.routers or self._medium) and (
            moment >= network.plan.warmup or network.counter.changed_at != NO_FAULT
        )

    def wake(self) -> None:
        # Going round the loop once lets every waiting datagram in before a timer declares its sender dead.
        if not self._is_awake:
            self._is_awake = True
            self._loop.call_soon(self._on_wake)

    def _on_wake(self) -> None:
        self._is_awake = False
        self._advance()

    def _read(self, router: int) -> None:
        self._udp.drain(router, self._network)
        self.wake()

    def _read_and_advance(self) -> None:
        """With one socket, this does the same as going round the loop, and a process for each router costs less."""
        assert self._only_router is not None
        self._udp.drain(self._only_router, self._network)
        self._advance()

    def _advance(self) -> None:
        moment = STOPPED
        try:
            moment = self._run_due()
        finally:
            self._udp.flush()
            self._timer.set(moment)

    def _run_due(self) -> int:
        """Returns when to wake next, by the monotonic clock."""
        events, medium, first = self._events, self._medium, self._events.next_time()
        if not self.is_running or first is None or first > self.horizon:
            return STOPPED
        due, now = first, self.now()
        limit = now if medium is None else medium.ripe_until(now)
        if due <= limit:
            self._note_stall(due, now)
            if self._only_router is None or medium is not None:
                events.run_due(min(limit, due + _TIME_SLICE), _EVENTS_PER_SLICE)
            else:
                self._run_timed(min(limit, due + _TIME_SLICE))
            due = events.next_time() or now
        if medium is not None:
            due = medium.ripens_at(due)
        if due > now:
            return self.origin + due - self._offset.estimate
        self.wake()
        return STOPPED

    def _note_stall(self, due: int, now: int) -> None:
        stall = now - max(due, self._udp.busy_until)
        if stall > min(self.longest_stall, NOTICEABLE_STALL) and self.is_measured(due):
            self.longest_stall = max(self.longest_stall, stall)
            if stall > NOTICEABLE_STALL:
                self.stalls.append((due, stall))

    def _run_timed(self, until: int) -> None:
        """A router that has its process to itself answers for a long call, unless the machine held it up."""
        events, udp = self._events, self._udp
        waits, cpu, began = resource.getrusage(_THIS_THREAD).ru_nvcsw, thread_time_ns(), time.monotonic_ns()
        for _ in range(_EVENTS_PER_SLICE):
            if (due := events.next_time()) is None or due > until:
                return
            self.does_chores = False
            events.run_due(until, 1)
            took = time.monotonic_ns() - began
            began += took
            if took > _LONG_CALL:
                if resource.getrusage(_THIS_THREAD).ru_nvcsw == waits:  # it never waited of its own accord
                    took = min(took, thread_time_ns() - cpu)
                if took > _LONG_CALL and not self.does_chores:
                    udp.busy_until = max(udp.busy_until, due) + took
                self._note_stall(due, self.now())
                return
