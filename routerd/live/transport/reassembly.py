"""A frame that is too long for one datagram travels in fragments, with consecutive sequence numbers."""

MORE_FRAGMENTS, NOT_FIRST = 1, 2
"""A fragment's flags. A datagram that holds a whole frame has neither."""


class Reassembler:
    """For one wire."""

    __slots__ = ("_fragments",)

    def __init__(self) -> None:
        self._fragments: dict[int, tuple[int, bytes]] = {}

    def add(self, number: int, flags: int, fragment: bytes, oldest: int) -> bytes | None:
        """The whole frame, once all its fragments are here. Those numbered below `oldest` are given up."""
        fragments = self._fragments = {n: each for n, each in self._fragments.items() if n >= oldest}
        fragments[number] = flags, fragment
        first = last = number
        while first in fragments and fragments[first][0] & NOT_FIRST:
            first -= 1
        while last in fragments and fragments[last][0] & MORE_FRAGMENTS:
            last += 1
        if first not in fragments or last not in fragments:
            return None
        return b"".join(fragments.pop(each)[1] for each in range(first, last + 1))
