"""A frame as bytes. A control message is its own msgpack; a data packet is one byte and an array of its fields."""

from types import GenericAlias
from typing import Annotated, Any

from pydantic import Field

from routerd.router.messages import MALFORMED, BadMessage, RouterId, checker, unpacked
from routerd.router.packet import MAX_HEADER_BYTES, ControlFrame, Frame, Packet, pack
from routerd.topology.flow_table import FlowKind, HostFlow
from routerd.topology.plan import Plan
from routerd.world.hosts.ip import MTU, RealPacket

_DATA = b"\xc1"  # the one byte that no msgpack starts with
_IpPayload = tuple[Annotated[int, Field(ge=0)], Annotated[bytes, Field(max_length=MTU)]]
"""A host's packet has `follows` and its IP packet where a probe has its number and leg."""


def _within(least: int, limit: int) -> Any:
    return Annotated[int, Field(ge=least, lt=limit)]


class Codec:
    def __init__(self, plan: Plan) -> None:
        self._flows = plan.flow_table
        self._classes = list(plan.traffic_classes.values())
        self._check_header = checker(plan.topology.protocol.cls.header_shape, len(plan.names))
        time, trail = _within(0, 2**62), Annotated[tuple[RouterId, ...], Field(min_length=1, max_length=256)]
        flow = _within(0, plan.flow_table.size)
        fields = (
            flow, RouterId, RouterId, _within(1, 2**24), _within(0, len(plan.classes)),
            time, time, time, trail, Any, _within(0, MAX_HEADER_BYTES + 1), tuple[int, int] | _IpPayload | None,
        )  # fmt: skip
        self._check = checker(GenericAlias(tuple, fields), len(plan.names))

    def encode(self, frame: Frame) -> bytes:
        if isinstance(frame, ControlFrame):
            return frame._payload
        fields = (
            frame._flow, frame._source, frame._destination, frame._size, int(frame._traffic_class),
            frame._born, frame._id, frame._lag, frame._trail, frame._header, frame._header_size,
            (frame.follows, frame.ip) if type(frame) is RealPacket else frame._probe,
        )  # fmt: skip
        return _DATA + pack(fields)

    def decode(self, body: bytes, due: int) -> Frame:
        if not body.startswith(_DATA):
            return ControlFrame("", body)
        try:
            *basics, id, lag, trail, header, header_size, probe = self._check(unpacked(body[1:]))
            header = None if header is None else self._check_header(header)
        except MALFORMED as error:
            raise BadMessage from error
        basics[4] = self._classes[basics[4]]
        if probe and isinstance(probe[1], bytes):
            packet: Packet = self._real(RealPacket(*basics), *probe)
            probe = None
        else:
            packet = Packet(*basics)
            if self._flows.kind(packet._flow) != (FlowKind.PROBE if probe else FlowKind.SYNTHETIC):
                raise BadMessage
        if packet._born > due:
            raise BadMessage
        packet._id, packet._lag, packet._trail, packet._probe = id, lag, list(trail), probe
        packet._header, packet._header_size = header, header_size
        return packet

    def _real(self, packet: RealPacket, follows: int, ip: bytes) -> RealPacket:
        flow = HostFlow(packet._source, packet._destination, packet._traffic_class)
        if packet._flow != self._flows.number(flow) or follows > packet._born:
            raise BadMessage
        packet.follows, packet.ip = follows, ip
        return packet
