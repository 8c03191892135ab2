"""Counts what becomes of packets in one worker, and hands the counts on as reports."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from math import log
from typing import Any, NamedTuple

from routerd.event_queue import EventQueue
from routerd.router.messages import BadMessage
from routerd.router.packet import Drop, Frame, Packet
from routerd.router.port import PortCounters
from routerd.world.drop_log import NO_FAULT, DropGroup, DropLog

PROBE = -1
"""The flow number of ping and trace packets, which are counted nowhere. Real flows have lower ones."""

BUCKETS_PER_E = 200
"""Delays are kept in buckets that are 0.5% wide."""

_EMPTIED = Drop.LINK_DOWN, Drop.ROUTER_DOWN


@dataclass(slots=True)
class Counts:
    """Of one flow at one router, or a sum of such. Times are nanoseconds."""

    sent: int = 0
    delivered: int = 0
    hops: int = 0
    looped: int = 0
    reordered: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    delays: dict[int, list[int]] = field(default_factory=dict)
    """For each bucket, how many delays fell in it and their sum."""
    longest_delay: int = 0
    lag: int = 0
    """Live: the part of all these delays that the host added by being late."""
    lags: dict[int, int] = field(default_factory=dict)
    """How many packets lagged by each whole number of milliseconds above 0."""
    first_delivery: int = 0
    newest_from: dict[int, int] = field(default_factory=dict)
    """For each source, when the youngest of its delivered packets was sent."""


class PortReport(NamedTuple):
    router: int
    peer: int
    data_bytes: int
    header_bytes: int
    message_bytes: int
    messages: dict[str, int]
    queued: int


class Rejection(NamedTuple):
    """Of the control messages of one kind: how many were refused on arrival, and the first of them."""

    kind: str
    number: int
    time: int
    router: int
    neighbour: int
    why: str


class Report(NamedTuple):
    """What happened since the last one. A report never spans a whole second, the warm-up's end or a fault."""

    start: int
    end: int
    changed_at: int
    """The time of the last fault or repair."""
    cells: list[tuple[int, int, bool, Counts]]
    """Router, flow, whether the packets were sent after the warm-up, and counts."""
    ports: list[PortReport]
    drops: list[DropGroup]
    rejections: list[Rejection]
    dropped_messages: int
    rejected: dict[int, int]
    """For each router, the datagrams and messages that it refused."""
    refused: list[tuple[int, str, int]]
    """Router, reason, and how many of its host's packets were not let into the network."""
    extra_capacity: float = 0.0
    """The bits that links could carry beyond the file's rates, or short of them, because of faults."""


