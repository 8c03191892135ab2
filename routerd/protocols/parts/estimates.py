"""A learner's table of what the way to each destination costs through each neighbour."""

from collections.abc import Mapping

from routerd.protocols.parts.hellos import Neighbours


class Estimate:
    __slots__ = ("neighbour", "value")

    def __init__(self, neighbour: int, value: float) -> None:
        self.neighbour, self.value = neighbour, float(value)  # numpy's floats would keep their own precision

    def __reduce__(self) -> tuple[object, ...]:
        return Estimate, (self.neighbour, self.value)


class EstimateTable:
    """It has a column for each live neighbour. An estimate that was never moved is `untried`."""

    def __init__(self, neighbours: Neighbours, untried: float = 0.0) -> None:
        self._neighbours = neighbours
        self._untried = untried
        self._columns: dict[int, dict[int, Estimate]] = {}
        """By live neighbour, ascending, then by destination."""
        self._rows: dict[int, list[Estimate]] = {}
        """The same objects the other way round, for the destinations that have been asked for."""

    def __getstate__(self) -> tuple[object, dict[str, object]]:
        """For `copy`, which refuses a compiled class without it."""
        names = "_neighbours", "_untried", "_columns", "_rows"
        return getattr(self, "__dict__", None), {name: getattr(self, name) for name in names}

    def on_neighbour(self, neighbour: int, up: bool, column: Mapping[int, float] | None = None) -> None:
        """A neighbour that comes up starts with `column`, or untried. One that is given up is forgotten."""
        if up:
            self._columns[neighbour] = {to: Estimate(neighbour, each) for to, each in (column or {}).items()}
        self._columns = {peer: self._columns.get(peer, {}) for peer in sorted(self._neighbours.up)}
        self._rows = {}

    def best(self, destination: int) -> Estimate | None:
        """The first with the least value, among the neighbours that may get a packet for this destination."""
        best = None
        for each in self._row(destination):
            if best is None or each.value < best.value:
                best = each
        return best

    def move(self, destination: int, neighbour: int, sample: float, rate: float) -> float:
        """Moves an estimate by the share `rate` of its way to `sample`. Returns the length of that way."""
        column = self._columns[neighbour]
        if (estimate := column.get(destination)) is None:
            estimate = column[destination] = Estimate(neighbour, self._untried)
            self._rows.pop(destination, None)
        error = float(sample) - estimate.value
        estimate.value += float(rate) * error
        return error

    def row(self, destination: int) -> dict[int, float]:
        """The values that `best` chooses among, by neighbour."""
        return {each.neighbour: each.value for each in self._row(destination)}

    def columns(self) -> dict[int, dict[int, float]]:
        """All but the untried values, by neighbour and destination."""
        return {
            peer: {to: each.value for to, each in column.items()} for peer, column in self._columns.items()
        }

    def _row(self, destination: int) -> list[Estimate]:
        row = self._rows.get(destination)
        if row is None:
            ways = self._neighbours.towards(destination)
            row = self._rows[destination] = []
            for peer, column in self._columns.items():
                if peer in ways:
                    row.append(column.get(destination) or Estimate(peer, self._untried))
        return row
