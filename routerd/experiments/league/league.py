"""Workloads x networks x contenders x seeds: each is checked as `compare` checks it, and all run as one batch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from routerd.experiments.compare.comparison import MAX_RUNS, Cell, Comparison, label_of
from routerd.experiments.league.contenders import SUBJECT, Contender, with_chosen_options
from routerd.experiments.league.networks import REPORTED, TUNING, Network
from routerd.experiments.league.workloads import Workload, workloads
from routerd.experiments.runner.batch import BatchRunner
from routerd.support.errors import InputError, unknown
from routerd.topology.load.scenario import Scenario


@dataclass(frozen=True)
class Selection:
    """An empty list means all."""

    workloads: Sequence[str] = ()
    networks: Sequence[str] = ()
    """Or families."""
    only: Sequence[str] = ()
    """Of the league's own contenders."""
    added: Sequence[Contender] = ()
    seeds: int | None = None
    day: Path | None = None
    tuning: bool = False
    full: bool = False


@dataclass(frozen=True)
class Round:
    """One workload, on each of its networks."""

    workload: Workload
    seeds: range
    yardsticks: dict[str, Cell] = field(default_factory=dict)
    """By network."""
    cells: dict[str, dict[str, Cell]] = field(default_factory=dict)
    """By contender and network. A network that the contender does not fit is left out."""

    @property
    def yardstick(self) -> str:
        return _name(self.workload.yardstick)


class League:
    def __init__(self, selection: Selection) -> None:
        """Checks every run, and runs nothing."""
        self.rounds: list[Round] = []
        self.subjects = dict.fromkeys([SUBJECT])
        """Those that are held to the goals."""
        self.notes: list[str] = []
        self._selection = selection
        self._comparisons: list[tuple[str, Comparison]] = []
        networks = _chosen_networks(selection)
        for workload in _chosen_workloads(selection):
            usual = () if selection.full or selection.networks else workload.usually_on
            if fitting := [each for each in networks if _is_among(each, workload.only_on or usual)]:
                self._add_round(workload, fitting)
            elif selection.workloads:
                raise InputError(f"--workload {workload.name} runs only on {', '.join(workload.only_on)}.")
        if not self.rounds:
            raise InputError("nothing to run: these contenders have no workload on these networks.")
        if not selection.day and not selection.workloads and not selection.tuning:
            self.notes.append("The Abilene day is left out, as it needs --day FILE.")
        if sum(len(each.seeds) for _, each in self._comparisons) > MAX_RUNS:
            raise InputError(f"a league has at most {MAX_RUNS:,} runs. Use fewer seeds.")

    def _add_round(self, workload: Workload, networks: Sequence[Network]) -> None:
        only, round = (
            self._selection.only,
            Round(workload, range(1, 1 + (self._selection.seeds or workload.seeds))),
        )
        own = [each for each in workload.contenders if not only or _protocol(each) in only]
        if not own and not self._selection.added:
            return
        self.rounds.append(round)
        self.subjects |= {_name(each): None for each in own if each in self._selection.added}
        for network in networks:
            scenario = workload.scenario(network)
            undisturbed = scenario.changed(events=[]) if workload.has_faults else scenario
            round.yardsticks[network.name] = self._cell(round, network, undisturbed, workload.yardstick)
            for contender in (each for each in own if each != workload.yardstick):
                cells = round.cells.setdefault(_name(contender), {})
                try:
                    cells[network.name] = self._cell(round, network, scenario, contender)
                except InputError as error:  # such as a trained model that needs a package which is missing
                    if _protocol(contender) == SUBJECT:
                        raise
                    if (
                        note := f"{_name(contender)} is left out where it cannot run: {error}"
                    ) not in self.notes:
                        self.notes.append(note)
            for contender in (
                each for each in self._selection.added if each not in (*own, workload.yardstick)
            ):
                cell = self._cell(round, network, scenario, contender)
                cells = round.cells.setdefault(name := cell.short_names[0], {})
                if cells.setdefault(network.name, cell) is not cell or name == round.yardstick:
                    raise InputError(
                        f"--protocol: two contenders are called {name!r}. Give each its own label."
                    )
                self.subjects[name] = None

    def _cell(self, round: Round, network: Network, scenario: Scenario, contender: Contender) -> Cell:
        asked = self._selection
        in_full = asked.full or asked.seeds or round.workload.rivals_in_full
        in_full = in_full or contender in (SUBJECT, round.workload.yardstick, *asked.added)
        seeds = len(round.seeds) if in_full else 1
        comparison = Comparison.of(scenario, [with_chosen_options(contender)], [], {}, seeds)
        self._comparisons.append((f"{round.workload.name}, {network.name}", comparison))
        return comparison.cells[0]

    def run(self, batch: BatchRunner) -> None:
        runs = [(each, seed) for _, each in self._comparisons for seed in each.seeds]
        jobs = [each.cells[0].job(seed) for each, seed in runs]
        for (comparison, seed), outcome in zip(runs, batch.run(jobs), strict=True):
            outcome.error = outcome.error and comparison.names.within(outcome.error)
            comparison.cells[0].outcomes[seed] = outcome

    @property
    def failures(self) -> list[str]:
        return [f"{where}: {text}" for where, each in self._comparisons for text in each.failures]

    @property
    def problems(self) -> list[str]:
        """Why runs that reached their end are not valid."""
        return [
            f"{where}, {each.cells[0].short_names[0]}: {text}"
            for where, each in self._comparisons
            for text in each.problems
        ]


def _protocol(contender: Contender) -> str:
    return contender if isinstance(contender, str) else str(contender["name"])


def _name(contender: Contender) -> str:
    return (
        str(contender["label"])
        if isinstance(contender, dict) and "label" in contender
        else label_of(contender)
    )


def _is_among(network: Network, names: Collection[str]) -> bool:
    return not names or network.name in names or network.family in names


def _check(noun: str, asked: Sequence[str], known: Collection[str]) -> None:
    for name in asked:
        if name not in known:
            raise InputError(unknown(noun, name, known))


def _chosen_networks(selection: Selection) -> list[Network]:
    networks = TUNING if selection.tuning else REPORTED
    known = dict.fromkeys(name for each in networks for name in (each.name, each.family))
    _check("network or family", selection.networks, known)
    return [each for each in networks if _is_among(each, selection.networks)]


def _chosen_workloads(selection: Selection) -> list[Workload]:
    known = {each.name: each for each in workloads(selection.day)}
    _check("workload", selection.workloads, known)
    if "day" in selection.workloads and not selection.day:
        raise InputError("--workload day needs --day FILE, with Abilene's 288 traffic matrices.")
    chosen = [each for name, each in known.items() if name in selection.workloads]
    chosen = chosen or [each for each in known.values() if each.by_default]
    own = dict.fromkeys(_protocol(each) for workload in chosen for each in workload.contenders)
    _check("contender", selection.only, [*own, "none"])
    if set(selection.only) == {"none"} and not selection.added:
        raise InputError("--only none leaves no contender. Add one with --protocol.")
    return chosen
