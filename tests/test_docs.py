"""The manual's examples, run as they stand."""

import os
import re
from pathlib import Path

import pytest

from routerd import InputError
from tests.support.shell import VALID_OR_BUSY
from tests.support.virtual import run

TOP = Path(__file__).parents[1]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (TOP / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_example_topology_meets_its_own_expectations(shell):
    (shell.folder / "net.yaml").write_text(example("topology.md", "yaml"))
    assert shell.json("sim", "net.yaml")["classes"]["voice"]["met"]


def test_the_example_learner_learns(tmp_path):
    (tmp_path / "mine.py").write_text(example("plug-ins.md", "python"))
    links = [{"between": [0, 3], "rate": "300kbps"}, [0, 1], [1, 2], [2, 3]]
    network = {"routers": 4, "links": links, "traffic": [{"from": 0, "to": 3, "rate": "50pps"}]}
    learned, shortest = (run(protocol=name, **network) for name in (f"{tmp_path}/mine.py:Learner", "static"))
    assert learned.packets.delivered_share == 1
    assert learned.delay_ms.p50 == pytest.approx(3 * 1.41, abs=0.1)
    assert shortest.delay_ms.p50 > 14


def test_the_example_learner_runs_live_and_is_saved_with_its_run(shell):
    (shell.folder / "mine.py").write_text(example("plug-ins.md", "python"))
    choice = ("--protocol", "mine.py:Learner")
    assert "mine.py" in shell.json("check", "ring", *choice)["notes"][0]
    live = shell.json("up", "ring", *choice, "--duration", "2s", "--out", "run", status=VALID_OR_BUSY)
    assert live["control"]["kinds"]["estimate"] > 0
    (shell.folder / "mine.py").unlink()
    assert shell.json("sim", "run/topology.yaml")["packets"]["sent"] == live["packets"]["sent"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import nowhere", "fails to import, on line 1: ModuleNotFoundError"),
        ("\nclass Mine(", "fails to import, on line 2: SyntaxError"),
        ("from routerd.protocols.spf import Spf\nclass Mien(Spf): ...", "Did you mean 'Mien'?"),
        ("class Mine: ...", "Derive it from routerd.api.Protocol"),
        ("from routerd.api import Protocol\nclass Mine(Protocol): ...", "Define route"),
    ],
)
def test_a_broken_plug_in_is_bad_input(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=re.escape(words)):
        run(protocol=f"{tmp_path}/mine.py:Mine", routers=2)


def test_a_package_can_offer_a_protocol_by_name(shell):
    package = shell.folder / "site/mine-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[routerd.protocols]\nlearner = mine:Learner\n")
    (package.parent / "mine.py").write_text(example("plug-ins.md", "python"))
    shell.environment["PYTHONPATH"] = os.pathsep.join([str(package.parent), str(TOP)])
    assert shell.json("sim", "ring", "--protocol", "learner", "--duration", "1s")["control"]["kinds"][
        "estimate"
    ]


def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example("experiments.md", "python"), names)
    assert len(names["compared"].runs) == 8
    assert not names["compared"].failures


@pytest.mark.parametrize(
    "page", [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
