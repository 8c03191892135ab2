"""`controller`: one agent, in one router, sets the costs of all links, and the routers forward by ECMP.

Reports travel to it hop by hop, and its costs are flooded. So it sees an old network, and routers that are cut off
from it keep the costs that they have. Like a real controller, it is configured with the list of all links.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from routerd.algorithms.paths import Graph
from routerd.api import (
    BadMessage,
    Context,
    Microseconds,
    Packet,
    Reference,
    RouterId,
    Settings,
    Share,
    Truth,
    microseconds,
)
from routerd.protocols.agents.base import AgentOptions, AgentProtocol
from routerd.protocols.agents.spaces import Arrays, Space, Spaces
from routerd.protocols.linkstate.maps import Map
from routerd.protocols.linkstate.spf import Ecmp, SplitOptions
from routerd.protocols.parts.trail import Trail, trail_of, unvisited
from routerd.protocols.policy.meters import USUAL_SIZE, PortMeans
from routerd.protocols.policy.observation import HIGHEST, LINKS_IN_A_UNIT, fill
from routerd.protocols.policy.ways import Ways
from routerd.support.errors import unknown

LINK_FEATURES = ("exists", "rate", "link", "up", "use", "mean_wait", "fill")
"""An observation has these and the cost."""
_LINK, _USE, _COST = LINK_FEATURES.index("link"), LINK_FEATURES.index("use"), len(LINK_FEATURES)

_MESSAGE_BYTES, _PORT_BYTES = 36, 12
_MOST_DIRECTIONS = 30_000  # their costs fit in one message
_STEPS_BETWEEN_REPEATS = 10
_PACE = 0.2

Byte = Annotated[int, Field(ge=0, le=255)]


def costs_for(action: ArrayLike, max_cost: int) -> list[int]:
    """From -1 to 1, evenly onto whole numbers, so that paths can tie."""
    levels = (np.asarray(action, float).clip(-1, 1) + 1) / 2
    costs: list[int] = np.rint(1 + levels * (max_cost - 1)).astype(int).tolist()
    return costs


def action_for(costs: ArrayLike, max_cost: int) -> np.ndarray:
    return np.asarray(2 * (np.asarray(costs) - 1) / max(max_cost - 1, 1) - 1, np.float32)


class GivenCosts(Ecmp):
    """ECMP by costs that come from elsewhere. Hellos and LSAs still say which links are up."""

    Options: ClassVar[type[Settings]] = SplitOptions
    costs: Graph | None = None

    def __init__(self, router: Context, options: SplitOptions) -> None:
        super().__init__(router, options)
        self.flooded = self.map
        """With the file's costs."""
        self._is_whole: bool | None = None

    def on_map(self) -> None:
        self.flooded = self.map
        self._is_whole = None
        self.on_costs()

    def on_costs(self) -> None:
        if (costs := self.costs) is not None:
            links = self.flooded.links
            if self._is_whole is None:
                self._is_whole = all(len(links.get(a, ())) == len(row) for a, row in costs.items())
            graph = costs if self._is_whole else {a: {b: costs[a][b] for b in links[a]} for a in links}
            self.map = Map(self.router.id, self.flooded.advert_set.with_costs(graph))


class ControllerOptions(AgentOptions, SplitOptions):
    name_keys = ("at",)

    at: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    """The router in which the agent runs. By default it is the first that is no host."""
    max_cost: Annotated[int, Field(ge=1, le=255)] = 20
    """An action gives each link a cost from 1 to this."""
    budget: Annotated[Share, Field(gt=0)] = 0.05
    """Reports and costs come less often than steps if they could take more than this of the slowest link."""


class PortReport(NamedTuple):
    rate: Annotated[int, Field(ge=1, le=10**13)]
    use: Byte
    mean_wait: Microseconds
    fill: Byte


class Telemetry(NamedTuple):
    origin: RouterId
    hops_left: Byte
    ports: tuple[PortReport, ...]


class Weights(NamedTuple):
    version: Annotated[int, Field(ge=0)]
    costs: bytes


