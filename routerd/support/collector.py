"""Python's garbage collector, in a process that runs routers."""

import gc
import time

_YOUNG_OBJECTS = 20_000  # more than a report makes, so that no collection lengthens its pause
_SHARE_FOR_COLLECTIONS = 0.02
_LEAST_CRASHES, _LEAST_SHARE_CRASHED = 4, 0.1


def collect_seldom() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)


def spare_what_exists() -> None:
    """Otherwise each full collection goes through all that was imported, and copies a forked process's pages.

    Only for a process that belongs to routerd.
    """
    gc.freeze()
    collect_seldom()


class CrashCollector:
    """A crashed router is a cycle of old objects, and a steady run allocates too little to get those collected."""

    _not_before = 0.0
    """In processor time, for all runs of the process."""

    def __init__(self, routers: int) -> None:
        self._enough = max(_LEAST_CRASHES, _LEAST_SHARE_CRASHED * routers)
        self._collected = 0

    def collect_if_due(self, crashes: int) -> None:
        if crashes - self._collected >= self._enough and (began := time.process_time()) >= self._not_before:
            gc.collect()
            self._collected = crashes
            CrashCollector._not_before = began + (time.process_time() - began) / _SHARE_FOR_COLLECTIONS
