"""The packets or transfers that a source is to send, one after another."""

from collections.abc import Iterator
from random import Random

from routerd.support.event_queue import NEVER
from routerd.topology.plan.flows import FlowPlan
from routerd.topology.plan.movement import Movement
from routerd.world.traffic.patterns import NOBODY, Departures, departures
from routerd.world.traffic.poisson import Poisson

Rows = Iterator[tuple[int, int, int, int]]
"""Time, source, destination and bytes."""


class Demands:
    """Its fields are those of the next demand, which spares a tuple for each."""

    time: int
    """From the flow's start. It is at most `NEVER`."""
    source: int
    destination: int
    size: int

    def advance(self) -> bool:
        """Whether there is another."""
        raise NotImplementedError


class Listed(Demands):
    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def advance(self) -> bool:
        if (row := next(self._rows, None)) is None:
            return False
        time, self.source, self.destination, self.size = row
        self.time = time if time < NEVER else NEVER
        return True


class Drawn(Demands):
    """One router's, at the rates of each of the flow's periods in turn."""

    def __init__(self, flow: FlowPlan, scales: list[float], router: int, random: Random) -> None:
        self.source = router
        self._traffic = flow.traffic
        self._random = random
        self._sizes = flow.traffic.bytes or flow.traffic.size
        self._fixed_size = round(self._sizes.mean) if self._sizes.is_fixed else 0
        self._periods = zip(flow.periods, scales, strict=True)
        self._poisson: Poisson | None = None
        self._timed: Departures = iter(())
        self._start = self._stop = 0.0

    def advance(self) -> bool:
        while not self._depart():
            if not self._begin_period():
                return False
        self.size = self._fixed_size or round(self._sizes.draw(self._random)) or 1
        return True

    def _depart(self) -> bool:
        """Whether this period has another departure."""
        if self._poisson is not None:
            self.destination = self._poisson.advance()
            seconds = self._poisson.time
        elif departure := next(self._timed, None):
            seconds, self.destination = departure
        else:
            return False
        seconds += self._start
        self.time = round(seconds * 1e9) if seconds * 1e9 < NEVER else NEVER
        return seconds < self._stop

    def _begin_period(self) -> bool:
        if (period := next(self._periods, None)) is None:
            return False
        (self._start, self._stop, _, weights), scale = period
        found = departures(self._traffic, weights.get(self.source, {}), scale, self._random)
        self._poisson, self._timed = (found, iter(())) if isinstance(found, Poisson) else (None, found)
        return True


class OnTheRoad(Demands):
    """A vehicle that is off the road sends nothing, and is sent nothing."""

    def __init__(self, demands: Demands, start: float, movement: Movement) -> None:
        self._all, self._start, self._movement = demands, start, movement

    def advance(self) -> bool:
        if not self._all.advance():
            return False
        self.time, self.source, self.size = self._all.time, self._all.source, self._all.size
        now, is_absent = self._start + self.time / 1e9, self._movement.is_absent
        is_away = is_absent(self.source, now) or is_absent(self._all.destination, now)
        self.destination = NOBODY if is_away else self._all.destination
        return True
