# cython: boundscheck=False, wraparound=False, initializedcheck=False, overflowcheck=False, cdivision=True
# cython: nonecheck=False
# distutils: extra_compile_args = -O3 -fno-math-errno -fno-trapping-math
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


def _tanh(x: float) -> float:
    """To 15 places, by arithmetic that can be vectorised. Calls of `math.tanh` would take a third of the time.

    Padé's approximant of tanh(x / 16) gives exp(x / 8) as a ratio, which is squared four times.
    """
    y = max(min(x, _SATURATED), -_SATURATED) / 16
    odd, even = y * (945 + y * y * (105 + y * y)), 945 + y * y * (420 + 15 * (y * y))
    over, under = even + odd, even - odd
    for _ in range(4):
        over, under = over * over, under * under
    return (over - under) / (over + under)


class _Layer:
    """A hidden layer's weights lie input by input, since few inputs may be given.

    The last layer's lie output by output, since few outputs may have a target.
    """

    def __init__(self, rows: Rows, activation: Activation, below: "_Layer | None", is_last: bool) -> None:
        if activation not in ("tanh", "relu", "linear"):
            raise ValueError(f"an activation is tanh, relu or linear, not {activation!r}")
        if len(rows) < 2 or len(set(map(len, rows))) > 1:
            raise ValueError("a layer needs rows of one length: one for each input, and one of biases")
        self.is_tanh, self.is_relu, self.is_last = activation == "tanh", activation == "relu", is_last
        self.inputs, self.outputs, self.below = len(rows) - 1, len(rows[0]), below
        lines = list(zip(*rows, strict=True)) if is_last else rows
        self.weights, self.width = array("d", [weight for line in lines for weight in line]), len(lines[0])
        self.gradient, self.mean, self.square = _zeros(rows, 3)
        self.has_learned = array("b", [is_last] * (len(lines) - 1) + [1])
        """By line. Adam would leave the weights of an input that was never given as they are."""
        self.sums, self.errors = _zeros(rows[:1], 2)
        self.places, self.values = array("q", range(self.inputs)), array("d", [0]) * self.inputs
        self.count = 0
        """The sample at hand has so many `values`, for the inputs at `places`."""
        if self.below is not None:
            if self.below.outputs != self.inputs:
                raise ValueError("each layer needs as many inputs as the one before has outputs")
            self.values, self.count = self.below.sums, self.inputs

    def run_below(self) -> None:
        if self.below is not None:
            self.below.run()

    def run(self) -> None:
        """A hidden layer, and those below it."""
        self.run_below()
        outputs, biases = self.outputs, self.inputs * self.outputs
        for j in range(outputs):
            self.sums[j] = self.weights[biases + j]
        for k in range(self.count):
            value, row = self.values[k], self.places[k] * outputs
            if value:
                for j in range(outputs):
                    self.sums[j] += value * self.weights[row + j]
        for j in range(outputs):
            self.sums[j] = self._activated(self.sums[j])

    def output(self, j: int) -> float:
        """Of the last layer."""
        total = self.weights[j * self.width + self.inputs]
        for k in range(self.count):
            total += self.values[k] * self.weights[j * self.width + self.places[k]]
        return self._activated(total)

    def teach(self, j: int, target: float) -> None:
        """In the last layer."""
        output, row = self.output(j), j * self.width
        error = (output - target) * self._slope(output)
        self.gradient[row + self.inputs] += error
        if self.below is None:
            for k in range(self.count):
                self.gradient[row + self.places[k]] += self.values[k] * error
        else:
            for k in range(self.inputs):
                self.gradient[row + k] += self.values[k] * error
                self.below.errors[k] += self.weights[row + k] * error

    def pass_back(self) -> None:
        """In a hidden layer, once it has its `errors`, and on through those below. The errors are left at zero."""
        outputs, biases = self.outputs, self.inputs * self.outputs
        for j in range(outputs):
            self.errors[j] *= self._slope(self.sums[j])
        for k in range(self.count):
            value, row = self.values[k], self.places[k] * outputs
            self.has_learned[self.places[k]] = 1
            for j in range(outputs):
                self.gradient[row + j] += value * self.errors[j]
        if self.below is not None:
            for i in range(self.inputs):
                for j in range(outputs):
                    self.below.errors[i] += self.weights[i * outputs + j] * self.errors[j]
            self.below.pass_back()
        for j in range(outputs):
            self.gradient[biases + j] += self.errors[j]
            self.errors[j] = 0.0

    def _activated(self, total: float) -> float:
        if self.is_tanh:
            return _tanh(total)
        return max(total, 0.0) if self.is_relu else total

    def _slope(self, output: float) -> float:
        if self.is_tanh:
            return 1 - output * output
        return 0.0 if self.is_relu and output <= 0 else 1.0

    def step(self, size: float, share: float) -> None:
        of_mean, of_square = 1 - _MOMENTUM, 1 - _SMOOTHING  # as locals, they let the loop be vectorised
        for line in range(len(self.has_learned)):
            if self.has_learned[line]:
                for at in range(line * self.width, (line + 1) * self.width):
                    gradient, self.gradient[at] = share * self.gradient[at], 0.0
                    mean = self.mean[at] + of_mean * (gradient - self.mean[at])
                    square = self.square[at] + of_square * (gradient * gradient - self.square[at])
                    self.mean[at], self.square[at] = mean, square
                    self.weights[at] -= size * mean / (math.sqrt(square) + 1e-8)

    def rows(self) -> list[list[float]]:
        lines = [list(self.weights[at : at + self.width]) for at in range(0, len(self.weights), self.width)]
        return list(map(list, zip(*lines, strict=True))) if self.is_last else lines


class NeuralNetwork:
    """Fully connected. Inputs and targets are dicts by their number, and an input that is left out is zero."""

    def __init__(self, layers: Sequence[Rows], activations: Sequence[Activation] | None = None) -> None:
        """By default hidden layers use tanh, and the last is linear, so that it can hold any value."""
        if not layers:
            raise ValueError("a network needs a layer")
        usual: list[Activation] = ["tanh" for _ in layers[1:]]
        self._layers: list[_Layer] = []
        self._activations: list[Activation] = list(activations or [*usual, "linear"])
        below = None
        for depth, (rows, activation) in enumerate(zip(layers, self._activations, strict=True), 1):
            below = _Layer(rows, activation, below, depth == len(layers))
            self._layers.append(below)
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
        self._check_made()
        self._last.run_below()
        for j in range(self._last.outputs):
            self._last.sums[j] = self._last.output(j)

    def output(self, place: int) -> float:
        return self._last.sums[self._checked_output(place)]

    def aim(self, place: int, target: float) -> None:
        self._aims[self._checked_output(place)] = target

    def add_to_batch(self) -> None:
        self._check_made()
        self._last.run_below()
        for j in range(self._last.outputs):
            if not math.isnan(self._aims[j]):
                self._last.teach(j, self._aims[j])
                self._targets += 1
        if self._last.below is not None:
            self._last.below.pass_back()

    def _put_all(self, inputs: Mapping[int, float]) -> None:
        self.clear()
        for place, value in inputs.items():
            self.put(place, value)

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
