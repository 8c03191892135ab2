"""What a paper's module gives back: its claims, each with a verdict, and charts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from routerd.experiments.charts import Chart
from routerd.experiments.claim_parts import Part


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
