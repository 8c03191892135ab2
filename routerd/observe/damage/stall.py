"""Harm that drops nothing: packets are held, go in circles or pile up in a deep queue."""

from itertools import pairwise

from routerd.observe.damage.baseline import Level
from routerd.observe.damage.harm import Course, Harm
from routerd.observe.damage.history import Progress

_LEAST_PACKETS = 10
_TIMES_SLOWER = 4


def stall(progress: Progress, level: Level, start: int, end: int) -> Harm | None:
    # A source's own burst piles up too, but its packets are no slower than they were before.
    slow = _TIMES_SLOWER * level.longest_delay
    last = next((each for each in reversed(progress.periods) if each.start < end), None)
    if (
        last
        and (not last.delivered or last.longest_delay > slow)
        and _keeps_growing(progress, level, start, end)
    ):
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


def _keeps_growing(progress: Progress, level: Level, start: int, end: int) -> bool:
    """Whether a good part of the backlog came in the second half of the time, and faster than it did before."""

    def growth(since: int) -> float:
        sent = progress.between("sent", since, end)
        return sent - progress.between("ended", since, end) - min(1.5 * level.backlog_share, 1) * sent

    return growth((start + end) // 2) > max(_LEAST_PACKETS, growth(start) / 4)
