"""The course of a live run. The supervisor keeps the accounts; it never touches a packet."""

import asyncio
from collections.abc import Callable

from routerd.errors import InputError, RunError
from routerd.event_queue import EventQueue
from routerd.observe import verdict
from routerd.observe.ledger import Ledger
from routerd.observe.metrics import Metrics
from routerd.observe.result import Result
from routerd.observe.summary import Summary
from routerd.runtime.fleet import Fleet, until
from routerd.runtime.sim import USUAL_DRAIN
from routerd.topology.events import Event
from routerd.topology.plan import Plan
from routerd.units import SECOND, nanoseconds
from routerd.world.faults import Faults
from routerd.world.report import Report

_NOTICE = SECOND // 20  # so that every worker hears of a change before its time
_START_PATIENCE = 600.0
_LONGEST_DRAIN = 15 * SECOND  # somebody is waiting


class Supervisor:
    def __init__(self, name: str, plan: Plan, groups: list[list[int]]) -> None:
        self.name = name
        self.plan = plan
        self.ledger = Ledger(plan)
        self._clock = EventQueue()
        self._faults = Faults(plan, self._clock, on_occurrence=self.ledger.occurrences.append)
        self.metrics = Metrics(name, self.ledger, self._faults)
        self.fleet = Fleet(plan, groups, self._on_report, self.metrics.add_readings, self._on_killed)
        self._stops_asked = 0
        self._notes: list[str] = []

    @property
    def faults(self) -> Faults:
        self._clock.run_until(self.fleet.now())
        return self._faults

    async def start(self) -> None:
        fleet = self.fleet
        await until(lambda: fleet.ready() or fleet.failure or self._stops_asked, _START_PATIENCE)
        if self._stops_asked:
            raise RunError("stopped before the network had started.")
        if fleet.failure or not fleet.ready():
            raise RunError(fleet.failure or "the workers did not start in time.")
        fleet.start()
        await until(lambda: fleet.now() or fleet.failure, 1)

    async def run(self, on_tick: Callable[[], None]) -> Result:
        fleet = self.fleet
        while not self._is_over():
            await asyncio.sleep(0.05)
            self._clock.run_until(fleet.now())
            fleet.ready()
            on_tick()
        end = min(fleet.now(), self.ledger.end or 2**63)
        silent = await fleet.collect()
        for berth in fleet.berths:
            self.ledger.add_in_flight(berth.in_flight)
        names = ", ".join(self.plan.names[router] for berth in silent[:5] for router in berth.routers[:5])
        unheard = [f"The worker of router {names} stopped answering, so its last counts are missing."]
        return self._result(Summary(self.ledger, "live", end), unheard if silent else [])

    def result_so_far(self) -> Result:
        end = min(self.fleet.reported_until, self.ledger.end or 2**63)
        return self._result(Summary(self.ledger, "live", end, running=True), [])

    def stop(self) -> None:
        """The sources stop and the network drains. Asked twice, it does not wait for that."""
        self._stops_asked += 1
        end = self._soon()
        if self.fleet.now() and (self.ledger.end is None or end < self.ledger.end):
            self.ledger.end = end
            self._faults.stop(end)
            self.fleet.stop(end)

    async def inject(self, event: Event) -> Event:
        """Returns when the event has taken effect, with its time filled in."""
        time = self._soon()
        if self.ledger.end is not None and time >= self.ledger.end:
            raise InputError("the run is ending, so nothing was changed.")
        event = event.model_copy(update={"at": time / SECOND})
        self._add(event)
        await until(lambda: self.fleet.reported_until >= nanoseconds(event.at) and self.fleet.ready(), 5)
        return event

    def _soon(self) -> int:
        return round(self.fleet.now() + _NOTICE, -6)

    def _is_over(self) -> bool:
        fleet, end = self.fleet, self.ledger.end
        if fleet.failure:
            return True
        if end is None or fleet.now() < end:
            return False
        drained = fleet.reported_until >= end and not self.ledger.outstanding
        give_up = min(max(end, self.ledger.data_moved_at) + USUAL_DRAIN, end + _LONGEST_DRAIN)
        return drained or self._stops_asked > 1 or fleet.now() >= give_up

    def _result(self, summary: Summary, problems: list[str]) -> Result:
        strain = self.fleet.strain
        host = verdict.host_figures(summary, strain, self.fleet.now() / SECOND)
        overload = (
            [] if self.fleet.failure else verdict.problems(summary, strain)
        )  # a failure is not the host's
        result = summary.result(host, [*problems, *overload], self.fleet.failure)
        result.notes += self._notes
        return result

    def _add(self, event: Event) -> None:
        self._faults.add(event)
        self.fleet.add_event(event)

    def _on_report(self, report: Report) -> None:
        self.ledger.add(report)
        self.metrics.add(report)

    def _on_killed(self, routers: list[int], last_heard: int) -> None:
        """From outside. It becomes an event like any other, so that it shows and can be undone."""
        now = self.fleet.now()
        at = f"{now // 1_000_000}ms"
        self._notes.append(
            f"Router {', '.join(self.plan.names[router] for router in routers)} died unasked between "
            f"{last_heard / SECOND:.2f} s and {now / SECOND:.2f} s. What it held, and what was sent to it until "
            "then, is unaccounted and not in its event's figures."
        )
        for router in routers:
            self._add(Event.model_validate({"at": at, "router": self.plan.names[router], "state": "down"}))
