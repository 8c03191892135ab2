"""Our radio protocols beside ns-3: delivery on three movement traces, the channel alone, and processor time.

Usage: python benchmarks/manet.py [delivery] [channel] [speed]
`channel` and `speed` build and run ns-3, and need g++ and libns3-dev.
"""

import csv
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from routerd.observe.result import Result
from routerd.sim.simulation import Simulation
from routerd.topology.scenario import Scenario
from routerd.topology.write import to_yaml

PEERS = Path(__file__).absolute().parent / "peers"
TRACES = ("waypoint-1", "waypoint-2", "waypoint-3")
CONTENDERS = {
    "amdr": "amdr",
    "aodv": "aodv",
    "olsr": "olsr",
    "aodv, local repair": {"name": "aodv", "local_repair": True},
    "olsr, no link feedback": {"name": "olsr", "link_feedback": False},
}
LAYOUTS = {
    **{
        f"{n} in mutual range": ([(x, 0) for x in range(n + 1)], [(sender, n) for sender in range(n)])
        for n in (1, 2, 5, 15)
    },
    "two hidden from each other": ([(0, 0), (200, 0), (400, 0)], [(0, 1), (2, 1)]),
    "one hidden from the other's receiver": ([(200 * x, 0) for x in range(4)], [(0, 1), (2, 3)]),
    "one between two others": (
        [(0, 0), (0, 200), (200, 0), (200, -200), (400, 0), (400, 200)],
        [(0, 1), (2, 3), (4, 5)],
    ),
}
DIRECT = f"{PEERS.parents[1] / 'tests/support' / 'radio_plug_in.py'}:Direct"


def on_trace(trace: str, protocol: object, flows: int) -> Scenario:
    """What ns3_manet.cc runs."""
    return Scenario.read("manet50").changed(
        protocol=protocol,
        warmup="30s",
        mobility={"trace": str(PEERS / f"{trace}.ns_movements")},
        traffic=[{"from": n, "to": 49 - n, "rate": "5pps", "start": "30s"} for n in range(flows)],
    )


def run(scenario: Scenario) -> Result:
    result = Simulation(scenario.plan()).run()
    if result.failure:
        sys.exit(result.failure)
    return result


def delivery(_: Path) -> None:
    with (PEERS / "ns3.csv").open() as file:
        theirs = list(csv.DictReader(file))
    print("flows, protocol: delivered, mean delay, median delay (means over the three traces)")
    for flows in (5, 15):
        figures = {}
        for name in ("aodv", "olsr"):
            rows = [row for row in theirs if (row["protocol"], row["flows"]) == (name, str(flows))]
            figures[f"ns-3 {name}"] = [
                [float(row[key]) for key in ("delivered", "mean_ms", "median_ms")] for row in rows
            ]
        for name, protocol in CONTENDERS.items():
            results = [run(on_trace(trace, protocol, flows)) for trace in TRACES]
            figures[name] = [[r.packets.delivered_share, r.delay_ms.mean, r.delay_ms.p50] for r in results]
        for name, rows in figures.items():
            share, mean, median = map(fmean, zip(*rows, strict=True))
            print(f"{flows:>3} {name:<24}{share:7.1%}{mean:8.1f} ms{median:7.1f} ms", flush=True)


def channel(folder: Path) -> None:
    program = build("ns3_channel", folder)
    print("saturated senders: packets a second, ours and ns-3's")
    for name, (places, flows) in LAYOUTS.items():
        topology = {
            "protocol": DIRECT,
            "duration": "22s",
            "warmup": "2s",
            "radio": {},
            "routers": {str(id): {"position": place} for id, place in enumerate(places)},
            "traffic": [{"from": a, "to": b, "rate": "250pps"} for a, b in flows],
        }
        simulation = Simulation(Scenario.of(topology).plan())
        ours = simulation.run()
        total = fmean(simulation.totals.timeline.row(second)["delivered"] for second in range(2, 22))
        arguments = [*(f"{x},{y}" for x, y in places), *(f"{a}:{b}" for a, b in flows)]
        theirs = [float(word) for word in subprocess.check_output([program, *arguments]).split()]
        least = min(flow.packets.delivered for flow in ours.flows.values()) / 20
        print(f"  {name:<38} total {total:4.0f} {sum(theirs):4.0f}   least {least:4.0f} {min(theirs):4.0f}")


def speed(folder: Path) -> None:
    program, trace = build("ns3_manet", folder), TRACES[0]
    print(f"processor seconds for 130 s of {trace} with 15 flows, start-up included")
    for protocol in ("aodv", "olsr", "amdr"):
        file = folder / f"{protocol}.yaml"
        file.write_text(to_yaml(on_trace(trace, protocol, 15).plan().topology.written()))
        line = f"  {protocol}  ours {cpu_time(sys.executable, '-m', 'routerd', 'sim', file):5.1f}"
        if protocol != "amdr":
            line += f"  ns-3 {cpu_time(program, PEERS / f'{trace}.ns_movements', protocol, '15', '130'):5.1f}"
        print(line, flush=True)


def build(name: str, folder: Path) -> Path:
    parts = ("core", "network", "internet", "wifi", "mobility", "propagation", "aodv", "olsr")
    command = ["g++", "-O2", "-std=c++17", PEERS / f"{name}.cc", "-o", folder / name]
    subprocess.run([*command, *(f"-lns3-{part}" for part in parts)], check=True)
    return folder / name


def cpu_time(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (delivery, channel, speed)}
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or PARTS:
            PARTS[chosen](Path(scratch))
