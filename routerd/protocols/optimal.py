"""The yardstick for learners: what can be done with full knowledge and no messages, but without reacting."""

from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from routerd.algorithms.demand import Band, band_edges, bands, periods
from routerd.algorithms.optimal_flow import Splits, optimal_rates, optimal_splits
from routerd.api import Packet, Reference, Route, Truth

_USUAL_SIZE = 512
_MOST_PERIODS = 1000
_LEAST_PERIODS = 8
_PERIODS_WORK = 1e6  # periods x bands x destinations x link directions
_FULL_SOLUTIONS = 2  # all periods together get the steps of this many

Draw = tuple[list[int], list[float]]
"""Next hops, and the bounds between their shares."""


@dataclass(frozen=True)
class _Solution:
    otherwise: Splits
    """For packets that `periods` does not cover. One size at steady rates needs nothing else."""
    edges: list[int]
    changes: list[float]
    """When each period but the first begins."""
    periods: list[dict[int, Splits]]
    """By band of sizes."""


class Optimal(Reference):
    """The best split for the file's traffic. Sends nothing and never reacts."""

    settles_within = 0.0

    def reveal(self, truth: Truth) -> None:
        self._solution = _solve(truth)
        self._draws: dict[object, Draw] = {}

    def route(self, packet: Packet, previous: int | None) -> int | None:
        solution, destination = self._solution, packet.destination
        period = bisect(solution.changes, self.run_time) if solution.changes else 0
        band = bisect(solution.edges, packet.size)
        key = (period, band, destination) if solution.periods else destination
        if key not in self._draws:
            self._draws[key] = self._draw(period, band, destination)
        hops, bounds = self._draws[key]
        if bounds:
            return hops[bisect(bounds, self.router.random.random())]
        return hops[0] if hops else None

    def routes(self, destination: int) -> list[Route]:
        rates: Counter[int] = Counter()
        for ways in self._by_band(bisect(self._solution.changes, self.run_time), destination).values():
            rates.update(ways)
        return [Route(hop, share) for hop, share in self._shares(dict(rates), destination).items()]

    def _by_band(self, period: int, destination: int) -> dict[int, dict[int, float]]:
        solved = self._solution.periods[period] if self._solution.periods else {}
        return {band: splits[self.router.id].get(destination, {}) for band, splits in solved.items()}

    def _shares(self, rates: dict[int, float], destination: int) -> dict[int, float]:
        shares = {hop: rate / sum(rates.values()) for hop, rate in rates.items()}
        return shares or self._solution.otherwise[self.router.id].get(destination, {})

    def _draw(self, period: int, band: int, destination: int) -> Draw:
        shares = self._shares(self._by_band(period, destination).get(band, {}), destination)
        return list(shares), list(accumulate(shares.values()))[:-1]


@lru_cache(maxsize=1)
def _solve(truth: Truth) -> _Solution:
    routers, traffic = len(truth.graph), truth.traffic
    edges = band_edges([(flow.size, flow.exponential) for flow in traffic])
    destinations = {to for flow in traffic for row in flow.weights.values() for to in row}
    affordable = int(_PERIODS_WORK / ((len(edges) + 1) * len(destinations) * len(truth.links) or 1))
    most = min(max(affordable, _LEAST_PERIODS), _MOST_PERIODS)
    begins, offered = [], []
    for begin, rates in periods([(flow.rate, flow.start, flow.stop) for flow in traffic], most):
        sending = ((float(rates[n]), traffic[n]) for n in rates.nonzero()[0].tolist())
        if found := bands(edges, [(rate, f.size, f.exponential, f.weights) for rate, f in sending]):
            begins.append(begin)
            offered.append(found)

    def of_one_size(band: Band) -> Splits:
        links = {ends: (rate / (8 * band.size), delay) for ends, (rate, delay) in truth.links.items()}
        return optimal_splits(routers, links, band.demands)

    if len(offered) == 1 and not edges:
        return _Solution(of_one_size(offered[0][0]), [], [], [])
    links = {ends: (rate / 8, delay) for ends, (rate, delay) in truth.links.items()}
    effort = _FULL_SOLUTIONS / max(len(offered), _FULL_SOLUTIONS)
    solved = [
        dict(zip(each, optimal_rates(routers, links, list(each.values()), effort), strict=True))
        for each in offered
    ]
    return _Solution(of_one_size(Band(_USUAL_SIZE, 1.0, {})), edges, begins[1:], solved)
