"""Harm that drops nothing: packets are held, go in circles or pile up in a deep queue."""

from itertools import pairwise

from routerd.observe.background import Level
from routerd.observe.harm import Course, Harm
from routerd.observe.history import Progress

_LEAST_PACKETS = 10
_PILING_UP = 0.1
_TIMES_SLOWER = 4


def stall(progress: Progress, level: Level, start: int, end: int) -> Harm | None:
    periods = [each for each in progress.periods if each.start < end]
    middle, slow = (start + end) // 2, _TIMES_SLOWER * level.longest_delay
    sent, ended = (progress.between(name, middle, end) for name in ("sent", "ended"))
    piling_up = sent - ended > max(_LEAST_PACKETS, (_PILING_UP + level.backlog_share) * sent)
    # A source's own burst piles up too, but its packets are no slower than they were before.
    if piling_up and (not periods[-1].delivered or periods[-1].longest_delay > slow):
        return Harm(0, start, end, Course.GOING_ON)
    resumed = [
        after.first_delivery
        for before, after in pairwise(progress.periods)
        if before.start < end
        and before.sent - before.ended > max(_LEAST_PACKETS, before.sent / 2)
        and after.longest_delay > slow
    ]
    if not resumed:
        return None
    return Harm(0, start, resumed[-1], Course.OVER if resumed[-1] < end else Course.GOING_ON)
