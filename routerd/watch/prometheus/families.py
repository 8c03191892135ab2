"""Makes Prometheus metric families that all carry the project's prefix and the network's name."""

from collections.abc import Iterable, Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

Samples = Iterable[tuple[Iterable[str], float]]


class MetricFamilies:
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
