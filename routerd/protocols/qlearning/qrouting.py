"""Q-routing with a table: Boyan and Littman (1994), and Kumar and Miikkulainen's two refinements (1999).

docs/design/learners.md lists the departures from the papers.
"""

from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import Field

from routerd.api import Interval, RouterId, Settings
from routerd.protocols.parts.delay_learner import DelayLearnerOptions
from routerd.protocols.parts.depth_first import Visited
from routerd.protocols.parts.neighbours import HelloProtocol
from routerd.protocols.parts.saved import Probability, Time, check_neighbours
from routerd.protocols.qlearning.base import Outlook
from routerd.protocols.qlearning.tables import ConfidenceRules, DualRules, FixedRateRules, QTable
from routerd.timing import FOLLOWS_LINK

Table = dict[RouterId, dict[RouterId, Time]]
"""Q, by neighbour and then by destination."""


class _SavedTable(QTable, HelloProtocol):
    __slots__ = ()
    learned_shape: ClassVar[Any] = Table

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        column = (self._loaded.get if self.frozen else self._loaded.pop)(neighbour, None) if up else None
        self._table.on_neighbour(neighbour, up, column)

    def save_learned(self) -> Any:
        return {peer: column for peer, column in (self._loaded | self._table.columns()).items() if column}

    def load_learned(self, state: Any) -> None:
        check_neighbours(self.router, state)
        self._loaded = state


class QRoutingOptions(DelayLearnerOptions):
    learning_rate: float = Field(0.5, ge=0, le=1)
    """How far one reinforcement packet moves an estimate."""
    full_echo: bool = False
    """Ask all neighbours for their estimates at each packet, not only the one that gets it."""


class QRouting(FixedRateRules, _SavedTable):
    """Each packet goes to the neighbour with the least learned delay (Boyan and Littman)."""

    __slots__ = ()
    Options = QRoutingOptions
    options: QRoutingOptions


class ConfidenceOptions(DelayLearnerOptions):
    confidence_decay: Annotated[Interval, FOLLOWS_LINK] = 1.0
    """Without news, the confidence in an estimate fades with this time constant."""


class ConfidentTable(NamedTuple):
    table: Table
    confidences: dict[RouterId, dict[RouterId, Probability]]


class ConfidenceQ(ConfidenceRules, _SavedTable):
    """Q-routing that learns faster when its own estimate is old or its neighbour's is fresh."""

    __slots__ = ()
    Options: ClassVar[type[Settings]] = ConfidenceOptions
    options: ConfidenceOptions
    learned_shape = ConfidentTable

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        if neighbour not in self._loaded:
            self._confidences[neighbour] = {}
        super().on_neighbour(neighbour, up)

    def save_learned(self) -> ConfidentTable:
        table = super().save_learned()
        confidences = {
            peer: {to: min(self.confidence(to, peer), 1.0) for to in self._confidences[peer]}
            for peer in table
        }
        return ConfidentTable(table, confidences)

    def load_learned(self, state: ConfidentTable) -> None:
        super().load_learned(state.table)
        if state.confidences.keys() != state.table.keys():
            raise ValueError("its confidences are not for the neighbours of its table")
        self._confidences = {
            peer: {to: (confidence, self.router.now) for to, confidence in column.items()}
            for peer, column in state.confidences.items()
        }


class DualReinforcementQ(DualRules, ConfidenceQ):
    """Like cq, but each data packet also teaches the way back to its source."""

    __slots__ = ()
    header_shape = Annotated[Outlook | Visited, Field(union_mode="left_to_right")]
