"""A frame as bytes. A control message is its own msgpack; a data packet is one byte and an array of its fields."""

from types import GenericAlias
from typing import Annotated, Any, Optional

from pydantic import Field

from routerd import compiled
from routerd.router.messages.shapes import MALFORMED, BadMessage, RouterId, checker, unpacked
from routerd.router.messages.sizing import sizer_of
from routerd.router.packet import CE, MAX_HEADER_BYTES, ControlFrame, Frame, Packet, pack
from routerd.topology.plan.flow_numbers import FlowKind, HostFlow
from routerd.topology.plan.plan import Plan
from routerd.world.hosts.ip import MTU, RealPacket
from routerd.world.tcp.segment import ACK, DATA, MOST_BLOCKS, RESET, Segment

_DATA = b"\xc1"  # the one byte that no msgpack starts with


def _within(least: int, limit: int) -> Any:
    return Annotated[int, Field(ge=least, lt=limit)]


_TIME = _NUMBER = _within(0, 2**62)
_BLOCKS = Annotated[tuple[tuple[int, int], ...], Field(max_length=MOST_BLOCKS)]
# What each kind of packet carries beyond the common fields, of which the last holds it.
_PROBE = tuple[int, int]
_ECN = _within(0, CE + 1)
_IP = GenericAlias(tuple, (_TIME, _TIME, Annotated[bytes, Field(max_length=MTU)], _ECN))
_TCP = _TIME, _TIME, _within(0, 2**64), _TIME, _NUMBER
_FROM_SENDER = GenericAlias(tuple, (*_TCP, _within(DATA, ACK), _ECN))
_FROM_RECEIVER = GenericAlias(
    tuple, (*_TCP, _within(ACK, RESET + 1), _TIME, _BLOCKS, _NUMBER | None, _NUMBER)
)


class Codec:
    def __init__(self, plan: Plan) -> None:
        self._flows, routers = plan.flow_table, len(plan.names)
        self._classes = list(plan.traffic_classes.values())
        self._in_order = plan.topology.hosts.in_order
        self._acks = {number for number, flow in enumerate(plan.flows) if flow.acknowledges is not None}
        self._synthetic: set[int] = set()
        header_shape = plan.topology.protocol.cls.header_shape
        self._check_header = checker(header_shape, routers)
        trail = Annotated[tuple[RouterId, ...], Field(min_length=1, max_length=256)]
        fields = (
            _within(0, plan.flow_table.size), RouterId, RouterId, _within(1, 2**24), _within(0, len(plan.classes)),
            _TIME, _TIME, _TIME, trail, Any, _within(0, MAX_HEADER_BYTES + 1), Any,
        )  # fmt: skip
        self._check = checker(GenericAlias(tuple, fields), routers)
        self._sizer = None
        """Compiled, it tells at once that the usual packet is in order."""
        if compiled.in_use:
            usual = GenericAlias(tuple, (*fields[:9], Optional[header_shape], fields[10], None))  # noqa: UP045
            self._sizer = sizer_of(usual, routers)
        self._check_probe, self._check_ip, self._check_data, self._check_ack = (
            checker(shape, routers) for shape in (_PROBE, _IP, _FROM_SENDER, _FROM_RECEIVER)
        )

    def encode(self, frame: Frame) -> bytes:
        if isinstance(frame, ControlFrame):
            return frame.inner_payload
        packet = frame
        fields = (
            packet.inner_flow, packet.inner_source, packet.inner_destination, packet.inner_size,
            int(packet.inner_traffic_class), packet.inner_born, packet.inner_id, packet.inner_lag,
            packet.inner_trail, packet.inner_header, packet.inner_header_size,
            packet.inner_probe if type(packet) is Packet else self._own_fields(packet),
        )  # fmt: skip
        return _DATA + pack(fields)

    def decode(self, body: bytes, due: int) -> Frame:
        if not body.startswith(_DATA):
            return ControlFrame("", body)
        try:
            fields = unpacked(body[1:])
            if self._sizer is None or self._sizer.size(fields) < 0:
                fields = self._check(fields)
                if fields[9] is not None:
                    fields = *fields[:9], self._check_header(fields[9]), *fields[10:]
            flow, source, destination, size, rank, born, id, lag, trail, header, header_size, own = fields
            if own is None and (flow in self._synthetic or self._flows.kind(flow) is FlowKind.SYNTHETIC):
                packet = Packet.__new__(Packet)
                packet.inner_init(flow, source, destination, size, self._classes[rank], born)
                self._synthetic.add(flow)
            else:
                basics = [flow, source, destination, size, self._classes[rank], born]
                packet = self._other(self._flows.kind(flow), basics, own)
        except MALFORMED as error:
            raise BadMessage from error
        if packet.inner_born > due:
            raise BadMessage
        packet.inner_id, packet.inner_lag, packet.inner_trail = id, lag, list(trail)
        packet.inner_header, packet.inner_header_size = header, header_size
        return packet

    def _own_fields(self, packet: Packet) -> tuple[object, ...]:
        if isinstance(packet, RealPacket):
            return packet.inner_follows, packet.inner_sent, packet.ip, packet.inner_ecn
        assert isinstance(packet, Segment)
        marks = (packet.inner_follows, packet.inner_sent) if self._in_order else (0, 0)
        fields = (
            *marks,
            packet.inner_connection,
            packet.inner_incarnation,
            packet.inner_number,
            packet.inner_kind,
        )
        return (
            (*fields, packet.inner_ecn)
            if packet.inner_kind < ACK
            else (*fields, packet.inner_echo, packet.inner_blocks, packet.inner_duplicate, packet.inner_marks)
        )

    def _other(self, kind: FlowKind, basics: list[Any], own: object) -> Packet:
        if kind is FlowKind.TCP:
            return self._segment(Segment(*basics), own)
        if kind is FlowKind.HOST:
            return self._real(RealPacket(*basics), own)
        if kind is not FlowKind.PROBE:
            raise BadMessage
        probe = Packet(*basics)
        probe.inner_probe = self._check_probe(own)
        return probe

    def _segment(self, it: Segment, own: object) -> Segment:
        is_ack = it.inner_flow in self._acks
        fields = self._check_ack(own) if is_ack else self._check_data(own)
        (
            it.inner_follows,
            it.inner_sent,
            it.inner_connection,
            it.inner_incarnation,
            it.inner_number,
            it.inner_kind,
        ) = fields[:6]
        if is_ack:
            it.inner_echo, it.inner_blocks, it.inner_duplicate, it.inner_marks = fields[6:]
            if it.inner_echo > it.inner_born:
                raise BadMessage
        else:
            it.inner_ecn = fields[6]
        return it

    def _real(self, packet: RealPacket, own: object) -> RealPacket:
        packet.inner_follows, packet.inner_sent, packet.ip, packet.inner_ecn = self._check_ip(own)
        flow = HostFlow(packet.inner_source, packet.inner_destination, packet.inner_traffic_class)
        if packet.inner_flow != self._flows.number(flow) or packet.inner_follows >= packet.inner_sent:
            raise BadMessage
        return packet
