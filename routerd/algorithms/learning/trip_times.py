"""AntNet's model of the trips to one destination, which says how good the latest trip was."""

from collections import deque
from math import exp, sqrt
from operator import itemgetter

_SMOOTHING = 0.05
_CONFIDENCE = 1.7  # standard errors
_WEIGHT_OF_BEST = 0.7
_SHORTEST = 1e-9
MOST_SAVED_TRIPS = 100
_TRIP = itemgetter(1)


class TripTimes:
    def __init__(self, window: float) -> None:
        self.mean = self._variance = 0.0
        self._window = window
        self._recent: deque[tuple[float, float]] = deque()

    @property
    def best(self) -> float:
        return min(self._recent, key=_TRIP)[1]

    def summary(self) -> tuple[float, float, float, int]:
        """All that later trips are judged by: the mean, the variance, the best, and how many were recent."""
        count = min(len(self._recent), MOST_SAVED_TRIPS)
        return self.mean, self._variance, self.best if count else 0.0, count

    def resume(self, mean: float, variance: float, best: float, count: int, now: float) -> None:
        self.mean, self._variance = mean, variance
        self._recent = deque([(now, max(best, _SHORTEST))] * count)

    def add(self, trip: float, now: float) -> None:
        self._forget(now)
        if not self._recent:
            self.mean, self._variance = trip, 0.0
        self._recent.append((now, max(trip, _SHORTEST)))
        self.mean += _SMOOTHING * (trip - self.mean)
        self._variance += _SMOOTHING * ((trip - self.mean) ** 2 - self._variance)

    def is_good(self, trip: float, now: float) -> bool:
        """With no recent trip to compare it with, any is good."""
        self._forget(now)
        return not self._recent or trip <= self._upper_limit()

    def goodness(self) -> float:
        """Of the trip last added: 1 for the window's best, falling towards 0."""
        trip, best = self._recent[-1][1], self.best
        spread = max(self._upper_limit() - best, _SHORTEST)
        return _WEIGHT_OF_BEST * best / trip + (1 - _WEIGHT_OF_BEST) * spread / (spread + trip - best)

    def _upper_limit(self) -> float:
        return self.mean + _CONFIDENCE * sqrt(self._variance / len(self._recent))

    def _forget(self, now: float) -> None:
        while self._recent and self._recent[0][0] < now - self._window:
            self._recent.popleft()


def squash(goodness: float, steepness: float) -> float:
    """s(goodness) / s(1) for s(x) = 1 / (1 + exp(steepness / x)), written so that it cannot overflow."""
    low, high = exp(-steepness / goodness), exp(-steepness)
    return low / (1 + low) * (1 + high) / high
