"""The length of a message in msgpack, told without packing it.

It is told only of a message that would come through packing, unpacking and checking exactly as it is. Being
immutable, that one can be handed to its receiver as the object. All others take the long way.

`sizer_of` reads a shape's annotations, and builds a tree of sizers like it. Each holds a value to at least the
rules that pydantic would. For any type or rule that is not known here, it is always unsure.
"""

import sys
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from annotated_types import Ge, GroupedMetadata, Gt, Le, Lt, MaxLen, MinLen
from pydantic.fields import FieldInfo

from routerd.router.messages.shapes import InNetwork
from routerd.support.named import fields

UNSURE = -1

_LEAST, _MOST = -(2**63), 2**63 - 1
_LONGEST_ARRAY = 65535
_LOWER_LIMITS = {Ge: "ge", Gt: "gt", MinLen: "min_length"}
_UPPER_LIMITS = {Le: "le", Lt: "lt", MaxLen: "max_length"}


def microseconds(seconds: float) -> int:
    """Takes 3 to 5 bytes on the wire, where a float takes 9."""
    return int(float(seconds) * 1e6 + 0.5) if seconds < 1e7 else 10**13


class Sizer:
    """Of one shape. This one is for those that it knows nothing of."""

    __slots__ = ()

    def size(self, value: Any) -> int:
        return UNSURE


class _Whole(Sizer):
    __slots__ = ("_least", "_most")

    def __init__(self, ge: int = _LEAST, gt: int = _LEAST, le: int = _MOST, lt: int = _MOST) -> None:
        self._least, self._most = max(ge, gt + 1, _LEAST), min(le, lt - 1, _MOST)

    def size(self, value: Any) -> int:
        if type(value) is not int:
            return UNSURE
        try:
            number = value
        except OverflowError:  # compiled, it has 64 bits
            return UNSURE
        if not self._least <= number <= self._most:
            return UNSURE
        if number >= 0:
            return (
                1
                if number < 128
                else 2
                if number < 256
                else 3
                if number < 65536
                else 9
                if number >> 32
                else 5
            )
        return (
            1
            if number >= -32
            else 2
            if number >= -128
            else 3
            if number >= -32768
            else 9
            if ~number >> 31
            else 5
        )


class _Real(Sizer):
    __slots__ = ("_above", "_below", "_least", "_most")

    def __init__(
        self,
        ge: float = -sys.float_info.max,
        gt: float = float("-inf"),
        le: float = sys.float_info.max,
        lt: float = float("inf"),
    ) -> None:
        self._least, self._above, self._most, self._below = float(ge), float(gt), float(le), float(lt)

    def size(self, value: Any) -> int:
        if type(value) is not float:
            return UNSURE
        number = value
        return 9 if self._least <= number <= self._most and self._above < number < self._below else UNSURE


class _Flag(Sizer):
    __slots__ = ()

    def size(self, value: Any) -> int:
        return 1 if value is True or value is False else UNSURE


class _Nothing(Sizer):
    __slots__ = ()

    def size(self, value: Any) -> int:
        return 1 if value is None else UNSURE


class _Bytes(Sizer):
    __slots__ = ()

    def size(self, value: Any) -> int:
        if type(value) is not bytes:
            return UNSURE
        length = len(value)
        return length + (2 if length < 256 else 3 if length < 65536 else 5)


class _Either(Sizer):
    __slots__ = ("_first", "_second")

    def __init__(self, first: Sizer, second: Sizer) -> None:
        self._first, self._second = first, second

    def size(self, value: Any) -> int:
        size = self._first.size(value)
        return self._second.size(value) if size < 0 else size


class _Array(Sizer):
    """A tuple of this very type. Items past the last of `items` are like that one."""

    __slots__ = ("_items", "_longest", "_shortest", "_type")

    def __init__(self, kind: type, items: list[Sizer], shortest: int, longest: int) -> None:
        self._type: Any = kind
        self._items, self._shortest, self._longest = items, shortest, longest

    def size(self, value: Any) -> int:
        if type(value) is not self._type:
            return UNSURE
        values = fields(value)
        length, last = len(values), len(self._items) - 1
        if not self._shortest <= length <= self._longest:
            return UNSURE
        total = 1 if length < 16 else 3
        for index, field in enumerate(values):
            if index <= last:
                item = self._items[index]
            size = item.size(field)
            if size < 0:
                return UNSURE
            total += size
        return total


