"""One agent sets the costs of all links, and the routers forward by ECMP. It sees the truth, or only reports."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from routerd.api import Context
from routerd.protocols.agents.base import Turn
from routerd.protocols.agents.controller import (
    LINK_FEATURES,
    Controller,
    ControllerOptions,
    GivenCosts,
    action_for,
    costs_for,
)
from routerd.protocols.agents.spaces import resized
from routerd.protocols.linkstate.spf import SplitOptions
from routerd.protocols.policy.observation import Observation
from routerd.rl.environment import DRAWING, Environment
from routerd.rl.episodes import Episodes, Source, check_limit, checked_options, limit, with_protocol
from routerd.rl.link_meter import LinkMeter, box
from routerd.rl.tally import Ledger, Tally
from routerd.support.errors import InputError
from routerd.support.units import nanoseconds
from routerd.topology.plan.plan import Plan

_NOTE = "The link costs were set by an agent that sees the truth about all links, and sends no messages."

Step = tuple[Observation, float, bool, bool, dict[str, Any]]


class _CostsEnv(Environment, gymnasium.Env[Observation, ArrayLike]):
    metadata = DRAWING

    def __init__(
        self,
        scenario: Source,
        reward: Callable[[Tally], float] | None,
        max_cost: int,
        max_links: int | None,
        render_mode: str | None,
    ) -> None:
        super().__init__(Episodes(scenario), render_mode)
        self._reward = reward
        self._max_cost = limit("max_cost", max_cost, 1)
        self._max_links = limit("max_links", max_links, len(self._episodes.sample.links))
        self._shape = 2 * self._max_links, len(LINK_FEATURES) + 1
        self.observation_space = box(*self._shape)
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, self._shape[:1], np.float32)
        self._take_on(self._episodes.sample)

    def action_for(self, costs: Sequence[float]) -> Observation:
        """From a cost for each of `links`."""
        return resized(action_for(costs, self._max_cost), self._shape[:1])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        plan = self._begin(seed)
        super().reset(seed=seed)
        check_limit("max_links", self._max_links, len(plan.links))
        self._take_on(plan)
        simulation = self._episodes.start(self._steered(plan))
        self._ledger, self._meter = Ledger(simulation, bool(self._reward)), LinkMeter(simulation)
        self._observation, info = self._first()
        return self._observation.copy(), info

    def step(self, action: ArrayLike) -> Step:
        self._episodes.running()
        if (values := np.array(action, float)).shape != self._shape[:1]:
            raise InputError(f"an action is {self._shape[0]} numbers from -1 to 1, not {values!r}.")
        self._observation, info = self._next(values)
        self._episodes.keep(values, values.nbytes)
        tally = self._ledger.take(self._meter.utilisation, is_last := "result" in info)
        reward = float(self._reward(tally)) if self._reward else tally.reward
        return self._observation.copy(), reward, False, is_last, info

    def _take_on(self, plan: Plan) -> None:
        self.links = [(plan.names[a], plan.names[b]) for a, b in plan.directions]
        """The directions, in the order of observations and actions."""

    def _edges(self) -> Observation:
        return self._observation[: len(self.links)].copy()

    def _steered(self, plan: Plan) -> Plan:
        raise NotImplementedError

    def _first(self) -> tuple[Observation, dict[str, Any]]:
        raise NotImplementedError

    def _next(self, action: np.ndarray) -> tuple[Observation, dict[str, Any]]:
        raise NotImplementedError


class _SharedOptions(SplitOptions):
    costs: Any = None
    """The agent's, which all routers share."""


class _SharedCosts(GivenCosts):
    Options = _SharedOptions

    def __init__(self, router: Context, options: _SharedOptions) -> None:
        super().__init__(router, options)
        self.costs = options.costs


class LinkWeightsEnv(_CostsEnv):
    def __init__(
        self,
        scenario: Source,
        step: str | float = "100ms",
        reward: Callable[[Tally], float] | None = None,
        max_cost: int = 20,
        max_links: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._step = nanoseconds(checked_options(step=step)["step"])
        super().__init__(scenario, reward, max_cost, max_links, render_mode)

    def _steered(self, plan: Plan) -> Plan:
        self._costs = {a: dict(row) for a, row in plan.graph.items()}
        self._in_force: list[int] = []
        return with_protocol(plan, "LinkWeights-v0", _SharedCosts, costs=self._costs)

    def _first(self) -> tuple[Observation, dict[str, Any]]:
        return self._observe(), {}

    def _next(self, action: np.ndarray) -> tuple[Observation, dict[str, Any]]:
        if np.isnan(action).any():
            raise InputError(f"an action is {len(action)} numbers from -1 to 1, not {action!r}.")
        simulation = self.simulation
        if (costs := costs_for(action[: len(self.links)], self._max_cost)) != self._in_force:
            self._in_force = costs
            for (a, b), cost in zip(self._meter.directions, costs, strict=True):
                self._costs[a][b] = cost
            for router in simulation.network.routers.values():
                assert isinstance(router.protocol, GivenCosts)
                router.protocol.on_costs()
        end = simulation.plan.duration or 0
        simulation.run_on(min(simulation.clock.now + self._step, end))
        self._meter.read()
        return self._observe(), {
            "result": self._episodes.finish(_NOTE)
        } if simulation.clock.now >= end else {}

    def _observe(self) -> Observation:
        observation = resized(self._meter.features(), self._shape)
        observation[: len(self._in_force), -1] = np.divide(self._in_force, self._max_cost)
        return observation


class _Agent(Controller):
    steered_by_env = True


class ControllerEnv(_CostsEnv):
    def __init__(
        self,
        scenario: Source,
        at: str | None = None,
        step: str | float | None = None,
        reward: Callable[[Tally], float] | None = None,
        max_cost: int = 20,
        max_links: int | None = None,
        budget: str | None = None,
        inference_time: str | float | None = None,
        render_mode: str | None = None,
    ) -> None:
        given = {
            "at": at,
            "step": step,
            "max_cost": max_cost,
            "budget": budget,
            "inference_time": inference_time,
        }
        self._options = checked_options(ControllerOptions, **given)
        super().__init__(scenario, reward, max_cost, max_links, render_mode)

    def _steered(self, plan: Plan) -> Plan:
        return with_protocol(plan, "Controller-v0", _Agent, model=None, **self._options)

    def _first(self) -> tuple[Observation, dict[str, Any]]:
        options: Any = self.simulation.plan.topology.protocol.options
        self._step = nanoseconds(options.step)
        self._episodes.run_first_step(self._step)
        self._meter.read()
        self._ledger.take([], is_last=False)
        return self._observe()

    def _next(self, action: np.ndarray) -> tuple[Observation, dict[str, Any]]:
        if self._turn:
            self._turn.action = {"action": action}
        goes_on = self.simulation.run_on(self.simulation.clock.now + self._step)
        self._meter.read()
        if goes_on:
            return self._observe()
        return self._observation, {"age_s": self._ages, "result": self._episodes.finish()}

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        """While its router is down or paused, the agent sees nothing, and its action is not used."""
        self._turn: Turn | None = None
        seen, ages = np.zeros(self._shape, np.float32), [np.inf] * len(self.links)
        for router in self.simulation.network.routers.values():
            if isinstance(agent := router.protocol, _Agent) and agent.turn_for_env:
                self._turn, agent.turn_for_env = agent.turn_for_env, None
                seen, ages = resized(self._turn.observation["observation"], self._shape), agent.ages()
        self._ages = resized(np.array(ages, np.float32), self._shape[:1])
        return seen, {"age_s": self._ages}
