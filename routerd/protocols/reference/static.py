from functools import lru_cache

from routerd.algorithms.next_hops import Hops, NextHops, next_hops, packed_arcs
from routerd.api import ForwardingTable, Reference, Route, TableProtocol, Truth


class Static(TableProtocol, Reference):
    """Shortest paths by cost, read from the file. Sends nothing and never reacts."""

    def reveal(self, truth: Truth) -> None:
        self._paths = _paths(truth)
        self.forwarding_table = ForwardingTable(self._first_hop)

    def routes(self, destination: int) -> list[Route]:
        return [
            Route(hop, values={"cost": self._paths.distance(self.router.id, destination)})
            for hop in self._first_hop(destination)
        ]

    def _first_hop(self, destination: int) -> Hops:
        return self._paths.first_hops(self.router.id, destination)[:1]


@lru_cache(maxsize=1)
def _paths(truth: Truth) -> NextHops:
    graph = truth.graph
    return next_hops(
        len(graph), lambda: graph, lambda: b"".join(map(packed_arcs, graph, graph.values())), truth.hosts
    )
