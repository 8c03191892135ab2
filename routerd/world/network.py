"""The routers of one worker with their wires, sources and faults. In virtual time, one holds them all."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from random import Random
from typing import TYPE_CHECKING, cast

from routerd.router.context import Context
from routerd.router.forwarding import Intercept, Router, Setup
from routerd.router.interfaces.observer import Observer
from routerd.router.interfaces.protocol import DefaultRoute, Protocol, Reference, Truth
from routerd.router.local_drops import tell_of_drops
from routerd.router.packet import Drop, Packet
from routerd.router.port import Port
from routerd.router.radio import RADIO, RadioPort, RadioRouter
from routerd.router.timers import RouterFailure, Timers
from routerd.support.event_queue import EventQueue
from routerd.support.streams import stream
from routerd.support.units import SECOND, nanoseconds
from routerd.topology.plan.flow_numbers import FlowKind
from routerd.topology.plan.links import LinkPlan
from routerd.topology.plan.movement import Movement
from routerd.topology.plan.plan import Plan
from routerd.topology.schema.link_settings import ByteLimit
from routerd.world.endpoints import Endpoints
from routerd.world.faults import Faults, Key, Occurrence
from routerd.world.impairments import Impairments
from routerd.world.ingress import Ingress
from routerd.world.learning import Learning
from routerd.world.packet_counter import PacketCounter
from routerd.world.port_meter import PortMeter, queues_by_class, take_all
from routerd.world.radio.air import Air, LocalRadios
from routerd.world.radio.medium import Medium
from routerd.world.report import FalseAlarm, PortRows, Report, Transfer
from routerd.world.tcp.endpoint import Tcp
from routerd.world.traffic.sources import Source, sources
from routerd.world.wire import Delays, MovingWire, Transport, Wire, under_way

if TYPE_CHECKING:
    from routerd.protocols.linkstate.base import LinkStateProtocol

_ROUTERS_IN_A_TURN, _BETWEEN_TURNS = 100, SECOND // 500


class Network:
    def __init__(
        self,
        plan: Plan,
        clock: EventQueue,
        local: Collection[int],
        on_report: Callable[[Report], object],
        transport: Transport | None = None,
        on_crash: Callable[[Router], object] = lambda router: None,
        on_occurrence: Callable[[Occurrence], object] = lambda occurrence: None,
        real_time: Callable[[], int] | None = None,
        observer: Observer | None = None,
        make_air: Callable[["Network"], Air] | None = None,
        busy_until: Callable[[], int] = lambda: 0,
    ) -> None:
        """Without `make_air`, the medium of a radio network is here too."""
        self.plan = plan
        self.clock = clock
        self.routers: dict[int, Router] = {}
        """Those that have not crashed."""
        self.wires: dict[tuple[int, int], Wire] = {}
        self._local = local
        self._is_live = real_time is not None
        self._on_report = on_report
        self._on_crash = on_crash
        self._meters: dict[tuple[int, int], PortMeter] = {}
        self._sources: list[Source] = []
        self._false_alarms: list[FalseAlarm] = []
        self._started = False
        self._extra_rates: dict[tuple[int, int], float] = {}
        self._extra_capacity = 0.0
        """The bits that links can carry beyond the file's rates, from the last report until `_extra_until`."""
        self._extra_until = 0
        self.crashes = 0
        """With the vehicles that have left the road."""
        self._off_road: set[int] = set()
        self.report_period = SECOND
        """It divides a second, and may change during the run. The end of each row has a report too."""
        self.on_early_ports: Callable[[PortRows], object] | None = None
        """If set, ports are read in turns just before each periodic report, and this gets their part of it.

        The reports at the warm-up and at the end stay exact.
        """
        self.after_change: Callable[[Key], object] | None = None
        """If set, it is told of each field that an event sets or restores."""
        self.faults = Faults(plan, clock, self._before_change, self._on_change, on_occurrence)
        self._switches: Counter[str] = Counter()
        if motion := self.faults.motion:
            motion.on_change = self._on_motion
            self._delays = Delays(motion.now.delays.data)
        self.counter = PacketCounter(clock, plan.warmup, self.faults.blame, real_time, busy_until)
        self.endpoints = Endpoints(plan.flow_table, clock, self.counter, observer)
        self.ingress = Ingress(self.routers, self.endpoints, self._state_of)
        self.inject = self.ingress.inject
        self._tcp: Tcp | None = None
        if any(flow.over_tcp for flow in plan.flows):
            self._tcp = Tcp(plan, clock, self.counter, self.ingress, real_time)
            self.endpoints.attach(FlowKind.TCP, self._tcp)
        self.learning = Learning(plan, clock, self.routers)
        self._observer = observer
        self._intercepts: dict[int, Intercept] = {}
        self.air: Air | None = None
        if plan.radio:
            self.radios = LocalRadios(self.routers, self.faults, self.endpoints)
            self.air = make_air(self) if make_air else Medium(plan, clock, self.radios, self.endpoints)
            self._meters = {(id, RADIO): PortMeter(is_radio=True) for id in local}
        for a, b in plan.directions:
            if a in local or b in local:
                self._lay_wire((a, b), transport)

    def start(self) -> None:
        self._begin()
        for id in self._local:
            if id not in self._off_road:
                self.boot(id)

    def take_over(self, since: int) -> None:
        """Stand in for a worker that died. Its routers stay away until a fault or repair brings them up."""
        self.clock.run_before(since)
        self.counter.start = since
        self._extra_capacity, self._extra_until = 0.0, since
        self._cut_log(None)
        self._begin()

    def stop(self, time: int) -> None:
        """Sources and faults end here, and the network drains."""
        self.faults.stop(time)
        self.learning.stop(time)
        for source in self._sources:
            source.stop(time)
        if self._tcp:
            self._tcp.stop(time)
        self.clock.at(max(time, self.clock.now), self.report, None)

    def report(self, _: object = None, ports_were_read: bool = False) -> None:
        now = self.clock.now
        ports = [] if ports_were_read else take_all(self._meters, now)
        # Not `_replace`: each call leaves CPython a spare tuple, and a live worker would grow for minutes.
        parts = self.counter.take(ports)._asdict()
        parts["tcp"] = self._tcp.take() if self._tcp else None
        if self.air:
            parts["air"] = self.air.take_counts()
        if self.plan.resolution.ends_row(now) and len(self.plan.classes) > 1:
            parts["queues_by_class"] = queues_by_class(self._meters, len(self.plan.classes))
        self._add_extra_capacity()
        parts["extra_capacity"], self._extra_capacity = self._extra_capacity, 0.0
        parts["false_alarms"], self._false_alarms = tuple(self._false_alarms), []
        parts |= self._switches
        self._switches.clear()
        self._on_report(Report(**parts))

    def _add_extra_capacity(self) -> None:
        self._extra_capacity += (
            sum(self._extra_rates.values()) * (self.clock.now - self._extra_until) / SECOND
        )
        self._extra_until = self.clock.now

    def in_flight(self) -> list[tuple[int, bool, int]]:
        """Flow, whether sent after the warm-up, and how many packets were found in routers and on wires."""
        in_routers = (packet for router in self.routers.values() for packet in router.packets())
        packets, kind = (
            [*self._under_way(only_moving=False), *in_routers, *self.endpoints.waiting()],
            self.plan.flow_table.kind,
        )
        found = Counter((each.inner_flow, each.inner_born >= self.plan.warmup) for each in packets)
        return [(*key, number) for key, number in found.items() if kind(key[0]) != FlowKind.PROBE]

    def has_moving_packets(self) -> bool:
        """Whether any is on a wire, or waits for a turn that is sure to come."""
        running = (router for id, router in self.routers.items() if self.faults.router_state(id) == "up")
        return bool(self._under_way(only_moving=True)) or any(
            each.pacer and each.pacer.waiting for each in running
        )

    def abandon_arrivals(self) -> None:
        """The process of this worker's only router is about to die, and nothing more happens in it."""
        (id,) = self._local
        for wire, frame in under_way(self.clock):
            self.endpoints.dropped(id, frame, Drop.ROUTER_DOWN, link=(wire.source, wire.target))
        for packet in self.air.packets(only_moving=False) if self.air else ():
            self.endpoints.dropped(id, packet, Drop.ROUTER_DOWN)
        self.clock.clear()

    def reopen(self, connection: int, transfer: Transfer) -> None:
        assert self._tcp
        self._tcp.reopen(connection, transfer)

    def set_cost(self, a: int, b: int, cost: float) -> None:
        """As an operator would, for one direction. It is no event, and outlasts a crash."""
        self.faults.replace_cost(a, b, cost)
        if router := self.routers.get(a):
            router.set_cost(b, self.faults.direction(a, b).cost)

    def intercept(self, intercepts: dict[int, Intercept]) -> None:
        """For these routers, also after a restart, and for no others."""
        if intercepts != self._intercepts:
            self._intercepts = intercepts
            for id, router in self.routers.items():
                router.intercept = intercepts.get(id)

    def _under_way(self, only_moving: bool) -> list[Packet]:
        if self.air:
            return self.air.packets(only_moving)
        return [frame for _, frame in under_way(self.clock) if isinstance(frame, Packet)]

    def _lay_wire(self, ends: tuple[int, int], transport: Transport | None) -> None:
        motion = self.faults.motion
        wire = self.wires[ends] = (MovingWire if motion else Wire)(
            *ends, self.clock, self.endpoints, transport
        )
        if motion and isinstance(wire, MovingWire):
            wire.follow(self._delays, motion.places[ends])
        if wire.source in self._local:
            self._meters[ends] = PortMeter(is_radio=False)
        self._refresh(wire)

    def _begin(self) -> None:
        plan, clock = self.plan, self.clock
        self._started = True
        self._sources = list(sources(plan, self._local, clock, self.ingress, self._tcp))
        if plan.duration is not None:
            self.stop(plan.duration)
        if plan.warmup > clock.now:
            clock.at(plan.warmup, self.report, None)
        self._schedule_report()
        for start in {nanoseconds(flow.traffic.start) for flow in plan.flows}:
            if start > clock.now:
                clock.at(start, self._cut_log, None)
        if plan.radio:
            self._follow_vehicles(plan.radio.movement)
        for source in self._sources:
            source.start(clock.now)

    def _follow_vehicles(self, movement: Movement) -> None:
        for time, id, is_on_road in movement.switches():
            if (due := nanoseconds(time)) > self.clock.now:
                self.clock.at(due, self._switch_vehicle, (id, is_on_road))
            elif is_on_road:
                self._off_road.discard(id)
            else:
                self._off_road.add(id)

    def _switch_vehicle(self, switch: tuple[int, bool]) -> None:
        """It is no fault, so it has no event, no process ends, and the router does not count as restarted."""
        id, is_on_road = switch
        (self._off_road.discard if is_on_road else self._off_road.add)(id)
        state = self._state_of(id)
        if self.air:
            self.air.set_state(id, state)
        if not is_on_road:
            self._crash(id)
        elif id in self._local and state != "down":
            self.boot(id, is_new=True)
            self._set_state(id, state)

    def _state_of(self, id: int) -> str:
        return "down" if id in self._off_road else self.faults.router_state(id)

    def _schedule_report(self) -> None:
        period, resolution = self.report_period, self.plan.resolution
        due = (self.clock.now // period + 1) * period
        if resolution.length % SECOND and self.clock.now < resolution.until:
            due = min(due, (resolution.row_at(self.clock.now) + 1) * resolution.length)
        early = due - (len(self._local) // _ROUTERS_IN_A_TURN + 1) * _BETWEEN_TURNS
        hand_on = self.on_early_ports if early > self.clock.now else None
        if hand_on:
            self.clock.at(early, self.in_turns, partial(self._read_ports, hand_on))
        self.clock.at(due, self._report_on_time, bool(hand_on))

    def _read_ports(self, hand_on: Callable[[PortRows], object], routers: list[Router]) -> None:
        ports = ((router.id, peer) for router in routers for peer in router.ports)
        hand_on(take_all({ends: self._meters[ends] for ends in ports}, self.clock.now))

    def _report_on_time(self, ports_were_read: bool) -> None:
        self._schedule_report()
        self.report(None, ports_were_read)
        self.in_turns(_audit)

    def in_turns(self, visit: Callable[[list[Router]], object]) -> None:
        """For all routers that are up, some now and the rest soon. All at once would stall a large live network."""
        ids = list(self.routers)

        def turn(first: int) -> None:
            visit([self.routers[id] for id in ids[first : first + _ROUTERS_IN_A_TURN] if id in self.routers])
            if first + _ROUTERS_IN_A_TURN < len(ids):
                self.clock.at(self.clock.now + _BETWEEN_TURNS, turn, first + _ROUTERS_IN_A_TURN)

        turn(0)

    def boot(self, id: int, is_new: bool = False) -> None:
        plan, timers = self.plan, Timers(id, self.clock)
        spec = plan.routers[id]
        setup = Setup(
            name=spec.name,
            role=spec.role,
            network_size=len(plan.names),
            ttl=plan.topology.ttl,
            mtu=plan.mtu,
            most_links=plan.most_links,
            classes=tuple(plan.traffic_classes.values()),
            delay_targets=tuple(plan.classes.values()),
            forward_limit=spec.forward_limit,
            forward_own=spec.forward_own,
            make_protocol=self._make_protocol,
            make_schedulers=lambda context: spec.scheduler.cls.for_router(context, spec.scheduler.options),
            stream=partial(stream, plan.topology.seed, "router", spec.name, self.clock.now),
            on_declared_dead=partial(self._judge_alarm, id),
            restarted=self.clock.now > 0 and not is_new,
            observer=self._observer,
            hosts=plan.hosts,
            gateways=plan.gateways if vars(plan.topology.protocol.cls).get("routes_to_gateways") else {},
            links_come_and_go=plan.links_come_and_go,
            is_live=self._is_live,
        )
        if self.air and (radio := plan.radio):
            drop = partial(self.endpoints.dropped, id)
            counts = self._meters[id, RADIO].counts
            port = RadioPort(
                radio.rate,
                radio.queue,
                radio.control_first,
                radio.max_wait,
                timers,
                counts,
                self.air.send,
                drop,
            )
            self._admit(RadioRouter(id, setup, port, timers, self.endpoints))
            return
        ports = {}
        for peer in sorted(plan.graph[id]):
            link, wire = self.faults.direction(id, peer), self.wires[id, peer]
            counts, (frames, size) = self._meters[id, peer].counts, self._queue_limit(link)
            drop = partial(self.endpoints.dropped, id, link=(id, peer))
            back = self._reverse_rate(id, peer)
            ports[peer] = Port(peer, link.rate, link.cost, frames, timers, counts, wire, drop, size, back)
            ports[peer].inner_carrier = self.faults.is_there(id, peer)
        self._admit(Router(id, setup, ports, timers, self.endpoints))
        self._refresh_around(id)

    def _judge_alarm(self, id: int, peer: int, silence: float) -> None:
        now, silent_for = self.clock.now, nanoseconds(silence)
        if self.faults.could_hear(id, peer, since=now - silent_for):
            self._false_alarms.append(FalseAlarm(now, silent_for))

    def _admit(self, router: Router) -> None:
        self.routers[router.id] = router
        for peer, port in router.ports.items():
            self._meters[router.id, peer].port = port
        router.intercept = self._intercepts.get(router.id)
        tell_of_drops(router)
        if self._tcp:
            self._tcp.attach(router)
        self.learning.load(router)
        if router.id in router.setup.gateways:
            return
        if self.plan.starts_converged and not router.setup.restarted:
            try:
                cast("LinkStateProtocol", router.protocol).start_converged(self.plan.truth)
            except (Exception, SystemExit) as error:
                raise RouterFailure(router.id) from error

    def _make_protocol(self, context: Context) -> Protocol:
        if context.id in context.gateways:
            return DefaultRoute(context)
        choice = self.plan.topology.protocol
        protocol: Protocol = choice.cls(context, choice.options)
        if isinstance(protocol, Reference):
            protocol.reveal(self._truth)
        return protocol

    @cached_property
    def _truth(self) -> Truth:
        motion = self.faults.motion
        return replace(self.plan.truth, now=motion.now) if motion else self.plan.truth

    def _on_motion(self, changed: Sequence[tuple[int, int]], switched: Sequence[tuple[int, int]]) -> None:
        now = self.clock.now
        if self._started and switched and now == self.plan.warmup:
            self.report()
        self._add_extra_capacity()
        for a, b in switched:
            if a < b and a in self._local and self._started:
                self._switches["link_changes"] += 1
                has_gone = not self.faults.is_there(a, b)
                self._switches["handovers"] += has_gone and not self.plan.hosts.isdisjoint((a, b))
        for a, b in changed:
            self._refresh_link(a, b)
            if self.after_change:
                self.clock.at(now, self.after_change, ("carrier", a, b))

    def _before_change(self, time: int) -> None:
        is_due = time % SECOND == 0 or self.plan.resolution.ends_row(time) or time == self.plan.warmup
        if is_due and self._started and time != self.counter.changed_at:
            self.report()  # what the change drops at once belongs to the time that begins now
        self._add_extra_capacity()
        self._cut_log(None)
        self.counter.changed_at = time

    def _cut_log(self, _: None) -> None:
        if self.counter.log is not None:
            self.counter.log.cut(self.clock.now)

    def _on_change(self, key: Key) -> None:
        field, a, b = key
        if self.after_change:
            self.clock.at(self.clock.now, self.after_change, key)  # behind the other changes of this instant
        if field != "state":
            self._refresh_link(a, b)
            return
        if self.air:
            self.air.set_state(a, self._state_of(a))
        was_running = a in self.routers
        if self._started and a in self._local:
            self._set_state(a, self._state_of(a))
        if was_running or a not in self.routers:  # else its boot has done it
            for peer in self.plan.graph[a]:
                if wire := self.wires.get((peer, a)):
                    self._refresh(wire)

    def _set_state(self, id: int, state: str) -> None:
        if state == "down":
            if router := self._crash(id):
                self._on_crash(router)
            return
        if id not in self.routers:
            self.boot(id)
        if state == "paused":
            self.routers[id].timers.pause()
        else:
            self.routers[id].timers.resume()

    def _crash(self, id: int) -> Router | None:
        """Returns the router, if it was running."""
        if router := self.routers.pop(id, None):
            for peer in router.ports:
                self._meters[id, peer].time_frames()
                self._meters[id, peer].port = None
            router.crash()
            self.endpoints.crash(id)
            self.crashes += 1
        return router

    def _refresh_around(self, id: int) -> None:
        for peer in self.plan.graph[id]:
            self._refresh_link(id, peer)

    def _refresh_link(self, a: int, b: int) -> None:
        if (a, b) in self.wires:
            self._refresh(self.wires[a, b])
            self._refresh(self.wires[b, a])

    def _wire_stream(self, a: int, b: int, purpose: str) -> Random:
        names = self.plan.names
        return stream(self.plan.topology.seed, purpose, names[a], names[b], self.clock.now)

    def _reverse_rate(self, a: int, b: int) -> float | None:
        written = self.plan.directions
        return None if written[a, b].rate == written[b, a].rate else self.faults.direction(b, a).rate

    def _queue_limit(self, link: LinkPlan) -> tuple[int, int | None]:
        """In frames, and in bytes if those are what counts."""
        if isinstance(link.queue, ByteLimit):
            return max(link.queue.size // self.plan.mtu, 1), link.queue.size
        return link.queue, None

    def _refresh(self, wire: Wire) -> None:
        """Make a wire, and the port that feeds it, as the faults say."""
        a, b, faults = wire.source, wire.target, self.faults
        link = faults.direction(a, b)
        wire.delay, is_there = nanoseconds(link.delay), True
        if isinstance(wire, MovingWire):
            wire.is_there = is_there = faults.is_there(a, b)
            wire.follows_timetable = faults.since(("delay", a, b)) is None
        if wire.impairments is None and (link.loss or link.control_loss or link.jitter):
            wire.impairments = Impairments(partial(self._wire_stream, a, b), self.plan.directions[a, b].loss)
        if wire.impairments:
            wire.impairments.set(link, faults.since(("loss", a, b)))
        wire.lead_to(self.routers.get(b))
        if faults.is_cut(a, b):
            wire.blocked, wire.blocked_at = Drop.LINK_DOWN, faults.since(("cut", a, b))
        else:
            wire.blocked_at = faults.down_since(b)
            wire.blocked = None if wire.blocked_at is None else Drop.ROUTER_DOWN
        if a in self._local:
            self._note_rate((a, b), link.rate, is_there)
        if sender := self.routers.get(a):
            sender.ports[b].inner_set_link(link.rate, self._reverse_rate(a, b), *self._queue_limit(link))
            ecn = (None, link.ecn.size) if isinstance(link.ecn, ByteLimit) else (link.ecn, None)
            sender.ports[b].inner_set_ecn(*ecn)
            sender.set_cost(b, link.cost)
            has_carrier = faults.value(("carrier", a, b), True) and faults.value(("carrier", b, a), True)
            sender.set_carrier(b, is_there and has_carrier)

    def _note_rate(self, ends: tuple[int, int], rate: float, is_there: bool) -> None:
        """Before the port gets it."""
        first, meter = self.plan.at_start.get(ends), self._meters[ends]
        if extra := rate * is_there - (first.rate if first else 0):
            self._extra_rates[ends] = extra
        else:
            self._extra_rates.pop(ends, None)
        if meter.port is not None and meter.port.rate != rate:
            meter.time_frames()


def _audit(routers: list[Router]) -> None:
    for router in routers:
        router.audit()
