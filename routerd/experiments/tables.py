"""A comparison's figures: a row for each run, and a row for each cell with intervals over its seeds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from routerd.experiments.comparison import Cell, Comparison
from routerd.experiments.estimate import Estimate
from routerd.experiments.overload import is_overloaded
from routerd.observe.result import Damage, EventResult, Result
from routerd.router.packet import Drop

Row = dict[str, object]

_CLEARLY_LESS = 0.005  # of the packets sent. Those that are lost would have been among the slowest.
_NO_RATIO = {
    "overloaded": "the traffic is as much as any routing can carry, or more, so delay tells only of queue lengths.",
    "optimal overflows": "optimal loses packets to full queues, so its delay is no yardstick.",
    "delivers less": "a delay that leaves out more lost packets than optimal's is not set against it.",
    "delivers more": "optimal's delay leaves out more lost packets, so it is no yardstick.",
}


@dataclass(frozen=True)
class Figure:
    """One measure of a run. Some need another contender's run with the same seed."""

    key: str
    heading: str
    digits: str
    of_run: Callable[[Cell, int], float | None]
    why_blank: Callable[[Cell], str] = lambda cell: "-"

    def of_cell(self, cell: Cell) -> Estimate | None:
        """None unless every finished run has it: leaving out the runs that never recovered would flatter."""
        values = [self.of_run(cell, seed) for seed in cell.results]
        return (
            Estimate.of(value for value in values if value is not None)
            if values and None not in values
            else None
        )


def _percent(share: float | None) -> float | None:
    return None if share is None else 100 * share


def _plain(key: str, heading: str, digits: str, measure: Callable[[Result], float | None]) -> Figure:
    return Figure(key, heading, digits, lambda cell, seed: measure(cell.results[seed]))


def _delay(key: str, heading: str, digits: str, measure: Callable[[Result], float | None]) -> Figure:
    """A run that is not valid lacks its slowest packets, so it has no delay to show."""
    figure = _plain(key, heading, digits, lambda result: measure(result) if result.valid else None)
    return replace(figure, why_blank=lambda cell: _not_valid(cell) or "-")


def _not_valid(*cells: Cell) -> str:
    return "" if all(result.valid for cell in cells for result in cell.results.values()) else "not valid"


def _damages(result: Result) -> list[EventResult | Damage]:
    return [*result.events, *(event.after_repair for event in result.events if event.after_repair)]


def _slowest_recovery(result: Result) -> float | None:
    times = [each.recovery_ms for each in _damages(result)]
    return None if None in times else max((time for time in times if time is not None), default=None)


def _lost_to_faults(result: Result) -> int:
    """Faults and repairs of one instant share their figure, which counts once."""
    lost: dict[float | None, int] = {}
    for event in result.events:
        for time, damage in ((event.at_s, event), (event.repaired_at_s, event.after_repair)):
            lost[time] = max(lost.get(time, 0), damage.lost if damage else 0)
    return sum(lost.values())


def _count(result: Result, outcome: str) -> int:
    return sum(each.outcome == outcome for each in _damages(result))


def _why_no_recovery(cell: Cell) -> str:
    for outcome, word in (("not_recovered", "never"), ("unknown", "unknown")):
        if any(_count(result, outcome) for result in cell.results.values()):
            return word
    return "-"


DELAY = _delay("mean_delay_ms", "mean delay (ms)", ",.2f", lambda result: result.delay_ms.mean)
DELIVERY = _plain(
    "delivered_percent", "delivered (%)", ".2f", lambda result: _percent(result.packets.delivered_share)
)
TAIL = _delay("p99_delay_ms", "p99 delay (ms)", ",.1f", lambda result: result.delay_ms.p99)
CONTROL = _plain(
    "control_percent", "control (% of capacity)", ".2f", lambda result: 100 * result.control.link_share
)
RECOVERY = replace(
    _plain("slowest_recovery_ms", "slowest recovery (ms)", ",.0f", _slowest_recovery),
    why_blank=_why_no_recovery,
)
_FAULTS = [
    RECOVERY,
    _plain(
        "unrecovered_events", "events not recovered", ".1f", lambda result: _count(result, "not_recovered")
    ),
    _plain("unknown_events", "events unknown", ".1f", lambda result: _count(result, "unknown")),
    _plain("lost_to_faults", "lost to faults", ",.0f", _lost_to_faults),
]


