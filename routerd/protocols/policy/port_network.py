"""Recognises an ONNX model that is one small network, applied to each port on its own."""

from typing import Any

import numpy as np

from routerd.algorithms.learning.network import Activation, NeuralNetwork
from routerd.protocols.policy.observation import FEATURES

_ACTIVATIONS: dict[str, Activation] = {"Relu": "relu", "Tanh": "tanh"}
_RESHAPING = "Reshape", "Squeeze", "Flatten", "Identity"
_MOST_WEIGHTS = 10_000  # beyond that, onnxruntime's vector instructions make up for the cost of a call
_ROUNDING = 2.0**-24


def port_network(content: bytes) -> tuple[NeuralNetwork, float] | None:
    """The network, and a margin: a lead by that much in its scores is also a lead in onnxruntime's."""
    import onnx

    graph = onnx.load_model_from_string(content).graph
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    layers: list[Any] = []
    activations: list[Activation] = []
    flowing, width, is_reshaped = graph.input[0].name, len(FEATURES), False
    for node in graph.node:
        if node.op_type == "Constant":
            continue
        others = [constants.get(name) for name in node.input if name != flowing]
        if len(others) != len(node.input) - 1 or node.domain not in ("", "ai.onnx"):
            return None
        given = others[0] if others and others[0] is not None else np.zeros(0)
        is_open = bool(layers) and activations[-1] == "linear" and not is_reshaped
        if node.op_type in _RESHAPING and width == 1:
            is_reshaped = True
        elif node.op_type == "MatMul" and node.input[0] == flowing and not is_reshaped:
            if given.ndim != 2 or len(given) != width:
                return None
            width = given.shape[1]
            layers.append(np.vstack([given, np.zeros(width)]))
            activations.append("linear")
        elif node.op_type == "Add" and is_open and given.shape == (width,) and not layers[-1][-1].any():
            layers[-1][-1] = given
        elif node.op_type in _ACTIVATIONS and is_open:
            activations[-1] = _ACTIVATIONS[node.op_type]
        else:
            return None
        flowing = node.output[0]
    if flowing != graph.output[0].name or width != 1 or sum(each.size for each in layers) > _MOST_WEIGHTS:
        return None
    margin = _margin(layers, activations)
    return (NeuralNetwork([each.tolist() for each in layers], activations), margin) if margin < 1e9 else None


def _margin(layers: list[Any], activations: list[Activation]) -> float:
    """For two scores whose inputs are at most 1: the most that rounding in single precision can part them.

    A sum of n terms is off by at most n roundings of the sum of their sizes. Errors grow with the inputs.
    """
    size, error = np.ones(len(FEATURES)), np.zeros(len(FEATURES))
    for layer, activation in zip(layers, activations, strict=True):
        weights = np.abs(layer)
        size = size @ weights[:-1] + weights[-1]
        error = error @ weights[:-1] + len(layer) * _ROUNDING * size
        if activation == "tanh":
            size, error = np.minimum(size, 1), error + 16 * _ROUNDING  # onnxruntime's is an approximation
    return 2 * float(error[0])
