"""Traffic spread over the K shortest loop-free paths: stage 1 of KOCRA, and most of SOMRA.

If every hop drew from its own K paths, packets would loop. So the path is drawn where a packet enters and is
written into its header.
"""

from typing import Any

from routerd.algorithms.learning.choice import beyond, following, weighted
from routerd.algorithms.paths import Path
from routerd.api import Context, Packet
from routerd.protocols.linkstate.maps import Map
from routerd.protocols.parts.hellos import Neighbours

LONGEST_PATH = 256  # routers; no TTL lets a packet go further
_USUAL_SIZE = 512


class PathDrawing:
    """It goes before `LinkStateProtocol` in a protocol's bases."""

    router: Context
    options: Any
    neighbours: Neighbours
    map: Map

    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)  # type: ignore[call-arg]
        self._paths: dict[tuple[int, Path], list[Path]] = {}
        self._id = router.id
        self._uniform = router.random.random
        self.last_size = _USUAL_SIZE
        self.last_weights = [1.0]

    def weights(self, paths: list[Path], size: int) -> list[float]:
        """How likely each path should be for a packet of this size, in any scale."""
        raise NotImplementedError

    def on_map(self) -> None:
        self._paths.clear()

    def remaining(self, packet: Packet) -> Path:
        """The part of a packet's path that lies beyond this router."""
        return beyond(packet.header, self._id)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        header = packet.header
        if (next_hop := following(header, self._id)) in self.neighbours.up:
            return next_hop
        return self.draw(packet, beyond(header, self._id))

    def draw(self, packet: Packet, ahead: Path) -> int | None:
        """The packet is new, or its next link is dead. Avoiding where it has been rules out loops."""
        behind = packet.header[: -len(ahead) - 1] if ahead else ()
        key = packet.destination, behind
        if (paths := self._paths.get(key)) is None:
            paths = self._paths[key] = self._find(key[0], behind)
        if not paths:
            return None
        self.last_size, self.last_weights = (size := packet.size), self.weights(paths, size)
        if len(self.last_weights) != len(paths):
            raise ValueError(f"weights() gave {len(self.last_weights)} for {len(paths)} paths")
        path = paths[weighted(self.last_weights, self._uniform)]
        packet.set_header(behind + path)
        return path[1]

    def _find(self, destination: int, behind: Path) -> list[Path]:
        paths = self.map.advert_set.finder.k_shortest(self.router.id, destination, self.options.k, behind)
        return [path for path in paths if len(behind) + len(path) <= LONGEST_PATH]
