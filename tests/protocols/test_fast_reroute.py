"""Fast reroute, against networkx and the inequalities of RFC 5286."""

from collections import Counter
from functools import cache
from itertools import pairwise, permutations
from random import Random

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from routerd import Observer
from routerd.algorithms.repairs import Distances, Repairs, coverage, without_links
from routerd.protocols.linkstate import fast_reroute
from routerd.sim.simulation import Simulation
from routerd.support.errors import InputError
from routerd.topology.load.describe import notes
from tests.fault_search.checks import check_recovery
from tests.support.strategies import disasters, restarts
from tests.support.virtual import plan, run, started

CUT_AT = 2
SLOW_TO_CONVERGE = {"name": "spf", "hello": "100ms", "dead": "300ms", "spf_delay": "1s", "start": "converged"}


@cache
def random_network(seed):
    """With bridges, ties, and costs that are fractions or differ by direction. `weight` is ten times the cost."""
    random = Random(seed)
    size = random.randint(4, 9)
    links = nx.random_labeled_tree(size, seed=seed)
    links.add_edges_from(random.sample(range(size), 2) for _ in range(random.randint(1, size)))
    weights, graph = random.choice([[10], [10, 20, 30], [1, 2, 3], [10, 10, 70, 200]]), nx.DiGraph()
    for a, b in links.edges:
        there = random.choice(weights)
        graph.add_weighted_edges_from([(a, b, there), (b, a, there if seed % 2 else random.choice(weights))])
    return graph


def costs(graph):
    return {a: {b: link["weight"] / 10 for b, link in graph[a].items()} for a in graph}


def spf_path(graph, a, b):
    return min(nx.all_shortest_paths(graph, a, b, "weight")) if nx.has_path(graph, a, b) else None


def without(graph, link=(), router=None):
    left = graph.copy()
    left.remove_edges_from(
        [link, link[::-1]] if link else list(left.in_edges(router)) + list(left.edges(router))
    )
    return left


@pytest.mark.parametrize("uses_all_hops", [False, True])
@pytest.mark.parametrize("kind", ["lfa", "ti-lfa"])
def test_coverage_is_that_of_a_brute_force_check(kind, uses_all_hops):
    def survives(graph, distance, s, e, d):
        if kind == "ti-lfa":
            return [
                nx.has_path(nx.restricted_view(graph, *gone), s, d)
                for gone in (([], [(s, e)]), ([e] * (e != d), []))
            ]
        loop_free = [n for n in graph[s] if n != e and distance[n][d] < distance[n][s] + distance[s][d]]
        return bool(loop_free), any(distance[n][d] < distance[n][e] + distance[e][d] for n in loop_free)

    for graph in map(random_network, range(60)):
        distance, links, routers = dict(nx.all_pairs_dijkstra_path_length(graph)), [], []
        for s, d in permutations(graph, 2):
            hops = sorted(e for e in graph[s] if graph[s][e]["weight"] + distance[e][d] == distance[s][d])
            found = {e: survives(graph, distance, s, e, d) for e in (hops if uses_all_hops else hops[:1])}
            links.append(all(link for link, _ in found.values()))
            if found.keys() - {d}:
                routers.append(all(router for e, (_, router) in found.items() if e != d))
        expected = tuple(sum(each) / len(each) if each else None for each in (links, routers))
        assert coverage(costs(graph), kind, uses_all_hops) == expected


def test_the_alternate_in_use_is_the_cheapest_of_the_best_kind():
    kinds = Counter()
    for graph in map(random_network, range(60)):
        distance, before = dict(nx.all_pairs_dijkstra_path_length(graph)), Distances(costs(graph))
        for s, d in permutations(graph, 2):
            e = spf_path(graph, s, d)[1]
            loop_free = [n for n in graph[s] if n != e and distance[n][d] < distance[n][s] + distance[s][d]]
            safe = [n for n in loop_free if distance[n][d] < distance[n][e] + distance[e][d]]
            kinds[bool(loop_free), bool(safe)] += 1
            if loop_free:
                best = min(safe or loop_free, key=lambda n: (graph[s][n]["weight"] + distance[n][d], n))
                repairs = Repairs(before, without_links(before.graph, s, [e]), s)
                assert repairs.by_alternate(d).hops[0] == best
    assert len(kinds) == 3


class Trails(Observer):
    def __init__(self):
        self.by_pair, self.segments = {}, set()

    def delivered(self, time, router, packet):
        self.by_pair[packet.source, router] = list(packet.inner_trail)

    def transmitted(self, time, router, peer, frame):
        self.segments.update((getattr(frame, "header", None) or ())[1:])


def links_with_costs(graph):
    cost = costs(graph)
    return [
        {"between": [a, b], "cost": cost[a][b], "reverse": {"cost": cost[b][a]}}
        for a, b in graph.edges
        if a < b
    ]


