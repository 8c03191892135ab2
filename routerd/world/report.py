"""What a worker's counter hands on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from routerd.router.port_counts import PortCounts
from routerd.support.counters import counter
from routerd.world.packet_log import Stretch
from routerd.world.radio.counts import AirCounts

PortRows = list[tuple[int, int, PortCounts]]
"""Router, peer and counts. A wired port that has been idle is left out."""


@dataclass(slots=True)
class Counts:
    """Of one flow at one router, or a sum of such. Times are nanoseconds."""

    sent: int = counter()
    delivered: int = counter()
    hops: int = counter("packet_hops", "Links crossed by data packets that have ended.")
    looped: int = counter("packets_looped", "Data packets that visited a router twice.")
    circled: int = counter()
    """Of those, the ones that crossed a link twice in the same direction. Turning back once is not that."""
    reordered: int = counter("packets_reordered", "Data packets delivered after a younger one.")
    marked: int = counter("packets_marked", "Data packets delivered with ECN's mark of congestion.")
    delivered_bytes: int = counter(
        "delivered_bytes", "The bytes of delivered packets, without protocol headers."
    )
    delay_changes: int = counter(
        "delay_change_seconds",
        "Differences between the delays of a pair's successive packets.",
        "delay_changes_s",
    )
    successions: int = counter("delay_changes", "How many such differences there were.")
    lag: int = counter(
        "host_lateness_seconds", "The part of all delays that the host added by being late.", "lateness_s"
    )
    dropped: dict[str, int] = field(default_factory=dict)
    """By reason."""
    delays: dict[int, list[int]] = field(default_factory=dict)
    """For each bucket, how many delays fell in it and their sum. In a report, one cell has all of its flow's."""
    longest_delay: int = 0
    lags: dict[int, int] = field(default_factory=dict)
    """How many packets lagged by each whole number of milliseconds above 0."""


@dataclass(slots=True)
class PairCounts:
    """Of one source and destination in one flow. All but `sent` and `dropped` are of delivered packets."""

    sent: int = 0
    delivered: int = 0
    dropped: int = 0
    delivered_bytes: int = 0
    """Without the protocol's header."""
    hops: int = 0
    delay: int = 0
    longest_delay: int = 0
    delay_changes: int = 0
    """The sum of the differences between the delays of successive packets."""
    successions: int = 0


class Rejection(NamedTuple):
    """Of the control messages of one kind: how many were refused on arrival, and the first of them."""

    kind: str
    number: int
    time: int
    router: int
    neighbour: int
    why: str


class FalseAlarm(NamedTuple):
    """A router gave up a neighbour that was running, on a link that worked."""

    time: int
    silent_for: int


class Competitor(NamedTuple):
    """What TCP's goodput is counted for: a connection that never ends, or all transfers of one pair."""

    flow: int
    source: int
    destination: int
    connection: int
    """0 for transfers."""


class Transfer(NamedTuple):
    connection: int
    flow: int
    source: int
    destination: int
    size: int
    start: int

    @property
    def competitor(self) -> Competitor:
        return Competitor(self.flow, self.source, self.destination, 0)


class Timeout(NamedTuple):
    """A transfer heard nothing for so long, until its timer had it send again."""

    connection: int
    is_of_syn: bool
    waited: int
    time: int


class TcpCounts(NamedTuple):
    goodput: list[tuple[Competitor, int]]
    """The bytes of payload that arrived in order."""
    retransmits: Counter[int]
    """By flow."""
    started: list[Transfer]
    completed: list[tuple[int, int]]
    """Connection, and when its last byte arrived."""
    refused: list[Transfer]
    """Those that found too many connections open."""
    timeouts: list[Timeout]
    greedy_windows: int
    """The segments that the connections which never end have under way just now."""


class Report(NamedTuple):
    """What happened since the last one. It never spans a whole second, a row's end or the warm-up's end."""

    start: int
    end: int
    cells: list[tuple[int, int, bool, Counts]]
    """Router, flow, whether the packets were sent after the warm-up, and counts."""
    pairs: list[tuple[int, int, int, bool, PairCounts]]
    """Flow, source, destination, and likewise."""
    ports: PortRows
    link_drops: list[tuple[int, int, int]]
    """Router, peer, and the packets that were dropped at that port or on its link."""
    log: list[Stretch]
    rejections: list[Rejection]
    dropped_messages: int
    rejected: dict[int, int]
    """For each router, the datagrams and messages that it refused."""
    refused: list[tuple[int, str, int]]
    """Router, reason, and how many of its host's packets were not let into the network."""
    extra_capacity: float = 0.0
    """The bits that links could carry beyond their first rates, or short of them."""
    false_alarms: Sequence[FalseAlarm] = ()
    link_changes: int = 0
    """The links of a moving network that came or went."""
    handovers: int = 0
    """Of those, a host's links that went."""
    tcp: TcpCounts | None = None
    queues_by_class: Sequence[tuple[int, int, list[int]]] = ()
    """At the end of a row, if there are several classes: router, peer, and the waiting packets of each."""
    air: Sequence[tuple[int, AirCounts]] = ()
    """From where the medium is: each radio that did anything."""

    def with_early_ports(self, early: PortRows) -> "Report":
        """Whole again, with the part that was read ahead of it. A port may be in both."""
        if not self.ports:
            return self._replace(ports=early)
        merged = {(router, peer): counts for router, peer, counts in early}
        for router, peer, later in self.ports:
            if (counts := merged.setdefault((router, peer), later)) is not later:
                counts.add(later)
        return self._replace(ports=[(*ends, counts) for ends, counts in merged.items()])
