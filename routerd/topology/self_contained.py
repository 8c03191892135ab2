"""A topology with copies of the files that it names, so that it can be run from another folder."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from routerd.topology.choices import PlugIn
from routerd.topology.plan import Plan


def self_contained(plan: Plan, folder: Path, reserved: Collection[str]) -> dict[str, Any]:
    """Copies the files into `folder`, under no name in `reserved`. Returns the topology that names the copies."""
    data = plan.topology.written()
    choices = plan.topology.choices()
    copies = {each.name: _copy(each.plug_in, folder, reserved) for each in choices if each.plug_in}
    if (mobility := plan.topology.mobility) and mobility.trace:
        data["mobility"] = {"trace": _copy(mobility.trace.file, folder, reserved)}
    return dict(_renamed(data, copies))


def _copy(plug_in: PlugIn, folder: Path, reserved: Collection[str]) -> str:
    path = folder / plug_in.path.name
    while path.name in reserved or (path.exists() and path.read_bytes() != plug_in.source):
        path = path.with_stem(path.stem + "_")
    path.write_bytes(plug_in.source)
    return path.name


def _renamed(data: Any, copies: dict[str, str], in_choice: bool = False) -> Any:
    if isinstance(data, dict):
        return {
            key: _renamed(value, copies, key in ("protocol", "scheduler") or (in_choice and key == "name"))
            for key, value in data.items()
        }
    if in_choice and isinstance(data, str) and data in copies:
        return f"{copies[data]}:{data.rpartition(':')[2]}"
    return data
