"""Records by time, of which the old ones are kept compressed. Only the result looks at those again."""

import zlib
from collections.abc import Callable
from dataclasses import make_dataclass
from typing import Any, TypeVar

import msgpack

from routerd.typed_msgpack import Decoder, encode

V = TypeVar("V")

_KEPT_OPEN = 8
_IN_A_BUNDLE = 32  # neighbours in time are much alike, so they compress far better together


class Shelf(dict[int, V]):
    """Like a defaultdict. Looking a record up takes it off the shelf, and going through them skips those on it."""

    def __init__(self, shape: Any, fill: Callable[[Any], V]) -> None:
        """`fill` makes a record of what was unpacked in this shape, or a new one of an empty dict."""
        self._fill = fill
        self._box = make_dataclass("Box", [("record", shape)])
        self._decoder: Decoder[Any] = Decoder(self._box)
        self._encoded: dict[int, bytes] = {}
        """Those that wait for their bundle to be full."""
        self._bundle_of: dict[int, bytes] = {}

    def __missing__(self, time: int) -> V:
        record = self[time] = self.read(time)
        self._encoded.pop(time, None)
        self._bundle_of.pop(time, None)
        return record

    def read(self, time: int) -> V:
        """Leaves it where it is, so a change to it may be lost."""
        if time in self:
            return self[time]
        encoded = self._encoded.get(time)
        if encoded is None and (bundle := self._bundle_of.get(time)):
            encoded = msgpack.unpackb(zlib.decompress(bundle), strict_map_key=False)[time]
        return self._fill(self._decoder.decode(encoded).record if encoded else {})

    def put_away(self, is_done: Callable[[V], bool] = lambda record: True) -> None:
        """Nothing else may still hold a part of a record that `is_done`."""
        for time in sorted(self)[:-_KEPT_OPEN]:
            if is_done(self[time]):
                self._encoded[time] = encode(self._box(self.pop(time)))
        if len(self._encoded) >= _IN_A_BUNDLE:
            self._bundle_of |= dict.fromkeys(self._encoded, zlib.compress(msgpack.packb(self._encoded)))
            self._encoded = {}