class Tables:
    def __init__(self, comparison: Comparison) -> None:
        self.cells = comparison.cells
        self._overloaded = cache(is_overloaded)
        self._by_setting: dict[tuple[str, ...], list[Cell]] = {}
        for cell in self.cells:
            self._by_setting.setdefault(tuple(cell.setting.values()), []).append(cell)
        results = [result for cell in self.cells for result in cell.results.values()]
        self.main = [DELAY, DELIVERY, TAIL, CONTROL]
        self._no_ratio: dict[int, str] = {}
        """By the id of a cell: why its delay cannot be set against that of `optimal`, if so."""
        self._optimals = {_but_for_protocol(cell): cell for cell in self.cells if _is_optimal(cell)}
        if self._optimals:
            self._no_ratio = {id(cell): self._why_no_ratio(cell) for cell in self.cells}
            self.main.append(
                Figure(
                    "delay_over_optimal",
                    "delay / optimal",
                    ".3f",
                    self._over_optimal,
                    lambda cell: self._no_ratio[id(cell)] or "-",
                )
            )
        if any(result.expect for result in results):
            self.main.append(
                _plain("expect_met_percent", "expect met (%)", ".0f", lambda r: 100 * (not r.exit_status))
            )
        self.faults = _FAULTS if any(result.events for result in results) else []
        classes = list(dict.fromkeys(name for result in results for name in result.classes))
        self.classes = {name: _of_class(name) for name in classes} if len(classes) > 1 else {}
        self.paired = [
            Figure(
                "delay_difference_ms",
                "mean delay (ms)",
                "+,.2f",
                self._difference(DELAY),
                lambda cell: _not_valid(cell, self.baseline(cell)) or "-",
            ),
            Figure("delivered_difference_points", "delivered (points)", "+.2f", self._difference(DELIVERY)),
        ]
        self.paired = self.paired if len(self.cells) > len(self._by_setting) else []

    def contender(self, cell: Cell) -> str:
        if len({each.scheduler for each in self.cells}) == 1:
            return cell.protocol
        return (
            cell.scheduler
            if len({each.protocol for each in self.cells}) == 1
            else f"{cell.protocol} + {cell.scheduler}"
        )

    def baseline(self, cell: Cell) -> Cell:
        return self._by_setting[tuple(cell.setting.values())][0]

    def runs(self) -> list[Row]:
        rows = []
        for cell in self.cells:
            results = cell.results
            for seed, outcome in cell.outcomes.items():
                row = _names(cell) | {"seed": seed}
                if seed in results:
                    row |= {figure.key: figure.of_run(cell, seed) for figure in self._figures()}
                    row |= self._ratio_column(cell)
                    row |= {"valid": results[seed].valid, "problems": " ".join(results[seed].problems)}
                    packets = results[seed].packets
                    row |= packets.model_dump(exclude={"dropped"})
                    row |= {f"dropped_{reason}": number for reason, number in packets.dropped.items()}
                rows.append(row | {"error": (outcome.error or "").partition("\n")[0]})
        return rows

    def summary(self) -> list[Row]:
        rows = []
        for cell in self.cells:
            row = _names(cell) | {"runs": len(cell.results)}
            for figure in self._figures():
                found = figure.of_cell(cell)
                row |= {figure.key: found and found.mean, f"{figure.key}_ci95": found and found.margin}
            invalid = sum(not result.valid for result in cell.results.values())
            rows.append(row | self._ratio_column(cell) | {"invalid_runs": invalid})
        return rows

    def texts(self) -> Iterator[tuple[str, list[str], list[list[str]], int]]:
        """For people: each table's title, heading, rows and number of text columns."""
        names = [*self.cells[0].setting, "contender"]
        others = [cell for cell in self.cells if self.baseline(cell) is not cell]
        for title, figures, cells in (
            ("Delay and delivery", self.main, self.cells),
            (f"Differences from {self.contender(self.cells[0])}, paired by seed", self.paired, others),
            ("Faults", self.faults, self.cells),
            ("Classes", [figure for pair in self.classes.values() for figure in pair], self.cells),
        ):
            if figures:
                rows = [
                    [*cell.setting.values(), self.contender(cell), *(_text(f, cell) for f in figures)]
                    for cell in cells
                ]
                yield title, [*names, *(figure.heading for figure in figures)], rows, len(names)

    def _figures(self) -> list[Figure]:
        return [
            *self.main,
            *self.paired,
            *self.faults,
            *(each for pair in self.classes.values() for each in pair),
        ]

    def remarks(self) -> list[str]:
        """What the words in place of a ratio mean."""
        return [f"{word}: {text}" for word, text in _NO_RATIO.items() if word in self._no_ratio.values()]

    def _ratio_column(self, cell: Cell) -> Row:
        return {"why_no_ratio": self._no_ratio[id(cell)]} if self._no_ratio else {}

    def _optimal(self, cell: Cell) -> Cell | None:
        return self._optimals.get(_but_for_protocol(cell))

    def _why_no_ratio(self, cell: Cell) -> str:
        if not (optimal := self._optimal(cell)):
            return ""
        seeds = cell.results.keys() & optimal.results.keys()
        ours, best = ([each.results[seed].packets for seed in seeds] for each in (cell, optimal))
        margin = _CLEARLY_LESS * sum(packets.sent for packets in best)
        if self._overloaded(optimal.plan):
            return "overloaded"
        if word := _not_valid(cell, optimal):
            return word
        if sum(packets.dropped[Drop.QUEUE] for packets in best) > margin:
            return "optimal overflows"
        lead = sum(packets.delivered for packets in ours) - sum(packets.delivered for packets in best)
        return "delivers less" if lead < -margin else "delivers more" if lead > margin else ""

    def _over_optimal(self, cell: Cell, seed: int) -> float | None:
        if self._no_ratio[id(cell)] or not (optimal := self._optimal(cell)):
            return None
        ours, best = _both(DELAY, cell, optimal, seed)
        return ours / best if ours is not None and best else None

    def _difference(self, figure: Figure) -> Callable[[Cell, int], float | None]:
        def of_run(cell: Cell, seed: int) -> float | None:
            ours, theirs = _both(figure, cell, self.baseline(cell), seed)
            return None if ours is None or theirs is None else ours - theirs

        return of_run


