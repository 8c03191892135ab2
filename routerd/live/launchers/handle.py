"""The supervisor's end of its talk with a launcher."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgpack

from routerd.live.launchers import ONE_THREAD

_TIME_TO_TIDY_UP = 30


def command(module: str) -> list[str]:
    return [sys.executable, "-P", "-u", "-m", module]


class Launcher:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.cluster: dict[str, Any] | None = None
        """Once it is ready: the cluster's machines, and this one's address. Empty without a cluster."""
        self._complaint: str | None = None
        self._process = process

    @classmethod
    @asynccontextmanager
    async def running(cls, kind: str, settings: dict[str, Any]) -> AsyncIterator["Launcher"]:
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(
            *command(f"routerd.live.launchers.{kind}"),
            stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD, start_new_session=True,
        )  # fmt: skip
        launcher = cls(process)
        listening = asyncio.create_task(launcher._listen())
        launcher.order(settings)
        try:
            yield launcher
        finally:
            assert process.stdin
            process.stdin.close()
            # One that is still waiting for a cluster has started nothing, and would not notice.
            stuck = launcher.cluster is None and settings.get("address")
            await asyncio.wait([listening], timeout=0 if stuck else _TIME_TO_TIDY_UP)
            if not listening.done():
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            await process.wait()

    @property
    def failure(self) -> str | None:
        ended = self._process.returncode is not None
        return self._complaint or ("The process that starts the workers has ended." if ended else None)

    def order(self, message: object) -> None:
        assert self._process.stdin
        if not self._process.stdin.is_closing():
            self._process.stdin.write(msgpack.packb(message))

    async def _listen(self) -> None:
        assert self._process.stdout
        replies = msgpack.Unpacker()
        while chunk := await self._process.stdout.read(2**16):
            replies.feed(chunk)
            for kind, content in replies:
                if kind == "ready":
                    self.cluster = content
                else:
                    self._complaint = content
