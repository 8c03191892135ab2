"""What only large networks use, tried on small ones, and the converged start."""

import copy
from itertools import permutations

import msgpack
import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import routerd
from routerd.algorithms.next_hops import FromSources, packed_arcs
from routerd.algorithms.sink_trees import SinkTrees
from routerd.api import LinkStateProtocol, Spf
from routerd.plugins.choices import PROTOCOL
from routerd.protocols.linkstate import adverts, flooding, maps
from routerd.router.packet import ControlFrame
from routerd.sim.simulation import Simulation
from routerd.topology.plan.warmup import convergence_time
from tests.fault_search.checks import check_recovery, treat_as_large
from tests.protocols.test_every_protocol import SEARCHES, WIRED, square
from tests.protocols.test_timers import CASES, grid, network
from tests.support.hellos import forbid_giving_up
from tests.support.overhearing import control_shares
from tests.support.strategies import graphs, mutated
from tests.support.virtual import MessagesTo0From1, links_of, plan, run, run_bundled, started

LINK_STATE = [name for name in WIRED if issubclass(PROTOCOL.find(name), LinkStateProtocol)]
CONVERGED = {"name": "spf", "start": "converged"}


@pytest.fixture
def as_large(monkeypatch):
    treat_as_large(monkeypatch)


def versions(simulation):
    routers = simulation.network.routers.values()
    return [
        {origin: it.version for origin, it in each.protocol.flooding.database.items()} for each in routers
    ]


@given(graphs(9, costs=(0.1, 0.2, 0.3, 1, 70_000), connected=False), st.randoms())
def test_sink_trees_equal_the_search_from_each_source(graph, random):
    costs = {a: {b: random.choice([0.1, 0.2, link["cost"]]) for b, link in graph[a].items()} for a in graph}
    one_way = {a: row | {b: 0.1 for b in graph if b > a and b not in row} for a, row in costs.items()}
    sinks = SinkTrees(len(graph), b"".join(packed_arcs(a, row) for a, row in one_way.items()))
    sources = FromSources(costs)
    for a, b in permutations(graph, 2):
        assert sinks.first_hops(a, b) == sources.first_hops(a, b)
        assert not sinks.first_hops(a, b) or sinks.distance(a, b) == sources.distance(a, b)


def test_a_hub_remembers_the_right_first_hops():
    graph = nx.barabasi_albert_graph(120, 3, seed=1)
    graph.add_node(120)
    sinks = SinkTrees(len(graph), b"".join(packed_arcs(a, dict.fromkeys(graph[a], 1)) for a in sorted(graph)))
    distance = dict(nx.shortest_path_length(graph))
    for a, b in [*permutations(graph, 2)] * 2:
        nearer = [peer for peer in sorted(graph[a]) if distance[peer].get(b, 0) < distance[a].get(b, 0)]
        assert sinks.first_hops(a, b) == tuple(nearer)
    assert sinks._hubs


@pytest.mark.parametrize("protocol", ["static", "spf", CONVERGED])
def test_next_hops_of_a_large_network_equal_networkxs(protocol):
    graph = nx.connected_watts_strogatz_graph(210, 2 + 1, 0.2, seed=1)
    nx.set_edge_attributes(graph, {edge: 1 + sum(edge) % 3 for edge in graph.edges}, "cost")
    simulation = started(plan(protocol=protocol, routers=len(graph), links=links_of(graph)), 1)
    for b in (0, 99, 209):
        distance = nx.single_source_dijkstra_path_length(graph, b, weight="cost")
        for a in set(graph) - {b}:
            (route,) = simulation.network.routers[a].protocol.routes(b)
            best = min((graph[a][peer]["cost"] + distance[peer], peer) for peer in graph[a])
            assert (route.values["cost"], route.next_hop) == best


