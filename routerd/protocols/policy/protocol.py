from collections.abc import Sequence
from math import inf

from numpy.typing import ArrayLike

from routerd.api import Context, File
from routerd.protocols.policy.base import BaseOptions, PolicyBase
from routerd.protocols.policy.choices import Choice, Scorer
from routerd.protocols.policy.model import load
from routerd.protocols.policy.observation import Observation
from routerd.support.errors import Mistake


class PolicyOptions(BaseOptions):
    model: File = "shared.onnx"  # type: ignore[assignment]
    """An ONNX model that was trained in splits_env or next_hop_env."""


class Policy(PolicyBase):
    """Runs a trained ONNX model in every router. No packet loops, whatever its weights."""

    Options = PolicyOptions

    def __init__(self, router: Context, options: PolicyOptions) -> None:
        self._model = load(options.model.content)
        super().__init__(router, options, self._model.layout)
        network = self._model.port_network if type(self).observe is Policy.observe else None
        self._scorer = Scorer(*network, self._observations) if network else None

    @classmethod
    def check_network(cls, options: PolicyOptions, degrees: Sequence[int]) -> None:
        try:
            load(options.model.content).check_fit(len(degrees), set(degrees))
        except ValueError as error:
            raise Mistake(f"{options.model.path.name} {error}", "model") from None

    def shares(self, observation: Observation) -> ArrayLike:
        return self._model(observation)

    def choose(self, choice: Choice, destination: int) -> int:
        if self._scorer and (clear_best := self._scorer.clear_best(choice, destination)) is not None:
            return clear_best
        scores = self._model(self.observe(choice, destination)).tolist()
        best, highest = choice.ports[0], -inf
        for port in choice.ports:
            if scores[port] > highest:  # so NaN never wins, and the quickest of equals does
                best, highest = port, scores[port]
        return best
