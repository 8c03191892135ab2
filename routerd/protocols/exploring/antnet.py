"""AntNet, after Di Caro and Dorigo (1998). docs/design/learners.md lists the departures.

Forward ants wait in the data queues and time their way. Backward ants retrace it ahead of the data, and at
each router make the neighbour that was taken more likely, the more so the better the trip was.
"""

from collections import Counter
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.entropy import entropy
from routerd.algorithms.learning.choice import weighted
from routerd.algorithms.learning.trip_times import MOST_SAVED_TRIPS, TripTimes, squash
from routerd.api import BadMessage, Context, Interval, Packet, Route, RouterId, microseconds
from routerd.protocols.exploring import trails
from routerd.protocols.exploring.trails import LONGEST_TRAIL, Step, Trail
from routerd.protocols.parts import depth_first
from routerd.protocols.parts.budget import EXPLORING_SHARE, Budget
from routerd.protocols.parts.delay_learner import DelayLearner, DelayLearnerOptions
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.protocols.parts.saved import Time, check_neighbours
from routerd.timing import FOLLOWS_LINK, SlowedTimer, fastest_rate, memory

_LEAST_PHEROMONE = 1e-4
_DESTINATIONS_WITH_DRAWS = 128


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


class ForwardAnt(NamedTuple):
    destination: RouterId
    trail: Trail
    age: Annotated[int, Field(ge=1, le=LONGEST_TRAIL)]
    """In hops, those of forgotten loops included."""


class BackwardAnt(NamedTuple):
    destination: RouterId
    trail: Trail


class SavedTables(NamedTuple):
    pheromone: dict[RouterId, dict[RouterId, Annotated[float, Field(ge=1e-12, le=1)]]]
    """By destination and neighbour."""
    trips: dict[
        RouterId,
        tuple[Time, Annotated[float, Field(ge=0)], Time, Annotated[int, Field(ge=0, le=MOST_SAVED_TRIPS)]],
    ]


