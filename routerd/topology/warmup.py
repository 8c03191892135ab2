"""The warm-up of a file that states none."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from routerd.topology.plan import Plan

USUAL_WARMUP = 5.0


def default_warmup(plan: "Plan") -> float:
    duration = plan.topology.duration
    return min(USUAL_WARMUP, duration / 2) if duration else USUAL_WARMUP
