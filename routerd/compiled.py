"""Loads the compiled core in place of its sources, if it was built from exactly these sources for this Python.

A module is compiled if a `.pxd` file beside it declares its types. setup.py runs this file too.
"""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import EXTENSION_SUFFIXES, ExtensionFileLoader, ModuleSpec
from pathlib import Path

PACKAGE = Path(__file__).parent
BUILDS = PACKAGE / "_built"
PLATFORM = EXTENSION_SUFFIXES[0].split(".")[1]
"""Such as cpython-311-x86_64-linux-gnu."""

SENT = "ROUTERD_SENT"
"""This variable is set where the package is a copy that came from another machine."""
_TOLD = "ROUTERD_TOLD_SLOW"

SHARED = "routerd._cython"
"""Cython's own helpers, which would otherwise be compiled into each module. It has no source."""

_API = "api.pxd"
"""It only declares types for other modules."""

in_use = False


def sources() -> dict[str, Path]:
    """By module. A `.pyx` file is the compiled twin of the `.py` file of its name."""
    found = {}
    for folder, inner, files in os.walk(PACKAGE):
        inner[:] = sorted(name for name in inner if not name.startswith("_"))
        stems = (file.removesuffix(".pxd") for file in files if file.endswith(".pxd") and file != _API)
        for stem in sorted(filter(str.isidentifier, stems)):  # not an editor's lock, or macOS's `._` file
            path = Path(folder, stem + (".pyx" if f"{stem}.pyx" in files else ".py"))
            found[".".join(("routerd", *path.relative_to(PACKAGE).parent.parts, stem))] = path
    return found


def build_folder(modules: dict[str, Path]) -> Path:
    """Its name follows from the sources, so after an edit no build is found."""
    digest = sha256(SHARED.encode() + (PACKAGE / _API).read_bytes())
    for name, path in modules.items():
        digest.update(name.encode())
        for file in sorted({path, path.with_suffix(".py"), path.with_suffix(".pxd")}):
            digest.update(sha256(file.read_bytes()).digest())
    return BUILDS / f"{PLATFORM}-{digest.hexdigest()[:16]}"


def is_turned_off() -> bool:
    return os.environ.get("ROUTERD_COMPILED") == "0"


def install() -> None:
    """All or nothing, since compiled modules reach into each other's objects."""
    global in_use
    if not is_turned_off() and (folder := _usable(build_folder(modules := sources()))):
        sys.meta_path.insert(0, _Finder(folder, modules))
        in_use = True


def _usable(folder: Path) -> Path | None:
    """A copy's build may be for another processor or a newer C library. One installed here may then stand in."""
    if SENT not in os.environ:
        return folder if folder.is_dir() else None
    from ctypes import CDLL

    installed = (Path(entry, PACKAGE.name, BUILDS.name, folder.name) for entry in sys.path)
    for each in (folder, *installed):
        with suppress(OSError):
            if [CDLL(str(file)) for file in each.glob("*.so")]:
                return each
    return None


def tell_if_slow() -> None:
    """Once, also for the processes that this one starts."""
    if not (in_use or is_turned_off() or _TOLD in os.environ):
        os.environ[_TOLD] = "1"
        print(
            "routerd runs interpreted: the results are the same, but come up to ten times more slowly. With a C "
            "compiler, `make core` in a clone or a new install compiles its core.",
            file=sys.stderr,
        )


class _Finder:
    def __init__(self, folder: Path, modules: dict[str, Path]) -> None:
        self._folder = folder
        self._modules = modules

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name != SHARED and name not in self._modules:
            return None
        file = str(self._folder / f"{name}.so")
        spec = ModuleSpec(name, _Loader(name, file, self._modules.get(name)), origin=file)
        spec.has_location = True
        return spec


class _Loader(ExtensionFileLoader):
    def __init__(self, name: str, path: str, source: Path | None) -> None:
        super().__init__(name, path)
        self._source = source

    def get_source(self, fullname: str) -> str | None:  # type: ignore[override]
        """For the lines of a traceback."""
        return self._source.read_text(encoding="utf-8") if self._source else None
