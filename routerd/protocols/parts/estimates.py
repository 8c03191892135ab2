"""A learner's table of what the way to each destination costs through each neighbour."""

from routerd.algorithms.learning.choice import least
from routerd.protocols.parts.hellos import Neighbours


class EstimateTable:
    """It has a column for each live neighbour. An estimate that was never moved reads as `untried`."""

    def __init__(self, neighbours: Neighbours, untried: float = 0.0) -> None:
        self.columns: dict[int, dict[int, float]] = {}
        """By live neighbour, ascending, then by destination."""
        self._neighbours = neighbours
        self._untried = untried
        self._rows: dict[int, dict[int, float]] = {}
        """The same the other way round, for the destinations that have been asked for."""

    def on_neighbour(self, neighbour: int, up: bool, column: dict[int, float] | None = None) -> None:
        """A neighbour that comes up starts with `column`, or untried. One that is given up is forgotten."""
        if up:
            self.columns[neighbour] = {} if column is None else column
        self.columns = {peer: self.columns.get(peer, {}) for peer in sorted(self._neighbours.up)}
        self._rows = {}

    def row(self, destination: int) -> dict[int, float]:
        """For each neighbour that may get a packet for this destination, ascending. Only read it."""
        row = self._rows.get(destination)
        if row is None:
            ways = self._neighbours.towards(destination)
            row = self._rows[destination] = {}
            for peer, column in self.columns.items():
                if peer in ways:
                    row[peer] = column.get(destination, self._untried)
        return row

    def best(self, destination: int) -> int | None:
        """The first neighbour with the least estimate, if there is any."""
        row = self.row(destination)
        return least(row) if row else None

    def move(self, destination: int, neighbour: int, sample: float, rate: float) -> float:
        """Moves an estimate by the share `rate` of its distance from `sample`. Returns that distance."""
        column = self.columns[neighbour]
        old = column.get(destination, self._untried)
        column[destination] = new = old + rate * (sample - old)
        if (row := self._rows.get(destination)) is not None and neighbour in row:
            row[neighbour] = new
        return sample - old
