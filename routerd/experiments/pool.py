"""Runs jobs side by side on this machine's cores."""

import os
import subprocess
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import msgpack

from routerd.experiments.job import Outcome
from routerd.live.launchers import ONE_THREAD

PortablePlan = dict[str, Any]
Runner = Callable[[Sequence[PortablePlan]], Generator[tuple[int, Outcome], None, None]]
"""Yields each job's index and outcome, as they finish."""


def run_here(
    portables: Sequence[PortablePlan], jobs: int | None = None
) -> Generator[tuple[int, Outcome], None, None]:
    running: set[subprocess.Popen[bytes]] = set()
    threads = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        futures = {
            threads.submit(run_apart, portable, running): index for index, portable in enumerate(portables)
        }
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            process.kill()


def run_apart(portable: PortablePlan, running: set[subprocess.Popen[bytes]]) -> Outcome:
    command = [sys.executable, "-P", "-m", "routerd.experiments.job"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | ONE_THREAD
    ) as process:
        running.add(process)
        answer, errors = process.communicate(msgpack.packb(portable))
        running.discard(process)
    if process.returncode or not answer:
        said = errors.decode(errors="replace")[-2000:]
        return Outcome(error=f"The run's process ended with status {process.returncode}.\n{said}".rstrip())
    return Outcome.model_validate_json(answer)