class AntNet(DelayLearner, HelloProtocol):
    """Ants time their trips and reinforce the probabilities by which data picks its next hop."""

    Options = AntNetOptions
    options: AntNetOptions
    learned_shape = SavedTables

    def __init__(self, router: Context, options: AntNetOptions) -> None:
        super().__init__(router, options)
        self._pheromone: dict[int, dict[int, float]] = {}
        """By destination: a probability for each live neighbour."""
        self._loaded: dict[int, dict[int, float]] = {}
        self._awaited: set[int] = set()
        """The neighbours that are to get their loaded shares when they come up."""
        self._trips: dict[int, TripTimes] = {}
        self._demand: Counter[int] = Counter()
        """Bytes that started here since the last ant, by destination."""
        self._launches = SlowedTimer(options, "ant_interval", trails.bytes_on_each_link(router))
        self._budget = Budget(router, self.neighbours, EXPLORING_SHARE)
        self._last_weights = [1.0]
        self._uniform = router.random.random
        self._draws: dict[int, dict[int | None, tuple[list[int], list[float]]]] = {}
        """By destination and previous router, while the table stays: the next hops for data, and their weights."""
        router.gauge(
            "route_entropy", "In bits: how evenly traffic is split.", lambda: entropy(self._last_weights)
        )
        router.listen(ForwardAnt, self._on_forward_ant)
        router.listen(BackwardAnt, self._on_backward_ant)
        if options.learn:
            router.every(options.ant_interval, self._launch)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        self.note_size(packet)
        if self.frozen:
            return self._route_frozen(packet)
        destination = packet.destination
        if previous is None:
            self._demand[destination] += packet.size
        try:
            peers, self._last_weights = self._draws[destination][previous]
        except KeyError:
            peers, self._last_weights = self._new_draw(destination, previous)
        return peers[weighted(self._last_weights, self._uniform)] if peers else None

    def _new_draw(self, destination: int, previous: int | None) -> tuple[list[int], list[float]]:
        if len(self._draws) >= _DESTINATIONS_WITH_DRAWS:
            self._draws.clear()
        weights = self._data_weights(destination)
        if previous is not None and len(weights) > 1:
            weights.pop(previous, None)
        draw = self._draws.setdefault(destination, {})[previous] = list(weights), list(weights.values())
        return draw

    def routes(self, destination: int) -> list[Route]:
        weights, table = self._data_weights(destination), self._table(destination)
        trips = self._trips.get(destination)
        mean = {"mean_trip_ms": 1e3 * trips.mean} if trips else {}
        return [
            Route(peer, weight / sum(weights.values()), {"pheromone": table[peer], **mean})
            for peer, weight in weights.items()
        ]

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        self._draws.clear()
        for destination, table in self._pheromone.items():
            if neighbour != destination and neighbour in self.router.hosts:
                continue
            if up:
                self._add_share(table, destination, neighbour)
            else:
                del table[neighbour]
            _normalise(table)
        if not self.frozen:
            self._awaited.discard(neighbour)

    def save_learned(self) -> SavedTables:
        pheromone = {}
        for destination, table in self._pheromone.items():
            loaded = self._loaded.get(destination, {})
            awaited = {peer: share for peer, share in loaded.items() if peer in self._awaited}
            rest = max(1 - sum(awaited.values()), _LEAST_PHEROMONE)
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
        shares = {peer: loaded.get(peer, _LEAST_PHEROMONE) for peer in (*table, neighbour)}
        total = sum(shares.values())
        if self.frozen:
            table |= {peer: share / total for peer, share in shares.items()}
        else:
            own = shares[neighbour] / total
            table |= {peer: share * (1 - own) for peer, share in table.items()} | {neighbour: own}

    def _route_frozen(self, packet: Packet) -> int | None:
        weights = self._data_weights(packet.destination)
        self._last_weights = list(weights.values())
        return depth_first.next_hop(
            packet, self.router.id, weights, lambda fresh: self._draw({peer: weights[peer] for peer in fresh})
        )

    def _trips_to(self, destination: int) -> TripTimes:
        if destination not in self._trips:
            self._trips[destination] = TripTimes(memory(self.options, "window", fastest_rate(self.router)))
        return self._trips[destination]

    def _table(self, destination: int) -> dict[int, float]:
        live = self.neighbours.towards(destination)
        return self._pheromone.get(destination) or {peer: 1 / len(live) for peer in live}

    def _data_weights(self, destination: int) -> dict[int, float]:
        exponent = self.options.data_exponent
        return {peer: share**exponent for peer, share in self._table(destination).items()}

    def _draw(self, weights: dict[int, float]) -> int:
        return list(weights)[weighted(list(weights.values()), self._uniform)]

    def _launch(self) -> None:
        if self._demand and self._launches.is_due(self.router.now, fastest_rate(self.router)):
            self._send_on(self._draw(dict(self._demand)), (), 0)
            self._demand.clear()

    def _on_forward_ant(self, neighbour: int, ant: ForwardAnt) -> None:
        destination, trail, age = ant
        visited = trails.routers_of(trail)
        trails.check_outward(visited, destination, neighbour)
        if trails.has_loop(visited) or age < len(visited):
            raise BadMessage
        if destination == self.router.id:
            self.router.send(neighbour, BackwardAnt(destination, trail))
        elif self.router.id not in visited:
            self._send_on(destination, trail, age)
        else:
            loop_start = visited.index(self.router.id)
            before, loop = trail[:loop_start], trail[loop_start:]
            # An ant that spent most of its trip in a loop has only old news.
            if trails.seconds_of(loop) <= trails.seconds_of(before):
                self._send_on(destination, before, age)

    def _send_on(self, destination: int, trail: tuple[Step, ...], age: int) -> None:
        table = self._table(destination)
        if not table or age >= trails.most_steps(self.router):
            return
        visited = trails.routers_of(trail)
        waits = {peer: self.router.ports[peer].wait for peer in table}
        total = sum(waits.values())
        weights = {}
        for peer in [peer for peer in table if peer not in visited] or table:
            emptiness = 1 - (waits[peer] / total if total else 1 / len(table))
            weights[peer] = table[peer] + self.options.queue_weight * emptiness
        next_hop = self._draw(weights)
        step = Step(self.router.id, microseconds(self.router.forward_wait + self.hop_time(next_hop)))
        self._budget.send(next_hop, ForwardAnt(destination, (*trail, step), age + 1), with_data=True)

    def _on_backward_ant(self, neighbour: int, ant: BackwardAnt) -> None:
        path = (*trails.routers_of(ant.trail), ant.destination)
        place = trails.place_on_way_back(path, self.router.id, neighbour)
        if place and path[place - 1] in self.neighbours.up:
            self.router.send(path[place - 1], ant)
        if neighbour not in self.neighbours.up or self.frozen:
            return
        trip = 0.0
        for step, reached in zip(ant.trail[place:], path[place + 1 :], strict=True):
            trip += step.time / 1e6
            trips = self._trips.get(reached)
            # The ant was not looking for the routers on its way, so a slow trip to one says little.
            if reached == ant.destination or not trips or trips.is_good(trip, self.router.now):
                self._reinforce(reached, neighbour, trip)

    def _reinforce(self, destination: int, neighbour: int, trip: float) -> None:
        table = self._pheromone[destination] = self._table(destination)
        self._draws.pop(destination, None)
        trips = self._trips_to(destination)
        self.note_error(trip - trips.mean)
        trips.add(trip, self.router.now)
        reward = self.options.learning_rate * squash(trips.goodness(), self.options.squash / len(table))
        for peer, share in table.items():
            table[peer] = share + reward * ((peer == neighbour) - share)
        _normalise(table)
        self.note_favourite(destination, max(table, key=table.__getitem__))


def _normalise(table: dict[int, float]) -> None:
    """The floor leaves something to draw from when the favourite is ruled out."""
    shares = [share if share > _LEAST_PHEROMONE else _LEAST_PHEROMONE for share in table.values()]
    total = sum(shares)
    for peer, share in zip(table, shares, strict=True):
        table[peer] = share / total
