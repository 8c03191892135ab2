"""Next hops that depend only on the destination, which a router looks up without a call into its protocol."""

from collections.abc import Callable

from routerd.algorithms.next_hops import MOST_REMEMBERED, Hops
from routerd.router.packet import Packet


class ForwardingTable:
    def __init__(self, look_up: Callable[[int], Hops]) -> None:
        """`look_up` gives the next hops to a destination. Its answers are kept until `clear`."""
        self._look_up = look_up
        self.known: dict[int, Hops] = {}

    def clear(self) -> None:
        self.known.clear()

    def next_hop(self, packet: Packet) -> int | None:
        hops = self.known.get(packet.inner_destination)
        if hops is None:
            if len(self.known) >= MOST_REMEMBERED:
                self.known.clear()
            hops = self.known[packet.inner_destination] = self._look_up(packet.inner_destination)
        if len(hops) == 1:
            return hops[0]
        return self.choose(packet, hops) if hops else None

    def choose(self, packet: Packet, hops: Hops) -> int:
        return hops[0]
