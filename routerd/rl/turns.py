"""What `next_hop_env` does in each step."""

from collections.abc import Callable
from operator import index
from typing import Any

import numpy as np

from routerd.rl.environment import Info
from routerd.rl.episodes import Episodes
from routerd.rl.outcome import Outcome
from routerd.router.packet import Packet
from routerd.sim.simulation import Simulation
from routerd.support.errors import InputError

NO_TURN = {"decision": -1}


class Turns:
    """The turns of one episode. The environment shows its dicts as its own."""

    def __init__(
        self,
        all_agents: list[str],
        episodes: Episodes,
        agents: list[str],
        reward: Callable[[Outcome], float] | None,
        unit: float,
        drop_charge: float,
    ) -> None:
        """`agents` are by router. `unit` and `drop_charge` are in seconds."""
        self._episodes, self._agents = episodes, agents
        self._reward, self._unit, self._drop_charge = reward, unit, drop_charge
        self._simulation: Simulation = episodes.simulation
        self._clock = self._simulation.clock
        self.rewards = dict.fromkeys(all_agents, 0.0)
        self.cumulative_rewards = self.rewards.copy()
        self.infos: dict[str, dict[str, Any]] = dict.fromkeys(all_agents, NO_TURN)
        self.packet: Packet | None = None
        self.agent = all_agents[0]
        self.outcomes: list[Outcome] = []
        """Those that became known in the last step."""
        self._decision = 0
        self._protocol: Any = None
        self._choice: Any = None
        self._open: dict[Packet, Outcome] = {}
        self._rewarded: list[str] = []

    def observe(self) -> dict[str, Any]:
        assert self.packet is not None
        rows = self._protocol.observe(self._choice, self.packet.inner_destination)
        mask = np.zeros(len(rows), np.int8)
        for port in self._choice.ports:
            mask[port] = 1
        return {"observation": rows, "action_mask": mask}

    def step(self, action: Any) -> None:
        packet, protocol, allowed = self.packet, self._protocol, self._choice.ports
        assert packet is not None
        try:
            port = index(action)
        except TypeError:
            raise InputError(f"an action is the number of a port, not {action!r}.") from None
        self._episodes.keep(port)
        protocol.action = port = port if port in allowed else allowed[0]
        self._open[packet] = Outcome(self._decision, self.agent, port, packet, self._clock.now / 1e9)
        self._decision += 1
        self.cumulative_rewards[self.agent] = 0.0
        for name in self._rewarded:
            self.rewards[name] = 0.0
        self.outcomes, self._rewarded = [], []
        self.run_to_next()
        protocol.action = None
        for name in self._rewarded:
            self.cumulative_rewards[name] += self.rewards[name]

    def run_to_next(self) -> None:
        self.infos[self.agent] = NO_TURN
        while (stop := self._simulation.run_to_stop()) is not None:
            router, packet, previous = stop
            protocol: Any = router.protocol
            choice = protocol.choice(packet, previous)
            if choice.ports:
                self.packet, self._protocol, self._choice = packet, protocol, choice
                self.close(packet, "forwarded")
                self.agent = self._agents[router.id]
                self.infos[self.agent] = Info({"decision": self._decision}, outcomes=self.outcomes)
                return
        self.packet = None
        self.result = self._episodes.finish()
        for packet in list(self._open):
            self.close(packet, "stranded")

    def close(self, packet: Packet, fate: str) -> None:
        if (outcome := self._open.pop(packet, None)) is None:
            return
        time = outcome.time
        outcome.fate, outcome.seconds = fate, (seconds := self._clock.now / 1e9 - time)
        if fate == "forwarded":
            outcome.next_decision = self._decision
        # All of a packet's hops together are charged at most what a drop is.
        charge = max(self._drop_charge - (time - packet.inner_born / 1e9), 0.0)
        if fate in ("forwarded", "delivered") and seconds < charge:
            charge = seconds
        outcome.reward = -charge / self._unit
        if self._reward is not None:
            outcome.reward = float(self._reward(outcome))
        agent = outcome.router
        self.rewards[agent] += outcome.reward
        if agent not in self._rewarded:
            self._rewarded.append(agent)
        self.outcomes.append(outcome)
