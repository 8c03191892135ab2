"""Gelenbe's random neural network, fully connected, with one neuron for each choice.

Neurons exchange spikes that excite or inhibit. A weight is the rate at which an excited neuron sends such
spikes to another. The probability q that a neuron is excited then solves, for all neurons at once,

    q = exciting spikes that arrive / (its own firing rate + inhibiting spikes that arrive).
"""

from collections.abc import Sequence

_FIRING_RATE = 1.0
_OUTSIDE_EXCITATION = 0.25
_OUTSIDE_INHIBITION = 0.25
_PRECISION = 1e-5
_MOST_ROUNDS = 200


class _Neuron:
    __slots__ = ("incoming", "next_q", "outgoing", "q")

    def __init__(self) -> None:
        self.q = self.next_q = 0.0
        self.incoming: list[_Synapse] = []
        self.outgoing: list[_Synapse] = []


class _Synapse:
    __slots__ = ("exciting", "inhibiting", "sender")

    def __init__(self, sender: _Neuron, weight: float) -> None:
        self.sender, self.exciting, self.inhibiting = sender, weight, weight


class RandomNeuralNetwork:
    def __init__(self, size: int) -> None:
        even = _FIRING_RATE / (2 * max(size - 1, 1))
        self._neurons = [_Neuron() for _ in range(size)]
        self._join(even)
        self._settle()

    def excitation(self, index: int) -> float:
        """q of that neuron."""
        neuron = self._neurons[index]
        return neuron.q

    def weights(self) -> tuple[list[list[float]], list[list[float]]]:
        """The exciting and the inhibiting ones. `[i][j]` is from neuron i to neuron j."""
        exciting: list[list[float]] = []
        inhibiting: list[list[float]] = []
        for neuron in self._neurons:
            exciting.append([])
            inhibiting.append([])
            for synapse in neuron.outgoing:
                exciting[-1].append(synapse.exciting)
                inhibiting[-1].append(synapse.inhibiting)
        return exciting, inhibiting

    def set_weights(self, exciting: Sequence[Sequence[float]], inhibiting: Sequence[Sequence[float]]) -> None:
        for i, neuron in enumerate(self._neurons):
            for j, synapse in enumerate(neuron.outgoing):
                synapse.exciting, synapse.inhibiting = exciting[i][j], inhibiting[i][j]
        self._settle()

    def teach(self, chosen: int, amount: float, is_reward: bool) -> None:
        """After a reward the others excite the chosen neuron more, and all inhibit its rivals more.

        A punishment does the opposite.
        """
        size = len(self._neurons)
        if size < 2 or not amount:
            return
        for i, neuron in enumerate(self._neurons):
            rivals, exciting, inhibiting = size - 1 if i == chosen else size - 2, 0.0, 0.0
            for j, synapse in enumerate(neuron.outgoing):
                if j != i:
                    added = amount if j == chosen else amount / rivals
                    if (j == chosen) == is_reward:
                        synapse.exciting += added
                    else:
                        synapse.inhibiting += added
                exciting += synapse.exciting
                inhibiting += synapse.inhibiting
            # Keeping the firing rate as it was bounds the weights, and makes old lessons fade.
            scale = _FIRING_RATE / (exciting + inhibiting)
            for synapse in neuron.outgoing:
                synapse.exciting *= scale
                synapse.inhibiting *= scale
        self._settle()

    def _join(self, weight: float) -> None:
        for sender in self._neurons:
            for receiver in self._neurons:
                synapse = _Synapse(sender, 0.0 if receiver is sender else weight)
                sender.outgoing.append(synapse)
                receiver.incoming.append(synapse)

    def _settle(self) -> None:
        for _ in range(_MOST_ROUNDS):
            moved = 0.0
            for neuron in self._neurons:
                neuron.next_q = _response(neuron)
            for neuron in self._neurons:
                moved += (neuron.next_q - neuron.q) * (neuron.next_q - neuron.q)
                neuron.q = neuron.next_q
            if moved < _PRECISION * _PRECISION:
                return


def _response(neuron: _Neuron) -> float:
    # What rounding loses is added back, so that neurons with the same weights tie whatever their order.
    up = down = lost_up = lost_down = 0.0
    for synapse in neuron.incoming:
        exciting, inhibiting = synapse.sender.q * synapse.exciting, synapse.sender.q * synapse.inhibiting
        lost_up += _lost_in_sum(up, exciting)
        lost_down += _lost_in_sum(down, inhibiting)
        up += exciting
        down += inhibiting
    up, down = up + lost_up, down + lost_down
    return min((_OUTSIDE_EXCITATION + up) / (_FIRING_RATE + _OUTSIDE_INHIBITION + down), 1.0)


def _lost_in_sum(a: float, b: float) -> float:
    """Exactly what rounding takes from `a + b`: Knuth's two-sum."""
    total = a + b
    of_b = total - a
    return (a - (total - of_b)) + (b - of_b)


class Chooser:
    """Reinforcement learning on such a network: a choice is rewarded if it did better than is usual."""

    def __init__(self, choices: int, learning_rate: float, memory: float) -> None:
        self.net = RandomNeuralNetwork(choices)
        self.threshold = 0.0
        """A running mean of the rewards, which are positive."""
        self._learning_rate = learning_rate
        self._memory = memory

    def learn(self, chosen: int, reward: float) -> None:
        surprise = abs(reward - self.threshold) / max(reward, self.threshold)
        self.net.teach(chosen, self._learning_rate * surprise, reward >= self.threshold)
        self.threshold = self._memory * (self.threshold or reward) + (1 - self._memory) * reward
