"""How the cost grows with a run's length and with its routers, and 500 routers live.

python benchmarks/scale.py [length] [routers] [live]
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import detached, mebibytes, routerd


def cost(*arguments: object) -> tuple[float, float, int]:
    """Of a `sim`: the routers' CPU seconds, the peak MiB and the control messages."""
    command = [sys.executable, "-m", "routerd", "sim", *map(str, arguments), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        result = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return result["host"]["cpu_s"], peak, result["control"]["messages"]


def gabriel(routers: int, folder: str) -> list[object]:
    file = Path(folder, f"{routers}.yaml")
    routerd("import", f"gabriel/{routers}/0", "-o", file)
    light = "traffic=[{matrix: uniform, rate: 100pps}]"
    return [file, "--protocol", "spf", "--set", "defaults.link.rate=10Mbps", "--set", light]


def length(_: str) -> None:
    short, long = (cost("grid36", "--duration", f"{seconds}s") for seconds in (20, 200))
    print(
        f"10 times as long: {long[0] / short[0]:.1f} times the time, {long[1] / short[1]:.2f} times the memory"
    )


def routers(folder: str) -> None:
    print("| routers | CPU s to converge | CPU s for each further second | MiB | messages to converge |")
    for count in (50, 100, 200, 500):
        network = [*gabriel(count, folder), "--set", "warmup=0s", "--duration"]
        start, whole = cost(*network, "2s"), cost(*network, "22s")
        print(
            f"| {count} | {start[0]:.1f} | {(whole[0] - start[0]) / 20:.3f} | {whole[1]:.0f} | {start[2]:,} |",
            flush=True,
        )


def live(folder: str) -> None:
    with detached(*gabriel(500, folder), "--set", "warmup=60s") as status:
        time.sleep(90)
        size = mebibytes(status)
        result = routerd("down", "--name", status["name"])
        rows = list(csv.DictReader(Path(status["out"], "timeline.csv").read_text().splitlines()))
    settled = max((int(row["time_s"]) + 1 for row in rows if int(row["dropped_no_route"])), default=0)
    flooded = sum(int(row["control_messages"]) for row in rows[:60])
    packets = result["packets"]
    print(
        f"500 routers live: the last packet without a route in second {settled}, {flooded:,} messages in 60 s"
    )
    print(f"then {packets['delivered']:,} of {packets['sent']:,} delivered, in {size:.0f} MiB")
    print(f"valid: {result['valid']} {result['problems']}; {result['host']}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("length", "routers", "live"):
        with tempfile.TemporaryDirectory() as scratch:
            {"length": length, "routers": routers, "live": live}[part](scratch)
