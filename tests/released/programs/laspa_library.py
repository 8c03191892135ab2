import random
import networkx as nx
from routerd.algorithms.dynamic_paths import Frigioni, RamalingamReps
from routerd.algorithms.laspa import Laspa, stretch

graph = nx.DiGraph()
graph.add_weighted_edges_from([("a", "b", 1), ("b", "c", 1), ("a", "c", 3)])

tree = RamalingamReps.from_graph(graph, "a")
tree.set_weight("b", "c", 5)  # also inserts; tree.remove(tail, head) deletes
print(tree.path("c"), tree.distance("c"), tree.work)


def sample(tail, head):
    return graph[tail][head]["weight"] * random.uniform(0.5, 1.5)


learner = Laspa(graph, "a", sample, algorithm=Frigioni)
learner.run(1000)
print(learner.tree.path("c"), stretch(learner.tree, graph))
