"""The receiving end of a connection. Its application reads at once, so its window never shrinks."""

from routerd.router.packet import CE
from routerd.support.event_queue import NEVER
from routerd.topology.plan.tcp_packets import SYN_BYTES
from routerd.topology.schema.traffic import TCP_HEADER_BYTES
from routerd.world.tcp.end import End, Host, TcpFlow
from routerd.world.tcp.ranges import Ranges
from routerd.world.tcp.segment import ACK, LAST, MOST_BLOCKS, RESET, SYN_ACK, Block, Segment

_SACK_BYTES, _BLOCK_BYTES = 4, 8


class Receiver(End):
    __slots__ = (
        "_ack_at", "_acknowledged", "_arrived", "_blocks", "_competitor", "_echo", "_last", "_last_payload",
        "_marks", "_was_marked",
    )  # fmt: skip

    def __init__(self, host: Host, flow: TcpFlow, first: Segment) -> None:
        super().__init__(host, flow, first.inner_connection, first.inner_destination, first.inner_source)
        self.incarnation = host.clock.now
        self._competitor = flow.number, self.peer, self.router, self.connection if flow.is_endless else 0
        self._arrived = Ranges()
        self._blocks: tuple[Block, ...] = ()
        self._acknowledged = self._echo = self._last_payload = self._marks = 0
        self._was_marked = False
        self._ack_at = self._last = NEVER

    def on_syn(self, syn: Segment) -> None:
        self._reply(SYN_ACK, SYN_BYTES, syn.inner_born)

    def refuse(self, stray: Segment) -> None:
        self.incarnation = stray.inner_incarnation
        self._reply(RESET, TCP_HEADER_BYTES, stray.inner_born)

    def on_data(self, segment: Segment) -> bool:
        """Whether the transfer is now complete."""
        number, bounds, flow = segment.inner_number, self._arrived.bounds, self.flow
        expected, had_gaps = bounds[1], len(bounds) > 2
        if number <= self._acknowledged <= number + 1 and segment.inner_born > self._echo:  # RFC 7323, 4.3
            self._echo = segment.inner_born
        is_marked = segment.inner_ecn == CE
        is_news, self._was_marked = is_marked != self._was_marked, is_marked  # RFC 8257, 3.2
        self._marks += is_marked
        if number == expected and not had_gaps:
            bounds[1] = reached = expected + 1
        elif self._arrived.add(number, number + 1):
            reached = bounds[1]
        else:
            self._acknowledge(number)
            return False
        if segment.inner_kind == LAST:
            self._last, self._last_payload = (
                number,
                segment.inner_size - segment.inner_header_size - TCP_HEADER_BYTES,
            )
        is_complete = reached > self._last
        shortfall = flow.payload - self._last_payload if is_complete else 0
        if self._host.clock.now < flow.goodput_until:
            goodput, competitor = self._host.goodput, self._competitor
            goodput[competitor] = goodput.get(competitor, 0) + (
                (reached - expected) * flow.payload - shortfall
            )
        if had_gaps or number != expected:
            self._note_block(self._arrived.around(number))
        elif self._ack_at == NEVER and flow.delayed_ack and not (is_complete or is_news):
            self._ack_at = self._host.clock.now + flow.delayed_ack
            self._wake_by(self._ack_at)
            return False
        self._acknowledge()
        return is_complete

    def _note_block(self, block: Block) -> None:
        """The newest comes first (RFC 2018)."""
        start, end = block
        others = tuple(each for each in self._blocks if not start <= each[0] < end)
        self._blocks = (block, *others)[:MOST_BLOCKS] if start > 0 else others

    def _on_timer(self, now: int) -> None:
        if now >= self._ack_at:
            self._acknowledge()
        else:
            self._wake_by(self._ack_at)

    def _acknowledge(self, duplicate: int | None = None) -> None:
        self._ack_at, self._acknowledged = NEVER, self._arrived.bounds[1]
        ack = self._reply(ACK, TCP_HEADER_BYTES, self._echo)
        if self._blocks or duplicate is not None:
            dsack = duplicate is not None
            ack.inner_blocks, ack.inner_duplicate = self._blocks[: MOST_BLOCKS - dsack], duplicate
            ack.inner_size += _SACK_BYTES + _BLOCK_BYTES * (len(ack.inner_blocks) + dsack)

    def _reply(self, kind: int, size: int, echo: int) -> Segment:
        reply = self._segment(self.flow.acks, kind, self._arrived.bounds[1], size)
        reply.inner_echo, reply.inner_blocks, reply.inner_duplicate = echo, (), None
        reply.inner_marks = self._marks
        return reply
