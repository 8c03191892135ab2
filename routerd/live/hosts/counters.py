"""What the kernel counts on a host's device."""

import os

DEVICE = "routerd0"

_DROPPED_OUTGOING = 11  # the column of /proc/net/dev


def overflows(counters: int) -> int:
    """The packets that found the device's queue full, because the worker was too slow to read them."""
    for line in os.pread(counters, 2**16, 0).decode(errors="replace").splitlines():
        name, _, numbers = line.partition(":")
        if name.strip() == DEVICE:
            return int(numbers.split()[_DROPPED_OUTGOING])
    return 0
