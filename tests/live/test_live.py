"""Networks of real processes and UDP. Nothing here depends on the machine being quick."""

import json
import os
import resource
import signal
import socket
import stat
import urllib.request
from pathlib import Path

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.shell import VALID_OR_BUSY, alive, eventually, skip_unless_valid

SHORT, LONG = ["west", "north", "east"], ["west", "south1", "south2", "east"]
CALM = ("failover", "--duration", "10min", "--set", "events=[]", "--set", "expect={}", "--set", "warmup=0s")
IDLE_LINK = {
    "protocol": "static",
    "warmup": "0s",
    "routers": ["a", "b"],
    "links": [{"between": ["a", "b"], "rate": "1Mbps", "delay": "10ms"}],
    "traffic": [{"from": "a", "to": "b", "rate": "20pps", "size": "1000B", "pattern": "constant"}],
}


def pids(status):
    return {router["pid"] for router in status["routers"].values()}


def scraped(status, name):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(status["metrics_url"]) as page:
        families = text_string_to_metric_families(page.read().decode())
    return sum(sample.value for family in families for sample in family.samples if sample.name == name)


@pytest.mark.slow
def test_delay_is_the_links_plus_what_the_host_owns_up_to(shell):
    result = shell.json("up", shell.write(**IDLE_LINK), "--duration", "2s", status=VALID_OR_BUSY)
    assert result["mode"] == "live"
    assert result["packets"]["sent"] == result["packets"]["delivered"] == 40
    assert result["delay_ms"]["mean"] - result["host"]["lateness_ms"]["mean"] == pytest.approx(18, abs=0.01)
    (saved,) = shell.folder.glob("runs/*/result.json")
    assert json.loads(saved.read_text()) == result
    skip_unless_valid(result)
    assert result["delay_ms"]["mean"] < 20


@pytest.mark.slow
def test_a_light_network_runs_validly_and_as_in_virtual_time(shell):
    """Datagrams leave 400 ms before they are due, and a packet may be 40 ms late.

    A run that the host stalled is rightly not valid, however light its network.
    """
    file = shell.write(
        duration="5s",
        warmup="3s",
        routers=["a", "b", "c"],
        links=[{"between": list(ends), "rate": "1Mbps", "delay": "400ms"} for ends in ("ab", "bc")],
        traffic=[{"from": "a", "to": "c", "rate": "10pps", "size": "1000B", "pattern": "constant"}],
    )
    live = shell.json("up", file, status=VALID_OR_BUSY)
    if (stall := live["host"]["lateness_ms"]["longest_stall"]) >= 100:
        pytest.skip(f"the machine stalled for {stall:.0f} ms")
    assert (live["valid"], live["problems"]) == (True, [])
    assert live["packets"]["delivered"] == live["packets"]["sent"] == 20
    assert live["packets"]["hops"] == shell.json("sim", file)["packets"]["hops"]
    assert live["delay_ms"]["mean"] == pytest.approx(2 * 408, rel=0.05)


@pytest.mark.slow
def test_both_clocks_send_the_same_traffic_through_a_crash(shell):
    arguments = (
        "ring",
        "--protocol",
        "kocra",
        "--duration",
        "3s",
        "--set",
        "events=[{at: 2s, router: a, for: 300ms}]",
    )
    live, virtual = shell.json("up", *arguments, status=VALID_OR_BUSY), shell.json("sim", *arguments)
    assert live["packets"]["sent"] == virtual["packets"]["sent"]
    skip_unless_valid(live)
    assert live["delay_ms"]["mean"] == pytest.approx(virtual["delay_ms"]["mean"], rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("warmup", ["0s", "900ms"])
def test_an_overloaded_host_does_not_pass_for_a_congested_network(shell, warmup):
    flood = {
        "links": [{"between": ["a", "b"], "rate": "100Gbps"}],
        "traffic": [{"from": "a", "to": "b", "rate": "5Mpps"}],
    }
    result = shell.json(
        "up", shell.write(**IDLE_LINK | flood | {"warmup": warmup}), "--duration", "1s", status=(3,)
    )
    assert result["valid"] is False
    assert "host fell behind" in result["problems"][0]


@pytest.mark.slow
def test_routers_have_their_own_sockets_and_shrug_off_stray_datagrams(shell):
    status = shell.up(*CALM, "--workers", "2")
    addresses = {router["udp"] for router in status["routers"].values()}
    assert (len(pids(status)), len(addresses)) == (2, 5)
    host, port = status["routers"]["north"]["udp"].split(":")
    assert host == "127.0.0.1"
    with socket.socket(type=socket.SOCK_DGRAM) as stranger:
        for size in (0, 1, 31, 200, 9000):
            stranger.sendto(os.urandom(size), (host, int(port)))
    eventually(lambda: scraped(status, "routerd_datagrams_rejected_total") == 5)
    eventually(lambda: scraped(status, "routerd_packets_delivered_total") > 0)
    assert shell.down()["host"]["rejected_datagrams"] == 5


@pytest.mark.slow
def test_faults_by_hand_reroute_and_are_saved_for_replay(shell):
    status = shell.up(*CALM, "--out", "run")
    eventually(lambda: shell.path("west", "east") == SHORT)
    assert "no link joins" in shell.run("fault", "link", "west", "east", status=(2,)).stderr
    assert "Did you mean 'north'" in shell.run("fault", "router", "nort", "down", status=(2,)).stderr

    shell.run("fault", "link", "north", "east", "down")
    eventually(lambda: shell.path("west", "east") == LONG)
    eventually(lambda: shell.json("routes", "west")["routes"]["east"][:1] == [
        {"next_hop": "south1", "share": 1, "values": {"cost": 3}, "path": []}
    ])  # fmt: skip
    ping = eventually(
        lambda: (found := shell.json("ping", "west", "east", "-c", "1", status=(0, 1)))["received"] and found
    )
    assert ping["rtt_ms"]["min"] >= 6 * 5
    shell.run("heal")
    eventually(lambda: shell.path("west", "east") == SHORT)

    shell.run("fault", "router", "north", "down")
    eventually(lambda: not alive(status["routers"]["north"]["pid"]))
    shell.run("fault", "router", "north", "up")
    eventually(lambda: shell.path("west", "east") == SHORT)
    assert shell.json("status")["routers"]["north"]["pid"] not in (None, *pids(status))

    live, replay = shell.down(), shell.json("sim", "run/topology.yaml")
    whats = ["link north - east down", "heal", "router north down", "router north up"]
    assert [event["what"] for event in live["events"]] == whats
    assert [(e["at_s"], e["what"]) for e in replay["events"]] == [
        (e["at_s"], e["what"]) for e in live["events"]
    ]
    assert replay["packets"]["sent"] == live["packets"]["sent"]


@pytest.mark.slow
def test_a_router_killed_from_outside_is_noticed_and_can_return(shell):
    status = shell.up(*CALM)
    os.kill(status["routers"]["north"]["pid"], signal.SIGKILL)
    eventually(lambda: shell.json("status")["routers"]["north"]["state"] == "down")
    eventually(lambda: shell.path("west", "east") == LONG)
    shell.run("fault", "router", "north", "up")
    eventually(lambda: shell.path("west", "east") == SHORT)
    assert shell.down()["events"][0]["what"] == "router north down"


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_result(shell, stop):
    process = shell.spawn("up", shell.write(**IDLE_LINK), "--out", "run", "--json")
    assert any(" 1 s " in line for line in process.stderr)
    process.send_signal(stop)
    printed = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode in VALID_OR_BUSY
    assert printed["packets"]["delivered"] >= 20
    assert json.loads((shell.folder / "run/result.json").read_text()) == printed


@pytest.mark.slow
def test_nothing_outlives_a_killed_supervisor_and_copies_run_side_by_side(shell):
    file = shell.write(**IDLE_LINK)
    first, second = shell.up(file), shell.up(file)
    assert (first["name"], second["name"]) == ("net", "net-2")
    assert "--name" in shell.run("status", status=(2,)).stderr
    private = Path(shell.runtime.name, f"routerd-{os.getuid()}")
    assert stat.S_IMODE(private.stat().st_mode) == 0o700

    family = {child.pid for child in psutil.Process(first["pid"]).children(recursive=True)}
    assert pids(first) < family
    os.kill(first["pid"], signal.SIGKILL)
    eventually(lambda: not any(map(alive, family)))
    assert shell.json("status")["name"] == "net-2"
    assert shell.up(file)["name"] == "net"


@pytest.mark.slow
def test_a_taken_port_is_reported_before_the_start(shell):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in shell.run("up", "ring", "--port", taken.getsockname()[1], status=(2,)).stderr
    assert not list(shell.folder.iterdir())


def test_too_few_file_descriptors_are_reported_before_the_start(shell):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))

    assert "ulimit -n" in shell.run("up", "grid36", status=(2,), preexec_fn=limit).stderr


SLOW_TO_START = """
import time
from routerd.protocols.linkstate.spf import Spf

class Slow(Spf):
    def __init__(self, router, options):
        super().__init__(router, options)
        if router.id == 0:
            router.after(0.4, lambda: time.sleep(2))

    def on_neighbour(self, neighbour, up):
        assert up, "a neighbour was given up"
        super().on_neighbour(neighbour, up)
"""

FAILING = """
from routerd.protocols.linkstate.spf import Spf

class Failing(Spf):
    def route(self, packet, previous):
        if self.router.id == 1 and self.router.now > 1.5:
            raise SystemExit(0)  # the hardest kind to catch
        return super().route(packet, previous)
"""


@pytest.mark.parametrize("command", ["sim", "up"])
def test_an_exception_in_a_protocol_ends_the_run(shell, command):
    (shell.folder / "failing.py").write_text(FAILING)
    done = shell.run(command, *CALM, "--protocol", "failing.py:Failing", "--out", "run", status=(1,))
    assert "Router north failed" in done.stderr
    assert 'failing.py", line 7, in route' in done.stderr
    saved = json.loads((shell.folder / "run/result.json").read_text())
    assert not saved["valid"]
    assert saved["packets"]["sent"] > 0


@pytest.mark.slow
def test_workers_of_a_large_network_wait_for_one_that_starts_slowly(shell):
    (shell.folder / "slow.py").write_text(SLOW_TO_START)
    ring = {"routers": 66, "links": [[n, (n + 1) % 66] for n in range(66)], "protocol": "slow.py:Slow"}
    result = shell.json(
        "up", shell.write(warmup="500ms", **ring), "--workers", "2", "--duration", "3s", status=(3,)
    )
    assert "hello" in result["control"]["kinds"]  # a router that gives up a neighbour fails, with status 1
