"""What travels on links, and the reasons why it may not arrive.

Plug-ins hold these objects, so their members are of three kinds. Plain names are the public interface, and are
read-only. Names that begin with `inner_` are the interface for the rest of the testbed, which no protocol or
scheduler may use. Names that begin with an underscore are the class's own. Ports and contexts keep the same rule.
"""

from enum import StrEnum
from typing import Any, Final

import msgpack

from routerd.router.read_only import read_only
from routerd.router.traffic_class import TrafficClass

MAX_HEADER_BYTES = 1024
MESSAGE_OVERHEAD_BYTES = 28
"""The IP and UDP headers that a control message is charged for."""

NOT_ECT: Final = 0
ECT: Final = 1
CE: Final = 2
"""The ECN field (RFC 3168): the transport cannot take marks, it can, or the packet has been marked."""


def _plain_number(value: Any) -> object:
    """For numpy's scalars, without the cost of importing numpy."""
    if getattr(value, "shape", None) == ():
        return value.item()
    raise TypeError(f"a {type(value).__name__} cannot be sent. Use tuples, numbers, text and bytes.")


pack = msgpack.Packer(default=_plain_number).pack
"""Twice as fast as `packb`, which makes a packer for each call."""


class Drop(StrEnum):
    QUEUE = "queue"
    LOSS = "loss"
    LINK_DOWN = "link_down"
    ROUTER_DOWN = "router_down"
    NO_ROUTE = "no_route"
    TTL = "ttl"
    AQM = "aqm"


class HeaderCheck:
    """This one takes any header."""

    __slots__ = ()

    def size(self, header: object) -> int:
        """Its bytes, if it is known to fit as it is. Otherwise negative."""
        return -1

    def restored(self, header: object, packed: bytes) -> object:
        """As the next router will see it. Raises ValueError if it does not fit."""
        return header


class Carried:
    """Either kind of frame."""

    __slots__ = ("inner_size",)

    inner_size: int

    def inner_mark(self) -> bool:
        """Marks it as having met congestion. Returns False if its transport would not notice."""
        return False

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """For `copy` and `pickle`, which refuse a compiled class without it. A copy has no ties to the run."""
        names = [name for each in type(self).__mro__ for name in getattr(each, "__slots__", ())]
        return None, {
            name: None if name in ("inner_check_header", "inner_tally") else getattr(self, name)
            for name in names
            if hasattr(self, name)
        }


class Packet(Carried):
    """A data packet. The testbed's marks on it take no link time."""

    __slots__ = (
        "inner_born", "inner_check_header", "inner_destination", "inner_ecn", "inner_flow", "inner_flow_key",
        "inner_header", "inner_header_size", "inner_id", "inner_lag", "inner_probe", "inner_source",
        "inner_tally", "inner_traffic_class", "inner_trail",
    )  # fmt: skip

    source: Final[int] = read_only("source")
    destination: Final[int] = read_only("destination")
    size: Final[int] = read_only("size")
    traffic_class: Final[TrafficClass] = read_only("traffic_class")
    header: Final[Any] = read_only("header", "Use packet.set_header(value), which the links charge for.")

    def __init__(
        self, flow: int, source: int, destination: int, size: int, traffic_class: TrafficClass, born: int
    ) -> None:
        self.inner_init(flow, source, destination, size, traffic_class, born)

    def inner_init(
        self, flow: int, source: int, destination: int, size: int, traffic_class: TrafficClass, born: int
    ) -> None:
        """Compiled, `Packet.__new__` and this are much quicker than a call of the class."""
        self.inner_source = source
        self.inner_destination = destination
        self.inner_size = size
        self.inner_traffic_class = traffic_class
        self.inner_ecn = NOT_ECT
        self.inner_header: Any = None
        self.inner_header_size = 0
        self.inner_check_header: HeaderCheck | None = None  # only while the packet is in a protocol's hands
        self.inner_flow = flow  # its index in the plan
        self.inner_flow_key: int | None = None  # once it is worked out
        self.inner_id = 0  # a recording numbers the packets
        self.inner_born = born  # on the run's clock, in nanoseconds
        self.inner_trail = [source]  # the routers that it has reached
        self.inner_tally: Any = None  # where it was counted as sent
        self.inner_lag = 0  # live: nanoseconds by which datagrams came too late for their turn
        self.inner_probe: tuple[int, int] | None = None  # ping or trace: its number and its leg

    @property
    def flow_key(self) -> int:
        """What addresses and ports would tell: equal within a connection, or within one pair of other traffic.

        It is no hash: mix it before taking some of its bits.
        """
        return self.inner_key()

    def inner_key(self) -> int:
        if self.inner_flow_key is None:
            self.inner_flow_key = self._new_key()
        return self.inner_flow_key

    def _new_key(self) -> int:
        return ((self.inner_flow + 1) << 16 | self.inner_source) << 16 | self.inner_destination

    @property
    def is_tcp(self) -> bool:
        """Modelled or real. Such a packet is better not overtaken."""
        return False

    @property
    def uses_ecn(self) -> bool:
        """A queue may mark it, in place of dropping it."""
        return self.inner_ecn != NOT_ECT

    def inner_mark(self) -> bool:
        if self.inner_ecn == NOT_ECT:
            return False
        self.inner_ecn = CE
        return True

    def set_header(self, header: object) -> None:
        """Attach the protocol's own data. Its msgpack length is added to `size` from here on."""
        if self.inner_check_header is None:
            raise ValueError("this packet was routed already, so its header can no longer change")
        size = 0
        if header is not None:
            size, packed = self.inner_check_header.size(header), None
            if size < 0:
                size = len(packed := pack(header))
            if size > MAX_HEADER_BYTES:
                raise ValueError(f"a header of {size} bytes is over the limit of {MAX_HEADER_BYTES}")
            if packed is not None:
                header = self.inner_check_header.restored(header, packed)
        self.inner_size += size - self.inner_header_size
        self.inner_header, self.inner_header_size = header, size


class ControlFrame(Carried):
    """One encoded control message."""

    __slots__ = ("inner_code", "inner_kind", "inner_message", "inner_packed", "inner_with_data")

    inner_message: tuple[Any, ...]
    """What was encoded, if there is an observer or it is not packed."""
    inner_code: int
    """Only if it is not packed."""

    kind: Final[str] = read_only("kind")
    payload: Final[bytes] = read_only("payload")
    size: Final[int] = read_only("size")
    flow_key: Final = 0

    def __init__(self, kind: str, payload: bytes) -> None:
        self.inner_kind = kind
        self.inner_with_data = False
        self.inner_packed: bytes | None = payload
        """None for a message that is known to fit its shape, and need not be packed unless someone looks."""
        self.inner_size = len(payload) + MESSAGE_OVERHEAD_BYTES

    @property
    def inner_payload(self) -> bytes:
        return (
            pack((self.inner_code, *self.inner_message)) if self.inner_packed is None else self.inner_packed
        )


Frame = Packet | ControlFrame
