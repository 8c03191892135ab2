"""All that the page and Prometheus need of a network."""

from collections.abc import Mapping
from typing import Any, Protocol

from routerd.observe.routes import NamedRoute
from routerd.observe.snapshot import Snapshot
from routerd.topology.events import Event
from routerd.topology.plan import Plan


class WatchedNetwork(Protocol):
    @property
    def plan(self) -> Plan: ...

    def snapshot(self, with_result: bool = True) -> Snapshot: ...

    async def routes(self, router: str, to: str) -> list[NamedRoute]:
        """Empty unless the router is up. Raises RunError if it is up and does not answer."""

    async def inject(self, event: Mapping[str, Any]) -> Event:
        """A fault or repair with a file's keys. Returns when it has taken effect, with its time filled in."""