class Tally:
    def __init__(self, clock: EventQueue, warmup: int, drop_log: DropLog) -> None:
        self.real_time: Callable[[], int] | None = None
        self.on_probe: Callable[[Packet, Drop | None], object] = lambda packet, drop: None
        self.on_real: Callable[[Packet], object] = lambda packet: None
        self.changed_at = NO_FAULT
        self.start = clock.now
        self._clock = clock
        self._warmup = warmup
        self._cells: dict[tuple[int, int, bool], Counts] = {}
        self._drop_log = drop_log
        self._dropped_messages = 0
        self._rejections: dict[str, Rejection] = {}
        self._newest: dict[tuple[int, int, int], int] = {}
        self._rejected: dict[int, int] = {}
        self._refused: Counter[tuple[int, str]] = Counter()

    def sent(self, packet: Packet) -> None:
        self._cell(packet._source, packet).sent += 1

    def delivered(self, packet: Packet, handed_over: bool = False) -> None:
        """A real packet counts only once it was handed over to its host."""
        if packet._flow <= PROBE and not handed_over:
            if packet._flow == PROBE:
                self.on_probe(packet, None)
            else:
                self.on_real(packet)
            return
        cell, born, now = self._finish(packet._destination, packet), packet._born, self._clock.now
        if not cell.delivered:
            cell.first_delivery = now
        cell.delivered += 1
        if self.real_time:
            scheduled, now = now, self.real_time()
            lag = packet._lag + now - scheduled
            cell.lag += lag
            if milliseconds := lag // 1_000_000:
                cell.lags[milliseconds] = cell.lags.get(milliseconds, 0) + 1
        delay = now - born
        index = int(log(delay + 1) * BUCKETS_PER_E)
        if bucket := cell.delays.get(index):
            bucket[0] += 1
            bucket[1] += delay
        else:
            cell.delays[index] = [1, delay]
        if delay > cell.longest_delay:
            cell.longest_delay = delay
        pair = packet._flow, packet._source, packet._destination
        if born < self._newest.get(pair, 0):
            cell.reordered += 1
        else:
            self._newest[pair] = cell.newest_from[packet._source] = born

    def dropped(self, router: int, frame: Frame, reason: Drop, fault_at: int | None = None) -> None:
        if not isinstance(frame, Packet):
            self._dropped_messages += 1
            return
        if frame._flow == PROBE:
            self.on_probe(frame, reason)
            return
        cell = self._finish(router, frame)
        cell.dropped[reason] = cell.dropped.get(reason, 0) + 1
        if reason in _EMPTIED and fault_at is None and self._clock.now - self.changed_at <= 1:
            fault_at = self.changed_at  # a crash or a loss of carrier empties queues
        self._drop_log.add(frame, reason, self._clock.now, self.changed_at, fault_at)

    def rejected(self, router: int, neighbour: int, why: BadMessage) -> None:
        self.stray(router)
        first = self._rejections.get(why.kind) or Rejection(
            why.kind, 0, self._clock.now, router, neighbour, str(why)[:300] or "its handler raised BadMessage"
        )
        self._rejections[why.kind] = first._replace(number=first.number + 1)

    def stray(self, router: int) -> None:
        """A datagram that no member sent, or that is damaged."""
        self._rejected[router] = self._rejected.get(router, 0) + 1

    def refused(self, router: int, reason: str) -> None:
        self._refused[router, reason] += 1

    def take(self, ports: list[PortReport]) -> Report:
        report = Report(
            start=self.start,
            end=self._clock.now,
            changed_at=self.changed_at,
            cells=[(*key, counts) for key, counts in self._cells.items()],
            ports=ports,
            drops=self._drop_log.take(),
            rejections=list(self._rejections.values()),
            dropped_messages=self._dropped_messages,
            rejected=self._rejected,
            refused=[(*key, number) for key, number in self._refused.items()],
        )
        self.start, self._dropped_messages = self._clock.now, 0
        self._cells, self._rejections, self._rejected, self._refused = {}, {}, {}, Counter()
        return report

    def _cell(self, router: int, packet: Packet) -> Counts:
        key = router, packet._flow, packet._born >= self._warmup
        cell = self._cells.get(key)
        if cell is None:
            cell = self._cells[key] = Counts()
        return cell

    def _finish(self, router: int, packet: Packet) -> Counts:
        cell, trail = self._cell(router, packet), packet._trail
        cell.hops += len(trail) - 1
        if len(set(trail)) < len(trail):
            cell.looped += 1
        return cell


def take_port(router: int, peer: int, counters: PortCounters, queued: int) -> PortReport:
    report = PortReport(
        router,
        peer,
        counters.data_bytes,
        counters.header_bytes,
        counters.message_bytes,
        counters.messages,
        queued,
    )
    counters.data_bytes = counters.header_bytes = counters.message_bytes = 0
    counters.messages = {}
    return report


def report_to_plain(report: Report) -> Any:
    cells = [(*key, [getattr(counts, name) for name in Counts.__slots__]) for *key, counts in report.cells]
    return report._replace(cells=cells)  # type: ignore[arg-type]


def report_from_plain(fields: Any) -> Report:
    start, end, changed_at, cells, ports, drops, rejections, *rest = fields
    return Report(
        start,
        end,
        changed_at,
        [(router, flow, measured, Counts(*counts)) for router, flow, measured, counts in cells],
        list(map(PortReport._make, ports)),
        list(map(DropGroup._make, drops)),
        list(map(Rejection._make, rejections)),
        *rest,
    )
