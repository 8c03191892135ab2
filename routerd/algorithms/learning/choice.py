"""Choices that a learner makes for every packet."""

import math
from collections.abc import Callable, Sequence


def least(values: dict[int, float]) -> int:
    """The first key with the least value. There must be one."""
    best, lowest, is_first = -1, 0.0, True
    for key, value in values.items():
        if is_first or value < lowest:
            best, lowest, is_first = key, value, False
    return best


def weighted(weights: Sequence[float], uniform: Callable[[], float]) -> int:
    """An index, drawn as `Random.choices` draws it."""
    total = 0.0
    for weight in weights:
        total += float(weight)  # numpy would add in the weights' own precision
    if not 0 < total < math.inf:
        raise ValueError(f"the weights must add up to a finite number above zero, not {total}")
    draw, so_far, last = uniform() * total, 0.0, len(weights) - 1
    for index in range(last):
        so_far += float(weights[index])
        if draw < so_far:
            return index
    return last


def beyond(path: tuple[int, ...] | None, router: int) -> tuple[int, ...]:
    """What follows a router on a path. Nothing, if it is not on it."""
    if not path:
        return ()
    for place in range(len(path)):
        if path[place] == router:
            return path[place + 1 :]
    return ()


def inverse_powers(pairs: list[tuple[float, float]], alpha: float, beta: float) -> list[float]:
    """For each positive (a, b): 1 / (a^alpha b^beta), scaled so that the largest is 1 and nothing overflows."""
    scores = [-alpha * math.log(a) - beta * math.log(b) for a, b in pairs]
    top = scores[0]
    for score in scores:
        top = max(top, score)
    return [math.exp(score - top) for score in scores]
