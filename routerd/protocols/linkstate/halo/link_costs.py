"""The marginal cost of every link, flooded within a fixed share of each link's capacity.

Nothing is acknowledged: a router says its costs again, so a lost message is soon made good.
"""

from collections.abc import Container, Mapping
from functools import partial
from itertools import islice
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.api import Context, Microseconds, RouterId, microseconds
from routerd.support.named import fields, named

_LAST_SEQUENCE = 2**48
_MOST_IN_A_MESSAGE = 20


class RouterCosts(NamedTuple):
    origin: RouterId
    sequence: Annotated[int, Field(ge=1, le=_LAST_SEQUENCE)]
    queueing: tuple[tuple[RouterId, Microseconds], ...]
    """By peer: what the link costs beyond its idle delay. A link that is left out costs no more."""


class Costs(NamedTuple):
    routers: tuple[RouterCosts, ...]


class LinkCosts:
    def __init__(self, router: Context, neighbours: Container[int], budget: float) -> None:
        self.changed = False
        self._router = router
        self._id = router.id
        self._neighbours = neighbours
        self._budget = budget
        self.held: dict[int, RouterCosts] = {}
        """By router: the last that it has told."""
        self._sequence = 0
        self._untold: dict[int, dict[int, None]] = {peer: {} for peer in router.ports}
        self._resting: set[int] = set()
        self._tellers = {peer: partial(self._tell, peer) for peer in router.ports}
        router.listen(Costs, self._hear)

    def queueing(self) -> dict[tuple[int, int], float]:
        return {(a, b): cost / 1e6 for a, held in self.held.items() for b, cost in held.queueing}

    def originate(self, queueing: Mapping[int, float]) -> None:
        self._sequence = min(self._sequence + 1, _LAST_SEQUENCE)
        costs = tuple([(peer, microseconds(cost)) for peer, cost in queueing.items() if microseconds(cost)])
        self._install(named(RouterCosts, (self._id, self._sequence, costs)), None)

    def greet(self, neighbour: int) -> None:
        for origin in self.held:
            self._offer(neighbour, origin)

    def _hear(self, neighbour: int, message: Costs) -> None:
        for costs in message.routers:
            origin, sequence, _ = fields(costs)
            held = self.held.get(origin)
            known = 0 if held is None else fields(held)[1]
            if origin == self._id:
                self._sequence = max(self._sequence, sequence)  # from before a restart
            elif sequence > known:
                self._install(costs, neighbour)
            elif sequence == known:
                untold = self._untold[neighbour]
                untold.pop(origin, None)
            elif origin == neighbour:
                self._offer(neighbour, neighbour)  # it has restarted, and must overtake its old number

    def _install(self, costs: RouterCosts, sender: int | None) -> None:
        origin = costs.origin
        self.held[origin], self.changed = costs, True
        for neighbour, untold in self._untold.items():
            if neighbour in (sender, origin):
                untold.pop(origin, None)
            else:
                self._offer(neighbour, origin)

    def _offer(self, neighbour: int, origin: int) -> None:
        self._untold[neighbour][origin] = None
        if neighbour not in self._resting:
            self._tell_after(neighbour, 0)

    def _tell_after(self, neighbour: int, rest: float) -> None:
        self._resting.add(neighbour)
        self._router.after(rest, self._tellers[neighbour])

    def _tell(self, neighbour: int) -> None:
        self._resting.remove(neighbour)
        untold, port = self._untold[neighbour], self._router.ports[neighbour]
        if untold and neighbour in self._neighbours:
            origins = list(islice(untold, _MOST_IN_A_MESSAGE))
            for origin in origins:
                del untold[origin]
            message = named(Costs, (tuple([self.held[origin] for origin in origins]),))
            self._router.send(neighbour, message)
            self._tell_after(neighbour, port.transmit_time(_size(message)) / self._budget)


def _size(message: Costs) -> int:
    """Near enough, in bytes on the link."""
    size = 32
    for costs in message.routers:
        size += 5 + 5 * len(costs.queueing)
    return size
