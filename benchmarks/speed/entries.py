"""What is timed, on which input, and beside what."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import routerd
from benchmarks.speed import episodes, inputs
from benchmarks.support.ns3 import PEERS, built
from benchmarks.support.radios import NS3_RADIO, on_trace
from benchmarks.support.running import live
from benchmarks.support.running import routerd as command
from benchmarks.validation.manet_delivery import NS3_PROTOCOLS
from routerd.protocols import PROTOCOLS
from routerd.schedulers import SCHEDULERS
from routerd.transports import TRANSPORTS

Measure = Callable[[], float]
"""Runs something once, and returns its work for each CPU second."""

_RADIO_PEERS = {"aodv": "aodv", "olsr": "olsr", "amdr": "aodv"}
_RADIO_FLOWS = {"flows5": 5, "flows25": 25}
_RADIO_SECONDS = 45
_HOPS_PER_FLOW_PACKET = 64  # on the grid: one packet from each of the eight flows
_SATURATING = 300_000  # hops a second
_SEEDS = 4


class Entry(NamedTuple):
    group: str
    name: str
    input: str
    unit: str
    ours: Measure
    reference: str
    theirs: Measure


@cache
def measure(function: Callable[..., float], *arguments: object) -> Measure:
    """Entries with the same reference get the same object, so it is timed once for all of them."""
    return partial(function, *arguments)


def entries() -> Iterator[Entry]:
    for name in PROTOCOLS:
        if name in _RADIO_PEERS:
            for input, flows in _RADIO_FLOWS.items():
                peer = _RADIO_PEERS[name]
                ours, theirs = measure(_radios, name, flows), measure(_ns3_radios, peer, flows)
                yield Entry("protocols", name, input, "virtual seconds", ours, f"ns-3's {peer}", theirs)
        elif name != "controller":  # it has no model of its own. Controller-v0 runs it.
            for input in inputs.SECONDS:
                yield _beside_ns3("protocols", name, input, measure(_sim, input, name))
    for name in SCHEDULERS:
        for input in "small", "large":
            yield _beside_ns3("schedulers", name, input, measure(_sim, input, "static", name))
    for name in TRANSPORTS:
        make = inputs.leaf_spine if name == "dctcp" else inputs.bottleneck
        for input in inputs.FABRICS if name == "dctcp" else ("bottleneck", "transfers"):
            ours, theirs = measure(_tcp, make, name, input), measure(_ns3_tcp, make, name, input)
            yield Entry("transports", name, input, "hops", ours, "ns-3", theirs)
    yield from _interfaces()


def _beside_ns3(group: str, name: str, input: str, ours: Measure) -> Entry:
    return Entry(group, name, input, "hops", ours, "ns-3", measure(_ns3, input))


def _interfaces() -> Iterator[Entry]:
    entry = partial(Entry, "interfaces")
    for input in "grid", "small", "large":
        plain = "`sim`", measure(_whole_run, input, "spf")
        yield _beside_ns3("interfaces", "sim", input, measure(_command, input))
        yield entry("out", input, "hops", measure(_whole_run, input, "spf", True), *plain)
        for kind in "packets", "messages":
            yield entry(
                f"record-{kind}", input, "hops", measure(_whole_run, input, "spf", True, kind), *plain
            )
    for input in "small", "large":
        by_hand = "`sim` for each run", measure(_command, input)
        yield entry("compare", input, "hops", measure(_compare, input), *by_hand)
        yield entry("view", input, "hops", measure(_view, input), "the `sim` that it shows", by_hand[1])
    for input, source in ("small", "sndlib/polska"), ("large", "gabriel/500/0"):
        ours, theirs = measure(_import, source, False), measure(_import, source, True)
        yield entry("import", input, "files", ours, "`check` of its file", theirs)
    for input in "abilene", "small", "large":
        plain = "`sim`", measure(_whole_run, input, "ecmp")
        for name in episodes.BY_TIME:
            yield entry(name, input, "hops", measure(_episode, name, input), *plain)
        # It takes a step for each hop.
        yield entry("next_hop_env", input, "steps", measure(_steps, "next_hop_env", input), *plain)
    for input in "demal-table3", "demal-chain":
        ours, theirs = measure(_steps, "Scheduling-v0", input), measure(_first_port, input)
        yield entry("Scheduling-v0", input, "steps", ours, "`sim`", theirs)
    relay = "a bare uvloop relay", measure(_relay)
    yield entry("worker", "grid", "hops", measure(_worker), *relay)
    yield entry("make-run", "grid36", "real seconds", measure(_make_run), "one core", measure(float, 1))


def _cpu_s(action: Callable[[], Any]) -> tuple[float, Any]:
    """With that of the processes that it waits for."""

    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, outcome = used(), action()
    return used() - before, outcome


def _pace(scenario: routerd.Scenario) -> float:
    """Without the start, as for ns-3."""
    result = routerd.Simulation(scenario, keep_tables=False).finish()
    return result.packets.hops / result.host.cpu_s


def _ns3_pace(found: Any) -> float:
    return float(found["hops"] / found["cpu_s"])


def _sim(input: str, protocol: str, scheduler: str = "fifo") -> float:
    return _pace(inputs.poisson(input).changed(protocol=protocol, scheduler=scheduler))


def _ns3(input: str) -> float:
    return _ns3_pace(inputs.poisson_in_ns3(input))


def _tcp(make: Callable[..., Any], transport: str, input: str) -> float:
    """With acknowledgements, which ns-3 counts too."""
    result = routerd.Simulation(make(transport, input)[0], keep_tables=False).finish()
    return sum(flow.packets.hops for flow in result.flows.values()) / result.host.cpu_s


def _ns3_tcp(make: Callable[..., Any], transport: str, input: str) -> float:
    return _ns3_pace(make(transport, input)[1]())


def _radios(protocol: str, flows: int) -> float:
    scenario = on_trace("waypoint-1", NS3_PROTOCOLS.get(protocol, protocol), flows)
    scenario = scenario.changed(radio=NS3_RADIO, duration=f"{_RADIO_SECONDS}s")
    return _RADIO_SECONDS / _cpu_s(lambda: routerd.Simulation(scenario, keep_tables=False).finish())[0]


def _ns3_radios(protocol: str, flows: int) -> float:
    words = built("ns3_manet"), PEERS / "waypoint-1.ns_movements", protocol, flows, _RADIO_SECONDS
    return _RADIO_SECONDS / _cpu_s(partial(subprocess.check_output, list(map(str, words))))[0]


def _whole_run(input: str, protocol: str, is_saved: bool = False, record: str | None = None) -> float:
    scenario = inputs.poisson(input).changed(protocol=protocol)
    with tempfile.TemporaryDirectory() as out:
        seconds, result = _cpu_s(partial(routerd.simulate, scenario, out if is_saved else None, record))
    return float(result.packets.hops / seconds)


@cache
def _saved(input: str) -> tuple[Path, int]:
    """The folder of a run, which has its topology file, and the run's hops."""
    folder = Path(inputs.SCRATCH.name, f"{input}-run")
    return folder, routerd.simulate(inputs.poisson(input).changed(protocol="spf"), folder).packets.hops


