"""A small multilayer perceptron that estimates one value for each action, trained by back-propagation."""

from collections.abc import Sequence, Sized
from itertools import pairwise
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

Floats = NDArray[np.float64]
Actions = NDArray[np.intp]
Row = tuple[Annotated[float, Field(ge=-1e9, le=1e9)], ...]
"""Parameters as they are saved."""

_MOMENTUM, _SMOOTHING = 0.9, 0.999  # Adam's usual constants


def check_rows(rows: Sequence[Row], ours: Sequence[Sized]) -> None:
    """Raises ValueError unless saved rows have the shape of ours."""
    if rows and len(rows[0]) != len(ours[0]):
        raise ValueError(f"its network has hidden: {len(rows[0])}, and this one hidden: {len(ours[0])}")
    if list(map(len, rows)) != list(map(len, ours)):
        raise ValueError("its weights have the wrong shape")


class Mlp:
    """Hidden layers use tanh. The output is linear, so that it can hold any value, and starts at zero."""

    def __init__(self, sizes: Sequence[int], seed: int) -> None:
        random = np.random.default_rng(seed)
        weights = [random.normal(0, inputs**-0.5, (inputs, outputs)) for inputs, outputs in pairwise(sizes)]
        weights[-1][:] = 0
        parts = [*weights, *(np.zeros(outputs) for outputs in sizes[1:])]
        # All are views of one array, since each of numpy's calls costs more than its arithmetic.
        self._all = np.concatenate(parts, axis=None)
        views = np.split(self._all, np.cumsum([each.size for each in parts[:-1]]))
        self.parameters = [view.reshape(each.shape) for view, each in zip(views, parts, strict=True)]
        self.weights, self.biases = self.parameters[: len(weights)], self.parameters[len(weights) :]
        self._hidden = list(zip(self.weights[:-1], self.biases, strict=False))
        self._mean, self._square = np.zeros_like(self._all), np.zeros_like(self._all)
        self._steps = 0

    def rows(self, start: int = 0) -> list[Floats]:
        """Views of the parameters: for each layer, the weights from each of its inputs, and then its biases.

        The first `start` inputs are left out.
        """
        weights = [self.weights[0][start:], *self.weights[1:]]
        return [row for each, biases in zip(weights, self.biases, strict=True) for row in (*each, biases)]

    def saved(self, start: int = 0) -> tuple[Row, ...]:
        return tuple(tuple(row.tolist()) for row in self.rows(start))

    def load(self, rows: Sequence[Row], start: int = 0) -> None:
        ours = self.rows(start)
        check_rows(rows, ours)
        for row, values in zip(ours, rows, strict=True):
            row[:] = values

    def predict(self, inputs: Floats) -> Floats:
        """For one sample, or for a batch with a sample in each row."""
        return self._layers(inputs)[-1]

    def gradients(self, inputs: Floats, actions: Actions, targets: Floats) -> tuple[float, list[Floats]]:
        """Half the mean squared error of each row's chosen output, and its gradient for each parameter."""
        layers, rows = self._layers(inputs), np.arange(len(inputs))
        errors = layers[-1][rows, actions] - targets
        delta = np.zeros(layers[-1].shape)
        delta[rows, actions] = errors / len(inputs)
        of_weights: list[Floats] = []
        of_biases: list[Floats] = []
        for weights, below in zip(self.weights[::-1], layers[-2::-1], strict=True):
            of_weights.insert(0, below.T @ delta)
            of_biases.insert(0, delta.sum(axis=0))
            if below is not inputs:
                delta = delta @ weights.T * (1 - below**2)
        return float(errors @ errors) / (2 * len(inputs)), [*of_weights, *of_biases]

    def train(self, inputs: Floats, actions: Actions, targets: Floats, rate: float) -> float:
        """One step of Adam on a batch. Returns the loss before it."""
        loss, gradients = self.gradients(inputs, actions, targets)
        self._steps += 1
        step = rate * (1 - _SMOOTHING**self._steps) ** 0.5 / (1 - _MOMENTUM**self._steps)
        gradient = np.concatenate(gradients, axis=None)
        self._mean += (1 - _MOMENTUM) * (gradient - self._mean)
        self._square += (1 - _SMOOTHING) * (gradient**2 - self._square)
        self._all -= step * self._mean / (np.sqrt(self._square) + 1e-8)
        return loss

    def _layers(self, inputs: Floats) -> list[Floats]:
        layers = [inputs]
        for weights, biases in self._hidden:
            layers.append(np.tanh(layers[-1].dot(weights) + biases))  # `@` takes longer to call
        layers.append(layers[-1].dot(self.weights[-1]) + self.biases[-1])
        return layers
