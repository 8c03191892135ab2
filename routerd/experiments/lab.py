"""What a paper's module is given, and what it gives back."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self, TypeVar

from routerd.errors import RunError
from routerd.experiments.charts import Chart
from routerd.experiments.claim_parts import Part
from routerd.experiments.estimate import Estimate
from routerd.experiments.job import Outcome
from routerd.experiments.pool import run_here
from routerd.observe.result import Result
from routerd.topology.scenario import Scenario

K = TypeVar("K", bound=Hashable)


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    TOO_FEW_SEEDS = "too few seeds to tell"

    @classmethod
    def of(cls, parts: Iterable[Part]) -> "Verdict":
        """Gives only a verdict that stands however the undecided parts turn out."""
        found = set(parts)
        if {Part.HOLDS, Part.FAILS} <= found:
            return cls.PARTLY
        if Part.UNDECIDED in found:
            return cls.TOO_FEW_SEEDS
        return cls.REPRODUCED if Part.HOLDS in found else cls.NOT_REPRODUCED


@dataclass(frozen=True)
class Claim:
    says: str
    measured: str
    verdict: Verdict

    @classmethod
    def judged(cls, says: str, measured: str, parts: Iterable[Part]) -> Self:
        counts = Counter(parts)
        if counts.total() > 1:
            measured += f". Parts: {', '.join(f'{counts[part]} {part}' for part in Part if counts[part])}"
        return cls(says, measured, Verdict.of(counts))


@dataclass(frozen=True)
class Findings:
    source: str
    method: str
    claims: Sequence[Claim]
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Runs:
    """One scenario under seeds 1, 2 and so on."""

    results: list[Result]
    timelines: list[list[dict[str, float | None]]]
    distributions: list[list[tuple[int, float]]] = field(default_factory=list)
    """Each run's `Outcome.delays`."""

    def each(self, figure: Callable[[Result], float | None]) -> list[float]:
        values = [figure(result) for result in self.results]
        if None in values:
            raise RunError(
                f"a run of {self.results[0].protocol} delivered nothing, so it has no such figure."
            )
        return [value for value in values if value is not None]

    @property
    def delay(self) -> Estimate:
        """The mean delay, in milliseconds."""
        return Estimate.of(self.each(lambda result: result.delay_ms.mean))

    @property
    def delivery(self) -> Estimate:
        """In percent."""
        return Estimate.of(100 * share for share in self.each(lambda result: result.packets.delivered_share))

    def saving_over(self, other: "Runs") -> Estimate:
        """By how many percent the mean delay is lower, paired by seed."""
        pairs = zip(*(runs.each(lambda result: result.delay_ms.mean) for runs in (self, other)), strict=True)
        return Estimate.of(100 * (1 - ours / theirs) for ours, theirs in pairs)

    def over_time(self, column: str, seconds: Iterable[int]) -> dict[float, Estimate]:
        """A column of the timeline, for the seconds in which any run has a value."""
        found = {second: [rows[second][column] for rows in self.timelines] for second in seconds}
        known = {second: [value for value in values if value is not None] for second, values in found.items()}
        return {second + 0.5: Estimate.of(values) for second, values in known.items() if values}


@dataclass(frozen=True)
class Lab:
    seeds: int | None = None
    """The user's choice, which overrules each paper's own."""
    jobs: int | None = None
    on_progress: Callable[[int, int], None] = lambda done, total: None

    def run(self, scenarios: Mapping[K, Scenario], seeds: int) -> dict[K, Runs]:
        """On all cores. Pass as many scenarios at once as you can."""
        seeds = self.seeds or seeds
        portables = [
            each.changed(seed=n + 1).plan().portable() for each in scenarios.values() for n in range(seeds)
        ]
        outcomes: dict[int, Outcome] = {}
        self.on_progress(0, len(portables))
        for index, outcome in run_here(portables, self.jobs):
            if outcome.error:
                raise RunError(outcome.error)
            outcomes[index] = outcome
            self.on_progress(len(outcomes), len(portables))
        batches = ([outcomes[seeds * number + n] for n in range(seeds)] for number in range(len(scenarios)))
        return {
            key: Runs(
                [each.result for each in batch if each.result],
                [each.timeline for each in batch],
                [each.delays for each in batch],
            )
            for key, batch in zip(scenarios, batches, strict=True)
        }
