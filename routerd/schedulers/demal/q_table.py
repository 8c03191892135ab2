from collections.abc import Sequence

from routerd.schedulers.demal.model import State

MOST_STATES = 10_000
"""Only reached with six or more classes, for which the network is the better form."""


class QTable:
    """Q-values, one row for each state met."""

    def __init__(self, lanes: int, learning_rate: float) -> None:
        self._rows: dict[State, list[float]] = {}
        self._unknown = (0.0,) * lanes
        self._learning_rate = learning_rate

    def of(self, state: State) -> Sequence[float]:
        return self._rows.get(state, self._unknown)

    def learn(self, state: State, lane: int, target: float) -> None:
        if state not in self._rows:
            self.adopt(state, self._unknown)
        row = self._rows[state]
        row[lane] += self._learning_rate * (target - row[lane])

    def adopt(self, state: State, values: Sequence[float]) -> None:
        self._rows[state] = list(values)
        if len(self._rows) > MOST_STATES:
            del self._rows[next(iter(self._rows))]
