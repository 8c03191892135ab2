"""The `policy` protocol, but for where its decisions come from."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from routerd.api import Context, Route, Settings, Share
from routerd.protocols.agents.base import ACTS_AFTER, Step
from routerd.protocols.linkstate.base import LinkStateOptions, LinkStateProtocol
from routerd.protocols.parts.trail import Trail
from routerd.protocols.policy.choices import Choice, Choosing
from routerd.protocols.policy.meters import USUAL_SIZE, Meters, flat
from routerd.protocols.policy.news import News
from routerd.protocols.policy.observation import Observation
from routerd.protocols.policy.observing import Observations
from routerd.protocols.policy.ways import Ways

_SIZE_TOLERANCE = 1.25


class BaseOptions(LinkStateOptions):
    step: Step = 0.1
    """How often a router measures its ports, tells its neighbours, and sets its shares."""
    budget: Share = 0.01
    """The most of a link's capacity that news of queues may take. With 0%, none is sent."""


class Layout(NamedTuple):
    """What the decisions are, and what the arrays are padded to. None is as many as there are."""

    splits: bool
    """Shares in each step, or else a next hop for each packet."""
    routers: int | None
    degree: int | None


class PolicyBase(Choosing, LinkStateProtocol):
    Options: ClassVar[type[Settings]] = BaseOptions
    options: BaseOptions
    header_shape = Trail

    def __init__(self, router: Context, options: BaseOptions, layout: Layout) -> None:
        super().__init__(router, options)
        self._splits = layout.splits
        self._peers = list(router.ports)
        self._degree = degree = len(self._peers)
        self._meters = Meters(router, options.step)
        self._news = News(router, self.neighbours.up, options.budget)
        padded = layout.routers or router.network_size, layout.degree or max(degree, 1)
        self._observations = Observations(router, self._meters, self._news, options.step, *padded)
        self._size = float(USUAL_SIZE)
        self._ways: Ways | None = None
        self._choices = {}
        self._share_table = np.zeros((router.network_size, degree))
        self._shares, self._credits = flat(self._share_table), flat(np.zeros_like(self._share_table))
        (router.in_step if layout.splits else router.every)(options.step, self._step)

    @abstractmethod
    def shares(self, observation: Observation) -> ArrayLike | None:
        """A weight for each destination and port. None keeps those in force."""

    def on_observation(self, observation: Observation) -> None:
        self.router.after(ACTS_AFTER, lambda: self._set_shares(self.shares(observation)))

    def routes(self, destination: int) -> list[Route]:
        ways = self._find_ways()
        ports = ways.allowed(destination, 0)
        given = (self._share_table if self._splits else self._meters.traffic)[destination]
        shares = [float(given[port]) for port in ports]
        if ports and not any(shares):
            first = ports[0] if self._splits else self.choose(Choice(ports, [], ways, ()), destination)
            shares[ports.index(first)] = 1.0
        idle = ways.beyond[0][destination] + ways.links
        queueing = self._news.heard[destination] + self._meters.mean_wait
        return [
            Route(
                self._peers[port],
                share / sum(shares),
                {"idle_ms": 1e3 * float(idle[port]), "queueing_ms": 1e3 * float(queueing[port])},
            )
            for port, share in sorted(zip(ports, shares, strict=True))
        ]

    def on_map(self) -> None:
        self._ways = None
        self._choices.clear()

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        self._news.forget(neighbour)

    def _find_ways(self) -> Ways:
        if self._ways is None:
            bits = 8 * self._size
            idle = {
                a: {b: bits / link.rate + link.delay / 1e6 for b, link in links.items()}
                for a, links in self.map.links.items()
            }
            self._ways = Ways(idle, self.router.id, self._peers, self.router.network_size)
        return self._ways

    def _set_shares(self, weights: ArrayLike | None) -> None:
        if weights is not None:
            self._share_table[:] = np.asarray(weights, np.float32)[: self.router.network_size, : self._degree]
            self._normalise_shares()

    def _step(self) -> None:
        meters = self._meters
        meters.read()
        self._observations.steps += 1
        if not 1 / _SIZE_TOLERANCE < meters.size / self._size < _SIZE_TOLERANCE:
            self._size = meters.size
            self.on_map()
        ways = self._find_ways()
        self._news.tell(ways, self._queueing(self.neighbours, ways.links, self._size))
        if self._splits:
            self.on_observation(self._observations.of_router(ways))
