"""Builds the programs in peers/. That needs g++ and libns3-dev."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

PEERS = Path(__file__).absolute().parent / "peers"
_BUILT = PEERS.parents[2] / "build" / "peers"
_LIBRARIES = (
    "core", "network", "internet", "applications", "point-to-point", "traffic-control", "wifi", "mobility",
    "propagation", "aodv", "olsr",
)  # fmt: skip


@cache
def built(name: str) -> Path:
    """The program. It is kept, since building takes longer than most runs."""
    source = PEERS / f"{name}.cc"
    program = _BUILT / f"{name}-{sha256(source.read_bytes()).hexdigest()[:16]}"
    if not program.exists():
        _BUILT.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_BUILT) as scratch:
            made, libraries = Path(scratch, name), [f"-lns3-{each}" for each in _LIBRARIES]
            subprocess.run(["g++", "-O2", "-std=c++17", source, "-o", made, *libraries], check=True)
            made.replace(program)
    return program


def ns3(name: str) -> Callable[..., Any]:
    """A function that runs the program with these arguments, and reads the JSON that it prints."""
    return lambda *arguments, input="": json.loads(
        subprocess.check_output([built(name), *map(str, arguments)], input=input, text=True)
    )
