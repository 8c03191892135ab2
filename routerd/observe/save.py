"""The folder that holds a run: its result, its timeline, and a topology that repeats it."""

import fcntl
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from routerd.errors import InputError, RunError
from routerd.observe.result import Result
from routerd.observe.timeline import Timeline
from routerd.topology.events import Event
from routerd.topology.plan import Plan
from routerd.topology.self_contained import self_contained
from routerd.topology.write import to_yaml
from routerd.units import TIME

_FILES = ("topology.yaml", "timeline.csv", "result.json")


@contextmanager
def claimed(plan: Plan, out: Path | None) -> Iterator[Path]:
    """Made before the run, so that a folder which cannot be written costs no experiment."""
    plan.brief()  # refuses what could not be saved
    with ExitStack() as held:
        try:
            folder = (out or _new_folder(plan.topology.name)).absolute()
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is about to be saved in {out}. Choose another --out.") from None
        except OSError as error:
            raise InputError(
                f"cannot save to {out or 'runs'}: {error.strerror}. Choose another --out."
            ) from None
        if any((folder / name).exists() for name in _FILES):
            raise InputError(f"{out} holds an earlier run, which is never overwritten. Choose another --out.")
        try:
            yield folder
        finally:
            if out is None:
                with suppress(OSError):  # only an empty one goes, after a run that never started
                    folder.rmdir()


def save(folder: Path, plan: Plan, result: Result, timeline: Timeline, typed: Sequence[Event] = ()) -> None:
    data: dict[str, Any] = {"warmup": TIME.format(result.warmup_s)}
    written = plan.topology.written()
    if result.duration_s:
        data["duration"] = TIME.format(result.duration_s)
    if result.real_traffic or "hosts" in written:
        data["hosts"] = plan.topology.hosts.model_dump(mode="json") | {
            "had_traffic": bool(result.real_traffic)
        }
    if typed:
        data["events"] = [*written.get("events", []), *(event.written() for event in typed)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        data = self_contained(plan, folder, _FILES) | data
        data = {key: data[key] for key in type(plan.topology).model_fields if key in data}
        contents = to_yaml(data), timeline.csv(), result.model_dump_json(indent=2) + "\n"
        for name, content in zip(_FILES, contents, strict=True):
            draft = folder / f".{name}.part"
            draft.write_text(content, encoding="utf-8")
            draft.replace(folder / name)
    except OSError as error:
        raise RunError(f"cannot save the run in {folder}: {error.strerror}.") from None


def _new_folder(name: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:50] or "network"
    stem += time.strftime("-%Y%m%d-%H%M%S")
    for number in count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder
