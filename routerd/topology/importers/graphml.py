"""GraphML, as the Zoo and networkx write it."""

from routerd.errors import unknown
from routerd.topology.importers import zoo
from routerd.topology.importers.attributes import Attributes
from routerd.topology.importers.markup import Element
from routerd.topology.importers.network import Flaw, ImportedNetwork


def read_graphml(root: Element) -> ImportedNetwork:
    graph = root.one("graph")
    for element in (*graph.all("hyperedge"), *graph.all("node", "graph")):
        raise Flaw(element.line, "nested graphs and hyperedges are not supported. Use plain nodes and edges.")
    keys = {key.attribute("id"): key for key in root.all("key")}
    names = {id: key.attributes.get("attr.name", id) for id, key in keys.items()}
    defaults = {
        kind: {
            names[id]: (default.text, default.line)
            for id, key in keys.items()
            for default in key.all("default")
            if key.attributes.get("for", "all") in (kind, "all")
        }
        for kind in ("node", "edge")
    }

    def attributes(element: Element) -> Attributes:
        found = dict(defaults[element.tag])
        for data in element.all("data"):
            if (id := data.attribute("key")) not in names:
                raise Flaw(data.line, unknown("key", id, names))
            found[names[id]] = data.text, data.line
        return found

    network = ImportedNetwork("GraphML file", geographic=True)
    usually_directed = "true" if graph.attributes.get("edgedefault") == "directed" else "false"
    for node in graph.all("node"):
        zoo.add_node(network, node.attribute("id"), attributes(node), node.line)
    for edge in graph.all("edge"):
        ends = edge.attribute("source"), edge.attribute("target")
        directed = edge.attributes.get("directed", usually_directed) in ("true", "1")
        zoo.add_edge(network, *ends, directed, attributes(edge), edge.line)
    return network
