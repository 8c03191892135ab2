"""Answers scrapes, and keeps a run that has ended in reach until they have its totals."""

import asyncio
import math
import time
from contextlib import suppress

from prometheus_client import generate_latest

from routerd.watch.prometheus.metrics import Metrics
from routerd.watch.watched_network import WatchedNetwork

_SCRAPE_INTERVAL = 1.0
_PATIENCE = 3.0


class Exporter:
    def __init__(self, network: WatchedNetwork) -> None:
        self._network = network
        self._began = time.time() - network.snapshot(with_result=False).time_s
        self._scraped_at = -math.inf
        self._final_scrape = asyncio.Event()

    def scrape(self) -> bytes:
        self._scraped_at = time.monotonic()
        snapshot = self._network.snapshot(with_result=False)
        if snapshot.ended:
            self._final_scrape.set()
        return generate_latest(Metrics(snapshot, self._began))

    async def finish(self) -> None:
        """If someone is scraping, stay until they have the final totals."""
        if time.monotonic() - self._scraped_at < _PATIENCE:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await asyncio.sleep(1.5 * _SCRAPE_INTERVAL)  # there may be several scrapers
                    await self._final_scrape.wait()
