"""How ecmp chooses among next hops of equal cost."""

from hashlib import blake2s
from typing import Any

from routerd.algorithms.flows.dealing import Dealer, Split
from routerd.algorithms.hashing import bucket_of
from routerd.router.forwarding_table import ForwardingTable
from routerd.router.packet import Packet

_MOST_HASHES = 1024
_ANY_HASH = 2**64


class EqualCosts(ForwardingTable):
    def set_up(self, protocol: Any, salt: bytes) -> None:
        """The choice follows the protocol's `options.split`."""
        self._protocol = protocol
        self._uniform = protocol.router.random.random
        self._salt = salt
        self._hashes: dict[int, int] = {}
        """Of recent flows, since a hash takes longer than all else in a hop."""
        self.deal_afresh()

    def deal_afresh(self) -> None:
        self._split = self._protocol.options.split
        self._draws = self._split == "packet"
        self._dealer = Dealer()
        self._splits: dict[tuple[int, tuple[int, ...]], Split] = {}

    def choose(self, packet: Packet, hops: tuple[int, ...]) -> int:
        if len(hops) == 1:
            return hops[0]
        if self._draws:
            draw = self._uniform()
            place = int(draw * len(hops))
            return hops[place]
        if self._split == "turn":
            return self._deal(packet, hops)
        key = packet.flow_key
        if (hashed := self._hashes.get(key)) is None:
            if len(self._hashes) >= _MOST_HASHES:
                self._hashes.clear()
            hashed = self._hashes[key] = self._hash(packet)
        number = hashed  # compiled, a C integer
        return hops[number % len(hops)]

    def _deal(self, packet: Packet, hops: tuple[int, ...]) -> int:
        if (split := self._splits.get(key := (packet.destination, hops))) is None:
            split = self._splits[key] = Split(dict.fromkeys(hops, 1 / len(hops)))
        return self._dealer.deal(split, packet.size)

    def _hash(self, packet: Packet) -> int:
        if self._split == "flow":
            return bucket_of(packet.flow_key, self._salt, _ANY_HASH)
        # With our own number in the hash, routers in a row do not all make the same choice.
        pair = repr((self._protocol.router.id, packet.source, packet.destination)).encode()
        return int.from_bytes(blake2s(pair, digest_size=4).digest())
