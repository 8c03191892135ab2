"""A run in virtual time."""

import time
from collections.abc import Callable

from routerd.event_queue import EventQueue
from routerd.observe.ledger import Ledger
from routerd.observe.result import Host, Result
from routerd.observe.summary import Summary
from routerd.router.timers import RouterFailure
from routerd.runtime.failure import describe_failure
from routerd.topology.plan import Plan
from routerd.units import SECOND
from routerd.world.network import Network

DEFAULT_DURATION = "60s"
USUAL_DRAIN = 5 * SECOND
_STEP = SECOND // 20
_STILL_FOR = 30 * SECOND  # longer than a route discovery with all its retries
_LONGEST_DRAIN = 24 * 3600 * SECOND


class Simulation:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.clock = EventQueue()
        self.ledger = Ledger(plan)
        self.network = Network(
            plan,
            self.clock,
            range(len(plan.names)),
            self.ledger.add,
            on_occurrence=self.ledger.occurrences.append,
        )

    def run(self, go_on: Callable[[int], bool] = lambda now: True) -> Result:
        """`go_on` is told the virtual time often, and may stop the run early."""
        clock, network, end = self.clock, self.network, self.plan.duration
        assert end is not None
        wall, cpu, failure = time.perf_counter(), time.process_time(), None
        try:
            network.start()
            cpu = time.process_time()
            while clock.now < end:
                clock.run_until(min(clock.now + _STEP, end))
                if not go_on(clock.now) and clock.now < end:
                    self.ledger.end = end = clock.now + 1
                    network.stop(end)
                    clock.run_until(end)
                    failure = f"The run was stopped at {end / SECOND:.3f} s, before its end."
            if not self._drain(end, go_on):
                failure = failure or "The run was stopped while its last packets were under way."
        except RouterFailure as error:
            end, failure = min(end, clock.now), describe_failure(error, self.plan, clock.now)
        network.report()
        self.ledger.add_in_flight(network.in_flight())
        host = Host(cpu_s=round(time.process_time() - cpu, 3), wall_s=round(time.perf_counter() - wall, 3))
        return Summary(self.ledger, "sim", end).result(host, [], failure)

    def _drain(self, end: int, go_on: Callable[[int], bool]) -> bool:
        """It lasts while packets move, or the slowest would be cut from the delays. False if it was stopped."""
        clock, ledger, moved_at = self.clock, self.ledger, end
        while ledger.outstanding and clock.now < end + _LONGEST_DRAIN:
            usual = clock.now < end + USUAL_DRAIN
            if not (usual or go_on(clock.now)):
                return False
            if clock.now >= max(moved_at, ledger.data_moved_at) + _STILL_FOR:
                if not self.network.has_moving_packets():
                    break
                moved_at = clock.now
            clock.run_until(clock.now + (_STEP if usual else SECOND))
            self.network.report()
        return True