def _command(input: str) -> float:
    """With the start of Python, and the reading of the file."""
    folder, hops = _saved(input)
    return hops / _cpu_s(partial(command, "sim", folder / "topology.yaml"))[0]


def _compare(input: str) -> float:
    folder, hops = _saved(input)
    with tempfile.TemporaryDirectory() as out:
        words = folder / "topology.yaml", "--protocol", "spf", "--seeds", _SEEDS, "--jobs", 1, "--out", out
        return _SEEDS * hops / _cpu_s(partial(command, "compare", *words))[0]


def _view(input: str) -> float:
    folder, hops = _saved(input)
    with tempfile.TemporaryDirectory() as out:
        words = sys.executable, "-m", "routerd", "view", folder, "--html", Path(out, "replay.html")
        return hops / _cpu_s(partial(subprocess.run, words, check=True, capture_output=True))[0]


def _import(source: str, only_check: bool) -> float:
    with tempfile.TemporaryDirectory() as out:
        seconds, _ = _cpu_s(partial(command, "import", source, "-o", file := Path(out, "network.yaml")))
        return 1 / (_cpu_s(partial(command, "check", file))[0] if only_check else seconds)


def _episode(name: str, input: str) -> float:
    seconds, (_, result) = _cpu_s(episodes.BY_TIME[name](inputs.poisson(input).changed(protocol="ecmp")))
    return float(result.packets.hops / seconds)


def _steps(name: str, input: str) -> float:
    if name == "Scheduling-v0":
        episode = episodes.scheduling(routerd.load(input, duration="100s", warmup="0s", scheduler="fifo"))
    else:
        episode = episodes.next_hop(inputs.poisson(input).changed(protocol="ecmp", duration="3s"))
    seconds, (steps, _) = _cpu_s(episode)
    return float(steps / seconds)


def _first_port(input: str) -> float:
    """The steps of an episode, for each CPU second of the same run without an agent."""
    scenario = routerd.load(input, duration="100s", warmup="0s", scheduler="fifo")
    return episodes.scheduling(scenario)()[0] / _cpu_s(partial(routerd.simulate, scenario))[0]


def _relay() -> float:
    return float(subprocess.check_output([sys.executable, PEERS / "udp_relay.py"]))


def _worker() -> float:
    """The grid, with more traffic than one worker can carry, and links to match."""
    rate = _SATURATING / _HOPS_PER_FLOW_PACKET
    flows = [word for n in range(8) for word in ("--set", f"traffic.{n}.rate={rate:.0f}pps")]
    links = "--set", f"defaults.link.rate={10 * rate / 500:.3f}Mbps"
    result = live(inputs.GRID, "--protocol", "static", *links, *flows, "--workers", 1, "--duration", "3s")
    return float(result["packets"]["hops"] / result["host"]["cpu_s"])


def _make_run() -> float:
    host = live("grid36", "--duration", "10s")["host"]
    return float(host["wall_s"] / host["cpu_s"])
