"""The manual's examples, run as they stand."""

import os
import re
from pathlib import Path

import pytest

import routerd
from routerd import InputError, api
from tests import reference_tables
from tests.support.shell import VALID_OR_BUSY
from tests.support.virtual import run

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted(TOP.glob("docs/**/*.md"))]


def example(page, language, holding=""):
    blocks = re.findall(rf"```{language}\n(.*?)```", (TOP / "docs" / page).read_text(), re.DOTALL)
    return next(block for block in blocks if holding in block)


def names_after(page, holding=""):
    exec(example(page, "python", holding), names := {})
    return names


def plug_in(name):
    return names_after("guide/plug-ins.md", f"class {name}(")[name]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(target, origin):
    path, _, anchor = target.partition("#")
    page = origin.parent / path if path else origin
    return page.exists() and (not anchor or anchor in anchors(page))


def links(page):
    return re.findall(r"\]\((?!http)([^)]+)\)", prose(page))


@pytest.mark.slow
def test_the_example_topology_meets_its_own_expectations(shell):
    (shell.folder / "net.yaml").write_text(example("reference/topology.md", "yaml"))
    assert shell.json("sim", "net.yaml")["classes"]["voice"]["met"]


def test_the_example_with_the_compiled_parts_delivers():
    links, traffic = [[0, 1], [1, 3], [0, 2], [2, 3]], [{"from": 0, "to": 3, "rate": "50pps"}]
    scenario = routerd.build(routers=4, links=links, traffic=traffic, protocol=plug_in("ShortWaits"))
    assert routerd.simulate(scenario.changed(warmup="1s", duration="2s")).packets.delivered_share == 1


def test_the_example_learner_learns(tmp_path):
    (tmp_path / "mine.py").write_text(example("guide/plug-ins.md", "python"))
    links = [{"between": [0, 3], "rate": "300kbps"}, [0, 1], [1, 2], [2, 3]]
    network = {"routers": 4, "links": links, "traffic": [{"from": 0, "to": 3, "rate": "50pps"}]}
    learned, shortest = (run(protocol=name, **network) for name in (f"{tmp_path}/mine.py:Learner", "static"))
    assert learned.packets.delivered_share == 1
    assert learned.delay_ms.p50 == pytest.approx(3 * 1.41, abs=0.1)
    assert shortest.delay_ms.p50 > 14


@pytest.mark.slow
def test_the_example_learner_runs_live_and_is_saved_with_its_run(shell):
    (shell.folder / "mine.py").write_text(example("guide/plug-ins.md", "python"))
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
        ("from routerd.protocols.linkstate.spf import Spf\nclass Mien(Spf): ...", "Did you mean 'Mien'?"),
        ("class Mine: ...", "Derive it from routerd.api.Protocol"),
        ("from routerd.api import Protocol\nclass Mine(Protocol): ...", "Define route"),
    ],
)
def test_a_broken_plug_in_is_bad_input(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=re.escape(words)):
        run(protocol=f"{tmp_path}/mine.py:Mine", routers=2)


@pytest.mark.slow
def test_a_package_can_offer_a_protocol_by_name(shell):
    package = shell.folder / "site/mine-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[routerd.protocols]\nlearner = mine:Learner\n")
    (package.parent / "mine.py").write_text(example("guide/plug-ins.md", "python"))
    shell.environment["PYTHONPATH"] = os.pathsep.join([str(package.parent), str(TOP)])
    assert shell.json("sim", "ring", "--protocol", "learner", "--duration", "1s")["control"]["kinds"][
        "estimate"
    ]


def test_the_example_of_a_table_runs():
    names = {}
    exec(example("guide/measurements.md", "python"), names)
    assert sum(names["pairs"]["sent"]) == names["result"].packets.sent


