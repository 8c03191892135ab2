"""Turns snapshots into the updates for one open page. In the browser, page/network.js takes them in."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from routerd.observe.snapshot import EventTime, Overview, RouterState, Snapshot
from routerd.observe.timeline import Row
from routerd.watch.documents import Document, link_documents, rounded_position

_USE_WINDOW_S = 2.0
_MOST_EVENT_TIMES = 500
_MOST_REAL_FLOWS = 12


class _BytesSent(NamedTuple):
    """By a port, up to the time that its router has counted until."""

    until_s: float
    data: int
    total: int


class PageFeed:
    def __init__(self, out: Path | None) -> None:
        """`out` is where the run is saved."""
        self._out = out
        self._event_times_sent = 0
        self._next_second = 0
        self._earlier: deque[tuple[float, dict[tuple[str, str | None], _BytesSent]]] = deque()

    def update(self, snapshot: Snapshot) -> Document:
        """`seconds` and `event_times` hold only what is new; all else is whole."""
        return {
            "name": snapshot.name,
            "time_s": snapshot.overview.duration_s if snapshot.ended else round(snapshot.time_s, 3),
            "ended": snapshot.ended,
            "out": self._out and str(self._out),
            "result": _figures(snapshot.overview),
            "real_traffic": _real_traffic(snapshot.overview),
            "routers": [_router(name, router) for name, router in snapshot.routers.items()],
            "wired": bool(snapshot.links),
            "links": link_documents(snapshot),
            "ports": list(self._ports(snapshot)),
            "seconds": self._new_seconds(snapshot),
            "event_times": [{"at_s": e.at_s, "what": e.what} for e in self._new_event_times(snapshot)],
        }

    def _ports(self, snapshot: Snapshot) -> Iterator[Document]:
        sent = {
            (port.router, port.peer): _BytesSent(
                snapshot.routers[port.router].counted_until_s,
                port.data_bytes,
                port.data_bytes + port.message_bytes,
            )
            for port in snapshot.ports
        }
        earlier = self._earlier
        earlier.append((snapshot.time_s, sent))
        while len(earlier) > 2 and earlier[1][0] <= snapshot.time_s - _USE_WINDOW_S:
            earlier.popleft()
        for port, (ends, now) in zip(snapshot.ports, sent.items(), strict=True):
            before = earlier[0][1].get(ends, now)
            span = now.until_s - before.until_s
            bps = 8 * (now.total - before.total) / span if span else None
            yield {
                "router": port.router,
                "peer": port.peer,
                "bps": None if bps is None else round(bps),
                "use": round(bps / port.rate_bps, 4) if port.rate_bps and bps is not None else None,
                "has_data": now.data > before.data,
                "queued": port.queued,
            }

    def _new_seconds(self, snapshot: Snapshot) -> list[Row]:
        new = [row for row in snapshot.timeline if (row["time_s"] or 0) >= self._next_second]
        if new:
            self._next_second = int(new[-1]["time_s"] or 0) + 1
        return new

    def _new_event_times(self, snapshot: Snapshot) -> list[EventTime]:
        new = snapshot.event_times[self._event_times_sent :]
        self._event_times_sent = len(snapshot.event_times)
        return new[-_MOST_EVENT_TIMES:]


def _router(name: str, router: RouterState) -> Document:
    gauges = [
        {"name": e.name, "about": e.about, "peer": e.peer, "value": e.value} for e in router.instruments
    ]
    return {"name": name, "state": router.state, "position": rounded_position(router), "gauges": gauges}


def _figures(overview: Overview) -> Document:
    return {
        "protocol": overview.protocol,
        "scheduler": overview.scheduler,
        "duration_s": overview.duration_s,
        "warmup_s": overview.warmup_s,
        "problems": overview.problems,
        "packets": overview.packets.model_dump(mode="json"),
        "delay_ms": overview.delay_ms.model_dump(mode="json"),
    }


def _real_traffic(overview: Overview) -> Document | None:
    if not overview.real_traffic:
        return None
    flows = overview.real_flows
    busiest = sorted(flows, key=lambda name: -flows[name].packets.sent)[:_MOST_REAL_FLOWS]
    shown = [{"name": name, **flows[name].model_dump(mode="json")} for name in sorted(busiest)]
    return {"flows": shown, "more": len(flows) - len(shown), "refused": overview.real_traffic.refused}
