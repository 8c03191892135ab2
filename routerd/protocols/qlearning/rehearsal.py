# cython: cdivision=True, initializedcheck=False, overflowcheck=False, wraparound=False
"""What KONRS does for each packet: it asks its network, keeps samples, and trains on them."""

import math
from array import array

from routerd.algorithms.learning.network import NeuralNetwork
from routerd.api import Context
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.estimates import Estimate
from routerd.protocols.qlearning.base import QCore

_UNIT = 1e-3
_HIGHEST_OUTPUT = 20.0  # over five days
_QUEUE_SCALE = 0.1
_NO_TARGET = -1.0
_ROWS_AT_ONCE = 16


class Situation:
    """A destination and the ports' queues. The samples that were taken in it share one pass through the network."""

    __slots__ = ("at", "key", "samples")

    def __init__(self, key: object, at: int) -> None:
        self.key = key
        self.at = at
        """Where its row begins."""
        self.samples = 0


class Rehearsal(QCore):
    def __init__(self, router: Context, options: DelayLearnerOptions) -> None:
        super().__init__(router, options)
        self._outputs = {neighbour: index for index, neighbour in enumerate(router.ports)}
        self._port_list = list(router.ports.values())
        self._degree = len(router.ports)
        self._width = router.network_size + self._degree
        self._seed = router.random.getrandbits(64)
        self._net = self._untrained_net()
        self._samples: dict[int, Situation] = {}
        """By `_pair`, oldest first. Rehearsing them keeps one lesson from undoing another."""
        self._situations: dict[object, Situation] = {}
        """Those that have samples, by `_key`."""
        self._passes: dict[object, list[float]] = {}
        """By the same, since the last training step: the decoded outputs."""
        self._rows = array("d", [_NO_TARGET] * (1 + 2 * self._degree))
        """For each situation: its destination, and for each port an input and then for each a target.

        Training goes through all of them, and would spend most of its time waiting for scattered objects.
        The first row is for the pass at hand.
        """
        self._free: list[int] = []
        self._fully_sampled: set[int] = set()
        """The destinations that are known to have a sample for each live neighbour."""
        self._awaited: set[int] = set()
        """The neighbours that have not come up since a state was loaded."""
        self._untrained = 0
        self._is_read_as_it_is = type(self).estimates is vars(Rehearsal)["estimates"]
        router.every(self.options.batch_wait, self._train)

    def estimates(self, destination: int) -> dict[int, float]:
        beyond, ways = self._beyond(self._key(destination), destination), self.neighbours.towards(destination)
        return {
            peer: self.hop_time(peer) + beyond[index] for peer, index in self._outputs.items() if peer in ways
        }

    def learn(self, destination: int, neighbour: int, beyond: float, confidence: float) -> None:
        key, options, pair = self._key(destination), self.options, self._pair(destination, neighbour)
        expected = self._beyond(key, destination)[pair % self._degree]
        self.note_error(beyond - expected)
        if destination not in self._fully_sampled:
            for peer in self.neighbours.towards(destination):
                # An untried neighbour is held at zero, as in a table, or it would rise with the rest unexplored.
                if (untried := self._pair(destination, peer)) not in self._samples:
                    self._keep(untried, key, 0.0)
            self._fully_sampled.add(destination)
        self._forget(pair)
        self._keep(pair, key, math.log1p(beyond / _UNIT))
        while len(self._samples) > options.memory:
            self._forget(pair := next(iter(self._samples)))
            self._fully_sampled.discard(pair // self._degree)
        self._untrained += 1
        if self._untrained >= options.batch:
            self._train()

    def _best(self, destination: int) -> Estimate | None:
        if not self._is_read_as_it_is:
            return QCore._best(self, destination)  # noqa: SLF001
        beyond, ways = self._beyond(self._key(destination), destination), self.neighbours.towards(destination)
        best, lowest = None, 0.0
        for index, port in enumerate(self._port_list):
            peer, onward = port.peer, beyond[index]
            # A hop takes time, so it need not be read if the way beyond is too long already.
            if (best is None or onward < lowest) and peer in ways:
                estimate = self.hop_time(peer) + onward
                if best is None or estimate < lowest:
                    best, lowest = peer, estimate
        return None if best is None else Estimate(best, lowest)

    def _pair(self, destination: int, neighbour: int) -> int:
        """One number for both."""
        index = self._outputs[neighbour]
        return destination * self._degree + index

    def _ends(self, pair: int) -> tuple[int, int]:
        return pair // self._degree, self._port_list[pair % self._degree].peer

    def _key(self, destination: int) -> object:
        """For the destination and the lengths of the queues. One long number is quicker to look up than a tuple."""
        key = destination
        for number, port in enumerate(self._port_list, 1):
            if port.queued:
                key = key << 56 | (number << 36 | port.queued)
        return key

    def _beyond(self, key: object, destination: int) -> list[float]:
        if (beyond := self._passes.get(key)) is None:
            self._write_inputs(0, destination)
            self._put_inputs(0)
            self._net.run()
            beyond = self._passes[key] = []
            for index in range(self._degree):
                output = min(self._net.output(index), _HIGHEST_OUTPUT)
                beyond.append(_UNIT * math.expm1(output) if output > 0 else 0.0)
        return beyond

    def _write_inputs(self, at: int, destination: int) -> None:
        self._rows[at] = destination
        for index, port in enumerate(self._port_list):
            queued = port.queued
            self._rows[at + 1 + index] = _QUEUE_SCALE * math.log1p(queued) if queued else 0.0

    def _put_inputs(self, at: int) -> None:
        self._net.clear()
        destination = int(self._rows[at])
        self._net.put(destination, math.sqrt(self._width))  # the initial weights expect a mean square of 1
        for index in range(self._degree):
            if self._rows[at + 1 + index]:
                self._net.put(self._width - self._degree + index, self._rows[at + 1 + index])

    def _keep(self, pair: int, key: object, target: float) -> Situation:
        if (situation := self._situations.get(key)) is None:
            if not self._free:
                rows, length = list(self._rows), 1 + 2 * self._degree
                self._rows = array("d", rows + [_NO_TARGET] * (length * _ROWS_AT_ONCE))
                self._free = list(range(len(self._rows) - length, len(rows) - 1, -length))
            situation = self._situations[key] = Situation(key, self._free.pop())
            self._write_inputs(situation.at, pair // self._degree)
        self._samples[pair] = situation
        situation.samples += 1
        self._rows[self._place_of_target(pair, situation)] = target
        return situation

    def _forget(self, pair: int) -> None:
        situation = self._samples.pop(pair)
        self._rows[self._place_of_target(pair, situation)] = _NO_TARGET
        situation.samples -= 1
        if not situation.samples:
            del self._situations[situation.key]
            self._free.append(situation.at)

    def _place_of_target(self, pair: int, situation: Situation) -> int:
        return situation.at + 1 + self._degree + pair % self._degree

    def _sample(self, pair: int) -> tuple[tuple[float, ...], float]:
        """Its inputs for the queues, and its target."""
        situation = self._samples[pair]
        queues = [self._rows[situation.at + 1 + index] for index in range(self._degree)]
        return tuple(queues), self._rows[self._place_of_target(pair, situation)]

    def _restore(self, pair: int, queues: list[float], target: float) -> None:
        situation = self._keep(pair, object(), target)  # no other sample shares it
        for index, queue in enumerate(queues):
            self._rows[situation.at + 1 + index] = queue

    def _untrained_net(self) -> NeuralNetwork:
        return NeuralNetwork.untrained([self._width, self.options.hidden, len(self._outputs)], self._seed)

    def _train(self) -> None:
        if self._untrained:
            for row in range(len(self._rows) // (1 + 2 * self._degree)):
                self._rehearse(row * (1 + 2 * self._degree))
            self._net.step(self.options.learning_rate)
        self._passes.clear()
        self._untrained = 0

    def _rehearse(self, at: int) -> None:
        is_in_use = False
        for index in range(self._degree):
            if (target := self._rows[at + 1 + self._degree + index]) != _NO_TARGET:
                if not is_in_use:
                    self._put_inputs(at)
                self._net.aim(index, target)
                is_in_use = True
        if is_in_use:
            self._net.add_to_batch()
