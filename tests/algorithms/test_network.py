from copy import deepcopy

import numpy as np
import pytest

from routerd.algorithms.learning.mlp import Mlp
from routerd.api import NeuralNetwork


@pytest.mark.parametrize("sizes", [[3, 2], [3, 5, 2], [3, 5, 4, 2]])
def test_it_learns_as_the_network_in_numpy_does(sizes):
    random, ours, theirs = np.random.default_rng(1), NeuralNetwork.untrained(sizes, 7), Mlp(sizes, 7)
    for _ in range(5):
        inputs = random.normal(size=(6, 3)) * (random.random((6, 3)) < 0.6)
        outputs, targets = random.integers(2, size=6), random.normal(size=6)
        for row, output, target in zip(inputs, outputs, targets, strict=True):
            ours.learn({place: value for place, value in enumerate(row) if value}, {output: target})
        ours.step(0.05)
        theirs.train(inputs, outputs, targets, 0.05)
    expected = theirs.predict(np.array([0.5, 0, -2]))
    assert ours.predict({0: 0.5, 2: -2}) == pytest.approx(expected, rel=1e-6)
    assert NeuralNetwork(ours.layers()).predict({1: 1}) == ours.predict({1: 1})


def test_its_tanh_is_the_librarys_to_rounding():
    net = NeuralNetwork([[[1.0], [0.0]]], ["tanh"])
    inputs = [*np.linspace(-25, 25, 2001), 1e-300, 1e300, -np.inf]
    assert [net.predict({0: x})[0] for x in inputs] == pytest.approx(np.tanh(inputs), rel=0, abs=3e-15)


def test_relu_passes_only_what_is_positive():
    net = NeuralNetwork([[[1, -1], [0, 0]], [[1], [1], [0]]], ["relu", "linear"])
    assert [net.predict({0: x}) for x in (-3, 2)] == [[3], [2]]


@pytest.mark.parametrize("place", [-1, 2])
def test_an_input_or_output_that_it_lacks_is_refused(place):
    net = NeuralNetwork.untrained([2, 3, 2], 1)
    with pytest.raises(IndexError, match="2 inputs"):
        net.predict({place: 1.0})
    with pytest.raises(IndexError, match="2 outputs"):
        net.learn({}, {place: 1.0})


@pytest.mark.parametrize("layers", [[], [[[1.0]]], [[[1.0], [1.0, 2.0]]], [[[1, 2], [0, 0]], [[1], [0]]]])
def test_layers_that_do_not_fit_are_refused(layers):
    with pytest.raises(ValueError):
        NeuralNetwork(layers)


def test_a_copy_keeps_its_weights_while_the_network_learns():
    network = NeuralNetwork([[[0.5, -1.0], [0.1, 0.2]], [[1.0], [2.0], [0.0]]], ["relu", "tanh"])
    target, before = deepcopy(network), network.predict({0: 1.0})
    network.learn({0: 1.0}, {0: -1.0})
    network.step(0.1)
    assert target.predict({0: 1.0}) == before != network.predict({0: 1.0})


@pytest.mark.parametrize(
    "use", [lambda it: it.predict({}), lambda it: it.put(0, 1), lambda it: it.output(0), NeuralNetwork.run]
)
def test_a_subclass_that_forgets_the_constructor_gets_an_error(use):
    class Forgetful(NeuralNetwork):
        def __init__(self):
            pass

    with pytest.raises(AttributeError):
        use(Forgetful())
