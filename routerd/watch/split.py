"""How traffic towards one destination spreads over the links, worked out from the routers' tables."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from routerd.observe.routes import NamedRoute

_NEGLIGIBLE = 1e-6


@dataclass
class Split:
    links: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))
    """The share of the traffic that is sent into each direction. A loop can take it above 1."""
    arriving: float = 0.0


async def follow(
    senders: Mapping[str, float],
    destination: str,
    routes_of: Callable[[str], Awaitable[Sequence[NamedRoute]]],
    passes: Callable[[str, str], bool],
    ttl: int,
) -> Split:
    """Only routers that the traffic reaches are asked, each once, and in turn: many may share a worker."""
    split, total = Split(), sum(senders.values())
    tables: dict[str, Sequence[NamedRoute]] = {}
    waiting = {router: weight / total for router, weight in senders.items()}
    for _ in range(ttl):
        reached: dict[str, float] = defaultdict(float)
        for router, amount in waiting.items():
            if router not in tables:
                tables[router] = await routes_of(router)
            for route in tables[router]:
                # A packet keeps to a whole path, whatever the routers on it would choose for their own.
                whole = route.path[-1:] == (destination,)
                share = amount * route.share
                for hop in pairwise(route.path if whole else (router, route.next_hop)):
                    split.links[hop] += share
                    if not passes(*hop):
                        break
                else:
                    reached[destination if whole else route.next_hop] += share
        split.arriving += reached.pop(destination, 0.0)
        waiting = {router: amount for router, amount in reached.items() if amount > _NEGLIGIBLE}
    return split
