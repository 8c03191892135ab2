"""The sending end of a connection, after Linux's: RACK and tail loss probes, PRR, and undo. It never gives up."""

from enum import Enum, auto

from routerd.router.interfaces.congestion import CongestionControl
from routerd.support.event_queue import NEVER
from routerd.support.units import SECOND
from routerd.topology.plan.tcp_packets import SYN_BYTES
from routerd.topology.schema.traffic import TCP_HEADER_BYTES
from routerd.world.report import Timeout
from routerd.world.tcp.end import End, Host, TcpFlow
from routerd.world.tcp.recovery import Recovery
from routerd.world.tcp.round_trip import RoundTrip, backed_off
from routerd.world.tcp.scoreboard import Scoreboard
from routerd.world.tcp.segment import ACK, DATA, LAST, SYN, SYN_ACK, Segment
from routerd.world.tcp.small_queues import Share, SmallQueues

_PROBE_MARGIN = SECOND // 500
_TIMESTAMP_TICK = SECOND // 1000
_LONGEST_GAP = 1e18  # times must fit in 64 bits
_SLOW_START_PACE, _USUAL_PACE = 2.0, 1.2  # windows in a round trip, as in Linux


class State(Enum):
    SYN_SENT = auto()
    OPEN = auto()
    AFTER_MARK = auto()
    FAST_RECOVERY = auto()
    AFTER_TIMEOUT = auto()
    CLOSED = auto()


# A member is slow to look up on its class.
SYN_SENT, OPEN, AFTER_MARK, FAST_RECOVERY, AFTER_TIMEOUT, CLOSED = State


