"""A contender's figures in one round: on each network, and over all of them. Runs are paired by seed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean, geometric_mean

from routerd.experiments.compare.comparison import Cell
from routerd.experiments.compare.estimate import Estimate
from routerd.experiments.league.league import Round
from routerd.observe.result.schema import Delays, Result

Measure = Callable[[Result, Result], float | None]
"""Of a run, given the yardstick's with the same seed. None where it would mislead."""


def _ratio(read: Callable[[Result], float | None]) -> Measure:
    def measure(ours: Result, theirs: Result) -> float | None:
        a, b = read(ours), read(theirs)
        return a / b if a and b and ours.valid and theirs.valid else None

    return measure


def _completions(result: Result) -> Delays:
    """Without the transfers that never finished, the times would flatter."""
    transfers = result.transfers
    return transfers.completion_ms if transfers and transfers.completed == transfers.started else Delays()


def _delivered(result: Result) -> float:
    return 100 * (result.packets.delivered_share or 0)


def _recovery(ours: Result, _: Result) -> float | None:
    times = [event.recovery_ms for event in ours.events]
    times += [event.after_repair.recovery_ms for event in ours.events if event.after_repair]
    return None if None in times else max((time or 0 for time in times), default=0)


DELAY = _ratio(lambda result: result.delay_ms.mean)
DELAY_P99 = _ratio(lambda result: result.delay_ms.p99)
COMPLETION = _ratio(lambda result: _completions(result).mean)
COMPLETION_P99 = _ratio(lambda result: _completions(result).p99)
RECOVERY: Measure = _recovery
DELIVERED: Measure = lambda ours, _: _delivered(ours)  # noqa: E731
MORE_DELIVERED: Measure = lambda ours, theirs: _delivered(ours) - _delivered(theirs)  # noqa: E731
BUSIEST_LINK: Measure = lambda ours, _: 100 * (ours.max_utilisation or 0)  # noqa: E731
CONTROL: Measure = lambda ours, _: 100 * ours.control.link_share  # noqa: E731


@dataclass(frozen=True)
class Figures:
    """Over all networks there is a figure only if each network has one."""

    by_network: dict[str, list[float] | str]
    """A value for each seed, or the reason why there is none."""

    @classmethod
    def of(cls, round: Round, contender: str, measure: Measure, against: str = "") -> "Figures":
        """Against the round's yardstick, unless another contender is named."""
        cells = round.yardsticks if contender == round.yardstick else round.cells[contender]
        theirs = round.cells[against] if against else round.yardsticks
        return cls({name: _values(cells.get(name), each, measure) for name, each in theirs.items()})

    @property
    def missing(self) -> str:
        return next((each for each in self.by_network.values() if isinstance(each, str)), "")

    def on(self, network: str) -> Estimate | str:
        values = self.by_network[network]
        return values if isinstance(values, str) else Estimate.of(values)

    def geometric_mean(self) -> Estimate | str:
        return self._over_networks(geometric_mean)

    def mean(self) -> Estimate | str:
        return self._over_networks(fmean)

    def worst(self, higher_is_better: bool = False) -> tuple[Estimate | str, str]:
        """And its network."""
        means = {}
        for network, values in self.by_network.items():
            if isinstance(values, str):
                return values, network
            means[network] = -fmean(values) if higher_is_better else fmean(values)
        network = max(means, key=means.__getitem__)
        return self.on(network), network

    def _over_networks(self, average: Callable[[Iterable[float]], float]) -> Estimate | str:
        lists = [each for each in self.by_network.values() if not isinstance(each, str)]
        return self.missing or Estimate.of(map(average, zip(*lists, strict=True)))


def _values(cell: Cell | None, yardstick: Cell, measure: Measure) -> list[float] | str:
    if cell is None:
        return "not run"
    ours, theirs = cell.results, yardstick.results
    if not cell.outcomes.keys() == ours.keys() <= theirs.keys():
        return "failed"
    values = [value for seed in ours if (value := measure(ours[seed], theirs[seed])) is not None]
    if len(values) == len(ours):
        return values
    if not all(result.valid for result in (*ours.values(), *map(theirs.__getitem__, ours))):
        return "not valid"
    return "no recovery" if measure is RECOVERY else "unfinished"
