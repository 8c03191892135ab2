"""Counts what becomes of packets in one worker, and hands the counts on as reports."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from routerd.router.messages.shapes import BadMessage
from routerd.router.packet import CE, Drop, Packet
from routerd.router.port_counts import PortCounts
from routerd.support.event_queue import EventQueue
from routerd.world.packet_log import DELIVERED, NO_FAULT, PacketLog
from routerd.world.report import Counts, PairCounts, Rejection, Report

BUCKETS_PER_E = 200
"""Delays are kept in buckets that are 0.5% wide."""
_BUCKETS_PER_E = BUCKETS_PER_E  # compiled, a C number, which other modules cannot import

_ROUTERS = 10_007  # more than there can be, and odd, so that the numbers of pairs spread well in a dict
_MOST_DELAY = 2**60  # a sum that passes this is put aside, as it must fit in 64 bits
_EMPTIED = Drop.LINK_DOWN, Drop.ROUTER_DOWN


def _pair_number(flow: int, source: int, destination: int) -> int:
    return (flow * _ROUTERS + source) * _ROUTERS + destination


def _has_looped(trail: list[int]) -> bool:
    """A bit for each router rules out nearly all trails, without the cost of a set."""
    seen = 0
    for router in trail:
        bit = 1
        bit <<= router & 63
        if seen & bit:
            return len(set(trail)) < len(trail)
        seen |= bit
    return False


def _has_circled(trail: list[int]) -> bool:
    return len(set(pairwise(trail))) < len(trail) - 1


class _Last:
    """Of a pair's delivered packets: when the youngest was sent, and the last delay."""

    __slots__ = ("born", "delay", "delay_in_warmup")

    def __init__(self) -> None:
        self.born, self.delay, self.delay_in_warmup = 0, -1, -1


class _Bucket:
    __slots__ = ("number", "total")

    def __init__(self) -> None:
        self.number = self.total = 0


class _Tally:
    """A pair's `PairCounts` in the making, with its part of the destination's `Counts`."""

    __slots__ = (
        "buckets", "cell", "delay", "delay_changes", "delivered", "delivered_bytes", "destination", "dropped",
        "flow", "hops", "is_taken", "last", "longest_delay", "looped", "measured", "reordered", "sent", "source",
        "successions",
    )  # fmt: skip

    # From the first delivery:
    cell: Counts
    buckets: dict[int, _Bucket]
    last: _Last

    def __init__(self, packet: Packet, measured: bool) -> None:
        self.flow, self.source, self.destination = (
            packet.inner_flow,
            packet.inner_source,
            packet.inner_destination,
        )
        self.measured = measured
        self.sent = self.delivered = self.dropped = self.delivered_bytes = self.hops = self.longest_delay = 0
        self.delay = self.delay_changes = self.successions = self.looped = self.reordered = 0
        self.is_taken = False


