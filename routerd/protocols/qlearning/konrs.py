"""KONRS: Q-routing with a neural network in place of the table. Mellouk (2008), section 4.1.

The inputs are the destination, one-hot, and each port's queue. For each port, an output estimates the time
beyond that neighbour; the hop to it is known, and is added. Times go in and come out as log(1 + milliseconds),
so that one step size serves both fast and slow networks.
docs/design/learners.md lists the departures from the paper.
"""

from math import expm1, log1p, sqrt
from operator import attrgetter
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from routerd.algorithms.learning.mlp import Floats, Mlp, Row
from routerd.api import Context, Interval, RouterId
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.protocols.parts.saved import check_neighbours
from routerd.protocols.qlearning.base import QCore

_UNIT = 1e-3
_HIGHEST_OUTPUT = 20.0  # over five days
_QUEUE_SCALE = 0.1
_QUEUED = attrgetter("queued")


def _encode(seconds: float) -> float:
    return log1p(seconds / _UNIT)


def _decode(output: float) -> float:
    return _UNIT * expm1(min(output, _HIGHEST_OUTPUT)) if output > 0 else 0.0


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
    """The other rows of `Mlp.rows`."""
    samples: tuple[Sample, ...]


class Konrs(QCore, HelloProtocol):
    """Q-routing with a neural network that estimates delays from the destination and the queues."""

    Options = KonrsOptions
    options: KonrsOptions
    learned_shape = SavedNetwork

    def __init__(self, router: Context, options: KonrsOptions) -> None:
        super().__init__(router, options)
        self._outputs = {neighbour: index for index, neighbour in enumerate(router.ports)}
        self._width = router.network_size + len(router.ports)
        self._seed = router.random.getrandbits(64)
        self._net = self._untrained_net()
        self._awaited: set[int] = set()
        """The neighbours that have not come up since a state was loaded."""
        self._samples: dict[tuple[int, int], tuple[Floats, int, float]] = {}
        """By destination and neighbour, oldest first. Rehearsing them keeps one lesson from undoing another."""
        self._untrained = 0
        self._passes: dict[tuple[int, ...], tuple[Floats, list[float]]] = {}
        """Since the last training step, by destination and queue lengths: the inputs and decoded outputs."""
        router.every(options.batch_wait, self._train)

    def estimates(self, destination: int) -> dict[int, float]:
        (_, beyond), ways = self._forward_pass(destination), self.neighbours.towards(destination)
        return {
            peer: self.hop_time(peer) + beyond[index] for peer, index in self._outputs.items() if peer in ways
        }

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        if neighbour in self._awaited:
            self._awaited.remove(neighbour)
        elif not self.frozen:
            self._samples = {pair: sample for pair, sample in self._samples.items() if pair[1] != neighbour}

    def save_learned(self) -> SavedNetwork:
        size, first = self.router.network_size, self._net.weights[0]
        changed = (first != self._untrained_net().weights[0])[:size].any(axis=1)
        trained = np.flatnonzero(changed).tolist()
        samples = (Sample(*pair, inputs[size:].tolist(), y) for pair, (inputs, _, y) in self._samples.items())
        return SavedNetwork(
            tuple(self._outputs),
            {to: first[to].tolist() for to in trained},
            self._net.saved(start=size),
            tuple(samples),
        )

    def load_learned(self, state: SavedNetwork) -> None:
        size, ports = self.router.network_size, len(self._outputs)
        if sorted(state.ports) != sorted(self._outputs):
            raise ValueError("its outputs are not for this router's neighbours")
        check_neighbours(self.router, (sample.neighbour for sample in state.samples))
        self._net.load(state.rest, start=size)
        first = self._net.weights[0]
        if any(len(row) != first.shape[1] for row in state.destinations.values()):
            raise ValueError("a destination's weights have the wrong shape")
        if any(len(sample.queues) != ports for sample in state.samples):
            raise ValueError("a sample does not have one queue for each port")
        for destination, row in state.destinations.items():
            first[destination] = row
        order = [state.ports.index(peer) for peer in self._outputs]
        first[size:] = first[size:][order]
        for last in (self._net.weights[-1], self._net.biases[-1]):
            last[:] = last[..., order]
        # Without the samples, every neighbour would count as untried, and be trained back to zero.
        for destination, neighbour, queues, target in state.samples[-self.options.memory :]:
            inputs = self._inputs(destination, [queues[index] for index in order])
            self._samples[destination, neighbour] = inputs, self._outputs[neighbour], target
        self._awaited = set(self._outputs)

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        inputs, expected = self._forward_pass(destination)
        self.note_error(beyond - expected[self._outputs[neighbour]])
        samples = self._samples
        for peer in self.neighbours.towards(destination):
            # An untried neighbour is held at zero, as in a table, or it would rise with the rest unexplored.
            samples.setdefault((destination, peer), (inputs, self._outputs[peer], 0.0))
        del samples[destination, neighbour]
        samples[destination, neighbour] = inputs, self._outputs[neighbour], _encode(beyond)
        while len(samples) > self.options.memory:
            del samples[next(iter(samples))]
        self._untrained += 1
        if self._untrained >= self.options.batch:
            self._train()

    def _forward_pass(self, destination: int) -> tuple[Floats, list[float]]:
        state = destination, *map(_QUEUED, self._ports.values())
        if (found := self._passes.get(state)) is None:
            inputs = self._inputs(destination, [_QUEUE_SCALE * log1p(length) for length in state[1:]])
            found = self._passes[state] = inputs, list(map(_decode, self._net.predict(inputs).tolist()))
        return found

    def _inputs(self, destination: int, queues: list[float]) -> Floats:
        inputs = np.zeros(self._width)
        inputs[destination] = sqrt(self._width)  # the initial weights expect a mean square of 1
        inputs[self.router.network_size :] = queues
        return inputs

    def _untrained_net(self) -> Mlp:
        return Mlp([self._width, self.options.hidden, len(self._outputs)], self._seed)

    def _train(self) -> None:
        if self._untrained and self._samples:
            inputs, actions, targets = map(np.array, zip(*self._samples.values(), strict=True))
            self._net.train(inputs, actions, targets, self.options.learning_rate)
        self._untrained = 0
        self._passes.clear()
