"""What became of each segment that was sent: SACK's bookkeeping, and RACK's verdicts (RFC 8985, section 6)."""

from collections import OrderedDict
from heapq import heappop, heappush

from routerd.world.tcp.ranges import Ranges
from routerd.world.tcp.round_trip import RoundTrip
from routerd.world.tcp.segment import Segment

_DUPLICATE_THRESHOLD = 3
_RECOVERIES_TO_FORGET = 16


class Scoreboard:
    __slots__ = (
        "_arrived",
        "_highest",
        "_lost",
        "_newest",
        "_newest_rtt",
        "_recoveries_left",
        "_resent",
        "_round_trip",
        "_widened_in",
        "_window_steps",
        "flight",
        "lost_in_order",
        "next",
        "reordering_seen",
        "unacknowledged",
    )  # fmt: skip

    def __init__(self, round_trip: RoundTrip) -> None:
        self.unacknowledged = self.next = 0
        self.flight: dict[int, int] = {}
        """When each segment was sent that is neither known to have arrived nor taken for lost, oldest first."""
        self.reordering_seen = False
        self._round_trip = round_trip
        self._arrived = Ranges()
        self._lost: dict[int, int] = {}
        self.lost_in_order: list[int] = []  # a heap, with leftovers of those that arrived after all
        self._resent: set[int] = set()
        self._highest = -1
        self._newest = (-1, -1)
        """The time and number of the last segment sent that is known to have arrived."""
        self._newest_rtt = self._recoveries_left = 0
        self._window_steps, self._widened_in = 1, -1

    @property
    def has_gaps(self) -> bool:
        return self._highest >= self.unacknowledged

    @property
    def awaits_resent(self) -> bool:
        return any(number in self.flight for number in self._resent)

    def take_new(self, now: int) -> int:
        self.flight[self.next] = now
        self.next += 1
        return self.next - 1

    def take_lost(self, now: int) -> int | None:
        """The first that is to be sent again."""
        while self.lost_in_order:
            if self._lost.pop(number := heappop(self.lost_in_order), None) is not None:
                self.flight[number] = now
                self._resent.add(number)
                return number
        return None

    def acknowledge_in_order(self, end: int, now: int) -> int | None:
        """The usual case of `acknowledge`, in which nothing is or was missing. None if this is not it."""
        if self._resent or self._lost or self._highest >= (start := self.unacknowledged):
            return None
        flight = self.flight
        first = last = flight.pop(start)
        for number in range(start + 1, end):
            last = flight.pop(number)
        self.unacknowledged = self._arrived.bounds[1] = end
        self._highest, self._newest_rtt = end - 1, now - last
        if last >= self._newest[0]:
            self._newest = last, end - 1
        self._round_trip.add(now - first)
        return now - last

    def acknowledge(self, ack: Segment, now: int) -> tuple[int, int | None]:
        """Returns how many segments it is news of, and the shortest round trip among them."""
        numbers = self._arrived.add(0, ack.inner_number)
        for start, end in ack.inner_blocks:
            if more := self._arrived.add(start, end):
                numbers = sorted([*numbers, *more])
        advanced = self._arrived.bounds[1] > self.unacknowledged
        self.unacknowledged = self._arrived.bounds[1]
        longest = shortest = None
        for number in numbers:
            sent = self.flight.pop(number) if number in self.flight else self._lost.pop(number)
            rtt = now - sent
            if number in self._resent:
                self._resent.remove(number)
                if rtt < self._round_trip.least:
                    continue  # it is the first copy that arrived
            else:
                longest, shortest = longest or rtt, rtt
                if number < self._highest:
                    self.reordering_seen = True
            self._newest_rtt = rtt
            if (sent, number) > self._newest:
                self._newest = sent, number
        if numbers and numbers[-1] > self._highest:
            self._highest = numbers[-1]
        if longest or advanced:  # of a segment that was sent twice, only the timestamp tells
            self._round_trip.add(longest or now - ack.inner_echo)
        return len(numbers), shortest

    def detect_losses(self, now: int, recovering: bool) -> tuple[bool, int | None]:
        """Returns whether any is newly lost, and when to look again."""
        if type(self.flight) is dict:  # which is quicker in all else, but slow to find its oldest
            self.flight = OrderedDict(self.flight)
        flight, found, patience = self.flight, False, 0
        while flight:
            number = next(iter(flight))
            sent = flight[number]
            if (sent, number) >= self._newest:
                break
            patience = patience or self._newest_rtt + self._reordering_window(recovering)
            if sent + patience > now:
                return found, self._newest[0] + patience
            self.mark_lost(number)
            found = True
        return found, None

    def mark_lost(self, number: int) -> None:
        self._lost[number] = self.flight.pop(number)
        heappush(self.lost_in_order, number)

    def unmark_lost(self) -> None:
        self.flight = OrderedDict(sorted((self.flight | self._lost).items(), key=lambda each: each[::-1]))
        self._lost.clear()

    def on_duplicate(self, round: int) -> None:
        """A segment was sent again in vain. Once in a round trip, that makes RACK more patient."""
        if self.reordering_seen and round != self._widened_in:
            self._widened_in, self._recoveries_left = round, _RECOVERIES_TO_FORGET
            self._window_steps += 1

    def on_recovered(self) -> None:
        self._recoveries_left -= 1
        if self._recoveries_left <= 0:
            self._window_steps = 1

    def _reordering_window(self, recovering: bool) -> int:
        if not self.reordering_seen:
            sacked = self.next - self.unacknowledged - len(self.flight) - len(self._lost)
            if recovering or sacked >= _DUPLICATE_THRESHOLD:
                return 0
        return min(self._window_steps * self._round_trip.least // 4, self._round_trip.smoothed)
