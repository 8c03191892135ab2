"""Modelled TCP beside ns-3 and Linux.

python -m benchmarks.validation.tcp_model [long] [short] [memory] [live] [paths] [marks]

`paths` and `marks` need Linux, root and iperf3, and `paths` g++ and libns3-dev.
"""

import csv
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean
from typing import Any

import psutil
import yaml

import routerd
from benchmarks.support.ns3 import PEERS, ns3
from benchmarks.support.running import detached, live
from routerd.cli.text import print_table

NS3_COMPLETION_MS = {"reno": (151, 86, 1110), "cubic": (157, 86, 1168)}  # mean, median and p99
SEEDS = 1, 2, 3
TWO_PATHS = [  # Mbps and one-way milliseconds, of each path
    (5, 10, 5, 12),
    (5, 10, 5, 30),
    (5, 5, 5, 60),
    (8, 10, 2, 10),
    (3, 10, 6, 40),
]
TWO_PATHS_SECONDS = 20


def bottleneck(traffic: list[dict[str, Any]], **changes: Any) -> Any:
    flows = [{"from": "a", "to": "c"} | each for each in traffic]
    return routerd.simulate(routerd.load(PEERS / "bottleneck.yaml").changed(changes, traffic=flows))


def long_flows(row: dict[str, str], seed: int) -> Any:
    traffic = [
        {"name": n, "transport": row["congestion"], "start": f"{n + 1}s"} for n in range(int(row["flows"]))
    ]
    link = {"links.1.queue": row["queue"], "links.1.loss": f"{100 * float(row['loss'])}%"}
    return bottleneck(traffic, scheduler=row["scheduler"], seed=seed, **link)


def short_flows(congestion: str) -> Any:
    return bottleneck([{"transport": congestion, "transfers": PEERS / "short-flows.csv"}], warmup=0)


def beside(ours: float, theirs: object) -> str:
    return f"{float(str(theirs)):g} ({ours / float(str(theirs)) - 1:+.1%})" if theirs else "-"


def long() -> None:
    rows = []
    for row in csv.DictReader((PEERS / "long-flows.csv").read_text().splitlines()):
        results = [long_flows(row, seed) for seed in SEEDS]
        runs = [[flow for flow in result.flows.values() if flow.goodput_bps] for result in results]
        mbps = fmean(result.goodput_bps / 1e6 for result in results)
        delay = fmean(
            fmean([each.delay_ms.mean for each in flows], [each.packets.delivered for each in flows])
            for flows in runs
        )
        shares = [flow.goodput_bps for flow in runs[0]]
        jain = sum(shares) ** 2 / len(shares) / sum(share**2 for share in shares)
        rows.append(
            [
                *(row[key] for key in ("congestion", "scheduler", "queue", "loss", "flows")),
                *(f"{mbps:.2f}", beside(mbps, row["linux_mbps"]), beside(mbps, row["ns3_mbps"])),
                *(f"{delay:.1f}", beside(delay, row["linux_delay_ms"]), beside(delay, row["ns3_delay_ms"])),
                f"{jain:.2f}",
            ]
        )
    heading = (
        "TCP",
        "scheduler",
        "queue",
        "loss",
        "flows",
        "Mbps",
        "Linux",
        "ns-3",
        "delay",
        "Linux",
        "ns-3",
        "Jain",
    )
    print_table(heading, rows)


def short() -> None:
    rows = []
    for congestion, theirs in NS3_COMPLETION_MS.items():
        transfers = short_flows(congestion).transfers
        ours = transfers.completion_ms.mean, transfers.completion_ms.p50, transfers.completion_ms.p99
        times = [cell for a, b in zip(ours, theirs, strict=True) for cell in (f"{a:.0f}", beside(a, b))]
        rows.append([congestion, f"{transfers.completed} of {transfers.started}", *times])
    print_table(("TCP", "completed", "mean", "ns-3", "median", "ns-3", "p99", "ns-3"), rows)


def memory_after(seconds: int) -> tuple[int, float]:
    flow = {"transport": "cubic", "rate": "5Mbps", "bytes": {"exponential": "3kB"}}
    result = bottleneck([flow], warmup=0, duration=f"{seconds}s")
    return result.transfers.completed, psutil.Process().memory_info().rss / 2**20


def memory() -> None:
    for seconds in (50, 500):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            print("{:,} transfers: {:.1f} MiB".format(*pool.submit(memory_after, seconds).result()))


