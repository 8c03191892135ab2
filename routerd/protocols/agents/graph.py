"""`graph_policy`: routers with a recurrent state, which learn what to tell their neighbours.

All arrays have a row for each destination in use, and a column for each port. A model turns what a router measures
and hears into a price for each way, a message for each neighbour, and its next state.

A destination is in use where packets for it pass, and wherever it is heard of from the next router on the quickest
way to it. Word of it therefore spreads out from the destination itself, and cannot keep itself alive in a circle.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from routerd.api import BadMessage, Context, File, RouterId, Share
from routerd.protocols.agents.base import AgentOptions, AgentProtocol
from routerd.protocols.agents.prices import PricedWays
from routerd.protocols.agents.spaces import Arrays, Space, Spaces, resized
from routerd.protocols.linkstate.base import LinkStateOptions
from routerd.protocols.policy.meters import PortMeans
from routerd.protocols.policy.observation import fill
from routerd.support.named import named

PORT_FEATURES = ("up", "link", "transmission", "use", "mean_wait", "wait", "fill", "mean_transmission")
WAY_FEATURES = ("in_use", "allowed", "idle_beyond", "links_beyond", "traffic", "heard", "age")
IN_USE, ALLOWED, IDLE_BEYOND, LINKS_BEYOND, TRAFFIC, HEARD, AGE = range(len(WAY_FEATURES))
HIGHEST = 100.0
"""The bound of features, prices and states. Times are in mean links, and ages in steps."""

_LEVELS = 127  # of a byte, on each side of 0
_STEPS_IN_USE = 100
_NUMBERS = 2**16
_OVERHEAD_BYTES, _LARGEST_MESSAGE = 38, 1200


class GraphOptions(AgentOptions, LinkStateOptions):
    model: File = "graph.onnx"  # type: ignore[assignment]
    """An ONNX model that was trained in graph_env."""
    budget: Share = 0.015
    """The most of a link's capacity that the learned messages may take. With 0%, none is sent."""


class LearnedBytes(NamedTuple):
    number: Annotated[int, Field(ge=0, lt=_NUMBERS)]
    """It lets a trainer tell which action this came from."""
    destinations: tuple[RouterId, ...]
    content: bytes


class _Reading(NamedTuple):
    """How to file a neighbour's message. Most list the same destinations as its last one."""

    destinations: tuple[int, ...]
    led_to: list[int]
    """Those of them to which it is on the quickest way."""
    places: np.ndarray
    rows: np.ndarray
    """Of those that are in use: where they are in the message, and their rows."""


