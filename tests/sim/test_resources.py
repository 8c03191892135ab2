"""The estimate of a run's cost, and what is said before the start. benchmarks/speed/scale.py checks it."""

import re

import networkx as nx
import pytest

import routerd
from routerd.api import Kocra, Protocol
from routerd.plugins.choices import PROTOCOL
from routerd.sim.protocol_costs import costs_of
from routerd.sim.resources import estimate, live_warnings, sim_warnings
from routerd.sim.simulation import Simulation
from routerd.sim.workload import Workload
from routerd.support.errors import InputError
from routerd.topology.load.describe import notes
from tests.protocols.test_every_protocol import WIRED
from tests.support.shell import Shell
from tests.support.virtual import bundled_plan, links_of, plan


def ring(routers, protocol, rate="10pps", **more):
    traffic = [{"matrix": "uniform", "rate": rate}]
    return plan(
        protocol=protocol, routers=routers, links=links_of(nx.cycle_graph(routers)), traffic=traffic, **more
    )


def test_the_workload_counts_what_a_run_does():
    chaos = [{"at": "0s", "chaos": "links", "mtbf": "3s", "mttr": "1s"}]
    calm, wild = (
        ring(9, "static", "100pps", duration="60s", warmup="0s", events=each) for each in ([], chaos)
    )
    packets, load = Simulation(calm).run().packets, Workload.of(calm, 60)
    assert (load.packets, load.packets * load.hops) == pytest.approx((packets.sent, packets.hops), rel=0.05)
    faults = len(Simulation(wild).run().events)
    assert Workload.of(wild, 60).changes_a_second * 60 == pytest.approx(2 * faults, rel=0.2)


def test_the_workload_counts_the_probes_of_hula():
    traffic = [{"from": "h0", "to": "h1", "rate": "100pps"}]
    fabric = routerd.generate("leaf-spine", "4x2", hosts=2, duration="4ms", warmup="0s", traffic=traffic)
    hula, letflow = (Workload.of(fabric.changed(protocol=name).plan(), 0.004) for name in ("hula", "letflow"))
    sent = routerd.simulate(fabric.changed(protocol="hula")).control.kinds["probe"]
    assert hula.probes * 0.004 == pytest.approx(sent, rel=0.05)
    assert hula.cpu_seconds() > letflow.cpu_seconds()


def test_every_built_in_protocol_has_its_costs_and_a_plug_in_inherits_them():
    class Mine(Kocra):
        pass

    assert all(costs_of(PROTOCOL.find(name)) is not costs_of(Protocol) for name in WIRED)
    assert costs_of(Mine) is costs_of(Kocra)


def test_a_run_that_cannot_fit_is_refused_and_each_way_out_fits(monkeypatch):
    monkeypatch.setenv("ROUTERD_MEMORY_GIB", "0.5")
    with pytest.raises(InputError, match="fit with --protocol spf --set") as refusal:
        Simulation(ring(1500, "tide"))
    routers = int(re.search(r"about ([\d,]+) routers", str(refusal.value))[1].replace(",", ""))
    assert estimate(ring(routers, "tide"))["refusal"] is None
    assert estimate(ring(round(routers * 1.1), "tide"))["refusal"]
    assert estimate(ring(1500, {"name": "spf", "start": "converged"}))["refusal"] is None


def test_tide_fits_in_a_large_network_while_few_destinations_are_in_use(monkeypatch):
    monkeypatch.setenv("ROUTERD_MEMORY_GIB", "0.5")
    network = {"protocol": "tide", "routers": 1500, "links": links_of(nx.cycle_graph(1500))}
    for traffic, fits in (({"from": 0, "to": 100}, True), ({"matrix": "uniform"}, False)):
        assert (estimate(plan(**network, traffic=[traffic | {"rate": "100pps"}]))["refusal"] is None) == fits


def test_pairs_that_keep_their_own_time_count_whether_or_not_they_send(monkeypatch):
    monkeypatch.setenv("ROUTERD_MEMORY_GIB", "0.5")
    network = {"protocol": "static", "routers": 1000, "links": links_of(nx.star_graph(999))}
    for pattern, fits in (("poisson", True), ("constant", False)):
        traffic = [{"matrix": "uniform", "rate": "10pps", "pattern": pattern}]
        assert (estimate(plan(**network, traffic=traffic))["refusal"] is None) == fits


@pytest.mark.parametrize(("routers", "is_noted"), [(511, False), (512, True)])
def test_routers_beyond_the_ttl_are_noted(routers, is_noted):
    assert ("256 links apart" in "".join(notes(ring(routers, "static")))) == is_noted


def test_too_many_pairs_would_fit_in_a_shorter_run(monkeypatch):
    monkeypatch.setenv("ROUTERD_MEMORY_GIB", "0.5")
    refusal = estimate(ring(1500, "static", "9000pps", duration="600s"))["refusal"]
    seconds = re.search(r"a duration of (\d+) s", refusal)[1]
    assert estimate(ring(1500, "static", "9000pps", duration=f"{seconds}s"))["refusal"] is None


@pytest.mark.parametrize("given", ["lots", "0", "nan", "16GiB"])
def test_a_wrong_limit_is_explained(given, monkeypatch):
    monkeypatch.setenv("ROUTERD_MEMORY_GIB", given)
    with pytest.raises(InputError, match="must be a number above 0"):
        Simulation(ring(101, "static"))


def test_a_warning_names_what_makes_the_run_slow():
    assert "start=converged" in next(sim_warnings(large := ring(9000, "spf", "1pps")))
    assert "packets" in next(sim_warnings(ring(9, "spf", "1e8pps")))
    assert any("first flooding" in each for each in live_warnings(large))
    assert [*sim_warnings(usual := bundled_plan("grid36", warmup="0s")), *live_warnings(usual)] == []


@pytest.mark.parametrize("command", ["sim", "up"])
def test_a_command_refuses_before_it_makes_a_folder(command, monkeypatch, tmp_path):
    monkeypatch.setenv("ROUTERD_MEMORY_GIB", "0.01")
    (tmp_path / "big.yaml").write_text("routers: 101\nlinks: [[0, 1]]\n")
    with Shell(tmp_path) as shell:
        assert "GiB of memory" in shell.run(command, "big.yaml", "--out", "run", status=(2,)).stderr
    assert not (tmp_path / "run").exists()
