# cython: overflowcheck=False
"""CSV that is written byte by byte. Compiled, that is much faster than making a text of each cell."""

from typing import Final

_COMMA: Final = 44
_NEWLINE: Final = 10
_POINT: Final = 46
_ZERO: Final = 48


def cell(text: str) -> bytes:
    """For `CsvBuffer.text`, with quotes if it needs them."""
    if '"' in text or "," in text or "\n" in text or "\r" in text:
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


class CsvBuffer:
    """Each method adds one cell, as the module `csv` would write it. Only `milliseconds` may be negative."""

    def __init__(self) -> None:
        self._storage = bytearray()
        self._bytes = self._storage
        """Compiled, a pointer into the storage."""
        self._end = self._room = self.rows = 0

    def take(self) -> str:
        text = self._storage[: self._end].decode()
        self._end = self.rows = 0
        return text

    def end_row(self) -> None:
        self._bytes[self._end - 1] = _NEWLINE
        self.rows += 1

    def text(self, cell: bytes) -> None:
        if self._end + len(cell) >= self._room:
            self._grow(len(cell) + 1)
        into, end = self._bytes, self._end
        for byte in cell:
            into[end] = byte
            end += 1
        into[end] = _COMMA
        self._end = end + 1

    def number(self, number: int) -> None:
        self._whole(number, _COMMA)

    def seconds(self, nanoseconds: int) -> None:
        """With all nine decimals."""
        self._whole(nanoseconds // 1_000_000_000, _POINT)
        self._digits(nanoseconds % 1_000_000_000, 9, _COMMA)

    def milliseconds(self, nanoseconds: int) -> None:
        if (
            nanoseconds and not 100 <= nanoseconds < 1e15
        ):  # with an exponent, or more digits than a float holds
            self.text(repr(nanoseconds / 1e6).encode())
            return
        self._whole(nanoseconds // 1_000_000, _POINT)
        decimals, places = nanoseconds % 1_000_000, 6
        while places > 1 and decimals % 10 == 0:
            decimals, places = decimals // 10, places - 1
        self._digits(decimals, places, _COMMA)

    def _whole(self, number: int, then: int) -> None:
        places, rest = 1, number
        while rest >= 10:
            places, rest = places + 1, rest // 10
        self._digits(number, places, then)

    def _digits(self, number: int, places: int, then: int) -> None:
        if self._end + places >= self._room:
            self._grow(places + 1)
        into, start = self._bytes, self._end
        into[start + places] = then
        self._end = start + places + 1
        while places:
            places -= 1
            into[start + places] = _ZERO + number % 10
            number //= 10

    def _grow(self, size: int) -> None:
        self._storage.extend(bytes(self._room + size))
        self._bytes, self._room = self._storage, len(self._storage)
