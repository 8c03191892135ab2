"""What the networks carry, for how long, and against which yardstick each workload is measured."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import ceil
from pathlib import Path
from typing import Any, Literal

import networkx as nx

from routerd.experiments.league.contenders import (
    ABLATION,
    BALANCERS,
    LEADERS,
    LEFT_OUT,
    SUBJECT,
    Contender,
    by_flow,
)
from routerd.experiments.league.networks import Network, Topology
from routerd.plugins.choices import PROTOCOL
from routerd.protocols import PROTOCOLS
from routerd.topology.generators.generate import generate
from routerd.topology.load.scenario import Scenario

_WARMUP, _LONG_WARMUP = 6, 12
_HEAVY_LOADS = (0.8, 0.9)  # at which learners need the long one, as the tuning networks show
_MEASURED_TRANSMISSIONS = 60_000
_LEAST_SECONDS = 3
_TRANSFERS = 1500
_TRANSFER_BYTES = 30_000
_SECONDS_FOR_A_MATRIX = 0.25
_CUT_SECONDS = 3
_LARGE = "1500B"
_FEWER_NETWORKS = ("abilene", "polska", "leaf-spine", "ring", "full-mesh", "scale-free")
_OF_ONE_RATE = ("wide-area", "fat-tree", "leaf-spine", "ring", "torus", "full-mesh", "scale-free", "grid")


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    scenario: Callable[[Network], Scenario]
    contenders: Sequence[Contender] = LEADERS
    yardstick: Contender = "optimal"
    measure: Literal["delay", "delivery", "completion"] = "delay"
    seeds: int = 3
    """Of the yardstick and of those held to the goals. The others get one, unless the league is run in full."""
    only_on: Sequence[str] = ()
    """Networks or families. By default, all."""
    usually_on: Sequence[str] = ()
    """Likewise, unless the league is run in full or on chosen networks."""
    rivals_in_full: bool = False
    """All get every seed, since a goal sets them beside each other."""
    has_faults: bool = False
    """The yardstick runs without them."""
    by_default: bool = True


@cache
def _topology(network: Network) -> Topology:
    return {"name": network.name, **network.make()}


def _scenario(network: Network, warmup: float, seconds: float, **traffic: Any) -> Scenario:
    """The network's matrix, with these keys in place of its load."""
    (matrix,) = _topology(network)["traffic"]
    entry = {key: value for key, value in matrix.items() if key != "load"} | traffic
    times = {"warmup": f"{warmup}s", "duration": f"{warmup + seconds}s"}
    return Scenario.of(_topology(network) | times | {"traffic": [entry]})


@cache
def _seconds(network: Network) -> int:
    """So that every network is measured over about as many transmissions at load 0.8."""
    plan = _scenario(network, 0, 1, load=0.8).plan()
    hops = nx.average_shortest_path_length(nx.Graph(list(plan.directions)))
    return max(ceil(_MEASURED_TRANSMISSIONS / (plan.flows[0].rate * hops)), _LEAST_SECONDS)


def _poisson(load: float, warmup: float, network: Network) -> Scenario:
    return _scenario(network, warmup, _seconds(network), load=load)


def _at_rate(rate: str, warmup: float, seconds: float, network: Network) -> Scenario:
    return _scenario(network, warmup, seconds, load=0.8, size=_LARGE).changed({"defaults.link.rate": rate})


def _small_packets(network: Network) -> Scenario:
    """An eighth of the size on an eighth of the rate, so that only messages and headers weigh more."""
    rate = max(link.rate for link in _scenario(network, 0, 1, load=0.8).plan().directions.values()) / 8
    scenario = _scenario(network, _LONG_WARMUP, _seconds(network), load=0.8, size="64B")
    return scenario.changed({"defaults.link.rate": f"{rate:.0f}bps"})


def _mixed_packets(network: Network) -> Scenario:
    return _scenario(network, _LONG_WARMUP, _seconds(network), load=0.8, size={"exponential": "512B"})


def _hot_pair(network: Network) -> Scenario:
    """Between the two sources with the most links."""
    scenario = _scenario(network, _LONG_WARMUP, 2 * _WARMUP, load=0.7)
    plan, (matrix,) = scenario.plan(), _topology(network)["traffic"]
    links = Counter(plan.names[a] for a, _ in plan.directions)
    source, target, *_ = sorted(map(str, matrix.get("among", plan.names)), key=lambda name: -links[name])
    return scenario.changed(traffic=[{"matrix": {source: {target: 1}}, "load": 0.7}])


def _datacentre(is_cut: bool, network: Network) -> Scenario:
    """All links have one rate, and a leaf has two hosts for each spine."""
    size = network.name.removeprefix("leaf-spine-")
    data = generate("leaf-spine", size, seed=1, hosts=2 * int(size.partition("x")[2]))
    links = [each["between"] if isinstance(each, dict) else each for each in data["links"]]
    events = [{"at": "1ms", "link": ["l0", "s0"], "carrier": True}] * is_cut
    changes = {"name": network.name, "links": links, "events": events, "duration": "60ms"}
    return Scenario.of(data | changes).changed({"traffic.web.load": 0.6})


def _bursts(network: Network) -> Scenario:
    spells = {"on_for": {"exponential": "100ms"}, "off_for": {"exponential": "400ms"}}
    return _scenario(network, _WARMUP, _seconds(network), load=0.6, pattern="onoff", **spells)


def _transfers(network: Network) -> Scenario:
    flow = _scenario(network, 0, 1, load=0.7, size="1000B").plan().flows[0]
    seconds = ceil(_TRANSFERS * _TRANSFER_BYTES / (flow.rate * 1000))
    sizes = {"pareto": f"{_TRANSFER_BYTES}B", "shape": 1.2, "max": "1MB"}
    return _scenario(network, _WARMUP, seconds, load=0.7, transport="cubic", bytes=sizes)


