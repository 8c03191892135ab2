"""A protocol that observes and acts in steps. The same class runs in an environment and under a model."""

from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar

from numpy.typing import ArrayLike

from routerd.api import Context, Duration, File, Protocol, Settings
from routerd.protocols.agents.model import NamedModel
from routerd.protocols.agents.onnx_file import session_of
from routerd.protocols.agents.spaces import Arrays, Lengths, Spaces, lengths_in, listed, resized
from routerd.support.units import LONGEST_TIME, TIME, Quantity

Step = Annotated[float, Quantity(TIME, 1e-5, LONGEST_TIME)]
"""Down to a datacentre's round trip. A step is a mean over packets, and a shorter one would hold hardly any."""
ACTS_AFTER = 1e-9
"""An action comes at least this long after its observation. An environment stops in between."""


class AgentOptions(Settings):
    model: File | None = None
    """An ONNX file whose inputs are the observation's arrays, and whose outputs are the action's."""
    step: Step = 0.1
    """How often a router observes and acts."""
    inference_time: Duration = 0.0
    """In virtual time, an action comes this long after its observation. Live, the real time counts."""


@dataclass(slots=True)
class Turn:
    observation: Arrays
    lengths: Lengths
    action: Mapping[str, ArrayLike] | None = None
    """What an environment's agent has answered."""


class AgentProtocol(Protocol):
    """It mixes with other protocols' classes, and then has the options of both."""

    Options: ClassVar[type[Settings]] = AgentOptions
    steered_by_env: ClassVar[bool] = False
    """Whether an environment takes its turns and answers them."""

    def __init_subclass__(cls) -> None:
        given = dict.fromkeys(each.Options for each in (cls, *cls.__bases__) if issubclass(each, Protocol))
        leaves = [each for each in given if sum(issubclass(other, each) for other in given) == 1]
        names = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.Options"}
        cls.Options = leaves[0] if len(leaves) == 1 else type("Options", tuple(leaves), names)

    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)
        self.axes = {"ports": len(router.ports), "routers": router.network_size}
        """The greatest length of each named axis. A class may add names of its own."""
        self.observed_at = 0.0
        """In `act`: when the observation was made that the action answers."""
        self.turn_for_env: Turn | None = None
        self._turn_shapes: object = None
        self._turn_lengths: Lengths = {}
        """Of the named axes, for as long as observations have those shapes."""
        self._delay = ACTS_AFTER if router.is_live else max(options.inference_time, ACTS_AFTER)
        router.in_step(options.step, self._begin_turn)
        self._session: Any = None
        if (
            options.model and not self.steered_by_env
        ):  # or the import would hold up a live router's first step
            with suppress(ValueError):  # `check_start` tells
                self._session = session_of(options.model.content)

    @abstractmethod
    def spaces(self) -> tuple[Spaces, Spaces]:
        """Those of the observation and of the action, by name. They are the same in every router."""

    @abstractmethod
    def observe(self) -> Mapping[str, ArrayLike] | None:
        """What this router knows. With None, it does not act in this step."""

    @abstractmethod
    def act(self, action: Arrays) -> None:
        """May set routes and send messages. Each array has the shape and the bounds of its space."""

    def decide(self, observation: Arrays) -> Mapping[str, ArrayLike]:
        """Runs the model. Override it to act by a rule, or by a library of your own."""
        return self._model(observation)

    def check_start(self) -> None:
        for name, space in (each for spaces in self._spaces for each in spaces.items()):
            if fault := space.fault(self.axes):
                raise ValueError(f"the space of {name} {fault}.")
        if not self.steered_by_env and self._decides_by_model():
            self._check_model()

    def _decides_by_model(self) -> bool:
        return type(self).decide is AgentProtocol.decide

    def _check_model(self) -> None:
        if self.options.model is None:
            raise ValueError("it has no model to decide by. Train one in routerd.rl, and name it as `model`.")
        try:
            self._model.check_fit(self.axes)
        except ValueError as error:
            raise ValueError(f"{self.options.model.path.name} {error}") from None

    @cached_property
    def _spaces(self) -> tuple[Spaces, Spaces]:
        return self.spaces()

    @cached_property
    def _model(self) -> NamedModel:
        return NamedModel.of(self.options.model.content, *(tuple(each.items()) for each in self._spaces))

    def _begin_turn(self) -> None:
        if (seen := self.observe()) is not None:
            spaces = self._spaces[0]
            observation = _bounded(seen, spaces, "observe")
            if (shapes := ([each.shape for each in observation.values()], self.axes)) != self._turn_shapes:
                self._turn_lengths = lengths_in(observation, spaces, self.axes)
                self._turn_shapes = shapes[0], self.axes.copy()
            self.turn_for_env = turn = Turn(observation, self._turn_lengths)
            self.router.after(self._delay, partial(self._end_turn, turn, self.router.now))

    def _end_turn(self, turn: Turn, observed_at: float) -> None:
        self.observed_at = observed_at
        answer = turn.action if self.steered_by_env else self.decide(turn.observation)
        if answer is not None:
            spaces = self._spaces[1]
            action = _bounded(answer, spaces, "decide")
            self.act({name: resized(each, spaces[name].sized(turn.lengths)) for name, each in action.items()})


def _bounded(arrays: Mapping[str, ArrayLike], spaces: Spaces, method: str) -> Arrays:
    if arrays.keys() != spaces.keys():
        shapes = {name: space.shape for name, space in spaces.items()}
        raise ValueError(f"{method}() gave the arrays {list(arrays)}, and its spaces are {listed(shapes)}")
    return {name: space.bounded(arrays[name]) for name, space in spaces.items()}
