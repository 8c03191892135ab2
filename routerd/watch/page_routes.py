"""What the page asks of routing tables. Routers do work to answer, so few are asked, and for few routes."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import cached_property, partial

from routerd.errors import InputError, RunError, unknown
from routerd.live.control.commands import Commands, Document
from routerd.live.supervisor.supervisor import Supervisor
from routerd.watch.split import Table, follow

_MOST_DESTINATIONS = 8
_PATIENCE = 5.0


class PageRoutes:
    def __init__(self, supervisor: Supervisor, commands: Commands) -> None:
        self._supervisor = supervisor
        self._plan = supervisor.plan
        self._commands = commands

    async def of_router(self, router: str, to: str | None) -> Document:
        """Towards `to`, or else the destinations that get the most traffic."""
        self._check(router, to)
        destinations = [each for each in ([to] if to else self._busiest) if each != router]
        shown = destinations[:_MOST_DESTINATIONS]
        routes = [{"to": each, "ways": await self._table(each, router)} for each in shown]
        return {"routes": routes, "more": len(self._plan.names) - 1 - len(shown)}

    async def split(self, to: str, source: str | None) -> Document:
        """From `source`, or else in the file's proportions, or else from all routers alike."""
        self._check(to, source)
        if source == to:
            raise InputError(f"{to!r} is both ends. Name two routers.")
        plan, working = self._plan, await self._working_directions()
        senders = {source: 1.0} if source else self._senders(to)
        in_file = bool(senders) and not source
        senders = senders or {name: 1.0 for name in plan.names if name != to}

        def passes(a: str, b: str) -> bool:
            return (a, b) in working and self._is_up(b)

        split = await follow(senders, to, partial(self._table, to), passes, plan.topology.ttl)
        return {
            "to": to,
            "senders": list(senders),
            "in_file": in_file,
            "arriving": split.arriving,
            "links": [{"router": a, "peer": b, "share": share} for (a, b), share in split.links.items()],
        }

    async def _working_directions(self) -> set[tuple[str, str]]:
        """From the status, which lists radios only while they are in range."""
        working = set()
        for link in (await self._commands.status())["links"]:
            a, b = link["between"]
            ways = {(a, b): link, (b, a): link.get("reverse", link)}
            working |= {ends for ends, way in ways.items() if way["state"] == "up"}
        return working

    def _check(self, *names: str | None) -> None:
        for name in names:
            if name is not None and name not in self._plan.ids:
                raise InputError(unknown("router", name, self._plan.ids))

    async def _table(self, to: str, router: str) -> Table:
        if self._is_up(router):
            with suppress(TimeoutError, RunError):
                answer = await asyncio.wait_for(self._commands.routes(router, to), _PATIENCE)
                return list(answer["routes"].get(to, []))
        if self._is_up(router):  # else it failed, before or while it was asked
            raise RunError(f"router {router} did not answer.")
        return []

    def _is_up(self, router: str) -> bool:
        return self._supervisor.faults.router_state(self._plan.ids[router]) == "up"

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
