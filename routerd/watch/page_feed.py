"""The updates for one open page. They come from the supervisor's accounts, so they cost the routers nothing."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from routerd.live.control.commands import Commands, Document
from routerd.live.supervisor.supervisor import Supervisor
from routerd.observe.result import Result
from routerd.observe.timeline import Row
from routerd.units import SECOND
from routerd.watch.event_times import EventTimes

_USE_WINDOW = 2 * SECOND
_PAST_SECONDS = 120
_MOST_MARKS = 500
_MOST_REAL_FLOWS = 12
_OF_THE_RESULT = {"protocol", "scheduler", "duration_s", "warmup_s", "problems", "packets", "delay_ms"}


class _Counted(NamedTuple):
    """What a port had sent by the time that its router has counted up to."""

    time: int
    data_bytes: int
    all_bytes: int


def _real_traffic(result: Document) -> Document | None:
    if not (real := result.get("real_traffic")):
        return None
    flows = [{"name": name, **result["flows"][name]} for name in real["flows"]]
    shown = sorted(flows, key=lambda flow: -flow["packets"]["sent"])[:_MOST_REAL_FLOWS]
    shown.sort(key=lambda flow: flow["name"])
    return {"flows": shown, "more": len(flows) - len(shown), "refused": real["refused"]}


class PageFeed:
    def __init__(self, supervisor: Supervisor, commands: Commands) -> None:
        self._supervisor = supervisor
        self._commands = commands
        self._marks = EventTimes(supervisor.totals.occurrences)
        self._next_second = 0
        self._earlier: deque[tuple[int, dict[tuple[int, int], _Counted]]] = deque()

    async def update(self, final: Result | None) -> Document:
        """`seconds` and `marks` hold only what is new; all else is whole."""
        status, plan = await self._commands.status(), self._supervisor.plan
        result = final.model_dump(mode="json") if final else status["result"]
        marks = self._marks.take(self._supervisor.pool.now())[-_MOST_MARKS:]
        routers = [
            {
                "name": name,
                "state": router["state"],
                "position": router.get("position") or plan.routers[plan.ids[name]].position,
                "gauges": list(self._gauges(plan.ids[name])),
            }
            for name, router in status["routers"].items()
        ]
        return {
            "name": status["name"],
            "time_s": final.duration_s if final else status["time_s"],
            "ended": final is not None,
            "out": status["out"],
            "result": {key: result[key] for key in _OF_THE_RESULT},
            "real_traffic": _real_traffic(result),
            "routers": routers,
            "wired": bool(plan.links),
            "links": status["links"],
            "ports": list(self._ports()),
            "seconds": self._new_seconds(),
            "marks": [{"at_s": mark.at / SECOND, "what": mark.what} for mark in marks],
        }

    def _gauges(self, router: int) -> Iterator[Document]:
        for each in self._supervisor.metrics.readings(router):
            yield {"name": each.name, "about": each.about, "peer": self._name(each.peer), "value": each.value}

    def _name(self, peer: int | None) -> str | None:
        return None if peer is None or peer < 0 else self._supervisor.plan.names[peer]

    def _ports(self) -> Iterator[Document]:
        pool, metrics, earlier = self._supervisor.pool, self._supervisor.metrics, self._earlier
        counted = {
            ends: _Counted(
                pool.slot_of[ends[0]].reported_until, port.data_bytes, port.data_bytes + port.message_bytes
            )
            for ends, port in metrics.ports.items()
        }
        earlier.append((pool.now(), counted))
        while len(earlier) > 2 and earlier[1][0] <= earlier[-1][0] - _USE_WINDOW:
            earlier.popleft()
        for ends, now in counted.items():
            before = earlier[0][1].get(ends, now)
            span = (now.time - before.time) / SECOND
            bits = 8 * (now.all_bytes - before.all_bytes) / span if span else None
            rate = metrics.rate(*ends)
            yield {
                "router": self._name(ends[0]),
                "peer": self._name(ends[1]),
                "bps": None if bits is None else round(bits),
                "use": round(bits / rate, 4) if rate and bits is not None else None,
                "has_data": now.data_bytes > before.data_bytes,
                "queued": metrics.ports[ends].queued,
            }

    def _new_seconds(self) -> list[Row]:
        """Only whole ones that every worker has reported: part of a second would look like an outage."""
        totals = self._supervisor.totals
        known = min(self._supervisor.pool.reported_until, totals.end or 2**63) // SECOND
        known = min(known, len(totals.timeline))
        first, self._next_second = max(self._next_second, known - _PAST_SECONDS), known
        return [totals.timeline.row(second) for second in range(first, known)]