def sizer_of(shape: Any, routers: int, rules: tuple[Any, ...] = (), within: tuple[type, ...] = ()) -> Sizer:
    """`rules` are those of an `Annotated` around the shape, and `within` the named tuples that hold it."""
    origin, parts = get_origin(shape), get_args(shape)
    if origin is Annotated:
        return sizer_of(parts[0], routers, parts[1:] + rules, within)
    if origin in (Union, UnionType):
        if [getattr(each, "union_mode", None) for each in _single_rules(rules, routers)] == ["left_to_right"]:
            return sizer_of(parts[0], routers, (), within)  # what fits the first is never tried on another
        either = _either([sizer_of(each, routers, rules, within) for each in parts if each is not NoneType])
        return _Either(_Nothing(), either) if NoneType in parts else either
    limits = _limits(rules, routers)
    if limits is None:
        return Sizer()
    if origin is tuple and parts[1:] == (...,) and limits.keys() <= {"min_length", "max_length"}:
        longest = min(limits.get("max_length", _LONGEST_ARRAY), _LONGEST_ARRAY)
        return _Array(tuple, [sizer_of(parts[0], routers, (), within)], limits.get("min_length", 0), longest)
    if limits.keys() <= {"ge", "gt", "le", "lt"}:
        if shape is float:
            return _Real(**limits)
        if shape is int and all(type(each) is int and abs(each) < _MOST for each in limits.values()):
            return _Whole(**limits)
    if limits:
        return Sizer()
    if origin is tuple:
        return _Array(tuple, [sizer_of(each, routers, (), within) for each in parts], len(parts), len(parts))
    if _is_plain_named_tuple(shape) and shape not in within:  # a shape may hold itself
        items = [sizer_of(each, routers, (), (*within, shape)) for each in _field_shapes(shape)]
        return _Array(shape, items, len(items), len(items))
    if shape is None or shape is NoneType:
        return _Nothing()
    return _Flag() if shape is bool else _Bytes() if shape is bytes else Sizer()


def _either(choices: list[Sizer]) -> Sizer:
    """A check may turn one choice into another, such as a tuple into a named one. It keeps a fitting int an int."""
    if len(choices) == 2 and {type(each) for each in choices} in ({_Whole, _Array}, {_Whole, _Real}):
        return _Either(*choices)
    return choices[0] if len(choices) == 1 else Sizer()


def _limits(rules: Iterable[Any], routers: int) -> dict[str, Any] | None:
    """The tightest of each kind, by the names that `Field` has for them. None if any rule is not a limit."""
    limits: dict[str, Any] = {}
    for rule in _single_rules(rules, routers):
        if name := _LOWER_LIMITS.get(type(rule)):
            limits[name] = max(getattr(rule, name), limits.get(name, getattr(rule, name)))
        elif name := _UPPER_LIMITS.get(type(rule)):
            limits[name] = min(getattr(rule, name), limits.get(name, getattr(rule, name)))
        else:
            return None
    return limits


def _single_rules(rules: Iterable[Any], routers: int) -> Iterator[Any]:
    for rule in rules:
        if isinstance(rule, FieldInfo):
            yield from _single_rules(rule.metadata, routers)
        elif isinstance(rule, GroupedMetadata):
            yield from _single_rules(rule, routers)
        elif isinstance(rule, InNetwork):
            yield from (Ge(0), Lt(routers))
        elif rule is not None:  # `conint` and its like leave a None for each rule that is not given
            yield rule


def _is_plain_named_tuple(shape: Any) -> bool:
    """A subclass, or one with a hook of pydantic's, may have checks of its own."""
    is_named_tuple = getattr(shape, "__bases__", ()) == (tuple,) and hasattr(shape, "_fields")
    return is_named_tuple and not any("pydantic" in name or "validators" in name for name in vars(shape))


def _field_shapes(shape: Any) -> Iterator[Any]:
    try:
        hints = get_type_hints(shape, localns={shape.__name__: shape}, include_extras=True)
    except NameError:  # such as a local name, which only pydantic can find
        hints = {}
    for name in shape._fields:
        hint, default = hints.get(name, Any), shape._field_defaults.get(name)
        yield Annotated[hint, default] if isinstance(default, FieldInfo) else hint
