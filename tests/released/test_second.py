"""Topology files, saved runs, learned states and programs of the second release keep working."""

import json
import runpy
from pathlib import Path

import pytest
import routerd
from routerd.watch.replay.document import replay_document

from tests.released.test_released import part_of

HERE = Path(__file__).parent / "second"
RUNS = pytest.mark.parametrize("saved", sorted((HERE / "saved").iterdir()), ids=lambda path: path.name)


def saved_result(folder):
    return json.loads((folder / "result.json").read_text())


@RUNS
def test_a_saved_result_opens_whole(saved):
    then = saved_result(saved)
    assert part_of(routerd.Result.model_validate(then).model_dump(mode="json"), then) == then


@RUNS
def test_a_saved_run_replays_whole(saved):
    run, then = replay_document([saved])["runs"][0], saved_result(saved)
    assert not run["notes"] and all(run["samples"][:6]) and run["routes"]
    assert run["outcome"]["packets"]["sent"] == then["packets"]["sent"]
    assert {(each["at_s"], each["what"]) for each in then["events"]} <= {
        (e.at_s, e.what) for e in run["events"]
    }


def test_a_saved_run_of_learners_carries_the_same_traffic():
    """`tide` now routes by other rules, as the changelog says."""
    then = saved_result(HERE / "saved/learners")
    now = routerd.simulate(routerd.load(HERE / "saved/learners/topology.yaml")).model_dump(mode="json")
    for key in ("sent", "delivered", "dropped"):
        assert part_of(now["packets"][key], then["packets"][key]) == then["packets"][key]
    assert now["delay_ms"]["mean"] == pytest.approx(then["delay_ms"]["mean"], rel=0.05)


def test_a_saved_run_of_tcp_has_the_same_transfers():
    """After a loss its hosts now take a little time, as the changelog says."""
    then, now = (
        saved_result(HERE / "saved/tcp"),
        routerd.simulate(routerd.load(HERE / "saved/tcp/topology.yaml")),
    )
    assert now.transfers.completed == then["transfers"]["completed"] > 10
    assert now.flows["bulk"].goodput_bps == pytest.approx(then["flows"]["bulk"]["goodput_bps"], rel=0.1)


@pytest.mark.parametrize(
    ("protocol", "state"),
    [
        ("tide", "saved/learners/learned.msgpack"),
        *((each, f"learned/{each}.msgpack") for each in ("halo", "cpn", "kocra")),
    ],
)
def test_a_learned_state_starts_a_run(protocol, state):
    """The direct link is too slow for the traffic, so the state must send some of it the long way."""
    scenario = routerd.load(HERE / "saved/learners/topology.yaml", events=[], duration="3s", scheduler="fifo")
    frozen = {"name": protocol, "start_from": str(HERE / state), "learn": False}
    result = routerd.simulate(scenario.changed(protocol=frozen))
    assert result.packets.delivered_share > 0.9 and result.stretch > 1


@pytest.mark.parametrize("file", sorted((HERE / "topologies").iterdir()), ids=lambda path: path.stem)
def test_a_topology_file_runs(file):
    result = routerd.simulate(routerd.load(file, duration="3s", warmup="1s"))
    assert result.valid and result.packets.delivered_share > 0.8


@pytest.mark.parametrize("file", sorted((HERE / "programs").glob("*.py")), ids=lambda path: path.stem)
def test_a_program_of_its_manual_runs(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(file))
    assert (names.get("result") or names["frozen"]).packets.delivered > 0
