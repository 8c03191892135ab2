"""AntNet, after Di Caro and Dorigo (1998). docs/design/learners.md lists the departures.

Forward ants wait in the data queues and time their way. Backward ants retrace it ahead of the data, and at
each router make the neighbour that was taken more likely, the more so the better the trip was.
"""

from functools import partial
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.learning.trip_times import MOST_SAVED_TRIPS
from routerd.api import Context, Interval, Route, RouterId
from routerd.protocols.exploring.antnet_rules import LEAST_PHEROMONE, AntRules, normalise
from routerd.protocols.exploring.trails import bytes_on_each_link
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.protocols.parts.saved import Time, check_neighbours
from routerd.timing import FOLLOWS_LINK, SlowedTimer, fastest_rate


class AntNetOptions(DelayLearnerOptions):
    ant_interval: Annotated[Interval, FOLLOWS_LINK] = 0.1
    """Time between the ants of a router that has traffic of its own."""
    learning_rate: float = Field(0.3, ge=0, le=1)
    """How far the best possible trip moves a probability towards 1."""
    queue_weight: float = Field(0.3, ge=0, le=10)
    """How much an ant heeds short queues beside the table. This is also what makes it explore."""
    squash: float = Field(10.0, ge=0, le=100)
    """The higher, the less a middling trip counts beside a good one."""
    window: Annotated[Interval, FOLLOWS_LINK] = 5.0
    """A trip is compared with the best one of this long a past."""
    data_exponent: float = Field(1.2, ge=0, le=50)
    """Data follows the probabilities raised to this power."""


class SavedTables(NamedTuple):
    pheromone: dict[RouterId, dict[RouterId, Annotated[float, Field(ge=1e-12, le=1)]]]
    """By destination and neighbour."""
    trips: dict[
        RouterId,
        tuple[Time, Annotated[float, Field(ge=0)], Time, Annotated[int, Field(ge=0, le=MOST_SAVED_TRIPS)]],
    ]


class AntNet(AntRules, HelloProtocol):
    """Ants time their trips and reinforce the probabilities by which data picks its next hop."""

    __slots__ = ()
    Options = AntNetOptions
    options: AntNetOptions
    learned_shape = SavedTables

    def __init__(self, router: Context, options: AntNetOptions) -> None:
        super().__init__(router, options)
        launches = SlowedTimer(options, "ant_interval", bytes_on_each_link(router))
        if options.learn:
            router.every(options.ant_interval, partial(self._launch, launches))

    def routes(self, destination: int) -> list[Route]:
        weights, table = self._data_weights(destination), self._table(destination)
        trips = self._trips.get(destination)
        mean = {"mean_trip_ms": 1e3 * trips.mean} if trips else {}
        return [
            Route(peer, weight / sum(weights.values()), {"pheromone": table[peer], **mean})
            for peer, weight in weights.items()
        ]

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        for destination, table in self._pheromone.items():
            if neighbour != destination and neighbour in self.router.hosts:
                continue
            if up:
                self._add_share(table, destination, neighbour)
            else:
                del table[neighbour]
            normalise(table)
        if not self.frozen:
            self._awaited.discard(neighbour)

    def save_learned(self) -> SavedTables:
        pheromone = {}
        for destination, table in self._pheromone.items():
            loaded = self._loaded.get(destination, {})
            awaited = {peer: share for peer, share in loaded.items() if peer in self._awaited}
            rest = max(1 - sum(awaited.values()), LEAST_PHEROMONE)
            pheromone[destination] = {peer: rest * share for peer, share in table.items()} | awaited
        trips = {destination: each.summary() for destination, each in self._trips.items()}
        return SavedTables(self._loaded if self.frozen else pheromone, trips)

    def load_learned(self, state: SavedTables) -> None:
        check_neighbours(self.router, (peer for table in state.pheromone.values() for peer in table))
        self._loaded, self._awaited = state.pheromone, set(self.router.ports)
        self._pheromone = {destination: {} for destination in state.pheromone}
        for destination, summary in state.trips.items():
            self._trips_to(destination).resume(*summary, self.router.now)

    def _add_share(self, table: dict[int, float], destination: int, neighbour: int) -> None:
        """In proportion to the others, so the table must be normalised afterwards."""
        loaded = self._loaded.get(destination, {}) if neighbour in self._awaited else {}
        if neighbour not in loaded and not self.frozen:
            table[neighbour] = 1 / max(len(table), 1)  # an even share
            return
        shares = {peer: loaded.get(peer, LEAST_PHEROMONE) for peer in (*table, neighbour)}
        total = sum(shares.values())
        if self.frozen:
            table |= {peer: share / total for peer, share in shares.items()}
        else:
            own = shares[neighbour] / total
            table |= {peer: share * (1 - own) for peer, share in table.items()} | {neighbour: own}

    def _launch(self, launches: SlowedTimer) -> None:
        if self._demand and launches.is_due(self.router.now, fastest_rate(self.router)):
            self._send_on(self._draw(self._demand), (), 0)
            self._demand.clear()
