"""AntNet's model of the trips to one destination, which says how good the latest trip was."""

import math

_SMOOTHING = 0.05
_CONFIDENCE = 1.7  # standard errors
_WEIGHT_OF_BEST = 0.7
_SHORTEST = 1e-9
MOST_SAVED_TRIPS = 100


class _Trip:
    __slots__ = ("at", "seconds")

    def __init__(self, at: float, seconds: float) -> None:
        self.at, self.seconds = at, max(seconds, _SHORTEST)


class TripTimes:
    def __init__(self, window: float) -> None:
        self.mean = self._variance = 0.0
        self._window = window
        self._recent: list[_Trip] = []
        self._bests: list[_Trip] = []
        """The recent trips that no later one has matched. The first is the best, and the others will be in turn."""

    @property
    def best(self) -> float:
        return _seconds(self._bests[0])

    def summary(self) -> tuple[float, float, float, int]:
        """All that later trips are judged by: the mean, the variance, the best, and how many were recent."""
        count = min(len(self._recent), MOST_SAVED_TRIPS)
        return self.mean, self._variance, self.best if count else 0.0, count

    def resume(self, mean: float, variance: float, best: float, count: int, now: float) -> None:
        self.mean, self._variance = mean, variance
        self._recent = [_Trip(now, best)] * count
        self._bests = self._recent[:1]

    def add(self, trip: float, now: float) -> None:
        self._forget(now)
        if not self._recent:
            self.mean, self._variance = trip, 0.0
        latest = _Trip(now, trip)
        while self._bests and _seconds(self._bests[-1]) >= latest.seconds:
            self._bests.pop()
        self._bests.append(latest)
        self._recent.append(latest)
        self.mean += _SMOOTHING * (trip - self.mean)
        self._variance += _SMOOTHING * (math.pow(trip - self.mean, 2) - self._variance)

    def is_good(self, trip: float, now: float) -> bool:
        """With no recent trip to compare it with, any is good."""
        self._forget(now)
        return not self._recent or trip <= self._upper_limit()

    def goodness(self) -> float:
        """Of the trip last added: 1 for the window's best, falling towards 0."""
        trip, best = _seconds(self._recent[-1]), _seconds(self._bests[0])
        spread = max(self._upper_limit() - best, _SHORTEST)
        return _WEIGHT_OF_BEST * best / trip + (1 - _WEIGHT_OF_BEST) * spread / (spread + trip - best)

    def _upper_limit(self) -> float:
        return self.mean + _CONFIDENCE * math.sqrt(self._variance / len(self._recent))

    def _forget(self, now: float) -> None:
        while self._recent:
            oldest = self._recent[0]
            if oldest.at >= now - self._window:
                break
            del self._recent[0]
            if self._bests and self._bests[0] is oldest:
                del self._bests[0]


def _seconds(trip: _Trip) -> float:
    """Compiled, an item of a list has no type until it is passed here."""
    return trip.seconds


def squash(goodness: float, steepness: float) -> float:
    """s(goodness) / s(1) for s(x) = 1 / (1 + exp(steepness / x)), written so that it cannot overflow."""
    low, high = math.exp(-steepness / goodness), math.exp(-steepness)
    return low / (1 + low) * (1 + high) / high
