"""The record that an exploring packet keeps of its way: AntNet's ants and CPN's smart packets."""

from typing import Annotated, NamedTuple

from pydantic import Field

from routerd.api import BadMessage, Context, Microseconds, RouterId
from routerd.support.named import fields

LONGEST_TRAIL = 255
_MESSAGE_BYTES, _STEP_BYTES = 33, 7


class Step(NamedTuple):
    router: RouterId
    time: Microseconds
    """From reaching this router to reaching the next."""


Trail = Annotated[tuple[Step, ...], Field(min_length=1, max_length=LONGEST_TRAIL)]


def most_steps(router: Context) -> int:
    """Enough to search the network, and few enough that a search for a dead router ends."""
    return min(3 * router.network_size, LONGEST_TRAIL)


def bytes_on_each_link(router: Context) -> float:
    """Roughly what a link carries when every router sends one exploring packet, in a network like a grid."""
    hops: float = router.network_size**0.5
    return (_MESSAGE_BYTES + _STEP_BYTES * hops / 2) * hops / max(len(router.ports), 1)


def routers_of(trail: Trail) -> tuple[int, ...]:
    return tuple([fields(step)[0] for step in trail])


def seconds_of(trail: tuple[Step, ...]) -> float:
    total = 0
    for step in trail:
        total += fields(step)[1]
    return total / 1e6


def check_outward(visited: tuple[int, ...], destination: int, sender: int) -> None:
    if visited[-1] != sender or destination in visited:
        raise BadMessage


def has_loop(path: tuple[int, ...]) -> bool:
    seen = 0
    for router in path:
        bit = 1
        bit <<= router % 61  # a literal, or C would have to divide
        if seen & bit:  # most paths get by without the cost of a set
            return len(set(path)) < len(path)
        seen |= bit
    return False


def place_before_last(path: tuple[int, ...], here: int) -> int:
    """Where this router first is on a path that goes on from it. Otherwise -1."""
    for place in range(len(path) - 1):
        if path[place] == here:
            return place
    return -1


def place_on_way_back(path: tuple[int, ...], here: int, sender: int) -> int:
    """Where this router is on a loop-free path, along which `sender` has passed an answer back."""
    place = place_before_last(path, here)
    if place < 0 or path[place + 1] != sender or has_loop(path):
        raise BadMessage
    return place


def without_loops(trail: Trail) -> Trail:
    """Of each router that was visited twice, only the last departure is kept."""
    kept: dict[int, Step] = {}
    for step in trail:
        router, _ = fields(step)
        while router in kept:
            kept.popitem()
        kept[router] = step
    return tuple(kept.values())
