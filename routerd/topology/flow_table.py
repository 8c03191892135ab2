"""What each flow number stands for.

The file's flows come first, then ping and trace, then a flow for each pair of hosts and class. All workers work the
table out from the file, so they need not agree on a number.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from routerd.router.traffic_class import TrafficClass
from routerd.topology.traffic import BEST_EFFORT


class FlowKind(Enum):
    SYNTHETIC = auto()
    PROBE = auto()
    HOST = auto()


class HostFlow(NamedTuple):
    """All that one host sends to another in one class."""

    source: int
    destination: int
    traffic_class: TrafficClass


class FlowTable:
    def __init__(self, synthetic: int, names: Sequence[str], classes: Sequence[TrafficClass]) -> None:
        self.probe = synthetic
        self._first_host = synthetic + 1
        self.size = self._first_host + len(names) ** 2 * len(classes)
        self._names = names
        self._classes = classes

    def kind(self, number: int) -> FlowKind:
        if number == self.probe:
            return FlowKind.PROBE
        return FlowKind.SYNTHETIC if number < self.probe else FlowKind.HOST

    def number(self, flow: HostFlow) -> int:
        pair = flow.source * len(self._names) + flow.destination
        return self._first_host + pair * len(self._classes) + flow.traffic_class

    def host_flow(self, number: int) -> HostFlow:
        pair, traffic_class = divmod(number - self._first_host, len(self._classes))
        source, destination = divmod(pair, len(self._names))
        return HostFlow(source, destination, self._classes[traffic_class])

    def name(self, flow: HostFlow) -> str:
        ends = f"host {self._names[flow.source]}->{self._names[flow.destination]}"
        return ends if flow.traffic_class.name == BEST_EFFORT else f"{ends} ({flow.traffic_class.name})"