def dumbbell() -> None:
    real, virtual = live("dumbbell"), routerd.simulate(routerd.load("dumbbell")).model_dump()
    rows = []
    for path in (
        "bulk.goodput_bps", "bulk.delay_ms.mean", "bulk.retransmits", "web.transfers.completed",
        "web.transfers.completion_ms.mean", "web.transfers.completion_ms.p50", "web.transfers.completion_ms.p99",
    ):  # fmt: skip
        ours, theirs = real["flows"], virtual["flows"]
        for key in path.split("."):
            ours, theirs = ours[key], theirs[key]
        rows.append([path, f"{ours:,.1f}", f"{theirs:,.1f}", f"{ours / theirs - 1:+.1%}"])
    print_table(("figure", "live", "sim", "difference"), rows)
    print(f"valid: {real['valid']} {real['problems']}")


def two_paths(mbps_p: int, ms_p: int, mbps_q: int, ms_q: int) -> dict[str, Any]:
    links = [
        {"between": [end, middle], "rate": f"{mbps}Mbps", "delay": f"{ms / 2}ms"}
        for middle, mbps, ms in (("p", mbps_p, ms_p), ("q", mbps_q, ms_q))
        for end in "az"
    ]
    return {"protocol": "ecmp", "routers": ["a", "p", "q", "z"], "links": links, "warmup": "1s"}


def linux_mbps(
    network: dict[str, Any], seed: int, congestion: str = "cubic", ecn: bool = False
) -> float | None:
    """None if the machine did not keep up."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        yaml.safe_dump(network, file)
        with detached(file.name, "--seed", seed) as status:

            def command(verb: str, *words: object) -> str:
                line = [sys.executable, "-m", "routerd", verb, "--name", status["name"], *map(str, words)]
                return subprocess.run(line, capture_output=True, text=True, timeout=120).stdout

            if ecn:  # in that host's own namespace
                command("exec", "a", "--", "sysctl", "net.ipv4.tcp_ecn=1")
            command("exec", "z", "--", "iperf3", "--server", "--daemon")
            time.sleep(1)
            client = "iperf3", "--client", "z", "--time", TWO_PATHS_SECONDS, "-C", congestion, "--json"
            totals = json.loads(command("exec", "a", "--", *client))["end"]
            is_valid = json.loads(command("down", "--json"))["valid"]
    return totals["sum_received"]["bits_per_second"] / 1e6 if is_valid else None


def paths() -> None:
    flow = {"from": "a", "to": "z", "transport": "cubic", "start": "1s"}
    rows = []
    theirs = ns3("ns3_two_paths")
    for case in TWO_PATHS:
        scenario = routerd.build(**two_paths(*case), traffic=[flow], duration=f"{1 + TWO_PATHS_SECONDS}s")
        ours = fmean(routerd.simulate(scenario.changed(seed=seed)).goodput_bps / 1e6 for seed in SEEDS)
        peer = fmean(theirs(*case, TWO_PATHS_SECONDS, seed)["goodput_mbps"] for seed in SEEDS)
        real = list(filter(None, (linux_mbps(two_paths(*case), seed) for seed in SEEDS)))
        print(case, ours, peer, real, file=sys.stderr)
        linux = beside(ours, round(fmean(real), 2)) if real else "-"
        rows.append(
            [
                "{} Mbps, {} ms; {} Mbps, {} ms".format(*case),
                f"{ours:.2f}",
                linux,
                len(real),
                f"{peer:.2f}",
            ]
        )
    print_table(("paths", "Mbps", "Linux", "valid runs", "ns-3"), rows)


def marks() -> None:
    """Linux's host is behind the router a, so the model's is not held back either."""
    rows = []
    for congestion in "reno", "cubic":
        for scheduler, threshold in ("fifo", {"ecn": 5}), ("codel", {}):
            link = {"between": ["a", "z"], "rate": "5Mbps", "delay": "30ms"} | threshold
            network = {"routers": ["a", "z"], "links": [link], "scheduler": scheduler, "warmup": "1s"}
            transport = {"name": congestion, "ecn": True, "small_queues": False}
            flow = {"from": "a", "to": "z", "transport": transport, "start": "1s"}
            scenario = routerd.build(**network, traffic=[flow], duration=f"{1 + TWO_PATHS_SECONDS}s")
            ours = fmean(routerd.simulate(scenario.changed(seed=seed)).goodput_bps / 1e6 for seed in SEEDS)
            real = list(filter(None, (linux_mbps(network, seed, congestion, ecn=True) for seed in SEEDS)))
            linux = beside(ours, round(fmean(real), 2)) if real else "-"
            rows.append([congestion, scheduler, f"{ours:.2f}", linux, len(real)])
    print_table(("TCP", "scheduler", "Mbps", "Linux", "valid runs"), rows)


if __name__ == "__main__":
    parts = {"long": long, "short": short, "memory": memory, "live": dumbbell, "paths": paths, "marks": marks}
    for part in sys.argv[1:] or parts:
        parts[part]()
