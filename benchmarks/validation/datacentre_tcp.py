"""DCTCP beside ns-3's: on one bottleneck, in an incast and in a leaf-spine. It needs g++ and libns3-dev.

python -m benchmarks.validation.datacentre_tcp [bottleneck] [incast] [leaf-spine]
"""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

import routerd
from benchmarks.support.ns3 import PEERS, ns3
from benchmarks.validation.tcp_model import beside
from routerd.cli.text import print_table

START = 0.01
SIZES = np.loadtxt(PEERS / "websearch.csv", delimiter=",", skiprows=1)

Peer = Callable[..., Any]


class Flow(NamedTuple):
    source: int
    destination: int
    start: float
    size: int = 0
    """0 never ends."""


class Network(NamedTuple):
    """All links are alike. The queue is measured on the first."""

    links: list[tuple[int, int]]
    gbps: int
    delay: float
    threshold: int
    queue: int = 250
    in_bytes: bool = False
    """Whether the queue and its threshold count the bytes of so many full packets."""
    rto: float = 0.005
    delayed_ack: float = 0.001
    hosts: int = 0
    """So many of the first nodes have the role of a host, and run no protocol."""

    @property
    def transport(self) -> dict[str, Any]:
        timers = {"initial_rto": self.rto, "min_rto": self.rto, "delayed_ack": self.delayed_ack}
        return {"name": "dctcp"} | {key: f"{seconds}s" for key, seconds in timers.items()}

    def in_ns3(self, peer: Peer, flows: Sequence[Flow], seed: int, since: float, until: float) -> Any:
        size, unit = (1500, "B") if self.in_bytes else (1, "p")
        settings = f"{self.gbps}e9 {self.delay} {size * self.queue} {size * self.threshold} {unit}"
        lines = [f"link {a} {b} {settings}" for a, b in self.links]
        lines += ["flow {} {} {:.9f} {}".format(*flow) for flow in flows]
        return peer(seed, since, until, self.rto, self.delayed_ack, input="\n".join(lines))

    def scenario(self, traffic: list[Any], seed: int, since: float, until: float) -> routerd.Scenario:
        queue, ecn = (f"{1500 * each}B" if self.in_bytes else each for each in (self.queue, self.threshold))
        link = {"rate": f"{self.gbps}Gbps", "delay": f"{self.delay}s", "queue": queue, "ecn": ecn}
        nodes = sorted({end for ends in self.links for end in ends})
        return routerd.build(
            protocol={"name": "ecmp", "split": "flow", "start": "converged"},
            routers={str(node): {"role": "host"} if node < self.hosts else {} for node in nodes},
            links=[list(ends) for ends in self.links],
            defaults={"link": link},
            traffic=traffic,
            seed=seed,
            warmup=f"{since}s",
            duration=f"{until:.9f}s",
        )

    def listed(self, flows: Sequence[Flow], file: Path, **options: Any) -> list[Any]:
        """Writes the flows to the file, and returns the traffic that reads it."""
        rows = ["{},{},{:.9f},{}".format(*flow) for flow in flows]
        file.write_text("\n".join(["from,to,start_s,bytes", *rows]))
        return [{"transfers": str(file), "transport": self.transport | options}]

    def completion_ms(self, flows: Sequence[Flow], seed: int, **options: Any) -> tuple[list[float], int]:
        """In routerd: that of each flow, and the packets that were dropped."""
        with tempfile.TemporaryDirectory() as folder:
            traffic = self.listed(flows, Path(folder, "flows.csv"), **options)
            result = routerd.simulate(self.scenario(traffic, seed, 0, flows[-1].start + START))
        table = result.table("transfers")
        times = [ms for _, ms in sorted(zip(table["start_s"], table["completion_ms"], strict=True))]
        assert len(times) == len(flows)
        return times, sum(result.packets.dropped.values())

    def ns3_completion_ms(self, peer: Peer, flows: Sequence[Flow], seed: int) -> list[float]:
        return [each["completion_ms"] for each in self.in_ns3(peer, flows, seed, 0, 10)["flows"]]


def star(senders: int, gbps: int, threshold: int) -> Network:
    """Node 0 is the switch, and 1 the receiver. The round trip is 100 us."""
    return Network([(0, node) for node in range(1, senders + 2)], gbps, 25e-6, threshold)


def long_flows(
    senders: int, gbps: int, threshold: int, peer: Peer | None = None
) -> tuple[float, float, float]:
    """Goodput in Gbps, the mean queue and Jain's index: of ns-3 if it is given, and else of routerd."""
    network, since, until = star(senders, gbps, threshold), START + 1 / gbps, START + 2 / gbps
    flows = [Flow(2 + n, 1, START + n * 0.01 / gbps) for n in range(senders)]
    if peer:
        found = network.in_ns3(peer, flows, 1, since, until)
        rates, queue = [each["goodput_bps"] for each in found["flows"]], found["queue"]
    else:
        traffic = [
            {"from": a, "to": b, "start": f"{at:.9f}s", "transport": network.transport}
            for a, b, at, _ in flows
        ]
        result = routerd.simulate(network.scenario(traffic, 1, since, until))
        rates = [each.goodput_bps for each in result.flows.values() if each.goodput_bps is not None]
        queue = result.links[0].mean_queue
    return sum(rates) / 1e9, queue, sum(rates) ** 2 / len(rates) / sum(rate**2 for rate in rates)


