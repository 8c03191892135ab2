"""Links whose directions differ, and costs that change."""

from itertools import permutations

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import routerd
from routerd.experiments.compare.optimal_ratio import is_overloaded
from tests.protocols.test_every_protocol import every_protocol, square
from tests.support.hellos import forbid_giving_up
from tests.support.overhearing import control_shares
from tests.support.strategies import graphs
from tests.support.virtual import plan, run, started

COSTS = st.sampled_from([1, 2, 3, 7.5, 40])


def links_from(directed):
    return [
        {"between": [a, b], **values, "reverse": directed[b][a]}
        for a, b, values in directed.edges(data=True)
        if a < b
    ]


def assert_shortest(simulation, directed):
    for a, costs in nx.all_pairs_dijkstra_path_length(directed, weight="cost"):
        for b in costs.keys() - {a}:
            routes = simulation.routes(str(a), str(b))
            hops = {path[1] for path in nx.all_shortest_paths(directed, a, b, weight="cost")}
            assert routes[0].values["cost"] == costs[b]
            assert int(routes[0].next_hop) in hops


@pytest.mark.parametrize(
    "protocol", ["spf", "ecmp", "somra", {"name": "dv", "update": "1h", "timeout": "6h"}]
)
@settings(max_examples=10)
@given(graph=graphs(6), data=st.data())
def test_routes_equal_networkxs_on_the_directed_graph_as_costs_change(protocol, graph, data):
    directed = graph.to_directed()
    for ends in directed.edges:
        directed.edges[ends].update(
            cost=data.draw(COSTS), rate=data.draw(st.sampled_from(["2Mbps", "20Mbps"]))
        )
    simulation = started(plan(protocol=protocol, routers=len(graph), links=links_from(directed)), 1)
    assert_shortest(simulation, directed)
    as_written = directed.copy()
    for a, b in data.draw(st.lists(st.sampled_from(list(directed.edges)), min_size=1, max_size=4)):
        directed[a][b]["cost"] = cost = data.draw(COSTS)
        simulation.inject({"for": "1s"}, link=[a, b], cost=cost, one_way=True)
    simulation.run_until(1.9)
    assert_shortest(simulation, directed)
    simulation.run_until(3)
    assert_shortest(simulation, as_written)


def triangle(**more):
    return plan(**{"routers": 3, "links": [[0, 1], [1, 2], [0, 2]], "duration": "100s", **more})


def test_a_slow_link_passes_on_a_change_of_cost_at_once():
    events = [{"at": f"{20 + n}s", "link": [1, 2], "cost": 2 + n} for n in range(30)]
    links = [[0, 1], [1, 2]]
    simulation = started(triangle(links=links, defaults={"link": {"rate": "4.8kbps"}}, events=events), 20)
    for n in range(30):
        simulation.run_until(20.95 + n)
        assert simulation.routes("0", "2")[0].values["cost"] == 3 + n


def test_inverse_rate_costs_are_ospfs_and_follow_the_rate():
    links = [{"between": [0, 1], "rate": "2Mbps", "reverse": {"rate": "20Mbps"}}, [1, 2], [0, 2]]
    events = [{"at": "2s", "link": [0, 1], "rate": "50Mbps", "one_way": True}]
    simulation = started(triangle(links=links, defaults={"link": {"cost": "inverse-rate"}}, events=events), 1)
    assert simulation.plan.graph == {0: {1: 50, 2: 10}, 1: {0: 5, 2: 10}, 2: {0: 10, 1: 10}}
    assert [simulation.routes(*ends)[0].next_hop for ends in ("01", "10")] == ["2", "0"]
    simulation.run_until(3)
    assert simulation.routes("0", "1")[0].values["cost"] == 2


def test_inverse_rate_tells_fast_links_apart():
    links = [{"between": [0, 1], "rate": "40Gbps"}, {"between": [1, 2], "rate": "2.5Gbps"}]
    assert triangle(links=links, defaults={"link": {"cost": "inverse-rate"}}).graph[1] == {0: 1, 2: 16}


def test_a_cost_set_from_outside_outlasts_a_crash_and_is_no_event():
    simulation = started(triangle(duration="6s", events=[{"at": "2s", "router": 0, "for": "1s"}]), 1)
    simulation.network.set_cost(0, 1, 5)
    for second in (1.5, 5):
        simulation.run_until(second)
        assert [simulation.routes(*ends)[0].next_hop for ends in ("01", "10")] == ["2", "0"]
    assert len(simulation.finish().events) == 1


@every_protocol
@pytest.mark.parametrize(("slow", "fast", "pps", "seconds"), [(9.6e3, 10e6, 1, 50), (2e6, 20e6, 20, 6)])
def test_every_protocol_keeps_its_neighbours_and_has_room_for_data(
    protocol, slow, fast, pps, seconds, monkeypatch
):
    forbid_giving_up(monkeypatch)
    reverse = {"rate": f"{fast}bps", "delay": "60ms", "cost": 3}
    links = [{"between": ends, "rate": f"{slow}bps", "reverse": reverse} for ends in square("")["links"]]
    traffic = [{"matrix": "uniform", "rate": f"{pps}pps"}]
    result, shares = control_shares(**square(protocol, links=links, traffic=traffic, duration=f"{seconds}s"))
    assert result.packets.delivered == result.packets.sent > 0
    assert max(shares.values(), default=0) < 0.2


