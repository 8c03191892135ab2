"""A worker's part of `routes`, `ping` and `trace`."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from routerd.router.packet import Drop, Packet
from routerd.router.timers import RouterFailure
from routerd.topology.traffic import BEST_EFFORT
from routerd.world.network import Network
from routerd.world.tally import PROBE

ONE_WAY, OUTWARD, HOMEWARD = range(3)


class Inquiries:
    def __init__(
        self, network: Network, real_time: Callable[[], int], answer: Callable[[int, object], None]
    ) -> None:
        self._network = network
        self._real_time = real_time
        self._answer = answer
        self._class = list(network.plan.classes).index(BEST_EFFORT)
        network.tally.on_probe = self._on_probe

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
        self._launch(Packet(PROBE, source, destination, size, self._class, now), number, leg, now)

    def _launch(self, packet: Packet, number: int, leg: int, time: int) -> None:
        packet._probe = number, leg
        self._network.clock.at(time, self._network.inject, packet)

    def _on_probe(self, packet: Packet, drop: Drop | None) -> None:
        assert packet._probe
        number, leg = packet._probe
        if leg == OUTWARD and not drop:
            size = packet._size - packet._header_size
            reply = Packet(PROBE, packet._destination, packet._source, size, self._class, packet._born)
            self._launch(reply, number, HOMEWARD, self._network.clock.now)
        else:
            self._answer(
                number, {"path": packet._trail, "dropped": drop, "time": self._real_time() - packet._born}
            )
