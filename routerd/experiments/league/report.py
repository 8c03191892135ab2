"""The league's tables in Markdown, and every run's figures as CSV."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from routerd.experiments.compare.estimate import Estimate
from routerd.experiments.compare.metrics import CONTROL, DELAY, DELIVERY, MAX_UTILISATION, TAIL, trending_runs
from routerd.experiments.compare.optimal_ratio import ABOUT_OPTIMAL
from routerd.experiments.compare.ranking import CLEARLY_LESS
from routerd.experiments.league import figures
from routerd.experiments.league.figures import Figures, Measure
from routerd.experiments.league.goals import verdicts
from routerd.experiments.league.league import League, Round
from routerd.experiments.report.output import to_csv
from routerd.observe.result.made_with import MADE_WITH

FILES = r"league\.(md|csv)"
_FLATTERED = "†"


def files(league: League) -> dict[str, bytes]:
    return {"league.md": as_markdown(league).encode(), "league.csv": to_csv(list(_runs(league)))}


def as_markdown(league: League) -> str:
    parts = [part for subject in league.subjects for part in _goals(league, subject)]
    parts += [part for round in league.rounds for part in _round(round)]
    parts += [ABOUT_OPTIMAL] * any("`optimal`" in part for part in parts)
    return "\n\n".join([*parts, f"Made with {MADE_WITH}.\n"])


def _goals(league: League, subject: str) -> Iterator[str]:
    rows = [
        [
            each.workload,
            str(each.networks),
            each.goal.what,
            f"{each.goal.sense} {each.goal.limit:g}",
            _number(each.measured, 3),
            each.network,
            each.word,
        ]
        for each in verdicts(league, subject)
    ]
    if rows:
        yield f"### Goals for {_code(subject)}"
        yield _table(["workload", "networks", "figure", "goal", "measured", "on", "verdict"], rows)


def _round(round: Round) -> Iterator[str]:
    workload, count = round.workload, len(round.seeds)
    seeds = f"{count} seeds where there is a 95% interval, else one" if count > 1 else "one seed"
    yardstick = _code(round.yardstick) + " with no fault" * workload.has_faults
    measures = {
        "delay": {f"Mean delay over that of {yardstick}": figures.DELAY},
        "delivery": {f"Points delivered beyond {yardstick}": figures.MORE_DELIVERED},
        "completion": {
            f"Mean completion time over that of {yardstick}": figures.COMPLETION,
            f"p99 completion time over that of {yardstick}": figures.COMPLETION_P99,
        },
    }[workload.measure]
    (title, main), *_ = measures.items()
    names = sorted(
        [*round.cells, round.yardstick], key=lambda name: _rank(Figures.of(round, name, main), main)
    )
    yield f"### {workload.title}"
    yield f"`{workload.name}`, {seeds}. {title}."
    summaries = [_summary(round, name, main) for name in names]
    yield _table(list(summaries[0]), [list(each.values()) for each in summaries])
    others = [name for name in names if name != round.yardstick]
    tables = []
    for title, measure in measures.items():
        if len(round.yardsticks) > 1 or measure is not main:
            rows = [[_code(name), *_by_network(round, name, measure)] for name in others]
            tables += [f"{title}, by network:", _table(["protocol", *round.yardsticks], rows)]
    yield from tables
    if any(_is_flattered(round, name, network) for name in others for network in round.yardsticks):
        yield f"{_FLATTERED} Loses over {100 * CLEARLY_LESS:g} points more than the yardstick: a flattered delay."


def _average(found: Figures, measure: Measure) -> Estimate | str:
    return found.mean() if measure is figures.MORE_DELIVERED else found.geometric_mean()


def _rank(found: Figures, measure: Measure) -> float:
    if isinstance(average := _average(found, measure), str):
        return math.inf
    return -average.mean if measure is figures.MORE_DELIVERED else average.mean


def _summary(round: Round, name: str, main: Measure) -> dict[str, str]:
    def worst(measure: Measure, decimals: int, higher_is_better: bool = False) -> str:
        return _number(Figures.of(round, name, measure).worst(higher_is_better)[0], decimals)

    found, of_delivery = Figures.of(round, name, main), main is figures.MORE_DELIVERED
    value, network = found.worst(of_delivery)
    flattered = any(_is_flattered(round, name, each) for each in round.yardsticks)
    row = {
        "protocol": _code(name),
        "mean" if of_delivery else "geometric mean": _number(_average(found, main), 3)
        + _FLATTERED * flattered,
        "worst": _number(value, 3),
        "on": network if name != round.yardstick else "",
        "p99, worst": worst(figures.COMPLETION_P99 if main is figures.COMPLETION else figures.DELAY_P99, 3),
        "least delivered (%)": worst(figures.DELIVERED, 2, higher_is_better=True),
        "busiest link, mean (%)": _number(Figures.of(round, name, figures.BUSIEST_LINK).mean(), 1),
        "most control (%)": worst(figures.CONTROL, 2),
    }
    if round.workload.name == "rivals":
        cells = round.cells.get(name, round.yardsticks).values()
        row["still trending on"] = str(sum(bool(trending_runs(cell)) for cell in cells))
    if round.workload.has_faults:
        row["slowest recovery (ms)"] = worst(figures.RECOVERY, 0) if name != round.yardstick else ""
    return row


def _by_network(round: Round, name: str, measure: Measure) -> list[str]:
    found = Figures.of(round, name, measure)
    return [
        _number(found.on(each), 3) + _FLATTERED * _is_flattered(round, name, each)
        for each in round.yardsticks
    ]


def _is_flattered(round: Round, name: str, network: str) -> bool:
    more = Figures.of(round, name, figures.MORE_DELIVERED).on(network)
    return round.workload.measure == "delay" and not isinstance(more, str) and more.mean < -100 * CLEARLY_LESS


def _number(value: Estimate | str, decimals: int) -> str:
    if isinstance(value, str):
        return value
    return format(value, f".{decimals - 1 if decimals == 3 and abs(value.mean) >= 2 else decimals}f")


def _code(name: str) -> str:
    """A user's label stays text, in one cell."""
    return "`" + re.sub(r"[`|\s]+", " ", name).strip() + "`"


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))


def _runs(league: League) -> Iterator[dict[str, object]]:
    for round in league.rounds:
        for name, cells in {round.yardstick: round.yardsticks, **round.cells}.items():
            for network, cell in cells.items():
                for seed, result in cell.results.items():
                    row = {
                        "workload": round.workload.name,
                        "network": network,
                        "protocol": name,
                        "seed": seed,
                    }
                    row |= {
                        each.key: each.of_run(cell, seed)
                        for each in (DELAY, TAIL, DELIVERY, MAX_UTILISATION, CONTROL)
                    }
                    if transfers := result.transfers:
                        row["transfers_started"], row["transfers_completed"] = (
                            transfers.started,
                            transfers.completed,
                        )
                        row["mean_completion_ms"] = transfers.completion_ms.mean
                        row["p99_completion_ms"] = transfers.completion_ms.p99
                    yield row | {"valid": result.valid, "cpu_s": result.host.cpu_s}
