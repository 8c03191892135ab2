"""What the radio protocols deliver on three movement traces: beside ns-3, and beside each other.

Usage: python -m benchmarks.validation.manet_delivery [ns3] [defaults] [amdr] [peer]
`peer` prints peers/ns3.csv anew. It takes eight minutes, needs g++ and libns3-dev, and runs only if named.
"""

import csv
import os
import subprocess
import sys
from itertools import product
from statistics import fmean

from benchmarks.support.ns3 import PEERS, built
from benchmarks.support.radios import NS3_RADIO, TRACES, on_trace
from routerd.observe.result.schema import Result
from routerd.sim.simulation import Simulation
from routerd.topology.load.scenario import Scenario

FLOWS = (5, 15, 25)
NS3_AODV = {"name": "aodv", "hello": "1s", "route_timeout": "3s", "retries": 1, "gratuitous_reply": True}
NS3_PROTOCOLS = {
    "olsr": "olsr",
    "aodv": NS3_AODV,
    "aodv-destination-only": NS3_AODV | {"destination_only": True},
    "aodv with ns-3's habits": NS3_AODV | {"name": f"{PEERS / 'ns3_aodv.py'}:Ns3Aodv"},
}
CONTENDERS = {
    "amdr": "amdr",
    "aodv": "aodv",
    "aodv, local repair": {"name": "aodv", "local_repair": True},
    "olsr": "olsr",
    "olsr, link feedback": {"name": "olsr", "link_feedback": True},
}
EAGER = {"congested_at": 1e6, "patience": "250ms", "jitter": "10ms"}
AMDR_CHOICES = {
    "defaults": {},
    "a round every 30 s": {"interval": "30s"},
    "never congested": {"congested_at": 1e6},
    "never congested, and impatient": EAGER,
    "that, with a round every 30 s": EAGER | {"interval": "30s"},
}
COLUMNS = "delivered,mean_ms,median_ms,sent,no_route,retry_limit,queue,ttl,other,control_frames,control_bytes"


def like_ns3(trace: str, protocol: str, flows: int) -> Scenario:
    return on_trace(trace, NS3_PROTOCOLS[protocol], flows).changed(radio=NS3_RADIO)


def run(scenario: Scenario) -> Result:
    result = Simulation(scenario.plan()).run()
    if result.failure:
        sys.exit(result.failure)
    return result


def figures(result: Result) -> dict[str, float]:
    """In the columns of ns3.csv."""
    dropped = result.packets.dropped
    return {
        "delivered": result.packets.delivered_share,
        "mean_ms": result.delay_ms.mean,
        "median_ms": result.delay_ms.p50,
        "no_route": dropped["no_route"],
        "retry_limit": dropped["link_down"] + dropped["loss"],
        "queue": dropped["queue"],
        "ttl": dropped["ttl"],
        "other": result.packets.in_flight,
        "control_frames": result.control.messages,
    }


def show(flows: int, name: str, rows: list[dict], more: str = "") -> None:
    def mean(key: str) -> float:
        return fmean(float(row[key]) for row in rows)

    drops = (mean("no_route"), mean("retry_limit"), mean("queue"), mean("ttl") + mean("other"))
    print(
        f"{flows:>3} {name:<34}{mean('delivered'):6.1%}{mean('mean_ms'):7.0f} ms{mean('median_ms'):6.0f} ms",
        *(f"{each:5.0f}" for each in drops),
        f"{mean('control_frames'):7.0f}{more}",
        flush=True,
    )


def heading(title: str) -> None:
    print(f"{title}. Means over the traces of: delivered; mean and median delay;")
    print("packets lost for no route, at the retry limit, in a queue and otherwise; control frames")


def kinds(results: list[Result]) -> str:
    names = sorted({kind for result in results for kind in result.control.kinds})
    return "".join(f"  {name} {fmean(r.control.kinds.get(name, 0) for r in results):.0f}" for name in names)


def ns3() -> None:
    heading("Configured as ns-3's are")
    with (PEERS / "ns3.csv").open() as file:
        theirs = list(csv.DictReader(file))
    for flows, name in product(FLOWS, NS3_PROTOCOLS):
        if rows := [row for row in theirs if (row["protocol"], row["flows"]) == (name, str(flows))]:
            show(flows, f"ns-3 {name}", rows)
        results = [run(like_ns3(trace, name, flows)) for trace in TRACES]
        show(flows, name, list(map(figures, results)), kinds(results))


def defaults() -> None:
    heading("With their defaults")
    for flows, (name, protocol) in product(FLOWS, CONTENDERS.items()):
        results = [run(on_trace(trace, protocol, flows)) for trace in TRACES]
        airtime = fmean(result.control.airtime_share for result in results)
        show(flows, name, list(map(figures, results)), f"  {airtime:.0%} of the airtime")


def amdr() -> None:
    heading("AMDR under other choices")
    for name, options in AMDR_CHOICES.items():
        results = [run(on_trace(trace, {"name": "amdr", **options}, FLOWS[-1])) for trace in TRACES]
        show(FLOWS[-1], name, list(map(figures, results)), kinds(results))


def peer() -> None:
    print(f"trace,protocol,flows,{COLUMNS}")
    for name, flows, trace in product(("aodv", "olsr", "aodv-destination-only"), FLOWS, TRACES):
        only = f"ns3::aodv::RoutingProtocol::DestinationOnly={str(name.endswith('only')).lower()}"
        command = [built("ns3_manet"), PEERS / f"{trace}.ns_movements", name[:4], str(flows), "130"]
        row = subprocess.check_output(command, text=True, env=os.environ | {"NS_ATTRIBUTE_DEFAULT": only})
        print(f"{trace},{name},{flows},{row}", end="", flush=True)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (ns3, defaults, amdr, peer)}
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    for chosen in sys.argv[1:] or ("ns3", "defaults", "amdr"):
        PARTS[chosen]()
