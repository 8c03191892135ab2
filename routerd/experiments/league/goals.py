"""What a protocol must reach to be called better than static routing everywhere."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Literal

from routerd.experiments.compare.estimate import Estimate
from routerd.experiments.league import figures
from routerd.experiments.league.contenders import BALANCERS
from routerd.experiments.league.figures import Figures, Measure
from routerd.experiments.league.league import League, Round
from routerd.experiments.league.networks import REPORTED, TUNING


@dataclass(frozen=True)
class Goal:
    workloads: tuple[str, ...]
    what: str
    measure: Measure
    sense: Literal["at most", "below", "at least"]
    limit: float
    of_mean: bool = False
    """Otherwise, of the worst network."""
    against: tuple[str, ...] = ("",)
    """The best of these contenders. No name stands for the workload's yardstick."""
    family: str = ""
    """If given, only its networks count."""


@dataclass(frozen=True)
class Verdict:
    goal: Goal
    workload: str
    networks: int
    measured: Estimate | str
    network: str

    @property
    def word(self) -> str:
        """By the mean over seeds. It adds if the interval reaches across the limit."""
        if isinstance(self.measured, str):
            return "missed"
        mean, limit = self.measured.mean, self.goal.limit
        met = {"at most": mean <= limit, "below": mean < limit, "at least": mean >= limit}[self.goal.sense]
        unsure = self.measured.low < limit < self.measured.high
        return ("met" if met else "missed") + ", within the interval" * unsure


_LOADS = ("load-0.3", "load-0.6", "load-0.8", "load-0.9")
_STEADY = (*_LOADS, "100Mbps", "1Gbps", "small-packets", "mixed-packets", "hot-pair")
_TCP = ("tcp", "tcp-100Mbps")
_DATACENTRES = ("datacentre", "datacentre-cut")
_OVER_OPTIMAL, _OVER_BALANCERS = "mean completion / optimal", "mean completion / best balancer"
_FAMILIES = {each.name: each.family for each in (*REPORTED, *TUNING)}

GOALS = (
    Goal(_STEADY, "delay / optimal", figures.DELAY, "at most", 1.05),
    Goal(("load-0.8",), "delay / optimal", figures.DELAY, "at most", 0.95, of_mean=True),
    Goal(("bursts",), "delay / optimal", figures.DELAY, "at most", 1.1),
    Goal((*_STEADY, "bursts"), "delivered less optimal's (points)", figures.MORE_DELIVERED, "at least", -0.1),
    Goal(_LOADS, "control (%)", figures.CONTROL, "below", 2),
    Goal(("load-1.2",), "delivered less ecmp's (points)", figures.MORE_DELIVERED, "at least", 0),
    Goal(("day",), "delay / tuned", figures.DELAY, "below", 1),
    Goal((*_TCP, *_DATACENTRES), "mean completion / ecmp by flow", figures.COMPLETION, "at most", 0.9),
    Goal(_TCP, "p99 completion / ecmp by flow", figures.COMPLETION_P99, "at most", 1),
    Goal(_TCP, _OVER_OPTIMAL, figures.COMPLETION, "at most", 1, against=("optimal",)),
    Goal(_TCP, _OVER_OPTIMAL, figures.COMPLETION, "at most", 0.5, True, ("optimal",), "wide-area"),
    Goal(("datacentre",), _OVER_BALANCERS, figures.COMPLETION, "at most", 1.03, against=BALANCERS),
    Goal(("datacentre-cut",), _OVER_BALANCERS, figures.COMPLETION, "at most", 0.9, against=BALANCERS),
)


def verdicts(league: League, contender: str) -> Iterator[Verdict]:
    """For the workloads that it ran, beside those that the goal names."""
    for goal in GOALS:
        for round in league.rounds:
            have_run = {"", *round.cells} >= {contender, *goal.against}
            if round.workload.name in goal.workloads and have_run:
                found = [_verdict(goal, round, contender, rival) for rival in goal.against]
                if all(each.networks for each in found):
                    yield max(found, key=lambda it: inf if isinstance(it.measured, str) else it.measured.mean)


def _verdict(goal: Goal, round: Round, contender: str, rival: str) -> Verdict:
    every = Figures.of(round, contender, goal.measure, rival).by_network
    found = Figures({name: each for name, each in every.items() if goal.family in ("", _FAMILIES[name])})
    if not (count := len(found.by_network)):
        return Verdict(goal, round.workload.name, 0, "not run", "")
    if goal.of_mean:
        return Verdict(goal, round.workload.name, count, found.geometric_mean(), "geometric mean")
    return Verdict(goal, round.workload.name, count, *found.worst(goal.sense == "at least"))
