# cython: overflowcheck=False
"""The usual pattern of departures, which is compiled."""

import math
from array import array
from itertools import accumulate
from random import Random

from routerd.topology.plan.product_matrix import ProductRow


class Poisson:
    """Poisson streams add up to one, so a source needs one draw for a packet however many pairs it has."""

    def __init__(self, total: float, random: Random) -> None:
        self._total = total
        self._uniform = random.random
        self.time = 0.0

    def advance(self) -> int:
        """Moves `time` on to the next departure, and returns its destination."""
        draw = self._uniform()
        self.time -= math.log(1.0 - draw) / self._total  # `expovariate`, without the cost of its call
        return self._pick(self._uniform())

    def _pick(self, share: float) -> int:
        raise NotImplementedError


class ByRates(Poisson):
    def __init__(self, rates: dict[int, float], random: Random) -> None:
        self._destinations, self._bounds = list(rates), array("d", accumulate(rates.values()))
        Poisson.__init__(self, self._bounds[-1], random)

    def _pick(self, share: float) -> int:
        # As `bisect` would, which compiled is several times as slow.
        point, place, left = share * self._total, 0, len(self._bounds)
        while left > 1:
            half = left >> 1
            place += half * (self._bounds[place + half - 1] <= point)
            left -= half
        return self._destinations[place]


class ByMasses(Poisson):
    """The same draws, without a table for each source."""

    def __init__(self, row: ProductRow, total: float, random: Random) -> None:
        self._row = row
        Poisson.__init__(self, total, random)

    def _pick(self, share: float) -> int:
        return self._row.pick(share)