def trails_during_repair(graph, failures, **protocol):
    """Of one packet for each pair, after the failure was noticed and before any router's map has changed."""
    when = {"start": f"{CUT_AT + 0.4}s", "stop": f"{CUT_AT + 0.5}s"}
    flow = {"matrix": "uniform", "rate": f"{10 * len(graph) * (len(graph) - 1)}pps", "pattern": "constant"}
    simulation = Simulation(
        plan(
            protocol=SLOW_TO_CONVERGE | protocol,
            routers=len(graph),
            links=links_with_costs(graph),
            traffic=[flow | when],
            events=[{"at": f"{CUT_AT}s", **each} for each in failures],
            duration=f"{CUT_AT + 0.6}s",
            warmup="0s",
        ),
        trails := Trails(),
    )
    return simulation.run(), trails


def check_single_failures(graph, name="spf"):
    """Returns all the segments that were used."""
    segments = set()
    cuts = [({"link": [a, b]}, False) for a, b in graph.edges if a < b]
    for failure, node_protection in [
        *cuts,
        *(({"router": r}, flag) for r in graph for flag in (False, True)),
    ]:
        left = without(graph, **failure)
        options = {"name": name, "protect": "ti-lfa", "node_protection": node_protection}
        result, trails = trails_during_repair(graph, [failure], **options)
        assert trails.by_pair.keys() == {pair for pair in permutations(graph, 2) if nx.has_path(left, *pair)}
        assert result.packets.dropped["ttl"] == 0
        segments |= trails.segments
        for (s, d), trail in trails.by_pair.items() if "link" in failure or node_protection else ():
            if name == "spf":
                usual = spf_path(graph, s, d)
                stop = next((n for n, arc in enumerate(pairwise(usual)) if not left.has_edge(*arc)), None)
                assert trail == (usual if stop is None else usual[:stop] + spf_path(left, usual[stop], d))
    return segments


def test_ti_lfa_repairs_each_single_failure_on_the_path_that_routing_converges_to():
    segments = {segment for seed in range(4) for segment in check_single_failures(random_network(seed))}
    assert min(segments) < 0 <= max(segments), "both kinds of segment were needed"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["spf", "ecmp"])
def test_ti_lfa_repairs_each_single_failure_of_many_networks(name):
    for seed in range(4, 24):
        check_single_failures(random_network(seed), name)


def ring(size):
    graph = nx.cycle_graph(size).to_directed()
    nx.set_edge_attributes(graph, 10, "weight")
    return graph


def test_plain_spf_loops_where_lfa_has_no_alternate_and_ti_lfa_does_not():
    plain, lfa, ti_lfa = (
        trails_during_repair(ring(7), [{"link": [0, 1]}], protect=kind, local_spf="immediate")[0]
        for kind in ("none", "lfa", "ti-lfa")
    )
    assert plain.protection is None
    assert dict(lfa.protection) == {"links": 1 / 3, "routers": 1 / 2}
    assert dict(ti_lfa.protection) == {"links": 1, "routers": 1}
    assert plain.packets.circled >= lfa.packets.circled > ti_lfa.packets.circled == 0
    assert ti_lfa.packets.looped > 0, "those that were on their way to the cut turn back"
    assert ti_lfa.control.bytes > lfa.control.bytes


def test_lfa_takes_an_alternate_where_the_new_shortest_path_would_loop():
    graph = nx.DiGraph()
    for a, b, weight in [(0, 1, 10), (0, 2, 10), (2, 1, 30), (0, 3, 100), (3, 1, 10)]:
        graph.add_weighted_edges_from([(a, b, weight), (b, a, weight)])
    plain, lfa = (
        trails_during_repair(graph, [{"link": [0, 1]}], protect=kind, local_spf="immediate")[1]
        for kind in ("none", "lfa")
    )
    assert (0, 1) not in plain.by_pair
    assert lfa.by_pair[0, 1] == [0, 3, 1]


@pytest.mark.parametrize(
    ("size", "options", "lost_ms"),
    [
        (3, {}, 0),
        (3, {"local_spf": "delayed"}, 5),
        (3, {"spf_delay": "100ms"}, 100),
        (3, {"spf_delay": "100ms", "name": "ecmp"}, 100),
        (3, {"spf_delay": "100ms", "local_spf": "immediate"}, 0),
        (3, {"spf_delay": "100ms", "protect": "lfa"}, 0),
        (4, {"spf_delay": "100ms", "protect": "lfa"}, 100),
        (4, {"spf_delay": "100ms", "protect": "ti-lfa"}, 0),
    ],
)
def test_without_a_repair_the_router_at_the_failure_waits_for_its_routes(size, options, lost_ms):
    """A triangle has an alternate for the link to a neighbour, and a square has none."""
    result = run(
        protocol={"name": "spf", "start": "converged", **options},
        routers=size,
        links=links_with_costs(ring(size)),
        traffic=[{"from": 0, "to": 1, "rate": "1000pps", "pattern": "constant"}],
        events=[{"at": "300ms", "link": [0, 1], "carrier": True}],
        warmup="0s",
        duration="1s",
    )
    assert result.packets.sent - result.packets.delivered == pytest.approx(lost_ms, abs=2)


