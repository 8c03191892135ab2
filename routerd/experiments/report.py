"""A comparison's charts, report and CSV files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from routerd.experiments.charts import Chart, Panel, Series
from routerd.experiments.comparison import Cell, Comparison
from routerd.experiments.html_page import Page, versions
from routerd.experiments.output import chart_files, to_csv
from routerd.experiments.tables import CONTROL, DELAY, DELIVERY, RECOVERY, TAIL, Figure, Tables
from routerd.topology.write import to_yaml
from routerd.units import BIT_RATE, PACKET_RATE, SHARE, SIZE, TIME

CHART_FILES = r"(delay|overhead|recovery|classes)(-\d+)?\.(svg|pdf)"


def method(comparison: Comparison) -> str:
    seeds = comparison.seeds
    if len(seeds) == 1:
        return f"One run each in virtual time, with seed {seeds[0]}. Intervals need more --seeds."
    return (
        f"Means over seeds {seeds[0]} to {seeds[-1]} in virtual time, with 95% intervals by Student's t. "
        "For one seed, all contenders get the same traffic and faults."
    )


def files(comparison: Comparison, tables: Tables, command: str) -> dict[str, bytes]:
    topology = comparison.cells[0].plan.topology
    drawn = list(charts(tables))
    page = Page(f"{topology.name}: {', '.join(dict.fromkeys(map(tables.contender, tables.cells)))}")
    page.paragraph(f"{method(comparison)} Delay is that of delivered packets, so read it beside delivery.")
    if comparison.failures:
        page.heading("Runs that failed, and are left out")
        page.code("\n\n".join(comparison.failures))
    for heading, texts in (
        ("Runs that are not valid, whose delays are left out", comparison.problems),
        ("Notes", comparison.notes()),
    ):
        if texts:
            page.heading(heading)
            page.code("\n".join(texts))
    for chart in drawn:
        page.chart(chart)
    for title, *table in tables.texts():
        page.heading(title)
        page.table(*table)  # type: ignore[arg-type]
    for remark in tables.remarks():
        page.paragraph(remark)
    page.heading("How it was made")
    page.code(f"{comparison.names.within(command)}\n{versions()}")
    page.code(to_yaml(topology.written(comparison.names.of)), folded_under="The topology of the first run")
    return {
        "report.html": page.html(),
        "results.csv": to_csv(tables.runs()),
        "summary.csv": to_csv(tables.summary()),
        **chart_files(drawn),
    }


def charts(tables: Tables) -> Iterator[Chart]:
    """The first varied key is the x axis. Each setting of the others has its own charts."""
    groups: dict[tuple[tuple[str, str], ...], list[Cell]] = {}
    for cell in tables.cells:
        groups.setdefault(tuple(cell.setting.items())[1:], []).append(cell)
    kinds = {
        "delay": ("Mean delay beside delivery", [DELAY, DELIVERY]),
        "overhead": ("Tail delay and control traffic", [TAIL, CONTROL]),
        "recovery": ("Faults", [RECOVERY, tables.faults[-1]] if tables.faults else []),
        "classes": ("Each class", [pair[n] for n in (0, 1) for pair in list(tables.classes.values())[:6]]),
    }
    for number, (rest, cells) in enumerate(groups.items(), 1):
        x_label, xs = _x_axis(cells)
        where = "".join(f", {key} = {value}" for key, value in rest)
        for name, (caption, figures) in kinds.items():
            if figures:
                panels = [Panel(figure.heading, _series(tables, figure, cells, xs)) for figure in figures]
                yield Chart(f"{name}-{number}" if rest else name, f"{caption}{where}.", x_label, panels)


def _series(
    tables: Tables, figure: Figure, cells: list[Cell], xs: Sequence[float | str] | None
) -> dict[str, Series]:
    series: dict[str, Any] = {}
    for index, cell in enumerate(cells):
        name = tables.contender(cell)
        series.setdefault(name if xs else "", {})[xs[index] if xs else name] = figure.of_cell(cell)
    return series


def _x_axis(cells: list[Cell]) -> tuple[str, Sequence[float | str] | None]:
    if not cells[0].setting:
        return "", None
    key = next(iter(cells[0].setting))
    texts = [cell.setting[key] for cell in cells]
    with suppress(ValueError):
        return key, [float(text) for text in texts]
    for measure in (TIME, BIT_RATE, PACKET_RATE, SIZE, SHARE):
        with suppress(ValueError):
            values = [measure.parse(text) for text in texts]
            unit = measure.format(max(values)).lstrip("0123456789.")
            return f"{key} ({unit})", [value / float(measure.factors[unit]) for value in values]
    return key, texts
