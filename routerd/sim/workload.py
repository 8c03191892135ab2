"""How much a run asks of the machine, estimated from its plan. docs/scale.md says how well."""

import math
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

from routerd import compiled
from routerd.algorithms.next_hops import MOST_FOR_TREES
from routerd.algorithms.paths import hop_counts
from routerd.sim.protocol_costs import ProtocolCosts, costs_of
from routerd.topology.events import Event
from routerd.topology.flow_plan import FlowPlan, pairs, received
from routerd.topology.plan import Plan

_SAMPLED = 10

# Bytes.
_PROCESS, _SCIPY, _FORKED_WORKER = 45e6, 60e6, 7e6
_ROUTER, _DIRECTION, _PAIR = 12e3, 11e3, 900
_TIMED_PAIR = 1000
_FLOODED_CELL = 11
_SINK_TREE = 2  # for each node, as are the hop counts from a source
_COPY_OF_A_PLAN = 2e3  # for each direction

# Microseconds.
_START, _DIRECTION_AT_START = 0.7e6, 180
_MEETING_A_NEIGHBOUR = 120
_HELLO, _REPORTED_PORT = 12, 15
_FLOODING_A_CELL, _DIRECTION_AT_A_CHANGE = 4, 40
_REFRESHING_A_CELL = 20  # each LSA comes in a message of its own
_SEARCHING_A_NODE = 0.25
_HOP_WHEN_LARGE = 4  # it misses the processor's caches
_DATAGRAM = 25
_TIMED_PAIR_AT_START, _SPELL = 10, 1
_INTERPRETED = 2  # times as long
_HOPS_GROW_UP_TO = 1000  # routers. By then the TTL ends the wandering.


