"""Counts what becomes of packets in one worker, and hands the counts on as reports."""

from collections import Counter
from collections.abc import Callable
from math import log

from routerd.event_queue import EventQueue
from routerd.router.messages import BadMessage
from routerd.router.packet import Drop, Packet
from routerd.router.port_counts import PortCounts
from routerd.world.drop_log import NO_FAULT, Cause, DropLog
from routerd.world.report import Counts, Journey, Rejection, Report

BUCKETS_PER_E = 200
"""Delays are kept in buckets that are 0.5% wide."""

_EMPTIED = Drop.LINK_DOWN, Drop.ROUTER_DOWN
_CUT_SHORT = (*_EMPTIED, Drop.NO_ROUTE)
"""Such a packet tells nothing of the way that its pair takes."""


class Tally:
    def __init__(
        self, clock: EventQueue, warmup: int, drop_log: DropLog, real_time: Callable[[], int] | None
    ) -> None:
        self._real_time = real_time
        self.changed_at = NO_FAULT
        self.start = clock.now
        self.notes_journeys = True
        """They serve only to judge faults, so a run that can have none does without."""
        self._journeys: dict[tuple[int, ...], int] = {}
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

    def delivered(self, packet: Packet) -> None:
        cell, born, now = self._finish(packet._destination, packet), packet._born, self._clock.now
        if self.notes_journeys:
            self._note_journey(packet)
        if not cell.delivered:
            cell.first_delivery = now
        cell.delivered += 1
        if self._real_time:
            scheduled, now = now, self._real_time()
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

    def dropped(
        self, router: int, packet: Packet, reason: Drop, fault_at: int | None, peer: int | None
    ) -> None:
        cell = self._finish(router, packet)
        if self.notes_journeys and reason not in _CUT_SHORT:
            self._note_journey(packet, *(() if peer is None else (peer,)))
        cell.dropped[reason] = cell.dropped.get(reason, 0) + 1
        if reason in _EMPTIED and fault_at is None and self._clock.now - self.changed_at <= 1:
            fault_at = self.changed_at  # a crash or a loss of carrier empties queues
        cause = Cause(reason.value, router, peer) if reason == Drop.QUEUE else Cause(reason.value)
        self._drop_log.add(packet, cause, self._clock.now, self.changed_at, fault_at)

    def dropped_message(self) -> None:
        self._dropped_messages += 1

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

    def take(self, ports: list[tuple[int, int, PortCounts]]) -> Report:
        report = Report(
            start=self.start,
            end=self._clock.now,
            changed_at=self.changed_at,
            cells=[(*key, counts) for key, counts in self._cells.items()],
            ports=ports,
            drops=self._drop_log.take(),
            journeys=[Journey(key[0], key[1], key[2:], number) for key, number in self._journeys.items()],
            rejections=list(self._rejections.values()),
            dropped_messages=self._dropped_messages,
            rejected=self._rejected,
            refused=[(*key, number) for key, number in self._refused.items()],
        )
        self.start, self._dropped_messages = self._clock.now, 0
        self._cells, self._rejections, self._rejected, self._refused = {}, {}, {}, Counter()
        self._journeys = {}
        return report

    def _note_journey(self, packet: Packet, *bound_for: int) -> None:
        key = packet._flow, packet._destination, *packet._trail, *bound_for
        self._journeys[key] = self._journeys.get(key, 0) + 1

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
