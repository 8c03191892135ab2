"""One direction of a link: its delay, loss and faults. Routers never see it."""

from collections.abc import Callable
from random import Random

from routerd.router.forwarding import Accounts, Router
from routerd.router.packet import Drop, Frame

Post = Callable[[int, Callable[[Frame], None], Frame], None]
"""Has a frame handed to `arrive` at a given time: by the event queue, or by way of UDP."""


class Wire:
    __slots__ = (
        "_accounts", "_arrive", "_last_due", "blocked", "blocked_at", "delay", "loss", "loss_at", "post",
        "random", "receiver", "source", "steady_loss", "target",
    )  # fmt: skip

    post: Post
    random: Random

    def __init__(self, source: int, target: int, accounts: Accounts) -> None:
        self.source = source
        self.target = target
        self.delay = 0
        self.loss = 0.0
        self.steady_loss = 0.0
        """What the file gives it. Any more is the doing of the fault at `loss_at`."""
        self.loss_at: int | None = None
        self.blocked: Drop | None = None
        self.blocked_at: int | None = None
        self.receiver: Router | None = None
        self._accounts = accounts
        self._last_due = 0
        self._arrive = self.arrive  # bound once, not for each frame

    def carry(self, frame: Frame, finish: int) -> None:
        if self.blocked:
            self._accounts.dropped(self.source, frame, self.blocked, self.blocked_at)
        elif self.loss and (draw := self.random.random()) < self.loss:
            self._accounts.dropped(
                self.source, frame, Drop.LOSS, None if draw < self.steady_loss else self.loss_at
            )
        else:
            due = finish + self.delay
            if due > self._last_due:  # else the delay was just lowered, and frames do not overtake on a wire
                self._last_due = due
            self.post(self._last_due, self._arrive, frame)

    def arrive(self, frame: Frame) -> None:
        if self.blocked or self.receiver is None:
            self._accounts.dropped(self.target, frame, self.blocked or Drop.ROUTER_DOWN, self.blocked_at)
        else:
            self.receiver.receive(frame, self.source)
