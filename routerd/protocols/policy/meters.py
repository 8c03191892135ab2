"""What a router measures for itself in each step: how busy its ports are, and where its traffic goes."""

import numpy as np

from routerd.api import Context, Port

USUAL_SIZE = 512
_TRANSMISSIONS_REMEMBERED = 600
_FEWEST_STEPS_REMEMBERED = 4


def flat(array: np.ndarray) -> "memoryview[float]":
    """A view whose items are quick to read and write one by one."""
    return array.reshape(-1).data  # type: ignore[return-value]


class PortMeans:
    """Each reading is of the time since the one before."""

    def __init__(self, router: Context) -> None:
        self._router = router
        self._totals = {port: port.totals for port in router.ports.values()}
        self._read_at = router.now
        self.elapsed = 0.0

    def read(self) -> list[tuple[Port, float, float]]:
        """For each port: the share of the time in which it was sending, and its mean queue in frames."""
        self.elapsed = elapsed = max(self._router.now - self._read_at, 1e-9)
        self._read_at, means = self._router.now, []
        for port, (sent, waited) in self._totals.items():
            self._totals[port] = totals = port.totals
            use = min(8 * (totals[0] - sent) / (port.rate * elapsed), 1.0)
            means.append((port, use, (totals[1] - waited) / elapsed))
        return means


class Meters:
    def __init__(self, router: Context, step: float) -> None:
        self._router = router
        self._step = step
        self._ports = list(router.ports.values())
        self._means = PortMeans(router)
        self.size = float(USUAL_SIZE)
        """The mean of the packets that were routed here."""
        self.use = [0.0] * len(self._ports)
        """The share of the last step in which each port was sending."""
        self.mean_wait = [0.0] * len(self._ports)
        self.forward_wait = 0.0
        self.traffic = np.zeros((router.network_size, len(self._ports)))
        """Mean bytes in a step, by destination and port."""
        self._flat_traffic = flat(self.traffic)
        self._routed_bytes = flat(np.zeros(self.traffic.size))
        """The same for this step alone."""
        self._routed_packets = 0

    def count(self, place: int, size: float) -> None:
        """A packet was routed. `place` is its destination and port in the flattened `traffic`."""
        self._routed_bytes[place] += size
        self._routed_packets += 1

    def read(self) -> None:
        quickest = 0.0
        for number, (port, use, queue) in enumerate(self._means.read()):
            self.use[number], elapsed = use, self._means.elapsed
            rate = port.rate
            transmission = 8 * self.size / rate
            # A packet waits for the mean queue, and for half of the one that is being sent.
            wait = (queue + use / 2) * transmission
            weight = min(elapsed / (_TRANSMISSIONS_REMEMBERED * transmission), 1 / _FEWEST_STEPS_REMEMBERED)
            self.mean_wait[number] += weight * (wait - self.mean_wait[number])
            quickest = max(quickest, weight)
        self.forward_wait += quickest * (self._router.forward_wait - self.forward_wait)
        routed, packets, self._routed_packets = 0.0, self._routed_packets, 0
        for place in range(len(self._routed_bytes)):
            size, self._routed_bytes[place] = self._routed_bytes[place], 0.0
            self._flat_traffic[place] = self._flat_traffic[place] * (1 - quickest) + size * quickest
            routed += size
        if packets:
            self.size += packets / (packets + _TRANSMISSIONS_REMEMBERED) * (routed / packets - self.size)
