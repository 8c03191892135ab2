"""Two Ray nodes in network namespaces that have each other and no route out."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.shell import eventually

HEAD, OTHER = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD}:6379"


def ip(*words):
    return subprocess.run(["ip", *words], check=True, capture_output=True, text=True).stdout


class Cluster(ExitStack):
    def __enter__(self):
        with ExitStack() as undo:
            undo.push(self)
            self._build()
            undo.pop_all()
        return self

    def _build(self):
        home = self.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
        Path(home, "ray_bootstrap_config.yaml").write_text("{}\n")  # or the head asks for cloud metadata
        self.environment = {"HOME": home, "RAY_USAGE_STATS_ENABLED": "0", "RAY_TMPDIR": home}
        self.environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        self.spaces = {HEAD: f"routerd-head-{os.getpid()}", OTHER: f"routerd-other-{os.getpid()}"}
        for space in self.spaces.values():
            ip("netns", "add", space)
            self.callback(ip, "netns", "delete", space)
            self.callback(self._kill_all, space)
        ip(
            "-n",
            self.spaces[HEAD],
            "link",
            "add",
            "lan",
            "type",
            "veth",
            "peer",
            "lan",
            "netns",
            self.spaces[OTHER],
        )
        for address, space in self.spaces.items():
            ip("-n", space, "address", "add", f"{address}/24", "dev", "lan")
            ip("-n", space, "link", "set", "lan", "up")
            ip("-n", space, "link", "set", "lo", "up")
        self._start(HEAD, [], "--head", "--port=6379", "--include-dashboard=false")
        self._start(OTHER, ["unshare", "--time", "--monotonic=1000", "--fork"], f"--address={ADDRESS}")

    def inside(self, node):
        return ["ip", "netns", "exec", self.spaces[node]]

    def titles(self, node):
        """Of the processes on a node."""
        titles = []
        for pid in ip("netns", "pids", self.spaces[node]).split():
            with suppress(OSError):
                titles.append(Path("/proc", pid, "cmdline").read_text())
        return titles

    def lose(self, node):
        """As when its power fails: not even a reset gets out."""
        ip("-n", self.spaces[node], "link", "set", "lan", "down")
        self._kill_all(self.spaces[node])

    def _start(self, node, wrapper, *options):
        ray = [sys.executable, "-m", "ray.scripts.scripts", "start", f"--node-ip-address={node}", *options]
        command = [*self.inside(node), *wrapper, *ray, "--num-cpus=1", f"--object-store-memory={80 * 2**20}"]
        log = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        done = subprocess.run(command, env=os.environ | self.environment, stdout=log, stderr=log, timeout=200)
        log.seek(0)
        assert done.returncode == 0, log.read().decode()

    def _kill_all(self, space):
        def none_left():
            pids = ip("netns", "pids", space).split()
            for pid in pids:
                with suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            return not pids

        eventually(none_left)
