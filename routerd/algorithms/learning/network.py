# cython: boundscheck=False, wraparound=False, initializedcheck=False, overflowcheck=False, cdivision=True
# cython: nonecheck=False
# distutils: extra_compile_args = -O3 -fno-math-errno
"""A small neural network that is quick enough to ask for every packet.

It takes one sample at a time and skips inputs that are zero, where numpy's calls would cost more than the sums.
Compiled, no index is checked here, so each one that comes from outside is checked on entry.
"""

import math
from array import array
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import nan
from typing import Literal

Activation = Literal["tanh", "relu", "linear"]
Rows = Sequence[Sequence[float]]
"""A layer: the weights from each of its inputs, and then its biases."""

_MOMENTUM, _SMOOTHING = 0.9, 0.999  # Adam's usual constants
_SATURATED = 20.0


class _Layer:
    def __init__(self, rows: Rows, activation: Activation, is_first: bool) -> None:
        if activation not in ("tanh", "relu", "linear"):
            raise ValueError(f"an activation is tanh, relu or linear, not {activation!r}")
        if len(rows) < 2 or len(set(map(len, rows))) > 1:
            raise ValueError("a layer needs rows of one length: one for each input, and one of biases")
        self.is_tanh, self.is_relu = activation == "tanh", activation == "relu"
        self.inputs, self.outputs = len(rows) - 1, len(rows[0])
        self.weights = array("d", [weight for row in rows for weight in row])
        self.gradient, self.mean, self.square = _zeros(rows, 3)
        self.has_learned = array("b", [not is_first] * self.inputs + [1])
        """By row. Adam would leave the weights of an input that was never given as they are."""
        self.sums, self.errors = _zeros(rows[:1], 2)
        self.places, self.values = array("q", bytes(8 * len(rows))), array("d", bytes(8 * len(rows)))
        self.count = 0
        """The sample at hand has so many `values`, for the inputs at `places`."""

    def run(self) -> None:
        outputs, biases = self.outputs, self.inputs * self.outputs
        for j in range(outputs):
            self.sums[j] = self.weights[biases + j]
        for k in range(self.count):
            value, row = self.values[k], self.places[k] * outputs
            if value:
                for j in range(outputs):
                    self.sums[j] += value * self.weights[row + j]
        if self.is_tanh or self.is_relu:
            for j in range(outputs):
                self.sums[j] = self._activated(self.sums[j])

    def feed(self, above: "_Layer") -> None:
        for j in range(self.outputs):
            above.places[j], above.values[j] = j, self.sums[j]
        above.count = self.outputs

    def teach(self, j: int, target: float, below: "_Layer | None") -> None:
        """In the last layer, which works out only the outputs that have a target."""
        outputs, biases = self.outputs, self.inputs * self.outputs
        output = self.weights[biases + j]
        for k in range(self.count):
            output += self.values[k] * self.weights[self.places[k] * outputs + j]
        output = self._activated(output)
        error = (output - target) * self._slope(output)
        self.gradient[biases + j] += error
        for k in range(self.count):
            self.gradient[self.places[k] * outputs + j] += self.values[k] * error
        if below is not None:
            for i in range(self.inputs):
                below.errors[i] += self.weights[i * outputs + j] * error

    def pass_back(self, below: "_Layer | None") -> None:
        """In a hidden layer, once it has its `errors`. They are left at zero."""
        outputs = self.outputs
        for j in range(outputs):
            self.errors[j] *= self._slope(self.sums[j])
        self.places[self.count], self.values[self.count] = self.inputs, 1.0  # the biases
        for k in range(self.count + 1):
            value, row = self.values[k], self.places[k] * outputs
            for j in range(outputs):
                self.gradient[row + j] += value * self.errors[j]
        if below is not None:
            for i in range(self.inputs):
                for j in range(outputs):
                    below.errors[i] += self.weights[i * outputs + j] * self.errors[j]
        for j in range(outputs):
            self.errors[j] = 0.0

    def _activated(self, total: float) -> float:
        if self.is_tanh:
            return 1 - 2 / (math.exp(2 * min(total, _SATURATED)) + 1)  # quicker than math.tanh
        return max(total, 0.0) if self.is_relu else total

    def _slope(self, output: float) -> float:
        if self.is_tanh:
            return 1 - output * output
        return 0.0 if self.is_relu and output <= 0 else 1.0

    def step(self, size: float, share: float) -> None:
        of_mean, of_square = 1 - _MOMENTUM, 1 - _SMOOTHING  # as locals, they let the loop be vectorised
        for i in range(self.inputs + 1):
            if self.has_learned[i]:
                for at in range(i * self.outputs, (i + 1) * self.outputs):
                    gradient, self.gradient[at] = share * self.gradient[at], 0.0
                    mean = self.mean[at] + of_mean * (gradient - self.mean[at])
                    square = self.square[at] + of_square * (gradient * gradient - self.square[at])
                    self.mean[at], self.square[at] = mean, square
                    self.weights[at] -= size * mean / (math.sqrt(square) + 1e-8)

    def rows(self) -> list[list[float]]:
        width = self.outputs
        return [[self.weights[i * width + j] for j in range(width)] for i in range(self.inputs + 1)]


