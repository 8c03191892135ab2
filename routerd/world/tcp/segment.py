"""TCP's packets. Sequence numbers count segments, all of which but a transfer's last are full."""

from typing import Final

from routerd.router.packet import Packet
from routerd.world.hosts.resequencer import Sequenced

DATA: Final = 0
LAST: Final = 1  # data with FIN
SYN: Final = 2
ACK: Final = 3  # this kind and those below it go from the receiver to the sender
SYN_ACK: Final = 4
RESET: Final = 5

MOST_BLOCKS = 3  # beside timestamps, the options have room for no more

Block = tuple[int, int]
"""A first sequence number, and the one after the last."""


class Segment(Sequenced):
    __slots__ = (
        "inner_blocks",
        "inner_connection",
        "inner_duplicate",
        "inner_echo",
        "inner_incarnation",
        "inner_kind",
        "inner_marks",
        "inner_number",
    )

    inner_kind: int
    inner_connection: int
    inner_incarnation: int
    """The receiver's initial sequence number. It keeps what is left of an earlier handshake out of a later one."""
    inner_number: int
    """Of data, its sequence number. Of an acknowledgement, the one that is expected next."""
    # Only from the receiver:
    inner_echo: int
    """The timestamp of RFC 7323."""
    inner_blocks: tuple[Block, ...]
    inner_duplicate: int | None
    """D-SACK (RFC 2883): a segment that arrived twice."""
    inner_marks: int
    """How many segments have arrived with a mark so far. As with RFC 3168's echo, a lost reply hides none."""

    @property
    def is_tcp(self) -> bool:
        return True

    def _new_key(self) -> int:
        return Packet._new_key(self) << 64 | self.inner_connection  # noqa: SLF001 (a direct call in C)
