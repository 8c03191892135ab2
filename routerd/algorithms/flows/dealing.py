"""Dealing packets out in turn by given shares, which queues them less than drawing at random does."""

from collections.abc import Mapping
from math import inf


class _Debt:
    """The bytes that a next hop is owed."""

    __slots__ = ("hop", "owed", "share")

    def __init__(self, hop: int, share: float) -> None:
        self.hop, self.share, self.owed = hop, share, 0.0


class Split:
    """The shares of one kind of packet, and the bytes that each next hop is owed of that kind."""

    __slots__ = ("debts", "only", "shares")

    def __init__(self, shares: Mapping[int, float]) -> None:
        self.replace(shares, [_Debt(hop, share) for hop, share in shares.items()])

    def replace(self, shares: Mapping[int, float], debts: list[_Debt]) -> None:
        self.shares, self.debts = shares, debts
        self.only = next(iter(shares)) if len(debts) == 1 else None
        """The next hop, if there is just one."""


class Dealer:
    """Deals for all of a router's splits together. It reads neither a clock nor a queue.

    Splits that each took turns alone could all pick one port at once. So a packet goes to the next hop that is
    owed most, by its own split and by all splits together. The first keeps the shares, the second evens the ports.
    """

    def __init__(self) -> None:
        self._totals: dict[int, _Debt] = {}

    def deal(self, split: Split, size: int) -> int:
        """The split must have a next hop."""
        chosen, most = split.debts[0], -inf
        for own in split.debts:
            total = self._total(own.hop)
            own.owed += own.share * size
            total.owed += own.share * size
            if total.owed + own.owed > most:
                chosen, most = own, total.owed + own.owed
        total = self._total(chosen.hop)
        chosen.owed -= size
        total.owed -= size
        return chosen.hop

    def change(self, split: Split, shares: Mapping[int, float]) -> None:
        """Next hops that stay keep their debts, or a small share would never get its turn."""
        debts, left = [], 0.0
        for hop, share in shares.items():
            debt = _Debt(hop, share)
            debt.owed = _owed_to(hop, split.debts)
            left += debt.owed
            debts.append(debt)
        for debt in debts:
            before, total = debt.owed, self._total(debt.hop)
            debt.owed -= left * debt.share
            total.owed += debt.owed - before
        for debt in split.debts:
            if debt.hop not in shares:
                total = self._total(debt.hop)
                total.owed -= debt.owed
        split.replace(shares, debts)

    def _total(self, hop: int) -> _Debt:
        total = self._totals.get(hop)
        if total is None:
            total = self._totals[hop] = _Debt(hop, 0.0)
        return total


def _owed_to(hop: int, debts: list[_Debt]) -> float:
    for debt in debts:
        if debt.hop == hop:
            return debt.owed
    return 0.0
