"""Prometheus metrics for a running network.

The supervisor keeps them, so routers never feel a scrape and no counter starts again when a router does.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client.core import HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from routerd.observe.flows import class_of
from routerd.observe.run_totals import RunTotals
from routerd.router.instruments import Reading
from routerd.router.packet import Drop
from routerd.router.port_counts import PortCounts
from routerd.units import SECOND
from routerd.watch.prometheus.families import MetricFamilies
from routerd.watch.prometheus.host_metrics import host_metrics
from routerd.world.faults import Faults
from routerd.world.report import Report

_STEPS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_DELAY_BOUNDS = [float(f"{step}e{power}") for power in range(-4, 2) for step in _STEPS] + [100.0]

_SUMS_BY_CLASS = {
    "hops": ("packet_hops", "Links crossed by data packets that have ended.", 1),
    "looped": ("packets_looped", "Data packets that visited a router twice.", 1),
    "reordered": ("packets_reordered", "Data packets delivered after a younger one.", 1),
    "lag": ("host_lateness_seconds", "The part of all delays that the host added by being late.", SECOND),
}
"""For a field of `Counts`: its metric, its help, and what to divide it by."""


class Metrics(Collector):
    def __init__(self, network: str, totals: RunTotals, faults: Faults) -> None:
        self._make = MetricFamilies(network)
        self._totals = totals
        self._plan = plan = totals.plan
        self._faults = faults
        self._classes = list(plan.classes)
        self._links = {ends: link for link in plan.links for ends in ((link.a, link.b), (link.b, link.a))}
        # Every series that is known to be possible starts at 0, or rate() would miss its first step.
        routers, kinds = range(len(plan.names)), sorted({int(flow.traffic_class) for flow in plan.flows})
        rows = [(a, row, int(flow.traffic_class)) for flow in plan.flows for a, row in flow.weights.items()]
        self._sent = Counter({(a, kind): 0 for a, _, kind in rows})
        self._delivered = Counter({(b, kind): 0 for _, row, kind in rows for b in row})
        self._dropped = Counter({(r, kind, why.value): 0 for r in routers for kind in kinds for why in Drop})
        self._delays = {kind: [0] * (len(_DELAY_BOUNDS) + 1) for kind in kinds}
        self._delay_sums: Counter[int] = Counter()
        self._sums = {field: Counter(dict.fromkeys(kinds, 0)) for field in _SUMS_BY_CLASS}
        self._control = {router: PortCounts() for router in routers}
        self.ports = defaultdict(PortCounts, {ends: PortCounts() for ends in self._links})
        """By router and peer. A radio's peer is negative."""
        self._gauges: dict[int, list[Reading]] = {}
        self._counters: dict[int, dict[tuple[str, int | None], Reading]] = defaultdict(dict)

    def add(self, report: Report) -> None:
        for router, flow, _, counts in report.cells:
            kind = class_of(self._plan, flow)
            if kind not in self._delays:  # only hosts use it
                self._delays[kind] = [0] * (len(_DELAY_BOUNDS) + 1)
            if counts.sent:
                self._sent[router, kind] += counts.sent
            if counts.delivered:
                self._delivered[router, kind] += counts.delivered
            for reason, number in counts.dropped.items():
                self._dropped[router, kind, reason] += number
            for number, time in counts.delays.values():
                self._delays[kind][bisect_left(_DELAY_BOUNDS, time / number / SECOND)] += number
                self._delay_sums[kind] += time
            for field, sums in self._sums.items():
                sums[kind] += getattr(counts, field)
        # As in the result, control traffic counts until the sources stop.
        sources_run = self._totals.end is None or report.start < self._totals.end
        for router, peer, port in report.ports:
            self.ports[router, peer].add(port)
            if sources_run:
                self._control[router].add(port)

    def add_readings(self, router: int, readings: list[Reading]) -> None:
        self._gauges[router] = [each for each in readings if not each.is_counter]
        totals = self._counters[router]
        for each in readings:
            if each.is_counter:
                before = totals.get((each.name, each.peer))
                totals[each.name, each.peer] = each._replace(
                    value=each.value + (before.value if before else 0)
                )

    def readings(self, router: int) -> list[Reading]:
        """Counters are totals here. A crashed router has no gauges, since what they told of is gone."""
        gauges = [] if self._faults.router_state(router) == "down" else self._gauges.get(router, [])
        return [*gauges, *self._counters[router].values()]

    def rate(self, router: int, peer: int) -> float:
        """Of a port now, in bits a second."""
        if peer < 0:
            return self._plan.capacity / len(self._plan.names)  # all radios are alike
        return float(self._faults.value(("rate", router, peer), self._links[router, peer].rate))

    def collect(self) -> Iterator[Metric]:
        yield from self._packets()
        yield from self._by_class()
        yield from self._ports()
        yield from self._routers()
        yield from self._learning()
        yield from host_metrics(self._make, self._totals)

    def _ends(self, router: int, peer: int | None) -> tuple[str, str]:
        return self._plan.names[router], "" if peer is None or peer < 0 else self._plan.names[peer]

    def _packets(self) -> Iterator[Metric]:
        names, classes = self._plan.names, self._classes
        for verb, counts in (("sent", self._sent), ("delivered", self._delivered)):
            samples = (([names[router], classes[kind]], number) for (router, kind), number in counts.items())
            yield self._make.counter(f"packets_{verb}", f"Data packets {verb}.", ["router", "class"], samples)
        drops = (([names[router], classes[kind], why], n) for (router, kind, why), n in self._dropped.items())
        labels = ["router", "class", "reason"]
        yield self._make.counter("packets_dropped", "Data packets dropped.", labels, drops)

    def _by_class(self) -> Iterator[Metric]:
        classes = self._classes
        delays = HistogramMetricFamily(
            "routerd_packet_delay_seconds", "End-to-end delay.", labels=["network", "class"]
        )
        for kind, numbers in self._delays.items():
            buckets = list(zip([*map(str, _DELAY_BOUNDS), "+Inf"], accumulate(numbers), strict=True))
            delays.add_metric([self._make.network, classes[kind]], buckets, self._delay_sums[kind] / SECOND)
        yield delays
        targets = (([name], target) for name, target in self._plan.classes.items() if target)
        yield self._make.gauge("class_target_seconds", "The target for the mean delay.", ["class"], targets)
        for field, (name, help, unit) in _SUMS_BY_CLASS.items():
            sums = (([classes[kind]], total / unit) for kind, total in self._sums[field].items())
            yield self._make.counter(name, help, ["class"], sums)

    def _ports(self) -> Iterator[Metric]:
        make, labels = self._make, ["router", "peer"]
        ports = [(self._ends(*ends), port) for ends, port in self.ports.items()]
        sizes = ((ends, port.data_bytes + port.message_bytes) for ends, port in ports)
        yield make.counter("link_bytes", "Bytes put on the link, data and control.", labels, sizes)
        yield make.gauge("queue_packets", "Packets waiting.", labels, ((e, port.queued) for e, port in ports))
        limits = ((self._ends(*ends), link.queue) for ends, link in self._links.items())
        yield make.gauge("queue_limit_packets", "How many packets may wait.", labels, limits)
        states = ((self._ends(*ends), not self._faults.is_cut(*ends)) for ends in self._links)
        yield make.gauge("link_up", "1 unless this direction is cut.", labels, states)
        rates = ((self._ends(*ends), self.rate(*ends) / 8) for ends in self.ports)
        yield make.gauge(
            "link_capacity_bytes_per_second", "The rate of this direction or radio.", labels, rates
        )

    def _routers(self) -> Iterator[Metric]:
        make, routers = self._make, list(enumerate(self._plan.names))
        states = (([name], self._faults.router_state(id) == "up") for id, name in routers)
        yield make.gauge("router_up", "1 unless the router is down or paused.", ["router"], states)
        control = [(name, self._control[id]) for id, name in routers]
        messages = (([name, kind], n) for name, sent in control for kind, n in sent.messages.items())
        yield make.counter("control_messages", "Control messages sent.", ["router", "kind"], messages)
        sizes = (([name], sent.control_bytes) for name, sent in control)
        yield make.counter("control_bytes", "Control messages and protocol headers.", ["router"], sizes)
        rejected = (([name], self._totals.rejected[id]) for id, name in routers)
        help = "Stray or malformed datagrams and messages."
        yield make.counter("datagrams_rejected", help, ["router"], rejected)

    def _learning(self) -> Iterator[Metric]:
        declared: dict[tuple[str, bool], list[tuple[int, Reading]]] = defaultdict(list)
        for router in range(len(self._plan.names)):
            for each in self.readings(router):
                declared[each.name, each.is_counter].append((router, each))
        for (name, is_counter), readings in declared.items():
            samples = ((self._ends(router, each.peer), each.value) for router, each in readings)
            family = self._make.counter if is_counter else self._make.gauge
            yield family(f"learning_{name}", readings[0][1].about, ["router", "peer"], samples)
