"""The supervisor's view of the workers: it starts them, hears them, and replaces those that die."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from routerd.errors import RunError
from routerd.live.control.discovery import WORKER_SOCKET
from routerd.live.launchers.handle import Launcher
from routerd.live.launchers.ray_session import JOIN_PATIENCE
from routerd.live.supervisor.placement import MOST_ALONE
from routerd.live.supervisor.start_barrier import NO_HORIZON, StartBarrier
from routerd.live.transport.authentication import SECRET_BYTES
from routerd.live.transport.channel import Channel
from routerd.observe.validity import HostLoad
from routerd.router.instruments import Reading
from routerd.topology.events import Event
from routerd.topology.plan import Plan
from routerd.units import SECOND
from routerd.world.report import Report, report_from_plain

_HEAD_START = SECOND // 4  # for every worker to boot its routers before time 0
_PATIENCE, _SLOWEST_HELLO, _SLOWEST_START = 5.0, 60.0, 300.0
_BACKLOG = 4096


@dataclass(eq=False)
class WorkerSlot:
    """A group of routers, and whichever worker runs them now."""

    routers: list[int]
    machine: int | None = None
    channel: Channel | None = None
    pid: int | None = None
    host: str | None = None
    reported_until: int = 0
    last_word: str = ""
    in_flight: list[Any] = field(default_factory=list)


async def until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
    return bool(condition())


class WorkerPool:
    def __init__(
        self,
        plan: Plan,
        groups: list[list[int]],
        on_report: Callable[[Report], None],
        on_readings: Callable[[int, list[Reading]], None],
        on_killed: Callable[[list[int], int], None],
    ) -> None:
        self._plan = plan
        self._assign([WorkerSlot(routers) for routers in groups])
        self._secret = secrets.token_bytes(SECRET_BYTES)
        self.addresses: dict[int, Any] = {}
        self.typed: list[Event] = []
        """Events that the file does not have."""
        self.hosts: tuple[str, list[int]] | None = None
        """After the first `exec`: the holder's folder, and the routers that have a host."""
        self.host_load = HostLoad()
        self.failure: str | None = None
        self._on_report = on_report
        self._on_readings = on_readings
        self._on_killed = on_killed
        self._origin: int | None = None
        self._end: int | None = None
        self._halting = False
        self._questions: dict[int, asyncio.Future[Any]] = {}
        self._numbers = count()

    @asynccontextmanager
    async def launched(
        self, kind: str, folder: Path, ray_address: str | None = None, workers: int | None = None
    ) -> AsyncIterator[None]:
        async with Launcher.running(kind, {"folder": str(folder), "address": ray_address}) as self._launcher:
            launcher, patience = self._launcher, JOIN_PATIENCE if ray_address else _SLOWEST_START
            await until(lambda: launcher.cluster is not None or launcher.failure, patience)
            if launcher.cluster is None:
                raise RunError(
                    launcher.failure or f"Ray did not answer in {patience:.0f} s. Check the address."
                )
            if launcher.cluster:
                from routerd.live.supervisor.partition import spread  # networkx is slow to import

                placed = spread(self._plan.graph, launcher.cluster["machines"], workers)
                self._assign([WorkerSlot(routers, machine) for machine, routers in placed])
                server = await asyncio.start_server(
                    self._serve, launcher.cluster["host"], 0, backlog=_BACKLOG
                )
            else:
                server = await asyncio.start_unix_server(
                    self._serve, folder / WORKER_SOCKET, backlog=_BACKLOG
                )
            address = server.sockets[0].getsockname()
            launcher.order({"plan": self._plan.portable(), "secret": self._secret, "supervisor": address})
            self._order(self.slots)
            try:
                yield
            finally:
                self._halting = True
                server.close()
                for slot in self.slots:
                    if slot.channel:
                        slot.channel.close()

    def ready(self) -> bool:
        """Whether every slot has its worker."""
        self.failure = self.failure or self._launcher.failure
        return all(slot.channel and slot.last_word != "crashed" for slot in self.slots)

    def start(self) -> None:
        self._origin = time.monotonic_ns() + _HEAD_START
        for slot in self.slots:
            self._start(slot, None)

    def now(self) -> int:
        return 0 if self._origin is None else max(time.monotonic_ns() - self._origin, 0)

    @property
    def reported_until(self) -> int:
        return min(slot.reported_until for slot in self.slots)

    def add_event(self, event: Event) -> None:
        self.typed.append(event)
        self._tell_all("event", event.written())

    def stop(self, end: int) -> None:
        self._end = end
        self._tell_all("stop", end)

    async def ask(self, router: int, seconds: float, kind: str, *fields: object) -> Any:
        """The answer may come from any worker. None if none comes in time."""
        number = next(self._numbers)
        self._questions[number] = answer = asyncio.get_running_loop().create_future()
        if channel := self.slot_of[router].channel:
            channel.send(kind, number, *fields)
        try:
            with suppress(TimeoutError):
                return await asyncio.wait_for(answer, seconds)
        finally:
            del self._questions[number]

    async def collect(self) -> list[WorkerSlot]:
        """Halt the workers and take their last accounts. Returns the slots that did not give theirs."""
        self._halting = True
        patience = _PATIENCE
        for order, word in (("halt", "halted"), ("collect", "collected")):
            self._tell_all(order)
            if not await until(lambda: not self._owing(word), patience):  # noqa: B023
                patience = 1.0
        return self._owing("collected")

    def _owing(self, word: str) -> list[WorkerSlot]:
        return [slot for slot in self.slots if slot.channel and slot.last_word != word]

    def _assign(self, slots: list[WorkerSlot]) -> None:
        self.slots = slots
        self._start_barrier = StartBarrier(needed=len(slots) > 1 and len(self._plan.names) > MOST_ALONE)
        self.slot_of = {router: slot for slot in slots for router in slot.routers}

    def _order(self, slots: list[WorkerSlot]) -> None:
        self._launcher.order([(self.slots.index(slot), slot.routers, slot.machine) for slot in slots])

    def _tell_all(self, kind: str, *fields: object) -> None:
        for slot in self.slots:
            if slot.channel:
                slot.channel.send(kind, *fields)

    def _start(self, slot: WorkerSlot, since: int | None) -> None:
        assert slot.channel
        peers = {peer for router in slot.routers for peer in self._plan.graph[router]}
        known = self.addresses if self._plan.radio else {peer: self.addresses[peer] for peer in peers}
        slot.channel.send("addresses", known)
        slot.channel.send("horizon", self._start_barrier.horizon)
        slot.channel.send("start", self._origin, since, [event.written() for event in self.typed], self._end)
        if self.hosts:
            slot.channel.send("hosts", None, *self.hosts)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        slot = None
        with suppress(OSError, EOFError), closing(writer):
            async with asyncio.timeout(_SLOWEST_HELLO) as until_hello:
                channel = await Channel.over(reader, writer, self._secret, worker=False)
                async for kind, *fields in channel:
                    if kind == "time":
                        channel.send("time", *fields, time.monotonic_ns())
                    elif slot:
                        self._hear(slot, kind, fields)
                    elif self._halting or self.slots[fields[0]].channel:
                        break
                    else:
                        until_hello.reschedule(None)
                        slot = self._welcome(channel, *fields)
        if slot:
            self._replace(slot)

    def _welcome(
        self, channel: Channel, number: int, pid: int, host: str, addresses: dict[int, Any]
    ) -> WorkerSlot:
        slot = self.slots[number]
        slot.channel, slot.pid, slot.host, slot.last_word = channel, pid, host, "hello"
        self.addresses |= addresses
        if self._origin is not None:
            self._tell_all("addresses", addresses)
            self._start(slot, slot.reported_until)
        return slot

    def _hear(self, slot: WorkerSlot, kind: str, fields: list[Any]) -> None:
        if kind == "report":
            plain, host_load = fields
            report = report_from_plain(plain)
            slot.reported_until = report.end
            self.host_load.add(*host_load)
            self._on_report(report)
            if self._start_barrier.horizon != NO_HORIZON and self._start_barrier.advance(
                self.reported_until, self.now()
            ):
                self._tell_all("horizon", self._start_barrier.horizon)
        elif kind == "readings":
            for router, readings in fields[0].items():
                self._on_readings(router, [Reading(*each) for each in readings])
        elif kind == "answer":
            number, answer = fields
            if (question := self._questions.get(number)) and not question.done():
                question.set_result(answer)
        elif kind == "failed":
            self.failure = self.failure or fields[0]
        else:
            slot.last_word, slot.in_flight = kind, fields[0] if fields else []

    def _replace(self, slot: WorkerSlot) -> None:
        slot.channel = slot.pid = None
        if self._halting:
            return
        if self._origin is None:
            self.failure = "A worker ended before the network had started."
            return
        self.host_load.crashes += 1
        if slot.last_word != "crashed":
            slot.machine = None  # it may be gone altogether
            self._on_killed(slot.routers, slot.reported_until)
        self._order([slot])
        asyncio.get_running_loop().call_later(_SLOWEST_HELLO, self._order_again, slot, slot.reported_until)

    def _order_again(self, slot: WorkerSlot, reported_until: int) -> None:
        """The machine of its replacement was lost too."""
        if not (self._halting or slot.channel) and slot.reported_until == reported_until:
            slot.machine = None
            self._order([slot])
