"""The part of an environment's ledger that every packet passes through."""

from typing import Any

from routerd.router.interfaces.observer import Observer
from routerd.router.packet import Drop, Frame, Packet


class Charging(Observer):
    """Times are in nanoseconds. `Ledger` sets the attributes."""

    _sent: int
    _ended: int
    _of_endless: float
    _charge: float
    _drop_charge: float
    _converged_at: int
    _endless: dict[int, Any]
    _lists_deliveries: bool
    _tally: Any

    def sent(self, time: int, router: int, frame: Frame) -> None:
        self._sent += 1

    def delivered(self, time: int, router: int, packet: Packet) -> None:
        delay = time - packet.inner_born
        self._ended += 1
        if self._endless and packet.inner_flow in self._endless:
            self._of_endless += 1
        self._charge += min(float(delay), self._drop_charge)
        if self._lists_deliveries:
            self._tally.delivered.append(packet)
            self._tally.delays.append(delay / 1e9)

    def dropped(self, time: int, router: int, frame: Frame, reason: Drop) -> None:
        if isinstance(frame, Packet):
            self._ended += 1
            if time >= self._converged_at or reason != Drop.NO_ROUTE:  # else no action could have saved it
                self._tally.dropped.append(frame)
