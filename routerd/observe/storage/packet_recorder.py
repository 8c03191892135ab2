"""An observer that writes a row for each router that a packet visits, and for each control message."""

import json
from collections.abc import Callable
from typing import Any

from routerd.observe.storage.csv_buffer import CsvBuffer, cell
from routerd.observe.storage.csv_text import inert
from routerd.observe.storage.record_options import Selection
from routerd.router.interfaces.observer import Observer
from routerd.router.packet import ControlFrame, Drop, Frame, Packet
from routerd.support.event_queue import NEVER
from routerd.topology.plan.flow_numbers import FlowKind
from routerd.topology.plan.plan import Plan

COLUMNS = {
    "packets": (
        *("id", "flow", "from", "to", "size", "born_s", "hop", "router", "next_hop"),
        *("arrived_s", "left_s", "wait_ms", "fate"),
    ),
    "messages": ("kind", "router", "next_hop", "size", "sent_s", "left_s", "wait_ms", "fate", "fields"),
}

_ROWS_AT_A_TIME = 5000
_NOT_YET = -1


class _Visit:
    __slots__ = ("arrived", "frame", "hop", "left", "next_hop", "router", "size")

    frame: Frame
    router: int
    arrived: int
    size: int
    hop: int
    next_hop: int | None
    left: int


