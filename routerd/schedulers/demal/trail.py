from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from routerd.schedulers.demal.hop import Hop
from routerd.schedulers.demal.messages import Reservation
from routerd.schedulers.demal.model import State


class Flow(NamedTuple):
    source: int
    destination: int
    lane: int


class Visit(NamedTuple):
    """An ant that has gone on and should come back."""

    came_from: int | None
    hop: Hop
    arrived: float
    left: float
    asks: State


@dataclass(slots=True)
class Trail:
    """What a router remembers of a flow that passes through it."""

    hop: Hop
    """Where its last packet went."""
    size: float
    seen: float
    packets: int = 0
    """Since the last ant."""
    visited: float = -inf
    visits: dict[int, Visit] = field(default_factory=dict)
    """By the ant's number, oldest first."""
    claim: int | None = None
    """What this router added to the last survey."""
    allowance: float = 0.0
    reserved_until: float = -inf
    plan: Reservation | None = None
    """At the source: what the next ant will reserve."""
    planned_until: float = -inf
