"""Finding a protocol or scheduler by name: built in, from an installed package, or in the user's own file."""

import inspect
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from pydantic import ValidationInfo
from pydantic_core import CoreSchema, core_schema

from routerd.api import Protocol, Scheduler, Settings
from routerd.errors import Mistake, suggest, unknown
from routerd.protocols import PROTOCOLS
from routerd.schedulers import SCHEDULERS

_MAX_CODE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class PlugIn:
    """A file that a topology names: code, or a movement trace."""

    path: Path
    source: bytes
    """As it was when loaded: the user may well edit the file while a run goes on."""


@dataclass(frozen=True)
class Choice:
    """A class, with the options that the file gives it."""

    name: str
    cls: Any
    options: Settings
    plug_in: PlugIn | None = None
    in_memory: bool = False
    """A class that was passed from Python, which no other process can find."""

    @property
    def label(self) -> str:
        """The name in results, which are passed on, and so must not tell of the user's folders."""
        return f"{self.plug_in.path.name}:{self.name.rpartition(':')[2]}" if self.plug_in else self.name

    def written(self) -> object:
        options = self.options.model_dump(mode="json", by_alias=True, exclude_none=True)
        return {"name": self.name, **options} if options else self.name


@dataclass(frozen=True)
class Origin:
    """Where the files that a topology names come from."""

    folder: Path
    sources: Mapping[str, bytes] | None = None
    """For a worker: the files as the supervisor read them, by the name in the topology."""

    def load(self, name: str, most_bytes: int) -> PlugIn:
        path = self.folder / name
        if self.sources is not None:
            return PlugIn(path.absolute(), self.sources[name])
        try:
            with path.open("rb") as file:
                content = file.read(most_bytes + 1)
        except OSError as error:
            advice = "The path is relative to the topology file."
            raise Mistake(f"cannot read {path}: {error.strerror}. {advice}") from None
        if len(content) > most_bytes:
            raise Mistake(f"{path} is over the limit of {most_bytes // 2**20} MiB. Shorten it.")
        return PlugIn(path.absolute(), content)


@dataclass(frozen=True, eq=False)
class Registry:
    """Marks a Choice field, and knows what it may name."""

    noun: str
    base: type
    built_in: Mapping[str, str]

    def known(self) -> dict[str, str]:
        installed = {entry.name: entry.value for entry in entry_points(group=f"routerd.{self.noun}s")}
        return {**self.built_in, **{name: installed[name] for name in installed.keys() - self.built_in}}

    def choose(self, given: object, origin: Origin) -> Choice:
        options = dict(given) if isinstance(given, dict) else {"name": given}
        name = options.pop("name", None)
        if isinstance(name, type):
            cls = self._usable(name, name.__name__)
            return Choice(name.__name__, cls, cls.Options.model_validate(options), in_memory=True)
        if not isinstance(name, str) or not name:
            raise ValueError(f"the {self.noun} needs a name. {suggest('', self.known())}")
        file, _, class_name = name.rpartition(":")
        if name.endswith(".py"):
            raise Mistake(f"name the class too, like {name}:My{self.base.__name__}.", "name")
        plug_in = origin.load(file, _MAX_CODE_BYTES) if file.endswith(".py") else None
        cls = self._from_file(plug_in, class_name) if plug_in else self.find(name)
        return Choice(name, cls, cls.Options.model_validate(options), plug_in)

    def find(self, name: str) -> Any:
        target = self.built_in.get(name) or self.known().get(name)
        if target is None:
            raise Mistake(unknown(self.noun, name, self.known()), "name")
        try:
            found = resolve_name(target)
        except Exception as error:
            raise Mistake(f"cannot import {target}: {error!r}. Check its package.", "name") from None
        return self._usable(found, target)

    def _from_file(self, plug_in: PlugIn, class_name: str) -> Any:
        try:
            names = vars(_run_module(plug_in))
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(plug_in.path)]
            line = lines[-1] if lines else getattr(error, "lineno", 1)
            cause = f"{type(error).__name__}: {error}"
            raise Mistake(f"{plug_in.path.name} fails to import, on line {line}: {cause}", "name") from None
        if class_name not in names:
            own = [name for name, each in names.items() if self._is_kind(each) and each is not self.base]
            raise Mistake(f"{plug_in.path.name} has no class {class_name!r}. {suggest(class_name, own)}")
        return self._usable(names[class_name], class_name)

    def _is_kind(self, found: object) -> bool:
        return isinstance(found, type) and issubclass(found, self.base)

    def _usable(self, found: Any, label: str) -> Any:
        if not self._is_kind(found):
            raise Mistake(f"{label} is not a {self.noun}. Derive it from routerd.api.{self.base.__name__}.")
        if inspect.isabstract(found):
            raise Mistake(f"{label} is incomplete. Define {', '.join(sorted(found.__abstractmethods__))}.")
        if not (isinstance(found.Options, type) and issubclass(found.Options, Settings)):
            raise Mistake(f"{label}.Options must derive from routerd.api.Settings.")
        return found

    def _validate(self, given: object, info: ValidationInfo[Origin | None]) -> Choice:
        return self.choose(given, info.context or Origin(Path()))

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.with_info_plain_validator_function(
            self._validate, serialization=core_schema.plain_serializer_function_ser_schema(Choice.written)
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        other = {"type": "string", "not": {"enum": list(self.built_in)}}
        forms = [{"type": "object", "properties": {"name": other}, "required": ["name"]}]
        for name in self.built_in:
            form = self.find(name).Options.model_json_schema()
            forms.append(form | {"properties": {"name": {"const": name}, **form["properties"]}})
        return {"anyOf": [{"enum": list(self.built_in)}, other, *forms]}


@cache
def _run_module(plug_in: PlugIn) -> ModuleType:
    module = ModuleType(f"routerd_plug_in_{sha256(plug_in.source).hexdigest()[:12]}")
    module.__file__ = str(plug_in.path)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look their module up
    exec(compile(plug_in.source, plug_in.path, "exec"), vars(module))
    return module


PROTOCOL = Registry("protocol", Protocol, PROTOCOLS)
SCHEDULER = Registry("scheduler", Scheduler, SCHEDULERS)
