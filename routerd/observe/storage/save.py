"""The folder that holds a run: its result, its timeline, and a topology that repeats it."""

import fcntl
import os
import re
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from isal import isal_zlib

from routerd.observe.replay.file import NAME as REPLAY_FILE
from routerd.observe.result.schema import Result
from routerd.observe.storage import packet_recorder as recorder
from routerd.observe.storage.csv_text import csv_text, inert
from routerd.observe.storage.in_memory import COLUMNS, Row
from routerd.observe.storage.record_options import KINDS, Selection
from routerd.observe.totals.timeline import Timeline
from routerd.router.learned_file import FILE_NAME, Learned
from routerd.support.atomic import write_whole
from routerd.support.errors import InputError
from routerd.support.units import SECOND, TIME
from routerd.topology.load.self_contained import self_contained
from routerd.topology.load.write import to_yaml
from routerd.topology.plan.plan import Plan
from routerd.topology.schema.events import Event
from routerd.topology.schema.traffic import HostOptions

DAEMON_FOLDER = "daemons"
"""For the configurations and logs of real daemons."""

_STREAMED = ("links", "gauges", "pairs", "delays")
_FILES = (
    "topology.yaml",
    "result.json",
    FILE_NAME,
    REPLAY_FILE,
    *(f"{name}.csv" for name in COLUMNS),
    *(f"{kind}.csv.gz" for kind in KINDS),
)


class SavedRun:
    """It is written as the run goes, so that a killed run leaves what it had measured.

    A disk that is full does not stop the run, whose result can still be printed.
    """

    def __init__(self, folder: Path, plan: Plan, selection: Selection | None) -> None:
        self.selection = selection if selection and selection.kinds else None
        """What is to be recorded of packets and messages, if anything."""
        self.routes_to = selection.routes_to if selection else None
        self.folder = folder
        self.has_figures = False
        self._plan = plan
        self._rows = self._typed = 0
        self._errors: dict[str, OSError] = {}
        """By file. Nothing more is added to such a one, as it would follow a torn row."""
        self._room = dict.fromkeys(selection.kinds, selection.most_bytes) if selection else {}
        self._notes: list[str] = []
        self._sections: dict[str, tuple[object, str]] = {}
        """Of topology.yaml, each with its text. Writing 20,000 links anew would hold a run up at every fault."""
        with suppress(OSError):
            self._write_topology({"warmup": TIME.format(plan.warmup / SECOND)}, ())
        has_transfers = any(flow.over_tcp and not flow.is_endless for flow in plan.flows)
        for name in (*_STREAMED, *["transfers"] * has_transfers):
            self._append(f"{name}.csv", csv_text([COLUMNS[name]]).encode())
        for kind in list(self._room):
            self.add_records(kind, csv_text([recorder.COLUMNS[kind]]))

    def add(self, table: str, rows: Sequence[Row]) -> None:
        cells = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
        self._append(f"{table}.csv", csv_text(cells).encode())

    def add_records(self, kind: str, text: str) -> None:
        """Each part is a gzip stream of its own, so the file can be read however the run ends."""
        if kind not in self._room:
            return
        part = _compressed(text)
        if len(part) <= self._room[kind]:
            self._room[kind] -= len(part)
            self._append(f"{kind}.csv.gz", part)
            return
        rows, room = text.splitlines(keepends=True), self._room.pop(kind)
        fitting = bisect_right(range(1, len(rows)), room, key=lambda n: len(_compressed("".join(rows[:n]))))
        if fitting:
            self._append(f"{kind}.csv.gz", _compressed("".join(rows[:fitting])))
        self._notes.append(
            f"{kind}.csv.gz reached its limit, and lacks the rest of the run. "
            "Record fewer routers, flows or seconds, or raise the limit."
        )

    def add_learned(self, learned: Learned) -> None:
        try:
            learned.save(self.folder / FILE_NAME)
        except OSError as error:
            self._errors[FILE_NAME] = error

    def extend(self, timeline: Timeline, now: int, typed: Sequence[Event] = ()) -> None:
        """By the rows that are over, and the faults that were typed."""
        rows = range(self._rows, min(self._plan.resolution.row_at(now), len(timeline)))
        if len(typed) > self._typed:
            self._typed = len(typed)
            with suppress(OSError):
                self._write_topology({"warmup": TIME.format(self._plan.warmup / SECOND)}, typed)
        if rows:
            self._rows, self.has_figures = rows.stop, True
            self._append("timeline.csv", timeline.csv(rows).encode())

    def finish(self, result: Result, timeline: Timeline, typed: Sequence[Event] = ()) -> None:
        """If that fails, it becomes the result's `failure`."""
        topology = self._plan.topology
        result.notes += self._notes
        changes: dict[str, Any] = {"warmup": TIME.format(result.warmup_s)}
        if result.duration_s:
            changes["duration"] = TIME.format(result.duration_s)
        if result.real_traffic or topology.hosts != HostOptions():
            had_traffic = {"had_traffic": bool(result.real_traffic)}
            changes["hosts"] = topology.hosts.model_dump(mode="json") | had_traffic
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._write_topology(changes, typed)
            write_whole(self.folder / "timeline.csv", timeline.csv(range(len(timeline))).encode())
            for name, error in self._errors.items():
                if name != "timeline.csv":
                    raise error
            write_whole(self.folder / "result.json", f"{result.model_dump_json(indent=2)}\n".encode())
            self.has_figures = True
        except OSError as error:
            cause = f"The run could not be saved in {self.folder}: {error.strerror}."
            result.failure = f"{result.failure}\n{cause}" if result.failure else cause
            self.has_figures &= result.mode == "live"  # the other kind can be repeated, into this very folder

    def _append(self, name: str, content: bytes) -> None:
        if name not in self._errors:
            try:
                with (self.folder / name).open("ab") as file:
                    file.write(content)
            except OSError as error:
                self._errors[name] = error

    def _write_topology(self, changes: dict[str, Any], typed: Sequence[Event]) -> None:
        data = self_contained(self._plan, self.folder, _FILES) | changes
        if self._plan.resolution.length != SECOND:
            data["resolution"] = TIME.format(self._plan.resolution.seconds(1))
        if typed:
            data["events"] = [*data.get("events", []), *(event.written() for event in typed)]
        keys = [key for key in type(self._plan.topology).model_fields if key in data]
        for key in keys:
            if key not in self._sections or self._sections[key][0] != data[key]:
                self._sections[key] = data[key], to_yaml({key: data[key]})
        write_whole(self.folder / "topology.yaml", "".join(self._sections[key][1] for key in keys).encode())


@contextmanager
def saving(plan: Plan, out: Path | None, selection: Selection | None = None) -> Iterator[SavedRun]:
    """Made before the run, so that a folder which cannot be written costs no experiment."""
    plan.portable()  # refuses what could not be saved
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
        saved = SavedRun(folder, plan, selection)
        try:
            yield saved
        finally:
            if not saved.has_figures:  # nothing is lost, and the same command can be run again
                with suppress(OSError):
                    for name in _FILES:
                        (folder / name).unlink(missing_ok=True)
                    if out is None:
                        folder.rmdir()


def _compressed(text: str) -> bytes:
    """As gzip. ISA-L is four times as quick as zlib's quickest level, and its files are a little smaller."""
    return isal_zlib.compress(text.encode(), 2, wbits=16 + isal_zlib.MAX_WBITS)


def _new_folder(name: str) -> Path:
    stem = re.sub(r"[^\w.-]+", "-", name).strip(".-")[:50] or "network"
    stem += time.strftime("-%Y%m%d-%H%M%S")
    for number in count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder
