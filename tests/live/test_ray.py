"""Routers as Ray actors: on a private Ray, and across machines."""

import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import psutil
import pytest

from tests.support.cluster import ADDRESS, HEAD, OTHER, Cluster
from tests.support.shell import alive, eventually

needs_ray = pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")

PLUG_IN = """
import os
import routerd
from routerd.api import Route
from routerd.protocols.spf import Spf

class Mine(Spf):
    def routes(self, destination):
        shipped = {"shipped": float("runtime_resources" in routerd.__file__)}
        shipped["in_uploaded_folder"] = float("working_dir_files" in os.getcwd())
        return [Route(route.next_hop, values=shipped) for route in super().routes(destination)]
"""


def can_make_namespaces():
    probe = ["unshare", "--net", "--time", "--fork", "true"]
    return (
        os.geteuid() == 0
        and all(map(shutil.which, ["ip", "unshare"]))
        and subprocess.run(probe).returncode == 0
    )


def uv_run(folder):
    """Stands in for `uv run`, which Ray knows by those two words in an ancestor's command line."""
    (folder / "uv").symlink_to(shutil.which("sh"))
    # Ray would start its workers as `uv run --python VERSION python ...`.
    for_workers = f'[ "$1" = --python ] && shift 3 && exec "{sys.executable}" "$@"'
    (folder / "run").write_text(f'{for_workers}\n"$@"\nexit $?\n')
    return [str(folder / "uv"), "run"]


@needs_ray
def test_ring_runs_on_a_private_ray_that_stays_on_loopback(shell):
    (shell.folder / "mine.py").write_text(PLUG_IN)
    shell.prefix = uv_run(shell.folder)
    status = shell.up("ring", "--ray", "--protocol", "mine.py:Mine", "--set", "warmup=0s")
    family = psutil.Process(status["pid"]).children(recursive=True)
    pids = {router["pid"] for router in status["routers"].values()}
    assert len(pids) == 6
    assert all(psutil.Process(pid).cmdline()[0].startswith("ray::") for pid in pids)
    hosts = {
        end.ip
        for each in psutil.net_connections()
        if each.pid in {p.pid for p in family}
        for end in (each.laddr, each.raddr)
        if end
    }
    assert {host.removeprefix("::ffff:") for host in hosts} <= {"127.0.0.1", "::1"}

    shell.run("fault", "router", "b", "down", "--for", "1s")
    eventually(lambda: not alive(status["routers"]["b"]["pid"]))
    eventually(lambda: shell.path("a", "c") == ["a", "b", "c"])
    assert shell.json("routes", "a")["routes"]["c"][0]["values"]["in_uploaded_folder"] == 0
    assert shell.down()["packets"]["delivered"] > 0
    eventually(lambda: not any(alive(each.pid) for each in family))


@needs_ray
@pytest.mark.skipif(not can_make_namespaces(), reason="needs root, ip, and network and time namespaces")
def test_a_network_spans_two_nodes_and_outlives_one(shell):
    (shell.folder / "mine.py").write_text(PLUG_IN)
    ring = {"routers": 4, "links": [[0, 1], [1, 2], [2, 3], [3, 0]], "defaults": {"link": {"delay": "20ms"}}}
    file = shell.write(protocol="mine.py:Mine", traffic=[{"matrix": "uniform", "rate": "40pps"}], **ring)
    with Cluster() as cluster:
        shell.prefix = [*cluster.inside(HEAD), *uv_run(shell.folder)]
        shell.environment |= cluster.environment

        contest = ("compare", file, "--seeds", "2", "--duration", "2s", "--out")
        assert shell.json(*contest, "there", "--ray-address", ADDRESS) == shell.json(*contest, "here")

        status = shell.up(file, "--ray-address", ADDRESS, "--set", "warmup=0s")
        on = {
            node: [r for r, at in status["routers"].items() if at["udp"].startswith(node)]
            for node in (HEAD, OTHER)
        }
        assert [len(routers) for routers in on.values()] == [2, 2]
        near, far = next((a, b) for a in on[HEAD] for b in on[OTHER] if (int(a) - int(b)) % 2)
        eventually(lambda: shell.path(near, far) == [near, far])
        assert shell.json("routes", far)["routes"][near][0]["values"] == {
            "shipped": 1,
            "in_uploaded_folder": 0,
        }
        for a, b in ((near, far), (far, near)):
            # One way, so a wrong idea of the other's clock would show. A busy machine only adds.
            eventually(lambda: 20 <= (shell.json("trace", a, b, status=(0, 1))["time_ms"] or 0) < 25)  # noqa: B023

        cluster.lose(OTHER)
        eventually(
            lambda: all(shell.json("status")["routers"][router]["state"] == "down" for router in on[OTHER])
        )
        eventually(lambda: shell.path(*on[HEAD]) == on[HEAD])
        shell.run("fault", "router", far, "up")
        eventually(lambda: shell.path(near, far) == [near, far])
        assert shell.json("status")["routers"][far]["udp"].startswith(HEAD)

        result = shell.down()
        assert {event["what"] for event in result["events"]} >= {
            f"router {router} down" for router in on[OTHER]
        }
        assert 0 < result["host"]["clock_error_ms"] < 1000
        eventually(lambda: not any(title.startswith("ray::WorkerFactory") for title in cluster.titles(HEAD)))
        assert any("gcs_server" in title for title in cluster.titles(HEAD))


@needs_ray
def test_an_unreachable_cluster_is_reported_with_the_cause(shell):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = shell.run("up", "ring", "--ray-address", "{}:{}".format(*closed.getsockname()), status=(2,))
    assert "refused" in done.stderr
