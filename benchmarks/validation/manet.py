"""The radio channel beside ns-3 and Bianchi's model, and what it costs.

Usage: python -m benchmarks.validation.manet [channel] [bianchi] [chain] [flood]
    [scaling] [instructions] [speed] [live]
`channel`, `chain`, `flood` and `speed` build and run ns-3, and need g++ and libns3-dev. `instructions` needs
valgrind. `live` takes eight minutes, and needs an idle machine.
"""

import gc
import re
import resource
import subprocess
import sys
import tempfile
from math import sqrt
from pathlib import Path
from statistics import fmean

from benchmarks.support import channel as ours
from benchmarks.support.ns3 import PEERS, built
from benchmarks.support.radios import CHAIN, DIRECT
from benchmarks.support.running import live as run_live
from benchmarks.support.running import routerd
from routerd.sim.simulation import Simulation
from routerd.topology.load.scenario import Scenario
from routerd.topology.load.write import to_yaml

SECONDS = 100
LAYOUTS = {
    **{f"{n} in mutual range": ours.cell(n) for n in (1, 2, 5, 15)},
    "two hidden from each other": ([(0, 0), (200, 0), (400, 0)], [(0, 1), (2, 1)]),
    "one hidden from the other's receiver": ([(200 * x, 0) for x in range(4)], [(0, 1), (2, 3)]),
    "one between two others": (
        [(0, 0), (0, 200), (200, 0), (200, -200), (400, 0), (400, 200)],
        [(0, 1), (2, 3), (4, 5)],
    ),
}


def channel(_: Path) -> None:
    for title, words, radio in (("", [], {}), (" with RTS/CTS", ["rts"], {"rts_threshold": "0B"})):
        print(f"saturated senders{title}: packets a second, ours and ns-3's")
        for name, (places, pairs) in LAYOUTS.items():
            # Among many, a sender's share takes long to even out.
            seconds = SECONDS * (3 if len(pairs) > 5 else 1)
            here = ours.saturated(places, pairs, seconds=seconds, **radio)
            there = in_ns3(places, pairs, f"seconds={seconds}", *words)
            worst = max((a / b - 1 for a, b in zip(here, there, strict=True)), key=abs)
            print(
                f"  {name:<38} total {beside(sum(here), sum(there))}   slowest {min(here):5.1f} {min(there):5.1f}"
                f"   furthest sender {worst:+.1%}",
                flush=True,
            )


def bianchi(_: Path) -> None:
    print("senders in one cell: packets a second, ours and Bianchi's; then with RTS/CTS")
    for senders in (2, 3, 5, 10, 15, 20, 25, 30):
        offered, line = 500 // senders, f"  {senders:>2}"
        for radio in ({}, {"rts_threshold": "0B"}):
            here = sum(ours.saturated(*ours.cell(senders), seconds=SECONDS, offered=offered, **radio))
            line += f"   {beside(here, ours.bianchi(senders, rts=bool(radio)))}"
        print(line, flush=True)


def chain(_: Path) -> None:
    print("hops of a saturated chain: packets a second, ours and ns-3's; then with RTS/CTS")
    for hops in range(2, 7):
        line = f"  {hops}"
        for words, radio in (([], {}), (["rts"], {"rts_threshold": "0B"})):
            (here,) = ours.saturated(*ours.chain(hops), CHAIN, SECONDS, **radio)
            (there,) = in_ns3(*ours.chain(hops), "chain", f"seconds={SECONDS}", *words)
            line += f"   {beside(here, there)}"
        print(line, flush=True)


def flood(_: Path) -> None:
    print("a blind flood among 50: per cent reached, ours and ns-3's (100 floods on each of three layouts)")
    for padding, jitter_us in ((24, 10_000), (24, 1000), (24, 0), (471, 10_000)):
        here, there = [], []
        for places in map(ours.scattered, (1, 2, 3)):
            reach, size = ours.flood(places, 100, padding, jitter_us / 1e6)
            here.append(100 * reach)
            there.append(100 * in_ns3(places, [], f"flood={size},{jitter_us}", "seconds=50")[0])
        print(
            f"  {size:>3} B, jitter {jitter_us / 1000:>2g} ms  {beside(fmean(here), fmean(there))}",
            flush=True,
        )


