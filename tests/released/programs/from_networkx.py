import networkx as nx
from routerd.topology.importers.graph import from_networkx

graph = nx.cycle_graph(4)
graph.edges[0, 1].update(rate="2Mbps", delay="5ms")
sections = from_networkx(graph)
