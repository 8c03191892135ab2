"""Q-routing with a table: Boyan and Littman (1994), and Kumar and Miikkulainen's two refinements (1999).

docs/learners.md lists the departures from the papers.
"""

from math import exp
from typing import Annotated, ClassVar, NamedTuple

from pydantic import Field

from routerd.api import BadMessage, Context, Interval, Packet, RouterId, Settings
from routerd.protocols.parts.neighbours import HelloOptions
from routerd.protocols.parts.q_core import ARRIVED, Outlook, QCore
from routerd.timing import FOLLOWS_LINK, memory


class QTable(QCore):
    """Q starts at zero, so every neighbour looks best until it has been tried."""

    settles_within = (
        60.0  # packets circle until their estimates have climbed past a stale one for the way out
    )

    def __init__(self, router: Context, options: HelloOptions) -> None:
        super().__init__(router, options)
        self._table: dict[int, dict[int, float]] = {}
        """By live neighbour, ascending, then by destination."""

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        self._table = {peer: self._table.get(peer, {}) for peer in sorted(self.neighbours.up)}

    def estimates(self, destination: int) -> dict[int, float]:
        return {neighbour: column.get(destination, 0.0) for neighbour, column in self._table.items()}

    def move(self, destination: int, neighbour: int, beyond: float, rate: float) -> None:
        column = self._table[neighbour]
        old, sample = column.get(destination, 0.0), self.hop_time(neighbour) + beyond
        self.note_error(sample - old)
        column[destination] = old + rate * (sample - old)


class QRoutingOptions(HelloOptions):
    learning_rate: float = Field(0.5, ge=0, le=1)
    """How far one reinforcement packet moves an estimate."""
    full_echo: bool = False
    """Ask all neighbours for their estimates at each packet, not only the one that gets it."""


class EchoRequest(NamedTuple):
    """Asks for a reinforcement without sending a data packet."""

    destination: RouterId


class QRouting(QTable):
    """Each packet goes to the neighbour with the least learned delay (Boyan and Littman)."""

    Options = QRoutingOptions
    options: QRoutingOptions

    def __init__(self, router: Context, options: QRoutingOptions) -> None:
        super().__init__(router, options)
        router.listen(EchoRequest, self._on_echo_request)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        next_hop = super().route(packet, previous)
        if self.options.full_echo:
            for neighbour in self.neighbours.up:
                if neighbour != next_hop:
                    self.feedback.send(neighbour, EchoRequest(packet.destination))
        return next_hop

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        self.move(destination, neighbour, beyond, self.options.learning_rate)

    def _on_echo_request(self, neighbour: int, request: EchoRequest) -> None:
        if request.destination == neighbour:
            raise BadMessage
        self.answer(neighbour, request.destination)


class ConfidenceOptions(HelloOptions):
    confidence_decay: Annotated[Interval, FOLLOWS_LINK] = 1.0
    """Without news, the confidence in an estimate fades with this time constant."""


class ConfidenceQ(QTable):
    """Q-routing that learns faster when its own estimate is old or its neighbour's is fresh."""

    Options: ClassVar[type[Settings]] = ConfidenceOptions
    options: ConfidenceOptions

    def __init__(self, router: Context, options: ConfidenceOptions) -> None:
        super().__init__(router, options)
        self._confidences: dict[int, dict[int, tuple[float, float]]] = {}
        """By neighbour and destination: the confidence at the last update, and the time of that."""

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        self._confidences[neighbour] = {}

    def confidence(self, destination: int, neighbour: int) -> float:
        confidence, updated = self._confidences[neighbour].get(destination, (0.0, 0.0))
        decay = memory(self.options, "confidence_decay", self.router.ports[neighbour].rate)
        return confidence * exp((updated - self.router.now) / decay)

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        own = self.confidence(destination, neighbour)
        rate = max(confidence, 1 - own)
        self.move(destination, neighbour, beyond, rate)
        self._confidences[neighbour][destination] = own + rate * (confidence - own), self.router.now

    def describe(self, destination: int, neighbour: int, estimate: float) -> dict[str, float]:
        values = super().describe(destination, neighbour, estimate)
        return values | {"confidence": self.confidence(destination, neighbour)}


class DualReinforcementQ(ConfidenceQ):
    """Like cq, but each data packet also teaches the way back to its source."""

    header_shape = Outlook
    settles_within = 10.0  # traffic the other way refreshes stale estimates

    def route(self, packet: Packet, previous: int | None) -> int | None:
        if previous is None:
            packet.set_header(ARRIVED)
        return super().route(packet, previous)

    def on_arrival(self, packet: Packet, previous: int) -> None:
        super().on_arrival(packet, previous)
        if packet.header and packet.source != self.router.id:
            self.hear(packet.source, previous, packet.header)
        if packet.destination == self.router.id:
            self.note_size(packet)
        else:
            # Written now: in `route`, `forward_wait` would count the turn that this very packet has used.
            packet.set_header(self.outlook(packet.source))
