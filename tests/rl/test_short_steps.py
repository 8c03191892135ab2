"""Steps and events below a millisecond, in a datacentre with hosts."""

import numpy as np
import pytest

import routerd
from routerd.protocols.agents.controller import LINK_FEATURES
from routerd.rl import FEATURES, PORT_FEATURES
from tests.rl.support import figures, make, play
from tests.support import models

STEADY = [{"from": "h0", "to": "h3", "rate": "3Gbps", "size": "1500B", "pattern": "constant"}]
USE = 0.3  # of h0's link
DELAY = 2 * (1.2e-6 + 0.3e-6) + 4e-6
MEAN_LINK = (1.2e-6 + 0.3e-6) / 2 + 1e-6


def fabric(**changes):
    """Two leaves, two spines and four hosts, with as many links of 10 Gbps as of 40."""
    links = {f"links.{n}.rate": "40Gbps" for n in range(4)}
    network = routerd.generate("leaf-spine", "2x2", hosts=2, traffic=STEADY, duration="2ms", warmup="0s")
    return network.changed(links, **changes)


def zeros(env):
    space = env.action_space(env.possible_agents[0]) if callable(env.action_space) else env.action_space
    if space.shape is None:
        return lambda _: {name: np.zeros(each.shape) for name, each in space.items()}
    return lambda _: np.zeros(space.shape)


@pytest.mark.parametrize("name", ["splits_env", "graph_env", "agents_env", "LinkWeights-v0", "Controller-v0"])
def test_each_step_has_the_offered_load_and_the_delay_of_idle_links(name):
    tallies = []
    scenario = fabric(protocol="graph_policy") if name == "agents_env" else fabric()
    env = make(name, scenario, step="100us", reward=lambda tally: tallies.append(tally) or tally.reward)
    result, rewards = play(env, zeros(env))
    assert result.packets.delivered == routerd.simulate(fabric()).packets.delivered == 500
    assert 19 <= len(rewards) <= 21
    assert [tally.sent for tally in tallies[1:18]] == [25] * 17
    assert [max(tally.utilisation) for tally in tallies[1:18]] == pytest.approx([USE] * 17, rel=0.1)
    assert rewards[1:18] == pytest.approx([-DELAY / MEAN_LINK] * 17, rel=0.1)


def test_routers_observe_the_offered_load():
    seen = {}
    for name in "splits_env", "graph_env", "Controller-v0":
        env = make(name, fabric(), step=1e-4)
        env.reset(seed=1)
        for _ in range(15):
            action = zeros(env)(None)
            seen[name] = env.step(action if name == "Controller-v0" else dict.fromkeys(env.agents, action))[0]
    to_h3 = seen["splits_env"]["h0"][-1, 0]
    uses = [
        to_h3[FEATURES.index("use")],
        seen["graph_env"]["h0"]["ports"][0, PORT_FEATURES.index("use")],
        seen["Controller-v0"][env.links.index(("h0", "l0")), LINK_FEATURES.index("use")],
    ]
    assert uses == pytest.approx([USE] * 3, rel=0.1)


def test_a_model_runs_as_in_its_environment(tmp_path):
    weights = models.weights(share=-1, wait=-1)
    protocol = models.as_protocol(models.linear(weights), tmp_path, step="100us")
    result, _ = play(
        make("next_hop_env", fabric(), step="100us"),
        lambda seen: np.where(seen[:, 0], seen @ weights, -np.inf).argmax(),
    )
    assert figures(result) == figures(routerd.simulate(fabric(protocol=protocol)))


@pytest.mark.parametrize("name", ["policy", "graph_policy", "controller"])
def test_the_protocols_take_short_steps(name):
    result = routerd.simulate(fabric(protocol={"name": name, "step": "100us"}))
    assert result.packets.delivered == 500
    assert result.control.messages - result.control.kinds["hello"] > 20


def test_a_short_fault_is_charged_in_its_own_steps():
    cut = {"at": "550us", "link": ["l1", "h3"], "for": "200us", "carrier": True}
    tallies = []
    env = make("LinkWeights-v0", fabric(events=[cut]), step="100us", reward=lambda t: tallies.append(t) or 0)
    result, _ = play(env, zeros(env))
    dropped = [len(tally.dropped) for tally in tallies]
    assert not any(dropped[:5]) and dropped[6] == 25
    assert sum(dropped) == result.packets.sent - result.packets.delivered  # also those without a route


def test_an_event_lasts_for_microseconds():
    cut = {"at": "550us", "link": ["h0", "l0"], "for": "40us", "every": "500us"}
    packets = routerd.simulate(fabric(events=[cut])).packets
    assert packets.sent - packets.delivered == pytest.approx(3 * 10, abs=3)


def test_steps_that_make_no_sense():
    with pytest.raises(routerd.InputError, match=r"step: 1us is out of range\. Use a value from 10us"):
        make("splits_env", fabric(), step="1us")
    with pytest.warns(UserWarning, match="stop within the first step, of 100ms"):
        make("splits_env", fabric()).reset()
