"""KONRS: Q-routing with a neural network in place of the table. Mellouk (2008), section 4.1.

The inputs are the destination, one-hot, and each port's queue. For each port, an output estimates the time
beyond that neighbour; the hop to it is known, and is added. Times go in and come out as log(1 + milliseconds),
so that one step size serves both fast and slow networks.
docs/design/learners.md lists the departures from the paper.
"""

from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.learning.mlp import Row, check_rows
from routerd.algorithms.learning.network import NeuralNetwork
from routerd.api import Interval, RouterId
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.protocols.parts.saved import check_neighbours
from routerd.protocols.qlearning.rehearsal import Rehearsal


class KonrsOptions(DelayLearnerOptions):
    hidden: int = Field(24, ge=1, le=1024)
    """Neurons in the hidden layer."""
    learning_rate: float = Field(0.01, ge=0, le=1)
    """The step size of back-propagation, with Adam."""
    batch: int = Field(8, ge=1, le=4096)
    """A training step is taken after this many reinforcement packets."""
    batch_wait: Interval = 0.05
    """With fewer packets, it is taken after at most this long."""
    memory: int = Field(256, ge=1, le=65536)
    """Each step trains on the latest sample of up to this many pairs of destination and neighbour."""


class Sample(NamedTuple):
    destination: RouterId
    neighbour: RouterId
    queues: Row
    target: Annotated[float, Field(ge=0, le=100)]


class SavedNetwork(NamedTuple):
    ports: tuple[RouterId, ...]
    """Their order in the inputs, the outputs and the samples."""
    destinations: dict[RouterId, Row]
    """The weights from a destination's input. Those that were never trained are left out."""
    rest: tuple[Row, ...]
    """The other rows of `NeuralNetwork.layers`."""
    samples: tuple[Sample, ...]


class Konrs(Rehearsal, HelloProtocol):
    """Q-routing with a neural network that estimates delays from the destination and the queues."""

    __slots__ = ()
    Options = KonrsOptions
    options: KonrsOptions
    learned_shape = SavedNetwork

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        self._fully_sampled.clear()
        if neighbour in self._awaited:
            self._awaited.remove(neighbour)
        elif not self.frozen:
            for pair in [pair for pair in self._samples if self._ends(pair)[1] == neighbour]:
                self._forget(pair)

    def save_learned(self) -> SavedNetwork:
        size, outputs = self.router.network_size, self._outputs
        (first, last), (untrained, _) = self._net.layers(), self._untrained_net().layers()
        samples = (Sample(*self._ends(pair), *self._sample(pair)) for pair in self._samples)
        return SavedNetwork(
            tuple(outputs),
            {to: tuple(first[to]) for to in range(size) if first[to] != untrained[to]},
            tuple(map(tuple, first[size:] + last)),
            tuple(samples),
        )

    def load_learned(self, state: SavedNetwork) -> None:
        size, ports, rest = self.router.network_size, len(self._outputs), state.rest
        if sorted(state.ports) != sorted(self._outputs):
            raise ValueError("its outputs are not for this router's neighbours")
        check_neighbours(self.router, (sample.neighbour for sample in state.samples))
        first, last = self._net.layers()
        check_rows(rest, first[size:] + last)
        if any(len(row) != len(first[0]) for row in state.destinations.values()):
            raise ValueError("a destination's weights have the wrong shape")
        if any(len(sample.queues) != ports for sample in state.samples):
            raise ValueError("a sample does not have one queue for each port")
        order = [state.ports.index(peer) for peer in self._outputs]
        of_destinations = [state.destinations.get(to, first[to]) for to in range(size)]
        hidden = [*of_destinations, *(rest[index] for index in order), rest[ports]]
        self._net = NeuralNetwork([hidden, [[row[index] for index in order] for row in rest[ports + 1 :]]])
        # Without the samples, every neighbour would count as untried, and be trained back to zero.
        latest = {(each.destination, each.neighbour): each for each in state.samples[-self.options.memory :]}
        for pair, sample in latest.items():
            self._restore(self._pair(*pair), [sample.queues[index] for index in order], sample.target)
        self._awaited = set(self._outputs)
