"""Skips a test where hosts cannot be made."""

import os
import shutil
import subprocess
from functools import cache

import pytest


@cache
def _can_make_hosts():
    if not os.access("/dev/net/tun", os.W_OK) or not shutil.which("unshare"):
        return False
    return subprocess.run(["unshare", "--net", "--mount", "true"], capture_output=True).returncode == 0


def require(*programs):
    if not _can_make_hosts():
        pytest.skip("needs Linux and root, to make network namespaces and TUN devices")
    if missing := [program for program in programs if not shutil.which(program)]:
        pytest.skip(f"needs {', '.join(missing)}: run .ci/install-host-tools")
