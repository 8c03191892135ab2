"""`up --detach`: the supervisor as a process of its own, which answers once and then leaves the terminal."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import msgpack

from routerd.errors import InputError, RunError
from routerd.live.control.client import unwrap
from routerd.live.control.commands import Document
from routerd.live.run import Launch, Watcher, run_live
from routerd.topology.plan import Plan


def run_detached(plan: Plan, launch: Launch) -> Document:
    """Returns the status, once every router runs."""
    command = [sys.executable, "-P", "-u", "-m", __name__]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    assert process.stdin and process.stdout
    try:
        with process.stdin as orders:
            orders.write(msgpack.packb((plan.portable(), asdict(launch))))
        with process.stdout as replies:
            status: Document = unwrap(replies.readline())
    except KeyboardInterrupt:
        process.terminate()
        raise
    return status


class _Parent(Watcher):
    def __init__(self) -> None:
        self._pipe = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)

    def prepared(self, out: Path) -> None:
        # Whoever reads the parent's output waits until all its writers have gone.
        with (out / "log.txt").open("a") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        self.log = out / "log.txt"

    def started(self, status: Document) -> None:
        self.reply(answer=status)

    def reply(self, **reply: object) -> None:
        with suppress(BrokenPipeError), self._pipe:
            print(json.dumps(reply), file=self._pipe)


def main() -> None:
    parent = _Parent()
    try:
        portable, launch = msgpack.unpackb(sys.stdin.buffer.read(), strict_map_key=False)
        run_live(Plan.from_portable(portable), Launch(**launch), parent)
    except InputError as error:
        parent.reply(refused=str(error))
    except RunError as error:
        parent.reply(failed=f"{error}\n{parent.log.read_text(errors='replace')}".rstrip())
    if hasattr(parent, "log") and not parent.log.stat().st_size:
        parent.log.unlink()


if __name__ == "__main__":
    main()
