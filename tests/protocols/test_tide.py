"""`optimal` against theory, and `tide` against `optimal`."""

import pytest
from hypothesis import given
from scipy.optimize import minimize_scalar

from routerd.algorithms.optimal_flow import optimal_splits
from routerd.sim.simulation import Simulation
from tests.support.strategies import graphs
from tests.support.virtual import links_of, plan, run, run_bundled

DETOUR = {
    "routers": ["s", "via", "t"],
    "links": [["s", "t"], ["s", "via"], ["via", "t"]],
    "defaults": {"link": {"rate": "2Mbps", "delay": "2ms"}},
}


def mean_delays(simulation, *spells):
    simulation.run()
    row = simulation.totals.timeline.row
    return [sum(row(second)["mean_delay_ms"] for second in spell) / len(spell) for spell in spells]


@pytest.mark.parametrize("offered", [100, 600, 900])
def test_the_optimal_split_of_two_paths_minimises_their_m_d_1_delay(offered):
    def link(rate):
        return rate * (0.002 + (1 + rate / 500 / (2 * (1 - rate / 500))) / 500)

    bounds = max(offered - 499, 0), min(offered, 499)
    best = minimize_scalar(lambda direct: link(direct) + 2 * link(offered - direct), bounds=bounds).x
    links = dict.fromkeys([(0, 2), (0, 1), (1, 2)], (500, 0.002))
    assert optimal_splits(3, links, {(0, 2): offered})[0][2][2] == pytest.approx(best / offered, abs=0.003)


@pytest.mark.parametrize("protocol", ["optimal", "tide"])
@given(graph=graphs(7))
def test_no_packet_loops_or_meets_a_dead_end_even_in_overload(protocol, graph):
    traffic, slow = [{"matrix": "uniform", "load": 1.1, "start": "500ms"}], {"link": {"rate": "200kbps"}}
    packets = run(
        protocol=protocol,
        routers=len(graph),
        links=links_of(graph),
        defaults=slow,
        traffic=traffic,
        duration="3s",
    ).packets
    assert packets.delivered > 0
    assert packets.looped == packets.dropped["no_route"] == packets.dropped["ttl"] == 0


def test_tide_beats_the_best_static_split_by_reading_its_queues():
    tide, blind, optimal = (
        run_bundled("ring", protocol=choice, load=0.75, duration="12s")
        for choice in ("tide", {"name": "tide", "live_queues": False}, "optimal")
    )
    assert tide.packets.delivered_share == 1
    assert tide.control.link_share < 0.02
    assert tide.delay_ms.mean < optimal.delay_ms.mean < blind.delay_ms.mean


def test_only_news_of_prices_avoids_a_queue_beyond_the_fork():
    links = [
        [0, 1],
        {"between": [1, 4], "rate": "1Mbps"},
        [0, 2],
        {"between": [2, 3], "delay": "9ms"},
        [3, 4],
    ]
    network = {"routers": 5, "links": links, "traffic": [{"from": 0, "to": 4, "rate": "400pps"}]}
    told, untold = (run(protocol={"name": "tide", "budget": share}, **network) for share in ("1%", "0%"))
    assert told.packets.delivered_share == 1
    assert untold.packets.delivered_share == pytest.approx(244 / 400, abs=0.03)


def test_tide_returns_to_the_short_path_when_load_falls():
    traffic = [
        {"from": "s", "to": "t", "rate": "30pps"},
        {"from": "s", "to": "t", "rate": "750pps", "stop": "5s"},
    ]
    result = run(protocol="tide", duration="15s", warmup="10s", traffic=traffic, **DETOUR)
    assert result.packets.hops == result.packets.delivered > 0


@pytest.mark.parametrize("change", [{"delay": "30ms"}, {"rate": "200kbps"}])
def test_tide_leaves_a_link_that_became_slow_and_comes_back(change):
    events = [{"at": "2s", "link": ["s", "t"], "for": "4s", **change}]
    simulation = Simulation(
        plan(protocol="tide", traffic=[{"from": "s", "to": "t", "rate": "20pps"}], events=events, **DETOUR)
    )
    assert mean_delays(simulation, [1], [4, 5], [8, 9]) == pytest.approx([4.1, 8.2, 4.1], rel=0.1)


def test_an_idle_network_hears_no_prices():
    assert "prices" not in run_bundled("grid36", protocol="tide", traffic=[], duration="4s").control.kinds
