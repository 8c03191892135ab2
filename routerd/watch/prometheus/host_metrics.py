"""Prometheus metrics for the flows of hosts. A run that has none has no such series."""

from collections.abc import Iterator

from prometheus_client.core import Metric

from routerd.observe.run_totals import RunTotals
from routerd.observe.sums import summed, total_delay
from routerd.units import SECOND
from routerd.watch.prometheus.families import MetricFamilies


def host_metrics(make: MetricFamilies, totals: RunTotals) -> Iterator[Metric]:
    plan, classes = totals.plan, list(totals.plan.classes)
    flows = {}
    for number in totals.real_flows():
        source, destination, kind = plan.flow_table.host_flow(number)
        counts = summed(totals.flows[number, phase] for phase in (False, True))
        flows[plan.names[source], plan.names[destination], classes[kind]] = counts
    if flows:
        labels, items = ["router", "peer", "class"], flows.items()
        for name, help, samples in (
            ("packets_sent", "Packets that a host sent to another.", ((k, c.sent) for k, c in items)),
            ("packets_delivered", "Those that arrived.", ((k, c.delivered) for k, c in items)),
            ("packets_dropped", "Those that were dropped.", ((k, sum(c.dropped.values())) for k, c in items)),
            (
                "packets_reordered",
                "Those that came after a younger one.",
                ((k, c.reordered) for k, c in items),
            ),
            ("delay_seconds", "The sum of their delays.", ((k, total_delay(c) / SECOND) for k, c in items)),
        ):
            yield make.counter(f"real_{name}", help, labels, samples)
    if totals.refused:
        refused = (([plan.names[router], why], number) for (router, why), number in totals.refused.items())
        help = "A host's packets that were dropped before they entered the network."
        yield make.counter("real_packets_refused", help, ["router", "reason"], refused)
