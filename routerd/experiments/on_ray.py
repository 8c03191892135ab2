"""Runs jobs as Ray tasks. Ray lives in a helper process, as it does for a live network."""

import os
import subprocess
from collections.abc import Generator, Sequence
from contextlib import suppress
from select import select

import msgpack

from routerd.errors import RunError
from routerd.experiments.job import Outcome, run_job
from routerd.experiments.pool import PortablePlan
from routerd.live.launchers import ONE_THREAD
from routerd.live.launchers.handle import command
from routerd.live.launchers.helper import taking_orders
from routerd.live.launchers.ray_session import JOIN_PATIENCE, ray_session


def run_on_ray(
    portables: Sequence[PortablePlan], address: str | None, jobs: int | None
) -> Generator[tuple[int, Outcome], None, None]:
    if not portables:
        return
    pipe, environment = subprocess.PIPE, os.environ | ONE_THREAD
    with subprocess.Popen(
        command(__name__), 0, stdin=pipe, stdout=pipe, env=environment, start_new_session=True
    ) as helper:
        assert helper.stdin and helper.stdout
        with suppress(BrokenPipeError), os.fdopen(helper.stdin.fileno(), "wb", closefd=False) as orders:
            orders.write(msgpack.packb({"address": address, "jobs": jobs, **_without_repeats(portables)}))
        try:
            if address and not select([helper.stdout], [], [], JOIN_PATIENCE)[0]:
                helper.kill()
                raise RunError(f"Ray at {address} did not answer in {JOIN_PATIENCE:.0f} s.")
            done = 0
            for kind, content in msgpack.Unpacker(helper.stdout, max_buffer_size=0):
                if kind == "failed":
                    raise RunError(content)
                if kind == "done":
                    done += 1
                    outcome = Outcome.model_validate_json(content[1])
                    if address and outcome.inputs:  # another machine's files cannot be checked from here
                        outcome.inputs = None
                    yield content[0], outcome
        finally:
            helper.stdin.close()
    if done < len(portables):
        raise RunError("Ray ended before all runs had. Run the same command again to go on.")


def _without_repeats(portables: Sequence[PortablePlan]) -> dict[str, object]:
    """A model's weights are sent once, and not for each run."""
    numbers: dict[tuple[object, ...], int] = {}
    light: list[tuple[PortablePlan, list[int]]] = [
        (portable | {"files": []}, [numbers.setdefault(file, len(numbers)) for file in portable["files"]])
        for portable in portables
    ]
    return {"portables": light, "files": list(numbers)}


def _task(portable: PortablePlan, *files: object) -> str:
    return run_job(portable | {"files": files}).model_dump_json()


def main() -> None:
    with (
        taking_orders() as (settings, orders),
        ray_session(settings["address"], settings["jobs"] or os.cpu_count() or 1) as ray,
    ):
        orders.reply("ready", {})
        task = ray.remote(max_calls=1, max_retries=1)(_task)  # a fresh process for each, as without Ray
        files = [ray.put(file) for file in settings["files"]]
        waiting = {
            task.remote(portable, *(files[number] for number in numbers)): index
            for index, (portable, numbers) in enumerate(settings["portables"])
        }
        while waiting and not select([0], [], [], 0)[0]:  # the input ends when compare does
            for finished in ray.wait(list(waiting), timeout=0.5)[0]:
                try:
                    outcome = ray.get(finished)
                except ray.exceptions.RayError as error:
                    outcome = Outcome(error=f"Ray lost this run: {error}").model_dump_json()
                orders.reply("done", (waiting.pop(finished), outcome))


if __name__ == "__main__":
    main()
