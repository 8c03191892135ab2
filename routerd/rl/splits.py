"""At each step, every router sets its shares over next hops."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import ArrayLike

from routerd.api import Context
from routerd.protocols.agents.base import Turn
from routerd.protocols.policy.base import Layout, PolicyBase
from routerd.protocols.policy.choices import Choice
from routerd.protocols.policy.observation import FEATURES, Observation
from routerd.rl.agents import ParallelRouters, Reward
from routerd.rl.environment import DRAWING
from routerd.rl.episodes import Episodes, Source, check_limit, checked_options, with_protocol
from routerd.rl.link_meter import box
from routerd.rl.routers import LayoutOptions
from routerd.support.errors import InputError
from routerd.topology.plan.plan import Plan


class _Agent(PolicyBase):
    Options = LayoutOptions

    def __init__(self, router: Context, options: LayoutOptions) -> None:
        super().__init__(router, options, options.layout)
        self.turn_for_env: Turn | None = None

    def on_observation(self, observation: Observation) -> None:
        self.turn_for_env = self._turn = Turn({"features": observation}, {})
        super().on_observation(observation)

    def shares(self, observation: Observation) -> ArrayLike | None:
        return self._turn.action["shares"] if self._turn.action else None

    def choose(self, choice: Choice, destination: int) -> int:
        return choice.ports[0]


class SplitsEnv(ParallelRouters):
    metadata = {"name": "splits_v0", **DRAWING}

    def __init__(
        self,
        scenario: Source,
        step: str | float | None = None,
        reward: Reward | None = None,
        max_routers: int | None = None,
        max_degree: int | None = None,
        budget: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        options = checked_options(step=step, budget=budget)
        super().__init__(Episodes(scenario), options, max_routers, max_degree, render_mode)
        self._reward = reward
        self._shape = self.max_routers, self.max_degree
        self._observation_space = box(*self._shape, len(FEATURES))
        self._action_space = Box(0.0, 1.0, self._shape, np.float32)

    def _steered(self, plan: Plan) -> Plan:
        check_limit("max_routers", self.max_routers, len(plan.names))
        layout = Layout(True, *self._shape)
        return with_protocol(plan, self.metadata["name"], _Agent, layout=layout, **self._options)

    def _checked(self, agent: str, action: ArrayLike) -> dict[str, np.ndarray]:
        if (shares := np.array(action)).shape != self._shape:
            raise InputError(f"the action of {agent} has the shape {shares.shape}, not {self._shape}.")
        return {"shares": shares}

    def _kept(self, action: dict[str, np.ndarray]) -> Any:
        return action["shares"]

    def _seen(self, turn: Turn | None) -> Any:
        return turn.observation["features"] if turn else np.zeros((*self._shape, len(FEATURES)), np.float32)
