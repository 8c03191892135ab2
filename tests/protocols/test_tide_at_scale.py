"""In a large network, tide searches by destination, and its prices go only as far as traffic does."""

import gc
import tracemalloc
from random import Random

import networkx as nx
import pytest

from routerd.protocols.linkstate.adverts import Advert, LinkInfo
from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.protocols.tide import ways
from routerd.protocols.tide.path import Visited
from routerd.sim.simulation import Simulation
from tests.support.virtual import plan

SIDE = 15
CONVERGED = {"name": "tide", "start": "converged"}


def torus(seed, ties):
    """Its map, and a busy fifth of its links."""
    random, graph = Random(seed), nx.convert_node_labels_to_integers(nx.grid_2d_graph(SIDE, SIDE, True))

    def link(peer):
        rate, delay = (10**6, 1000) if ties else (random.choice([10**6, 10**8]), random.randrange(5000))
        return LinkInfo(peer, 1, rate, delay)

    adverts = {a: Advert(a, 1, tuple(map(link, sorted(graph[a])))) for a in graph}
    busy = random.sample(list(graph.to_directed().edges), 2 * len(graph.edges) // 5)
    quoted = [ways.Quote(*ends, 0.0, 0.002 if ties else random.random() / 50) for ends in busy]
    return AdvertSet.empty(len(graph), frozenset({7, 100})).changed(adverts), quoted


def steps(path):
    table, rows = path.steps, [path.row]
    for _ in range(path.links):
        rows.append(table.before(rows[-1]))
    return [(table.end(row), table.price(row), table.queueing(row)) for row in rows]


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("here", [7, 8, 120])
def test_a_search_for_one_destination_finds_the_paths_of_the_trees(here, ties, monkeypatch):
    advert_set, quoted = torus(here, ties)
    known, destinations = Map(here, advert_set), range(0, SIDE**2, 4)
    searched = {to: ways.Ways(here, known, 700, quoted).by_neighbour(to) for to in destinations}
    monkeypatch.setattr(ways, "MOST_FOR_TREES", SIDE**2)
    trees = ways.Ways(here, known, 700, quoted)
    for to, paths in searched.items():
        assert list(map(steps, paths.values())) == list(map(steps, trees.to(to)))

    graph, queueing = nx.DiGraph(), {(each.origin, each.peer): each.queueing for each in quoted}
    for a, links in known.links.items():
        for b, link in links.items():
            price = 8 * 700 / link.rate + link.delay / 1e6 + queueing.get((a, b), 0)
            graph.add_edge(a, b, weight=price)
    graph.remove_node(here)
    for peer in known.links[here]:
        prices = nx.single_source_dijkstra_path_length(graph, peer)
        found = {to: paths[peer].price for to, paths in searched.items() if peer in paths}
        assert found == pytest.approx({to: prices[to] for to in destinations if to in prices})


def test_a_path_meets_just_the_routers_on_it():
    """There are more routers here than bits in a sketch."""
    advert_set, quoted = torus(1, ties=True)
    visited = Visited()
    for path in ways.Ways(0, Map(0, advert_set), 512, quoted).to(112):
        on_it = {router for router, _, _ in steps(path)}
        assert path.mask() == sum(1 << router for router in on_it)
        for router in range(SIDE**2):
            for source, others in (router, ()), (0, (0, router)):
                visited.note(source, others)
                assert path.meets(visited) == (router in on_it)


def test_a_detour_avoids_the_visited_routers_even_if_a_header_names_one_that_is_not_there():
    advert_set, quoted = torus(1, ties=True)
    usual = ways.Ways(0, Map(0, advert_set), 512, quoted)
    avoided = {1, 60_000, *(steps(path)[1][0] for path in usual.to(112)[:2])}
    detours = usual.without(sum(1 << router for router in avoided)).to(112)
    assert {path.neighbour for path in detours} == {14, 15, 210}
    assert not avoided & {router for path in detours for router, _, _ in steps(path)}


def test_memory_grows_with_the_destinations_in_use():
    advert_set, quoted = torus(1, ties=False)
    known = Map(0, advert_set)

    def held(destinations):
        tracemalloc.start()
        found = ways.Ways(0, known, 512, quoted)
        for destination in range(50, 50 + destinations):
            found.to(destination)
        found.shrink()
        gc.collect()  # which empties Python's lists of free tuples
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    held(8)  # what all routers share
    assert 2 * held(1) < held(3) < held(100)


def chain(**topology):
    """Its first routers fork to router 5, by a short way whose last link is slow, and by a longer one."""
    fork = [
        [0, 1],
        [1, 2],
        {"between": [2, 5], "rate": "1Mbps"},
        [0, 3],
        {"between": [3, 4], "delay": "15ms"},
        [4, 5],
    ]
    links = [*fork, *([router, router + 1] for router in range(5, 209))]
    defaults = {"link": {"rate": "10Mbps", "delay": "1ms"}}
    return Simulation(plan(protocol=CONVERGED, routers=210, links=links, defaults=defaults, **topology))


def who_knows_of(simulation, link):
    routers = simulation.network.routers.items()
    return {
        number
        for number, router in routers
        if link in [(post.origin, post.peer) for post in router.protocol._gossip.posts()]
    }


def test_a_price_reaches_the_traffic_and_its_neighbours_and_no_further():
    simulation = chain(traffic=[{"from": 0, "to": 7, "rate": "400pps"}], duration="6s", warmup="3s")
    simulation.run_until(5)
    assert who_knows_of(simulation, (2, 5)) == set(range(8))
    result = simulation.run()
    assert result.packets.delivered == result.packets.sent  # the slow link takes 244 packets a second


def test_new_traffic_brings_the_prices_to_its_source():
    traffic = [{"from": 2, "to": 6, "rate": "200pps"}, {"from": 12, "to": 5, "rate": "50pps", "start": "2s"}]
    simulation = chain(traffic=traffic, duration="3s")
    simulation.run_until(2)
    assert 12 not in who_knows_of(simulation, (2, 5))
    simulation.run_until(2.2)
    assert max(who_knows_of(simulation, (2, 5))) == 13


def test_a_host_passes_no_price_on():
    simulation = Simulation(
        plan(
            protocol="tide",
            routers={"a": {}, "b": {}, "host": {"role": "host"}, "c": {}},
            links=[["a", "b"], ["b", "host"], ["host", "c"]],
            defaults={"link": {"rate": "1Mbps"}},
            traffic=[{"from": "a", "to": "host", "rate": "200pps"}],
        )
    )
    simulation.run_until(3)
    assert who_knows_of(simulation, (0, 1)) == {0, 1, 2}
