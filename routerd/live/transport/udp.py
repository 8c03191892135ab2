"""The UDP sockets of one worker's routers: one for each.

A frame is sent when its transmission starts, and carries the time at which it is due at the other end. The
link's own time hides the host's, and lateness does not add up from hop to hop. Time that the router's own code
takes is not hidden: no frame starts before that code has returned.

Frames that wait to be sent on one wire share a datagram. So a worker that falls behind needs less of the kernel.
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
from routerd.live.transport.system_calls import receive_many, send_many
from routerd.router.messages.shapes import BadMessage
from routerd.router.packet import Frame, Packet
from routerd.support.event_queue import NEVER
from routerd.world.network import Network
from routerd.world.wire import Send, Wire

LOOPBACK = "127.0.0.1"

Address = tuple[str, int]

_HEADER = struct.Struct(
    "!HHQqBH"
)  # of a frame: sender, receiver, number on this wire, due time, flags, bytes
_pack_header, _unpack_header, _HEADER_BYTES = _HEADER.pack, _HEADER.unpack_from, _HEADER.size
_FRAMES_PER_WAKEUP = 256  # an overloaded worker must not read much faster than it runs events
_FRAMES_PER_DATAGRAM = _DATAGRAMS_PER_READ = 16
_BUFFER = 2**22


class Udp:
    def __init__(
        self, routers: Collection[int], host: str, codec: Codec, authenticator: Authenticator
    ) -> None:
        self.sockets = {router: _open(host) for router in routers}
        self.addresses: dict[int, Address] = {id: each.getsockname() for id, each in self.sockets.items()}
        self.since = 0
        """When this worker took its routers over. What was due earlier was meant for the one before it."""
        self.busy_until = 0
        """When the router's own code last returned from a call that took long."""
        self.codec = codec
        self._authenticator = authenticator
        self.max_payload = authenticator.max_payload
        self.unsent: list[tuple[_Sender, int, int, int, bytes]] = []
        """Each with the times at which it starts and is due, its flags and its body."""
        self._replay_windows: dict[Wire, ReplayWindow] = defaultdict(ReplayWindow)
        self._reassemblers: dict[Wire, Reassembler] = defaultdict(Reassembler)

    @property
    def missing(self) -> int:
        """Frames that a gap in their wire's sequence shows to be lost."""
        return sum(window.missing for window in self._replay_windows.values())

    def transport(self, wire: Wire) -> Send:
        return _Sender(self, wire).send

    def flush(self) -> None:
        """Nothing leaves before this, so that a socket's datagrams can go in one call."""
        if self.unsent:
            for router, datagrams in self.take_unsent().items():
                send_many(self.sockets[router], datagrams)

    def take_unsent(self) -> dict[int, list[tuple[bytes, Address]]]:
        """By the router that sends them."""
        found: dict[int, list[tuple[bytes, Address]]] = {}
        for sender, start, due, flags, body in self.unsent:
            if self.busy_until > start:
                due += self.busy_until - start
            if due > sender.last_due:
                sender.last_due = due
            sender.sent += 1
            is_full = (
                sender.bundled == _FRAMES_PER_DATAGRAM or len(sender.bundle) + len(body) > self.max_payload
            )
            if is_full and sender.bundled:
                self._seal(sender, found)
            header = _pack_header(
                sender.source, sender.target, self.since + sender.sent, sender.last_due, flags, len(body)
            )
            sender.bundle += header + body
            sender.bundled += 1
        for sender, _, _, _, _ in self.unsent:
            if sender.bundled:
                self._seal(sender, found)
        self.unsent.clear()
        return found

    def _seal(self, sender: "_Sender", found: dict[int, list[tuple[bytes, Address]]]) -> None:
        if (datagrams := found.get(sender.source)) is None:
            datagrams = found[sender.source] = []
        datagrams.append((self._authenticator.sign(sender.bundle), self.addresses[sender.target]))
        sender.bundle, sender.bundled = b"", 0

    def drain(self, router: int, network: Network) -> None:
        frames = 0
        while frames < _FRAMES_PER_WAKEUP:
            datagrams = receive_many(self.sockets[router], _DATAGRAMS_PER_READ)
            for datagram in datagrams:
                frames += self.take(router, datagram, network)
            if len(datagrams) < _DATAGRAMS_PER_READ:
                return

    def take(self, router: int, datagram: bytes, network: Network) -> int:
        """Authenticates a datagram before it reads any of its frames. Returns their number, and at least 1."""
        frames = 1
        try:
            content = self._authenticator.verify(datagram)
            start = self._take_frame(router, content, 0, network)
            while start < len(content):
                start, frames = self._take_frame(router, content, start, network), frames + 1
        except (BadMessage, KeyError, struct.error):
            network.counter.stray(router)
        return frames

    def _take_frame(self, router: int, content: bytes, start: int, network: Network) -> int:
        """Refuses a replay, and only then reassembles and decodes. Returns where the frame ends."""
        sender, receiver, number, due, flags, size = _unpack_header(content, start)
        end: int = start + _HEADER_BYTES + size
        if receiver != router or not self.since <= due < NEVER or number >= NEVER or end > len(content):
            raise BadMessage
        wire = network.wires[sender, router]
        window = self._replay_windows[wire]
        window.accept(number)
        body = content[end - size : end]
        whole = self._reassemblers[wire].add(number, flags, body, window.oldest) if flags else body
        if whole is None:
            return end
        frame = self.codec.decode(whole, due)
        if due < (now := wire.clock.now):
            if isinstance(frame, Packet):
                packet = frame
                packet.inner_lag += now - due
            due = now
        wire.expect(due, frame)
        return end


class _Sender:
    """One wire's end."""

    __slots__ = ("_clock", "_udp", "bundle", "bundled", "last_due", "sent", "source", "target")

    def __init__(self, udp: Udp, wire: Wire) -> None:
        self._udp, self._clock, self.source, self.target = udp, wire.clock, wire.source, wire.target
        self.sent = self.last_due = self.bundled = 0
        self.bundle = b""
        """The frames of its next datagram. `bundled` counts them."""

    def send(self, due: int, frame: Frame) -> None:
        body, most, now = self._udp.codec.encode(frame), self._udp.max_payload, self._clock.now
        if len(body) <= most:
            self._udp.unsent.append((self, now, due, 0, body))
            return
        for start in range(0, len(body), most):
            flags = NOT_FIRST * (start > 0) | MORE_FRAGMENTS * (start + most < len(body))
            self._udp.unsent.append((self, now, due, flags, body[start : start + most]))


def _open(host: str) -> socket.socket:
    udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    udp.setblocking(False)
    for option in (socket.SO_RCVBUF, socket.SO_SNDBUF):
        with suppress(OSError):  # macOS refuses a size that Linux would trim
            udp.setsockopt(socket.SOL_SOCKET, option, _BUFFER)
    udp.bind((host, 0))
    return udp