class PacketCounter:
    def __init__(
        self,
        clock: EventQueue,
        warmup: int,
        blame: Callable[[list[int], int, Drop, int | None], tuple[str, int]],
        real_time: Callable[[], int] | None,
        busy_until: Callable[[], int],
    ) -> None:
        """Live, a wait for the router's own code, until `busy_until`, is no lateness of the host's."""
        self._real_time, self._busy_until = real_time, busy_until
        self._blame = blame
        self.changed_at = NO_FAULT
        """The time of the last fault or repair."""
        self.start = clock.now
        self.log: PacketLog | None = PacketLog(clock.now)
        """It serves to judge faults, so a run that can have none does without."""
        self._clock = clock
        self._warmup = warmup
        self._cells: dict[tuple[int, int, bool], Counts] = {}
        self._dropped_messages = 0
        self._rejections: dict[str, Rejection] = {}
        self._pairs: dict[int, _Tally] = {}
        self._buckets: dict[tuple[int, bool], tuple[Counts, dict[int, _Bucket]]] = {}
        """By flow and phase, with the cell that is to get them."""
        self._delay = 0
        """The sum of those in `_pairs`."""
        self._closed: list[tuple[int, int, int, bool, PairCounts]] = []
        self._link_drops: Counter[tuple[int, int]] = Counter()
        self._last: dict[int, _Last] = {}
        self._rejected: dict[int, int] = {}
        self._refused: Counter[tuple[int, str]] = Counter()

    def sent(self, packet: Packet) -> None:
        packet.inner_tally = pair = self._tally_of(packet)
        pair.sent += 1
        if self.log is not None:
            self.log.sent(packet)

    def delivered(self, packet: Packet, is_overtaken: bool | None = None) -> None:
        """Order is judged within the pair, unless the endpoint does that for a connection."""
        born, now, trail = packet.inner_born, self._clock.now, packet.inner_trail
        measured = born >= self._warmup
        pair = packet.inner_tally
        if pair is None or pair.is_taken:
            pair = self._tally_of(packet)
        if not pair.delivered:
            self._first_delivery(pair)
        if len(trail) > 3 and _has_looped(trail):
            pair.looped += 1
            pair.cell.circled += _has_circled(trail)
        if packet.inner_ecn == CE:
            pair.cell.marked += 1
        lag = 0
        if self._real_time:
            scheduled, now, cell = max(now, self._busy_until()), self._real_time(), pair.cell
            lag = packet.inner_lag + now - scheduled
            cell.lag += lag
            if milliseconds := lag // 1_000_000:
                cell.lags[milliseconds] = cell.lags.get(milliseconds, 0) + 1
        if self.log is not None:
            self.log.ended(packet, trail, DELIVERED, NO_FAULT, now, lag)
        delay = now - born
        index = int(math.log(delay + 1 if delay > 0 else 1) * _BUCKETS_PER_E)
        if (bucket := pair.buckets.get(index)) is None:
            bucket = pair.buckets[index] = _Bucket()
        bucket.number += 1
        bucket.total += delay
        pair.delivered += 1
        pair.delivered_bytes += packet.inner_size - packet.inner_header_size
        pair.hops += len(trail) - 1
        pair.delay += delay
        if delay > pair.longest_delay:
            pair.longest_delay = delay
        last = pair.last
        if born >= last.born:
            last.born = born
        elif is_overtaken is None:
            is_overtaken = True
        if is_overtaken:
            pair.reordered += 1
        if measured:
            before, last.delay = last.delay, delay
        else:
            before, last.delay_in_warmup = last.delay_in_warmup, delay
        if before >= 0:
            pair.delay_changes += delay - before if delay > before else before - delay
            pair.successions += 1
        self._delay += delay
        if self._delay > _MOST_DELAY:
            self._close_tallies()

    def dropped(
        self, router: int, packet: Packet, reason: Drop, fault_at: int | None, link: tuple[int, int] | None
    ) -> None:
        trail, pair = packet.inner_trail, self._tally_of(packet)
        pair.dropped += 1
        cell = self._cell(router, packet.inner_flow, pair.measured)
        cell.dropped[reason] = cell.dropped.get(reason, 0) + 1
        cell.hops += len(trail) - 1
        if _has_looped(trail):
            cell.looped += 1
            cell.circled += _has_circled(trail)
        if link:
            self._link_drops[link] += 1
        if self.log is not None:
            way = [*trail, link[1]] if link else trail
            self._log_drop(self.log, packet, way, Drop.QUEUE if reason is Drop.AQM else reason, fault_at)

    def _log_drop(
        self, log: PacketLog, packet: Packet, way: list[int], reason: Drop, fault_at: int | None
    ) -> None:
        now = self._clock.now
        if fault_at is None and reason in _EMPTIED and now - self.changed_at <= 1:
            fault_at = self.changed_at  # a crash or a loss of carrier empties queues
        why, blamed = self._blame(way, packet.inner_destination, reason, fault_at)
        log.ended(packet, way, why, blamed, self._real_time() if self._real_time else now, 0)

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
        self._close_tallies()
        report = Report(
            start=self.start,
            end=self._clock.now,
            cells=[(*key, counts) for key, counts in self._cells.items()],
            pairs=self._closed,
            ports=ports,
            link_drops=[(*link, number) for link, number in self._link_drops.items()],
            log=[] if self.log is None else self.log.take(self._clock.now),
            rejections=list(self._rejections.values()),
            dropped_messages=self._dropped_messages,
            rejected=self._rejected,
            refused=[(*key, number) for key, number in self._refused.items()],
        )
        self.start, self._dropped_messages = self._clock.now, 0
        self._cells, self._rejections, self._rejected, self._refused = {}, {}, {}, Counter()
        self._closed, self._link_drops = [], Counter()
        return report

    def _tally_of(self, packet: Packet) -> _Tally:
        measured = packet.inner_born >= self._warmup
        key = 2 * _pair_number(packet.inner_flow, packet.inner_source, packet.inner_destination) + measured
        if (pair := self._pairs.get(key)) is None:
            pair = self._pairs[key] = _Tally(packet, measured)
        return pair

    def _first_delivery(self, pair: _Tally) -> None:
        """Of this pair in this report."""
        pair.cell = self._cell(pair.destination, pair.flow, pair.measured)
        pair.buckets = self._buckets.setdefault((pair.flow, pair.measured), (pair.cell, {}))[1]
        number = _pair_number(pair.flow, pair.source, pair.destination)
        pair.last = self._last.get(number) or self._last.setdefault(number, _Last())

    def _cell(self, router: int, flow: int, measured: bool) -> Counts:
        key = router, flow, measured
        return self._cells.get(key) or self._cells.setdefault(key, Counts())

    def _close_tallies(self) -> None:
        """It also completes the cells with what was counted only for pairs and flows."""
        for cell, buckets in self._buckets.values():
            for index, bucket in buckets.items():
                sums = cell.delays.setdefault(index, [0, 0])
                sums[0] += bucket.number
                sums[1] += bucket.total
        for pair in self._pairs.values():
            counts = PairCounts(
                pair.sent, pair.delivered, pair.dropped, pair.delivered_bytes, pair.hops, pair.delay,
                pair.longest_delay, pair.delay_changes, pair.successions,
            )  # fmt: skip
            pair.is_taken = True
            self._closed.append((pair.flow, pair.source, pair.destination, pair.measured, counts))
            if pair.sent:
                self._cell(pair.source, pair.flow, pair.measured).sent += pair.sent
            if pair.delivered:
                cell = pair.cell
                cell.delivered += pair.delivered
                cell.hops += pair.hops
                cell.delivered_bytes += pair.delivered_bytes
                cell.delay_changes += pair.delay_changes
                cell.successions += pair.successions
                if pair.looped or pair.reordered:
                    cell.looped += pair.looped
                    cell.reordered += pair.reordered
                if pair.longest_delay > cell.longest_delay:
                    cell.longest_delay = pair.longest_delay
        self._pairs, self._buckets, self._delay = {}, {}, 0
