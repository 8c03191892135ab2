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
from routerd.protocols.tide.ways import Quote
from routerd.support.named import named

TOLERANCE = 0.2  # of a link's transmission time plus its price

_REPOST_AFTER, _FORGET_AFTER = 15, 50  # rounds
_QUEUED_TO_HALVE, _MOST_THRIFT = 2, 8
_LAST_VERSION, _MOST_ROUTERS = 2**48, 2**16
_MOST_IN_A_MESSAGE = 40
_MESSAGE_BYTES, _POST_BYTES, _NUMBER_BYTES = 31, 6, 3

_Version = Annotated[int, Field(ge=1, le=_LAST_VERSION)]
_Entry = tuple[RouterId, RouterId, _Version, Annotated[tuple[Microseconds, ...], Field(max_length=66)]]
"""A link direction, a version, and the prices of its queue, of its loss and of each class's wait."""


class Prices(NamedTuple):
    posts: tuple[_Entry, ...]


class Post(Quote):
    """A quote as it is passed on. It never changes."""

    __slots__ = ("entry", "link", "size", "version", "waits")

    def __init__(self, entry: _Entry, queueing: float, loss: float, waits: tuple[float, ...]) -> None:
        """`waits` has the mean of each class that has a target."""
        origin, peer, self.version, numbers = self.entry = entry
        Quote.__init__(self, origin, peer, loss, queueing)
        self.link, self.waits = _link(origin, peer), waits
        self.size = _POST_BYTES + _NUMBER_BYTES * len(numbers)


def _link(origin: int, peer: int) -> int:
    """One number is quicker to look up than a pair."""
    return origin * _MOST_ROUTERS + peer


@lru_cache(maxsize=4096)  # so that all routers of a process hold one copy
def _post_of(entry: _Entry) -> Post:
    seconds = [each / 1e6 for each in (*entry[3], 0, 0)]
    return Post(entry, seconds[0], seconds[1], tuple(seconds[2:-2]))


_FREE = _post_of((0, 0, 0, ()))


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
        self._posts: dict[int, Post] = {}
        self._round = 0
        self._pinned: list[list[Post]] = [[]]
        """In each of the last rounds."""
        self._repost_in: dict[int, int] = {}
        self._versions = dict.fromkeys(router.ports, 0)
        self._untold: dict[int, dict[int, None]] = {peer: {} for peer in router.ports}
        self._resting: set[int] = set()
        self._tellers = {peer: partial(self._tell, peer) for peer in router.ports}
        self._is_host = router.id in router.hosts
        self._is_large = router.network_size > MOST_FOR_TREES
        self._relays = not (self._is_host or self._is_large)
        router.listen(Prices, self._hear)

    def posts(self) -> list[Post]:
        """As they are now. Any other link is free."""
        return list(self._posts.values())

    def post(
        self, peer: int, queueing: float, loss: float, waits: tuple[float, ...], transmission: float
    ) -> None:
        """For a link of our own, if it is news."""
        told = self._posts.get(_link(self._router.id, peer), _FREE)
        tolerance = TOLERANCE * (transmission + (price := queueing + loss))
        if (
            (told is not _FREE and price > tolerance / 2 and self._round >= self._repost_in[peer])
            or abs(queueing - told.queueing) + abs(loss - told.loss) > tolerance
            or (waits and _have_moved(waits, told.waits, transmission))
        ):
            numbers = tuple(map(microseconds, (queueing, loss, *waits)))
            version = min(self._versions[peer] + 1, _LAST_VERSION)
            entry = self._router.id, peer, version, numbers if any(numbers[1:]) else numbers[:1]
            self._spread(self._pin_own(Post(entry, queueing, loss, waits)), None)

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
        self._round += 1
        self._pinned.append([])
        for post in self._pinned.pop(0) if self._round > _FORGET_AFTER else ():
            if self._posts.get(post.link) is post:
                del self._posts[post.link]
                self.changed = True

    def greet(self, neighbour: int) -> None:
        self._untold[neighbour] = {
            post.link: None for post in self._posts.values() if self._relays or post.origin == self._router.id
        }
        self._tell_soon(neighbour)

    def _hear(self, neighbour: int, message: Prices) -> None:
        here, untold = self._router.id, self._untold[neighbour]
        for entry in message.posts:
            origin, peer, version, _ = entry
            held = self._posts.get(_link(origin, peer), _FREE)
            if version <= held.version:
                if version == held.version:
                    untold.pop(held.link, None)
            elif origin != here:
                self._spread(self._pin(_post_of(entry)), neighbour)
            elif peer in self._versions and version > self._versions[peer]:
                # Ours, from before a restart. Holding it makes the next `post` put it right.
                self._pin_own(_post_of(entry))

    def _pin(self, post: Post) -> Post:
        self._posts[post.link] = post
        self._pinned[-1].append(post)
        return post

    def _pin_own(self, post: Post) -> Post:
        self._versions[post.peer], self._repost_in[post.peer] = post.version, self._round + _REPOST_AFTER
        return self._pin(post)

    def _spread(self, post: Post, sender: int | None) -> None:
        self.changed = True
        if sender is not None and not self._relays:
            return
        for neighbour, untold in self._untold.items():
            if neighbour == sender:
                untold.pop(post.link, None)
            elif neighbour != post.entry[0]:
                untold[post.link] = None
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
            if (post := self._posts.get(link)) is not None:
                posts.append(post.entry)
                size += post.size
        if posts and neighbour in self._neighbours:
            self._router.send(neighbour, named(Prices, (tuple(posts),)))
            # News gets round a busy link, on which it would hold up many packets.
            port = self._router.ports[neighbour]
            thrift = min(1 + port.queued / _QUEUED_TO_HALVE, _MOST_THRIFT)
            self._tell_soon(neighbour, port.transmit_time(size) * thrift / self._budget)
        elif untold:
            self._tell_soon(neighbour)
