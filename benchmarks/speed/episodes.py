"""Episodes of each environment without a learner, with actions under which packets go much as in a plain run."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import routerd
import routerd.rl

ALLOWED, LINKS_BEYOND = map(routerd.rl.FEATURES.index, ("allowed", "links_beyond"))

Episode = Callable[[], tuple[int, Any]]
"""Plays one, and returns its number of steps and its result."""


def _single_agent(name: str, scenario: routerd.Scenario, actions: Callable[[Any], list[Any]]) -> Episode:
    env = gymnasium.make(f"routerd/{name}", scenario=scenario)
    in_turn = actions(env.unwrapped)

    def episode() -> tuple[int, Any]:
        steps, info = 0, env.reset()[1]
        while "result" not in info:
            *_, info = env.step(in_turn[steps % len(in_turn)])
            steps += 1
        return steps, info["result"]

    return episode


def _all_agents(env: Any, action: Callable[[str, Any], Any]) -> Episode:
    """Each agent keeps to the action for its first observation."""

    def episode() -> tuple[int, Any]:
        steps, actions = 0, {agent: action(agent, seen) for agent, seen in env.reset()[0].items()}
        while env.agents:
            *_, infos = env.step(actions)
            steps += 1
        return steps, next(iter(infos.values()))["result"]

    return episode


def _equal_costs(env: Any) -> list[Any]:
    """All costs change at every step, and stay equal."""
    return [env.action_for([cost] * len(env.links)) for cost in (1, 2)]


def link_weights(scenario: routerd.Scenario) -> Episode:
    return _single_agent("LinkWeights-v0", scenario, _equal_costs)


def controller(scenario: routerd.Scenario) -> Episode:
    return _single_agent("Controller-v0", scenario, _equal_costs)


def scheduling(scenario: routerd.Scenario) -> Episode:
    return _single_agent("Scheduling-v0", scenario, lambda env: [0, 1, 2])


def splits(scenario: routerd.Scenario) -> Episode:
    """Equal shares over the next hops with the fewest links to go."""

    def action(_: str, seen: Any) -> Any:
        links = np.where(seen[..., ALLOWED], seen[..., LINKS_BEYOND], np.inf)
        return (links == links.min(axis=1, keepdims=True)).astype(np.float32)

    return _all_agents(routerd.rl.splits_env(scenario), action)


def _zeros(env: Any) -> Episode:
    def action(agent: str, _: Any) -> Any:
        return {name: np.zeros(box.shape, box.dtype) for name, box in env.action_space(agent).items()}

    return _all_agents(env, action)


def graph(scenario: routerd.Scenario) -> Episode:
    return _zeros(routerd.rl.graph_env(scenario))


def agents(scenario: routerd.Scenario) -> Episode:
    return _zeros(routerd.rl.agents_env(scenario.changed(protocol="graph_policy")))


def next_hop(scenario: routerd.Scenario) -> Episode:
    env = routerd.rl.next_hop_env(scenario)

    def episode() -> tuple[int, Any]:
        steps = 0
        env.reset()
        for _ in env.agent_iter():
            *_, is_over, info = env.last()
            env.step(None if is_over else env.max_degree - 1)  # no such port, so the quickest is taken
            steps += 1
        return steps, info["result"]

    return episode


BY_TIME = {
    "LinkWeights-v0": link_weights,
    "Controller-v0": controller,
    "splits_env": splits,
    "graph_env": graph,
    "agents_env": agents,
}
"""The environments whose steps are a fixed time apart."""