@dataclass(frozen=True)
class Workload:
    routers: int
    directions: int
    seconds: float
    rate: float
    """Packets a second, on the mean. What TCP takes for itself is not known, and left out."""
    hops: float
    """Of a packet, on a shortest path."""
    pairs: float
    timed_pairs: float
    """Those that keep their own time, whether or not they send. Poisson traffic has none."""
    spells: float
    """Of on/off traffic, in a second."""
    destinations: float
    changes_a_second: float
    """Faults and repairs."""
    hello: float | None
    refresh: float | None
    """Of a link-state protocol's LSAs."""
    is_cold: bool
    costs: ProtocolCosts

    @classmethod
    def of(cls, plan: Plan, seconds: float) -> Self:
        protocol, events = plan.topology.protocol, plan.topology.events
        floods = hasattr(protocol.cls, "start_converged")
        hello = getattr(protocol.options, "hello", None)
        return cls(
            routers=len(plan.names),
            directions=len(plan.directions),
            seconds=seconds,
            rate=sum(_packets(flow, seconds) for flow in plan.flows) / seconds,
            hops=_usual_hops(plan),
            pairs=sum(pairs(flow.weights) for flow in plan.flows),
            timed_pairs=sum(pairs(flow.weights) for flow in plan.flows if flow.traffic.pattern != "poisson"),
            spells=sum(_spells(flow, seconds) for flow in plan.flows),
            destinations=len({to for flow in plan.flows for to in received(flow.weights)}),
            changes_a_second=sum(_changes(plan, event, seconds) for event in events) / seconds,
            hello=hello if isinstance(hello, float) and hello > 0 else None,
            refresh=getattr(protocol.options, "refresh", None) if floods else None,
            is_cold=floods and not plan.starts_converged,
            costs=costs_of(protocol.cls),
        )

    def shrunk(self, routers: int) -> Self:
        """As many links and packets for each router."""
        share = routers / self.routers
        return replace(
            self,
            routers=routers,
            directions=round(self.directions * share),
            rate=self.rate * share,
            pairs=self.pairs * share**2,
            timed_pairs=self.timed_pairs * share**2,
            spells=self.spells * share**2,
            destinations=self.destinations * share,
        )

    @property
    def packets(self) -> float:
        return self.rate * self.seconds

    def memory(self, workers: int = 0) -> float:
        """The peak in bytes: of `sim`, or of a live network with this many worker processes."""
        costs, is_large = self.costs, self.routers > MOST_FOR_TREES
        own = _ROUTER * self.routers + _DIRECTION * self.directions + _TIMED_PAIR * self.timed_pairs
        own += self._cells * (costs.cell_bytes + _FLOODED_CELL * (self.is_cold or self._refreshes > 0))
        own += _drawn(self.pairs, self.packets) * (_PAIR + costs.pair_bytes * self.hops)
        tables = _SINK_TREE * self.routers * _drawn(self.destinations, self.packets)
        shared = is_large * (_SCIPY + tables * costs.searches_by_destination)
        in_a_worker = _FORKED_WORKER + is_large * _COPY_OF_A_PLAN * self.directions + shared
        return _PROCESS + own + tables + (_PROCESS + workers * in_a_worker if workers else shared)

    def cpu_seconds(self) -> float:
        """Of `sim`, from the command to the result."""
        costs = self.costs
        start = _START + (_DIRECTION_AT_START + _MEETING_A_NEIGHBOUR * bool(self.hello)) * self.directions
        start += self._cells * (costs.cell_at_start + _FLOODING_A_CELL * self.is_cold)
        start += _TIMED_PAIR_AT_START * self.timed_pairs
        refreshing = _REFRESHING_A_CELL * self._cells * self._refreshes
        changes = self.changes_a_second * self.seconds
        searches = min(
            self.packets, _drawn(self.destinations, self.packets) * (1 + changes * bool(self.refresh))
        )
        searching = _SEARCHING_A_NODE * self.routers * searches * costs.searches_by_destination
        return _slowed(start + refreshing + searching + self.seconds * self._each_second())

    def live_cores(self) -> float:
        """Once it has started."""
        datagrams = self.rate * self.hops + self._hellos
        return _slowed(self._each_second() + _DATAGRAM * datagrams)

    def hello_cores(self) -> float:
        """The part of `live_cores` that longer timers would save."""
        return _slowed((_HELLO + _DATAGRAM) * self._hellos)

    @property
    def _cells(self) -> int:
        return self.routers * self.directions

    @property
    def _refreshes(self) -> float:
        return self.seconds // self.refresh if self.refresh else 0

    @property
    def _hellos(self) -> float:
        return self.directions / self.hello if self.hello else 0.0

    def _each_second(self) -> float:
        costs, largeness = self.costs, max(min(self.routers, _HOPS_GROW_UP_TO) - 50, 0) / 200
        hop = costs.hop + costs.hop_when_large * largeness + _HOP_WHEN_LARGE * min(largeness, 1)
        ports = _REPORTED_PORT * min(self.directions, self._hellos + self.rate * self.hops)
        changes = _DIRECTION_AT_A_CHANGE * self.directions * self.changes_a_second
        steady = _HELLO * self._hellos + ports + costs.cell_a_second * self._cells
        return hop * self.rate * self.hops + steady + changes + _SPELL * self.spells


def _slowed(microseconds: float) -> float:
    return microseconds / 1e6 * (1 if compiled.in_use else _INTERPRETED)


def _drawn(choices: float, draws: float) -> float:
    """How many differ."""
    return -choices * math.expm1(-draws / choices) if choices else 0.0


def _packets(flow: FlowPlan, duration: float) -> float:
    return sum(each.rate * max(each.stop - each.start, 0) for each in flow.offers(duration))


def _spells(flow: FlowPlan, duration: float) -> float:
    """Only those before a packet are drawn, unless the run ends first."""
    on, off = flow.traffic.on_for, flow.traffic.off_for
    return min(pairs(flow.weights), _packets(flow, duration)) / (on.mean + off.mean) if on and off else 0.0


def _changes(plan: Plan, event: Event, duration: float) -> float:
    left = max(duration - event.at, 0)
    if event.chaos and event.mtbf and event.mttr:
        things = len(plan.links if event.chaos == "links" else plan.names)
        return 2 * things * min(left, event.lasts or left) / (event.mtbf + event.mttr)
    return (2 if event.lasts else 1) * (left / event.every if event.every else left > 0)


def _usual_hops(plan: Plan) -> float:
    neighbours = [list(peers) for peers in plan.graph.values()]
    rows = (row for flow in sorted(plan.flows, key=lambda flow: -flow.rate) for row in flow.weights.items())
    lengths = []
    for source, destinations in islice(rows, _SAMPLED):
        hops = hop_counts(neighbours, source)
        lengths += [hops[destination] or 1 for destination in destinations]
    return sum(lengths) / max(len(lengths), 1)