def test_a_packet_under_repair_survives_a_second_failure():
    graph = nx.grid_2d_graph(3, 3)
    graph = nx.convert_node_labels_to_integers(graph).to_directed()
    nx.set_edge_attributes(graph, 10, "weight")
    graph[6][7]["weight"] = 5  # or 3, which knows only of its own link, might try the first one again
    _, one = trails_during_repair(graph, [{"link": [0, 1]}], protect="ti-lfa")
    _, two = trails_during_repair(graph, [{"link": [0, 1]}, {"link": [3, 4]}], protect="ti-lfa")
    assert (one.by_pair[0, 1], two.by_pair[0, 1]) == ([0, 3, 4, 1], [0, 3, 6, 7, 4, 1])


def test_microloop_avoidance_ends_the_loops_far_from_the_failure():
    def circled(**options):
        protocol = {"name": "spf", "protect": "ti-lfa", "start": "converged", **options}
        return run(
            protocol=protocol,
            routers=12,
            links=links_with_costs(ring(12)),
            defaults={"link": {"delay": "10ms"}},
            traffic=[{"matrix": "uniform", "rate": "8000pps", "size": "64B"}],
            events=[{"at": "300ms", "link": [0, 1], "carrier": True}],
            warmup="0s",
            duration="600ms",
        ).packets.circled

    assert circled() > circled(microloop_avoidance=True) == 0


def busy_ring(protocol, **more):
    traffic = [{"matrix": "uniform", "rate": "600pps"}]
    links = links_with_costs(ring(6))
    return {"protocol": protocol, "routers": 6, "links": links, "traffic": traffic, "warmup": "1s", **more}


@pytest.mark.parametrize("name", ["spf", "ecmp"])
def test_protection_changes_nothing_until_something_fails(name):
    plain, protected = (
        run(**busy_ring({"name": name, "protect": kind}, duration="3s")) for kind in ("none", "ti-lfa")
    )
    assert plain.model_dump(exclude={"host"}) == protected.model_dump(exclude={"host", "protection"})


def test_repairs_are_ready_before_the_failure_and_end_after_it(monkeypatch):
    events = [{"at": "2s", "link": [0, 1], "carrier": True}]
    simulation = started(plan(**busy_ring({"name": "spf", "protect": "ti-lfa"}, events=events)), 1.9)
    with monkeypatch.context() as patch:
        patch.setattr(Repairs, "by_segments", lambda *_: pytest.fail("it was not ready"))
        simulation.run_until(2.004)
        assert [route.values for route in simulation.protocol("0").routes(1)] == [{"cost": 5, "segments": 1}]
    simulation.run_until(4)
    assert [route.values for route in simulation.protocol("0").routes(1)] == [{"cost": 5}]


def test_repairs_that_are_made_when_needed_are_the_same(monkeypatch):
    chaos = [{"at": "1s", "chaos": "links", "mtbf": "4s", "mttr": "1s", "carrier": True}]
    network = busy_ring({"name": "ecmp", "protect": "ti-lfa"}, events=chaos, duration="6s")
    prepared = run(**network)
    monkeypatch.setattr(fast_reroute, "_MOST_TO_PREPARE", 0)
    assert run(**network).model_dump(exclude={"host"}) == prepared.model_dump(exclude={"host"})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lfa", "ti-lfa"])
@given(case=disasters() | restarts(), name=st.sampled_from(["spf", "ecmp"]), node_protection=st.booleans())
def test_all_pairs_deliver_again_after_any_faults(kind, case, name, node_protection):
    check_recovery(name, *case, {"name": name, "protect": kind, "node_protection": node_protection})


@pytest.mark.parametrize("name", ["kocra", "static", "tuned"])
def test_other_protocols_refuse_protect(name):
    with pytest.raises(InputError, match="only spf and ecmp have fast reroute"):
        plan(**busy_ring({"name": name, "protect": "lfa"}))


@pytest.mark.parametrize("key", ["node_protection", "microloop_avoidance"])
@pytest.mark.parametrize("kind", ["none", "lfa", "ti-lfa"])
def test_a_note_tells_of_an_option_that_needs_ti_lfa(key, kind):
    told = list(notes(plan(protocol={"name": "ecmp", "protect": kind, key: True}, routers=2, links=[[0, 1]])))
    assert told == [f"{key} has no effect with protect: {kind}. It needs protect: ti-lfa."] * (
        kind != "ti-lfa"
    )
