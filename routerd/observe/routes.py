"""Routes as users see them, with routers by name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from routerd.router.protocol import Route


@dataclass(frozen=True)
class NamedRoute:
    next_hop: str
    share: float
    values: Mapping[str, float]
    path: tuple[str, ...]


def named(route: Route, names: Sequence[str]) -> NamedRoute:
    path = tuple(names[hop] for hop in route.path)
    return NamedRoute(names[route.next_hop], route.share, dict(route.values), path)
