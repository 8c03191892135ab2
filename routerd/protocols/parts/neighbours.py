"""The base of the protocols that find their neighbours by hellos."""

from typing import Annotated, ClassVar, Self

from pydantic import model_validator

from routerd.api import Context, Interval, Period, Protocol, Settings
from routerd.protocols.parts.hellos import Neighbours as Neighbours
from routerd.timing import FOLLOWS_LINK, TimerSettings


class HelloOptions(TimerSettings):
    hello: Annotated[Period, FOLLOWS_LINK] = 0.25
    """Time between hellos."""
    dead: Annotated[Interval, FOLLOWS_LINK] = 1.0
    """A neighbour is given up after this long without any packet."""

    @model_validator(mode="after")
    def _dead_outlasts_hello(self) -> Self:
        if self.dead <= self.hello:
            raise ValueError("dead must be longer than hello. Four times as long is usual.")
        return self


class HelloProtocol(Protocol):
    """A protocol that finds its live neighbours by hellos, in `self.neighbours.up`."""

    __slots__ = ()

    Options: ClassVar[type[Settings]] = HelloOptions

    def __init__(self, router: Context, options: HelloOptions) -> None:
        super().__init__(router, options)
        self.neighbours = Neighbours(router, options, self.on_neighbour)  # type: ignore[misc]

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        """A neighbour came up or was given up."""

    def on_carrier(self, neighbour: int, up: bool) -> None:
        self.neighbours.on_carrier(neighbour, up)
