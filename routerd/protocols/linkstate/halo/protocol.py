"""Each router moves a little of each destination's traffic to the next hop of least marginal cost, again and again.

docs/design/baselines.md says where this departs from the paper, and why.
"""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from routerd.algorithms.flows.dealing import Dealer
from routerd.api import Context, LearnerOptions, Period, Route, RouterId, Share
from routerd.protocols.linkstate.base import LinkStateOptions, LinkStateProtocol
from routerd.protocols.linkstate.halo.onward import towards
from routerd.protocols.linkstate.halo.rules import HaloRules
from routerd.protocols.parts.saved import check_neighbours


class HaloOptions(LearnerOptions, LinkStateOptions):
    rule: Literal["scaled", "plain"] = "scaled"
    """Scale each step by how much dearer a next hop is; or, as published, by the tree's branches."""
    step: float = Field(0.1, gt=0, le=1)
    """The most of a next hop's share that moves in one period."""
    period: Period | None = None
    """Between steps. By default 50 transmissions on the fastest link, plus the longest round trip."""
    memory: float = Field(6.0, ge=1, le=1000)
    """Over how many periods a link's use is averaged."""
    budget: Annotated[Share, Field(gt=0)] = 0.01
    """The most of a link's capacity that news of costs may take."""


class Ratios(NamedTuple):
    shares: dict[RouterId, dict[RouterId, Annotated[float, Field(gt=0, le=1)]]]
    """By destination and next hop."""
    use: dict[RouterId, Annotated[float, Field(ge=0, le=1e12)]]


class Halo(HaloRules, LinkStateProtocol):
    """Split ratios that follow the links' marginal delays slowly, towards the optimal ones."""

    Options = HaloOptions
    options: HaloOptions
    routes_to_gateways = True
    learned_shape = Ratios

    def __init__(self, router: Context, options: HaloOptions) -> None:
        super().__init__(router, options)
        self._links: set[tuple[int, int]] = set()

    def on_map(self) -> None:
        links = {(a, b) for a, peers in self.map.links.items() for b in peers}
        gone, self._lost, self._links = self._links - links, (self._lost | self._links) - links, links
        self._onward, self._detour, self._splits, self._dealer = None, None, {}, Dealer()
        if gone and self.options.learn:
            self._drop_uphill_hops()

    def _drop_uphill_hops(self) -> None:
        """After a fault they may form loops, which small steps would take long to undo."""
        first = self._graph()[self.router.id]
        for destination, shares in self._shares.items():
            ways = self._ways(destination)
            least = min(ways.values(), default=0.0)
            self._shares[destination] = {
                hop: share for hop, share in shares.items() if hop in ways and ways[hop] - first[hop] < least
            }

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        if up:
            self._costs.greet(neighbour)

    def save_learned(self) -> Ratios:
        return Ratios({to: dict(shares) for to, shares in self._shares.items()}, dict(self._use))

    def load_learned(self, state: Ratios) -> None:
        check_neighbours(self.router, state.use)
        self._shares = {to: dict(shares) for to, shares in state.shares.items()}
        self._use |= state.use

    def routes(self, destination: int) -> list[Route]:
        ways = towards(destination, self._onward or self._costs_onward())
        split = self._splits.get(destination)
        shares = split.shares if split else self._allowed(destination, ways)
        return [Route(hop, share, {"price_ms": 1e3 * ways[hop]}) for hop, share in shares.items()]
