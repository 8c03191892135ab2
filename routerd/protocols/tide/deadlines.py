"""Classes with a delay target.

A packet of such a class carries how much of its target it has used. Each router sets that and the delay still to
come against the target, and raises the class's *urgency* for that destination while it would be missed: a
Lagrange multiplier on its delay. Urgent packets then mind their own delay more than others', and others pay more
to delay them.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from routerd.api import Context, Packet, Port

STEPS_IN_A_TARGET = 100
"""The unit in which a header tells the time that is used."""
MOST_USED = 127

_MOST_URGENCY = 256.0
_URGENCY_STEP = 0.15
_SLACK_TO_USE = 0.7  # the rest allows for what the mean prices do not show
_BEYOND_REACH = 0.25  # of the idle delay: what a packet that cannot be in time may still wait
_KEPT = 0.9  # of the measured waits, in each round
_ROUNDS_TO_LEAVE = 50


@dataclass(slots=True)
class Urgency:
    """Of one class towards one destination."""

    weight: float = 1.0
    extra: float = 0.0
    allowed: float = 0.0
    """Of this round's packets: the delay that they had beyond an idle network's, and that they could afford."""

    def end_round(self) -> None:
        error = min(self.extra / self.allowed - 1, 1) if self.allowed else 0.0
        self.weight = min(max(self.weight * math.exp(_URGENCY_STEP * error), 1), _MOST_URGENCY)
        self.extra = self.allowed = 0.0

    def note(self, left: float, idle: float, expected: float) -> None:
        """A packet has `left` of its target, for a way that takes `expected` and could take `idle`."""
        self.extra += expected - idle
        self.allowed += _SLACK_TO_USE * (left - idle) if left > idle else _BEYOND_REACH * idle


class TimedClass:
    def __init__(self, rank: int, target: float, size: float) -> None:
        self.rank = rank
        """Among the classes that have a target."""
        self.target = target
        self.size = size
        self.urgencies: dict[int, Urgency] = defaultdict(Urgency)
        self.waited = self.backlog = 0.0

    @property
    def exposure(self) -> float:
        """How much of a port's backlog this class waits for: 1 in a FIFO, and little with priority."""
        return self.waited / self.backlog if self.backlog else 1.0


class Deadlines:
    def __init__(self, router: Context, size: float) -> None:
        targets = [(number, target) for number, target in enumerate(router.delay_targets) if target]
        self.classes = {
            number: TimedClass(rank, target, size) for rank, (number, target) in enumerate(targets)
        }
        self._router = router
        self._waiting: dict[Packet, tuple[float, float, int]] = {}
        self._rounds = 0
        for port in router.ports.values() if self.classes else ():
            port.on_departure(self._on_departure)

    def joins(self, packet: Packet, port: Port) -> None:
        """To see how the scheduler treats it."""
        self._waiting[packet] = self._router.now, port.wait, self._rounds

    def end_round(self) -> None:
        self._rounds += 1
        if self._rounds % _ROUNDS_TO_LEAVE == 0:  # the others were dropped
            oldest = self._rounds - _ROUNDS_TO_LEAVE
            self._waiting = {packet: entry for packet, entry in self._waiting.items() if entry[2] >= oldest}
        for each in self.classes.values():
            if each.backlog > 1e-12:
                each.waited, each.backlog = _KEPT * each.waited, _KEPT * each.backlog
            for urgency in each.urgencies.values():
                urgency.end_round()

    def _on_departure(self, packet: Packet) -> None:
        if entry := self._waiting.pop(packet, None):
            timed = self.classes[packet.traffic_class]
            timed.waited += self._router.now - entry[0]
            timed.backlog += entry[1]
