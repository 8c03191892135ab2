"""A launcher's end of its talk with the supervisor."""

import os
import shutil
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgpack

from routerd.errors import RunError


class Orders:
    def __init__(self) -> None:
        self._replies = os.dup(1)
        os.dup2(2, 1)  # what a plug-in prints must stay out of the replies, and out of --json
        self._messages = msgpack.Unpacker(
            os.fdopen(0, "rb", 0, closefd=False), strict_map_key=False, max_buffer_size=0
        )

    def __iter__(self) -> Iterator[Any]:
        return self._messages

    def reply(self, kind: str, content: object) -> None:
        with suppress(BrokenPipeError), os.fdopen(self._replies, "wb", closefd=False) as replies:
            replies.write(msgpack.packb((kind, content)))


@contextmanager
def taking_orders() -> Iterator[tuple[dict[str, Any], Orders]]:
    """Yields the settings and the further orders. On leaving, ends this process and all that it started."""
    orders = Orders()
    settings = next(iter(orders), None) or sys.exit()
    try:
        yield settings, orders
    except Exception as error:
        orders.reply("failed", str(error) if isinstance(error, RunError) else traceback.format_exc())
    else:
        if settings.get("folder"):
            shutil.rmtree(settings["folder"], ignore_errors=True)
    os.killpg(os.getpgrp(), signal.SIGKILL)  # a group of its own, with all that it started