def _is_optimal(cell: Cell) -> bool:
    return cell.plan.topology.protocol.name == "optimal"


def _but_for_protocol(cell: Cell) -> tuple[str, ...]:
    return cell.scheduler, *(value for key, value in cell.setting.items() if key != "protocol.name")


def _both(figure: Figure, cell: Cell, other: Cell, seed: int) -> tuple[float | None, float | None]:
    return figure.of_run(cell, seed), figure.of_run(other, seed) if seed in other.results else None


def _of_class(name: str) -> tuple[Figure, Figure]:
    def delay(result: Result) -> float | None:
        return result.classes[name].delay_ms.mean if name in result.classes else None

    def delivery(result: Result) -> float | None:
        return _percent(result.classes[name].packets.delivered_share) if name in result.classes else None

    return (
        _delay(f"class_{name}_mean_delay_ms", f"{name}: delay (ms)", ",.2f", delay),
        _plain(f"class_{name}_delivered_percent", f"{name}: delivered (%)", ".2f", delivery),
    )


def _names(cell: Cell) -> Row:
    return {"protocol": cell.protocol, "scheduler": cell.scheduler, **cell.setting}


def _text(figure: Figure, cell: Cell) -> str:
    if found := figure.of_cell(cell):
        partial = len(cell.results) < len(cell.outcomes) and figure is DELAY
        return format(found, figure.digits) + (f" ({len(cell.results)} runs)" if partial else "")
    return "failed" if not cell.results else figure.why_blank(cell)
