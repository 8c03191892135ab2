"""How routers are spread over a cluster's machines."""

import networkx as nx
import pytest

from routerd.live.supervisor.partition import spread
from routerd.live.supervisor.placement import place
from tests.support.virtual import bundled_plan, links_of, plan


def test_the_grid_is_split_between_two_machines_near_its_bridges():
    graph = bundled_plan("grid36").graph
    placed = spread(graph, [(4, 2**33), (4, 2**33)], None)
    assert sorted(routers for _, routers in placed) == [[router] for router in range(36)]
    first = {routers[0] for machine, routers in placed if machine == 0}
    assert (len(first), nx.cut_size(nx.Graph({a: list(graph[a]) for a in graph}), first)) == (18, 2)


@pytest.mark.parametrize(
    ("memory", "workers", "expected"), [(2**28, None, [1, 3]), (2**33, 8, [2, 6]), (2**33, 1, [0, 1])]
)
def test_routers_share_actors_when_memory_is_short_or_the_user_says_so(memory, workers, expected):
    placed = spread(bundled_plan("grid36").graph, [(1, memory), (3, memory)], workers)
    assert [sum(machine == n for machine, _ in placed) for n in (0, 1)] == expected
    assert sorted(router for _, routers in placed for router in routers) == list(range(36))


def test_a_large_network_is_cut_across_and_not_along_a_walk():
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12))
    first, second = place(plan(routers=len(graph) + 1, links=links_of(graph)), 2)
    assert sorted(first + second) == list(range(len(graph) + 1))
    assert nx.cut_size(graph, set(first) & set(graph)) <= 2 * 12


@pytest.mark.parametrize("workers", [3, 8, 100, 143])
def test_the_workers_of_one_machine_get_even_and_compact_parts(workers):
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12))
    groups = [routers for _, routers in spread(nx.to_dict_of_dicts(graph), [(8, 2**33)], workers)]
    sizes = list(map(len, groups))
    assert len(groups) == workers and min(sizes) >= max(max(sizes) - 1, 1)
    # A square of n routers has 4 sqrt(n) links out, and scattered ones have 4 n.
    assert sum(nx.cut_size(graph, group) for group in groups) <= workers * 4 * (144 / workers) ** 0.5