def scaling(_: Path) -> None:
    print("radios at 5 m/s, 50 to the square kilometre, each broadcasting 10 times a second")
    for count in (50, 500):
        cpu_s, frames, copies = min(shouting(count, 10_000 // count) for _ in range(3))
        print(
            f"  {count:>3} radios: {1e6 * cpu_s / frames:.1f} us a frame, which {copies / frames:.1f} receive"
        )


def instructions(_: Path) -> None:
    """As `scaling`, in a measure that the processor's caches do not touch."""
    counter = "valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"
    for count in (50, 500):
        runs = []
        for seconds in (1, 1 + 5000 // count):  # the difference leaves the start-up out
            code = f"from benchmarks.validation import manet; print(*manet.shouting({count}, {seconds})[1:])"
            done = subprocess.run(
                [*counter, sys.executable, "-c", code],
                cwd=Path(__file__).parents[2],
                capture_output=True,
                text=True,
                check=True,
            )
            executed = re.findall(r"refs: +([\d,]+)", done.stderr)[-1].replace(",", "")
            runs.append([int(executed), *map(int, done.stdout.split())])
        executed, frames, copies = (long - short for short, long in zip(*runs, strict=True))
        print(f"  {count:>3} radios: {executed / frames:,.0f} a frame, {executed / copies:,.0f} a reception")


def shouting(count: int, seconds: int) -> tuple[float, int, int]:
    """Processor seconds, frames and receptions."""
    side = f"{1000 * sqrt(count / 50):.0f}m"
    mobility = {"model": "waypoint", "area": [side, side], "speed": "5m/s"}
    topology = {"protocol": DIRECT, "routers": count, "radio": {}, "mobility": mobility}
    scenario = Scenario.of(topology | {"duration": f"{seconds}s", "warmup": "0s"})
    simulation = Simulation(scenario, keep_tables=False)
    protocols = [simulation.protocol(name) for name in simulation.plan.names]
    for protocol in protocols:
        protocol.router.every(0.1, protocol.shout)
    gc.collect()
    result = simulation.finish()
    return result.host.cpu_s, result.radio.attempts, sum(len(each.heard) for each in protocols)


def speed(folder: Path) -> None:
    from benchmarks.validation.manet_delivery import like_ns3

    program, trace = built("ns3_manet"), "waypoint-1"
    print(
        f"processor seconds for 130 s of {trace}, start-up included: ns-3, then ours compiled and interpreted"
    )
    for flows in (5, 15, 25):
        for protocol in ("aodv", "olsr"):
            file = folder / f"{protocol}.yaml"
            file.write_text(to_yaml(like_ns3(trace, protocol, flows).plan().topology.written()))
            command = sys.executable, "-m", "routerd", "sim", file
            here = cpu_time(*command), cpu_time("env", "ROUTERD_COMPILED=0", *command)
            there = cpu_time(program, PEERS / f"{trace}.ns_movements", protocol, str(flows), "130")
            print(
                f"  {protocol} {flows:>2} flows {there:5.1f}",
                *(f"{t:5.1f} ({there / t:4.1f}x)" for t in here),
                flush=True,
            )


def live(_: Path) -> None:
    print("manet50: per cent delivered, mean and median delay in ms")
    for protocol in ("amdr", "aodv", "olsr"):
        arguments = "manet50", "--protocol", protocol
        # A few bit/s change which frames collide, as live timing does, and leave movement and traffic as they are.
        virtual = [
            figures(routerd("sim", *arguments, "--set", f"radio.rate={10**6 + n}bps")) for n in range(8)
        ]
        real = run_live(*arguments)
        for name, row in (
            ("sim", virtual[0]),
            *((f"sim, {of.__name__} of 8", map(of, zip(*virtual, strict=True))) for of in (min, fmean, max)),
            ("live", figures(real)),
        ):
            print(f"  {protocol} {name:<16}", *(f"{each:7.1f}" for each in row))
        host = real["host"]
        print(
            f"    {host['cpu_s'] / host['wall_s']:.2f} cores, lateness {host['lateness_ms']}:",
            " ".join(real["problems"]) or "valid",
            flush=True,
        )


def figures(result: dict) -> tuple[float, float, float]:
    packets, delay = result["packets"], result["delay_ms"]
    return 100 * packets["delivered"] / packets["sent"], delay["mean"], delay["p50"]


def beside(here: float, there: float) -> str:
    return f"{here:5.1f} {there:5.1f} {here / there - 1:+6.1%}"


def in_ns3(places: list, pairs: list, *words: str) -> list[float]:
    arguments = [*words, *(f"{x},{y}" for x, y in places), *(f"{a}:{b}" for a, b in pairs)]
    return [float(word) for word in subprocess.check_output([built("ns3_channel"), *arguments]).split()]


def cpu_time(*command: str | Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    PARTS = {
        part.__name__: part for part in (channel, bianchi, chain, flood, scaling, instructions, speed, live)
    }
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for chosen in sys.argv[1:] or PARTS:
            PARTS[chosen](Path(scratch))
