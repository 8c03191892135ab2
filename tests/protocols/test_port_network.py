"""Small models run without onnxruntime, and decide as it does."""

import numpy as np
import pytest

pytest.importorskip("onnxruntime")

from onnx.helper import make_node

from routerd.protocols.agents.onnx_file import session_of
from routerd.protocols.policy.observation import FEATURES
from routerd.protocols.policy.port_network import port_network
from tests.support.models import model_of

SHAPES = {"w": (len(FEATURES), 6), "b": (6,), "v": (6, 1)}


def model(*steps):
    random, names = np.random.default_rng(1), ["x", *map(str, range(len(steps) - 1)), "y"]
    nodes = [make_node(op, [names[n], *others], [names[n + 1]]) for n, (op, *others) in enumerate(steps)]
    tensors = {name: random.normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}
    return model_of(nodes, **tensors).SerializeToString()


@pytest.mark.parametrize("activation", ["Relu", "Tanh"])
def test_its_scores_are_well_within_the_margin(activation):
    content = model(("MatMul", "w"), ("Add", "b"), (activation,), ("MatMul", "v"), ("Flatten",))
    network, margin = port_network(content)
    rows = np.random.default_rng(2).random((1, 50, len(FEATURES)), np.float32)
    (scores,) = session_of(content).run(None, {"x": rows})
    ours = [network.predict(dict(enumerate(row)))[0] for row in rows[0].tolist()]
    assert ours == pytest.approx(scores[0], abs=margin / 4)
    assert margin < 1e-3


@pytest.mark.parametrize("step", [[("Sigmoid",)], [("Softmax",)], [("Add", "0")], [("Relu",), ("Add", "b")]])
def test_any_other_model_is_left_to_onnxruntime(step):
    assert port_network(model(("MatMul", "w"), *step, ("MatMul", "v"))) is None
