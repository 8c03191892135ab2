"""Hellos: the one failure detector of all wired protocols, so that comparisons between them are fair.

A neighbour is up once it echoes our session number, which shows that the link works both ways (RFC 2328,
10.1). We draw a new number whenever we give a neighbour up, and so does a restart. The other end therefore
always learns that we lost track of it, however brief the break was.

Hellos are spaced by the rate of the port that sends them. The two directions of a link may differ, so a slow
port states its rate, and the other end waits accordingly.
"""

import logging
from collections.abc import Callable, Collection
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Annotated, NamedTuple

from pydantic import Field

from routerd.api import Context, Microseconds, Port, microseconds
from routerd.support.named import named
from routerd.timing import FAST, SlowedTimer, unset_timers

if TYPE_CHECKING:
    from routerd.protocols.parts.neighbours import HelloOptions

_log = logging.getLogger(__name__)

_SESSIONS = 2**32
_NUMBERS = 128
_HELLO_BYTES, _RATE_BYTES = 46, 4
_FRAMES_IN_DEAD = 2
_ADVERTISED_LINK_BYTES = 20  # a hub's LSA is one frame


class Hello(NamedTuple):
    session: Annotated[int, Field(ge=1, lt=_SESSIONS)]
    heard_session: Annotated[int, Field(ge=0, lt=_SESSIONS)]
    number: Annotated[int, Field(ge=0, lt=_NUMBERS)]
    heard_number: Annotated[int, Field(ge=0, lt=_NUMBERS)]
    held: Microseconds | tuple[Microseconds, Annotated[int, Field(ge=1, le=10**13)]]
    """How long ago `heard_number` came in, for the round trip. A slow port adds its rate."""


class _Link:
    def __init__(self, port: Port, session: int) -> None:
        self.port = port
        self.session = session
        self.heard_session = self.heard_number = self.number = 0
        self.heard_at = self.dead = 0.0
        self.delay = 0.0
        """As in `Neighbours.up`, and zero while it is down."""
        self.sent_at: dict[int, float] = {}
        self.watched = False
        self.rate_told = self.rate_heard = inf


