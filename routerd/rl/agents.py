"""Environments in which all routers act at once, in steps."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from routerd.plugins.choices import Choice
from routerd.protocols.agents.base import AgentProtocol, Turn
from routerd.protocols.agents.spaces import Space, resized
from routerd.rl.environment import DRAWING, Info
from routerd.rl.episodes import Episodes, Source, check_limit, checked_options, limit
from routerd.rl.routers import RouterAgents
from routerd.rl.tally import Ledger, Tally
from routerd.sim.simulation import Simulation
from routerd.support.errors import InputError
from routerd.topology.plan.plan import Plan
from routerd.world.trial_boot import trial_protocols

Reward = Callable[[Tally], float | Mapping[str, float]]
Observations = dict[str, Any]
Infos = dict[str, Info]

_ARRAY_BYTES = 150


class ParallelRouters(RouterAgents, ParallelEnv):  # type: ignore[misc]
    """For a protocol that leaves each of its turns in `turn_for_env`."""

    _reward: Reward | None

    def reset(self, seed: int | None = None, options: object = None) -> tuple[Observations, Infos]:
        simulation = self._start(seed)
        self._ledger = Ledger(simulation, bool(self._reward))
        self._episodes.run_first_step(self._period)
        self._meter.read()
        self._ledger.take([], is_last=False)
        self._last = observations, numbers = self._observe()
        return observations, {agent: Info(each) for agent, each in numbers.items()}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        simulation, agents = self._episodes.running(), self.agents
        checked = {agent: (self._id_of(agent), self._checked(agent, each)) for agent, each in actions.items()}
        for id, action in checked.values():
            if turn := self._turns.get(id):
                turn.action = action
        size = sum(array.nbytes + _ARRAY_BYTES for _, action in checked.values() for array in action.values())
        self._episodes.keep({agent: self._kept(action) for agent, (_, action) in checked.items()}, size)
        is_last = not simulation.run_on(simulation.clock.now + self._period)
        self._meter.read()
        if not is_last:  # the drain ends between two turns, and zeros would pass for a router that is down
            self._last = self._observe()
        observations, numbers = self._last
        objects = {"result": self._episodes.finish()} if is_last else {}
        tally = self._ledger.take(self._meter.utilisation, is_last)
        reward = self._reward(tally) if self._reward else tally.reward
        if isinstance(reward, Mapping):
            rewards = {agent: 0.0 if id is None else float(reward[agent]) for agent, id in self._ids.items()}
        else:
            rewards = dict.fromkeys(agents, float(reward))
        if is_last:
            self.agents = []
        infos = {agent: Info(each, **objects) for agent, each in numbers.items()}
        return observations, rewards, dict.fromkeys(agents, False), dict.fromkeys(agents, is_last), infos

    def _observe(self) -> tuple[Observations, dict[str, dict[str, Any]]]:
        """An agent whose router is down or paused, or that has none, sees nothing, and its action is not used."""
        self._turns: dict[int | None, Turn] = {}
        for id, router in self.simulation.network.routers.items():
            protocol: Any = router.protocol
            if getattr(protocol, "turn_for_env", None):  # a host behind a gateway runs no protocol
                self._turns[id], protocol.turn_for_env = protocol.turn_for_env, None
        observations = {agent: self._seen(self._turns.get(id)) for agent, id in self._ids.items()}
        return observations, {agent: self._info(agent) for agent in observations}

    def _checked(self, agent: str, action: Any) -> dict[str, np.ndarray]:
        """Its arrays by name, as copies, since the caller may reuse them before they take effect."""
        raise NotImplementedError

    def _kept(self, action: dict[str, np.ndarray]) -> Any:
        """As `step` takes it."""
        return action

    def _seen(self, turn: Turn | None) -> Any:
        raise NotImplementedError

    def _info(self, agent: str) -> dict[str, Any]:
        return {}


class AgentsEnv(ParallelRouters):
    metadata = {"name": "agents_v0", **DRAWING}
    _limits = {"routers": "max_routers"}
    """The arguments that size the axes."""

    def __init__(
        self,
        scenario: Source,
        step: str | float | None = None,
        reward: Reward | None = None,
        max_routers: int | None = None,
        max_degree: int | None = None,
        max_lengths: Mapping[str, int] | None = None,
        render_mode: str | None = None,
    ) -> None:
        episodes = Episodes(scenario, on_radios=True)
        super().__init__(episodes, checked_options(step=step), max_routers, max_degree, render_mode)
        self._reward = reward
        own = {axis: limit(f"max_lengths[{axis!r}]", each, 1) for axis, each in (max_lengths or {}).items()}
        self._find_spaces(**own | {"routers": self.max_routers})

    def _find_spaces(self, **padded: int) -> None:
        booted = trial_protocols(self._steered(self._episodes.plan_for(0)))
        protocols = [each for each in booted if isinstance(each, AgentProtocol)]
        self._lengths = {axis: max(each.axes[axis] for each in protocols) for axis in protocols[0].axes}
        self._lengths |= {"ports": self.max_degree, **padded}
        try:
            protocols[0].check_start()
        except ValueError as error:
            raise InputError(str(error)) from None
        self._observed, self._acted = protocols[0].spaces()
        self._observed_shapes, self._acted_shapes = (
            {name: space.sized(self._lengths) for name, space in spaces.items()}
            for spaces in (self._observed, self._acted)
        )
        self._observation_space, self._action_space = (
            gymnasium.spaces.Dict({name: self._space(each) for name, each in spaces.items()})
            for spaces in (self._observed, self._acted)
        )

    def _start(self, seed: int | None) -> Simulation:
        simulation = super()._start(seed)
        for id, router in simulation.network.routers.items():
            agent = router.protocol
            if isinstance(agent, AgentProtocol) and tuple(agent.spaces()) != (self._observed, self._acted):
                raise InputError(
                    f"router {self._names[id]} has other spaces than the first had. They must be the same in all "
                    "routers, so give an axis whose length differs a name, such as 'ports'."
                )
        return simulation

    def _space(self, space: Space) -> gymnasium.Space[Any]:
        return gymnasium.spaces.Box(space.low, space.high, space.sized(self._lengths), space.dtype)

    def _steered(self, plan: Plan) -> Plan:
        own = plan.topology.protocol
        if not issubclass(own.cls, AgentProtocol):
            raise InputError(
                f"{own.label} is no routerd.api.AgentProtocol. Give the scenario one as its protocol."
            )
        names = {
            "steered_by_env": True,
            "routes_to_gateways": vars(own.cls).get("routes_to_gateways", False),
        }
        self._without_port = set(plan.gateways) if names["routes_to_gateways"] else set()
        steered = type(own.cls.__name__, (own.cls,), names)
        choice = Choice(own.label, steered, own.options.model_copy(update=self._options), in_memory=True)
        plan.topology = plan.topology.model_copy(update={"protocol": choice})
        return plan

    def _checked(self, agent: str, action: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
        arrays = (
            {name: np.array(each) for name, each in action.items()} if isinstance(action, Mapping) else {}
        )
        given = {name: each.shape for name, each in arrays.items() if each.dtype.kind in "fiub"}
        if given != (wanted := self._acted_shapes):
            raise InputError(f"the action of {agent} must be a dict of the shapes {wanted}, not {given}.")
        return arrays

    def _seen(self, turn: Turn | None) -> dict[str, np.ndarray]:
        observation = {}
        for name, space in self._observed.items():
            shape = self._observed_shapes[name]
            array = turn.observation[name] if turn else np.zeros([0] * len(shape) or (), space.dtype)
            for axis, length in zip(space.shape, array.shape, strict=True):
                if isinstance(axis, str) and length > self._lengths[axis]:
                    check_limit(self._limits.get(axis, f"max_lengths[{axis!r}]"), self._lengths[axis], length)
            array = resized(array, shape)
            observation[name] = array if space.low <= 0 <= space.high else space.bounded(array)
        return observation
