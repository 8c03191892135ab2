"""A worker's part of `routes`, `ping` and `trace`."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from routerd.router.packet import Drop, Packet
from routerd.router.timers import RouterFailure
from routerd.world.network import Network
from routerd.world.probes import Probes


class RouterQueries:
    def __init__(
        self, network: Network, real_time: Callable[[], int], answer: Callable[[int, object], None]
    ) -> None:
        self._network = network
        self._real_time = real_time
        self._answer = answer
        self._probes = Probes(network, self._on_probe)

    async def routes(self, number: int, router: int, destinations: list[int]) -> None:
        table: dict[int, Any] = {}
        for destination in destinations:
            if running := self._network.routers.get(router):
                try:
                    table[destination] = [asdict(route) for route in running.protocol.routes(destination)]
                except Exception as error:
                    raise RouterFailure(router) from error
            await asyncio.sleep(0)  # forwarding goes on in between
        self._answer(number, table)

    def probe(self, number: int, source: int, destination: int, size: int, leg: int) -> None:
        now = max(self._real_time(), self._network.clock.now)
        self._probes.launch(number, source, destination, size, leg, now)

    def _on_probe(self, number: int, packet: Packet, drop: Drop | None) -> None:
        self._answer(
            number, {"path": packet._trail, "dropped": drop, "time": self._real_time() - packet._born}
        )
