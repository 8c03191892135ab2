"""The share of data that each of a router's links loses, and the links that lose it all.

Now and then a port tells how many bytes it has sent. That message overtakes the queue but not the link, so the
other end can tell what is missing, and answers if anything is. Neither a full queue nor a long delay can pass for
loss in this way. A link that is shunned is slowly forgiven, and tried again.

A link on which nothing at all arrives is a *black hole*. To try that again would only lose packets, so probes go
into it instead, through the data queue, until one comes out. Probes also complete the evidence, where traffic is
thin or has left after the first losses.
"""

from collections.abc import Callable
from math import inf
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.api import Context

_ROUNDS_BETWEEN_COUNTS = 4
_LONGEST_BETWEEN_COUNTS = 0.4  # seconds, on a busy link whose rounds are long
_KEPT = 0.9  # of the evidence, at each count
_BENEFIT_OF_THE_DOUBT = 20  # packets that are taken to have arrived
_LOST_IN_A_BLACK_HOLE = 10  # packets in a row
_LARGEST_LOST = 3  # or one large packet among small ones would count as many
_PROBATION = 400  # rounds

Bytes = Annotated[int, Field(ge=0, lt=2**63)]


class Sent(NamedTuple):
    total: Bytes


class Missing(NamedTuple):
    size: Bytes
    """Since the last `Sent` that arrived."""
    in_a_row: Bytes
    """Since the last `Sent` that came after any data."""


class Probe(NamedTuple):
    counts_as: Annotated[int, Field(ge=0, lt=2**20)]
    """So many bytes of data. One that counts as none asks for an answer."""


class ProbeAck(NamedTuple):
    pass


class _Link:
    __slots__ = (
        "answer", "arrived", "forgiven_at", "gap", "in_a_row", "lost", "probe_leaves", "probed", "received", "sent",
        "told", "told_at",
    )  # fmt: skip

    def __init__(self, told: int) -> None:
        self.told = told
        self.told_at = self.sent = self.lost = 0.0
        self.probed = 0
        """The bytes that probes have counted as."""
        self.probe_leaves = 0.0
        """A count must not overtake it."""
        self.answer: Missing | None = None
        """One that came since the last count."""
        self.forgiven_at = -inf
        """In rounds."""
        self.arrived = 0
        """Bytes of data, in the other direction."""
        # In that direction, at the last count:
        self.gap: int | None = None
        """What was sent less what was received."""
        self.received = self.in_a_row = 0


class LinkLoss:
    def __init__(self, router: Context, on_black_holes: Callable[[], None]) -> None:
        self.black_holes: set[int] = set()
        self._router = router
        self._on_black_holes = on_black_holes
        self._links = {peer: _Link(port.data_sent) for peer, port in router.ports.items()}
        self._rounds = 0
        self._telling_bytes = inf
        """So many tell a black hole from bad luck."""
        router.listen(Sent, self._on_sent)
        router.listen(Missing, self._on_missing)
        router.listen(Probe, self._on_probe)
        router.listen(ProbeAck, self._on_probe_ack)

    def count_arrival(self, peer: int, size: int) -> None:
        link = self._links[peer]
        link.arrived += size

    def share(self, peer: int, size: float) -> float:
        link = self._links[peer]
        return link.lost and min(link.lost / (link.sent + _BENEFIT_OF_THE_DOUBT * size), 1)

    def on_neighbour(self, peer: int, up: bool) -> None:
        """What an outage loses says nothing of the link afterwards."""
        link = self._links[peer]
        link.gap = None
        if up:
            self._tell(peer)

    def end_round(self, size: float) -> None:
        self._rounds += 1
        self._telling_bytes = max(_LOST_IN_A_BLACK_HOLE * size, _LARGEST_LOST * self._router.mtu)
        is_due, now = self._rounds % _ROUNDS_BETWEEN_COUNTS == 0, self._router.now
        for peer, link in self._links.items():
            if is_due:
                link.sent, link.lost = _KEPT * link.sent, _KEPT * link.lost
            answer = link.answer
            if (
                is_due or answer or now - link.told_at >= _LONGEST_BETWEEN_COUNTS
            ) and now >= link.probe_leaves:
                untold = self._total(peer) - link.told
                if untold and (is_due or answer or untold >= self._telling_bytes):
                    self._tell(peer)
            if peer in self.black_holes:
                self._probe(peer, 0)
            elif answer and answer.in_a_row:
                self._probe(peer, round(self._telling_bytes / _LOST_IN_A_BLACK_HOLE))

    def _probe(self, peer: int, counts_as: int) -> None:
        """One that counts waits for an empty queue, which cannot drop it."""
        link, port = self._links[peer], self._router.ports[peer]
        if self._router.now >= link.probe_leaves and not (counts_as and port.queued):
            self._router.send(peer, Probe(counts_as), with_data=True)
            link.probed += counts_as
            link.probe_leaves = self._router.now + port.wait

    def _total(self, peer: int) -> int:
        link = self._links[peer]
        return self._router.ports[peer].data_sent + link.probed

    def _tell(self, peer: int) -> None:
        link, total = self._links[peer], self._total(peer)
        link.sent, link.told = link.sent + total - link.told, total
        link.told_at, link.answer = self._router.now, None
        self._router.send(peer, Sent(total))

    def _on_sent(self, peer: int, message: Sent) -> None:
        link = self._links[peer]
        received = link.arrived
        before, link.gap = link.gap, message.total - received
        missing = 0 if before is None else max(link.gap - before, 0)
        link.in_a_row = link.in_a_row + missing if missing and received == link.received else 0
        link.received = received
        if missing and missing + link.in_a_row < 2**63:
            self._router.send(peer, Missing(missing, link.in_a_row))

    def _on_missing(self, peer: int, message: Missing) -> None:
        link = self._links[peer]
        link.lost, link.answer = min(link.lost + message.size, link.sent), message
        if message.in_a_row >= self._telling_bytes and peer not in self.black_holes:
            self.black_holes.add(peer)
            self._on_black_holes()

    def _on_probe(self, peer: int, probe: Probe) -> None:
        self.count_arrival(peer, probe.counts_as)
        if not probe.counts_as:
            link = self._links[peer]
            link.gap = None  # what was lost until now is old news
            self._router.send(peer, ProbeAck())

    def _on_probe_ack(self, peer: int, _: ProbeAck) -> None:
        if peer in self.black_holes:
            link = self._links[peer]
            # One that relapses loses in bursts, and that is remembered like any loss.
            if self._rounds - link.forgiven_at > _PROBATION:
                link.lost = 0.0
            link.forgiven_at, link.answer = self._rounds, None
            self.black_holes.remove(peer)
            self._on_black_holes()
