"""A worker's ends of the TUN devices of its routers' hosts."""

import asyncio
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from routerd.errors import InputError, RunError
from routerd.live.hosts.counters import overflows
from routerd.live.hosts.handover import borrowed
from routerd.router.packet import Drop
from routerd.world.hosts.endpoint import Hosts
from routerd.world.network import Network

_READS_IN_A_TURN = 64
_PATIENCE = 10.0


@dataclass(slots=True)
class _TunDevice:
    device: int
    counters: int
    dropped_before: int
    dropped: int = 0


class TunDevices:
    def __init__(
        self, network: Network, local: Collection[int], real_time: Callable[[], int], wake: Callable[[], None]
    ) -> None:
        self.hosts = Hosts(network, self._write)
        self._clock = network.clock
        self._local = local
        self._real_time = real_time
        self._wake = wake
        self._tun_devices: dict[int, _TunDevice] = {}

    def attach(self, folder: Path, routers: Collection[int]) -> dict[int, str]:
        """`routers` are all that have a host. Returns why any of this worker's could not be reached."""
        self.hosts.existing, failures = set(routers), {}
        for router in self.hosts.existing.intersection(self._local) - self._tun_devices.keys():
            try:
                with borrowed(folder, router, _PATIENCE) as host:
                    tun = _TunDevice(os.dup(host.device), os.dup(host.counters), overflows(host.counters))
            except (InputError, RunError, OSError) as error:
                failures[router] = str(error)
            else:
                self._tun_devices[router] = tun
                asyncio.get_running_loop().add_reader(tun.device, self._read, router)
        return failures

    def overflows(self) -> int:
        """The packets that the kernel dropped since this worker attached their hosts."""
        for tun in self._tun_devices.values():
            tun.dropped = max(tun.dropped, overflows(tun.counters) - tun.dropped_before)
        return sum(tun.dropped for tun in self._tun_devices.values())

    def _read(self, router: int) -> None:
        device, send = self._tun_devices[router].device, partial(self.hosts.send, router)
        try:
            for _ in range(_READS_IN_A_TURN):
                ip = os.read(device, 2**16)
                self._clock.at(max(self._real_time(), self._clock.now), send, ip)
        except BlockingIOError:
            pass
        except OSError:  # a program on the host has deleted the device
            asyncio.get_running_loop().remove_reader(device)
        self._wake()

    def _write(self, router: int, ip: bytes) -> Drop | None:
        if router not in self._tun_devices:
            return Drop.ROUTER_DOWN  # this worker has only just taken over
        try:
            os.write(self._tun_devices[router].device, ip)
        except OSError:
            return Drop.LINK_DOWN  # a program on the host has taken the device down
        return None
