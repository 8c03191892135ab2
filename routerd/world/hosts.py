"""Where the IP packets of hosts enter and leave the routers of one worker."""

import math
from collections.abc import Callable, Collection

from routerd.router.packet import Drop, Packet
from routerd.topology.addresses import FIRST_ADDRESS
from routerd.topology.real_flows import RealFlow
from routerd.topology.traffic import BEST_EFFORT
from routerd.units import nanoseconds
from routerd.world.ip import RealPacket, Refusal, read_header
from routerd.world.network import Network
from routerd.world.resequencer import Resequencer


class Hosts:
    def __init__(self, network: Network, hand_over: Callable[[int, bytes], Drop | None]) -> None:
        """`hand_over` gives a packet to a router's host, or says why it could not."""
        self.existing: Collection[int] = ()
        """The routers that have a host, in all workers."""
        self._network = network
        self._plan = plan = network.plan
        self._hand_over = hand_over
        self._end = plan.duration or math.inf
        self._best_effort = list(plan.classes).index(BEST_EFFORT)
        self._classes = {each.dscp: index for index, each in enumerate(plan.topology.classes.values())}
        self._last_sent: dict[int, int] = {}
        self._resequencers: dict[int, Resequencer] = {}
        network.tally.on_real = self._arrive

    def send(self, router: int, ip: bytes) -> None:
        network, now = self._network, self._network.clock.now
        if now >= self._end:
            return  # like every other source, so that the network drains
        flow = self._flow_of(router, ip)
        if isinstance(flow, Refusal):
            network.tally.refused(router, flow)
            return
        packet = RealPacket(
            flow.number(self._plan), router, flow.destination, len(ip), flow.traffic_class, now
        )
        packet.ip, packet.follows = ip, self._last_sent.get(packet._flow, 0)
        self._last_sent[packet._flow] = now
        network.inject(packet)

    def stop(self, time: int) -> None:
        self._end = min(self._end, time)

    def crash(self, router: int) -> None:
        for flow, resequencer in self._resequencers.items():
            if RealFlow.numbered(self._plan, flow).destination == router:
                for packet in resequencer.waiting:
                    self._network.tally.dropped(router, packet, Drop.ROUTER_DOWN)
                resequencer.clear()

    def in_flight(self) -> list[tuple[int, bool, int]]:
        """The packets that wait for their turn, in the form of `Network.in_flight`."""
        packets = (packet for each in self._resequencers.values() for packet in each.waiting)
        return [(packet._flow, packet._born >= self._plan.warmup, 1) for packet in packets]

    def _flow_of(self, router: int, ip: bytes) -> RealFlow | Refusal:
        header = read_header(ip)
        if isinstance(header, Refusal):
            return header
        address, dscp = header
        destination = address - FIRST_ADDRESS
        if destination == router or destination not in self.existing:
            return Refusal.UNKNOWN_ADDRESS
        return RealFlow(router, destination, self._classes.get(dscp, self._best_effort))

    def _arrive(self, packet: Packet) -> None:
        assert isinstance(packet, RealPacket)
        options = self._plan.topology.hosts
        if not options.in_order:
            self._deliver(packet)
            return
        if packet._flow not in self._resequencers:
            hold = nanoseconds(options.hold)
            self._resequencers[packet._flow] = Resequencer(self._network.clock, hold, self._deliver)
        self._resequencers[packet._flow].take(packet)

    def _deliver(self, packet: RealPacket) -> None:
        if failure := self._hand_over(packet._destination, packet.ip):
            self._network.tally.dropped(packet._destination, packet, failure)
        else:
            self._network.tally.delivered(packet, handed_over=True)
