"""Detours that seldom pay.

A router's *twins* are as far as itself both from a packet's source and from its destination, as the spines of a
leaf-spine are. The routers before spread such packets over all twins, so their queues are long when ours are,
whatever their old prices say. A detour to one of them is worth its links only where those are nearly idle.
"""

from array import array
from collections.abc import Sequence
from math import inf

from routerd.algorithms.paths import shortest_tree
from routerd.protocols.linkstate.maps import AdvertSet, Map
from routerd.protocols.tide.beats import USUAL_SIZE
from routerd.protocols.tide.path import Path

_SLACK = 0.1  # of the time from this router to the other
_MOST_ROUTERS = 1000  # the times between all pairs take 16 MB


class _IdleTimes:
    """Of a usual packet, between any two routers. Routers with the same map share them."""

    def __init__(self, advert_set: AdvertSet) -> None:
        self._routers = len(advert_set.by_origin)
        onwards: dict[int, dict[int, float]] = {router: {} for router in advert_set.links}
        back: dict[int, dict[int, float]] = {router: {} for router in advert_set.links}
        for a, links in advert_set.links.items():
            for b, link in links.items():
                onwards[a][b] = back[b][a] = 8 * USUAL_SIZE / link.rate + link.delay / 1e6
        self._graphs = onwards, back
        self._found: tuple[dict[int, Sequence[float]], ...] = {}, {}

    def around(self, root: int, towards: bool) -> Sequence[float]:
        """By router: from the root to it, or the other way."""
        times = self._found[towards].get(root)
        if times is None:
            times = self._found[towards][root] = array("d", [inf]) * self._routers
            for router, (time, _) in shortest_tree(self._graphs[towards], root, 0).items():
                times[router] = time
        return times


class Twins:
    def __init__(self, here: int, known: Map | None) -> None:
        self._here = here
        self._map = known if known is not None and len(known.advert_set.by_origin) <= _MOST_ROUTERS else None

    def queueing_to(self, path: Path, source: int) -> float:
        """The queues' price on the path up to a twin. Without one, less than any price."""
        here, steps, row = self._here, path.steps, path.row
        if source == here or not path.links or self._map is None or source not in self._map.links:
            return -inf
        times = self._map.shared(_IdleTimes)
        so_far, to_go = times.around(source, False), times.around(steps.end(row), True)
        from_here = times.around(here, False)
        for _ in range(path.links):
            row = steps.before(row)
            other = steps.end(row)
            slack = _SLACK * from_here[other]
            if abs(so_far[other] - so_far[here]) <= slack and abs(to_go[other] - to_go[here]) <= slack:
                return steps.queueing(row)
        return -inf
