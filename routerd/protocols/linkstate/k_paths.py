"""What SOMRA and KOCRA share beside `path_drawing`: their options, and how their routes are shown."""

from typing import Annotated, ClassVar

from pydantic import Field

from routerd.algorithms.paths import Path, path_cost
from routerd.api import Route, RouterId, Settings
from routerd.protocols.linkstate.base import LinkStateOptions, LinkStateProtocol
from routerd.protocols.linkstate.path_drawing import LONGEST_PATH, PathDrawing

PathShape = Annotated[tuple[RouterId, ...], Field(min_length=1, max_length=LONGEST_PATH)]


class KPathOptions(LinkStateOptions):
    k: int = Field(3, ge=1, le=64)
    """How many shortest paths to use."""


class KPathProtocol(PathDrawing, LinkStateProtocol):
    Options: ClassVar[type[Settings]] = KPathOptions
    options: KPathOptions
    header_shape = PathShape

    def describe(self, path: Path) -> dict[str, float]:
        return {"cost": path_cost(self.map.graph, path)}

    def routes(self, destination: int) -> list[Route]:
        paths = self._paths.get((destination, ())) or self._find(destination, ())
        weights = self.weights(paths, self.last_size) if paths else []
        return [
            Route(path[1], weight / sum(weights), self.describe(path), path)
            for path, weight in zip(paths, weights, strict=True)
        ]
