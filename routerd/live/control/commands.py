"""What a user can ask of a running network. Each answer is the document that `--json` prints."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from routerd.errors import InputError, RunError
from routerd.live.supervisor.supervisor import Supervisor
from routerd.topology.addresses import address_of
from routerd.topology.plan import LinkPlan
from routerd.topology.references import checked_event
from routerd.units import BIT_RATE, SECOND, SHARE, TIME
from routerd.world.probes import Leg

Document = dict[str, Any]


class Commands:
    def __init__(self, supervisor: Supervisor, url: str, out: Path) -> None:
        self._supervisor = supervisor
        self._pool = supervisor.pool
        self._plan = supervisor.plan
        self._url = url
        self._out = out

    async def status(self) -> Document:
        return {
            "name": self._supervisor.name,
            "url": self._url,
            "metrics_url": urljoin(self._url, "metrics"),
            "pid": os.getpid(),
            "out": str(self._out),
            "time_s": round(self._pool.now() / SECOND, 3),
            "routers": {name: self._router(id) for name, id in self._plan.ids.items()},
            "links": self._links(),
            "result": self._supervisor.result_so_far().model_dump(mode="json"),
        }

    async def routes(self, router: str, to: str | None = None) -> Document:
        id, names = self._plan.id_of(router), self._plan.names
        destinations = [each for each in ([self._plan.id_of(to)] if to else range(len(names))) if each != id]
        if self._supervisor.faults.router_state(id) == "down":
            raise RunError(f"router {router} is down, so it has no routes.")
        table = await self._pool.ask(id, 60, "routes", id, destinations)
        if table is None:
            raise RunError(f"router {router} did not answer.")
        for route in (route for routes in table.values() for route in routes):
            route.update(next_hop=names[route["next_hop"]], path=[names[hop] for hop in route["path"]])
        return {"router": router, "routes": {names[each]: routes for each, routes in table.items()}}

    async def probe(self, source: str, destination: str, size: int, timeout: float, reply: bool) -> Document:
        a, b = self._plan.id_of(source), self._plan.id_of(destination)
        if a == b:
            raise InputError(f"{source!r} is both ends. Name two routers.")
        answer = await self._pool.ask(a, timeout, "probe", a, b, size, Leg.OUTWARD if reply else Leg.ONE_WAY)
        if answer is None:
            return {"path": [], "dropped": "timeout", "time_ms": None}
        return {
            "path": [self._plan.names[hop] for hop in answer["path"]],
            "dropped": answer["dropped"],
            "time_ms": None if answer["dropped"] else round(answer["time"] / 1e6, 3),
        }

    async def fault(self, event: Document) -> Document:
        checked = checked_event(self._plan.topology, event | {"at": "0s"})
        done = await self._supervisor.inject(checked)
        return {"at_s": done.at, "what": done.describe(), "event": done.written()}

    def _router(self, id: int) -> Document:
        slot, state = self._pool.slot_of[id], self._supervisor.faults.router_state(id)
        running = state != "down" and slot.pid is not None
        radio = self._plan.radio
        place = radio.at(self._pool.now()).points[id] if radio else self._plan.routers[id].position
        return {
            "state": state,
            "position": place and [round(each, 3) for each in place],
            "pid": slot.pid if running else None,
            "host": slot.host,
            "address": address_of(id),
            "udp": "{}:{}".format(*self._pool.addresses[id]) if running else None,
        }

    def _links(self) -> list[Document]:
        if not (radio := self._plan.radio):
            return [self._link(link) for link in self._plan.links]
        names, state = self._plan.names, self._supervisor.faults.router_state
        return [
            {"between": [names[a], names[b]], "state": "up" if state(a) == state(b) == "up" else "down"}
            for a, b in radio.at(self._pool.now()).pairs()
        ]

    def _link(self, link: LinkPlan) -> Document:
        faults = self._supervisor.faults

        def direction(a: int, b: int) -> Document:
            return {
                "state": "down" if faults.is_cut(a, b) else "up",
                "rate": BIT_RATE.format(faults.value(("rate", a, b), link.rate)),
                "delay": TIME.format(faults.value(("delay", a, b), link.delay)),
                "loss": SHARE.format(faults.value(("loss", a, b), link.loss)),
            }

        forth, back = direction(link.a, link.b), direction(link.b, link.a)
        between = [self._plan.names[link.a], self._plan.names[link.b]]
        return {"between": between, **forth} | ({} if back == forth else {"reverse": back})