class Controller(AgentProtocol, GivenCosts, Reference):
    """One agent sets the costs for ECMP. Its reports and costs travel as messages, so it sees an old network."""

    Options = ControllerOptions
    options: ControllerOptions
    header_shape = Trail

    def __init__(self, router: Context, options: ControllerOptions) -> None:
        super().__init__(router, options)
        self._reports: dict[int, tuple[float, tuple[PortReport, ...]]] = {}
        """By router: when its last one came, and what it said."""
        self._weights = Weights(0, b"")
        self._means = PortMeans(router)
        router.listen(Telemetry, self._on_telemetry)
        router.listen(Weights, self._on_weights)

    def reveal(self, truth: Truth) -> None:
        self._truth, options = truth, self.options
        self._directions = truth.now.ends if truth.now else list(truth.links)
        self.axes["links"] = len(self._directions)
        forwarding = (name for id, name in enumerate(truth.names) if id not in truth.hosts)
        name = options.at or next(forwarding, truth.names[0])
        self._seat = truth.names.index(name) if name in truth.names else -1
        self._size = max((offer.size for offer in truth.traffic), default=USUAL_SIZE)
        byte_time = 8 / (options.budget * min((rate for rate, _ in truth.links.values()), default=1))
        all_reports = _MESSAGE_BYTES * len(truth.names) + _PORT_BYTES * len(self._directions)
        self._steps_between_weights = byte_time * (_MESSAGE_BYTES + len(self._directions)) / options.step
        if self.router.id != self._seat:
            self.router.every(max(options.step, byte_time * all_reports), self._report)

    def check_start(self) -> None:
        if self._seat < 0:
            raise ValueError(f"at: {unknown('router', str(self.options.at), self._truth.names)}")
        if len(self._directions) > _MOST_DIRECTIONS:
            raise ValueError(f"it can set the costs of up to {_MOST_DIRECTIONS // 2:,} links.")
        super().check_start()

    def _decides_by_model(self) -> bool:
        return self.options.model is not None and self.router.id == self._seat

    def spaces(self) -> tuple[Spaces, Spaces]:
        return {"observation": Space(("links", _COST + 1), 0, HIGHEST)}, {"action": Space(("links",), -1, 1)}

    def observe(self) -> dict[str, ArrayLike] | None:
        if self.router.id != self._seat or not self._truth.links:
            return None
        self._reports[self._seat] = self.router.now, self._read_ports()
        links, in_reach, bits = self.flooded.adverts, self.flooded.tree[0], 8 * self._size
        up = {(a, link.peer): link for a in in_reach for link in links.get(a, ())}
        fastest, scale = self._scales
        rows = np.zeros((len(self._directions), _COST + 1))
        rows[:, 0] = 1
        for row, (a, b), port in zip(rows, self._directions, self._port_numbers, strict=True):
            if a in in_reach:
                rate, delay = self._truth.links.get((a, b), (fastest, 0.0))
                if link := up.get((a, b)):
                    rate, delay = link.rate, link.delay / 1e6
                rate, use, wait, full = self._reports[a][1][port] if a in self._reports else (rate, 0, 0, 0)
                is_up, crossing = link is not None and (b, a) in up, (bits / rate + delay) * scale
                row[1:_COST] = rate / fastest, crossing, is_up, use / 255, wait / 1e6 * scale, full / 255
        costs = np.frombuffer(self._weights.costs, np.uint8)
        rows[: len(costs), _COST] = costs / self.options.max_cost
        return {"observation": rows}

    def ages(self) -> list[float]:
        """For each direction: the seconds since the last report on it came."""
        return [self.router.now - self._reports.get(a, (0.0,))[0] for a, _ in self._directions]

    def decide(self, observation: Arrays) -> Mapping[str, ArrayLike]:
        """Without a model, a cost follows the link's idle time, and up to triples as its use passes one half."""
        if self.options.model:
            return super().decide(observation)
        rows, most = observation["observation"], self.options.max_cost
        aims = (
            most
            / 3
            * rows[:, _LINK]
            / rows[:, _LINK].max(initial=1e-9)
            * np.clip(4 * rows[:, _USE] - 1, 1, 3)
        )
        now = np.where(rows[:, _COST] > 0, most * rows[:, _COST], aims)
        return {"action": action_for(now + _PACE * (aims - now), most)}

    def act(self, action: Arrays) -> None:
        # The run's time makes a version that goes on growing across a crash.
        version, last = int(self.run_time / self.options.step + 0.5), self._weights
        costs = bytes(costs_for(action["action"], self.options.max_cost))
        steps = max(self._steps_between_weights, _STEPS_BETWEEN_REPEATS if costs == last.costs else 1)
        if version - last.version >= steps or not last.costs:
            self._on_weights(self.router.id, Weights(version, costs))

    def route(self, packet: Packet, previous: int | None) -> int | None:
        """While new costs spread, routers disagree. The header keeps a packet from going back."""
        destination = packet.destination
        behind, visited = trail_of(packet.source, previous, packet.header)
        hops = unvisited(self._map.hops_to(destination), visited)
        if not hops and previous is not None:
            peers = list(self.router.ports)
            ways = Ways(self.map.graph, self.router.id, peers, self.router.network_size, visited)
            hops = tuple(peers[port] for port in ways.allowed(destination, visited)[:1])
        if not hops:
            return None
        hop = self.forwarding_table.choose(packet, hops)
        if behind:
            packet.set_header(None if hop == destination else behind)
        return hop

    def on_neighbour(self, neighbour: int, up: bool) -> None:
        super().on_neighbour(neighbour, up)
        if up and self._weights.costs:
            self.router.send(neighbour, self._weights)

    @cached_property
    def _scales(self) -> tuple[float, float]:
        """The fastest rate, and what turns seconds into an observation's unit."""
        links = self._truth.links.values()
        mean_link = sum(8 * self._size / rate + delay for rate, delay in links) / len(links)
        return max(rate for rate, _ in links), 1 / (LINKS_IN_A_UNIT * mean_link)

    @cached_property
    def _peers(self) -> dict[int, list[int]]:
        peers: dict[int, list[int]] = {router: [] for router in range(self.router.network_size)}
        for a, b in sorted(self._directions):
            peers[a].append(b)
        return peers

    @cached_property
    def _port_numbers(self) -> list[int]:
        return [self._peers[a].index(b) for a, b in self._directions]

    def _read_ports(self) -> tuple[PortReport, ...]:
        return tuple(
            PortReport(
                round(port.rate),
                round(255 * use),
                microseconds(queue * port.transmit_time(self._size)),
                round(255 * fill(port)),
            )
            for port, use, queue in self._means.read()
        )

    def _report(self) -> None:
        self._pass_on(Telemetry(self.router.id, min(self.router.network_size, 255), self._read_ports()))

    def _pass_on(self, report: Telemetry) -> None:
        if report.hops_left and self._seat >= 0 and (hops := self.flooded.hops_to(self._seat)):
            self.router.send(hops[0], Telemetry(report.origin, report.hops_left - 1, report.ports))

    def _on_telemetry(self, neighbour: int, report: Telemetry) -> None:
        if self.router.id != self._seat:
            self._pass_on(report)
        elif len(report.ports) == len(self._peers[report.origin]):
            self._reports[report.origin] = self.router.now, report.ports
        else:
            raise BadMessage("it needs a report for each port of its origin")

    def _on_weights(self, neighbour: int, weights: Weights) -> None:
        if len(weights.costs) != len(self._directions) or 0 in weights.costs:
            raise BadMessage(f"it needs a cost from 1 for each of the {len(self._directions)} directions")
        last = self._weights
        if last.costs and weights.version <= last.version:
            return
        self._weights = weights
        for peer in self.neighbours.up:
            if peer != neighbour:
                self.router.send(peer, weights)
        if weights.costs != last.costs:
            costs: dict[int, dict[int, float]] = {router: {} for router in range(self.router.network_size)}
            for (a, b), cost in zip(self._directions, weights.costs, strict=True):
                costs[a][b] = cost
            self.costs = costs
            self.on_costs()
