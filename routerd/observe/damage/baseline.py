"""What traffic was losing anyway, and a test for whether it now loses more."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import log, sqrt

from routerd.observe.damage.harm import Course, Harm
from routerd.observe.damage.history import Burst, History, Progress
from routerd.world.blame import BLAMED, Cause, age_bucket, bucket_start

_SIGNIFICANT = (
    24.0  # twice a log-likelihood ratio: about five standard deviations, as many stretches are tried
)
_SIGNIFICANT_ALONE = 10.0
_NOTICEABLE_BACKLOG = 20


@dataclass(frozen=True)
class Level:
    """How one flow fared over a stretch of time in which nothing changed."""

    packets: float
    batches: Sequence[tuple[float, Counter[Cause]]]
    """Parts of that stretch: the packets that ended in each, and their drops by cause."""
    backlog_share: float
    """The share of its packets that piled up in the network."""
    longest_delay: int

    @classmethod
    def of(cls, history: History, since: int, flow: int, start: int, end: int) -> "Level":
        progress, batches = history.progress(since, flow), []
        drops = {why: flows[flow] for why, flows in history.drops[since].items() if flow in flows}
        drops.pop(BLAMED, None)
        for bucket in range(age_bucket(start - since) + 1, age_bucket(end - since) + 1):
            edges = (min(since + bucket_start(each), end) for each in (bucket, bucket + 1))
            found = {why: each.bursts[bucket].number for why, each in drops.items() if bucket in each.bursts}
            batches.append((progress.between("ended", *edges), Counter(found)))
        sent, ended = (progress.between(name, start, end) for name in ("sent", "ended"))
        delays = (each.longest_delay for each in progress.periods if each.end > start)
        # It counts only if it grew throughout, and by more than a queue's ups and downs.
        growth = [each.sent - each.ended for each in progress.periods if each.end > start and each.sent]
        piles_up = sent - ended > _NOTICEABLE_BACKLOG and sum(n > 0 for n in growth) > 0.8 * len(growth)
        backlog_share = 1 - ended / sent if piles_up else 0.0
        return cls(sum(packets for packets, _ in batches), batches, backlog_share, max(delays, default=0))

    @property
    def causes(self) -> set[Cause]:
        return {why for _, dropped in self.batches for why in dropped}

    def share(self, causes: Collection[Cause]) -> float:
        dropped = sum(dropped[why] for _, dropped in self.batches for why in causes)
        return min(dropped / self.packets, 1) if self.packets else 0.0

    def dispersion(self, causes: Collection[Cause]) -> float:
        """The variance of the drops over their mean, which is far above 1 for a queue's bursts."""
        share = self.share(causes)
        terms = [
            (sum(dropped[why] for why in causes) - share * packets) ** 2 / (share * packets)
            for packets, dropped in self.batches
            if share and packets >= 1
        ]
        return max(sum(terms) / max(len(terms) - 1, 1), 1.0)


@dataclass(frozen=True)
class Baseline:
    """One flow's usual drops for some causes, to hold later ones against."""

    share: float
    packets: float
    dispersion: float
    flows: int
    """How many are tested, since one among many stands out by chance more easily."""

    def excess(self, bursts: Sequence[Burst], progress: Progress, start: int, end: int) -> Harm | None:
        """From the first to the last stretch with more drops than chance explains."""
        first, last, rest = None, start, list(bursts)
        while rest:
            score, begin, until = max(self._stretches(rest, progress, last, end))
            if score < _SIGNIFICANT + 2 * log(self.flows):
                break
            first, last = begin if first is None else first, until
            rest = [burst for burst in rest if burst.first > last]
        if first is None:
            return None
        lost = self.beyond([each for each in bursts if first <= each.first <= last], progress, first, last)
        extra_share = lost / max(progress.between("ended", first, last), lost, 1)
        packets_left = progress.between("ended", last, end)
        lost_later, at_that_pace = self.beyond(rest, progress, last, end), extra_share * packets_left
        if lost_later >= at_that_pace / 3:
            return Harm(lost + max(lost_later, 0), first, end, Course.GOING_ON)
        noise = sqrt(self.dispersion * (self.share + extra_share) * packets_left)
        return Harm(lost, first, last, Course.OVER if at_that_pace > 3 * noise else Course.UNCLEAR)

    def is_exceeded(self, bursts: Sequence[Burst], progress: Progress, start: int, end: int) -> bool:
        """Over the whole of this time."""
        score = self._score(sum(burst.number for burst in bursts), progress.between("ended", start, end))
        return score >= _SIGNIFICANT_ALONE + 2 * log(self.flows)

    def beyond(self, bursts: Sequence[Burst], progress: Progress, start: int, end: int) -> float:
        return sum(burst.number for burst in bursts) - self.share * progress.between("ended", start, end)

    def _stretches(
        self, bursts: Sequence[Burst], progress: Progress, start: int, end: int
    ) -> Iterator[tuple[float, int, int]]:
        """Each burst by itself, with all before it, and with all after it."""
        totals = list(accumulate(burst.number for burst in bursts))
        for burst, so_far in zip(bursts, totals, strict=True):
            for number, begin, until in (
                (burst.number, burst.first, burst.last),
                (so_far, start, burst.last),
                (totals[-1] - so_far + burst.number, burst.first, max(end, burst.last)),
            ):
                yield self._score(number, progress.between("ended", begin, until)), begin, until

    def _score(self, drops: int, packets: float) -> float:
        """The likelihood-ratio test for two Poisson rates."""
        packets, usual = max(packets, drops), self.share * self.packets
        if drops <= self.share * packets:
            return 0.0
        common = (drops + usual) / (packets + self.packets)
        ratio = drops * log(drops / packets / common) + (usual * log(self.share / common) if usual else 0)
        return 2 * ratio / self.dispersion
