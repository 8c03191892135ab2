"""What the page asks of routing tables. Routers do work to answer, so few are asked, and for few routes."""

from collections import defaultdict
from dataclasses import asdict
from functools import cached_property, partial

from routerd.errors import InputError, unknown
from routerd.observe.snapshot import Snapshot
from routerd.watch.documents import Document
from routerd.watch.split import follow
from routerd.watch.watched_network import WatchedNetwork

_MOST_DESTINATIONS = 8


class RoutingTables:
    def __init__(self, network: WatchedNetwork) -> None:
        self._network = network
        self._plan = network.plan

    async def of_router(self, router: str, to: str | None) -> Document:
        """Towards `to`, or else the destinations that get the most traffic."""
        self._check(router, to)
        destinations = [each for each in ([to] if to else self._busiest) if each != router]
        shown = destinations[:_MOST_DESTINATIONS]
        tables = {each: await self._network.routes(router, each) for each in shown}
        return {
            "destinations": [{"to": each, "routes": list(map(asdict, tables[each]))} for each in shown],
            "more": len(self._plan.names) - 1 - len(shown),
        }

    async def split(self, to: str, source: str | None) -> Document:
        """From `source`, or else in the file's proportions, or else from all routers alike."""
        self._check(to, source)
        if source == to:
            raise InputError(f"{to!r} is both ends. Name two routers.")
        plan, working = self._plan, _working_directions(self._network.snapshot(with_result=False))
        senders = {source: 1.0} if source else self._senders(to)
        in_file = bool(senders) and not source
        senders = senders or {name: 1.0 for name in plan.names if name != to}
        routes_of = partial(self._network.routes, to=to)
        split = await follow(senders, to, routes_of, lambda a, b: (a, b) in working, plan.topology.ttl)
        return {
            "to": to,
            "senders": list(senders),
            "in_file": in_file,
            "arriving": split.arriving,
            "links": [{"router": a, "peer": b, "share": share} for (a, b), share in split.links.items()],
        }

    def _check(self, *names: str | None) -> None:
        for name in names:
            if name is not None and name not in self._plan.ids:
                raise InputError(unknown("router", name, self._plan.ids))

    @cached_property
    def _offered(self) -> dict[int, dict[int, float]]:
        """Packets a second, by destination and source."""
        offered: dict[int, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for flow in self._plan.flows:
            for source, rates in flow.rates() if flow.rate else ():
                for destination, rate in rates.items():
                    offered[destination][source] += rate
        return offered

    @cached_property
    def _busiest(self) -> list[str]:
        rates = {name: round(sum(self._senders(name).values()), 6) for name in self._plan.names}
        return sorted(filter(rates.get, rates), key=lambda name: -rates[name]) or self._plan.names

    def _senders(self, to: str) -> dict[str, float]:
        return {self._plan.names[id]: rate for id, rate in self._offered[self._plan.ids[to]].items()}


def _working_directions(snapshot: Snapshot) -> set[tuple[str, str]]:
    """Those that are not cut, or are in range, and that end at a router that is up."""
    wires = (ends for link in snapshot.links for ends, each in link.directions().items() if each.up)
    radios = (
        ends for each in snapshot.radio_links if each.up for ends in ((each.a, each.b), (each.b, each.a))
    )
    return {(a, b) for a, b in (*wires, *radios) if snapshot.routers[b].state == "up"}