def bottleneck(peer: Peer) -> None:
    rows = []
    for gbps, threshold in (1, 20), (10, 65):
        for senders in 2, 5, 10, 20:
            ours, theirs = (long_flows(senders, gbps, threshold, each) for each in (None, peer))
            rows.append(
                [
                    gbps,
                    threshold,
                    senders,
                    *_pairs(ours[:2], theirs[:2]),
                    f"{ours[2]:.2f}",
                    f"{theirs[2]:.2f}",
                ]
            )
    print_table(("Gbps", "threshold", "senders", "goodput", "ns-3", "queue", "ns-3", "Jain", "ns-3"), rows)


def incast_flows(senders: int, size: int, seed: int) -> list[Flow]:
    random = Random(seed)
    starts = sorted(START + random.uniform(0, 100e-6) for _ in range(senders))
    return [Flow(2 + n, 1, start, size) for n, start in enumerate(starts)]


def incast(peer: Peer) -> None:
    """The second table takes away what the two TCPs are known to do differently. docs/results/tcp.md says what."""
    _incast(peer)
    _incast(peer, in_bytes=True, rto=0.001, delayed_ack=0)


def _incast(peer: Peer, **settings: Any) -> None:
    rows = []
    for size in 20_000, 200_000:
        for senders in 4, 8, 16, 32, 64:
            network, ours, theirs, drops = star(senders, 10, 65)._replace(**settings), [], [], []
            for seed in range(1, 11):
                flows = incast_flows(senders, size, seed)
                times, dropped = network.completion_ms(flows, seed)
                ours.append(times)
                drops.append(dropped)
                theirs.append(network.ns3_completion_ms(peer, flows, seed))
            figures = ((np.mean(runs), np.max(runs, axis=1).mean()) for runs in (ours, theirs))
            rows.append([size // 1000, senders, f"{fmean(drops):.0f}", *_pairs(*figures)])
    print_table(("kB", "senders", "drops", "mean", "ns-3", "slowest", "ns-3"), rows)


def web_search(
    load: float, seed: int, leaves: int = 4, hosts_of_a_leaf: int = 4, transfers: int = 500
) -> list[Flow]:
    """Between hosts of different leaves. `load` is the share of the hosts' links that the payload takes."""
    random, hosts = Random(seed), leaves * hosts_of_a_leaf
    mean = np.diff(SIZES[:, 1]) @ (SIZES[1:, 0] + SIZES[:-1, 0]) / 2
    flows: list[Flow] = []
    time = START
    while len(flows) < transfers:
        a, b = random.sample(range(hosts), 2)
        if a // hosts_of_a_leaf != b // hosts_of_a_leaf:
            time += random.expovariate(load * hosts * 10e9 / 8 / mean)
            flows.append(Flow(a, b, time, round(np.interp(random.random(), SIZES[:, 1], SIZES[:, 0]))))
    return flows


def fabric(leaves: int = 4, spines: int = 4, hosts_of_a_leaf: int = 4) -> Network:
    hosts = leaves * hosts_of_a_leaf
    links = [(host, hosts + host // hosts_of_a_leaf) for host in range(hosts)]
    links += [(hosts + leaf, hosts + leaves + spine) for leaf in range(leaves) for spine in range(spines)]
    return Network(links, 10, 10e-6, 65)


def leaf_spine(peer: Peer) -> None:
    network, rows = fabric(), []
    for load in 0.3, 0.6:
        runs = {seed: web_search(load, seed) for seed in range(1, 5)}
        sizes = np.array([flow.size for flows in runs.values() for flow in flows])
        theirs = np.concatenate(
            [network.ns3_completion_ms(peer, flows, seed) for seed, flows in runs.items()]
        )
        for held in False, True:
            ours = np.concatenate(
                [network.completion_ms(flows, seed, small_queues=held)[0] for seed, flows in runs.items()]
            )
            figures = (
                (each.mean(), np.quantile(each, 0.99), each[sizes < 1e5].mean(), each[sizes >= 1e6].mean())
                for each in (ours, theirs)
            )
            rows.append([load, str(held).lower(), *_pairs(*figures)])
    heading = [cell for name in ("mean", "p99", "under 100 kB", "from 1 MB") for cell in (name, "ns-3")]
    print_table(("load", "small_queues", *heading), rows)


def _pairs(*both: Sequence[float]) -> list[str]:
    return [cell for a, b in zip(*both, strict=True) for cell in (f"{a:.3g}", beside(a, f"{b:.3g}"))]


if __name__ == "__main__":
    parts = {"bottleneck": bottleneck, "incast": incast, "leaf-spine": leaf_spine}
    for part in sys.argv[1:] or parts:
        parts[part](ns3("ns3_datacentre"))
