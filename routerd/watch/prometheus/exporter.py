"""What a scrape gets: the network's metrics, and those of the run and its host."""

import asyncio
import math
import time
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from routerd.live.supervisor.supervisor import Supervisor
from routerd.live.supervisor.worker_pool import until
from routerd.observe.result import Result
from routerd.units import SECOND
from routerd.watch.event_times import EventTimes
from routerd.watch.prometheus.families import MetricFamilies

_SCRAPE_INTERVAL = 1.0
_PATIENCE = 3.0


class Exporter(Collector):
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._make = MetricFamilies(supervisor.name)
        self._began = time.time() - supervisor.pool.now() / SECOND
        self._event_times = EventTimes(supervisor.totals.occurrences)
        self._last_times: dict[str, int] = {}
        self._scraped_at = -math.inf
        self._final: Result | None = None

    def scrape(self) -> bytes:
        self._scraped_at = time.monotonic()
        return generate_latest(self)

    async def finish(self, result: Result) -> None:
        """If someone is scraping, stay until they have the final totals."""
        self._final, ended = result, time.monotonic()
        if ended - self._scraped_at < _PATIENCE:
            await asyncio.sleep(1.5 * _SCRAPE_INTERVAL)  # there may be several scrapers
            await until(lambda: self._scraped_at > ended, _PATIENCE - 1.5 * _SCRAPE_INTERVAL)

    def collect(self) -> Iterator[Metric]:
        yield from self._supervisor.metrics.collect()
        yield from self._run()
        yield from self._host()

    def _run(self) -> Iterator[Metric]:
        make, pool, names = self._make, self._supervisor.pool, self._supervisor.plan.names
        result = self._final or self._supervisor.result_so_far()
        choices = [([result.protocol, result.scheduler, str(result.seed)], 1)]
        yield make.gauge("run_info", "What runs.", ["protocol", "scheduler", "seed"], choices)
        yield make.gauge("run_valid", "0 if the figures are not to be trusted.", [], [([], result.valid)])
        yield make.gauge("run_ended", "1 once the totals are final.", [], [([], self._final is not None)])
        # Counts arrive in steps, so a scrape's own time is a poor divisor for a short rate.
        times = (([name], pool.slot_of[id].reported_until / SECOND) for id, name in enumerate(names))
        yield make.counter("counted_seconds", "The time that a router's counters cover.", ["router"], times)
        self._last_times.update((event.what, event.at) for event in self._event_times.take(pool.now()))
        events = (([what], self._began + at / SECOND) for what, at in self._last_times.items())
        help = "When a fault or repair last happened."
        yield make.gauge("event_timestamp_seconds", help, ["what"], events)

    def _host(self) -> Iterator[Metric]:
        make, host_load = self._make, self._supervisor.pool.host_load
        yield make.counter("host_cpu_seconds", "The routers' processor time.", [], [([], host_load.cpu_s)])
        help = "Datagrams that the kernel dropped."
        yield make.counter("host_kernel_drops", help, [], [([], host_load.kernel_drops)])
        help = "The most that traffic or a timer has been late."
        yield make.gauge("host_longest_stall_seconds", help, [], [([], host_load.longest_stall / SECOND)])
