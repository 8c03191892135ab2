"""What AntNet does for each packet and ant. `antnet` makes a protocol of it."""

import math
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from routerd.algorithms.entropy import entropy
from routerd.algorithms.learning.choice import weighted
from routerd.algorithms.learning.trip_times import TripTimes, squash
from routerd.api import BadMessage, Context, Packet, RouterId, microseconds
from routerd.protocols.exploring.trails import (
    LONGEST_TRAIL,
    Step,
    Trail,
    check_outward,
    has_loop,
    most_steps,
    place_on_way_back,
    routers_of,
    seconds_of,
)
from routerd.protocols.parts import depth_first
from routerd.protocols.parts.budget import EXPLORING_SHARE, Budget
from routerd.protocols.parts.delay_learner import DelayLearner
from routerd.support.named import fields, named
from routerd.timing import fastest_rate, memory

LEAST_PHEROMONE = 1e-4


class ForwardAnt(NamedTuple):
    destination: RouterId
    trail: Trail
    age: Annotated[int, Field(ge=1, le=LONGEST_TRAIL)]
    """In hops, those of forgotten loops included."""


class BackwardAnt(NamedTuple):
    destination: RouterId
    trail: Trail


class AntRules(DelayLearner):
    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)
        self._pheromone: dict[int, dict[int, float]] = {}
        """By destination: a probability for each live neighbour."""
        self._loaded: dict[int, dict[int, float]] = {}
        self._awaited: set[int] = set()
        """The neighbours that are to get their loaded shares when they come up."""
        self._trips: dict[int, TripTimes] = {}
        self._demand: dict[int, float] = {}
        """Bytes that started here since the last ant, by destination."""
        self._budget = Budget(router, self.neighbours, EXPLORING_SHARE)
        self._most_steps = most_steps(router)
        self._last_weights = [1.0]
        self._uniform = router.random.random
        router.gauge(
            "route_entropy", "In bits: how evenly traffic is split.", lambda: entropy(self._last_weights)
        )
        router.listen(ForwardAnt, self._on_forward_ant)
        router.listen(BackwardAnt, self._on_backward_ant)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        self.note_size(packet)
        destination = packet.destination
        weights = self._data_weights(destination)
        if self.frozen:
            return self._route_frozen(packet, weights)
        if previous is None:
            self._demand[destination] = self._demand.get(destination, 0) + packet.size
        elif len(weights) > 1:
            weights.pop(previous, None)
        self._last_weights = list(weights.values())
        return list(weights)[weighted(self._last_weights, self._uniform)] if weights else None

    def _route_frozen(self, packet: Packet, weights: dict[int, float]) -> int | None:
        self._last_weights = list(weights.values())
        return depth_first.next_hop(
            packet, self._id, weights, lambda fresh: self._draw({peer: weights[peer] for peer in fresh})
        )

    def _trips_to(self, destination: int) -> TripTimes:
        if (trips := self._trips.get(destination)) is None:
            window = memory(self.options, "window", fastest_rate(self.router))
            trips = self._trips[destination] = TripTimes(window)
        return trips

    def _table(self, destination: int) -> dict[int, float]:
        if table := self._pheromone.get(destination):
            return table
        live = self.neighbours.towards(destination)
        return {peer: 1 / len(live) for peer in live}

    def _data_weights(self, destination: int) -> dict[int, float]:
        exponent, weights = self.options.data_exponent, {}
        for peer, share in self._table(destination).items():
            weights[peer] = math.pow(share, exponent)
        return weights

    def _draw(self, weights: dict[int, float]) -> int:
        return list(weights)[weighted(list(weights.values()), self._uniform)]

    def _on_forward_ant(self, neighbour: int, ant: ForwardAnt) -> None:
        destination, trail, age = fields(ant)
        visited = routers_of(trail)
        check_outward(visited, destination, neighbour)
        if has_loop(visited) or age < len(visited):
            raise BadMessage
        if destination == self._id:
            self.router.send(neighbour, named(BackwardAnt, (destination, trail)))
        elif self._id not in visited:
            self._send_on(destination, trail, age)
        else:
            loop_start = visited.index(self._id)
            before, loop = trail[:loop_start], trail[loop_start:]
            # An ant that spent most of its trip in a loop has only old news.
            if seconds_of(loop) <= seconds_of(before):
                self._send_on(destination, before, age)

    def _send_on(self, destination: int, trail: tuple[Step, ...], age: int) -> None:
        table = self._table(destination)
        if not table or age >= self._most_steps:
            return
        visited, total, weights = routers_of(trail), 0.0, {}
        for peer in table:
            port = self._ports[peer]
            total += port.wait
        for peer in [peer for peer in table if peer not in visited] or table:
            port = self._ports[peer]
            emptiness = 1 - (port.wait / total if total else 1 / len(table))
            weights[peer] = table[peer] + self.options.queue_weight * emptiness
        next_hop = self._draw(weights)
        step = named(Step, (self._id, microseconds(self.router.forward_wait + self.hop_time(next_hop))))
        self._budget.send(next_hop, named(ForwardAnt, (destination, (*trail, step), age + 1)), True)

    def _on_backward_ant(self, neighbour: int, ant: BackwardAnt) -> None:
        destination, trail = fields(ant)
        path = (*routers_of(trail), destination)
        place = place_on_way_back(path, self._id, neighbour)
        if place and path[place - 1] in self.neighbours.up:
            self.router.send(path[place - 1], ant)
        if neighbour not in self.neighbours.up or self.frozen:
            return
        trip = 0.0
        for later in range(place, len(trail)):
            reached, time = path[later + 1], fields(trail[later])[1]
            trip += time / 1e6
            trips = self._trips.get(reached)
            # The ant was not looking for the routers on its way, so a slow trip to one says little.
            if reached == destination or trips is None or trips.is_good(trip, self.router.now):
                self._reinforce(reached, neighbour, trip)

    def _reinforce(self, destination: int, neighbour: int, trip: float) -> None:
        table = self._pheromone[destination] = self._table(destination)
        trips, options = self._trips_to(destination), self.options
        self.note_error(trip - trips.mean)
        trips.add(trip, self.router.now)
        reward = options.learning_rate * squash(trips.goodness(), options.squash / len(table))
        for peer, share in table.items():
            table[peer] = share + reward * ((1.0 if peer == neighbour else 0.0) - share)
        normalise(table)
        favourite, highest = None, 0.0
        for peer, share in table.items():
            if share > highest:
                favourite, highest = peer, share
        self.note_favourite(destination, favourite)


def normalise(table: dict[int, float]) -> None:
    """The floor leaves something to draw from when the favourite is ruled out."""
    floor, total = LEAST_PHEROMONE, 0.0
    for share in table.values():
        total += max(share, floor)
    for peer, share in table.items():
        table[peer] = max(share, floor) / total
