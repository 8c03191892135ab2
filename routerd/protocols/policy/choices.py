"""What `policy` does for each packet: it finds the ports that are open to it, and takes one."""

from math import inf
from typing import Any

import numpy as np

from routerd.algorithms.learning.network import NeuralNetwork
from routerd.api import Packet
from routerd.protocols.parts.hellos import Neighbours
from routerd.protocols.parts.trail import Trail, trail_of
from routerd.protocols.policy.meters import Meters
from routerd.protocols.policy.observation import FEATURES, Observation
from routerd.protocols.policy.observing import Observations
from routerd.protocols.policy.ways import Floats, Ways

_CHOICES_KEPT = 2048
_WIDTH = len(FEATURES)


class Choice:
    """What is open to a packet."""

    __slots__ = ("behind", "places", "ports", "ways")

    def __init__(self, ports: list[int], places: list[int], ways: Ways, behind: tuple[int, ...]) -> None:
        self.ports = ports
        """Quickest first, over idle links."""
        self.places = places
        """The same, in the flat lists by destination and port."""
        self.ways = ways
        self.behind = behind
        """The routers that it has visited, but for its source."""


class Choosing:
    """The compiled part of `PolicyBase`, which sets its attributes."""

    _splits: bool
    _peers: list[int]
    _degree: int
    _meters: Meters
    _observations: Observations
    _choices: dict[tuple[Any, ...], Choice]
    _share_table: Floats
    _shares: "memoryview[float]"
    _credits: "memoryview[float]"

    def choose(self, choice: Choice, destination: int) -> int:
        """One of `choice.ports`."""
        raise NotImplementedError

    def observe(self, choice: Choice, destination: int) -> Observation:
        return self._observations.of_packet(choice.ways, destination, choice.ports)

    def choice(self, packet: Packet, previous: int | None) -> Choice:
        return self._choice((packet.destination, packet.source, previous, packet.header))

    def route(self, packet: Packet, previous: int | None) -> int | None:
        destination, header, size = packet.destination, packet.header, packet.size
        choice = self._choice((destination, packet.source, previous, header))
        if not choice.places:
            return None
        place = choice.places[0]
        if len(choice.places) > 1:
            if self._splits:
                place = self._deal(choice.places, size)
            else:
                place += self.choose(choice, destination) - choice.ports[0]
        hop = self._peers[place % self._degree]
        if choice.behind and (hop != destination or header):
            packet.set_header(None if hop == destination else choice.behind)
        self._meters.count(place, size)
        return hop

    def _deal(self, places: list[int], size: float) -> int:
        """In turn, by smooth weighted round robin. Random draws would be burstier, and add delay."""
        chosen, highest, dealt = places[0], -inf, 0.0
        for place in places:
            if due := self._shares[place] * size:
                self._credits[place] = credit = self._credits[place] + due
                dealt += due
                if credit > highest:
                    chosen, highest = place, credit
        self._credits[chosen] -= dealt
        return chosen

    def _normalise_shares(self) -> None:
        """With rows that add up to 1, credits keep their meaning from one step to the next."""
        for place in range(len(self._shares)):
            share = self._shares[place]
            self._shares[place] = min(share, 1.0) if share > 0 else 0.0  # NaN too
        for destination, total in enumerate(np.add.reduce(self._share_table, 1).tolist()):
            for place in range(destination * self._degree, (destination + 1) * self._degree):
                self._shares[place] /= total + 1e-300

    def _queueing(self, neighbours: Neighbours, mapped: list[float], size: float) -> list[float]:
        """By port. A link that has become slower than the map has it counts as queueing."""
        own = []
        for number, peer in enumerate(self._peers):
            seconds, wait = mapped[number], self._meters.mean_wait[number]
            own.append(
                max(neighbours.link_time(peer, size) - seconds, 0.0) + wait + self._meters.forward_wait
            )
        return own

    def _choice(self, key: tuple[Any, ...]) -> Choice:
        choice = self._choices.get(key)
        return self._new_choice(*key) if choice is None else choice

    def _find_ways(self) -> Ways:
        raise NotImplementedError

    def _new_choice(
        self, destination: int, source: int, previous: int | None, header: Trail | None
    ) -> Choice:
        behind, visited = trail_of(source, previous, header)
        ways = self._find_ways()
        ports = ways.allowed(destination, visited)
        if not ports and previous is not None:  # the last router knew of a way that is not among our quickest
            ways = ways.avoiding(visited)
            ports = ways.allowed(destination, visited)
        if len(self._choices) >= _CHOICES_KEPT:
            self._choices.clear()
        places = [destination * self._degree + port for port in ports]
        choice = self._choices[destination, source, previous, header] = Choice(ports, places, ways, behind)
        return choice


class Scorer:
    """Picks a port by a network that scores each port from its own features, as `port_network` finds them.

    Its sums are rounded otherwise than onnxruntime's. So that no decision differs, it leaves close ones open.
    """

    def __init__(self, network: NeuralNetwork, margin: float, observations: Observations) -> None:
        self._network = network
        self._margin = margin
        self._observations = observations
        self._version = -1
        self._largest = 1.0
        """Of the inputs, in that version of the observations."""
        self._idle_scores: dict[int, float] = {}
        """By place, in the same."""

    def clear_best(self, choice: Choice, destination: int) -> int | None:
        """The port with the highest score, or None if another is within the margin."""
        self._observations.follow(choice.ways)
        if self._version != self._observations.version:
            self._version = self._observations.version
            self._idle_scores.clear()
            self._largest = 1.0
        best, highest, second = None, -inf, -inf
        for number in choice.ports:
            score = self._score(destination, number)
            if score > highest:
                best, highest, second = number, score, highest
            elif score > second:
                second = score
        return best if highest - second > self._margin * self._largest else None

    def _score(self, destination: int, number: int) -> float:
        observations = self._observations
        port = observations.ports[number]
        place, is_idle = destination * len(observations.ports) + number, not port.wait
        if is_idle and (known := self._idle_scores.get(place)) is not None:
            return known
        observations.write_row(destination, number)
        self._network.clear()
        for feature in range(_WIDTH):
            value = observations.feature(number, feature)
            self._largest = max(self._largest, value)
            self._network.put(feature, value)
        self._network.run()
        score = self._network.output(0)
        if is_idle:
            self._idle_scores[place] = score
        return score
