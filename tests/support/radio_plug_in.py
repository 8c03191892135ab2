"""The least that a radio protocol can be, so that tests of the channel measure the channel alone."""

from typing import NamedTuple

from routerd.api import Protocol


class Shout(NamedTuple):
    pass


class Direct(Protocol):
    """Straight to the destination."""

    needs_radio = True

    def __init__(self, router, options):
        super().__init__(router, options)
        self.heard, self.failed = [], []
        router.listen(Shout, lambda neighbour, _: self.heard.append(neighbour))

    def shout(self):
        self.router.broadcast(Shout())

    def route(self, packet, previous):
        return packet.destination

    def on_send_failed(self, neighbour, packet):
        self.failed.append((self.router.now, neighbour))
        return False


class Chain(Direct):
    """To the router with the next number."""

    def route(self, packet, previous):
        return self.router.id + 1