class Sender(End):
    """Its controller sees it as a `Connection`."""

    __slots__ = (
        "_control", "_full_until", "_held_until", "_marks", "_newest_ack", "_opened_at", "_paced_until",
        "_probe_at", "_quiet_since", "_recovered_at", "_recovery", "_reorder_at", "_resent_by_probe",
        "_round", "_round_end", "_round_trip", "_segments", "_send_at", "_share", "_timeout_at", "_timeouts",
        "congestion_events", "hears_at", "host_delay", "redraw_at", "scoreboard", "size", "state",
    )  # fmt: skip

    _round_trip: RoundTrip
    scoreboard: Scoreboard
    _control: CongestionControl

    def __init__(
        self,
        host: Host,
        flow: TcpFlow,
        connection: int,
        router: int,
        peer: int,
        size: int | None,
        queues: SmallQueues | None,
    ) -> None:
        """With no `size`, it never ends. With no `queues`, its first link does not hold it back."""
        super().__init__(host, flow, connection, router, peer)
        self.size = size
        self.state = SYN_SENT
        self._share = None if queues is None else Share(queues, self)
        self._paced_until = self._held_until = self._full_until = 0
        """The last two are what was next to send when the first link, and the window, last stopped it."""
        self._segments = NEVER if size is None else -(-size // flow.payload)
        self._opened_at = self._quiet_since = host.clock.now
        self._recovery: Recovery | None = None
        """The last one, for as long as it may be undone."""
        self._timeouts = self._round = self._round_end = self._recovered_at = self._newest_ack = (
            self._marks
        ) = 0
        self._probe_at = self._reorder_at = self._send_at = self._resent_by_probe = NEVER
        self.congestion_events = self.host_delay = self.hears_at = 0
        self.redraw_at = 1
        """`Tcp` delays what this end hears, and draws that delay anew after so many congestion events."""
        self._send_syn(host.clock.now)

    @property
    def now(self) -> float:
        return (self._host.clock.now - self._opened_at) / 1e9

    @property
    def srtt(self) -> float:
        return self._round_trip.smoothed / 1e9

    @property
    def min_rtt(self) -> float:
        return self._round_trip.least / 1e9

    @property
    def in_flight(self) -> int:
        return len(self.scoreboard.flight)

    @property
    def round(self) -> int:
        return self._round

    def on_reply(self, reply: Segment) -> None:
        now = self._host.clock.now
        if self.state is SYN_SENT:
            if reply.inner_kind == SYN_ACK:
                self._establish(reply, now)
        elif reply.inner_incarnation == self.incarnation and reply.inner_kind != SYN_ACK:
            self._quiet_since = now
            if reply.inner_kind == ACK and reply.inner_number < self._segments:
                self._on_ack(reply, now)
            else:
                self.close()

    def resume(self) -> None:
        """Its first link has room again."""
        if self.state is not CLOSED:
            self._send(self._host.clock.now, restart_timers=False)

    def close(self) -> None:
        self.state = CLOSED
        self._recovery = self._share = None
        if self.incarnation:
            self._control = self.scoreboard = None  # type: ignore[assignment]  # a timer may keep us for long

    def _send_syn(self, now: int) -> None:
        self._segment(self.flow.number, SYN, 0, SYN_BYTES)
        self._timeout_at = now + backed_off(self.flow.initial_rto, self._timeouts)
        self._wake_by(self._timeout_at)

    def _establish(self, syn_ack: Segment, now: int) -> None:
        self.state, self.incarnation = OPEN, syn_ack.inner_incarnation
        self._round_trip = RoundTrip(now - syn_ack.inner_echo, self.flow.min_rto)
        self.scoreboard = Scoreboard(self._round_trip)
        self._control = self.flow.controller(self, self.flow.options)
        if self._timeouts > 1:  # RFC 6928, section 2
            self._control.cwnd = 1
        if syn_ack.inner_echo > self._opened_at:  # else the first SYN was only slow
            self._report_timeout(True, syn_ack.inner_echo)
        self._timeouts, self._quiet_since = 0, now
        self._send(now, restart_timers=True)
        self._round_end = self.scoreboard.next

    def _on_ack(self, ack: Segment, now: int) -> None:
        board, control, before = self.scoreboard, self._control, self.scoreboard.unacknowledged
        if ack.inner_number < before and ack.inner_born < self._newest_ack - _TIMESTAMP_TICK:
            return  # PAWS (RFC 7323) discards one that was overtaken, and its D-SACK with it
        if ack.inner_born > self._newest_ack:
            self._newest_ack = ack.inner_born
        is_plain = ack.inner_number > before and not ack.inner_blocks
        if is_plain and (rtt := board.acknowledge_in_order(ack.inner_number, now)) is not None:
            delivered = ack.inner_number - before
        else:
            is_plain, (delivered, rtt) = False, board.acknowledge(ack, now)
        if advanced := board.unacknowledged > before:
            self._timeouts = 0
            if board.unacknowledged >= self._round_end:
                self._round, self._round_end = self._round + 1, board.next + 1
        if rtt and self.flow.tells_rtts:
            control.on_rtt(rtt / 1e9)
        marked = ack.inner_marks - self._marks if ack.inner_marks > self._marks else 0
        self._marks += marked
        if self.flow.tells_deliveries:
            control.on_delivery(delivered, marked)
        if ack.inner_duplicate is not None:
            board.on_duplicate(self._round)
            if self._recovery and self._recovery.is_refuted_by_duplicate(ack.inner_duplicate):
                self._undo(self._recovery)
        if ack.inner_number > self._resent_by_probe:
            self._judge_probe(ack)
        if advanced and self.state is not OPEN:
            self._on_gap_filled(ack.inner_echo)
        if marked and self.state is OPEN and board.unacknowledged > self._recovered_at:  # once for a window
            self.state, self._recovered_at = AFTER_MARK, board.next
            self._recovery, self._resent_by_probe = Recovery(control, board, is_for_mark=True), NEVER
        may_have_lost = delivered > 0 and not (is_plain and self._reorder_at == NEVER)
        lost = may_have_lost and self._detect_losses(now)
        if self.state is FAST_RECOVERY or self.state is AFTER_MARK:
            assert self._recovery
            if delivered:
                self._recovery.reduce(delivered, len(board.flight), advanced and not lost)
        elif (advanced or (delivered and board.reordering_seen)) and self._may_grow(before, delivered):
            control.on_ack(delivered)
        self._send(now, restart_timers=advanced)

    def _may_grow(self, acknowledged: int, delivered: int) -> bool:
        """As in Linux, a window that was not the limit stays, but slow start goes on to twice what is in use."""
        control = self._control
        if control.cwnd >= self.flow.receive_window:
            return False
        if not self._full_until <= acknowledged < self._held_until:
            return True
        return control.cwnd < min(control.ssthresh, 2 * (len(self.scoreboard.flight) + delivered))

    def _judge_probe(self, ack: Segment) -> None:
        """RFC 8985, section 7.4. The probe repaired a loss if later data is acknowledged before any D-SACK."""
        if ack.inner_duplicate == self._resent_by_probe or self.state is AFTER_MARK:
            self._resent_by_probe = NEVER
        elif ack.inner_number > self._resent_by_probe + 1:
            self._on_congestion()
            self._control.cwnd, self._recovery = self._control.ssthresh, None

    def _on_congestion(self) -> None:
        self._recovery, self._resent_by_probe = Recovery(self._control, self.scoreboard), NEVER
        self.congestion_events += 1

    def _on_gap_filled(self, echo: int) -> None:
        board, recovery, is_fast = self.scoreboard, self._recovery, self.state is FAST_RECOVERY
        is_over = board.unacknowledged >= self._recovered_at
        if self.state is AFTER_MARK:
            if is_over:
                self.state, self._control.cwnd, self._recovery = OPEN, self._control.ssthresh, None
        elif recovery and recovery.is_refuted_by_timestamp(echo):
            board.reordering_seen |= is_fast
            # Another segment that was sent again may well have been lost.
            if is_over or not (is_fast and board.awaits_resent):
                self._undo(recovery)
        elif is_over:
            self.state = OPEN
            board.on_recovered()
            if is_fast:
                self._control.cwnd = self._control.ssthresh

    def _undo(self, recovery: Recovery) -> None:
        recovery.undo()
        if self.state is AFTER_TIMEOUT:
            self.scoreboard.unmark_lost()
        self.state, self._recovery = OPEN, None

    def _detect_losses(self, now: int) -> bool:
        is_repairing = self.state is FAST_RECOVERY or self.state is AFTER_TIMEOUT
        lost, again_at = self.scoreboard.detect_losses(now, is_repairing)
        self._reorder_at = again_at or NEVER
        if lost and not is_repairing:
            if self.state is OPEN:  # else a mark has lowered the window in this round trip
                self._on_congestion()
            self.state, self._recovered_at = FAST_RECOVERY, self.scoreboard.next
            self._probe_at = self._resent_by_probe = NEVER
        return lost

    def _on_timer(self, now: int) -> None:
        if self.state is CLOSED:
            return
        if self.state is SYN_SENT:
            self._timeouts += 1
            self._host.retransmits[self.flow.number] += 1
            self._send_syn(now)
            return
        if now >= self._reorder_at:
            if self._detect_losses(now) and self._recovery and self.state is FAST_RECOVERY:
                self._recovery.reduce(0, len(self.scoreboard.flight), False)
        elif now >= min(self._probe_at, self._timeout_at):
            if self._waits_for_itself():
                self._probe_at, self._timeout_at = NEVER, now + self._round_trip.timeout
            else:
                self._report_timeout(False, now)
                if now >= self._probe_at:
                    self._probe(now)
                else:
                    self._on_timeout(now)
        self._send(now, restart_timers=False)

    def _waits_for_itself(self) -> bool:
        """Silence is no sign of loss while its own link or pace keeps segments back."""
        share = self._share
        if share is not None and (share.is_held or share.segments > 0):
            return True
        return self._send_at != NEVER and not self.scoreboard.flight

    def _report_timeout(self, is_of_syn: bool, time: int) -> None:
        if self.size is not None:
            self._host.timeouts.append(Timeout(self.connection, is_of_syn, time - self._quiet_since, time))
        self._quiet_since = time

    def _probe(self, now: int) -> None:
        """RFC 8985, section 7.3."""
        board = self.scoreboard
        self._probe_at, self._timeout_at = NEVER, now + self._round_trip.timeout
        if board.next < min(self._segments, board.unacknowledged + self.flow.receive_window):
            self._send_data(board.take_new(now)).inner_ecn = self.flow.ecn
        elif board.flight and self._resent_by_probe == NEVER:
            self._resent_by_probe = max(board.flight)
            board.mark_lost(self._resent_by_probe)
            self._resend(now)

    def _on_timeout(self, now: int) -> None:
        board = self.scoreboard
        if self.state in (OPEN, AFTER_MARK) or (self.state is AFTER_TIMEOUT and not self._timeouts):
            self._on_congestion()
        self.state, self._recovered_at = AFTER_TIMEOUT, board.next
        self._timeouts += 1
        self._timeout_at = now + backed_off(self._round_trip.timeout, self._timeouts)
        self._control.cwnd = 1
        self._control.on_timeout()
        for number in list(board.flight):
            board.mark_lost(number)

    def _send(self, now: int, restart_timers: bool) -> None:
        """As much as the windows, the pace and the first link allow: first what was lost, then new data."""
        board, cwnd, flow = self.scoreboard, self._control.cwnd, self.flow
        if not cwnd >= 1:
            raise ValueError(f"cwnd must be 1 or more, not {cwnd!r}")
        flight, limit = board.flight, min(self._segments, board.unacknowledged + self.flow.receive_window)
        before, gap, self._send_at = len(flight), self._pacing_gap(), NEVER
        window = float(cwnd)
        while len(flight) + 1 <= window and (board.lost_in_order or board.next < limit):
            if gap and now < self._paced_until:
                self._send_at = self._paced_until
                break
            if self._share is not None and not self._share.may_send():
                self._held_until = board.next
                break
            if not (board.lost_in_order and self._resend(now)):
                if (number := board.next) >= limit:
                    break
                flight[number], board.next = now, number + 1  # `take_new`, without the cost of a call
                self._send_data(number).inner_ecn = flow.ecn
            self._paced_until = now + gap
        else:
            self._full_until = board.next
        if flight and not before and not self._timeouts:  # RFC 6298, 5.1
            restart_timers, self._quiet_since = True, now
        if self._recovery:
            self._recovery.sent += len(flight) - before
        if restart_timers:
            round_trip = self._round_trip
            self._timeout_at, self._probe_at = now + round_trip.timeout, NEVER
            if (self.state is OPEN or self.state is AFTER_MARK) and not board.has_gaps:
                # A lone segment's acknowledgement may be delayed.
                margin = _PROBE_MARGIN if len(flight) > 1 else self.flow.min_rto
                wait = 2 * round_trip.smoothed + margin
                self._probe_at = now + wait if wait < round_trip.timeout else self._timeout_at
        self._wake_by(min(self._reorder_at, self._probe_at, self._timeout_at, self._send_at))

    def _pacing_gap(self) -> int:
        """The time from one segment to the next, or 0 if it does not pace."""
        control = self._control
        if (rate := control.pacing_rate) is not None:
            if not rate > 0:
                raise ValueError(f"pacing_rate must be above 0 or None, not {rate!r}")
            return round(min(8e9 * self.flow.packet_size / rate, _LONGEST_GAP))
        if not (self.flow.pacing and self.scoreboard.unacknowledged):  # Linux does not pace the first window
            return 0
        pace = _SLOW_START_PACE if control.cwnd < control.ssthresh / 2 else _USUAL_PACE
        return round(self._round_trip.smoothed / (pace * max(control.cwnd, len(self.scoreboard.flight))))

    def _resend(self, now: int) -> bool:
        if (number := self.scoreboard.take_lost(now)) is None:
            return False
        self._send_data(number)  # not to be marked (RFC 3168, 6.1.5)
        self._host.retransmits[self.flow.number] += 1
        if self._recovery:
            self._recovery.on_resent(now)
        if number == self.scoreboard.unacknowledged:
            self._timeout_at = now + backed_off(self._round_trip.timeout, self._timeouts)
        return True

    def _send_data(self, number: int) -> Segment:
        flow = self.flow
        if number + 1 == self._segments and self.size is not None:
            size = self.size - number * flow.payload + TCP_HEADER_BYTES
            segment = self._segment(flow.number, LAST, number, size)
        else:
            segment = self._segment(flow.number, DATA, number, flow.packet_size)
        if self._share is not None:
            self._share.add(segment)
        return segment
