"""How much a run asks of the machine, estimated from its plan. docs/guide/scale.md says how well."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from routerd import compiled
from routerd.algorithms.next_hops import MOST_FOR_TREES
from routerd.algorithms.paths import Tree, diameter, hop_counts, shortest_tree
from routerd.router.interfaces.congestion import TcpOptions
from routerd.sim.protocol_costs import ProtocolCosts, costs_of
from routerd.topology.plan.flows import FlowPlan, pairs, received
from routerd.topology.plan.links import LinkPlan
from routerd.topology.plan.plan import Plan
from routerd.topology.schema.events import Event
from routerd.topology.schema.link_settings import mean_loss
from routerd.topology.schema.traffic import Traffic

_SAMPLED = 10
_FULL_PACKET = 1500
_MOST_SEARCHED = 100_000  # routers, in all searches for one flow's paths together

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
_PACKET, _TCP_PACKET, _TRANSFER = 1, 2, 20  # beside the hops
_TIMED_PAIR_AT_START, _SPELL = 10, 1
_INTERPRETED = 2  # times as long
_HOPS_GROW_UP_TO = 1000  # routers. By then the TTL ends the wandering.


@dataclass(frozen=True)
class Workload:
    routers: int
    directions: int
    seconds: float
    rate: float
    """Packets a second, on the mean, with TCP's acknowledgements."""
    tcp_rate: float
    """Those of them that are TCP's."""
    transfers_a_second: float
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
    probes: float
    """Of hula, in a second, over all links."""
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
        packets, costs = packets_by_flow(plan, seconds), costs_of(protocol.cls)
        return cls(
            routers=len(plan.names),
            directions=len(plan.directions),
            seconds=seconds,
            rate=sum(packets) / seconds,
            tcp_rate=sum(number for flow, number in zip(plan.flows, packets, strict=True) if flow.over_tcp)
            / seconds,
            transfers_a_second=sum(map(_transfers, plan.flows, packets)) / seconds,
            hops=_usual_hops(plan),
            pairs=sum(pairs(flow.weights) for flow in plan.flows),
            timed_pairs=sum(pairs(flow.weights) for flow in plan.flows if flow.traffic.pattern != "poisson"),
            spells=sum(_spells(flow, seconds) for flow in plan.flows),
            destinations=len({to for flow in plan.flows for to in received(flow.weights)}),
            changes_a_second=sum(_changes(plan, event, seconds) for event in events) / seconds,
            probes=_probes(plan) if costs.probe else 0.0,
            hello=hello if isinstance(hello, float) and hello > 0 else None,
            refresh=getattr(protocol.options, "refresh", None) if floods else None,
            is_cold=floods and not plan.starts_converged,
            costs=costs,
        )

    def shrunk(self, routers: int) -> Self:
        """As many links and packets for each router."""
        share = routers / self.routers
        return replace(
            self,
            routers=routers,
            directions=round(self.directions * share),
            rate=self.rate * share,
            tcp_rate=self.tcp_rate * share,
            transfers_a_second=self.transfers_a_second * share,
            pairs=self.pairs * share**2,
            timed_pairs=self.timed_pairs * share**2,
            spells=self.spells * share**2,
            destinations=self.destinations * share,
            probes=self.probes * share**2,
        )

    def without_traffic(self) -> Self:
        return replace(self, rate=0, tcp_rate=0, transfers_a_second=0)

    @property
    def packets(self) -> float:
        return self.rate * self.seconds

    def memory(self, workers: int = 0) -> float:
        """The peak in bytes: of `sim`, or of a live network with this many worker processes."""
        costs, is_large = self.costs, self.routers > MOST_FOR_TREES
        own = _ROUTER * self.routers + _DIRECTION * self.directions + _TIMED_PAIR * self.timed_pairs
        own += self._kept_cells * costs.cell_bytes
        own += self._cells * _FLOODED_CELL * (self.is_cold or self._refreshes > 0)
        own += _drawn(self.pairs, self.packets) * (_PAIR + costs.pair_bytes * self.hops)
        tables = _SINK_TREE * self.routers * _drawn(self.destinations, self.packets)
        shared = is_large * (_SCIPY + tables * costs.searches_by_destination)
        in_a_worker = _FORKED_WORKER + is_large * _COPY_OF_A_PLAN * self.directions + shared
        return _PROCESS + own + tables + (_PROCESS + workers * in_a_worker if workers else shared)

    def cpu_seconds(self) -> float:
        """Of `sim`, from the command to the result."""
        costs = self.costs
        start = _START + (_DIRECTION_AT_START + _MEETING_A_NEIGHBOUR * bool(self.hello)) * self.directions
        start += self._kept_cells * costs.cell_at_start + self._cells * _FLOODING_A_CELL * self.is_cold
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
        datagrams = self.rate * self.hops + self._hellos + self.probes
        return _slowed(self._each_second() + _DATAGRAM * datagrams)

    def hello_cores(self) -> float:
        """The part of `live_cores` that longer timers would save."""
        return _slowed((_HELLO + _DATAGRAM) * self._hellos)

    @property
    def _cells(self) -> int:
        return self.routers * self.directions

    @property
    def _kept_cells(self) -> float:
        if self.routers <= MOST_FOR_TREES or not self.costs.all_cells_from:
            return self._cells
        in_use = min(_drawn(self.pairs, self.packets) * self.hops / self.routers, self.destinations)
        return self._cells * min(in_use / self.routers / self.costs.all_cells_from, 1)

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
        steady = (
            _HELLO * self._hellos + ports + costs.cell_a_second * self._kept_cells + costs.probe * self.probes
        )
        ends = _PACKET * self.rate + _TCP_PACKET * self.tcp_rate + _TRANSFER * self.transfers_a_second
        return hop * self.rate * self.hops + ends + steady + changes + _SPELL * self.spells


