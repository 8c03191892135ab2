"""When one router sends, and to whom, at steady rates."""

import heapq
import math
from collections.abc import Iterator, Mapping
from itertools import count, repeat
from random import Random

from routerd.topology.plan.product_matrix import ProductRow
from routerd.topology.schema.distributions import Spread
from routerd.topology.schema.traffic import Traffic
from routerd.world.traffic.poisson import ByMasses, ByRates, Poisson

Departures = Iterator[tuple[float, int]]
"""Seconds since the start, and destination."""

NOBODY = -1
"""The destination of a departure that only lets the clock catch up."""
_SPELLS_AT_A_TIME, _FAR_OFF = 1000, 30
_NEGLIGIBLE = 1e-15  # packets a second; lower rates would overflow the clock


def departures(
    traffic: Traffic, weights: Mapping[int, float], scale: float, random: Random
) -> Poisson | Departures:
    """A weight times `scale` is the packets a second to that destination."""
    if traffic.pattern == "poisson" and isinstance(weights, ProductRow):
        total = weights.total * scale
        return ByMasses(weights, total, random) if total > _NEGLIGIBLE else iter(())
    if not (rates := {to: rate for to, weight in weights.items() if (rate := weight * scale) > _NEGLIGIBLE}):
        return iter(())
    if traffic.pattern == "poisson":
        return ByRates(rates, random)
    return iter(heapq.merge(*(_of_pair(traffic, rate, to, random) for to, rate in rates.items())))


def _of_pair(traffic: Traffic, rate: float, to: int, random: Random) -> Departures:
    if traffic.slot:
        return zip(_bernoulli(rate * traffic.slot, traffic.slot, random), repeat(to))
    # One flow starts when it is told to. The pairs of a matrix would all send at the same instants.
    phase, spell_phase = (0.0, 0.0) if traffic.kind == "flow" else (random.random(), random.random())
    if traffic.on_for and traffic.off_for:
        return _on_off(rate, to, traffic.on_for, traffic.off_for, phase, spell_phase, random)
    return (((phase + index) / rate, to) for index in count())


def _bernoulli(chance: float, slot: float, random: Random) -> Iterator[float]:
    index = -1
    while True:
        index += 1 if chance >= 1 else 1 + int(math.log(1 - random.random()) / math.log1p(-chance))
        yield index * slot


def _on_off(
    rate: float, to: int, on: Spread, off: Spread, phase: float, spell_phase: float, random: Random
) -> Departures:
    """Evenly spaced while on, and fast enough that `rate` is the long-run mean."""
    cycle = on.mean + off.mean
    gap = on.mean / cycle / rate
    if not (on.is_fixed and off.is_fixed):
        # The steady state: on for its share of the time, and somewhere inside that spell.
        is_on, offset = random.random() * cycle < on.mean, random.random() * gap
        spell_start = 0.0 if is_on else off.remainder(random)
        length = on.remainder(random) if is_on else on.draw(random)
    else:
        spell_start, length, offset = -spell_phase * cycle, on.mean, phase * gap
    silent_spells = 0
    while True:
        while offset < length - 1e-10:
            if spell_start + offset >= 0:
                yield spell_start + offset, to
            offset += gap
            silent_spells = 0
        # The next packet comes no sooner than this, which in a large matrix is mostly beyond the run's end.
        if silent_spells % _SPELLS_AT_A_TIME == 0 and offset > _FAR_OFF * on.mean:
            yield max(spell_start + offset, 0), NOBODY
        silent_spells += 1
        offset = max(offset - length, 0)
        spell_start += length + off.draw(random)
        length = on.draw(random)
