"""A step is one packet at one router, which chooses its next hop."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import index
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import AECEnv

from routerd.api import Context
from routerd.protocols.policy.base import Layout, PolicyBase
from routerd.protocols.policy.choices import Choice
from routerd.protocols.policy.observation import ALLOWED, FEATURES, Observation
from routerd.rl.environment import DRAWING, Info
from routerd.rl.episodes import Episodes, Source, checked_options, with_protocol
from routerd.rl.link_meter import box
from routerd.rl.routers import LayoutOptions, RouterAgents
from routerd.rl.tally import drop_charge, mean_link_time
from routerd.router.interfaces.observer import Observer
from routerd.router.packet import Drop, Frame, Packet
from routerd.support.errors import InputError
from routerd.support.units import SECOND
from routerd.topology.plan.plan import Plan

_USUAL_AGENTS = 256
_NO_TURN = {"decision": -1}


@dataclass(slots=True)
class Outcome:
    """What became of one decision."""

    decision: int
    router: str
    """Its agent."""
    action: int
    """The port that the packet took."""
    packet: Packet = field(compare=False)
    time: float
    """When the decision was made."""
    fate: str = "stranded"
    """forwarded, delivered, the reason of a drop, or stranded if the packet never ended."""
    seconds: float = 0.0
    """From the decision to that."""
    next_decision: int | None = None
    """If it was forwarded: the next on the same packet."""
    reward: float = 0.0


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
        self._plan = simulation.plan
        simulation.network.endpoints.observe(_Ends(self._close))
        self._state_due = self._period
        self._unit, self._drop_charge = mean_link_time(self._plan), drop_charge(self._plan)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = dict.fromkeys(self.agents, _NO_TURN)
        self.agent_selection = self.agents[0]
        self._skip_agent_selection = None
        self._decision = 0
        self._open: dict[Packet, Outcome] = {}
        self._outcomes: list[Outcome] = []
        self._rewarded: set[str] = set()
        self._run_to_decision()

    def observe(self, agent: str) -> dict[str, Any]:
        """A router that has no packet to decide on sees nothing."""
        if self.packet and agent == self.agent_selection:
            rows = self._protocol.observe(self._choice, self.packet.destination)
        else:
            rows = np.zeros(self._shape, np.float32)
        return {"observation": rows, "action_mask": rows[:, ALLOWED].astype(np.int8)}

    def step(self, action: Any) -> None:
        if self.packet is None and self.agents:
            self._was_dead_step(action)
            self._episodes.keep(action)
            return
        simulation, packet, agent = self._episodes.running(), self.packet, self.agent_selection
        assert packet
        try:
            port = index(action)
        except TypeError:
            raise InputError(f"an action is the number of a port, not {action!r}.") from None
        self._episodes.keep(port)
        protocol, allowed = self._protocol, self._choice.ports
        protocol.action = port = port if port in allowed else allowed[0]
        self._open[packet] = Outcome(self._decision, agent, port, packet, simulation.now)
        self._decision += 1
        self._cumulative_rewards[agent] = 0.0
        for name in self._rewarded:
            self.rewards[name] = 0.0
        self._outcomes, self._rewarded = [], set()
        self._run_to_decision()
        protocol.action = None
        for name in self._rewarded:
            self._cumulative_rewards[name] += self.rewards[name]

    def _run_to_decision(self) -> None:
        simulation, ids = self._episodes.simulation, self._plan.ids
        self.infos[self.agent_selection] = _NO_TURN
        while decision := simulation.run_to_decision(drain=True):
            packet, protocol = decision.packet, simulation.network.routers[ids[decision.router]].protocol
            assert isinstance(protocol, _Agent)
            choice = protocol.choice(packet, None if decision.previous is None else ids[decision.previous])
            if choice.ports:
                self.packet, self._protocol, self._choice = packet, protocol, choice
                self._close(packet, "forwarded")
                self.agent_selection = agent = self._agent_of[ids[decision.router]]
                self.infos[agent] = Info({"decision": self._decision}, outcomes=self._outcomes)
                if simulation.clock.now >= self._state_due:
                    self._state_due = simulation.clock.now + self._period
                    self._meter.read()
                return
        self._end()

    def _end(self) -> None:
        self.packet, result = None, self._episodes.finish()
        for packet in list(self._open):
            self._close(packet, "stranded")
        self.truncations = dict.fromkeys(self.agents, True)
        self.infos = {agent: Info(_NO_TURN, outcomes=[], result=result) for agent in self.agents}
        self.agent_selection = self.agents[0]
        self.infos[self.agent_selection]["outcomes"].extend(self._outcomes)

    def _close(self, packet: Packet, fate: str) -> None:
        if (outcome := self._open.pop(packet, None)) is None:
            return
        outcome.fate, outcome.seconds = fate, self._episodes.simulation.now - outcome.time
        if fate == "forwarded":
            outcome.next_decision = self._decision
        # All of a packet's hops together are charged at most what a drop is.
        charge = max(self._drop_charge - (outcome.time - packet.inner_born / SECOND), 0.0)
        if fate in ("forwarded", "delivered") and outcome.seconds < charge:
            charge = outcome.seconds
        outcome.reward = -charge / self._unit
        if self._reward:
            outcome.reward = float(self._reward(outcome))
        self.rewards[outcome.router] += outcome.reward
        self._rewarded.add(outcome.router)
        self._outcomes.append(outcome)
