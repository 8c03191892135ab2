"""The networks that are timed, each with the same work for ns-3."""

import tempfile
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import routerd
from benchmarks.support.gabriel import write_gabriel
from benchmarks.support.ns3 import PEERS, ns3
from benchmarks.support.running import routerd as command
from benchmarks.validation.datacentre_tcp import START, fabric, web_search

SCRATCH = tempfile.TemporaryDirectory()
GRID = PEERS / "grid.yaml"
SECONDS = {"grid": 20, "geant": 20, "small": 10, "large": 4}
"""Of the networks with Poisson traffic."""
FABRICS = {"hosts16": (4, 4, 4, 60), "hosts128": (8, 8, 16, 150)}
"""Leaves, spines, the hosts of a leaf, and transfers."""
_SHORT_FLOWS = PEERS / "short-flows.csv"

Peer = Callable[[], Any]
"""Runs ns-3, and returns its `hops` and `cpu_s`."""


@cache
def file_of(name: str) -> Path:
    if name == "grid":
        return GRID
    if name == "large":
        return write_gabriel(100, SCRATCH.name)
    source = {"geant": "sndlib/geant", "abilene": "sndlib/abilene", "small": "sndlib/polska"}[name]
    command("import", source, "-o", file := Path(SCRATCH.name, f"{name}.yaml"))
    return file


@cache
def poisson(name: str) -> routerd.Scenario:
    scenario = routerd.load(file_of(name), duration=f"{SECONDS.get(name, 10)}s", warmup="0s")
    if name == "large":
        return scenario.changed(traffic=[{"matrix": "uniform", "rate": "10kpps"}])
    return scenario if name == "grid" else scenario.changed(load=0.6 if name == "small" else 0.8)


def poisson_in_ns3(name: str) -> Any:
    """Over the routes that `static` gives."""
    run = routerd.Simulation(poisson(name).changed(protocol="static"))
    plan, routes, flows = run.plan, {}, []
    next_hop = cache(lambda here, to: plan.id_of(run.routes(plan.names[here], plan.names[to])[0].next_hop))
    for flow in plan.flows:
        for source, rates in flow.rates():
            for to, rate in rates.items():
                flows.append(f"flow {source} {to} {rate}")
                path = [source]
                while path[-1] != to:
                    path.append(next_hop(path[-1], to))
                routes |= {f"route {a} {to} {b}": None for a, b in pairwise(path)}
    links = [f"link {each.a} {each.b} {each.rate} {each.delay} {each.queue}" for each in plan.links]
    return ns3("ns3_udp")(SECONDS[name], len(plan.names), input="\n".join([*links, *routes, *flows]))


def bottleneck(transport: str, name: str) -> tuple[routerd.Scenario, Peer]:
    """Eight connections that never end, or many short transfers."""
    flows: list[dict[str, Any]] = [{"name": str(n), "start": f"{n + 1}s"} for n in range(8)]
    if name == "transfers":
        flows = [{"transfers": str(_SHORT_FLOWS)}]
    traffic = [{"from": "a", "to": "c", "transport": transport} | each for each in flows]
    work = _SHORT_FLOWS if name == "transfers" else len(flows)
    return (
        routerd.load(PEERS / "bottleneck.yaml", traffic=traffic, warmup="0s"),
        partial(ns3("ns3_tcp"), transport, "fifo", 100, 0, 1, work),
    )


def leaf_spine(_: str, name: str) -> tuple[routerd.Scenario, Peer]:
    """Web search under DCTCP. As in `routerd new leaf-spine`, queues count bytes and hosts only have a gateway."""
    leaves, spines, hosts, transfers = FABRICS[name]
    network = fabric(leaves, spines, hosts)._replace(in_bytes=True, hosts=leaves * hosts)
    flows = web_search(0.3, 1, leaves, hosts, transfers)
    traffic = network.listed(flows, Path(SCRATCH.name, f"{name}.csv"))
    return (
        network.scenario(traffic, 1, 0, flows[-1].start + START),
        partial(network.in_ns3, ns3("ns3_datacentre"), flows, 1, 0, 10),
    )
