"""Wired protocols against `optimal` on six networks, and what tide's parts buy. Prints Markdown tables.

python benchmarks/league.py [tide] [league] [ablation] [conditions] [changes]
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean

import networkx as nx
from running import routerd as command

import routerd
from routerd.event_queue import EventQueue
from routerd.experiments.replications import Runs, ScenarioRunner
from routerd.topology.choices import PROTOCOL
from routerd.units import SECOND
from routerd.world.network import Network
from routerd.world.report import Report

SNDLIB = ("abilene", "polska", "nobel-us", "geant", "germany50")
Suite = dict[str, routerd.Scenario]


def suite(folder: str) -> Suite:
    networks = {"grid36": routerd.load("grid36").changed(traffic=[{"matrix": "uniform", "load": 0.8}])}
    for name in SNDLIB:
        command("import", f"sndlib/{name}", "--scale", 1, "-o", Path(folder, f"{name}.yaml"))
        networks[name] = routerd.load(Path(folder, f"{name}.yaml"))
    common = {"defaults.link.rate": "2Mbps", "duration": "40s", "warmup": "20s", "load": 0.8}
    return {name: network.changed(common) for name, network in networks.items()}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(first: str, rows: Mapping[str, tuple[Suite, object]], seeds: int) -> None:
    """Each row is some networks and a protocol. Cells are its mean delay over optimal's."""
    names = list(next(iter(rows.values()))[0])
    row(first, *names, "geometric mean", "most lost", "most control")
    row(*["---"] * (len(names) + 4))
    yardsticks: dict[int, dict[str, Runs]] = {}
    for label, (networks, protocol) in rows.items():
        if id(networks) not in yardsticks:
            yardsticks[id(networks)] = run(networks, "optimal", seeds)
        ours, best = run(networks, protocol, seeds), yardsticks[id(networks)]
        ratios = [ours[name].delay.mean / best[name].delay.mean for name in names]
        lost = max(100 - runs.delivery.mean for runs in ours.values())
        control = max(result.control.link_share for runs in ours.values() for result in runs.results)
        row(
            label,
            *(f"{ratio:#.3g}".rstrip(".") for ratio in (*ratios, geometric_mean(ratios))),
            f"{lost:.2f}%",
            f"{control:.2%}",
        )
    print()


def run(networks: Suite, protocol: object, seeds: int) -> dict[str, Runs]:
    return ScenarioRunner().run(
        {name: network.changed(protocol=protocol) for name, network in networks.items()}, seeds
    )


def changed(networks: Suite, changes: Mapping[str, object]) -> Suite:
    return {name: network.changed(changes) for name, network in networks.items()}


def tide(networks: Suite) -> None:
    table(
        "load", {f"{load}": (changed(networks, {"load": load}), "tide") for load in (0.8, 0.6, 0.3)}, seeds=5
    )


def league(networks: Suite) -> None:
    wired = [name for name in PROTOCOL.known() if not PROTOCOL.find(name).needs_radio and name != "optimal"]
    short = changed(networks, {"duration": "20s", "warmup": "10s"})
    table("protocol", {f"`{name}`": (short, name) for name in wired}, seeds=1)


def ablation(networks: Suite) -> None:
    short = changed(networks, {"duration": "15s", "warmup": "5s"})
    parts = {"everything": {}, "`live_queues: false`": {"live_queues": False}}
    parts |= {"`altruism: 0`": {"altruism": 0}, "`budget: 0%`": {"budget": "0%"}}
    table(
        "tide with",
        {label: (short, {"name": "tide", **options}) for label, options in parts.items()},
        seeds=1,
    )


def conditions(networks: Suite) -> None:
    """Each run lasts the same number of transmissions."""
    short = changed(networks, {"duration": "15s", "warmup": "5s"})
    spells = {"on_for": {"exponential": "100ms"}, "off_for": {"exponential": "400ms"}}
    bursts = {f"traffic.0.{key}": value for key, value in {"pattern": "onoff", "load": 0.6, **spells}.items()}
    mixed = {
        name: network.changed(
            {f"links.{n}.rate": f"{2 ** (n % 3)}Mbps" for n in range(len(network.plan().links))}
        )
        for name, network in short.items()
    }
    rows = {
        "20 Mbps links": changed(
            networks, {"defaults.link.rate": "20Mbps", "duration": "1.5s", "warmup": "0.5s"}
        ),
        "200 kbps links": changed(
            networks, {"defaults.link.rate": "200kbps", "duration": "150s", "warmup": "50s"}
        ),
        "1, 2 and 4 Mbps in turn": mixed,
        "on/off, load 0.6": changed(short, bursts),
    }
    table("condition", {label: (each, "tide") for label, each in rows.items()}, seeds=1)


def changes(networks: Suite) -> None:
    """The delay from 5 s to 8 s after a change, over that of optimal for the network as it then is."""
    cases: dict[str, dict[str, tuple[routerd.Scenario, routerd.Scenario]]] = {}
    for name, network in changed(networks, {"duration": "13s", "warmup": "10s"}).items():
        plan = network.plan()
        links, (matrix,) = plan.topology.written()["links"], plan.topology.written()["traffic"]
        busiest = _busiest_link(network)
        without = network.changed(links=[link for n, link in enumerate(links) if n != busiest])
        rate = {key: value for key, value in matrix.items() if key != "load"} | {
            "rate": f"{without.plan().flows[0].rate}pps"
        }
        both, ends = network.changed(traffic=[rate]), list(plan.topology.links[busiest].between)
        shifted = {"matrix": "uniform", "among": plan.names[::2], "load": 0.8}
        for label, pair in {
            "the busiest link fails": (both.changed(events=[{"at": "5s", "link": ends}]), without),
            "it returns": (both.changed(events=[{"at": "0s", "link": ends, "for": "5s"}]), both),
            "the demands shift": (
                network.changed(traffic=[matrix | {"stop": "5s"}, shifted | {"start": "5s"}]),
                network.changed(traffic=[shifted]),
            ),
            "the load falls to 0.3": (
                network.changed(traffic=[matrix | {"stop": "5s"}, matrix | {"load": 0.3, "start": "5s"}]),
                network.changed(load=0.3),
            ),
        }.items():
            cases.setdefault(label, {})[name] = pair
    row("change", *networks)
    row(*["---"] * (len(networks) + 1))
    for label, pairs in cases.items():
        ours = run({name: pair[0] for name, pair in pairs.items()}, "tide", 1)
        best = run({name: pair[1] for name, pair in pairs.items()}, "optimal", 1)
        row(label, *(f"{ours[name].delay.mean / best[name].delay.mean:.2f}" for name in networks))


def _busiest_link(network: routerd.Scenario) -> int:
    """Under optimal, among those whose loss leaves the network connected."""
    plan, sent, reports = (
        network.changed(protocol="optimal").plan(),
        Counter[frozenset[int]](),
        list[Report](),
    )
    Network(plan, clock := EventQueue(), range(len(plan.names)), reports.append).start()
    clock.run_until(SECOND)
    for router, peer, port in (port for report in reports for port in report.ports):
        sent[frozenset((router, peer))] += port.data_bytes
    bridges = set(map(frozenset, nx.bridges(nx.Graph((link.a, link.b) for link in plan.links))))
    use = {
        n: sent[ends]
        for n, link in enumerate(plan.links)
        if (ends := frozenset((link.a, link.b))) not in bridges
    }
    return max(use, key=use.__getitem__)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (tide, league, ablation, conditions, changes)}
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or parts:
            parts[part](suite(tempfile.mkdtemp(dir=scratch)))
