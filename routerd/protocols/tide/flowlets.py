"""Next hops for TCP.

TCP fills whatever queue it finds, so a marginal price would send it on ever longer detours, where it fills more. It
goes by its own delay instead, plus a toll for each link. It also takes overtaking for loss, so a connection changes
to a quicker way only between bursts, or once staying has cost it more than overtaking would. One that has lasted
has learned to wait for late segments, and may use all equal ways. So may a host's connection with ECN: the host's
link spaces its segments, and the queues stay short.
"""

from collections.abc import Container
from math import inf

from routerd.api import Context
from routerd.protocols.tide.path import Visited
from routerd.protocols.tide.port_price import PortPrice
from routerd.protocols.tide.ways import LAST_RESORT, Ways

_OVERTAKING = 300.0  # the price of each second by which a segment may come too early
_LONGEST_WAIT = 10.0  # of a distant queue, over its mean
_BUSY = 6.0  # transmissions for a port in full use. A connection that has just begun has built no queue yet.
_TIE = 0.01  # of a transmission
_SEGMENTS_TO_LAST = 1000


class Connection:
    """One direction of it."""

    __slots__ = ("cleared", "delay", "hop", "in_flight", "regret", "seen", "segments")

    def __init__(self) -> None:
        self.cleared = 0.0
        """When its segments should all have arrived."""
        self.hop: int | None = None
        self.segments = 0
        self.seen = self.delay = self.in_flight = 0.0
        """When its last segment came, how long that would take, and about how many bytes are still under way."""
        self.regret = 0.0
        """What its segments have lost, all together, since another way became the better one."""

    def has_lasted(self) -> bool:
        return self.segments > _SEGMENTS_TO_LAST


class Flowlets:
    def __init__(self, router: Context, ports: dict[int, PortPrice]) -> None:
        self._router = router
        self._ports = ports
        self._connections: dict[int, Connection] = {}

    def connection(self, flow: int) -> Connection:
        connection = self._connections.get(flow)
        if connection is None:
            connection = self._connections[flow] = Connection()
        return connection

    def steer(
        self,
        connection: Connection,
        size: float,
        destination: int,
        visited: Visited,
        ways: Ways,
        free: Container[int],
    ) -> int | None:
        """The next hop on a way that avoids the visited routers. Through those in `free` it may overtake."""
        now = self._router.now
        under_way = connection.cleared > now
        arrived = min((now - connection.seen) / connection.delay, 1.0) if under_way else 1.0
        in_flight = connection.in_flight * (1 - arrived)
        best, lowest, delay, latest = None, inf, 0.0, 0.0
        lowest_without_order = inf
        for path in ways.to(destination):
            peer, own, beyond = path.neighbour, self._ports[path.neighbour], path.price
            if path.meets(visited) or own.surcharge + beyond >= LAST_RESORT:
                continue
            link_time, wait, waits = own.link_time(size), own.port.wait, path.queueing
            idle = link_time + beyond - waits - ways.toll * path.links
            price = link_time + wait + _BUSY * own.recent_use * own.transmission + own.loss_price + beyond
            early = 0.0
            if not under_way:
                price += _TIE * own.transmission * self._router.random.random()
            elif peer != connection.hop and peer not in free:
                # It would take its own queue along.
                price += max(in_flight / ways.size * max(own.transmission, path.slowest) - idle, 0.0)
                early = min(connection.cleared - now - wait - idle, connection.delay)
            lowest_without_order = min(lowest_without_order, price)
            price += max(_OVERTAKING * early - connection.regret, 0.0)
            if price < lowest:
                best, lowest = peer, price
                delay, latest = idle + wait + waits, idle + wait + _LONGEST_WAIT * waits
        stays_behind = best == connection.hop and lowest > lowest_without_order
        connection.regret = connection.regret + lowest - lowest_without_order if stays_behind else 0.0
        if best is not None:
            connection.cleared, connection.delay = max(connection.cleared, now + latest), delay
        connection.hop, connection.seen, connection.in_flight = best, now, in_flight + size
        connection.segments += 1
        return best

    def forget_idle(self) -> None:
        now, kept = self._router.now, {}
        for flow, connection in self._connections.items():
            if connection.cleared > now:
                kept[flow] = connection
        self._connections = kept
