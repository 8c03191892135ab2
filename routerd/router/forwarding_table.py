"""Next hops that depend only on the destination, which a router looks up without a call into its protocol."""

from collections.abc import Callable

from routerd.algorithms.next_hops import MOST_REMEMBERED, Hops
from routerd.router.packet import Packet
from routerd.router.port import Port


class Entry:
    __slots__ = ("hops", "port")

    def __init__(self, hops: Hops) -> None:
        self.hops = hops
        self.port: Port | None = None
        """The router notes it here, if there is just one."""


class ForwardingTable:
    def __init__(self, look_up: Callable[[int], Hops]) -> None:
        """`look_up` gives the next hops to a destination. Its answers are kept until `clear`."""
        self._look_up = look_up
        self._listed: list[Entry | None] = []
        """For the lowest numbers, which are all of most networks. A list is quicker than a dict."""
        self._others: dict[int, Entry] = {}

    def clear(self) -> None:
        self._listed.clear()
        self._others.clear()

    def next_hop(self, packet: Packet) -> int | None:
        return self.inner_pick(packet, self.inner_entry(packet.inner_destination))

    def choose(self, packet: Packet, hops: Hops) -> int:
        return hops[0]

    def inner_pick(self, packet: Packet, entry: Entry) -> int | None:
        if len(entry.hops) == 1:
            return entry.hops[0]
        return self.choose(packet, entry.hops) if entry.hops else None

    def inner_entry(self, destination: int) -> Entry:
        entry = (
            self._listed[destination] if destination < len(self._listed) else self._others.get(destination)
        )
        return self._add(destination) if entry is None else entry

    def _add(self, destination: int) -> Entry:
        entry = Entry(self._look_up(destination))
        if destination < MOST_REMEMBERED:
            self._listed += [None] * (destination + 1 - len(self._listed))
            self._listed[destination] = entry
        else:
            if len(self._others) >= MOST_REMEMBERED:
                self._others.clear()
            self._others[destination] = entry
        return entry


class OneWay(ForwardingTable):
    """It has the same next hop for every destination."""

    def __init__(self, next_hop: int) -> None:
        ForwardingTable.__init__(self, lambda destination: (next_hop,))
        self._only = Entry((next_hop,))

    def inner_entry(self, destination: int) -> Entry:
        return self._only