def _slowed(microseconds: float) -> float:
    return microseconds / 1e6 * (1 if compiled.in_use else _INTERPRETED)


def _drawn(choices: float, draws: float) -> float:
    """How many differ."""
    return -choices * math.expm1(-draws / choices) if choices else 0.0


def packets_by_flow(plan: Plan, seconds: float) -> list[float]:
    """How many each sends in a run of this length."""
    packets = [_packets(flow, seconds) for flow in plan.flows]
    for number, segments in _segments_at_own_pace(plan, seconds).items():
        tcp = plan.flows[number].tcp
        assert tcp
        packets[number] = segments * tcp.forward_number
        acks = next(other for other, flow in enumerate(plan.flows) if flow.acknowledges == number)
        packets[acks] = segments * tcp.acks.number
    return packets


def _segments_at_own_pace(plan: Plan, seconds: float) -> dict[int, float]:
    """By flow. Each connection gets an equal share of the fullest link on its shortest path, if it can use it."""
    flows = {number: flow for number, flow in enumerate(plan.flows) if flow.tcp and not flow.periods}
    paths = []
    sharing: dict[tuple[int, int], float] = defaultdict(float)
    for number, flow in flows.items():
        sources = list(flow.weights)[:: len(flow.weights) * len(plan.names) // _MOST_SEARCHED + 1]
        connections = (flow.traffic.connections or 1) * len(flow.weights) / len(sources)
        for source in sources:
            tree = shortest_tree(plan.graph, source, 0)
            for destination in tree.keys() & flow.weights[source]:
                paths.append((number, connections, path := _path(plan, tree, source, destination)))
                for ends in path:
                    sharing[ends] += connections
    segments: dict[int, float] = defaultdict(float)
    for number, connections, path in paths:
        traffic, links = flows[number].traffic, [plan.directions[ends] for ends in path]
        share = min(link.rate / sharing[ends] for ends, link in zip(path, links, strict=True))
        time = max(min(flows[number].span[1], seconds) - traffic.start, 0)
        sent = time * min(share / (8 * traffic.size.mean), _most_segments_a_second(traffic, links))
        segments[number] += connections * min(
            sent, traffic.bytes.mean / traffic.payload if traffic.bytes else sent
        )
    return segments


def _path(plan: Plan, tree: Tree, source: int, router: int) -> list[tuple[int, int]]:
    links = []
    while router != source:
        before = tree[router][1] & ~(1 << router)
        parent = next(peer for peer in plan.graph[router] if tree[peer][1] == before)
        links.append((parent, router))
        router = parent
    return links


def _most_segments_a_second(traffic: Traffic, links: Sequence[LinkPlan]) -> float:
    """By its receive window, and by random loss (Mathis and others 1997)."""
    assert traffic.transport and isinstance(traffic.transport.options, TcpOptions)
    window = traffic.transport.options.receive_window / traffic.payload
    if loss := sum(mean_loss(link.loss) for link in links):
        window = min(window, math.sqrt(1.5 / loss))
    return window / sum(2 * link.delay + 8 * traffic.size.mean / link.rate for link in links)


def _transfers(flow: FlowPlan, packets: float) -> float:
    return packets * flow.tcp.syns.number / flow.tcp.forward_number if flow.tcp else 0.0


def _packets(flow: FlowPlan, duration: float) -> float:
    return sum(each.rate * max(each.stop - each.start, 0) for each in flow.offers(duration))


def _spells(flow: FlowPlan, duration: float) -> float:
    """Only those before a packet are drawn, unless the run ends first."""
    on, off = flow.traffic.on_for, flow.traffic.off_for
    return min(pairs(flow.weights), _packets(flow, duration)) / (on.mean + off.mean) if on and off else 0.0


def _changes(plan: Plan, event: Event, duration: float) -> float:
    left = max(duration - event.at, 0)
    if event.chaos and event.mtbf and event.mttr:
        things = len(plan.topology.victims_of(event))
        return 2 * things * min(left, event.lasts or left) / (event.mtbf + event.mttr)
    return (2 if event.lasts else 1) * (left / event.every if event.every else left > 0)


def _probes(plan: Plan) -> float:
    """In a fabric, the probes of each edge router cross every link once, but for those to a gateway's hosts."""
    links = {ends: link for ends, link in plan.directions.items() if not plan.gateways.keys() & ends}
    if not links:
        return 0.0
    edge_routers = len({plan.gateways.get(host, host) for host in plan.hosts} or plan.names)
    delays: dict[int, dict[int, float]] = defaultdict(dict)
    for (a, b), link in links.items():
        delays[a][b] = link.delay + 8 * _FULL_PACKET / link.rate
    options: Any = plan.topology.protocol.options
    interval = options.interval(edge_routers, min(link.rate for link in links.values()), 2 * diameter(delays))
    return float(edge_routers * len(links) / 2 / interval)


def _usual_hops(plan: Plan) -> float:
    neighbours = [list(peers) for peers in plan.graph.values()]
    rows = (row for flow in sorted(plan.flows, key=lambda flow: -flow.rate) for row in flow.weights.items())
    lengths = []
    for source, destinations in islice(rows, _SAMPLED):
        hops = hop_counts(neighbours, source)
        lengths += [hops[destination] or 1 for destination in destinations]
    return sum(lengths) / max(len(lengths), 1)