def _fast_transfers(network: Network) -> Scenario:
    sizes = {"pareto": "300kB", "shape": 1.2, "max": "20MB"}
    scenario = _scenario(network, 3, 4, load=0.7, transport="cubic", bytes=sizes)
    return scenario.changed({"defaults.link.rate": "100Mbps"})


def _faults(network: Network) -> Scenario:
    """The link on most shortest paths, of those whose loss leaves the network connected."""
    whole = _scenario(network, _WARMUP, 1 + 2 * _CUT_SECONDS, load=0.7)
    plan = whole.plan()
    graph = nx.Graph([(link.a, link.b) for link in plan.links])
    bridges = set(map(frozenset, nx.bridges(graph)))
    paths = {frozenset(ends): round(n, 9) for ends, n in nx.edge_betweenness_centrality(graph).items()}
    ends = [frozenset((link.a, link.b)) for link in plan.links]
    cut = max((n for n in range(len(ends)) if ends[n] not in bridges), key=lambda n: paths[ends[n]])
    left = [link for n, link in enumerate(_topology(network)["links"]) if n != cut]
    rate = whole.changed(links=left).plan().flows[0].rate
    event = {"at": f"{_WARMUP + 1}s", "link": [plan.names[end] for end in sorted(ends[cut])]}
    scenario = _scenario(network, _WARMUP, 1 + 2 * _CUT_SECONDS, rate=f"{rate:.1f}pps")
    return scenario.changed(events=[event | {"for": f"{_CUT_SECONDS}s"}])


def _day(file: Path | None, network: Network) -> Scenario:
    """The file has the routers in the order of their names."""
    data = _topology(network)
    series = {"demands": str(file and file.absolute()), "among": sorted(data["routers"]), "load": 0.8}
    times = {"every": f"{_SECONDS_FOR_A_MATRIX}s", "start": f"{_WARMUP}s"}
    duration = _WARMUP + 288 * _SECONDS_FOR_A_MATRIX
    return Scenario.of(
        data | {"warmup": f"{_WARMUP}s", "duration": f"{duration}s", "traffic": [series | times]}
    )


def _at_load(load: float, **more: Any) -> Workload:
    title = f"Poisson traffic at load {load}"
    return Workload(
        f"load-{load}",
        title,
        partial(_poisson, load, _LONG_WARMUP if load in _HEAVY_LOADS else _WARMUP),
        **more,
    )


def workloads(day: Path | None) -> list[Workload]:
    wired = [name for name in PROTOCOLS if name not in LEFT_OUT and not PROTOCOL.find(name).needs_radio]
    others = [name for name in LEADERS if name not in ("ecmp", "tuned")]
    return [
        Workload(
            "rivals",
            "All protocols at load 0.8",
            partial(_poisson, 0.8, _LONG_WARMUP),
            wired,
            seeds=1,
            usually_on=_FEWER_NETWORKS,
        ),
        _at_load(0.3),
        _at_load(0.6),
        _at_load(0.8),
        _at_load(0.9),
        _at_load(1.2, yardstick="ecmp", measure="delivery", seeds=1),
        Workload("bursts", "Bursts at load 0.6", _bursts, usually_on=_FEWER_NETWORKS),
        Workload(
            "100Mbps",
            "Wide-area networks at 100 Mbps",
            partial(_at_rate, "100Mbps", 3, 2),
            only_on=["wide-area"],
        ),
        Workload(
            "1Gbps",
            "A wide-area network at 1 Gbps",
            partial(_at_rate, "1Gbps", 2, 0.5),
            only_on=["abilene", "polska"],
        ),
        Workload("small-packets", "Packets of 64 B", _small_packets, only_on=_OF_ONE_RATE),
        Workload("mixed-packets", "Packets of all sizes", _mixed_packets, usually_on=_FEWER_NETWORKS),
        Workload("hot-pair", "One hot pair", _hot_pair),
        Workload(
            "day",
            "The Abilene day",
            partial(_day, day),
            [*LEADERS, "optimal"],
            yardstick="tuned",
            only_on=["abilene"],
            by_default=day is not None,
        ),
        Workload(
            "tcp",
            "TCP transfers at load 0.7",
            _transfers,
            [*others, "optimal", by_flow("tuned")],
            yardstick=by_flow("ecmp"),
            measure="completion",
            only_on=["wide-area", "fat-tree"],
            rivals_in_full=True,
        ),
        Workload(
            "tcp-100Mbps",
            "TCP transfers at 100 Mbps",
            _fast_transfers,
            [SUBJECT, "optimal"],
            yardstick=by_flow("ecmp"),
            measure="completion",
            only_on=["abilene", "polska"],
            rivals_in_full=True,
        ),
        *(
            Workload(
                name,
                title,
                partial(_datacentre, is_cut),
                [SUBJECT, *BALANCERS],
                yardstick=by_flow("ecmp"),
                measure="completion",
                only_on=["leaf-spine"],
                rivals_in_full=True,
            )
            for name, title, is_cut in (
                ("datacentre", "A datacentre", False),
                ("datacentre-cut", "A datacentre with a failed link", True),
            )
        ),
        Workload("faults", "A silent cut", _faults, has_faults=True, usually_on=_FEWER_NETWORKS),
        Workload(
            "ablation",
            f"What each part of {SUBJECT} contributes, at load 0.8",
            partial(_poisson, 0.8, _LONG_WARMUP),
            ABLATION,
            seeds=1,
            by_default=False,
        ),
    ]
