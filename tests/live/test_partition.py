"""How routers are spread over a cluster's machines."""

import networkx as nx
import pytest

from routerd.live.supervisor.partition import spread
from tests.support.virtual import bundled_plan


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
