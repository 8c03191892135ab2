"""Word of the queues beyond a router's own ports, as a distance vector of one byte for each destination.

A router tells each neighbour how much longer than over idle links its quickest way now takes, leaving out the
ways that lead through that neighbour. It does so when that has changed, and again now and then, since nothing is
acknowledged.
"""

from collections.abc import Container
from itertools import islice
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from routerd.api import BadMessage, Context
from routerd.protocols.policy.meters import flat
from routerd.protocols.policy.ways import Floats, Ways

_SECONDS = np.concatenate([[0.0], np.geomspace(1e-7, 100, 255)])
"""What each value of a byte stands for. They are 8% apart."""
_BOUNDS = (_SECONDS[:-1] + _SECONDS[1:]) / 2
_MESSAGE_BYTES = 33
_TOLERANCE = 0.1  # of a mean link's time
_STEPS_BETWEEN_REPEATS = 10
_MOST_WAYS = 8  # for a destination; it keeps the work linear in the number of ports


class Queueing(NamedTuple):
    by_destination: bytes


class News:
    def __init__(self, router: Context, neighbours: Container[int], budget: float) -> None:
        self.heard = np.zeros((router.network_size, len(router.ports)))
        """In seconds, by destination and port."""
        self.changes = 0
        self._router = router
        self._neighbours = neighbours
        self._budget = budget
        self._ports = {peer: number for number, peer in enumerate(router.ports)}
        self._told_at = [-inf] * len(router.ports)
        self._news = np.zeros(self.heard.shape[::-1])
        """By the port that is told, and destination."""
        self._flat_heard, self._flat_news = flat(self.heard), flat(self._news)
        self._told, self._queueing = flat(np.zeros(self.heard.size)), flat(np.zeros(self.heard.size))
        """The first is ordered as `_news`, and the second as `heard`."""
        self._is_behind = False
        self._steps_to_repeat = 0
        self._own, self._worked_in = [0.0] * len(router.ports), 0
        """The ports' queueing and the `changes` from which the news was last worked out."""
        self._ways: Ways | None = None
        router.listen(Queueing, self._hear)

    def forget(self, neighbour: int) -> None:
        self.heard[:, self._ports[neighbour]] = 0.0
        self.changes += 1
        self._steps_to_repeat = 0

    def tell(self, ways: Ways, own: list[float]) -> None:
        """In each step. `own` is how much longer each port takes than `ways` has it."""
        if not (self._budget and own):
            return
        if self._ways is not ways:
            places, detours = _detours(ways)
            self._ways, self._places, self._detours = ways, places.reshape(-1).data, flat(detours)
            self._steps_to_repeat = 0
        self._steps_to_repeat -= 1
        if self._steps_to_repeat < 0:
            self._steps_to_repeat = _STEPS_BETWEEN_REPEATS - 1
            for at in range(len(self._told)):
                self._told[at] = inf
            self._is_behind = True
        tolerance = _TOLERANCE * ways.mean_link
        moved = max([abs(own[number] - self._own[number]) for number in range(len(own))])
        if self._is_behind or self._worked_in != self.changes or moved > tolerance:
            self._own, self._worked_in = own, self.changes
            self._work_out(ways.routers, ways.here)
            self._send(ways.routers, tolerance)

    def _work_out(self, routers: int, here: int) -> None:
        degree = len(self._own)
        for number, own in enumerate(self._own):
            for destination in range(routers):
                at = destination * degree + number
                self._queueing[at] = 0.0 if destination == here else self._flat_heard[at] + own
        most = len(self._places) // len(self._flat_news)
        for at in range(len(self._flat_news)):
            least = inf
            for way in range(at * most, (at + 1) * most):
                least = min(least, self._detours[way] + self._queueing[self._places[way]])
            self._flat_news[at] = least

    def _send(self, routers: int, tolerance: float) -> None:
        router, now, self._is_behind = self._router, self._router.now, False
        bits = 8 * (_MESSAGE_BYTES + routers)
        for number, (peer, port) in enumerate(router.ports.items()):
            start, end, change = number * routers, (number + 1) * routers, 0.0
            for at in range(start, end):
                change = max(change, abs(self._flat_news[at] - self._told[at]))
            if change > tolerance and peer in self._neighbours:
                if (now - self._told_at[number]) * port.rate * self._budget < bits:
                    self._is_behind = True
                    continue
                self._told_at[number], self._told[start:end] = now, self._flat_news[start:end]
                router.send(
                    peer, Queueing(_BOUNDS.searchsorted(self._news[number]).astype(np.uint8).tobytes())
                )

    def _hear(self, neighbour: int, message: Queueing) -> None:
        if len(message.by_destination) != len(self.heard):
            raise BadMessage(f"it needs one byte for each of the {len(self.heard)} routers")
        self.heard[:, self._ports[neighbour]] = _SECONDS.take(np.frombuffer(message.by_destination, np.uint8))
        self.changes += 1


def _detours(ways: Ways) -> tuple[NDArray[np.intp], Floats]:
    """By the port that is told, destination and way: the way's place in `heard`, and its detour over idle links.

    Where there is no way, it is the place of the destination that is this router, where nothing waits.
    """
    degree, idle = len(ways.peers), (ways.beyond[0] + ways.links).tolist()
    places = np.full((degree, ways.routers, min(degree, _MOST_WAYS)), ways.here * degree)
    detours = np.full(places.shape, inf)
    detours[..., 0] = 0.0
    for destination, seconds in enumerate(idle):
        for told, peer in enumerate(ways.peers):
            others = (port for port, routers in ways.ranked(destination) if not routers >> peer & 1)
            ports = list(islice(others, _MOST_WAYS))
            for rank, port in enumerate(ports):
                places[told, destination, rank] = destination * degree + port
                detours[told, destination, rank] = seconds[port] - seconds[ports[0]]
    return places, detours
