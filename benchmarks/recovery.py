"""How long the link-state protocols take to recover, at load 0.3.

python benchmarks/recovery.py [sim|live]
"""

import json
import sys
from typing import Any

from running import live, routerd

# The busiest link, a transit router, and one side of a partition.
TARGETS = {"ring": (["a", "b"], "b", ["a", "b"]), "grid36": ([20, 21], 20, [0, 1, 2, 6, 7, 8])}


def outcome(damage: dict[str, Any]) -> str:
    if damage["outcome"] == "recovered":
        return f"recovered in {damage['recovery_ms']:,.0f} ms"
    return str(damage["outcome"]).replace("_", " ")


def main(clock: str = "sim") -> None:
    print("| network | protocol | silent cut | carrier loss | crash | after a partition | valid |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for network, (link, router, side) in TARGETS.items():
        faults = [{"link": link}, {"link": link, "carrier": True}, {"router": router}, {"partition": side}]
        events = [{"at": f"{2 + 4 * n}s", "for": "2.5s", **fault} for n, fault in enumerate(faults)]
        # A crashed router's own traffic could never recover.
        among = ["--set", "traffic.background.among=[a, c, d, e, f]"] if network == "ring" else []
        for protocol in ("spf", "ecmp", "somra", "kocra"):
            arguments = [network, "--protocol", protocol, "--load", 0.3, "--duration", "19s", *among]
            arguments += ["--set", "warmup=1s", "--set", f"events={json.dumps(events)}"]
            result = live(*arguments) if clock == "live" else routerd("sim", *arguments)
            *cuts, partition = result["events"]
            cells = map(outcome, (*cuts, partition["after_repair"]))
            print("|", " | ".join([network, protocol, *cells, str(result["valid"]).lower()]), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
