"""Quick ways into and out of the named tuples that answer every packet. Compiled, see named.pyx."""

from typing import TypeVar

T = TypeVar("T")

named = tuple.__new__
"""`named(Shape, (a, b))` is `Shape(a, b)` in a fraction of the time."""


def fields(message: T) -> T:
    """Compiled code reads the result as a plain tuple, with no look-up of names and no iterator."""
    return message
