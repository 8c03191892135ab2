"""`tide` away from steady traffic on slow links: fast and long ones, small packets, bursts, overload and TCP."""

from statistics import fmean

import networkx as nx
import pytest

import routerd
from routerd.experiments.league.networks import REPORTED, TUNING
from routerd.experiments.league.workloads import workloads
from tests.support.virtual import links_of, run, run_bundled, run_case


def in_league(workload, network, protocol, **changes):
    (chosen,) = (each for each in workloads(None) if each.name == workload)
    (network,) = (each for each in (*TUNING, *REPORTED) if each.name == network)
    return routerd.Simulation(chosen.scenario(network).changed(protocol=protocol, **changes)).finish()


def test_transfers_leave_a_full_path_for_an_idle_one():
    results = (run_case("tide-tcp-detour", protocol="tide", seed=seed) for seed in (1, 2, 3))
    assert fmean(each.transfers.completion_ms.mean for each in results) <= 250


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "duration"), [("100Mbps", "10s"), ("1Gbps", "3s")])
def test_a_fast_link_is_filled_before_a_long_detour_is_taken(rate, duration):
    """The direct link takes 5 ms and can carry 1 part in 1.4. The rest needs 40 ms."""
    result = run_case("wan-two-paths", protocol="tide", duration=duration, **{"defaults.link.rate": rate})
    assert result.packets.delivered_share == 1
    assert result.delay_ms.mean < 1.07 * (5 + 0.4 * 40) / 1.4


@pytest.mark.slow
def test_small_packets_cost_little_more_than_their_messages_and_headers_take():
    """The league's goal of 1.05 is missed here. Hellos alone, under `tuned`, cost 3%."""
    tide, optimal = (in_league("small-packets", "fat-tree-6", each) for each in ("tide", "optimal"))
    assert tide.packets.delivered_share == 1
    assert tide.delay_ms.mean < 1.17 * optimal.delay_ms.mean


def test_prices_keep_up_with_a_distant_overload_at_100_gbps():
    """Both bottlenecks lie beyond the fork, and all is over within one round of 20 ms."""
    links = [[0, 1], [0, 2], [2, 3], *({"between": [a, 4], "rate": "100Gbps"} for a in (1, 3))]
    result = run(
        protocol="tide",
        routers=5,
        links=links,
        defaults={"link": {"rate": "400Gbps", "delay": "1us"}},
        traffic=[{"from": 0, "to": 4, "rate": "150Gbps", "size": "1500B", "start": "1s"}],
        warmup="1001ms",
        duration="1002ms",
    )
    assert result.packets.delivered_share == 1


@pytest.mark.slow
def test_packets_of_all_sizes_are_dealt_out_by_their_bytes():
    tide, optimal = (in_league("mixed-packets", "leaf-spine-6x3", each) for each in ("tide", "optimal"))
    assert tide.delay_ms.mean < 1.05 * optimal.delay_ms.mean


def test_bursts_on_equal_paths_cause_few_detours():
    assert in_league("bursts", "leaf-spine-6x3", "tide").stretch < 1.02


@pytest.mark.slow
def test_shares_of_many_equal_ways_do_not_swing_at_heavy_load():
    tide, optimal = (in_league("load-0.9", "leaf-spine-6x3", each) for each in ("tide", "optimal"))
    assert tide.delay_ms.mean < 1.05 * optimal.delay_ms.mean


def test_an_overloaded_spine_sends_no_packet_round_by_another():
    tide, ecmp = (in_league("load-1.2", "leaf-spine-6x3", each) for each in ("tide", "ecmp"))
    assert tide.stretch < 1.005
    assert tide.packets.delivered_share > ecmp.packets.delivered_share - 0.005


def test_a_hot_leaf_with_one_slow_link_is_reached_by_way_of_twins():
    links = [{"between": [0, 4], "rate": "1Mbps"}, *links_of(nx.complete_bipartite_graph(4, 3))[1:]]
    tide, optimal = (
        run(
            protocol=each,
            routers=7,
            links=links,
            defaults={"link": {"rate": "4Mbps", "delay": "1ms"}},
            traffic=[{"matrix": "uniform", "among": [0, 1, 2, 3], "load": 0.85}],
            warmup="4s",
            duration="8s",
        )
        for each in ("tide", "optimal")
    )
    assert tide.delay_ms.mean < 1.05 * optimal.delay_ms.mean


def test_routers_behind_long_links_are_no_twins_of_those_after_them():
    fan = [
        {"between": [end, n], "rate": f"{rate}Mbps"} for n in range(4, 28) for end, rate in ((1, 10), (2, 1))
    ]
    result = run(
        protocol="tide",
        routers=28,
        links=[*({"between": ends, "rate": "200Mbps", "delay": "50ms"} for ends in ([0, 1], [2, 3])), *fan],
        defaults={"link": {"delay": "1ms"}},
        traffic=[{"from": 0, "to": 3, "rate": "16.8Mbps"}],
        warmup="3s",
        duration="5s",
    )
    assert result.packets.delivered_share == 1


@pytest.mark.slow
def test_an_overload_loses_packets_early_and_so_delivers_more():
    tide, ecmp = (in_league("load-1.2", "torus-4", each) for each in ("tide", "ecmp"))
    assert tide.packets.delivered_share > ecmp.packets.delivered_share + 0.01


@pytest.mark.slow
def test_a_cold_start_into_overload_loses_nothing():
    result = run_bundled("grid36", protocol="tide", load=0.8, warmup="1s", duration="15s")
    assert result.packets.delivered_share == 1


def test_a_lasting_connection_uses_all_equal_ways_and_no_others():
    result = run(
        protocol="tide",
        routers=6,
        links=links_of(nx.complete_bipartite_graph(3, 3)),
        defaults={"link": {"rate": "10Mbps", "delay": "1ms"}},
        traffic=[{"from": 0, "to": 1, "transport": "cubic", "start": "1s"}],
        warmup="4s",
        duration="6s",
    )
    assert result.goodput_bps > 2.5 * 9.65e6
    assert result.stretch == 1


@pytest.mark.slow
def test_transfers_with_ecn_are_spread_about_as_well_as_by_drill():
    tide, drill = (in_league("datacentre", "leaf-spine-6x3", each, seed=1) for each in ("tide", "drill"))
    assert tide.transfers.completion_ms.mean < 1.03 * drill.transfers.completion_ms.mean


THIN_DETOUR = {
    "protocol": "tide",
    "routers": ["s", "via", "t"],
    "links": [["s", "t"], ["s", "via"], {"between": ["via", "t"], "rate": "1Mbps"}],
    "defaults": {"link": {"rate": "10Mbps", "delay": "5ms"}},
}


@pytest.mark.parametrize("seed", [1, 3])
def test_a_connection_does_not_flee_from_its_own_queue_to_a_thin_detour(seed):
    traffic = [{"from": "s", "to": "t", "transport": "cubic"}]
    assert run(**THIN_DETOUR, traffic=traffic, seed=seed, duration="8s").goodput_bps > 9e6


def test_a_connection_that_never_pauses_leaves_a_thin_detour_in_the_end():
    traffic = [{"from": "s", "to": "t", "transport": "cubic"}]
    events = [{"at": "1s", "link": ["s", "t"], "carrier": True, "for": "3s"}]
    assert run(**THIN_DETOUR, traffic=traffic, events=events, warmup="20s", duration="25s").goodput_bps > 9e6
