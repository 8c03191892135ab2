"""Wakes the event loop at a moment of the monotonic clock.

The loop's own timers go by whole milliseconds, which shows in the delay of a short path. Linux has better.
"""

import asyncio
import ctypes
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from routerd.units import SECOND

_ABSOLUTE = 1


class LoopTimer:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._handle: asyncio.TimerHandle | None = None

    def set(self, moment: int) -> None:
        if self._handle:
            self._handle.cancel()
        wait = max((moment - time.monotonic_ns()) / SECOND, 0.001)  # uvloop would spin on anything shorter
        self._handle = asyncio.get_running_loop().call_later(wait, self._wake)


class TimerfdTimer:
    def __init__(self, wake: Callable[[], None]) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._wake = wake
        self._settime = libc.timerfd_settime
        self._spec = (ctypes.c_long * 4)()  # struct itimerspec
        self._moment = 0
        self._descriptor = libc.timerfd_create(time.CLOCK_MONOTONIC, os.O_NONBLOCK | os.O_CLOEXEC)
        if self._descriptor < 0:
            raise OSError(ctypes.get_errno(), "timerfd_create")
        asyncio.get_running_loop().add_reader(self._descriptor, self._expired)

    def set(self, moment: int) -> None:
        if moment != self._moment:
            self._moment = moment
            self._spec[2], self._spec[3] = divmod(moment, SECOND)
            self._settime(self._descriptor, _ABSOLUTE, self._spec, None)

    def _expired(self) -> None:
        with suppress(BlockingIOError):  # it was set anew after the loop saw it expire
            os.read(self._descriptor, 8)
            self._moment = 0
            self._wake()


WakeupTimer: type[TimerfdTimer | LoopTimer] = TimerfdTimer if sys.platform == "linux" else LoopTimer
