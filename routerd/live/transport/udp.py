"""The UDP sockets of one worker's routers: one for each.

A frame is sent when its transmission starts, and carries the time at which it is due at the other end. The
link's own time hides the host's, and lateness does not add up from hop to hop.
"""

import socket
import struct
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from routerd.live.transport.authentication import Authenticator
from routerd.live.transport.codec import Codec
from routerd.live.transport.reassembly import MORE_FRAGMENTS, NOT_FIRST, Reassembler
from routerd.live.transport.replay_window import ReplayWindow
from routerd.router.messages import BadMessage
from routerd.router.packet import Frame, Packet
from routerd.world.network import Network
from routerd.world.wire import Send, Wire

LOOPBACK = "127.0.0.1"

Address = tuple[str, int]

_HEADER = struct.Struct("!HHQqB")  # sender, receiver, sequence number on this wire, due time, flags
_READS_PER_WAKEUP = 256
_BUFFER = 2**22


class Udp:
    def __init__(
        self, routers: Collection[int], host: str, codec: Codec, authenticator: Authenticator
    ) -> None:
        self.sockets = {router: _open(host) for router in routers}
        self.addresses: dict[int, Address] = {id: each.getsockname() for id, each in self.sockets.items()}
        self.since = 0
        """When this worker took its routers over. What was due earlier was meant for the one before it."""
        self._codec = codec
        self._authenticator = authenticator
        self._replay_windows: dict[Wire, ReplayWindow] = defaultdict(ReplayWindow)
        self._reassemblers: dict[Wire, Reassembler] = defaultdict(Reassembler)

    @property
    def missing(self) -> int:
        """Datagrams that a gap in their wire's sequence shows to be lost."""
        return sum(window.missing for window in self._replay_windows.values())

    def transport(self, wire: Wire) -> Send:
        sent, source, target = 0, wire.source, wire.target
        encode, sign, max_payload = (
            self._codec.encode,
            self._authenticator.sign,
            self._authenticator.max_payload,
        )

        def send(due: int, flags: int, body: bytes) -> None:
            nonlocal sent
            sent += 1
            datagram = sign(_HEADER.pack(source, target, self.since + sent, due, flags) + body)
            try:  # noqa: SIM105
                self.sockets[source].sendto(datagram, self.addresses[target])
            except OSError:
                pass  # the receiver counts the gap

        def send_frame(due: int, frame: Frame) -> None:
            body = encode(frame)
            if len(body) <= max_payload:
                send(due, 0, body)
                return
            for start in range(0, len(body), max_payload):
                flags = NOT_FIRST * (start > 0) | MORE_FRAGMENTS * (start + max_payload < len(body))
                send(due, flags, body[start : start + max_payload])

        return send_frame

    def drain(self, router: int, network: Network) -> None:
        receive = self.sockets[router].recv
        for _ in range(_READS_PER_WAKEUP):
            try:
                self.take(router, receive(65536), network)
            except BlockingIOError:
                return

    def take(self, router: int, datagram: bytes, network: Network) -> None:
        """Authenticates a datagram, refuses a replay, and only then reassembles and decodes its frame."""
        try:
            content = self._authenticator.verify(datagram)
            sender, receiver, number, due, flags = _HEADER.unpack_from(content)
            if receiver != router or due < self.since:
                raise BadMessage
            wire = network.wires[sender, router]
            window = self._replay_windows[wire]
            window.accept(number)
            body = content[_HEADER.size :]
            whole = self._reassemblers[wire].add(number, flags, body, window.oldest) if flags else body
            if whole is None:
                return
            frame = self._codec.decode(whole, due)
        except (BadMessage, KeyError, struct.error):
            network.counter.stray(router)
            return
        clock = network.clock
        if due < clock.now:
            if isinstance(frame, Packet):
                frame._lag += clock.now - due
            due = clock.now
        wire.expect(due, frame)


def _open(host: str) -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.setblocking(False)
    for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
        with suppress(OSError):  # macOS refuses a size that Linux would trim
            udp.setsockopt(socket.SOL_SOCKET, option, _BUFFER)
    udp.bind((host, 0))
    return udp
