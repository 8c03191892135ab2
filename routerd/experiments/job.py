"""One run in a process of its own, so that nothing a run leaves behind can touch the next."""

import os
import sys
from typing import Any

import msgpack
from pydantic import BaseModel

from routerd.observe.result import Result
from routerd.observe.totals import summed
from routerd.runtime.sim import Simulation
from routerd.topology.plan import Plan


class Outcome(BaseModel):
    result: Result | None = None
    timeline: list[dict[str, float | None]] = []
    """The rows of timeline.csv."""
    delays: list[tuple[int, float]] = []
    """The delay distribution, in buckets that are 0.5% wide: how many packets, and their mean in milliseconds."""
    error: str | None = None


def run_job(brief: dict[str, Any]) -> Outcome:
    parent = os.getppid()
    simulation = Simulation(Plan.from_brief(brief))
    result = simulation.run(lambda _: os.getppid() == parent)
    timeline = simulation.ledger.timeline
    rows = [timeline.row(second) for second in range(len(timeline))]
    measured = summed(counts for (_, after_warmup), counts in simulation.ledger.flows.items() if after_warmup)
    delays = [(number, time / number / 1e6) for _, (number, time) in sorted(measured.delays.items())]
    return Outcome(result=result, timeline=rows, delays=delays, error=result.failure)


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # a plug-in may print
        outcome = run_job(msgpack.unpackb(sys.stdin.buffer.read(), strict_map_key=False))
        answer.write(outcome.model_dump_json().encode())
