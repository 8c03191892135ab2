"""What the three kinds of Q-routing with a table do for each packet. `qrouting` makes protocols of them."""

import math
from typing import NamedTuple

from routerd.api import BadMessage, Context, Packet, RouterId
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.estimates import Estimate, EstimateTable
from routerd.protocols.qlearning.base import ARRIVED, QCore
from routerd.timing import FAST, memory

_UNTRIED = 1e6
"""Seconds. A frozen table would never find out that zero was wrong, so what it has not tried comes last."""


class QTable(QCore):
    """Q starts at zero, so every neighbour looks best until it has been tried."""

    def __init__(self, router: Context, options: DelayLearnerOptions) -> None:
        super().__init__(router, options)
        self._table = EstimateTable(self.neighbours, _UNTRIED if self.frozen else 0.0)
        self._loaded: dict[int, dict[int, float]] = {}
        """Each column waits here for its neighbour to come up. A frozen one stays, to outlast a failure."""
        self._is_read_as_it_is = type(self).estimates is vars(QTable)["estimates"]

    def estimates(self, destination: int) -> dict[int, float]:
        return self._table.row(destination)

    def describe(self, destination: int, neighbour: int, estimate: float) -> dict[str, float]:
        return {} if estimate == _UNTRIED else super().describe(destination, neighbour, estimate)

    def move(self, destination: int, neighbour: int, beyond: float, rate: float) -> None:
        self.note_error(self._table.move(destination, neighbour, self.hop_time(neighbour) + beyond, rate))

    def _best(self, destination: int) -> Estimate | None:
        return self._table.best(destination) if self._is_read_as_it_is else QCore._best(self, destination)  # noqa: SLF001


class EchoRequest(NamedTuple):
    """Asks for a reinforcement without sending a data packet."""

    destination: RouterId


class FixedRateRules(QTable):
    def __init__(self, router: Context, options: DelayLearnerOptions) -> None:
        super().__init__(router, options)
        self.on_choice = self._ask_the_others if self.options.full_echo else None
        router.listen(EchoRequest, self._on_echo_request)

    def _ask_the_others(self, destination: int, next_hop: int) -> None:
        for neighbour in self.neighbours.towards(destination):
            if neighbour != next_hop:
                self.feedback.send(neighbour, EchoRequest(destination))

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        self.move(destination, neighbour, beyond, self.options.learning_rate)

    def _on_echo_request(self, neighbour: int, request: EchoRequest) -> None:
        if request.destination == neighbour:
            raise BadMessage
        self.answer(neighbour, request.destination)


class ConfidenceRules(QTable):
    def __init__(self, router: Context, options: DelayLearnerOptions) -> None:
        super().__init__(router, options)
        self._confidences: dict[int, dict[int, tuple[float, float]]] = {}
        """By neighbour and destination: the confidence at the last update, and the time of that."""

    def confidence(self, destination: int, neighbour: int) -> float:
        column = self._confidences[neighbour]
        confidence, updated = column.get(destination, (0.0, 0.0))
        if self.frozen:
            return confidence
        port, options = self._ports[neighbour], self.options
        rate = port.rate
        decay = options.confidence_decay if rate >= FAST else memory(options, "confidence_decay", rate)
        return confidence * math.exp((updated - self.router.now) / decay)

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        own = self.confidence(destination, neighbour)
        rate = max(confidence, 1 - own)
        self.move(destination, neighbour, beyond, rate)
        self._confidences[neighbour][destination] = own + rate * (confidence - own), self.router.now

    def describe(self, destination: int, neighbour: int, estimate: float) -> dict[str, float]:
        values = super().describe(destination, neighbour, estimate)
        return values | {"confidence": self.confidence(destination, neighbour)}


class DualRules(ConfidenceRules):
    def route(self, packet: Packet, previous: int | None) -> int | None:
        if previous is None and not self.frozen:
            packet.set_header(ARRIVED)
        return QCore.route(self, packet, previous)

    def on_arrival(self, packet: Packet, previous: int) -> None:
        if self.frozen:
            return
        QCore.on_arrival(self, packet, previous)
        source, header = packet.source, packet.header
        if header and source != self._id:
            self.hear(source, previous, header)
        if packet.destination == self._id:
            self.note_size(packet)
        else:
            # Written now: in `route`, `forward_wait` would count the turn that this very packet has used.
            packet.set_header(self.outlook(source))
