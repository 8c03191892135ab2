import csv
from statistics import geometric_mean

import pytest
from scipy import stats

import routerd
from routerd.experiments.league import figures
from routerd.experiments.league.figures import Figures
from routerd.experiments.league.goals import verdicts
from routerd.experiments.league.league import League, Selection
from routerd.experiments.league.networks import REPORTED, TUNING
from routerd.experiments.league.report import as_markdown
from routerd.experiments.league.workloads import workloads
from routerd.experiments.runner.batch import BatchRunner
from routerd.experiments.runner.job import Outcome
from tests.support.virtual import RUN_A_MODEL


def test_every_family_is_reported_on_a_network_that_is_not_for_tuning():
    reported, tuning = ({str(each.make()["links"]) for each in group} for group in (REPORTED, TUNING))
    assert len(reported) == len(REPORTED)
    assert not reported & tuning


def test_every_workload_and_contender_can_be_planned(tmp_path):
    (day := tmp_path / "day.txt").write_text(("1 " * 144 + "\n") * 2)
    names = [each.name for each in workloads(day)]
    league = League(Selection(names, ["abilene", "leaf-spine"], day=day))
    assert [round.workload.name for round in league.rounds] == names
    assert all(
        cells for round in league.rounds for name, cells in round.cells.items() if name not in RUN_A_MODEL
    )
    (cut,) = (round for round in league.rounds if round.workload.has_faults)
    assert cut.cells["ecmp"]["abilene"].plan.topology.events
    assert not cut.yardsticks["abilene"].plan.topology.events


def played(change):
    """tide and optimal on two networks, with results that `change(result, protocol, network, seed)` makes up."""
    real = routerd.simulate(routerd.load("ring", protocol="static", duration="200ms"))

    def runner(jobs):
        for index, job in enumerate(jobs):
            written, result = job.plan.topology, real.model_copy(deep=True)
            protocol = written["protocol"]
            name = protocol if isinstance(protocol, str) else protocol["name"]
            result.packets.sent = result.packets.delivered = 1000
            result.delay_ms.mean = 10.0 * written["seed"]
            if name == "tide":
                change(result, written["name"], written["seed"])
            yield index, Outcome(result=result)

    league = League(Selection(["load-0.8"], ["ring", "full-mesh"], ["tide"]))
    league.run(BatchRunner(runner))
    return league


def test_ratios_are_paired_by_seed_and_the_worst_network_decides_a_goal():
    ratios = {"ring-9": [0.7, 0.8, 0.75], "mesh-8": [1.1, 1.11, 1.12]}

    def change(result, network, seed):
        result.delay_ms.mean *= ratios[network][seed - 1]

    league = played(change)
    means = list(map(geometric_mean, zip(*ratios.values(), strict=True)))
    found = Figures.of(league.rounds[0], "tide", figures.DELAY).geometric_mean()
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())
    worst, mean, *others = verdicts(league, "tide")
    assert (worst.network, worst.word, mean.word) == ("mesh-8", "missed", "met, within the interval")
    assert [each.word for each in others] == ["met", "met"]
    assert "known in advance" in as_markdown(league)  # what optimal is


def test_losses_are_marked_and_a_run_that_is_not_valid_gives_no_mean():
    def lose(result, network, seed):
        result.packets.delivered -= 20 * (network == "ring-9")

    def spoil(result, network, seed):
        result.valid = (network, seed) != ("ring-9", 2)

    assert "| `tide` | 1.000 ± 0.000† | 1.000 ± 0.000 |\n" in as_markdown(played(lose))
    assert "| `tide` | not valid | not valid | ring-9 |" in as_markdown(played(spoil))


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        (Selection(workloads=["burst"]), "Did you mean 'bursts'"),
        (Selection(networks=["polska"]), "unknown network"),
        (Selection(workloads=["day"]), "needs --day"),
        (Selection(["tcp"], ["ring"]), "runs only on"),
        (Selection(only=["none"]), "no contender"),
        (Selection(["tcp"], only=["ecmp"]), "unknown contender"),
        (Selection(["bursts"], ["ring"], added=[{"name": "spf", "label": "tide"}]), "two contenders"),
    ],
)
def test_a_bad_selection_is_refused(selection, words):
    with pytest.raises(routerd.InputError, match=words):
        League(selection)


@pytest.mark.slow
def test_the_command_takes_a_plug_in_and_resumes(shell):
    (shell.folder / "mine.py").write_text("from routerd.api import Static\nclass Mine(Static): ...\n")
    chosen = "--workload load-0.3 --network ring --seeds 1 --only none --protocol mine.py:Mine"
    first, again = (shell.run("league", "--out", "out", *chosen.split()) for _ in range(2))
    assert first.stdout == again.stdout == (shell.folder / "out/league.md").read_text()
    assert "2 finished runs" in again.stderr
    rows = csv.DictReader((shell.folder / "out/league.csv").read_text().splitlines())
    best, mine = (float(row["mean_delay_ms"]) for row in rows)
    assert f"| `mine.py:Mine` | {mine / best:.3f} |" in first.stdout
    assert mine == pytest.approx(best, rel=0.01)  # an odd ring has one shortest path for each pair
