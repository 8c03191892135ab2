"""K Optimal Constrained path Routing Algorithm: Mellouk (2008), section 4.2. Numbers are its equations.

Stage 1, in `path_drawing`, finds the K shortest paths. Stage 2 learns each path's delay: a router answers every
data packet with its own estimate for the rest of that packet's path. Stage 3 turns delays into probabilities.
Those two are in `path_delays`. docs/design/protocols.md lists the departures from the paper.
"""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from routerd.algorithms.entropy import entropy
from routerd.api import Context, Interval, LearnerOptions
from routerd.protocols.linkstate.k_paths import KPathOptions, KPathProtocol, PathShape
from routerd.protocols.linkstate.path_delays import ROUNDS, Estimate, PathDelays
from routerd.protocols.parts.saved import Time, check_neighbours
from routerd.timing import FOLLOWS_LINK, fastest_rate, memory


class KocraOptions(LearnerOptions, KPathOptions):
    learning_rate: float = Field(0.5, ge=0, le=1)
    """How far one reinforcement packet moves an estimate."""
    rule: Literal["adaptive", "fixed"] = "adaptive"
    """Probabilities from delays and queues, or `p_max` for the best path and the rest shared evenly."""
    alpha: float = Field(4.0, ge=0, le=100)
    """Adaptive rule: the weight of a path's delay."""
    beta: float = Field(1.0, ge=0, le=100)
    """Adaptive rule: the weight of the queue at a path's first router."""
    p_max: float = Field(0.8, gt=0, le=1)
    """Fixed rule: the probability of the best path."""
    forget: Annotated[Interval, FOLLOWS_LINK] = 5.0
    """Without news, an estimate sinks back to the idle delay with this time constant."""


class SavedEstimate(NamedTuple):
    ahead: PathShape
    idle: Annotated[Time, Field(gt=0)]
    size: Annotated[int, Field(ge=1, le=2**31)]
    delay: Annotated[Time, Field(gt=0)]
    next_queue: Time


class Kocra(PathDelays, KPathProtocol):
    """The K shortest paths, drawn by delays that are learned from reinforcement packets."""

    Options = KocraOptions
    options: KocraOptions
    learned_shape = tuple[SavedEstimate, ...]

    def __init__(self, router: Context, options: KocraOptions) -> None:
        super().__init__(router, options)
        self._ticks = 0
        router.gauge("update_error_seconds", "The recent error of a router's estimates.", lambda: self._error)
        router.gauge(
            "route_entropy", "In bits: how evenly traffic is split.", lambda: entropy(self.last_weights)
        )
        if options.learn:
            router.every(options.forget / ROUNDS, self._tick)

    def save_learned(self) -> tuple[SavedEstimate, ...]:
        return tuple(
            SavedEstimate(ahead, each.idle, each.size, each.delay, each.next_queue)
            for ahead, each in self._estimates.items()
        )

    def load_learned(self, state: tuple[SavedEstimate, ...]) -> None:
        check_neighbours(self.router, (each.ahead[0] for each in state))
        self._estimates = {each.ahead: Estimate(self.router.ports[each.ahead[0]], *each) for each in state}

    def _tick(self) -> None:
        self._ticks += 1
        slowness = memory(self.options, "forget", fastest_rate(self.router)) / self.options.forget
        if not self._ticks % round(slowness):
            self._fade()
