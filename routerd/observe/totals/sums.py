"""Sums of counts, and the figures that follow from them."""

import math
from collections.abc import Iterable, Sequence

from routerd.support.counters import add_counters
from routerd.world.report import Counts


def add(total: Counts, part: Counts) -> None:
    add_counters(total, part)
    total.longest_delay = max(total.longest_delay, part.longest_delay)
    add_by_key(total.dropped, part.dropped)
    add_by_key(total.lags, part.lags)
    sums, delays = total.delays, part.delays
    for index, (number, time) in delays.items():
        if (bucket := sums.get(index)) is None:
            sums[index] = [number, time]
        else:
            bucket[0] += number
            bucket[1] += time


def add_by_key(total: dict, part: dict) -> None:  # type: ignore[type-arg]
    for key, number in part.items():
        total[key] = total.get(key, 0) + number


def summed(parts: Iterable[Counts]) -> Counts:
    total = Counts()
    for part in parts:
        add(total, part)
    return total


def total_delay(counts: Counts) -> int:
    delays = counts.delays
    return sum([time for _, time in delays.values()])


def delay_quantile(counts: Counts, share: float) -> float:
    """By nearest rank. The answer is the mean of its bucket, so equal delays come out exactly."""
    rank = math.ceil(round(share * counts.delivered, 6))
    for _, (number, time) in sorted(counts.delays.items()):
        rank -= number
        if rank <= 0:
            return time / number
    raise ValueError("nothing was delivered")


def jain_index(shares: Sequence[float]) -> float | None:
    squares = math.fsum(share * share for share in shares)
    return round(math.fsum(shares) ** 2 / (len(shares) * squares), 9) if squares else None


def mean_ms(nanoseconds: int, number: int) -> float | None:
    return round(nanoseconds / number / 1e6, 6) if number else None
