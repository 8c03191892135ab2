"""A model for `policy`, whose input's shape says where it was trained."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from routerd import compiled
from routerd.protocols.agents.onnx_file import brief, session_of
from routerd.protocols.policy.base import Layout
from routerd.protocols.policy.observation import FEATURES, Observation
from routerd.protocols.policy.port_network import port_network

_SHAPES = (
    f"[1, ports, {len(FEATURES)}] from next_hop_env, or [1, routers, ports, {len(FEATURES)}] from splits_env"
)


class Model:
    """Raises ValueError with the rest of a sentence that begins with the file's name."""

    def __init__(self, content: bytes) -> None:
        self._session = session_of(content)
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type != "tensor(float)":
            found = ", ".join(each.type for each in inputs) or "none"
            raise ValueError(f"needs one input, the observation as float32, but has {found}.")
        shape = inputs[0].shape
        sizes = [size if isinstance(size, int) else None for size in shape]
        if len(sizes) not in (3, 4) or sizes[0] not in (1, None) or sizes[-1] not in (len(FEATURES), None):
            raise ValueError(f"takes the shape {shape}, but an observation is {_SHAPES}.")
        splits = len(sizes) == 4
        self.layout = Layout(splits, sizes[1] if splits else None, sizes[-2])
        self._input = inputs[0].name
        self._outputs = [each.name for each in self._session.get_outputs()[:1]]
        # Interpreted, onnxruntime is the quicker.
        self.port_network = port_network(content) if compiled.in_use and not splits else None

    def check_fit(self, routers: int, degrees: set[int]) -> None:
        """For a network of this many routers, which have these numbers of ports."""
        splits, most_routers, most_ports = self.layout
        if most_routers is not None and routers > most_routers:
            raise ValueError(
                f"is made for up to {most_routers} routers, and this network has {routers}. "
                "Train with a larger max_routers."
            )
        if most_ports is not None and max(degrees) > most_ports:
            raise ValueError(
                f"is made for up to {most_ports} ports, and a router here has {max(degrees)}. "
                "Train with a larger max_degree."
            )
        for degree in sorted({most_ports or max(degree, 1) for degree in degrees}):
            rows = [most_routers or routers, degree] if splits else [degree]
            try:
                output = np.asarray(self._run(np.zeros([*rows, len(FEATURES)], np.float32)))
            except Exception as error:  # onnxruntime's errors share no other base
                raise ValueError(f"fails on the shape {[1, *rows, len(FEATURES)]}: {brief(error)}") from None
            if output.shape not in ((1, *rows), (1, np.prod(rows))) or output.dtype.kind != "f":
                each = "a share for each destination and port" if splits else "a score for each port"
                raise ValueError(
                    f"gives {output.dtype} of the shape {list(output.shape)}. "
                    f"It must give {each}: floats of the shape {[1, *rows]}."
                )

    def __call__(self, observation: Observation) -> NDArray[np.floating]:
        output: NDArray[np.floating] = self._run(observation)
        return output.reshape(observation.shape[:-1])

    def _run(self, observation: Observation) -> Any:
        return self._session.run(self._outputs, {self._input: observation[None]})[0]


load = lru_cache(maxsize=4)(Model)
