"""A snapshot as Prometheus metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from routerd.observe.snapshot.schema import InstrumentValue, Snapshot
from routerd.observe.totals.counters import DELAY_BOUNDS
from routerd.support.counters import counters_of
from routerd.support.units import SECOND
from routerd.world.radio.counts import AirCounts
from routerd.world.report import Counts

_BUCKET_LABELS = [*map(str, DELAY_BOUNDS), "+Inf"]

Samples = Iterable[tuple[Iterable[str], float]]


class MetricFamilies:
    """Makes families that all carry the project's prefix and the network's name."""

    def __init__(self, network: str) -> None:
        self.network = network

    def counter(self, name: str, help: str, labels: Sequence[str], samples: Samples) -> Metric:
        return self._fill(CounterMetricFamily(f"routerd_{name}", help, labels=["network", *labels]), samples)

    def gauge(self, name: str, help: str, labels: Sequence[str], samples: Samples) -> Metric:
        return self._fill(GaugeMetricFamily(f"routerd_{name}", help, labels=["network", *labels]), samples)

    def _fill(self, family: CounterMetricFamily | GaugeMetricFamily, samples: Samples) -> Metric:
        for labels, value in samples:
            family.add_metric([self.network, *labels], float(value))
        return family


class Metrics(Collector):
    def __init__(self, snapshot: Snapshot, began: float) -> None:
        """`began` is the Unix time at which the run's clock read 0."""
        self._snapshot = snapshot
        self._routers = snapshot.routers.items()
        self._began = began
        self._make = MetricFamilies(snapshot.name)

    def collect(self) -> Iterator[Metric]:
        yield from self._packets()
        yield from self._classes()
        yield from self._ports()
        yield from self._router_figures()
        yield from self._radios()
        yield from self._learning()
        yield from self._host_flows()
        yield from self._run()
        yield from self._host_load()

    def _packets(self) -> Iterator[Metric]:
        make, routers, labels = self._make, self._routers, ["router", "class"]
        sent = (([name, kind], n) for name, each in routers for kind, n in each.sent.items())
        yield make.counter("packets_sent", "Data packets sent.", labels, sent)
        delivered = (([name, kind], n) for name, each in routers for kind, n in each.delivered.items())
        yield make.counter("packets_delivered", "Data packets delivered.", labels, delivered)
        dropped = (
            ([name, kind, why], number)
            for name, each in routers
            for kind, reasons in each.dropped.items()
            for why, number in reasons.items()
        )
        yield make.counter("packets_dropped", "Data packets dropped.", [*labels, "reason"], dropped)

    def _classes(self) -> Iterator[Metric]:
        make, classes = self._make, self._snapshot.classes.items()
        delays = HistogramMetricFamily(
            "routerd_packet_delay_seconds", "End-to-end delay.", labels=["network", "class"]
        )
        for name, each in classes:
            buckets = list(zip(_BUCKET_LABELS, accumulate(each.delay_histogram), strict=True))
            delays.add_metric([make.network, name], buckets, each.delay_sum_s)
        yield delays
        targets = (([name], target) for name, target in self._snapshot.delay_targets_s.items())
        yield make.gauge("class_target_seconds", "The target for the mean delay.", ["class"], targets)
        for row in counters_of(Counts):
            if row.metric:
                values = (([name], getattr(each, row.shown_as)) for name, each in classes)
                yield make.counter(row.metric, row.help, ["class"], values)

    def _ports(self) -> Iterator[Metric]:
        make, labels = self._make, ["router", "peer"]
        ports = [((port.router, port.peer or ""), port) for port in self._snapshot.ports]
        directions = [each for link in self._snapshot.links for each in link.directions().items()]
        sizes = ((ends, port.data_bytes + port.message_bytes) for ends, port in ports)
        yield make.counter("link_bytes", "Bytes put on the link, data and control.", labels, sizes)
        yield make.gauge("queue_packets", "Packets waiting.", labels, ((e, port.queued) for e, port in ports))
        waits = ((ends, port.queue_time_s) for ends, port in ports)
        yield make.counter(
            "queue_wait_seconds", "Time spent in this queue. Its rate is the mean length.", labels, waits
        )
        wired = [(ends, port) for ends, port in ports if port.peer is not None]
        busy = ((ends, port.busy_s) for ends, port in wired)
        yield make.counter(
            "link_busy_seconds", "Time spent transmitting. Its rate is the link's use.", labels, busy
        )
        dropped = ((ends, port.dropped) for ends, port in wired)
        yield make.counter(
            "link_dropped_packets", "Data packets dropped at this queue or on this link.", labels, dropped
        )
        sizes = ((ends, port.queued_bytes) for ends, port in ports)
        yield make.gauge("queue_bytes", "Bytes waiting.", labels, sizes)
        sizes = ((ends, n) for ends, each in directions if (n := each.queue_limit_bytes) is not None)
        yield make.gauge("queue_limit_bytes", "How many bytes may wait, if that is the limit.", labels, sizes)
        limits = ((ends, n) for ends, each in directions if (n := each.queue_limit) is not None)
        yield make.gauge("queue_limit_packets", "How many packets may wait.", labels, limits)
        states = ((ends, direction.up) for ends, direction in directions)
        yield make.gauge("link_up", "1 unless this direction is cut.", labels, states)
        rates = ((ends, port.rate_bps / 8) for ends, port in ports)
        yield make.gauge(
            "link_capacity_bytes_per_second", "The rate of this direction or radio.", labels, rates
        )

    def _router_figures(self) -> Iterator[Metric]:
        make, routers = self._make, self._routers
        states = (([name], each.state == "up") for name, each in routers)
        yield make.gauge("router_up", "1 unless the router is down, paused or silent.", ["router"], states)
        now = self._snapshot.time_s
        silences = (([name], 0 if (t := each.silent_since_s) is None else now - t) for name, each in routers)
        help = "For how long its process has not answered, or 0 if it does."
        yield make.gauge("router_silent_seconds", help, ["router"], silences)
        messages = (([name, kind], n) for name, each in routers for kind, n in each.control_messages.items())
        yield make.counter("control_messages", "Control messages sent.", ["router", "kind"], messages)
        sizes = (([name], each.control_bytes) for name, each in routers)
        yield make.counter("control_bytes", "Control messages and protocol headers.", ["router"], sizes)
        rejected = (([name], each.rejected) for name, each in routers)
        help = "Stray or malformed datagrams and messages."
        yield make.counter("datagrams_rejected", help, ["router"], rejected)

    def _radios(self) -> Iterator[Metric]:
        radios = [(name, each.air) for name, each in self._routers if each.air]
        for row in counters_of(AirCounts):
            if row.metric:
                values = (([name], row.figure(air)) for name, air in radios)
                yield self._make.counter(row.metric, row.help, ["router"], values)

    def _learning(self) -> Iterator[Metric]:
        declared: dict[tuple[str, bool], list[tuple[str, InstrumentValue]]] = defaultdict(list)
        for name, router in self._routers:
            for each in router.instruments:
                declared[each.name, each.is_counter].append((name, each))
        for (name, is_counter), values in declared.items():
            samples = (([router, each.peer or ""], each.value) for router, each in values)
            family = self._make.counter if is_counter else self._make.gauge
            yield family(f"learning_{name}", values[0][1].about, ["router", "peer"], samples)

    def _host_flows(self) -> Iterator[Metric]:
        """A run that has none has no such series."""
        make, snapshot = self._make, self._snapshot
        if flows := [
            ((each.source, each.destination, each.traffic_class), each) for each in snapshot.host_flows
        ]:
            for name, help, samples in (
                ("packets_sent", "Packets that a host sent to another.", ((k, f.sent) for k, f in flows)),
                ("packets_delivered", "Those that arrived.", ((k, f.delivered) for k, f in flows)),
                ("packets_dropped", "Those that were dropped.", ((k, f.dropped) for k, f in flows)),
                (
                    "packets_reordered",
                    "Those that came after a younger one.",
                    ((k, f.reordered) for k, f in flows),
                ),
                ("delay_seconds", "The sum of their delays.", ((k, f.delay_sum_s) for k, f in flows)),
            ):
                yield make.counter(f"real_{name}", help, ["router", "peer", "class"], samples)
        if refused := [
            ([name, why], number) for name, each in self._routers for why, number in each.refused.items()
        ]:
            help = "A host's packets that were dropped before they entered the network."
            yield make.counter("real_packets_refused", help, ["router", "reason"], refused)

    def _run(self) -> Iterator[Metric]:
        make, snapshot, overview = self._make, self._snapshot, self._snapshot.overview
        choices = [([overview.protocol, overview.scheduler, str(overview.seed)], 1)]
        yield make.gauge("run_info", "What runs.", ["protocol", "scheduler", "seed"], choices)
        yield make.gauge(
            "run_valid", "0 if the figures are not to be trusted.", [], [([], not overview.problems)]
        )
        yield make.gauge("run_ended", "1 once the totals are final.", [], [([], snapshot.ended)])
        yield make.gauge("run_start_timestamp_seconds", "When the run began.", [], [([], self._began)])
        # Counts arrive in steps, so a scrape's own time is a poor divisor for a short rate.
        times = (([name], each.counted_until_s) for name, each in self._routers)
        yield make.counter("counted_seconds", "The time that a router's counters cover.", ["router"], times)
        last_times = {(each.what,): self._began + each.at_s for each in snapshot.event_times}
        help = "When a fault or repair last happened."
        yield make.gauge("event_timestamp_seconds", help, ["what"], last_times.items())

    def _host_load(self) -> Iterator[Metric]:
        make, load = self._make, self._snapshot.host_load
        yield make.counter("host_cpu_seconds", "The routers' processor time.", [], [([], load.cpu_s)])
        help = "Frames in datagrams that the kernel dropped."
        yield make.counter("host_kernel_drops", help, [], [([], load.kernel_drops)])
        help = "The most that traffic or a timer has been late."
        yield make.gauge("host_longest_stall_seconds", help, [], [([], load.longest_stall / SECOND)])
