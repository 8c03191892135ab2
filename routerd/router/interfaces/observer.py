"""The steps in the life of a packet or message, for whoever wants to look inside a run."""

from routerd.router.packet import Drop, Frame, Packet


class Observer:
    """Override what you need, and change nothing. Times are nanoseconds, and routers are numbers.

    A `peer` is the router at the other end of the link, or None for a radio's broadcast.
    """

    def sent(self, time: int, router: int, frame: Frame) -> None:
        """A source made a packet, or a protocol or scheduler a message."""

    def queued(self, time: int, router: int, peer: int | None, frame: Frame) -> None:
        """It came to a port's queue, which may drop it at once. One that goes straight out is not queued."""

    def transmitted(self, time: int, router: int, peer: int | None, frame: Frame) -> None:
        """Its first bit left the port. A radio's retries are not told."""

    def arrived(self, time: int, router: int, peer: int, frame: Frame) -> None:
        """Its last bit reached a router."""

    def delivered(self, time: int, router: int, packet: Packet) -> None:
        """A packet reached its endpoint."""

    def dropped(self, time: int, router: int, frame: Frame, reason: Drop) -> None:
        """At this router, or on one of its links."""

    def __getstate__(self) -> object:
        """For `copy` and `pickle`, which refuse a compiled class without it."""
        return object.__getstate__(self)
