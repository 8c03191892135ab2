"""The mean price of every busy link, spread by gossip within a fixed share of each link's capacity.

Nothing is acknowledged. A price is posted again while it holds, and counts as zero once it has not been for long.

In a large network, only routers that carry traffic pass on others' prices. So a price goes as far as the traffic
does, and one link further.
"""

from collections.abc import Container
from functools import lru_cache, partial
from itertools import islice, zip_longest
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.algorithms.next_hops import MOST_FOR_TREES
from routerd.api import Context, Microseconds, RouterId, microseconds
from routerd.protocols.tide.ways import Link, Quoted
from routerd.support.named import fields, named

TOLERANCE = 0.2  # of a link's transmission time plus its price

_REPOST_AFTER, _FORGET_AFTER = 15, 50  # rounds
_QUEUED_TO_HALVE, _MOST_THRIFT = 2, 8
_LAST_VERSION = 2**48
_MOST_IN_A_MESSAGE = 40
_MESSAGE_BYTES, _POST_BYTES, _NUMBER_BYTES = 31, 6, 3


class Quote(NamedTuple):
    """Of one link direction, in seconds."""

    queueing: float = 0.0
    loss: float = 0.0
    waits: tuple[float, ...] = ()
    """The mean of each class that has a target."""

    def numbers(self) -> tuple[int, ...]:
        whole = tuple(map(microseconds, (self.queueing, self.loss, *self.waits)))
        return whole if any(whole[1:]) else whole[:1]


@lru_cache(maxsize=4096)  # so that all routers of a process hold one copy
def _quote_of(numbers: tuple[int, ...]) -> Quote:
    seconds = [each / 1e6 for each in (*numbers, 0, 0)]
    return Quote(seconds[0], seconds[1], tuple(seconds[2:-2]))


_Version = Annotated[int, Field(ge=1, le=_LAST_VERSION)]
_FREE = Quote()


class Prices(NamedTuple):
    posts: tuple[
        tuple[RouterId, RouterId, _Version, Annotated[tuple[Microseconds, ...], Field(max_length=66)]], ...
    ]
    """A link direction, a version, and its quote."""


class _Post:
    __slots__ = ("age", "numbers", "quote", "version")

    def __init__(self, version: int, quote: Quote, numbers: tuple[int, ...]) -> None:
        self.version, self.quote, self.numbers = version, quote, numbers
        self.age = 0


def _have_moved(waits: tuple[float, ...], told: tuple[float, ...], transmission: float) -> bool:
    pairs = zip_longest(waits, told[: len(waits)], fillvalue=0.0)
    return any(abs(now - before) > TOLERANCE * (transmission / 2 + now) for now, before in pairs)


class PriceGossip:
    def __init__(self, router: Context, neighbours: Container[int], budget: float) -> None:
        self.changed = False
        self._idle_rounds = _FORGET_AFTER
        """How many have begun since the router last sent a packet on."""
        self._router = router
        self._neighbours = neighbours
        self._budget = budget
        self._posts: dict[Link, _Post] = {}
        self._versions = dict.fromkeys(router.ports, 0)
        self._untold: dict[int, dict[Link, None]] = {peer: {} for peer in router.ports}
        self._resting: set[int] = set()
        self._tellers = {peer: partial(self._tell, peer) for peer in router.ports}
        self._is_host = router.id in router.hosts
        self._is_large = router.network_size > MOST_FOR_TREES
        self._relays = not (self._is_host or self._is_large)
        router.listen(Prices, self._hear)

    def quotes(self) -> dict[Link, Quote]:
        """As they are now. Any other link is free."""
        return {link: post.quote for link, post in self._posts.items()}

    def prices(self) -> Quoted:
        return {link: (post.quote.loss, post.quote.queueing) for link, post in self._posts.items()}

    def post(
        self, peer: int, queueing: float, loss: float, waits: tuple[float, ...], transmission: float
    ) -> None:
        """The parts of a `Quote`, for a link of our own, if they are news."""
        post = self._posts.get(link := (self._router.id, peer))
        told_queueing, told_loss, told_waits = fields(post.quote if post else _FREE)
        tolerance = TOLERANCE * (transmission + (price := queueing + loss))
        if (
            (post and post.age >= _REPOST_AFTER and price > tolerance / 2)
            or abs(queueing - told_queueing) + abs(loss - told_loss) > tolerance
            or (waits and _have_moved(waits, told_waits, transmission))
        ):
            self._versions[peer] = min(self._versions[peer] + 1, _LAST_VERSION)
            quote = Quote(queueing, loss, waits)
            self._pin(link, _Post(self._versions[peer], quote, quote.numbers()), None)

    def on_traffic(self) -> None:
        """Called for a router's first packet in a beat."""
        self._idle_rounds = 0
        if not (self._relays or self._is_host):
            self._relays = True
            for neighbour in self._untold if self._posts else ():
                self.greet(neighbour)

    def end_round(self) -> None:
        self._idle_rounds += 1
        if self._is_large and self._idle_rounds > _FORGET_AFTER:
            self._relays = False
        forgotten = []
        for link, post in self._posts.items():
            post.age += 1
            if post.age > _FORGET_AFTER:
                forgotten.append(link)
        for link in forgotten:
            del self._posts[link]
            self.changed = True

    def greet(self, neighbour: int) -> None:
        self._untold[neighbour] = {
            link: None for link in self._posts if self._relays or link[0] == self._router.id
        }
        self._tell_soon(neighbour)

    def _hear(self, neighbour: int, message: Prices) -> None:
        for origin, peer, version, numbers in message.posts:
            held = self._posts.get((origin, peer))
            if held and version <= held.version:
                if version == held.version:
                    self._untold[neighbour].pop((origin, peer), None)
            elif origin != self._router.id:
                self._pin((origin, peer), _Post(version, _quote_of(numbers), numbers), neighbour)
            elif peer in self._versions and version > self._versions[peer]:
                # Ours, from before a restart. Holding it makes the next `post` put it right.
                self._versions[peer] = version
                self._posts[origin, peer] = _Post(version, _quote_of(numbers), numbers)

    def _pin(self, link: Link, post: _Post, sender: int | None) -> None:
        self._posts[link], self.changed = post, True
        if sender is not None and not self._relays:
            return
        for neighbour, untold in self._untold.items():
            if neighbour == sender:
                untold.pop(link, None)
            elif neighbour != link[0]:
                untold[link] = None
                self._tell_soon(neighbour)

    def _tell_soon(self, neighbour: int, rest: float = 0.0) -> None:
        if self._budget and neighbour not in self._resting:
            self._resting.add(neighbour)
            self._router.after(rest, self._tellers[neighbour])

    def _tell(self, neighbour: int) -> None:
        self._resting.remove(neighbour)
        if not (untold := self._untold[neighbour]):
            return
        posts, size = [], _MESSAGE_BYTES
        for link in list(islice(untold, _MOST_IN_A_MESSAGE)):
            del untold[link]
            if post := self._posts.get(link):
                posts.append((link[0], link[1], post.version, post.numbers))
                size += _POST_BYTES + _NUMBER_BYTES * len(post.numbers)
        if posts and neighbour in self._neighbours:
            self._router.send(neighbour, named(Prices, (tuple(posts),)))
            # News gets round a busy link, on which it would hold up many packets.
            port = self._router.ports[neighbour]
            thrift = min(1 + port.queued / _QUEUED_TO_HALVE, _MOST_THRIFT)
            self._tell_soon(neighbour, port.transmit_time(size) * thrift / self._budget)
        elif untold:
            self._tell_soon(neighbour)
