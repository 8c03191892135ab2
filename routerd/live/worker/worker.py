"""A process or actor that runs some routers by the real clock."""

import asyncio
import os
import signal
import socket
import time
import traceback
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, assert_never

from routerd.live import story
from routerd.live.hosts.tun_devices import TunDevices
from routerd.live.medium.client import MediumClient
from routerd.live.medium.server import MediumServer
from routerd.live.supervisor.start_barrier import NO_HORIZON
from routerd.live.transport.channel import Channel
from routerd.live.transport.codec import Codec
from routerd.live.transport.udp import Udp
from routerd.live.worker import messages
from routerd.live.worker.clock_offset import ClockOffset
from routerd.live.worker.queries import RouterQueries
from routerd.live.worker.real_clock import RealClock
from routerd.observe.result.failure import describe_failure
from routerd.observe.storage.learned import failure_told
from routerd.observe.storage.packet_recorder import Recorder
from routerd.observe.storage.record_options import Selection
from routerd.router.forwarding import Router
from routerd.router.timers import RouterFailure
from routerd.support.collector import CrashCollector, spare_what_exists
from routerd.support.event_queue import EventQueue
from routerd.support.units import SECOND
from routerd.topology.plan.plan import Plan
from routerd.topology.schema.events import Event
from routerd.world.network import Network
from routerd.world.report import PortRows, Report

if TYPE_CHECKING:
    from routerd.live.daemons.relay import Daemons

_REPORT_PERIOD = SECOND // 4
# A report reads every port. With more than these, four a second would make over 1% of the packets late.
_MANY_PORTS = 300
_BETWEEN_STATES = SECOND // 500
_LAST_NOTES = SECOND // 100  # for what the medium sent just before a crash to arrive, and be counted
_FIRST_TIME_QUERIES, _BETWEEN_TIME_QUERIES = 20, 0.5

SupervisorChannel = Channel[messages.FromWorker, messages.ToWorker]