@pytest.mark.parametrize("protocol", ["kocra", "qrouting", "cpn"])
def test_answers_to_the_fast_direction_leave_room_in_the_slow_one(protocol):
    """Unchecked, they would be more than it can carry."""
    result, shares = control_shares(
        protocol=protocol,
        duration="2s",
        routers=2,
        links=[{"between": [0, 1], "rate": "600kbps", "reverse": {"rate": "20Mbps"}}],
        traffic=[{"from": 1, "to": 0, "rate": "12Mbps"}, {"from": 0, "to": 1, "rate": "200kbps"}],
    )
    assert result.packets.delivered_share == 1
    assert 0.25 < shares[0, 1] < 0.5


@pytest.mark.parametrize("slow", [9600, 600_000])
def test_unequal_rates_do_not_pass_for_delay(slow):
    link = {"between": [0, 1], "rate": f"{slow}bps", "delay": "5ms", "reverse": {"rate": "10Mbps"}}
    simulation = started(plan(protocol="laspa", routers=2, links=[link], duration="40s"), 30)
    one_byte = 8e3 / slow  # by which hellos vary
    for ends, rate in (("01", slow), ("10", 10e6)):
        assert simulation.routes(*ends)[0].values["delay_ms"] == pytest.approx(
            5 + 4096e3 / rate, rel=0.01, abs=1.1 * one_byte
        )


@settings(max_examples=10)
@given(graph=graphs(6), data=st.data())
def test_load_1_is_the_maximum_flow_of_the_directed_graph(graph, data):
    directed = graph.to_directed()
    for ends in directed.edges:
        directed.edges[ends]["rate"] = data.draw(st.sampled_from([10**5, 10**6, 3 * 10**6]))
    a, b = data.draw(st.sampled_from(list(permutations(graph, 2))))
    most = nx.maximum_flow_value(directed, a, b, capacity="rate")
    for *_, values in directed.edges(data=True):
        values["rate"] = f"{values['rate']}bps"

    def offering(**amount):
        return plan(
            routers=len(graph), links=links_from(directed), traffic=[{"matrix": {a: {b: 1}}, **amount}]
        )

    assert 8 * 512 * offering(load=1).flows[0].rate == pytest.approx(most, rel=1e-5)
    assert [is_overloaded(offering(rate=f"{share * most}bps")) for share in (0.95, 1.05)] == [False, True]


def test_optimal_takes_each_direction_by_its_own_rate_and_delay():
    links = [{"between": [0, 1], "rate": "100kbps", "reverse": {"rate": "10Mbps"}}, [1, 2], [0, 2]]
    links[2] = {"between": [0, 2], "reverse": {"delay": "50ms"}}
    simulation = started(triangle(protocol="optimal", links=links), 0)
    assert [simulation.routes(*ends)[0].next_hop for ends in ("01", "10", "02", "20")] == ["2", "0", "2", "1"]


def test_figures_are_for_each_direction():
    flow = {"rate": "100pps", "size": "1000B", "pattern": "constant"}
    link = {"between": [0, 1], "rate": "2Mbps", "reverse": {"rate": "20Mbps", "delay": "7ms", "queue": "9kB"}}
    scenario = routerd.build(
        duration="4s", routers=2, links=[link], traffic=[{"from": a, "to": 1 - a, **flow} for a in (0, 1)]
    )
    result = (simulation := routerd.Simulation(scenario)).finish()
    assert [flow.delay_ms.p50 for flow in result.flows.values()] == pytest.approx([5, 7.4], rel=0.01)
    assert [each.utilisation for each in result.links] == pytest.approx([0.4, 0.04], rel=0.01)
    assert result.control.link_share == pytest.approx(8 * result.control.bytes / (22e6 * 2))
    (state,) = simulation.snapshot().links
    assert (state.forward.queue_limit, state.reverse.queue_limit_bytes) == (100, 9000)


def test_the_warm_up_covers_a_slow_reverse_direction():
    links = [{"between": [n, n + 1], "reverse": {"rate": "1.2kbps", "delay": "1s"}} for n in range(5)]
    result = run(routers=6, links=links, duration="90s", traffic=[{"from": 0, "to": 5, "rate": "5pps"}])
    assert result.warmup_s > 10
    assert result.packets.delivered_share == 1


def test_ecmp_keeps_a_flow_on_one_path_and_routers_choose_independently():
    def core_use(seed):
        protocol = {"name": "ecmp", "split": "flow"}
        traffic = [{"from": "e0-0", "to": "e3-1", "rate": "1pps", "pattern": "constant"}] * 60
        changes = {"protocol": protocol, "traffic": traffic, "duration": "4s", "warmup": "1s"}
        result = routerd.simulate(routerd.generate("fat-tree", 4, seed, **changes))
        into_the_core = [link.utilisation for link in result.links if link.source[:2] + link.to[0] == "a0c"]
        return [round(use * 125, 0) for use in into_the_core]  # flows, at 125 packets a second

    first, second = core_use(1), core_use(2)
    assert min(first + second) >= 6  # with one hash for all routers, two of the four would be idle
    assert first != second
