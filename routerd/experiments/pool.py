"""Runs jobs side by side on this machine's cores."""

import os
import subprocess
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import msgpack

from routerd.experiments.job import Outcome
from routerd.runtime.launchers import ONE_THREAD

Brief = dict[str, Any]
Runner = Callable[[Sequence[Brief]], Generator[tuple[int, Outcome], None, None]]
"""Yields each job's index and outcome, as they finish."""


def run_here(briefs: Sequence[Brief], jobs: int | None = None) -> Generator[tuple[int, Outcome], None, None]:
    running: set[subprocess.Popen[bytes]] = set()
    threads = ThreadPoolExecutor(jobs or os.cpu_count())
    try:
        futures = {threads.submit(run_apart, brief, running): index for index, brief in enumerate(briefs)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            process.kill()


def run_apart(brief: Brief, running: set[subprocess.Popen[bytes]]) -> Outcome:
    command = [sys.executable, "-P", "-m", "routerd.experiments.job"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | ONE_THREAD
    ) as process:
        running.add(process)
        answer, errors = process.communicate(msgpack.packb(brief))
        running.discard(process)
    if process.returncode or not answer:
        said = errors.decode(errors="replace")[-2000:]
        return Outcome(error=f"The run's process ended with status {process.returncode}.\n{said}".rstrip())
    return Outcome.model_validate_json(answer)
