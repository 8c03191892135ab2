"""A header that lists the routers behind a packet, so that it need never visit one twice."""

from typing import Annotated

from pydantic import Field

from routerd.api import RouterId

Trail = Annotated[tuple[RouterId, ...], Field(max_length=256)]


def trail_of(source: int, previous: int | None, header: Trail | None) -> tuple[Trail, int]:
    """The header for the next link, and all routers behind the packet as a bit mask.

    The source and the last router are known without a header, so the first two links carry none.
    """
    behind = header or ()
    if previous is not None and previous != source:
        behind += (previous,)
    visited = 1 << source
    for router in behind:
        visited |= 1 << router
    return behind, visited


def unvisited(routers: tuple[int, ...], visited: int) -> tuple[int, ...]:
    return tuple([router for router in routers if not visited >> router & 1])
