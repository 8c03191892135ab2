"""What the protocols that learn delays without a map have in common."""

from typing import Any

from routerd.api import Context, LearnerOptions, Packet
from routerd.protocols.parts.hellos import Neighbours
from routerd.protocols.parts.neighbours import HelloOptions

_USUAL_SIZE = 512.0


class DelayLearnerOptions(LearnerOptions, HelloOptions):
    pass


class DelayLearner:
    """It goes before `HelloProtocol` in a protocol's bases."""

    router: Context
    options: Any
    neighbours: Neighbours

    def __init__(self, router: Context, options: DelayLearnerOptions) -> None:
        super().__init__(router, options)  # type: ignore[call-arg]
        self.frozen = not options.learn
        self._id = router.id
        self._ports = router.ports
        self._mean_size = _USUAL_SIZE
        self._favourites: dict[int, object] = {}
        self._changes = 0
        self._error = 0.0
        router.counter("route_changes", "Times that a router changed its routes.", lambda: self._changes)
        router.gauge("update_error_seconds", "The recent error of a router's estimates.", lambda: self._error)

    def hop_time(self, neighbour: int) -> float:
        """How long a data packet that was put on this port now would take to reach the neighbour."""
        port = self._ports[neighbour]
        return port.wait + self.neighbours.link_time(neighbour, self._mean_size)

    def note_size(self, packet: Packet) -> None:
        self._mean_size += (packet.size - self._mean_size) / 16

    def note_error(self, seconds: float) -> None:
        self._error += (abs(seconds) - self._error) / 64

    def note_favourite(self, destination: int, way: object) -> None:
        if self._favourites.get(destination) != way:
            self._changes += 1
            self._favourites[destination] = way
