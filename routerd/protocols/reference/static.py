from functools import lru_cache, partial

from routerd.algorithms.next_hops import NextHops, next_hops, packed_arcs
from routerd.api import ForwardingTable, Reference, Route, TableProtocol, Truth


class Static(TableProtocol, Reference):
    """Shortest paths by cost, read from the file. Sends nothing and never reacts."""

    def reveal(self, truth: Truth) -> None:
        self._paths = _paths(truth)
        self.forwarding_table = ForwardingTable(partial(self._paths.first_hops, self.router.id))

    def routes(self, destination: int) -> list[Route]:
        here = self.router.id
        hops = self._paths.first_hops(here, destination)[:1]
        return [Route(hop, values={"cost": self._paths.distance(here, destination)}) for hop in hops]


@lru_cache(maxsize=1)
def _paths(truth: Truth) -> NextHops:
    graph = truth.graph
    return next_hops(
        len(graph), lambda: graph, lambda: b"".join(map(packed_arcs, graph, graph.values())), truth.hosts
    )
