"""The core of Q-routing and its heirs, which differ only in how they store and update Q.

Q(d, y) estimates the time to destination d by way of neighbour y, from the moment of the choice. A packet
goes to the neighbour with the least Q, which answers with its own best estimate.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.learning.choice import least
from routerd.api import BadMessage, Context, Microseconds, Packet, Route, RouterId, microseconds
from routerd.protocols.parts import depth_first
from routerd.protocols.parts.budget import ANSWER_SHARE, Budget
from routerd.protocols.parts.delay_learner import DelayLearner, DelayLearnerOptions
from routerd.protocols.parts.estimates import Estimate
from routerd.support.named import fields, named

CERTAIN = 127  # the largest number that takes one byte


class Outlook(NamedTuple):
    """A router's view of the rest of the way, for a packet that reaches it now."""

    delay: Microseconds
    confidence: Annotated[int, Field(ge=0, le=CERTAIN)]


ARRIVED = Outlook(0, CERTAIN)


class Reinforcement(NamedTuple):
    destination: RouterId
    outlook: Outlook


class QCore(DelayLearner):
    def __init__(self, router: Context, options: DelayLearnerOptions) -> None:
        super().__init__(router, options)
        self.feedback = Budget(router, self.neighbours, ANSWER_SHARE)
        self.on_choice: Callable[[int, int], None] | None = None
        """While it learns, this is told each packet's destination and next hop."""
        router.listen(Reinforcement, self._on_reinforcement)

    def estimates(self, destination: int) -> dict[int, float]:
        """Q for each live neighbour, in ascending order of neighbours. The first wins a tie."""
        raise NotImplementedError

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        """The neighbour expects the way beyond it to take this long, and has this much confidence in that."""
        raise NotImplementedError

    def confidence(self, destination: int, neighbour: int) -> float:
        return 1.0

    def describe(self, destination: int, neighbour: int, estimate: float) -> dict[str, float]:
        return {"delay_ms": 1e3 * estimate}

    def route(self, packet: Packet, previous: int | None) -> int | None:
        destination = packet.destination
        if self.frozen:
            return self._route_frozen(packet, self.estimates(destination))
        if (best := self._best(destination)) is None:
            return None
        self.note_size(packet)
        if self._favourites.get(destination) != best.neighbour:
            self.note_favourite(destination, best.neighbour)
        if self.on_choice is not None:
            self.on_choice(destination, best.neighbour)
        return best.neighbour

    def routes(self, destination: int) -> list[Route]:
        ranked = sorted(self.estimates(destination).items(), key=lambda each: each[1])
        return [
            Route(neighbour, 0.0 if rank else 1.0, self.describe(destination, neighbour, estimate))
            for rank, (neighbour, estimate) in enumerate(ranked)
        ]

    def on_arrival(self, packet: Packet, previous: int) -> None:
        if not self.frozen:
            self.answer(previous, packet.destination)

    def answer(self, neighbour: int, destination: int) -> None:
        if (outlook := self.outlook(destination)) is not None:
            self.feedback.send(neighbour, named(Reinforcement, (destination, outlook)))

    def outlook(self, destination: int) -> Outlook | None:
        if destination == self._id:
            return ARRIVED
        if (best := self._best(destination)) is None:
            return None
        wait, confidence = self.router.forward_wait, self.confidence(destination, best.neighbour)
        told = CERTAIN if confidence == 1 else round(CERTAIN * confidence)
        return named(Outlook, (microseconds(wait + best.value), told))

    def hear(self, destination: int, neighbour: int, outlook: Outlook) -> None:
        if neighbour in self.neighbours.up and not self.frozen:
            (delay, confidence), certain = fields(outlook), CERTAIN
            self.learn(destination, neighbour, delay / 1e6, confidence / certain)

    def _best(self, destination: int) -> Estimate | None:
        if not (estimates := self.estimates(destination)):
            return None
        neighbour = least(estimates)
        return Estimate(neighbour, estimates[neighbour])

    def _route_frozen(self, packet: Packet, estimates: dict[int, float]) -> int | None:
        if not estimates:
            return None
        self.note_size(packet)
        return depth_first.next_hop(packet, self._id, estimates, partial(min, key=estimates.__getitem__))

    def _on_reinforcement(self, neighbour: int, signal: Reinforcement) -> None:
        destination, outlook = fields(signal)
        if destination == self._id or (destination == neighbour and outlook != ARRIVED):
            raise BadMessage
        self.hear(destination, neighbour, outlook)
