"""Runs jobs side by side on this machine's cores."""

import os
import subprocess
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from routerd.child_process import start_child
from routerd.experiments.job import JOB_DONE, Job, Outcome
from routerd.typed_msgpack import encode


def run_here(jobs: Sequence[Job], at_once: int | None = None) -> Generator[tuple[int, Outcome], None, None]:
    running: set[subprocess.Popen[bytes]] = set()
    threads = ThreadPoolExecutor(at_once or os.cpu_count())
    try:
        futures = {threads.submit(_run_in_child, job, running): index for index, job in enumerate(jobs)}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            process.kill()


def _run_in_child(job: Job, running: set[subprocess.Popen[bytes]]) -> Outcome:
    with start_child("routerd.experiments.job", own_session=False, capture_errors=True) as process:
        running.add(process)
        answer, errors = process.communicate(encode(job))
        running.discard(process)
    if process.returncode or not answer:
        said = errors.decode(errors="replace")[-2000:]
        return Outcome(error=f"The run's process ended with status {process.returncode}.\n{said}".rstrip())
    return Outcome.model_validate_json(JOB_DONE.decode(answer).outcome)