class GraphPolicy(AgentProtocol, PricedWays):
    """Routers with a recurrent state send each other a few learned bytes, and price their ways by a model."""

    Options = GraphOptions
    options: GraphOptions
    _of_map: np.ndarray | None
    """The features of the ways that change only with the map and the rows."""

    def __init__(self, router: Context, options: GraphOptions) -> None:
        super().__init__(router, options)
        self.axes["destinations"] = router.network_size
        self.message_bytes, self.state_size = self.sizes()
        self.rows: dict[int, int] = {}
        """The row of each destination in use, which it keeps as long as it is."""
        self.messages_made = 0
        self._ports = list(router.ports.values())
        degree = len(self._ports)
        self._used_at: dict[int, float] = {}
        self._row_since: dict[int, float] = {}
        self._inbox = np.zeros((0, degree, self.message_bytes), np.int8)
        self._heard_at = np.zeros((0, degree))
        self._state = np.zeros((0, degree, self.state_size), np.float32)
        self._means = PortMeans(router)
        self._credits, self._next_rows = [0.0] * degree, [0] * degree
        router.listen(LearnedBytes, self.hear)

    def sizes(self) -> tuple[int, int]:
        """The bytes of a message and the numbers of a state, as the model has them. A misfit is told later."""
        outputs = self._session.get_outputs() if self._session else []
        last = {each.name: each.shape[-1] for each in outputs if each.shape}
        message, state = (last.get(name) for name in ("messages", "next_state"))
        return message if isinstance(message, int) else 1, state if isinstance(state, int) else 1

    def spaces(self) -> tuple[Spaces, Spaces]:
        slots = "destinations", "ports"
        message = Space((*slots, self.message_bytes), -1, 1)
        state = Space((*slots, self.state_size), -HIGHEST, HIGHEST)
        ports = Space(("ports", len(PORT_FEATURES)), 0, HIGHEST)
        ways = Space((*slots, len(WAY_FEATURES)), 0, HIGHEST)
        prices, slopes = Space(slots, -HIGHEST, HIGHEST), Space(slots, 0, HIGHEST)
        return (
            {"ports": ports, "ways": ways, "inbox": message, "state": state},
            {"prices": prices, "slopes": slopes, "messages": message, "next_state": state},
        )

    def observe(self) -> dict[str, ArrayLike] | None:
        now, step = self.router.now, self.options.step
        self.follow_size()
        self._renew_rows()
        if self._of_map is None:
            self._of_map = self._read_map()
        ways, ports = self._of_map.copy(), np.array(self._read_ports()).reshape(-1, len(PORT_FEATURES))
        for destination, routed in self._routed.items():
            ways[self.rows[destination], :, TRAFFIC] = routed
        self._routed.clear()
        ways[..., TRAFFIC] *= [8 / (port.rate * self._means.elapsed) for port in self._ports]
        ways[..., HEARD] = is_heard = self._heard_at > 0
        ways[..., AGE] = is_heard * (now - self._heard_at) / step
        return {"ports": ports, "ways": ways, "inbox": self._inbox / _LEVELS, "state": self._state}

    def act(self, action: Arrays) -> None:
        # With a long inference_time, some destinations have got their rows since.
        rows = {each: row for each, row in self.rows.items() if self._row_since[each] <= self.observed_at}
        in_use = slice(None) if len(rows) == len(self._state) else list(rows.values())
        self._state[in_use] = action["next_state"][in_use]
        unit = self.mean_link
        self._prices, self._slopes = ((action[name] * unit).ravel().tolist() for name in ("prices", "slopes"))
        self._priced = rows
        self.messages_made = (self.messages_made + 1) % _NUMBERS
        self._tell(list(rows.items()), np.rint(action["messages"] * _LEVELS).astype(np.int8))

    def hear(self, neighbour: int, message: LearnedBytes) -> None:
        if len(message.content) != len(message.destinations) * self.message_bytes:
            raise BadMessage(f"it needs {self.message_bytes} bytes for each destination")
        port, now, reading = self.port_of[neighbour], self.router.now, self._readings.get(neighbour)
        if reading is None or reading.destinations != message.destinations:
            reading = self._readings[neighbour] = self._new_reading(neighbour, message.destinations)
        self._used_at |= dict.fromkeys(reading.led_to, now)
        content = np.frombuffer(message.content, np.int8).reshape(-1, self.message_bytes)
        self._inbox[reading.rows, port] = content.take(reading.places, axis=0)
        self._heard_at[reading.rows, port] = now

    def on_map(self) -> None:
        super().on_map()
        self._quickest_peers: dict[int, int | None] = {}
        self._readings: dict[int, _Reading] = {}
        """By neighbour, while the map and the rows stay."""
        self._of_map = None

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        self._inbox[:, self.port_of[neighbour]] = self._heard_at[:, self.port_of[neighbour]] = 0

    def _new_reading(self, neighbour: int, destinations: tuple[int, ...]) -> _Reading:
        quickest, rows = self._quickest_peers, self.rows
        for destination in destinations:
            if destination not in quickest:
                ways = self.ways_to(destination)
                quickest[destination] = ways[0][2].peer if ways else None
        places = {rows[each]: place for place, each in enumerate(destinations) if each in rows}
        led_to = [each for each in destinations if quickest[each] == neighbour]
        return _Reading(destinations, led_to, np.array([*places.values()], int), np.array([*places], int))

    def _renew_rows(self) -> None:
        """A row that is given up stays empty for a step, which tells a trainer that its state begins anew."""
        now, used_at = self.router.now, self._used_at
        used_at |= dict.fromkeys(self._routed, now)
        if self._has_received:
            used_at[self.router.id], self._has_received = now, False
        oldest = now - _STEPS_IN_USE * self.options.step
        unused = [destination for destination, time in used_at.items() if time < oldest]
        if not unused and len(used_at) == len(self.rows):
            return
        free = iter(sorted(set(range(len(used_at))) - set(self.rows.values())))
        rows = {each: self.rows[each] if each in self.rows else next(free) for each in sorted(used_at)}
        length = max(rows.values()) + 1
        arrays = [
            resized(each, (length, *each.shape[1:])) for each in (self._inbox, self._heard_at, self._state)
        ]
        for destination in unused:
            row = rows.pop(destination)
            del used_at[destination]
            self.forget(destination)
            for each in arrays:
                each[row] = 0
        self._inbox, self._heard_at, self._state = arrays
        self._row_since = {each: self._row_since.get(each, now) for each in rows}
        self.rows, self._of_map, self._readings = rows, None, {}

    def _read_map(self) -> np.ndarray:
        ways, unit = np.zeros((*self._heard_at.shape, len(WAY_FEATURES)), np.float32), self.mean_link
        for destination, row in self.rows.items():
            ways[row, :, IN_USE] = 1
            for peer, path in self.ways.by_neighbour(destination).items():
                ways[row, self.port_of[peer], ALLOWED:TRAFFIC] = 1, path.price / unit, path.links
        return ways

    def _read_ports(self) -> list[tuple[float, ...]]:
        unit, size, mean_transmission = self.mean_link, self.size, self.mean_transmission
        return [
            (
                port.peer in self.neighbours.up,
                self.neighbours.link_time(port.peer, size) / unit,
                port.transmit_time(size) / unit,
                use,
                queue * port.transmit_time(size) / unit,
                port.wait / unit,
                fill(port),
                mean_transmission / unit,
            )
            for port, use, queue in self._means.read()
        ]

    def _tell(self, in_use: list[tuple[int, int]], messages: np.ndarray) -> None:
        """Each neighbour gets one message if the budget allows. Rows that do not fit in it wait for their turn."""
        row_bytes = self.message_bytes + (1 if self.router.network_size <= 128 else 3)
        count = min(len(in_use), max(_LARGEST_MESSAGE // row_bytes, 1))
        size = _OVERHEAD_BYTES + count * row_bytes
        by_first: dict[int, tuple[tuple[int, ...], np.ndarray]] = {}
        for number, port in enumerate(self._ports):
            allowance = self.options.budget * port.rate * self.options.step / 8
            self._credits[number] = min(self._credits[number], size) + allowance
            if count and self._credits[number] >= size and port.peer in self.neighbours.up:
                self._credits[number] -= size
                first = self._next_rows[number] % len(in_use)
                self._next_rows[number] = first + count
                if first not in by_first:
                    destinations, rows = zip(*(in_use[first:] + in_use[:first])[:count], strict=True)
                    by_first[first] = destinations, messages.take(rows, axis=0)
                destinations, chosen = by_first[first]
                content = chosen[:, number].tobytes()
                self.router.send(port.peer, named(LearnedBytes, (self.messages_made, destinations, content)))