class Recorder(Observer):
    def __init__(self, plan: Plan, selection: Selection, write: Callable[[str, str], None]) -> None:
        """`write` takes a kind and more of its CSV."""
        self._plan = plan
        self._names = [cell(inert(name)) for name in plan.names]
        self._start, self._stop = selection.start, min(selection.stop, NEVER)
        self._routers, self._flows = set(selection.routers), set(selection.flows)
        self._probe = plan.flow_table.probe
        self._write = write
        self._serials = [0] * len(plan.names)
        self._visits: dict[tuple[Frame, int], _Visit] = {}
        self._newest: _Visit | None = None  # not in `_visits` yet, as most are over before the next begins
        self._leaving: _Visit | None = None  # the link may still drop it, in this same instant
        self._packets = CsvBuffer() if "packets" in selection.kinds else None
        self._messages = CsvBuffer() if "messages" in selection.kinds else None
        self._flow_names: dict[int, bytes] = {}

    def take_over(self, since: int) -> None:
        """From a worker that died, which numbered fewer packets than microseconds have passed."""
        self._serials = [since // 1000] * len(self._names)

    def sent(self, time: int, router: int, frame: Frame) -> None:
        if isinstance(frame, Packet):
            packet, serial = frame, self._serials[router]
            packet.inner_id, self._serials[router] = serial * len(self._names) + router, serial + 1
        self._open(time, router, frame)

    def arrived(self, time: int, router: int, peer: int, frame: Frame) -> None:
        if isinstance(frame, Packet) and (visit := self._open(time, router, frame)) is not None:
            visit.hop += 1  # its trail does not have this router yet

    def queued(self, time: int, router: int, peer: int | None, frame: Frame) -> None:
        if (visit := self._visit(time, router, frame)) is not None:
            visit.next_hop, visit.size = peer, frame.inner_size

    def transmitted(self, time: int, router: int, peer: int | None, frame: Frame) -> None:
        self._let_go()
        if (visit := self._visit(time, router, frame)) is not None:
            visit.next_hop, visit.size, visit.left = peer, frame.inner_size, time
            self._leaving = self._forget(visit)

    def delivered(self, time: int, router: int, packet: Packet) -> None:
        if (visit := self._find(router, packet)) is not None:
            self._close(self._forget(visit), time, b"delivered")

    def dropped(self, time: int, router: int, frame: Frame, reason: Drop) -> None:
        visit = self._leaving
        if visit is not None and visit.frame is frame and visit.router == router and visit.left == time:
            self._leaving = None
            self._close(visit, time, reason.encode())
        elif (visit := self._visit(time, router, frame)) is not None:
            if isinstance(frame, Packet) and frame.inner_trail[-1] != router:
                visit.hop += 1  # it was cut off on its way here
            self._close(self._forget(visit), time, reason.encode())

    def flush(self) -> None:
        self._let_go()
        for kind, rows in ("packets", self._packets), ("messages", self._messages):
            if rows is not None and rows.rows:
                self._write(kind, rows.take())

    def finish(self) -> None:
        self._let_go()
        self._file_newest()
        for visit in self._visits.values():
            self._close(visit, _NOT_YET, b"in_flight")
        self._visits.clear()
        self.flush()

    def _find(self, router: int, frame: Frame) -> _Visit | None:
        if (visit := self._newest) is not None and visit.frame is frame and visit.router == router:
            return visit
        return self._visits.get((frame, router))

    def _forget(self, visit: _Visit) -> _Visit:
        if visit is self._newest:
            self._newest = None
        else:
            del self._visits[visit.frame, visit.router]
        return visit

    def _file_newest(self) -> None:
        if (visit := self._newest) is not None:
            self._visits[visit.frame, visit.router], self._newest = visit, None

    def _visit(self, time: int, router: int, frame: Frame) -> _Visit | None:
        """A packet has none yet if it never got in, or if a radio tries it anew."""
        found = self._find(router, frame)
        return self._open(time, router, frame) if found is None and isinstance(frame, Packet) else found

    def _open(self, time: int, router: int, frame: Frame) -> _Visit | None:
        if self._routers and router not in self._routers:
            return None
        hop = 0
        if isinstance(frame, Packet):
            packet = frame
            is_wanted = packet.inner_flow in self._flows if self._flows else packet.inner_flow != self._probe
            if not is_wanted or self._packets is None:
                return None
            hop = len(packet.inner_trail) - 1
        elif self._messages is None:
            return None
        self._file_newest()
        visit = self._newest = _Visit.__new__(_Visit)
        visit.frame, visit.router, visit.arrived, visit.size = frame, router, time, frame.inner_size
        visit.hop, visit.next_hop, visit.left = hop, None, _NOT_YET
        return visit

    def _let_go(self) -> None:
        if (visit := self._leaving) is not None:
            self._leaving = None
            self._close(visit, visit.left, b"forwarded" if isinstance(visit.frame, Packet) else b"sent")

    def _close(self, visit: _Visit, end: int, fate: bytes) -> None:
        if not self._start <= visit.arrived < self._stop:
            return
        frame = visit.frame
        if isinstance(frame, Packet):
            assert self._packets is not None
            kind, rows = "packets", self._packets
            self._add_packet(rows, frame, visit, end, fate)
        else:
            assert self._messages is not None
            kind, rows = "messages", self._messages
            self._add_message(rows, frame, visit, end, fate)
        rows.end_row()
        if rows.rows >= _ROWS_AT_A_TIME:
            self._write(kind, rows.take())

    def _add_packet(self, row: CsvBuffer, packet: Packet, visit: _Visit, end: int, fate: bytes) -> None:
        row.number(packet.inner_id)
        row.text(self._flow_names.get(packet.inner_flow) or self._name_flow(packet.inner_flow))
        row.text(self._name(packet.inner_source))
        row.text(self._name(packet.inner_destination))
        row.number(visit.size)
        row.seconds(packet.inner_born)
        row.number(visit.hop)
        self._add_routers(row, visit)
        self._add_times(row, visit, end)
        row.text(fate)

    def _add_message(self, row: CsvBuffer, frame: ControlFrame, visit: _Visit, end: int, fate: bytes) -> None:
        row.text(cell(frame.inner_kind))
        self._add_routers(row, visit)
        row.number(visit.size)
        self._add_times(row, visit, end)
        row.text(fate)
        row.text(cell(_JSON.encode(_with_names(frame.inner_message))))

    def _add_routers(self, row: CsvBuffer, visit: _Visit) -> None:
        row.text(self._name(visit.router))
        row.text(b"" if visit.next_hop is None else self._name(visit.next_hop))

    def _add_times(self, row: CsvBuffer, visit: _Visit, end: int) -> None:
        row.seconds(visit.arrived)
        if visit.left == _NOT_YET:
            row.text(b"")
        else:
            row.seconds(visit.left)
        if end == _NOT_YET:
            row.text(b"")
        else:
            row.milliseconds(end - visit.arrived)

    def _name(self, router: int) -> bytes:
        return self._names[router]

    def _name_flow(self, number: int) -> bytes:
        table = self._plan.flow_table
        is_host = table.kind(number) == FlowKind.HOST
        name = table.name(table.host_flow(number)) if is_host else self._plan.flows[number].name
        return self._flow_names.setdefault(number, cell(inert(name)))


def _with_names(value: Any) -> Any:
    if hasattr(value, "_fields"):
        return dict(zip(value._fields, map(_with_names, value), strict=True))
    if isinstance(value, dict):
        return {str(key): _with_names(each) for key, each in value.items()}
    return list(map(_with_names, value)) if isinstance(value, tuple | list) else value


def _plain(value: Any) -> object:
    """Bytes, and numpy's scalars."""
    return value.item() if hasattr(value, "item") else bytes(value).hex()


_JSON = json.JSONEncoder(separators=(",", ":"), default=_plain)
