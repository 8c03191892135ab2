from random import Random

import pytest

from routerd.algorithms.learning.random_neural_network import Chooser, RandomNeuralNetwork

OUTSIDE_RATE = 0.25


def share_of_time_excited(net, events):
    """The spikes themselves, one by one, in a Markov chain whose steps all take equally long on average."""
    random, neurons = Random(1), range(3)
    spikes = [(None, j, 1, OUTSIDE_RATE) for j in neurons]
    spikes += [(None, j, -1, OUTSIDE_RATE) for j in neurons]
    for sign, weights in zip((1, -1), net.weights(), strict=True):
        spikes += [(i, j, sign, weights[i][j]) for i in neurons for j in neurons]
    potential, excited = [0 for _ in neurons], [0 for _ in neurons]
    for sender, receiver, sign, _ in random.choices(spikes, [rate for *_, rate in spikes], k=events):
        if sender is None or potential[sender]:
            if sender is not None:
                potential[sender] -= 1
            potential[receiver] = max(potential[receiver] + sign, 0)
        for j in neurons:
            excited[j] += potential[j] > 0
    return [count / events for count in excited]


def test_the_equations_agree_with_a_simulation_of_the_spikes():
    net = RandomNeuralNetwork(3)
    net.teach(0, 2.0, is_reward=True)
    net.teach(2, 0.3, is_reward=False)
    q = list(map(net.excitation, range(3)))
    assert max(q) > 1.5 * min(q)
    assert q == pytest.approx(share_of_time_excited(net, 150_000), abs=0.01)


@pytest.mark.parametrize("choices", [2, 3, 6])
def test_the_best_choice_becomes_the_most_excited_and_so_does_its_successor(choices):
    chooser = Chooser(choices, learning_rate=0.5, memory=0.8)
    for best in (choices - 1, 0):
        for chosen in list(range(choices)) * 10:
            chooser.learn(chosen, reward=30 if chosen == best else 10)
        q = list(map(chooser.net.excitation, range(choices)))
        assert q.index(max(q)) == best
