"""Environments for reinforcement learning, in the extra routerd[rl]. docs/reference/environments.md has them."""

try:
    import gymnasium
    import pettingzoo  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"routerd.rl needs {error.name}, which comes with routerd's extra: pip install '.[rl]'.",
        name=error.name,
    ) from None

from routerd.protocols.agents.graph import PORT_FEATURES, WAY_FEATURES
from routerd.protocols.policy.observation import FEATURES
from routerd.rl.agents import AgentsEnv
from routerd.rl.class_queues import Turn
from routerd.rl.graph import GraphEnv
from routerd.rl.link_weights import ControllerEnv, LinkWeightsEnv
from routerd.rl.next_hop import NextHopEnv
from routerd.rl.outcome import Outcome
from routerd.rl.scheduling import SchedulingEnv
from routerd.rl.splits import SplitsEnv
from routerd.rl.tally import Tally

__all__ = [
    "FEATURES",
    "PORT_FEATURES",
    "WAY_FEATURES",
    "Outcome",
    "Tally",
    "Turn",
    "agents_env",
    "graph_env",
    "next_hop_env",
    "splits_env",
]

agents_env = AgentsEnv
graph_env = GraphEnv
splits_env = SplitsEnv
next_hop_env = NextHopEnv

_GYMNASIUM = {
    "LinkWeights-v0": LinkWeightsEnv,
    "Controller-v0": ControllerEnv,
    "Scheduling-v0": SchedulingEnv,
}
for _name, _env in _GYMNASIUM.items():
    gymnasium.register(f"routerd/{_name}", f"{_env.__module__}:{_env.__name__}")
