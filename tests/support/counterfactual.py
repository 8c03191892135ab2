"""What a fault cost, by a method that shares nothing with the product's: two runs, and a log of every packet."""

from dataclasses import dataclass
from random import Random

import networkx as nx

from routerd import Observer, Simulation
from routerd.api import Packet
from routerd.units import SECOND
from tests.support.virtual import links_of, plan

FAULT_AT, END = 10, 24


def drop_times(**topology):
    """The result, and the second at which each packet was dropped."""
    times = []

    class Drops(Observer):
        def dropped(self, time, router, frame, reason):
            if isinstance(frame, Packet):
                times.append(time / SECOND)

    return Simulation(plan(**topology), Drops()).finish(), times


def random_case(seed, protocols=("spf", "ecmp", "kocra", "dv", "static", "qrouting", "tide")):
    random = Random(seed)
    graph = nx.connected_watts_strogatz_graph(random.randint(5, 8), random.choice([2, 4]), 0.4, seed=seed)
    link = list(random.choice(list(graph.edges)))
    fault = random.choice(
        [
            {"link": link},
            {"link": link, "carrier": True},
            {"link": link, "one_way": True},
            {"link": link, "loss": random.choice(["10%", "50%", "100%"])},
            {"link": link, "rate": random.choice(["64kbps", "10Mbps"])},
            {"link": link, "delay": "30ms"},
            {"router": link[0], "state": random.choice(["down", "paused"])},
        ]
    )
    flows = [
        {"from": a, "to": b, "rate": f"{random.choice([20, 40, 60])}pps"}
        for a, b in (link, *(random.sample(list(graph), 2) for _ in range(2)))
    ]
    background = random.choice(["none", "none", "loss", "overload"])
    if background == "overload":
        flows[0]["rate"] = "300pps"
    return background, {
        "seed": seed,
        "protocol": random.choice(protocols[: 2 if background == "overload" else None]),
        "duration": f"{END}s",
        "defaults": {"link": {"rate": "1Mbps", "queue": 20, "loss": "1%" if background == "loss" else "0%"}},
        "routers": len(graph),
        "links": links_of(graph),
        "traffic": flows,
        "events": [{"at": f"{FAULT_AT}s", **fault, **random.choice([{}, {}, {"for": "6s"}])}],
    }


@dataclass
class Counterfactual:
    event: object
    faulty: list
    intact: list

    @classmethod
    def of(cls, topology):
        (result, faulty), (_, intact) = drop_times(**topology), drop_times(**topology | {"events": []})
        return cls(result.events[0], faulty, intact)

    def extra(self, start=FAULT_AT, end=float("inf")):
        """The drops with the fault, less those without it."""
        return sum(start <= t < end for t in self.faulty) - sum(start <= t < end for t in self.intact)

    def usual(self, start=FAULT_AT, end=float("inf")):
        return sum(start <= t < end for t in self.intact)
