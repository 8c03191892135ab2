"""The shapes and bounds of an agent's named arrays."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Arrays = dict[str, NDArray[Any]]
Lengths = Mapping[str, int]
"""By the name of an axis."""


class Space(NamedTuple):
    """Describes one array. Values beyond the bounds are clipped, and NaN counts as `low`."""

    shape: tuple[int | str, ...]
    """An axis with a name, such as "ports", may differ in length between routers and between steps."""
    low: float
    high: float
    whole: bool = False
    """Whether it holds whole numbers, as int64. Otherwise it is float32."""

    @property
    def dtype(self) -> type[np.number[Any]]:
        return np.int64 if self.whole else np.float32

    def fault(self, axes: Lengths) -> str | None:
        if not (
            isinstance(self.shape, tuple) and all(isinstance(each, str | Integral) for each in self.shape)
        ):
            return "needs a tuple of numbers and names as its shape, like ('ports', 3)"
        if unknown := [axis for axis in self.shape if isinstance(axis, str) and axis not in axes]:
            return f"has the axis {unknown[0]!r}. Add it to self.axes"
        largest = 2**53 if self.whole else float(np.finfo(np.float32).max)
        if np.ndim(self.low) or np.ndim(self.high) or not -largest <= self.low <= self.high <= largest:
            return "needs two finite numbers as its bounds, the lower one first"
        return None

    def sized(self, lengths: Lengths) -> tuple[int, ...]:
        return tuple([lengths[axis] if isinstance(axis, str) else axis for axis in self.shape])

    def bounded(self, values: ArrayLike) -> NDArray[Any]:
        """Always a new array."""
        within = np.fmin(np.fmax(values, self.low), self.high)
        return np.asarray(np.rint(within) if self.whole else within, self.dtype)


Spaces = Mapping[str, Space]


def lengths_in(arrays: Arrays, spaces: Spaces, longest: Lengths) -> Lengths:
    """The lengths that the named axes have in an observation. One that it lacks has its longest."""
    found: dict[str, int] = {}
    for name, space in spaces.items():
        shape = arrays[name].shape
        for axis, length in zip(space.shape, shape, strict=False):
            if isinstance(axis, str):
                found.setdefault(axis, min(length, longest[axis]))
        if len(shape) != len(space.shape) or shape != space.sized(found):
            raise ValueError(
                f"observe() gave {name} the shape {list(shape)}, and its space has "
                f"{list(space.sized({**longest, **found}))}"
            )
    return {**longest, **found}


def resized(array: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    """Cut off, or padded with zeros."""
    if array.shape == shape:
        return array
    shared = tuple(map(slice, map(min, array.shape, shape)))
    result = np.zeros(shape, array.dtype)
    result[shared] = array[shared]
    return result


def listed(shapes: Mapping[str, Sequence[object]]) -> str:
    return ", ".join(f"{name} [{', '.join(map(str, shape))}]" for name, shape in shapes.items()) or "nothing"
