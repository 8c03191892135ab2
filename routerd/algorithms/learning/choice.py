"""Choices that a learner makes for every packet."""

import math
from collections.abc import Callable, Sequence
from math import inf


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
    if not 0 < total < inf:
        raise ValueError(f"the weights must add up to a finite number above zero, not {total}")
    draw, so_far, last = float(uniform()), 0.0, len(weights) - 1
    draw *= total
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


def following(path: tuple[int, ...] | None, router: int) -> int | None:
    """The first of `beyond`, if there is one."""
    if path is not None:
        for place in range(len(path) - 1):
            if path[place] == router:
                return path[place + 1]
    return None


def exponentials(scores: list[float]) -> list[float]:
    """Weights in proportion to e to the power of each score. The largest is 1, so that nothing overflows."""
    top = scores[0]
    for score in scores:
        top = max(top, score)
    weights = []
    for score in scores:
        weights.append(math.exp(score - top))
    return weights