class NeuralNetwork:
    """Fully connected. Inputs and targets are dicts by their number, and an input that is left out is zero."""

    def __init__(self, layers: Sequence[Rows], activations: Sequence[Activation] | None = None) -> None:
        """By default hidden layers use tanh, and the last is linear, so that it can hold any value."""
        usual: list[Activation] = ["tanh" for _ in layers[1:]]
        self._layers: list[_Layer] = []
        self._activations: list[Activation] = list(activations or [*usual, "linear"])
        for rows, activation in zip(layers, self._activations, strict=True):
            self._layers.append(_Layer(rows, activation, not self._layers))
        if not layers or [len(a[0]) - len(b) for a, b in pairwise(layers)] != [-1] * (len(layers) - 1):
            raise ValueError("each layer needs as many inputs as the one before has outputs")
        self._first, self._last = self._layers[0], self._layers[len(layers) - 1]
        self._aims = array("d", [nan] * self._last.outputs)
        self._steps = self._targets = 0

    @staticmethod
    def untrained(sizes: Sequence[int], seed: int) -> "NeuralNetwork":
        """`sizes` go from the inputs to the outputs, which start at zero."""
        import numpy as np

        random = np.random.default_rng(seed)
        layers: list[Rows] = []
        for inputs, outputs in pairwise(sizes):
            scale = math.pow(inputs, -0.5) if len(layers) + 2 < len(sizes) else 0.0
            layers.append([*random.normal(0, scale, (inputs, outputs)).tolist(), [0.0] * outputs])
        return NeuralNetwork(layers)

    def layers(self) -> list[list[list[float]]]:
        """A copy of the weights, as the constructor takes them."""
        return [layer.rows() for layer in self._layers]

    def __reduce__(self) -> tuple[object, ...]:
        """A copy has the weights, and starts Adam afresh."""
        return type(self), (self.layers(), self._activations)

    def predict(self, inputs: Mapping[int, float]) -> list[float]:
        self._put_all(inputs)
        self.run()
        return [self.output(j) for j in range(self._last.outputs)]

    def learn(self, inputs: Mapping[int, float], targets: Mapping[int, float]) -> None:
        """Adds a sample to the batch. Only the outputs that have a target count."""
        self._put_all(inputs)
        for place, target in targets.items():
            self.aim(place, target)
        self.add_to_batch()

    def step(self, rate: float) -> None:
        """One step of Adam on the batch's mean squared error. The next batch starts empty."""
        if self._targets:
            self._steps += 1
            size = (
                float(rate)
                * math.sqrt(1 - math.pow(_SMOOTHING, self._steps))
                / (1 - math.pow(_MOMENTUM, self._steps))
            )
            for layer in self._layers:
                layer.step(size, 1.0 / self._targets)
            self._targets = 0

    def clear(self) -> None:
        """Begins a sample. Compiled code uses this and the methods below, which need no dict or list."""
        self._check_made()
        self._first.count = 0
        for j in range(self._last.outputs):
            self._aims[j] = nan

    def put(self, place: int, value: float) -> None:
        self._check_made()
        first = self._first
        if not 0 <= place < first.inputs or first.count == first.inputs:
            raise IndexError(f"the network has {first.inputs} inputs, and no room for input {place}")
        first.places[first.count], first.values[first.count] = place, value
        first.count += 1

    def run(self) -> None:
        self._run_hidden()
        self._last.run()

    def output(self, place: int) -> float:
        return self._last.sums[self._checked_output(place)]

    def aim(self, place: int, target: float) -> None:
        self._aims[self._checked_output(place)] = target

    def add_to_batch(self) -> None:
        below = self._run_hidden()
        for k in range(self._first.count):
            self._first.has_learned[self._first.places[k]] = 1
        for j in range(self._last.outputs):
            if not math.isnan(self._aims[j]):
                self._last.teach(j, self._aims[j], below)
                self._targets += 1
        for depth in range(len(self._layers) - 2, -1, -1):
            layer, below = self._layers[depth], self._layers[depth - 1] if depth else None
            layer.pass_back(below)

    def _put_all(self, inputs: Mapping[int, float]) -> None:
        self.clear()
        for place, value in inputs.items():
            self.put(place, value)

    def _run_hidden(self) -> _Layer | None:
        """Returns the last of them."""
        self._check_made()
        layer = None
        for depth in range(len(self._layers) - 1):
            layer, above = self._layers[depth], self._layers[depth + 1]
            layer.run()
            layer.feed(above)
        return layer

    def _check_made(self) -> None:
        if self._first is None:  # only when compiled, which would go on to read nothing
            raise AttributeError("this network has no layers. Call NeuralNetwork.__init__ first.")

    def _checked_output(self, place: int) -> int:
        self._check_made()
        if not 0 <= place < self._last.outputs:
            raise IndexError(f"the network has {self._last.outputs} outputs, and no output {place}")
        return place


def _zeros(rows: Rows, copies: int) -> list["array[float]"]:
    return [array("d", bytes(8 * len(rows) * len(rows[0]))) for _ in range(copies)]