class Worker:
    def __init__(
        self,
        plan: Plan,
        udp: Udp,
        codec: Codec,
        channel: SupervisorChannel,
        own_clock: bool,
        record: Selection | None,
        make_daemons: Callable[..., "Daemons"] | None,
    ) -> None:
        routers = [id for id in udp.sockets if id < len(plan.names)]
        self._plan = plan
        self._dies_with_router = len(routers) == 1
        self._ports = sum(len(plan.graph[router]) for router in routers)
        self._channel = channel
        self._loop = asyncio.get_running_loop()
        self._clock = EventQueue()
        self._udp = udp
        self._offset = ClockOffset()
        self._real = RealClock(self._clock, udp, self._offset)
        self._recorder = Recorder(plan, record, self._send_records) if record else None
        self._network = Network(
            plan,
            self._clock,
            set(routers),
            self._report,
            udp.transport,
            self._crash,
            real_time=self._real.now,
            busy_until=self._real.busy_until,
            observer=self._recorder,
            make_air=partial(MediumClient, routers, codec, udp.transport)
            if routers
            else partial(MediumServer, codec, udp.transport),
        )
        self._real.attach(self._network)
        self._network.learning.keep_for_the_end(partial(failure_told, plan), _BETWEEN_STATES)
        self._queries = RouterQueries(self._network, self._real.now, channel.send)
        self._tun_devices = TunDevices(self._network, routers, self._real.now, self._real.wake)
        self._daemons = make_daemons and make_daemons(self._network, routers, self._real, channel.send)
        self._tasks: set[asyncio.Task[None]] = set()
        self._crash_collector = CrashCollector(len(routers))
        self._missing_reported = 0
        self._cpu_reported = 0.0
        self._queries_before_hello = _FIRST_TIME_QUERIES if own_clock else 0

    async def run(self, slot: int) -> None:
        self._loop.set_exception_handler(lambda _, context: self._fail(context.get("exception")))
        self._hello = messages.Hello(slot, os.getpid(), socket.gethostname(), self._udp.addresses)
        if self._queries_before_hello:
            self._ask_time()
        else:
            self._channel.send(self._hello)
        async for message in self._channel:
            try:
                self._handle(message)
            except Exception as error:
                self._fail(error)
            self._real.wake()

    def _handle(self, message: messages.ToWorker) -> None:
        match message:
            case messages.TimeReply():
                self._on_time(message)
            case messages.StartDaemons():
                assert self._daemons
                self._daemons.start()
            case messages.Start():
                self._on_start(message)
            case messages.Horizon():
                self._on_horizon(message.time)
            case messages.Addresses():
                self._udp.addresses.update(message.of_routers)
            case messages.AddEvent():
                self._on_event(message.event)
            case messages.Reopen():
                self._network.reopen(message.connection, message.transfer)
            case messages.RoutesQuery():
                self._start_task(self._queries.routes(message))
            case messages.ProbeQuery():
                self._queries.probe(message)
            case messages.AttachHosts():
                failures = self._tun_devices.attach(Path(message.folder), message.routers)
                self._channel.send(messages.HostsAttached(message.number, failures))
            case messages.Ping():
                self._channel.send(messages.Pong())
            case messages.Stop():
                self._on_stop(message.end)
            case messages.Halt():
                self._on_halt()
            case messages.Collect():
                self._on_collect()
            case messages.End():
                self._start_task(self._end())
            case _:
                assert_never(message)

    def _ask_time(self) -> None:
        self._channel.send(messages.TimeQuery(time.monotonic_ns()))

    def _on_time(self, reply: messages.TimeReply) -> None:
        self._offset.add(reply.asked, reply.supervisor_time, time.monotonic_ns())
        self._queries_before_hello -= 1
        if self._queries_before_hello == 0:
            self._channel.send(self._hello)
        self._loop.call_later(0 if self._queries_before_hello > 0 else _BETWEEN_TIME_QUERIES, self._ask_time)

    def _on_start(self, start: messages.Start) -> None:
        self._real.origin, self._cpu_reported = start.origin, time.process_time()
        if start.verbose:
            story.forward_from_protocols(self._plan.names, self._send_logged)
        for event in start.events:
            self._on_event(event)
        if start.since is None:
            self._network.start()
            if self._daemons:
                self._daemons.begin()
        else:
            self._udp.since = start.since
            if self._recorder:
                self._recorder.take_over(start.since)
            self._network.take_over(start.since)
        if start.end is not None:
            self._on_stop(start.end)
        self._real.start()
        self._channel.send(messages.Pong())

    def _on_horizon(self, time: int) -> None:
        if self._real.is_running and time == NO_HORIZON:
            spare_what_exists()  # a pass over a large network's databases would stall it for half a second
        self._real.horizon = time
        # The start barrier moves with the reports, so they stay frequent until it is lifted.
        is_seldom = time == NO_HORIZON and self._ports > _MANY_PORTS
        self._network.report_period = SECOND if is_seldom else _REPORT_PERIOD
        self._network.on_early_ports = self._send_early_ports if is_seldom else None

    def _on_event(self, event: messages.WrittenEvent) -> None:
        self._network.faults.add(Event.model_validate(event))

    def _on_stop(self, end: int) -> None:
        self._network.stop(end)
        self._tun_devices.hosts.stop(end)

    def _on_halt(self) -> None:
        self._real.halt()
        self._channel.send(messages.Halted())

    def _on_collect(self) -> None:
        """Every worker has halted, so whatever is in a socket now is in flight."""
        for router in self._udp.sockets:
            self._udp.drain(router, self._network)
        self._network.report()
        if self._recorder:
            self._recorder.finish()
        self._channel.send(messages.Collected(self._network.in_flight()))

    async def _end(self) -> None:
        if taken := self._network.learning.kept():
            self._channel.send(messages.LearnedStates(taken))
            await self._channel.flush()  # a hook may hang
        try:
            self._network.learning.end()
        except RouterFailure as error:
            self._fail(error)
        self._channel.send(messages.Ended())

    def _report(self, report: Report) -> None:
        if self._recorder:
            self._recorder.flush()
        cpu = time.process_time()
        so_far = self._udp.missing + self._tun_devices.overflows()
        missing = so_far - self._missing_reported if self._real.is_measured(report.start) else 0
        real = self._real
        load = cpu - self._cpu_reported, real.longest_stall, missing, self._offset.error, real.stalls
        self._channel.send(messages.Progress(report, *load))
        real.stalls, real.does_chores = [], True
        if self._network.plan.resolution.ends_row(report.end):
            self._network.in_turns(self._send_readings)
        if report.end % SECOND == 0:
            self._crash_collector.collect_if_due(self._network.crashes)
        self._cpu_reported, self._missing_reported = cpu, so_far

    def _send_early_ports(self, ports: PortRows) -> None:
        self._channel.send(messages.EarlyPorts(ports))

    def _send_readings(self, routers: list[Router]) -> None:
        self._channel.send(messages.Readings({router.id: router.readings() for router in routers}))

    def _send_records(self, kind: str, csv: str) -> None:
        self._channel.send(messages.Records(kind, csv))

    def _send_logged(self, text: str) -> None:
        self._channel.send(messages.Logged(self._clock.now, text))

    def _crash(self, router: Router) -> None:
        if self._dies_with_router:
            # After all else that happens now.
            self._clock.at(self._clock.now + (_LAST_NOTES if self._plan.radio else 1), self._die, router.id)

    def _die(self, router: int) -> None:
        """A crash is a real SIGKILL. The last report leaves first, so that no packet goes uncounted."""
        if router in self._network.routers:
            return  # it was brought back meanwhile
        self._real.is_running = False
        self._udp.drain(router, self._network)
        self._network.abandon_arrivals()
        self._network.report()
        self._channel.send(messages.Crashing())
        self._start_task(self._kill_self())

    async def _kill_self(self) -> None:
        await self._channel.flush()
        os.kill(os.getpid(), signal.SIGKILL)

    def _start_task(self, job: Coroutine[Any, Any, None]) -> None:
        task = self._loop.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _fail(self, error: BaseException | None) -> None:
        self._real.is_running = False
        if isinstance(error, RouterFailure):
            reason = describe_failure(error, self._plan, self._clock.now)
        else:
            reason = f"A worker failed: {error!r}\n{''.join(traceback.format_exception(error))}"
        self._channel.send(messages.Failed(reason))
