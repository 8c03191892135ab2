"""The hooks that protocols and schedulers share. One that a class does not define is never called."""

from typing import Any, ClassVar

from routerd.router.packet import Drop, Packet


class Hooks:
    __slots__ = ()

    learned_shape: ClassVar[Any] = Any
    """The type of what `save_learned` returns. Each `RouterId` in it follows its router's name."""

    def save_learned(self) -> Any:
        """What has been learned, as dicts, tuples, numbers, text and bytes. This must change nothing."""

    def load_learned(self, state: Any) -> None:
        """With `start_from`, right after `__init__`. Raise ValueError, saying why, if the state does not fit."""

    def on_drop(self, packet: Packet, neighbour: int | None, reason: Drop) -> None:
        """This router dropped a data packet. `neighbour` is None unless it was in the queue for one."""

    def on_end(self) -> None:
        """The run is over, and nothing more is sent or counted."""


def defines(cls: type[Hooks], hook: str) -> bool:
    return getattr(cls, hook) is not getattr(Hooks, hook)
