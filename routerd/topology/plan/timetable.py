"""How the links of a moving network change: a stream of steps, which every process works out alike.

A router has a port for each link that it has at any time of the run, since protocols set up their ports once. While
a link is away, its ports have no carrier. The stream ends with the duration, and the network then stands still.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routerd.support.event_queue import NEVER
from routerd.support.units import nanoseconds
from routerd.topology.schema.topology import Topology
from routerd.topology.traces.schedule import Schedule

Ends = tuple[int, int]


class Step(NamedTuple):
    """What changes in one instant. Link directions are given by their places in `Plan.directions`."""

    at: int
    retimed: NDArray[np.intp] | list[int]
    delays: NDArray[np.int64] | list[int]
    """Of those, in nanoseconds. Any number of them costs next to nothing."""
    settings: list[tuple[int, str, float]]
    """A direction, one of state, rate and loss, and its value. The state up is 1."""


class Timetable(ABC):
    at_start: dict[Ends, dict[str, Any]]
    """The settings that it gives link directions at time 0. Each is followed by its reverse."""
    away_at_start: set[Ends]
    switches: bool
    """Whether a link may come or go, or be away."""
    most_links: int | None = None
    """At one router and one time, where that is known to be less than its ports."""

    @abstractmethod
    def steps(self, places: Mapping[Ends, int]) -> Iterator[Step]:
        """Those after time 0, in order."""

    def set_between(self, start: int, end: int) -> dict[str, set[Ends]]:
        """For delay, rate and loss, the directions that a table gives one in this time."""
        return {}

    def down_before_up(self) -> list[Ends]:
        """The links whose first row takes them down after the start, although they were never there."""
        return []


class Scheduled(Timetable):
    """A state holds for both directions. So does any other value, unless the reverse has such values too."""

    def __init__(self, topology: Topology, ids: Mapping[str, int]) -> None:
        self._schedule: Schedule = topology.schedule.content
        self._end = nanoseconds(topology.duration) if topology.duration else NEVER
        schedule, pairs = self._schedule, [(ids[a], ids[b]) for a, b in self._schedule.pairs]
        self._targets: dict[str, list[tuple[Ends, ...]]] = {}
        """By field, and by the place of a row's pair."""
        for field, values in schedule.values.items():
            own = {pairs[place] for place in np.unique(schedule.pair_of[~np.isnan(values)])}
            self._targets[field] = [
                ((a, b),) if field != "state" and (b, a) in own else ((a, b), (b, a)) for a, b in pairs
            ]
        self.at_start = {ends: {} for a, b in pairs for ends in ((a, b), (b, a))}
        listed = {frozenset(ids[name] for name in link.between) for link in topology.links}
        self.away_at_start = {ends for ends in self.at_start if frozenset(ends) not in listed}
        self._arrivals: dict[int, Ends] = {}
        """By row: the link that the topology does not list, and that this row is the first to name."""
        seen = set(listed)
        for row in sorted(np.unique(schedule.pair_of, return_index=True)[1].tolist()):
            if frozenset(ends := pairs[schedule.pair_of[row]]) not in seen:
                seen.add(frozenset(ends))
                self._arrivals[row] = ends
        self._first = int(np.searchsorted(schedule.times, 0, "right"))
        for (ends, field), value in self._changes(0, self._first).items():
            if field == "state":
                (self.away_at_start.discard if value else self.away_at_start.add)(ends)
            else:
                self.at_start[ends][field] = value
        states = schedule.values.get("state", np.ones(1))
        self.switches = bool(self.away_at_start) or bool((states == 0).any())

    def steps(self, places: Mapping[Ends, int]) -> Iterator[Step]:
        times, first = self._schedule.times, self._first
        while first < len(times) and (at := int(times[first])) < self._end:
            after = int(np.searchsorted(times, at, "right"))
            changes = self._changes(first, after).items()
            delays = {
                places[ends]: nanoseconds(value) for (ends, field), value in changes if field == "delay"
            }
            settings = [(places[ends], field, value) for (ends, field), value in changes if field != "delay"]
            yield Step(at, list(delays), list(delays.values()), settings)
            first = after

    def down_before_up(self) -> list[Ends]:
        states, times = self._schedule.values.get("state"), self._schedule.times
        if states is None:
            return []
        return [ends for row, ends in self._arrivals.items() if states[row] == 0 and times[row] > 0]

    def set_between(self, start: int, end: int) -> dict[str, set[Ends]]:
        schedule, found = self._schedule, dict[str, set[Ends]]()
        rows = slice(*np.searchsorted(schedule.times, [start, end], "right"))
        for field in schedule.values.keys() - {"state"}:
            for pair in np.unique(schedule.pair_of[rows][~np.isnan(schedule.values[field][rows])]):
                found.setdefault(field, set()).update(self._targets[field][pair])
        return found

    def _changes(self, first: int, after: int) -> dict[tuple[Ends, str], float]:
        """Of these rows. The last one counts."""
        arrivals = filter(None, map(self._arrivals.get, range(first, after)))
        changes = {(ends, "state"): 1.0 for a, b in arrivals for ends in ((a, b), (b, a))}
        pairs = self._schedule.pair_of[first:after].tolist()
        for field, values in self._schedule.values.items():
            for pair, value in zip(pairs, values[first:after].tolist(), strict=True):
                for ends in () if isnan(value) else self._targets[field][pair]:
                    changes[ends, field] = value
        return changes
