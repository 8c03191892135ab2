"""A run in virtual time, which can be stepped. Stepping and looking change no result."""

import time
import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from routerd import compiled
from routerd.observe.replay.recorder import ReplayRecorder
from routerd.observe.result.failure import describe_failure
from routerd.observe.result.schema import Host, Result
from routerd.observe.result.summary import Summary
from routerd.observe.result.validity import HostLoad
from routerd.observe.snapshot.builder import SnapshotBuilder
from routerd.observe.snapshot.routes import NamedRoute, named, routes_of
from routerd.observe.snapshot.schema import Snapshot
from routerd.observe.storage.learned import assembled, failure_told
from routerd.observe.storage.output import RunOutput
from routerd.observe.storage.packet_recorder import Recorder
from routerd.observe.storage.save import SavedRun
from routerd.observe.totals.run_totals import RunTotals
from routerd.router.forwarding import Router
from routerd.router.interfaces.observer import Observer
from routerd.router.interfaces.protocol import Protocol
from routerd.router.learned_file import Learned
from routerd.router.packet import Packet
from routerd.router.timers import RouterFailure
from routerd.sim.resources import refuse_if_too_large
from routerd.sim.trials import with_best_candidate
from routerd.support.collector import CrashCollector
from routerd.support.errors import InputError, RunError
from routerd.support.event_queue import NEVER, EventQueue
from routerd.support.units import LONGEST_TIME, SECOND, TIME, Quantity, nanoseconds
from routerd.topology.load.scenario import Scenario
from routerd.topology.plan.plan import Plan
from routerd.topology.plan.start_from import something_learns
from routerd.topology.schema.events import Event
from routerd.topology.schema.references import checked_event
from routerd.world.network import Network
from routerd.world.report import Report
from routerd.world.trial_boot import check_start
from routerd.world.wire import Transport

USUAL_DRAIN = 5 * SECOND
LONGEST_DISCOVERY = 30 * SECOND  # of a route, with all its retries; packets wait meanwhile
_STEP = SECOND // 20
_TIMES_OF_AN_EVENT = ("at", "for", "every", "mtbf", "mttr")
_LONGEST_DRAIN = 24 * 3600 * SECOND

T = TypeVar("T")
Stop = tuple[Router, Packet, int | None]
"""A packet that a router is about to route, and where it came from."""


@dataclass(frozen=True)
class Decision:
    """A packet that a router is about to route."""

    router: str
    packet: Packet
    previous: str | None
    """None at the source."""