@pytest.mark.parametrize(
    "protocol", ["spf", CONVERGED, pytest.param({"name": "spf", "refresh": "1s"}, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("search", SEARCHES)
@given(data=st.data())
def test_all_pairs_deliver_again_after_any_faults(as_large, protocol, search, data):
    check_recovery("spf", *data.draw(SEARCHES[search]), options=protocol)


@pytest.mark.parametrize("case", ["slow-ring", "slow-line", "slow-grid", "satellite-chain"])
def test_slow_and_long_links_deliver_everything(as_large, case):
    result, shares = control_shares(protocol="laspa" if case == "slow-grid" else "spf", **CASES[case])
    assert result.packets.delivered == result.packets.sent > 30
    assert max(shares.values()) < 0.25


@pytest.mark.parametrize("link", [{"rate": "1.2kbps"}, {"delay": "2s"}, {"loss": "10%"}])
def test_databases_agree_by_the_estimated_time(as_large, link):
    the_plan = plan(protocol="spf", **network(grid(4), "900s", **link))
    first, *others = versions(started(the_plan, max(convergence_time(the_plan), 4)))
    assert len(first) == 16
    assert all(each == first for each in others)


@pytest.mark.parametrize("link", [{}, {"rate": "9.6kbps"}, {"delay": "600ms"}, {"loss": "10%"}])
def test_a_restarted_router_gets_the_database_through_summaries(as_large, link):
    events = [{"at": "1s", "router": 5, "for": "1s"}]
    simulation = started(plan(protocol=CONVERGED, events=events, **network(grid(4), "30s", **link)), 25)
    first, *others = versions(simulation)
    assert len(first) == 16
    assert all(each == first for each in others)


@pytest.mark.parametrize("start", ["cold", "converged"])
def test_a_dead_routers_lsa_ages_out_and_the_others_are_refreshed(as_large, start):
    protocol, events = {"name": "spf", "start": start, "refresh": "2s"}, [{"at": "1s", "router": 5}]
    simulation = started(plan(protocol=protocol, events=events, **network(nx.cycle_graph(6))), 10)
    known = simulation.protocol("0")
    assert sorted(known.flooding.database) == sorted(known.map.graph) == [0, 1, 2, 3, 4]


def test_a_repaired_link_carries_summaries_and_not_the_database():
    events = [{"at": "0.1s", "link": [0, 1], "carrier": True, "for": "0.9s"}]
    result = run(protocol=CONVERGED, events=events, warmup="1s", **network(nx.cycle_graph(130), "2s"))
    kinds = result.control.kinds
    assert kinds["lsa_summary"] == kinds["lsa_request"] == 2 * 2  # pages, both ways
    assert kinds["lsa"] <= 2 * 132  # the two new adverts cross each link once


@pytest.mark.slow
def test_a_large_network_floods_with_fewer_messages(monkeypatch):
    graph = grid(11)
    nx.set_edge_attributes(graph, {(a, b): f"{1 + a * b % 89 / 10}ms" for a, b in graph.edges}, "delay")
    topology = network(graph, "0.6s") | {"warmup": "0s"}
    large = run(**topology).control
    monkeypatch.setattr(flooding, "MOST_IN_A_SMALL_NETWORK", 121)
    small = run(**topology).control
    assert large.kinds["lsa"] < small.kinds["lsa"] * 0.7
    assert large.kinds["lsa_ack"] < small.kinds["lsa_ack"] * 0.4
    assert large.bytes < small.bytes


@given(data=st.data())
def test_bad_messages_neither_crash_nor_poison(as_large, data):
    events = [{"at": "0.2s", "link": [0, 1], "carrier": True, "for": "0.1s"}]
    simulation = Simulation(plan(**square("spf", events=events, duration="2s")), heard := MessagesTo0From1())
    simulation.run_until(1)
    assert {"lsa", "lsa_summary", "lsa_request"} < heard.kinds.keys()
    code, (advert, *_), _ = heard.kinds["lsa"]
    inside = [[code, [msgpack.packb(mutated(data.draw, msgpack.unpackb(advert)))], [0]] for _ in range(8)]
    for message in [mutated(data.draw, each) for each in list(heard.kinds.values()) * 4] + inside:
        simulation.network.routers[0].receive(ControlFrame("", msgpack.packb(message)), 1)
    assert simulation.run().failure is None


@pytest.mark.parametrize("protocol", ["ecmp", "kocra"])
def test_sharing_changes_no_result(as_large, protocol, monkeypatch):
    class Forgetful(dict):
        def get(self, key):
            return None

    def figures():
        chaos = [{"at": "0s", "chaos": kind, "mtbf": "20s", "mttr": "300ms"} for kind in ("links", "routers")]
        result = run_bundled("grid36", protocol=protocol, load=0.1, duration="2s", warmup="0s", events=chaos)
        return result.model_dump(exclude={"host"})

    shared = figures()
    monkeypatch.setattr(maps, "_IN_USE", Forgetful())
    monkeypatch.setattr(adverts, "_VERSIONS_KEPT", 0)
    adverts.decoder.cache_clear()
    assert figures() == shared
    adverts.decoder.cache_clear()


def test_a_router_knows_only_what_reached_it():
    events = [{"at": "0.5s", "link": [2, 3], "delay": "900ms"}, {"at": "1s", "link": [0, 1], "cost": 7}]
    simulation = started(plan(protocol=CONVERGED, events=events, **network(nx.path_graph(5))), 1.2)
    known = [router.protocol.map for router in simulation.network.routers.values()]
    assert [each.graph[0][1] for each in known] == [7, 7, 7, 1, 1]
    assert known[0].graph is known[2].graph


def test_a_shared_map_cannot_be_changed_but_its_copy_can():
    graph = started(plan(**square("spf")), 1).protocol("0").map.graph
    with pytest.raises(TypeError, match="share"):
        del graph[0][1]
    del copy.deepcopy(graph)[0][1]
    assert 1 in graph[0]


@pytest.mark.parametrize("protocol", LINK_STATE)
def test_a_converged_start_delivers_from_the_first_packet_and_floods_nothing(protocol):
    topology = square({"name": protocol, "start": "converged"}, warmup="0s", duration="0.9s")
    topology["links"][0] = {"between": [0, 1], "delay": "3ms", "reverse": {"rate": "1Mbps", "delay": "8ms"}}
    result = run(**topology | {"traffic": [{"from": 1, "to": 3, "rate": "50pps", "pattern": "constant"}]})
    assert result.start == "converged"
    assert result.packets.delivered == result.packets.sent == 45
    assert "lsa" not in result.control.kinds


@pytest.mark.parametrize(
    "link", [{}, {"delay": "2s"}, {"rate": "1.2kbps"}, {"rate": "9.6kbps", "delay": "1s"}]
)
def test_a_converged_start_has_the_map_that_flooding_finds(link, monkeypatch):
    forbid_giving_up(monkeypatch)
    topology = network(nx.cycle_graph(4), "100s", **link)
    cold, warm = (started(plan(protocol=each, **topology), 60).protocol("0") for each in ("spf", CONVERGED))
    assert warm.neighbours.up == pytest.approx(cold.neighbours.up, rel=0.02)
    assert warm.map.graph == cold.map.graph
    assert warm.flooding.database[2].version[1] == 1


@pytest.mark.parametrize("fault", [{"link": [0, 1]}, {"link": [0, 1], "carrier": True}, {"router": 1}])
def test_a_fault_at_a_converged_start_is_found_and_flooded(fault):
    traffic = [{"from": 5, "to": 2, "rate": "100pps", "pattern": "constant"}]
    topology = network(nx.cycle_graph(6), "3s", traffic) | {"warmup": "0s", "events": [{"at": "0s", **fault}]}
    result = run(protocol=CONVERGED, **topology)
    assert result.control.kinds["lsa"] > 0
    lost = result.packets.sent - result.packets.delivered
    assert lost < 3 if fault.get("carrier") else 100 <= lost < 105


def test_what_a_plug_in_adds_to_its_advert_is_flooded_after_a_converged_start():
    class Dear(Spf):
        def own_links(self):
            return tuple(link._replace(cost=9) for link in super().own_links())

    scenario = routerd.load("ring", protocol=Dear).changed({"protocol.start": "converged"})
    (simulation := routerd.Simulation(scenario)).run_until(1)
    assert {cost for row in simulation.protocol("a").map.graph.values() for cost in row.values()} == {9}


def test_a_cold_result_has_no_start():
    assert "start" not in run(**square("spf", duration="1s")).model_dump()


def test_an_early_cut_after_a_converged_start_gets_a_verdict():
    """A cold start of this network would still be flooding."""
    topology = network(nx.cycle_graph(8), "9s", [{"from": 0, "to": 1, "rate": "100pps"}], delay="200ms")
    cut = {"warmup": "0s", "events": [{"at": "2s", "link": [0, 1]}]}
    assert convergence_time(plan(**topology)) > 2
    assert run(protocol=CONVERGED, **topology | cut).events[0].outcome == "recovered"


def test_the_lsa_of_a_hub_on_slow_links_costs_no_neighbour():
    """It takes most of a second, in which the leaves hear nothing else."""
    star = {"routers": 701, "links": links_of(nx.star_graph(700)), "defaults": {"link": {"rate": "64kbps"}}}
    cut = {"at": "500ms", "link": [0, 1], "carrier": True}
    result = run(protocol=CONVERGED, events=[cut], warmup="0s", duration="3s", **star)
    assert result.control.kinds["lsa"] == result.control.kinds["lsa_ack"] == 699
