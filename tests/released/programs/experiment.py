import networkx as nx
import routerd

ring = routerd.load("ring", protocol="kocra", duration="4s")
result = routerd.simulate(ring.changed({"defaults.link.delay": "20ms"}, load=0.5))
print(result.delay_ms.mean, result.packets.delivered_share, result.flows["call"].delay_ms.p99)

petersen = routerd.build(
    nx.petersen_graph(),
    duration="4s",
    defaults={"link": {"rate": "256kbps"}},
    traffic=[{"matrix": "uniform", "load": 0.5}],
)
compared = routerd.compare(petersen, ["spf", "tide"], vary={"load": [0.3, 0.6]}, seeds=2)
print(compared.summary)  # like compared.runs, a list of rows that pandas.DataFrame takes
