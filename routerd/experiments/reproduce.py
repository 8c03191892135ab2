"""Sets the papers' claims beside our measurements."""

from collections.abc import Mapping
from importlib import import_module
from pkgutil import iter_modules

from routerd.errors import InputError, unknown
from routerd.experiments import papers
from routerd.experiments.findings import Findings
from routerd.experiments.html_page import Page, versions
from routerd.experiments.output import chart_files, to_csv
from routerd.experiments.replications import ScenarioRunner


def paper_names(chosen: str | None) -> list[str]:
    names = [module.name for module in iter_modules(papers.__path__)]
    if chosen is not None and chosen not in names:
        raise InputError(unknown("paper", chosen, names))
    return [chosen] if chosen else names


def reproduce(name: str, runner: ScenarioRunner) -> Findings:
    findings: Findings = import_module(f"{papers.__name__}.{name}").reproduce(runner)
    return findings


def files(name: str, findings: Findings, command: str) -> Mapping[str, bytes]:
    page = Page(f"Reproducing {name}")
    page.paragraph(
        f"{findings.source}. {findings.method} Intervals are 95%, over seeds. "
        "A part of a claim holds or fails only if its whole interval does."
    )
    rows = [{"claim": c.says, "measured": c.measured, "verdict": c.verdict.value} for c in findings.claims]
    page.table(list(rows[0]), [list(row.values()) for row in rows], left=3)
    for chart in findings.charts:
        page.chart(chart)
    page.code(f"{command}\n{versions()}")
    return {
        f"{name}.html": page.html(),
        f"{name}.csv": to_csv(rows),
        **chart_files(findings.charts, f"{name}-"),
    }
