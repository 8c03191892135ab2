"""System calls that Python 3.11 lacks."""

import ctypes
import os
from pathlib import Path

NETWORK, MOUNTS = 0x40000000, 0x20000
"""Kinds of namespace."""

NEEDS_RIGHTS = "It takes root, or CAP_SYS_ADMIN and CAP_NET_ADMIN, for both `routerd up` and `routerd exec`."

_BIND, _RECURSIVE, _SLAVE = 0x1000, 0x4000, 0x80000


def unshare(kind: int) -> None:
    _call("unshare", kind)


def join_network(descriptor: int) -> None:
    _call("setns", descriptor, NETWORK)


def keep_mounts_private() -> None:
    """From here on, nothing that this process mounts shows outside it."""
    unshare(MOUNTS)
    _call("mount", None, b"/", None, ctypes.c_ulong(_RECURSIVE | _SLAVE), None)


def bind_mount(path: Path, replacement: Path) -> None:
    _call("mount", bytes(replacement), bytes(path), None, ctypes.c_ulong(_BIND), None)


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
