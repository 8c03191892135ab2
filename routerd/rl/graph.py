"""The routers of `graph_policy` as agents, with a record of which message reached which slot."""

from typing import Any

import numpy as np

from routerd.protocols.agents.graph import HEARD, GraphOptions, GraphPolicy, LearnedBytes
from routerd.protocols.agents.spaces import Arrays
from routerd.rl.agents import AgentsEnv, Reward
from routerd.rl.environment import DRAWING
from routerd.rl.episodes import Episodes, Source, checked_options, limit, with_protocol
from routerd.rl.routers import RouterAgents
from routerd.support.errors import InputError
from routerd.support.units import nanoseconds
from routerd.topology.plan.plan import Plan

_MOST_BYTES = 1000


class _Options(GraphOptions):
    sizes: Any = None
    sent: Any = None
    """By router and number of a message: the step of its action, and the router's row for each destination then."""


class _Agent(GraphPolicy):
    Options = _Options
    options: _Options
    steered_by_env = True

    def __init__(self, router: Any, options: _Options) -> None:
        super().__init__(router, options)
        self.origins = np.zeros((2, router.network_size, len(router.ports)), np.int64)
        """By destination and port: the step, and the sender's row, of the last message that came there."""
        self._rows_seen: object = None

    def sizes(self) -> tuple[int, int]:
        sizes: tuple[int, int] = self.options.sizes
        return sizes

    def act(self, action: Arrays) -> None:
        super().act(action)
        observed_at = self.router.inner_clock.now - nanoseconds(self.router.now - self.observed_at)
        step = observed_at // nanoseconds(self.options.step) - 1  # `reset` runs one
        if self._rows_seen is not self.rows:  # they are replaced when they change
            self._rows_seen, self._row_of = self.rows, np.zeros(self.router.network_size, np.int32)
            self._row_of[list(self.rows)] = list(self.rows.values())
        self.options.sent[self.router.id, self.messages_made] = step, self._row_of

    def hear(self, neighbour: int, message: LearnedBytes) -> None:
        super().hear(neighbour, message)
        step, row_of = self.options.sent[neighbour, message.number]
        told, (steps, rows) = np.array(message.destinations, int), self.origins[:, :, self.port_of[neighbour]]
        steps[told], rows[told] = step, row_of[told]


class GraphEnv(AgentsEnv):
    metadata = {"name": "graph_v0", **DRAWING}
    _limits = {"destinations": "max_destinations"}

    def __init__(
        self,
        scenario: Source,
        message_bytes: int = 4,
        state_size: int = 8,
        step: str | float | None = None,
        reward: Reward | None = None,
        max_routers: int | None = None,
        max_degree: int | None = None,
        max_destinations: int | None = None,
        budget: str | None = None,
        inference_time: str | float | None = None,
        render_mode: str | None = None,
    ) -> None:
        options = checked_options(step=step, budget=budget, inference_time=inference_time)
        RouterAgents.__init__(self, Episodes(scenario), options, max_routers, max_degree, render_mode)
        self._reward = reward
        self._sizes = limit("message_bytes", message_bytes, 1), limit("state_size", state_size, 1)
        if message_bytes > _MOST_BYTES:
            raise InputError(f"message_bytes={message_bytes}: a destination may have up to {_MOST_BYTES}.")
        self._find_spaces(destinations=limit("max_destinations", max_destinations, self.max_routers))

    def _steered(self, plan: Plan) -> Plan:
        return with_protocol(plan, self.metadata["name"], _Agent, sizes=self._sizes, sent={}, **self._options)

    def _assign(self, plan: Plan) -> None:
        super()._assign(plan)
        self._numbers = np.array([*(self._number_of[id] for id in range(len(plan.names))), -1])
        """By router, and -1 for none."""
        self._far_ends = {
            id: np.reshape([(self._number_of[peer], self._ports[peer].index(id)) for peer in peers], (-1, 2))
            for id, peers in self._ports.items()
        }
        """By router and port: the neighbour's number, and its port to here."""

    def _info(self, agent: str) -> dict[str, Any]:
        rows, id = self._lengths["destinations"], self._ids[agent]
        destinations, origins = np.full(rows, -1), np.full((rows, self.max_degree, 4), -1)
        if id is not None and (turn := self._turns.get(id)):
            protocol: Any = self.simulation.network.routers[id].protocol
            destinations[list(protocol.rows.values())] = list(protocol.rows)
            heard = turn.observation["ways"][..., HEARD]
            slots = origins[: len(heard), : heard.shape[1]]
            slots[..., 0], slots[..., 2] = protocol.origins.take(destinations[: len(heard)], axis=1)
            slots[..., 1::2] = self._far_ends[id]
            slots[heard == 0] = -1
        return {"destinations": self._numbers[destinations], "origins": origins}
