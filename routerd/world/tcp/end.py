"""What the two ends of a connection have in common: a way to send, and one timer."""

from collections import Counter
from collections.abc import Callable

from routerd.router.interfaces.congestion import CongestionControl, TcpOptions
from routerd.router.packet import ECT, NOT_ECT
from routerd.support.event_queue import NEVER, EventQueue
from routerd.support.units import nanoseconds
from routerd.topology.plan.flows import FlowPlan
from routerd.world.report import Timeout
from routerd.world.tcp.segment import Segment


class TcpFlow:
    """The settings that all connections of one entry of `traffic` share."""

    def __init__(self, number: int, acks: int, flow: FlowPlan) -> None:
        assert flow.traffic.transport
        self.number = number
        self.acks = acks
        self.traffic_class = flow.traffic_class
        self.is_endless = flow.is_endless
        stop = flow.traffic.stop if flow.is_endless else None
        self.goodput_until = NEVER if stop is None else nanoseconds(stop)
        """What drains from the queues after that is no goodput of the time before."""
        self.controller = flow.traffic.transport.cls
        self.options = options = flow.traffic.transport.options
        assert isinstance(options, TcpOptions)
        self.payload = flow.traffic.payload
        self.packet_size = round(flow.traffic.size.mean)
        self.receive_window = max(int(options.receive_window // self.payload), 1)
        self.min_rto, self.delayed_ack = nanoseconds(options.min_rto), nanoseconds(options.delayed_ack)
        self.initial_rto = nanoseconds(options.initial_rto)
        self.pacing, self.small_queues = options.pacing, options.small_queues
        self.ecn = ECT if options.ecn else NOT_ECT
        self.tells_rtts = self.controller.on_rtt is not CongestionControl.on_rtt
        self.tells_deliveries = self.controller.on_delivery is not CongestionControl.on_delivery


class Host:
    """An end only fills the outbox, which is emptied once it has done all else."""

    def __init__(self, clock: EventQueue, wake: Callable[["End"], None]) -> None:
        self.clock = clock
        self.outbox: list[Segment] = []
        self.wake = wake
        """Has the end's `on_wake` called."""
        self.goodput: dict[tuple[int, int, int, int], int] = {}
        """Since the last report, by the fields of a `Competitor`."""
        self.retransmits: Counter[int] = Counter()
        """Likewise, by flow."""
        self.timeouts: list[Timeout] = []


class End:
    __slots__ = (
        "_flow_key",
        "_host",
        "_newest_born",
        "_newest_order",
        "_wake_at",
        "connection",
        "flow",
        "incarnation",
        "peer",
        "router",
    )

    def __init__(self, host: Host, flow: TcpFlow, connection: int, router: int, peer: int) -> None:
        self._host = host
        self.flow = flow
        self.connection = connection
        self.router = router
        self.peer = peer
        self.incarnation = 0
        self._flow_key: int | None = None
        self._wake_at = NEVER
        self._newest_born = self._newest_order = 0

    def is_overtaken(self, arriving: Segment, order: int) -> bool:
        """`order` ranks the segments that were sent in one instant."""
        born = arriving.inner_born
        if born < self._newest_born or (born == self._newest_born and order < self._newest_order):
            return True
        self._newest_born, self._newest_order = born, order
        return False

    def on_wake(self) -> None:
        if (now := self._host.clock.now) >= self._wake_at:
            self._wake_at = NEVER
            self._on_timer(now)

    def _on_timer(self, now: int) -> None:
        """It may come early, and must then ask again."""
        raise NotImplementedError

    def _wake_by(self, time: int) -> None:
        # Most deadlines move on with each segment. To wake early now and then is cheaper than an event for each.
        if time < self._wake_at:
            self._wake_at = time
            self._host.clock.at(time, self._host.wake, self)

    def _segment(self, flow: int, kind: int, number: int, size: int) -> Segment:
        host = self._host
        segment = Segment.__new__(Segment)
        segment.inner_init(flow, self.router, self.peer, size, self.flow.traffic_class, host.clock.now)
        segment.inner_kind, segment.inner_number = kind, number
        segment.inner_connection, segment.inner_incarnation = self.connection, self.incarnation
        segment.inner_flow_key = self._flow_key
        self._flow_key = segment.inner_key()
        host.outbox.append(segment)
        return segment