class Neighbours:
    def __init__(
        self, router: Context, options: "HelloOptions", on_change: Callable[[int, bool], None]
    ) -> None:
        self.up: dict[int, float] = {}
        """Each live neighbour, with its propagation delay: half of the round trip that hellos measured."""
        self.said_slow: set[int] = set()
        """Those whose last hello stated a rate below `FAST`."""
        self._router = router
        self._options = options
        self._unset = unset_timers(options)
        self._largest_frame = max(router.mtu, _ADVERTISED_LINK_BYTES * router.most_links)
        frames_outlast_dead = _FRAMES_IN_DEAD * 8 * self._largest_frame / (options.dead - options.hello)
        self._slow_below = max(FAST, frames_outlast_dead) if self._unset else 0.0
        self._hellos = SlowedTimer(options, "hello", _HELLO_BYTES, "dead")
        self._on_change = on_change
        self._links = {peer: _Link(port, self._new_session()) for peer, port in router.ports.items()}
        router.listen(Hello, self._on_hello)
        router.after(0, self._greet_all)
        router.every(options.hello, self._greet_due)

    def __deepcopy__(self, memo: object) -> "Neighbours":
        """A router has only one set of them, so a deep copy of a table refers to the same."""
        return self

    def towards(self, destination: int) -> Collection[int]:
        """The live neighbours that may get a packet for this destination, which other hosts may not."""
        hosts = self._router.hosts
        return [peer for peer in self.up if peer == destination or peer not in hosts] if hosts else self.up

    def link_time(self, neighbour: int, size: float) -> float:
        """From the first bit leaving here to the last one arriving there."""
        link = self._links[neighbour]
        return 8 * float(size) / link.port.rate + link.delay

    def round_trip(self, neighbour: int, size: float) -> float:
        """For this many bytes there, and as many back."""
        back = self._router.ports[neighbour].receive_time(size) + self.up.get(neighbour, 0.0)
        return self.link_time(neighbour, size) + back

    def rate(self, neighbour: int) -> float:
        """What a link's timers follow: the rate of its slower direction, unless the file sets them all."""
        link = self._links[neighbour]
        there, back = link.port.rate, link.port.reverse_rate or inf
        return min(there, back, link.rate_heard) if self._unset else inf

    def slowness(self, neighbour: int) -> float:
        """The factor by which a link's rate and largest frame stretch the usual dead interval."""
        return self._dead(self.rate(neighbour)) / self._options.dead

    def assume_up(self, neighbour: int, there: float, back: float) -> None:
        """As if each end had just heard the other, after these delays. Both must do so, at the same instant."""
        link, now = self._links[neighbour], self._router.now
        link.session = link.heard_session = _SESSIONS - 1
        link.sent_at[link.number] = now - there - link.port.transmit_time(_HELLO_BYTES)
        self.up[neighbour] = link.delay = (there + back) / 2
        # No hello is on its way yet, so a long link is silent at first.
        link.watched = True
        self._router.after(back + self._dead(self.rate(neighbour)), partial(self._watch, link))
        self._announce(neighbour, True)

    def on_carrier(self, neighbour: int, up: bool) -> None:
        if up:
            self._greet(self._links[neighbour])
        else:
            self._give_up(self._links[neighbour])

    def _new_session(self) -> int:
        return self._router.random.randrange(1, _SESSIONS)

    def _greet_all(self) -> None:
        for link in self._links.values():
            self._greet(link)

    def _greet_due(self) -> None:
        skips_absent = self._router.links_come_and_go
        for link in self._links.values():
            if skips_absent and not link.port.carrier:
                continue
            if self._rate_to_tell(link.port) != link.rate_told or self._is_due(link):
                self._greet(link)

    def _is_due(self, link: _Link) -> bool:
        if link.rate_told == inf:
            return True
        now, port = self._router.now, link.port
        still_waiting = link.sent_at[link.number] > now and "hello" in self._unset
        return not still_waiting and self._hellos.is_due(now, port.rate, port.peer)

    def _dead(self, rate: float) -> float:
        """Nothing arrives while a large frame is on its way, and that frame may be lost."""
        if rate >= self._slow_below or "dead" not in self._unset:
            return self._options.dead
        frames = _FRAMES_IN_DEAD * 8 * self._largest_frame / rate
        return max(self._hellos.expiry(rate), self._hellos.interval(rate) + frames)

    def _rate_to_tell(self, port: Port) -> float:
        return port.rate if port.rate < self._slow_below else inf

    def _greet(self, link: _Link) -> None:
        if link.port.carrier:
            # Counting from when the hello will leave keeps queueing out of the measured delay.
            leaves = self._router.now + link.port.control_wait
            link.number = (link.number + 1) % _NUMBERS
            link.sent_at[link.number] = leaves
            held = microseconds(leaves - link.heard_at)
            link.rate_told = rate = self._rate_to_tell(link.port)
            timing = held if rate == inf else (held, int(rate))
            hello = named(Hello, (link.session, link.heard_session, link.number, link.heard_number, timing))
            self._router.send(link.port.peer, hello)

    def _on_hello(self, neighbour: int, hello: Hello) -> None:
        link = self._links[neighbour]
        if not link.port.carrier:
            return
        now = self._router.now
        held, rate = hello.held if isinstance(hello.held, tuple) else (hello.held, inf)
        if rate != link.rate_heard:
            link.rate_heard = rate
            if rate < FAST:
                self.said_slow.add(neighbour)
            else:
                self.said_slow.discard(neighbour)
        restarted = hello.session != link.heard_session
        two_way = hello.heard_session == link.session and hello.heard_number in link.sent_at
        link.heard_session, link.heard_number, link.heard_at = hello.session, hello.number, now
        if restarted or not two_way:
            self._set_down(link)
        came_up = two_way and neighbour not in self.up
        if restarted or came_up:
            self._greet(link)
        if two_way:
            round_trip = now - link.sent_at[hello.heard_number] - held / 1e6
            self.up[neighbour] = link.delay = max(round_trip / 2 - self._hello_time(link), 0.0)
        if came_up:
            self._announce(neighbour, True)
        if not link.watched:
            link.watched = True
            self._watch(link)

    def _hello_time(self, link: _Link) -> float:
        """The transmission of a hello, as a mean of the two directions."""
        if link.rate_told == link.rate_heard == inf:
            return (link.port.transmit_time(_HELLO_BYTES) + link.port.receive_time(_HELLO_BYTES)) / 2
        bits = 8 * (_HELLO_BYTES + _RATE_BYTES)
        return (bits / link.port.rate + bits / (link.port.reverse_rate or link.rate_heard)) / 2

    def _watch(self, link: _Link) -> None:
        dead, silence = self._dead(self.rate(link.port.peer)), link.port.silence
        # A frame that set out while the link was slow stays slow.
        link.dead = max(dead, link.dead) if silence >= self._options.dead - 1e-9 else dead
        left = link.dead - silence
        if left > 1e-9:
            # The link may be fast again before a long wait is over.
            self._router.after(min(left, self._options.dead), partial(self._watch, link))
        else:
            link.watched = False
            if link.port.peer in self.up:
                self._router.declare_dead(link.port.peer)
            self._give_up(link)
            self._greet(link)  # if only the way here is broken, this tells the other end

    def _give_up(self, link: _Link) -> None:
        link.session, link.heard_session = self._new_session(), 0
        self._set_down(link)

    def _set_down(self, link: _Link) -> None:
        link.delay = 0.0
        if self.up.pop(link.port.peer, None) is not None:
            self._announce(link.port.peer, False)

    def _announce(self, neighbour: int, up: bool) -> None:
        change = {"router": self._router.id, "neighbour": neighbour, "state": "up" if up else "down"}
        _log.debug("router %(router)s: adjacency with %(neighbour)s is %(state)s", change)
        self._on_change(neighbour, up)
