"""A checked topology in the form that a run needs: routers are numbers, and every default is filled in."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from routerd.algorithms.paths import Graph, components
from routerd.api import Truth
from routerd.errors import InputError, Mistake, unknown
from routerd.files import File
from routerd.router.protocol import Offer
from routerd.router.traffic_class import TrafficClass
from routerd.topology.choices import Choice, Origin
from routerd.topology.flow_table import FlowTable
from routerd.topology.radio_plan import RadioPlan
from routerd.topology.schema import Link, Router, Topology
from routerd.topology.traffic import BEST_EFFORT, Traffic
from routerd.topology.warmup import convergence_time, default_warmup
from routerd.units import SECOND, nanoseconds, packets_a_second

MAX_PAIRS = 1_000_000
_FORWARD_QUEUE = 1000
_USUAL_MTU = 1500
_MEANS_IN_THE_LARGEST = 16  # one exponential size in nine million is larger


@dataclass(frozen=True)
class RouterPlan:
    name: str
    position: tuple[float, float] | None
    forward_limit: tuple[float, int] | None
    forward_own: bool
    scheduler: Choice


@dataclass(frozen=True)
class LinkPlan:
    a: int
    b: int
    rate: float
    delay: float
    queue: int
    loss: float
    cost: float


@dataclass(frozen=True)
class FlowPlan:
    name: str
    traffic: Traffic
    traffic_class: TrafficClass
    rate: float
    """In packets a second, all pairs together."""
    weights: Mapping[int, Mapping[int, float]]

    def rates(self) -> Iterator[tuple[int, dict[int, float]]]:
        """For each source, the packets a second to each destination."""
        scale = self.rate / sum(sum(row.values()) for row in self.weights.values())
        for source, row in self.weights.items():
            yield source, {destination: weight * scale for destination, weight in row.items()}

    def offer(self, duration: float | None) -> Offer:
        traffic, size = self.traffic, self.traffic.size
        stops = (nanoseconds(time) / SECOND for time in (traffic.stop, duration) if time)
        times = nanoseconds(traffic.start) / SECOND, min(stops, default=math.inf)
        return Offer(self.rate, size.mean, size.exponential, self.weights, *times)


class PortableFile(NamedTuple):
    written: str
    path: bytes
    content: bytes


class PortablePlan(NamedTuple):
    """Plain data from which another process, on any machine, makes the same plan."""

    topology: dict[str, Any]
    rates: list[float]
    files: list[PortableFile]
    code: list[tuple[bytes, dict[str, bytes]]]
    """Each folder of plug-ins, with its source files by name."""

    def with_seed(self, seed: int) -> "PortablePlan":
        return self._replace(topology=self.topology | {"seed": seed})


class Plan:
    def __init__(self, topology: Topology, rates: Sequence[float] | None = None) -> None:
        """`rates` are those of another plan of this topology, which spares working out `load` again."""
        self.topology = topology
        self.names = list(topology.routers)
        self.ids = {name: id for id, name in enumerate(self.names)}
        self.routers = [self._router(name, router) for name, router in topology.routers.items()]
        self.links = [self._link(link) for link in topology.links]
        self.radio = RadioPlan(topology, topology.radio) if topology.radio else None
        self.classes = {name: each.delay for name, each in topology.classes.items()}
        self.classes.setdefault(BEST_EFFORT, None)
        self.traffic_classes = {name: TrafficClass(number, name) for number, name in enumerate(self.classes)}
        self.best_effort = self.traffic_classes[BEST_EFFORT]
        self.flow_table = FlowTable(len(topology.traffic), self.names, list(self.traffic_classes.values()))
        self.flows: list[FlowPlan] = []
        for index, (name, traffic) in enumerate(zip(_flow_names(topology), topology.traffic, strict=True)):
            try:
                self.flows.append(self._flow(name, traffic, rates[index] if rates else None))
            except Mistake as mistake:
                raise mistake.below("traffic", index) from None
        self.duration = nanoseconds(topology.duration) if topology.duration else None
        self.warmup = nanoseconds(default_warmup(self) if topology.warmup is None else topology.warmup)

    def id_of(self, router: object) -> int:
        """For a name that the user gave."""
        if str(router) not in self.ids:
            raise InputError(unknown("router", str(router), self.ids))
        return self.ids[str(router)]

    @cached_property
    def convergence(self) -> int:
        """About how long the network needs to find its first routes."""
        return nanoseconds(convergence_time(self))

    @cached_property
    def mtu(self) -> int:
        """The largest data packet that ports are set up for, in bytes."""
        sizes = (traffic.size for traffic in self.topology.traffic)
        largest = (size.mean * (_MEANS_IN_THE_LARGEST if size.exponential else 1) for size in sizes)
        return round(max([_USUAL_MTU, *largest]))

    @property
    def capacity(self) -> float:
        """Bits a second, all links and both directions together, or all radios together."""
        if self.radio:
            return len(self.names) * self.radio.rate
        return 2 * sum(link.rate for link in self.links)

    @cached_property
    def graph(self) -> Graph:
        graph: dict[int, dict[int, float]] = {id: {} for id in range(len(self.names))}
        for link in self.links:
            graph[link.a][link.b] = graph[link.b][link.a] = link.cost
        return graph

    @cached_property
    def truth(self) -> Truth:
        links = {
            ends: (each.rate, each.delay)
            for each in self.links
            for ends in ((each.a, each.b), (each.b, each.a))
        }
        return Truth(self.graph, links, [flow.offer(self.topology.duration) for flow in self.flows])

    @cached_property
    def component_of(self) -> dict[int, int]:
        """For each router, the first router that it is connected with. For radios, at the start."""
        return components(self.graph, self.radio.at(0).neighbours if self.radio else self.graph.__getitem__)

    @cached_property
    def files(self) -> list[File]:
        """The files that the topology names: plug-ins, their options' files, and a trace."""
        found: dict[str, File] = {}
        self.topology.written(lambda file: found.setdefault(file.written, file).written)
        return list(found.values())

    def portable(self) -> PortablePlan:
        for name in (choice.name for choice in self.topology.choices() if choice.in_memory):
            raise InputError(f"to be compared or saved, {name} must be in a file. Pass 'mine.py:{name}'.")
        codes = dict.fromkeys(choice.code for choice in self.topology.choices() if choice.code)
        return PortablePlan(
            self.topology.written(),
            [flow.rate for flow in self.flows],
            [PortableFile(file.written, os.fsencode(file.path), file.content) for file in self.files],
            [(os.fsencode(code.folder), dict(code.sources)) for code in codes],
        )

    @classmethod
    def from_portable(cls, portable: PortablePlan) -> "Plan":
        topology, rates, files, code = portable
        origin = Origin(
            Path(), {name: File(name, Path(os.fsdecode(path)), content) for name, path, content in files}
        )
        for folder, sources in code:
            origin.code_in(Path(os.fsdecode(folder))).sources.update(sources)
        return cls(Topology.model_validate(topology, context=origin), rates)

    def _router(self, name: str, router: Router) -> RouterPlan:
        defaults = self.topology.defaults.router
        rate = router.forward_rate or defaults.forward_rate
        queue = next(
            n for n in (router.forward_queue, defaults.forward_queue, _FORWARD_QUEUE) if n is not None
        )
        scheduler = router.scheduler or defaults.scheduler or self.topology.scheduler
        own = next(each for each in (router.forward_own, defaults.forward_own, True) if each is not None)
        return RouterPlan(name, router.position, (rate, queue) if rate else None, own, scheduler)

    def _link(self, link: Link) -> LinkPlan:
        values = {
            field: default if getattr(link, field) is None else getattr(link, field)
            for field, default in self.topology.defaults.link
        }
        if values["cost"].is_integer():
            values["cost"] = int(values["cost"])  # one byte in an LSA, not nine
        return LinkPlan(self.ids[link.between[0]], self.ids[link.between[1]], **values)

    def _flow(self, name: str, traffic: Traffic, rate: float | None) -> FlowPlan:
        weights = self._weights(traffic)
        if rate is None and traffic.load is not None:
            from routerd.algorithms.capacity import TooLarge, greatest_flow  # scipy is slow to import

            try:
                bits = greatest_flow([(link.a, link.b, link.rate) for link in self.links], weights)
            except TooLarge as error:
                raise Mistake(f"{error}. Give a total rate instead, like rate: 1000pps.", "load") from None
            # Rounding hides the solver's last digits, which differ between its versions.
            rate = float(f"{traffic.load * bits / (8 * traffic.size.mean):.7g}")
        elif rate is None:
            rate = packets_a_second(traffic.rate or "0", traffic.size.mean)
        flow = FlowPlan(name, traffic, self.traffic_classes[traffic.traffic_class], rate, weights)
        if traffic.slot and max(max(row.values()) for _, row in flow.rates()) * traffic.slot > 1 + 1e-9:
            raise Mistake(
                "the rate is more than one packet in a slot. Lower it, or shorten the slot.", "slot"
            )
        return flow

    def _weights(self, traffic: Traffic) -> dict[int, dict[int, float]]:
        ids = self.ids
        if traffic.source and traffic.to:
            return {ids[traffic.source]: {ids[traffic.to]: 1.0}}
        among = set(ids.values()) if traffic.among is None else {ids[name] for name in traffic.among}
        if traffic.matrix != "uniform":
            listed = traffic.matrix or {}
            rows = {ids[a]: {ids[b]: weight for b, weight in row.items()} for a, row in listed.items()}
        elif len(among) * (len(among) - 1) > MAX_PAIRS:
            raise Mistake(f"over the limit of {MAX_PAIRS:,} pairs. Name fewer routers with among.", "matrix")
        else:
            rows = dict.fromkeys(among, dict.fromkeys(among, 1.0))
        part = dict.fromkeys(among, 0) if self.radio else self.component_of  # any two radios may meet
        weights = {
            a: {
                b: w for b, w in sorted(rows[a].items()) if w and a != b and b in among and part[a] == part[b]
            }
            for a in sorted(among & rows.keys())
        }
        if not any(weights.values()):
            raise Mistake("no two routers of this matrix are connected. Check among and the links.", "matrix")
        return {source: row for source, row in weights.items() if row}


def _flow_names(topology: Topology) -> Iterator[str]:
    taken = {traffic.name for traffic in topology.traffic}
    copies: dict[str, int] = {}
    for traffic in topology.traffic:
        name = stem = traffic.name or (f"{traffic.source}->{traffic.to}" if traffic.to else "matrix")
        while not traffic.name and name in taken:
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}#{copies[stem]}"
        taken.add(name)
        yield name
