"""A message is sized without packing only if msgpack and the check would agree."""

from typing import Annotated, NamedTuple

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, Field, PositiveInt, conint

from routerd.api import Microseconds, RouterId, Seconds
from routerd.router.messages.shapes import checker, unpacked
from routerd.router.messages.sizing import sizer_of


class Inner(NamedTuple):
    router: RouterId
    seconds: Seconds
    flag: bool = False


class Outer(NamedTuple):
    number: int
    inner: Inner | None
    more: Annotated[tuple[Inner, ...], Field(max_length=20)]
    either: Microseconds | tuple[int, Annotated[float, Field(gt=0)]]
    cost: float | Annotated[int, Field(ge=1)]


class Chain(NamedTuple):
    next: "Chain | None"


class LimitedByItsDefault(NamedTuple):
    number: int = Field(0, le=5)


class Hooked(NamedTuple):
    number: int

    @classmethod
    def __get_pydantic_core_schema__(cls, source, handler):
        return AfterValidator(lambda _: cls(0)).__get_pydantic_core_schema__(source, handler)


EDGES = [
    sign * 2**bits + step for sign in (1, -1) for bits in (5, 7, 8, 15, 16, 31, 32, 62) for step in (-1, 0)
]
WHOLE = st.sampled_from([0, *EDGES])
INNER = st.builds(Inner, st.integers(0, 299), st.floats(0, 1e7), st.booleans())
FITTING = st.builds(
    Outer,
    WHOLE,
    INNER | st.none(),
    st.lists(INNER, max_size=20).map(tuple),
    st.integers(0, 10**13) | st.tuples(WHOLE, st.floats(1, 2)),
    st.floats(0, 9) | st.integers(1, 10**9),
)
SCALAR = WHOLE | st.integers() | st.floats() | st.booleans() | st.none() | st.sampled_from([299, 300, 0.0])
ANY = (
    SCALAR | st.builds(Inner, SCALAR, SCALAR) | st.tuples(SCALAR, SCALAR) | INNER.map(tuple) | st.lists(INNER)
)


def size(shape, value):
    return sizer_of(shape, 300).size(value)


@settings(max_examples=200)
@given(FITTING)
def test_the_size_is_that_of_msgpack(message):
    assert size(Outer, message) == len(msgpack.packb(message))


@pytest.mark.parametrize("length", [0, 255, 256, 65_535, 65_536])
def test_so_is_that_of_bytes(length):
    assert size(bytes, bytes(length)) == len(msgpack.packb(bytes(length)))
    assert size(bytes, bytearray(length)) < 0


@settings(max_examples=400)
@given(FITTING, st.sampled_from(Outer._fields), ANY)
def test_whatever_is_sized_would_have_arrived_unchanged(message, field, value):
    message = message._replace(**{field: value})
    if size(Outer, message) >= 0:
        assert repr(checker(Outer, 300)(unpacked(packed := msgpack.packb(message)))) == repr(message)
        assert size(Outer, message) == len(packed)


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        (Annotated[int, Field(multiple_of=2)], 4),
        (Annotated[int, AfterValidator(abs)], 4),
        (float, 4),
        (Annotated[int, Field(ge=5)] | float, 4),
        (Inner | tuple[int, float, bool], Inner(1, 1.0)),
        (Annotated[tuple[int, ...], Field(max_length=1)], (1, 2)),
        (Hooked, Hooked(1)),
    ],
)
def test_what_a_check_might_change_or_refuse_is_not_sized(shape, value):
    assert size(shape, value) < 0


@pytest.mark.parametrize(
    ("shape", "fitting", "refused"),
    [
        (RouterId, 299, 300),
        (PositiveInt, 1, 0),
        (conint(ge=2, lt=4), 3, 4),
        (Annotated[Microseconds, Field(le=9)], 9, 10),
        (Annotated[int | None, Field(ge=1)], 1, 0),
        (Annotated[int | None, Field(ge=1)], None, 0),
        (LimitedByItsDefault, LimitedByItsDefault(5), LimitedByItsDefault(6)),
        (Chain, Chain(None), Chain(1)),
        (tuple[int, None], (1, None), (1, 1)),
    ],
)
def test_each_way_to_write_a_rule_is_read_as_the_check_reads_it(shape, fitting, refused):
    check = checker(shape, 300)
    assert check(fitting) == fitting
    assert size(shape, fitting) == len(msgpack.packb(fitting))
    with pytest.raises(ValueError):
        check(refused)
    assert size(shape, refused) < 0
