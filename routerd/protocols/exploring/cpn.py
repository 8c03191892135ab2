"""The Cognitive Packet Network, after Gelenbe, Lent and Xu. docs/design/learners.md lists the departures.

Smart packets look for paths, steered at each router by a random neural network that their acknowledgements
train. Data travels as dumb packets, along the path that its source wrote into them. A source with no path
yet takes one that it has overheard, so that a few searches serve all pairs.
"""

from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.learning.random_neural_network import Chooser
from routerd.api import Interval, Route, RouterId, Share
from routerd.protocols.exploring.cpn_rules import CpnRules, DumbHeader, Flow, Path
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.protocols.parts.saved import Time, check_neighbours
from routerd.timing import FOLLOWS_LINK


class CpnOptions(DelayLearnerOptions):
    smart: Share = 0.2
    """Smart packets sent for each data packet."""
    explore: Share = 0.05
    """How often a router sends a smart packet to a random neighbour."""
    learning_rate: float = Field(0.5, ge=0, le=100)
    """The most that one acknowledgement adds to a weight. A neuron's weights sum to 1."""
    memory: float = Field(0.8, ge=0, lt=1)
    """The weight of the past in the threshold that tells a reward from a punishment."""
    path_life: Annotated[Interval, FOLLOWS_LINK] = 1.0
    """A path whose data goes unanswered this long gives way to any other. Data waits this long for a first."""
    retry: Annotated[Interval, FOLLOWS_LINK] = 0.1
    """Time between smart packets while data has no acknowledged path."""


Weights = tuple[tuple[Annotated[float, Field(ge=0, le=1.001)], ...], ...]


class SavedChooser(NamedTuple):
    exciting: Weights
    inhibiting: Weights
    threshold: Annotated[float, Field(ge=1e-12, le=1e12)]


class SavedCpn(NamedTuple):
    ports: tuple[RouterId, ...]
    """The order of the neurons."""
    choosers: dict[RouterId, SavedChooser]
    paths: tuple[tuple[Path, Time], ...]


class Cpn(CpnRules, HelloProtocol):
    """Smart packets find paths with random neural networks, and data follows the best one found."""

    __slots__ = ()
    Options = CpnOptions
    options: CpnOptions
    header_shape = DumbHeader
    learned_shape = SavedCpn

    def routes(self, destination: int) -> list[Route]:
        """The source's path if there is one. Else, and beside it, what a smart packet would see."""
        excitation = self._excitation(destination) if destination in self._choosers else {}
        flow = self._flows.get(destination)
        found = []
        if flow and flow.path:
            values = {"delay_ms": 1e3 * flow.delay, "excitation": excitation.pop(flow.path[1], 0.0)}
            found.append(Route(flow.path[1], 1.0, values, flow.path))
        for peer in sorted(excitation, key=excitation.__getitem__, reverse=True):
            found.append(Route(peer, 0.0 if found else 1.0, {"excitation": excitation[peer]}))
        return found

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        for flow in self._flows.values():
            if not up and neighbour in flow.path[1:2]:
                flow.path, flow.trusted_until = (), 0.0
        for destination, (path, delay) in list(self._loaded.items()):
            if up and path[1] == neighbour:
                self._flows.setdefault(destination, Flow())
                self._consider(path, delay)
                if not self.frozen:
                    del self._loaded[destination]

    def save_learned(self) -> SavedCpn:
        choosers = {destination: _saved(each) for destination, each in self._choosers.items()}
        in_use = {to: (flow.path, flow.delay) for to, flow in self._flows.items() if flow.path}
        paths = self._loaded if self.frozen else self._loaded | in_use
        return SavedCpn(tuple(self._neurons), choosers, tuple(paths.values()))

    def load_learned(self, state: SavedCpn) -> None:
        if sorted(state.ports) != sorted(self._neurons):
            raise ValueError("its neurons are not for this router's neighbours")
        order = [state.ports.index(peer) for peer in self._neurons]
        for destination, (exciting, inhibiting, threshold) in state.choosers.items():
            weights = exciting, inhibiting
            if any(len(part) != len(order) for each in weights for part in (each, *each)):
                raise ValueError("its weights have the wrong shape")
            chooser = self._choosers[destination] = self._new_chooser()
            chooser.net.set_weights(*([[each[i][j] for j in order] for i in order] for each in weights))
            chooser.threshold = threshold
        if any(path[0] != self.router.id or len(set(path)) < len(path) for path, _ in state.paths):
            raise ValueError("a path has a loop, or does not start here")
        check_neighbours(self.router, (path[1] for path, _ in state.paths))
        self._loaded = {path[-1]: (path, delay) for path, delay in state.paths}

    def _excitation(self, destination: int) -> dict[int, float]:
        q = self._choosers[destination].net.excitation
        return {peer: q(index) for peer, index in self._neurons.items() if peer in self.neighbours.up}


def _saved(chooser: Chooser) -> SavedChooser:
    exciting, inhibiting = chooser.net.weights()
    return SavedChooser(tuple(map(tuple, exciting)), tuple(map(tuple, inhibiting)), chooser.threshold)