@pytest.mark.slow
def test_the_satellite_example_draws_no_delay_below_that_of_light(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    delays = names_after("guide/satellites.md")["timeline"]["mean_delay_ms"]
    assert min(delays) > 9560 / 299.792  # the great circle in km
    assert (tmp_path / "london-tokyo.pdf").exists()


def test_the_tcp_examples_run_and_vegas_keeps_the_queue_short(tmp_path):
    (tmp_path / "net.yaml").write_text(example("reference/tcp.md", "yaml"))
    (tmp_path / "mine.py").write_text(example("reference/tcp.md", "python"))
    scenario = routerd.load(tmp_path / "net.yaml")
    assert routerd.simulate(scenario).flows["file"].transfers.completed == 1
    flow = {"from": "a", "to": "c", "transport": f"{tmp_path}/mine.py:Vegas"}
    alone = routerd.simulate(scenario.changed(traffic=[flow]))
    assert alone.goodput_bps == pytest.approx(2e6 * 1448 / 1500, rel=0.01)
    assert 1 < alone.links[2].mean_queue < 5


@pytest.mark.slow
def test_the_python_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = names_after("guide/experiments.md")
    assert len(names["compared"].runs) == 8
    assert not names["compared"].failures


def test_the_link_state_example_spreads_all_but_voice_over_equal_paths():
    def delivered(traffic_class):
        square = routerd.build(
            routers=4,
            links=[[0, 1], [1, 3], [0, 2], [2, 3]],
            defaults={"link": {"rate": "1Mbps", "queue": 10}},
            classes={"voice": {"delay": "20ms"}, "video": {"delay": "50ms"}},
            traffic=[{"from": 0, "to": 3, "rate": "1.5Mbps", "pattern": "constant", "class": traffic_class}],
            duration="2s",
        )
        return routerd.simulate(square.changed(protocol=plug_in("ShortestQueue"))).packets.delivered_share

    assert delivered("video") == 1
    assert delivered("voice") == pytest.approx(1 / 1.5, abs=0.02)


def test_the_example_derived_from_kocra_takes_one_path():
    def shares(protocol):
        simulation = routerd.Simulation(routerd.load("ring", protocol=protocol))
        simulation.run_until("1s")
        return sorted(route.share for route in simulation.routes("a", "c"))

    assert shares(plug_in("GreedyKocra")) == [0, 1]
    assert min(shares("kocra")) > 0


def test_the_stamped_example_lets_new_packets_overtake():
    link = routerd.build(
        routers=2, links=[[0, 1]], traffic=[{"from": 0, "to": 1, "rate": "8Mbps"}], duration="1s"
    )
    newest, oldest = (
        routerd.simulate(link.changed(scheduler=each)) for each in (plug_in("NewestFirst"), "fifo")
    )
    assert newest.packets.reordered > oldest.packets.reordered == 0
    # The order of equal packets changes no mean.
    assert newest.delay_ms.mean == pytest.approx(oldest.delay_ms.mean, rel=0.02)


def test_the_stepping_example_sees_its_fault():
    names = names_after("guide/stepping.md", "inject")
    assert (names["before"], names["after"]) == ("b", "f")
    assert names["result"].events[0].outcome == "recovered"


def test_the_deciding_example_takes_the_long_way():
    three_links = 3 * (5 + 512 * 8 / 2000)
    assert names_after("guide/stepping.md", "decide")["result"].delay_ms.p50 == pytest.approx(
        three_links, rel=0.01
    )


def test_the_example_observer_sees_the_drops_of_the_result():
    names = names_after("guide/stepping.md", "Observer")
    north, east = 1, 2
    at_the_cut = names["drops"][north, "link_down"] + names["drops"][east, "link_down"]
    assert at_the_cut == names["result"].packets.dropped["link_down"] > 0


def test_every_exported_name_is_documented():
    def code_words(*pages):
        return set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", " ".join(map(prose, pages))))))

    assert set(api.__all__) - code_words(TOP / "docs/reference/api.md") == set()
    assert set(routerd.__all__) - code_words(*PAGES[2:]) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(TOP)))
def test_links_between_pages_lead_somewhere(page):
    assert [target for target in links(page) if not leads_somewhere(target, page)] == []


@pytest.mark.parametrize("page", reference_tables.PAGES)
def test_the_generated_tables_are_current(page):
    written = (reference_tables.FOLDER / page).read_text()
    assert written == reference_tables.current_text(page), "Run python -m tests.reference_tables"


def test_every_page_is_in_a_table_of_contents():
    contents = TOP / "README.md", TOP / "docs/README.md", TOP / "docs/results/README.md"
    listed = {page.parent / target.partition("#")[0] for page in contents for target in links(page)}
    assert set(TOP.glob("docs/**/*.md")) - listed == set()


def test_the_pages_that_source_files_name_exist():
    sources = [*TOP.glob("routerd/**/*.py"), *TOP.glob("benchmarks/*/*.py"), *TOP.glob("topologies/*.yaml")]
    named = {
        page for file in sources for page in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text())
    }
    assert named
    assert [page for page in named if not leads_somewhere(page, TOP / "README.md")] == []