class Simulation:
    """Routers are given by their names. Times are seconds, or text like "1.5s"."""

    def __init__(
        self,
        scenario: Scenario | Plan,
        observer: Observer | None = None,
        transport: Transport | None = None,
        *,
        saved: SavedRun | None = None,
        keep_tables: bool = True,
    ) -> None:
        """`keep_tables` is for `Result.table`. A `saved` run that records takes the place of an observer."""
        plan = scenario.plan() if isinstance(scenario, Scenario) else scenario
        if (protocol := plan.topology.protocol).cls.live_only:
            raise InputError(
                f"{protocol.label} is a real daemon, and runs only live. Use `routerd up` or `compare --live`."
            )
        if not isinstance(observer, Observer | None):
            raise InputError(
                f"observer={observer!r}: give an instance of a class that derives from Observer."
            )
        refuse_if_too_large(plan)
        check_start(plan)
        compiled.tell_if_slow()
        self.plan = plan = with_best_candidate(plan, run_trial)
        assert plan.duration is not None
        self.clock = EventQueue()
        self.totals = RunTotals(plan)
        self._recorder = None
        if saved and saved.selection:
            self._recorder = Recorder(plan, saved.selection, saved.add_records)
            observer = self._recorder
        self.network = Network(
            plan,
            self.clock,
            range(len(plan.names)),
            self._on_report,
            transport,
            on_crash=self._on_crash,
            on_occurrence=self.totals.occurrences.append,
            observer=observer,
        )
        self._snapshots = SnapshotBuilder(
            plan.topology.name, "sim", self.totals, self.network.faults, self._result_of
        )
        wanted = saved or keep_tables
        self.output = RunOutput(self.totals, self._snapshots.counters, saved, keep_tables) if wanted else None
        self.injected: list[Event] = []
        """The events that the file does not have."""
        if wanted:
            self.network.learning.keep_for_the_end(partial(failure_told, plan))
        self._crash_collector = CrashCollector(len(plan.names))
        self._gauges_read_at = 0
        self._end = plan.duration
        self._started = False
        self._undecided: Stop | None = None
        self._intercepted: deque[Stop] = deque()
        """One event may make several packets. They wait here for their turn to be `_undecided`."""
        self._pause: int | None = self._end
        """When next to see whether the network has drained. None once it has."""
        self._later_pauses = self._pauses_of_drain()
        self._deciding: tuple[str, ...] | None = ()
        self._failure: str | None = None
        self._result: Result | None = None
        self._cpu_s = self._wall_s = 0.0

    @property
    def now(self) -> float:
        return self.clock.now / SECOND

    def run_until(self, moment: float | str) -> None:
        """Up to just before this time of the run, and at most to its `duration`."""
        until = _nanoseconds(moment)
        if until < self.clock.now:
            raise InputError(f"the run is at {self.now:g} s, and cannot go back to {until / SECOND:g} s.")
        self._drive(lambda: self.clock.run_before(min(until, self._end)))

    def run_through(self, time: int, most_events: int) -> bool:
        """For the page, which must be served in between. Whether it got to the end of this nanosecond."""
        clock, last = self.clock, min(time, self._end - 1)
        self._drive(lambda: clock.run_due(last, most_events))
        if (due := clock.next_time()) is not None and due <= last:
            return False
        clock.now = max(clock.now, min(time, self._end))
        return True

    @property
    def is_over(self) -> bool:
        """Whether the sources have stopped."""
        return self.clock.now >= self._end

    def run_to_decision(self, routers: Collection[str] | None = None, drain: bool = False) -> Decision | None:
        """Until one of these routers, or any, is about to route a packet.

        None once the sources have stopped, or with `drain`, once the last packets have ended too.
        """
        deciding = None if routers is None else tuple([routers] if isinstance(routers, str) else routers)
        if (stop := self._drive(partial(self._next_stop, drain), deciding)) is None:
            return None
        (router, packet, previous), names = stop, self.plan.names
        return Decision(names[router.id], packet, None if previous is None else names[previous])

    def run_to_stop(self) -> Stop | None:
        """For environments: `run_to_decision` for all routers and through the drain, without the names."""
        return self._drive(self._next_stop, None)

    def run_on(self, until: int = NEVER, is_wanted: Callable[[object], bool] | None = None) -> bool:
        """For environments, which also act in the drain. False once that is over.

        It runs to just before `until`, in nanoseconds, or before an event whose argument `is_wanted`.
        """

        def work() -> bool:
            while self._pause is not None:
                if is_wanted and self.clock.run_up_to(is_wanted, min(self._pause + 1, until)):
                    return True
                if until <= self._pause:
                    self.clock.run_before(until)
                    return True
                self._pass_pause(self._pause)
            return False

        return self._drive(work)

    def decide(self, next_hop: str) -> None:
        """Send the packet of the last decision there. Without this, going on leaves it to the protocol."""
        if self._undecided is None:
            raise InputError("no packet waits for a decision. Call run_to_decision first.")
        router, hop = self._undecided[0].id, self.plan.id_of(next_hop)
        if hop == router or not (self.plan.radio or hop in self.plan.graph[router]):
            raise InputError(f"{next_hop!r} is no neighbour of {self.plan.names[router]!r}.")
        self._drive(lambda: None, self._deciding, hop)

    def protocol(self, router: str) -> Protocol:
        """That router's instance, which a crash replaces."""
        return self._router(router).protocol

    def _router(self, router: str) -> Router:
        id = self.plan.id_of(router)
        if not self._started:
            self.run_until(0)
        if id not in self.network.routers:
            raise RunError(f"router {router} is down, so it has no protocol and no routes.")
        return self.network.routers[id]

    def routes(self, router: str, to: str) -> list[NamedRoute]:
        running, destination = self._router(router), self.plan.id_of(to)
        ways = [] if destination == running.id else routes_of(running, destination)
        return [named(route, self.plan.names) for route in ways]

    def learned(self) -> Learned:
        """What the routers have learned by now. After the run, that of its result."""
        if not something_learns(self.plan):
            raise RunError("neither the protocol nor a scheduler of this run learns.")
        if self._result and self.output and not self._failure:
            return self._result.learned()
        if not self._started:
            self.run_until(0)
        return assembled(self.plan, self.network.learning.now(partial(failure_told, self.plan)))

    def snapshot(self, with_result: bool = True, read_gauges: bool = True) -> Snapshot:
        """States and gauges as of now. Counts are those of the last report, as taking one would alter results."""
        try:
            for id, router in self.network.routers.items() if read_gauges else ():
                self._snapshots.counters.add_readings(id, router.readings())
        except RouterFailure as error:
            raise RunError(describe_failure(error, self.plan, self.clock.now)) from None
        counted_until = [self.network.counter.start] * len(self.plan.names)
        host_load = HostLoad(cpu_s=self._cpu_s)
        problems = [self._failure.partition("\n")[0]] if self._failure else []
        return self._snapshots.build(
            self.clock.now, counted_until, host_load, lambda _: problems, self._result, with_result
        )

    def forgo_injection(self) -> None:
        """Without faults to judge, packets need not be logged, which is quicker."""
        shows_hops = self.plan.radio and self.output and self.output.replay
        if not (self.plan.topology.events or shows_hops):
            self.network.counter.log = None

    def inject(self, event: Mapping[str, Any] | None = None, /, **keys: Any) -> None:
        """A fault or repair, with the keys that a file's event has. Without `at`, it happens now."""
        if self.network.counter.log is None and not self._result:
            raise InputError("this run takes no further faults. Put them among the scenario's events.")
        given = {"at": self.now, **(event or {}), **keys}
        times = {
            key: f"{_nanoseconds(given[key])}ns" for key in _TIMES_OF_AN_EVENT if given.get(key) is not None
        }
        checked = checked_event(self.plan.topology, given | times)
        if not self.clock.now <= (at := nanoseconds(checked.at)) < self._end:
            raise InputError(f"an event must lie between now, {self.now:g} s, and the end of the run.")

        def work() -> None:
            self.injected.append(checked)
            (self.network.faults.happen if at == self.clock.now else self.network.faults.add)(checked)

        self._drive(work)

    def finish(self) -> Result:
        """Run to the end. Raises RunError if a protocol or scheduler has failed."""
        if (result := self.run()).failure:
            raise RunError(result.failure)
        return result

    def run(self, go_on: Callable[[int], bool] = lambda now: True) -> Result:
        """Like `finish`, but a failure is in the result. `go_on` is often told the time, and may stop the run."""
        if self._result is None:
            if not self._started:
                self.forgo_injection()
            has_ended = False
            with suppress(RunError):
                self._drive(partial(self._run_out, go_on))
                has_ended = True
            self.network.report()
            self.totals.add_in_flight(self.network.in_flight())
            self._result = self._result_of(summary := Summary(self.totals, "sim", self._end))
            if self._recorder:
                self._recorder.finish()
            if has_ended:
                self._end_routers(self._result)
            if self.output:
                self.output.finish(self._result, summary, self.injected)
        return self._result

    def _end_routers(self, result: Result) -> None:
        """After all is counted, so that what their hooks do changes no figure."""
        if (taken := self.network.learning.kept()) and self.output:
            self.output.add_learned(result, taken)
        try:
            self.network.learning.end()
        except RouterFailure as error:
            result.failure = self._failure = describe_failure(error, self.plan, self.clock.now)

    def _result_of(self, summary: Summary) -> Result:
        host = Host(cpu_s=round(self._cpu_s, 3), wall_s=round(self._wall_s, 3), compiled=compiled.in_use)
        return summary.result(host, [], self._failure)

    def _on_report(self, report: Report) -> None:
        self.totals.add(report)
        self.totals.recoveries.advance(report.end, self._end)
        self._snapshots.counters.add(report)
        self._crash_collector.collect_if_due(self.network.crashes)
        if self.output:
            self.output.add(report)
            resolution = self.plan.resolution
            if resolution.ends_row(report.end) and report.end > self._gauges_read_at:
                self._read_gauges(self.output, report.end)
                self.output.advance(report.end, self.injected)
                if self.output.replay:
                    self._record_routes(self.output.replay, resolution.seconds(resolution.row_at(report.end)))

    def _record_routes(self, replay: ReplayRecorder, time_s: float) -> None:
        for walk, id in replay.route_questions(time_s):
            with suppress(
                Exception
            ):  # it is down, or `routes` is faulty, which must not end a run for being saved
                walk.add(id, routes_of(self.network.routers[id], walk.destination))

    def _read_gauges(self, output: RunOutput, time: int) -> None:
        self._gauges_read_at = time
        for id, router in self.network.routers.items():
            try:
                output.add_readings(time, id, router.readings())
            except RouterFailure as error:  # whether tables are kept must not decide how a run ends
                warnings.warn(
                    f"A gauge is missing from the table, as it raised {error.__cause__!r}.", stacklevel=1
                )

    def _on_crash(self, router: Router) -> None:
        """Its counters are read a last time, so that their totals do not depend on when snapshots are taken."""
        with suppress(RouterFailure):  # a faulty gauge must not end a run that nobody looks at
            self._snapshots.counters.add_readings(router.id, router.readings())

    def _drive(
        self, work: Callable[[], T], deciding: tuple[str, ...] | None = (), next_hop: int | None = None
    ) -> T:
        """Around all that runs routers' code. `deciding` are the routers to stop at, and None is all.

        As a context manager, it would take a quarter of the time of a step that is one packet.
        """
        if self._failure or self._result:
            raise RunError(self._failure or "this run has finished.")
        if deciding != self._deciding:
            ids = range(len(self.plan.names)) if deciding is None else map(self.plan.id_of, deciding)
            self.network.intercept(dict.fromkeys(ids, self._stop_at))
            self._deciding = deciding
        wall, cpu = time.perf_counter(), time.process_time()
        try:
            if not self._started:
                self._started = True
                self.network.start()
                cpu = time.process_time()
            if undecided := self._undecided:
                (router, packet, previous), self._undecided = undecided, None
                router.decide(packet, previous, next_hop)
            while self._intercepted and not self._intercepted[0][0].intercept:
                router, packet, previous = self._intercepted.popleft()
                router.decide(packet, previous)
            return work()
        except RouterFailure as error:
            self._end = min(self._end, self.clock.now)
            self._failure = describe_failure(error, self.plan, self.clock.now)
            raise RunError(self._failure) from None
        finally:
            self._cpu_s += time.process_time() - cpu
            self._wall_s += time.perf_counter() - wall

    def _next_stop(self, drain: bool = True) -> Stop | None:
        while not self._intercepted:
            if self._pause is None:
                return None
            if not self.clock.run_next(self._pause + 1 if drain else self._end):
                if not drain:
                    self.clock.run_before(self._end)
                    return None
                self._pass_pause(self._pause)
        self._undecided = self._intercepted.popleft()
        return self._undecided

    def _stop_at(self, router: Router, packet: Packet, previous: int | None) -> None:
        self._intercepted.append((router, packet, previous))

    def _run_out(self, go_on: Callable[[int], bool]) -> None:
        clock = self.clock
        while clock.now < self._end:
            clock.run_until(min(clock.now + self._step(), self._end))
            if not go_on(clock.now) and clock.now < self._end:
                self.totals.end = self._end = self._pause = clock.now + 1
                self.network.stop(self._end)
                self._failure = f"The run was stopped at {self._end / SECOND:.3f} s, before its end."
                break
        while self._pause is not None:
            if clock.now >= self._end + USUAL_DRAIN and not go_on(clock.now):
                self._failure = self._failure or "The run was stopped while its last packets were under way."
                break
            self._pass_pause(self._pause)

    def _step(self) -> int:
        """A short run is a busy one, which must still show its progress and stop when it is told to."""
        resolution = self.plan.resolution
        return min(_STEP, resolution.length) if self.clock.now < resolution.until else _STEP

    def _pass_pause(self, time: int) -> None:
        self.clock.run_until(time)
        self._pause = next(self._later_pauses, None)

    def _pauses_of_drain(self) -> Iterator[int]:
        """It lasts while packets move, or the slowest would be cut from the delays."""
        clock, totals, end = self.clock, self.totals, self._end
        moved_at = end
        while clock.now < end + _LONGEST_DRAIN:
            if totals.awaits_transfers(clock.now, live=False):
                moved_at = clock.now
            elif not totals.outstanding:
                break
            elif clock.now >= max(moved_at, totals.data_moved_at) + LONGEST_DISCOVERY:
                if not self.network.has_moving_packets():
                    break
                moved_at = clock.now
            yield clock.now + (self._step() if clock.now < end + USUAL_DRAIN else SECOND)
            self.network.report()


def run_trial(plan: Plan) -> Result:
    return Simulation(plan, keep_tables=False).run()


def _nanoseconds(moment: float | str) -> int:
    try:
        text = moment if isinstance(moment, str) else f"{float(moment)!r}s"
        return nanoseconds(Quantity(TIME, 0, LONGEST_TIME).parse(text))
    except (TypeError, ValueError) as error:
        raise InputError(str(error)) from None
