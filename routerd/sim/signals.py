"""Ctrl-C, SIGTERM and a hang-up all end a run with its result so far."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from routerd.observe.failure import Interrupted
from routerd.router.forwarding import Router
from routerd.router.timers import Timers

_GRACE = 2.0  # seconds for the run to stop by itself
_ENTRIES = {each.__code__ for each in (Router.__init__, Router.originate, Router.receive, Timers._fire)}


def stop_signals() -> list[signal.Signals]:
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]  # nohup means it
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


@contextmanager
def stoppable() -> Iterator[Callable[[], bool]]:
    """Yields whether a stop was asked for. A router that keeps the run from stopping gets `Interrupted`."""
    asked = False

    def ask(number: int, _: FrameType | None) -> None:
        nonlocal asked
        if not asked:
            signal.setitimer(signal.ITIMER_REAL, _GRACE, 0.01)
        asked = True
        if number == signal.SIGINT:
            signal.signal(number, hurry)

    def hurry(number: int, _: FrameType | None) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        signal.signal(number, signal.SIG_DFL)  # a third ends a plug-in that swallows the interruption

    def interrupt(_: int, frame: FrameType | None) -> None:
        frame = frame and frame.f_back  # an entry's own lines may lie outside its `try`
        while frame and frame.f_code not in _ENTRIES:
            frame = frame.f_back
        if frame:
            raise Interrupted

    signal.signal(signal.SIGALRM, interrupt)
    for number in stop_signals():
        signal.signal(number, ask)
    try:
        yield lambda: asked
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
