"""The mean price of every busy link, spread by gossip within a fixed share of each link's capacity.

Nothing is acknowledged. A price is posted again while it holds, and counts as zero once it has not been for long.
"""

from collections.abc import Container
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.api import Context, Microseconds, RouterId, microseconds

Link = tuple[int, int]

_REPOST_AFTER, _FORGET_AFTER = 15, 50  # beats
_LAST_VERSION = 2**48
_MOST_IN_A_MESSAGE = 40
_MESSAGE_BYTES, _PRICE_BYTES = 31, 8


class Prices(NamedTuple):
    posts: tuple[tuple[RouterId, RouterId, Annotated[int, Field(ge=1, le=_LAST_VERSION)], Microseconds], ...]
    """A link direction, a version, and the price."""


@dataclass(slots=True)
class _Post:
    version: int
    price: float
    age: int = 0


class PriceGossip:
    def __init__(self, router: Context, neighbours: Container[int], budget: float) -> None:
        self.changed = False
        self._router = router
        self._neighbours = neighbours
        self._budget = budget
        self._posts: dict[Link, _Post] = {}
        self._versions = dict.fromkeys(router.ports, 0)
        self._untold: dict[int, dict[Link, None]] = {peer: {} for peer in router.ports}
        self._resting: set[int] = set()
        router.listen(Prices, self._hear)

    def price(self, link: Link) -> float:
        post = self._posts.get(link)
        return post.price if post else 0.0

    def post(self, peer: int, price: float, tolerance: float) -> None:
        """For a link of our own."""
        link = self._router.id, peer
        post = self._posts.get(link)
        is_stale = post is not None and post.age >= _REPOST_AFTER and price > tolerance / 2
        if is_stale or abs(price - self.price(link)) > tolerance:
            self._versions[peer] = min(self._versions[peer] + 1, _LAST_VERSION)
            self._pin(link, _Post(self._versions[peer], price), None)

    def beat(self) -> None:
        for link, post in list(self._posts.items()):
            post.age += 1
            if post.age > _FORGET_AFTER:
                del self._posts[link]
                self.changed = True

    def greet(self, neighbour: int) -> None:
        self._untold[neighbour] = dict.fromkeys(self._posts)
        self._tell_soon(neighbour)

    def _hear(self, neighbour: int, message: Prices) -> None:
        for origin, peer, version, price in message.posts:
            held = self._posts.get((origin, peer))
            if held and version <= held.version:
                if version == held.version:
                    self._untold[neighbour].pop((origin, peer), None)
            elif origin != self._router.id:
                self._pin((origin, peer), _Post(version, price / 1e6), neighbour)
            elif peer in self._versions and version > self._versions[peer]:
                # Ours, from before a restart. Holding it makes the next `post` put it right.
                self._versions[peer], self._posts[origin, peer] = version, _Post(version, price / 1e6)

    def _pin(self, link: Link, post: _Post, sender: int | None) -> None:
        self._posts[link], self.changed = post, True
        for neighbour, untold in self._untold.items():
            if neighbour == sender:
                untold.pop(link, None)
            elif neighbour != link[0]:
                untold[link] = None
                self._tell_soon(neighbour)

    def _tell_soon(self, neighbour: int, rest: float = 0.0) -> None:
        if self._budget and neighbour not in self._resting:
            self._resting.add(neighbour)
            self._router.after(rest, partial(self._tell, neighbour))

    def _tell(self, neighbour: int) -> None:
        self._resting.remove(neighbour)
        untold, posts = self._untold[neighbour], []
        for link in list(islice(untold, _MOST_IN_A_MESSAGE)):
            del untold[link]
            if post := self._posts.get(link):
                posts.append((*link, post.version, microseconds(post.price)))
        if posts and neighbour in self._neighbours:
            self._router.send(neighbour, Prices(tuple(posts)))
            spent = self._router.ports[neighbour].transmit_time(_MESSAGE_BYTES + _PRICE_BYTES * len(posts))
            self._tell_soon(neighbour, spent / self._budget)
        elif untold:
            self._tell_soon(neighbour)
