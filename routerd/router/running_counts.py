"""The counts that a port adds to. They outlive a crash of its router."""

from routerd.router.port_counts import PortCounts


class RunningCounts:
    """Those since they were last taken, named as in `PortCounts`, and the sums of those before."""

    __slots__ = (
        "_kind", "_messages", "_of_kind", "_queue_changed_at", "data_bytes", "header_bytes", "message_bytes",
        "queue_time", "taken_bytes", "taken_data_bytes", "taken_queue_time",
    )  # fmt: skip

    def __init__(self) -> None:
        self.data_bytes = self.header_bytes = self.message_bytes = self.queue_time = (
            self._queue_changed_at
        ) = 0
        self.taken_bytes = self.taken_data_bytes = self.taken_queue_time = 0
        self._messages: dict[str, int] = {}
        self._kind, self._of_kind = "", 0
        """The latest messages, which are of one kind and not yet in the dict. Most come in long runs."""

    def count_message(self, kind: str) -> None:
        if kind is not self._kind:
            self._end_run()
            self._kind = kind
        self._of_kind += 1

    def queue_changes(self, now: int, queued: int) -> None:
        """`queued` frames have waited since the last change."""
        self.queue_time += queued * (now - self._queue_changed_at)
        self._queue_changed_at = now

    def take(self, now: int, queued: int, busy: float, queued_bytes: int) -> PortCounts:
        """The counts so far. These start again from zero."""
        self.queue_changes(now, queued)
        self.taken_bytes, self.taken_queue_time = self.totals(now, queued)
        self.taken_data_bytes += self.data_bytes
        self._end_run()
        sent = self.data_bytes, self.header_bytes, self.message_bytes, self._messages
        taken = PortCounts(*sent, queued, self.queue_time, busy, queued_bytes)
        self.data_bytes = self.header_bytes = self.message_bytes = self.queue_time = 0
        self._messages = {}
        return taken

    def totals(self, now: int, queued: int) -> tuple[int, int]:
        """The bytes and the `queue_time` of the whole run."""
        sent = self.taken_bytes + (self.data_bytes + self.message_bytes)
        return sent, self.taken_queue_time + (self.queue_time + queued * (now - self._queue_changed_at))

    def _end_run(self) -> None:
        if self._of_kind:
            self._messages[self._kind] = self._messages.get(self._kind, 0) + self._of_kind
            self._of_kind = 0
