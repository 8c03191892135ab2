"""A step is one packet at one router, which chooses its next hop."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv

from routerd.api import Context
from routerd.protocols.policy.base import Layout, PolicyBase
from routerd.protocols.policy.choices import Choice
from routerd.protocols.policy.observation import FEATURES, Observation
from routerd.rl.environment import DRAWING, Info
from routerd.rl.episodes import Episodes, Source, checked_options, with_protocol
from routerd.rl.link_meter import box
from routerd.rl.outcome import Outcome
from routerd.rl.routers import LayoutOptions, RouterAgents
from routerd.rl.tally import drop_charge, mean_link_time
from routerd.rl.turns import NO_TURN, Turns
from routerd.router.interfaces.observer import Observer
from routerd.router.packet import Drop, Frame, Packet
from routerd.topology.plan.plan import Plan

_USUAL_AGENTS = 256


class _Agent(PolicyBase):
    Options = LayoutOptions

    def __init__(self, router: Context, options: LayoutOptions) -> None:
        super().__init__(router, options, options.layout)
        self.action: int | None = None

    def shares(self, observation: Observation) -> None:
        return None

    def choose(self, choice: Choice, destination: int) -> int:
        return choice.ports[0] if self.action is None else self.action


class _Ends(Observer):
    def __init__(self, close: Callable[[Packet, str], None]) -> None:
        self._close = close

    def delivered(self, time: int, router: int, packet: Packet) -> None:
        self._close(packet, "delivered")

    def dropped(self, time: int, router: int, frame: Frame, reason: Drop) -> None:
        if isinstance(frame, Packet):
            self._close(frame, reason.value)


class NextHopEnv(RouterAgents, AECEnv):  # type: ignore[misc]
    metadata = {"name": "next_hop_v0", "is_parallelizable": False, **DRAWING}
    packet: Packet | None = None
    """The one that waits for the decision."""

    def __init__(
        self,
        scenario: Source,
        step: str | float | None = None,
        reward: Callable[[Outcome], float] | None = None,
        max_routers: int | None = None,
        max_degree: int | None = None,
        budget: str | None = None,
        render_mode: str | None = None,
    ) -> None:
        options = checked_options(step=step, budget=budget)
        super().__init__(Episodes(scenario), options, max_routers, max_degree, render_mode, _USUAL_AGENTS)
        self._reward = reward
        self._shape = self.max_degree, len(FEATURES)
        self._observation_space = Dict(
            observation=box(*self._shape), action_mask=Box(0, 1, (self.max_degree,), np.int8)
        )
        self._action_space = Discrete(self.max_degree)

    def _steered(self, plan: Plan) -> Plan:
        layout = Layout(False, None, self.max_degree)
        return with_protocol(plan, self.metadata["name"], _Agent, layout=layout, **self._options)

    def reset(self, seed: int | None = None, options: object = None) -> None:
        simulation = self._start(seed)
        plan = simulation.plan
        self._turns = turns = Turns(
            self.agents, self._episodes, self._agent_of, self._reward, mean_link_time(plan), drop_charge(plan)
        )
        simulation.network.endpoints.observe(_Ends(turns.close))
        self._clock, self._state_due = simulation.clock, self._period
        self.rewards, self._cumulative_rewards = turns.rewards, turns.cumulative_rewards
        self.infos = turns.infos
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self._skip_agent_selection = None
        turns.run_to_next()
        self._follow_turn()

    def observe(self, agent: str) -> dict[str, Any]:
        """A router that has no packet to decide on sees nothing."""
        if self.packet and agent == self.agent_selection:
            return self._turns.observe()
        return {
            "observation": np.zeros(self._shape, np.float32),
            "action_mask": np.zeros(self.max_degree, np.int8),
        }

    def step(self, action: Any) -> None:
        if self.packet is None and self.agents:
            self._was_dead_step(action)
            self._episodes.keep(action)
        else:
            self._episodes.running()
            self._turns.step(action)
            self._follow_turn()

    def _follow_turn(self) -> None:
        turns = self._turns
        self.packet, self.agent_selection = turns.packet, turns.agent
        if self.packet is None:
            self.truncations = dict.fromkeys(self.agents, True)
            self.infos = {agent: Info(NO_TURN, outcomes=[], result=turns.result) for agent in self.agents}
            self.agent_selection = self.agents[0]
            self.infos[self.agent_selection]["outcomes"].extend(turns.outcomes)
        elif self._clock.now >= self._state_due:
            self._state_due = self._clock.now + self._period
            self._meter.read()
