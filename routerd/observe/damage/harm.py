"""One kind of harm that followed an event, and whether it is over."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from routerd.observe.damage.history import Burst, Drops, HarmedPair

_PAUSES_OF_QUIET = 3
_CHANCE = 0.05
_CHANCE_AT_A_FAULT = 0.001  # a trickle into a dead link is just what a protocol that never reacts gives
_DROPS_OF_A_BROKEN_PAIR = 5
_DROPS_THAT_GO_ON = 3
_TIMES_THE_BACKLOG, _SMALL_BACKLOG = 4, 10


class Course(IntEnum):
    """From the best to the worst."""

    OVER = 0
    UNCLEAR = 1
    GOING_ON = 2
    SEVERED = 3


@dataclass(frozen=True)
class Harm:
    lost: float
    first: int
    last: int
    course: Course


def bursts_of(groups: Iterable[Drops], until: int) -> list[Burst]:
    found = (burst for drops in groups for burst in drops.bursts.values() if burst.first < until)
    return sorted(found, key=lambda burst: burst.first)


def course_of(
    blamed: Sequence[Drops],
    others: Sequence[Drops],
    start: int,
    end: int,
    backlog: Callable[[float], float],
    long: int,
    others_show_recovery: Callable[[int], bool],
) -> Course:
    """Drops always have a last one. They are over if the quiet until `end` is too long to be chance.

    `long` is how long they must have gone on for it not to be a matter of too little time.
    `others_show_recovery` is asked of a flow none of whose harmed pairs has delivered since.
    """
    bursts = bursts_of([*blamed, *others], end)
    if not bursts:
        return Course.OVER
    harmed = [(pair[0], each) for drops in (*blamed, *others) for pair, each in drops.pairs.items()]
    if any(each.severed and not _works(each, end) for _, each in harmed):
        return Course.SEVERED
    broken = [each for _, each in harmed if each.drops >= _DROPS_OF_A_BROKEN_PAIR and not _works(each, end)]
    if any(each.last_drop - start >= long for each in broken):
        return Course.GOING_ON
    quiet, pauses = end - max(burst.last for burst in bursts), sorted(_pauses(bursts), reverse=True)
    if quiet <= (pauses[0][0] if pauses else 0):
        lately = sum(burst.number for burst in bursts if burst.last > (start + end) / 2)
        return Course.GOING_ON if lately >= _DROPS_THAT_GO_ON else Course.UNCLEAR
    # A pause in which packets were still piled up says nothing of a quiet in which they have gone.
    piled_up = _TIMES_THE_BACKLOG * max(backlog(end), _SMALL_BACKLOG)
    pause = next((length for length, middle in pauses if backlog(middle) < piled_up), 0)
    # TCP's drops are few because it backs off. That it has come back is the evidence.
    has_resumed = bool(harmed) and all(0 < each.stalled_until < end for _, each in harmed)
    by_chance = not has_resumed and (
        _chance(bursts, start, end) > _CHANCE
        or _chance(bursts_of(blamed, end), start, end) > _CHANCE_AT_A_FAULT
    )
    # A pair that has merely stopped sending shows nothing.
    working = {flow for flow, each in harmed if _works(each, end)}
    not_seen_working = {flow for flow, each in harmed if each.last_drop < end} - working
    untried = broken or not all(map(others_show_recovery, not_seen_working))
    return Course.UNCLEAR if quiet < _PAUSES_OF_QUIET * pause or by_chance or untried else Course.OVER


def _works(pair: HarmedPair, end: int) -> bool:
    return pair.works_at is not None and pair.works_at < end


def _pauses(bursts: Sequence[Burst]) -> Iterator[tuple[float, float]]:
    """The length and the middle of each."""
    reached = bursts[0].first
    for burst in bursts:
        if burst.first > reached:
            yield burst.first - reached, (burst.first + reached) / 2
        if burst.number > 1:
            yield (burst.last - burst.first) / (burst.number - 1), (burst.first + burst.last) / 2
        reached = max(reached, burst.last)


def _chance(bursts: Sequence[Burst], start: int, end: int) -> float:
    """That drops which went on evenly until `end` would all have come this early."""
    # Packets that were already under way were routed before anybody could react.
    if not (number := sum(burst.born_since for burst in bursts)):
        return 0.0
    return float(min((max(burst.last for burst in bursts) - start) / (end - start), 1) ** number)
