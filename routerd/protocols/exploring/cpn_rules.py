"""What the Cognitive Packet Network does for each packet and message. `cpn` makes a protocol of it."""

from functools import partial
from math import inf
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from routerd.algorithms.learning.random_neural_network import Chooser
from routerd.api import HOLD, Context, Microseconds, Packet, RouterId, microseconds
from routerd.protocols.exploring.trails import (
    LONGEST_TRAIL,
    Step,
    Trail,
    check_outward,
    has_loop,
    most_steps,
    place_before_last,
    place_on_way_back,
    routers_of,
    seconds_of,
    without_loops,
)
from routerd.protocols.parts.budget import ANSWER_SHARE, EXPLORING_SHARE, Budget
from routerd.protocols.parts.delay_learner import DelayLearner
from routerd.support.named import fields, named
from routerd.timing import FAST, spacing, unset_timers

_SHORTEST = 1e-6
_SHORT_DELAY = 0.05
_SEARCHES_WAITED_FOR = 10

Path = Annotated[tuple[RouterId, ...], Field(min_length=2, max_length=LONGEST_TRAIL + 1)]


class SmartPacket(NamedTuple):
    destination: RouterId
    trail: Trail


class SmartAck(NamedTuple):
    destination: RouterId
    trail: Trail


class DumbHeader(NamedTuple):
    path: Path
    elapsed: Microseconds


class DumbAck(NamedTuple):
    path: Path
    delay: Microseconds


class PathProbe(NamedTuple):
    """From a frozen source, to learn whether its saved path works again."""

    path: Path


class Flow:
    """What a source knows of one destination."""

    def __init__(self) -> None:
        self.path: tuple[int, ...] = ()
        self.delay = 0.0
        self.trusted_until = 0.0
        """Infinite while no data awaits an acknowledgement: an idle path does not age."""
        self.searching = False
        self.next_probe = 0.0
        self.held: list[Packet] = []


class _Overheard:
    __slots__ = ("delay", "fresh_until", "path")

    path: tuple[int, ...]
    delay: float
    fresh_until: float


class CpnRules(DelayLearner):
    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)
        self._neurons = {neighbour: index for index, neighbour in enumerate(router.ports)}
        self._choosers: dict[int, Chooser] = {}
        """By destination, with a neuron for each port."""
        self._overheard: dict[int, _Overheard] = {}
        """By destination, the quickest way there that passing smart packets and their answers have shown."""
        self._flows: dict[int, Flow] = {}
        self._loaded: dict[int, tuple[tuple[int, ...], float]] = {}
        """By destination, a path and its delay, until its first link comes up. A frozen source keeps them."""
        self._uniform, self._random_bits = router.random.random, router.random.getrandbits
        self._usual_hops = router.network_size**0.5
        self._most_steps = most_steps(router)
        self._exploring = Budget(router, self.neighbours, EXPLORING_SHARE)
        self._answers = Budget(router, self.neighbours, ANSWER_SHARE)
        router.listen(SmartPacket, self._on_smart_packet)
        router.listen(SmartAck, self._on_smart_ack)
        router.listen(DumbAck, self._on_dumb_ack)
        if self.frozen:
            router.listen(PathProbe, self._on_path_probe)

    def route(self, packet: Packet, previous: int | None) -> int | None:
        if previous is None:
            path, elapsed = self._path_for(packet), 0
            if not path:
                return HOLD
        elif (header := packet.header) is None:
            return None
        else:
            path, elapsed = fields(header)
        place = place_before_last(path, self._id)
        if place < 0 or (next_hop := path[place + 1]) not in self.neighbours.up:
            return None
        self.note_size(packet)
        packet.set_header(named(DumbHeader, (path, microseconds(elapsed / 1e6 + self.hop_time(next_hop)))))
        return next_hop

    def on_arrival(self, packet: Packet, previous: int) -> None:
        if (header := packet.header) is None:
            return
        if packet.destination == self._id:
            self._answers.send(previous, named(DumbAck, header))
        elif wait := self.router.forward_wait:
            packet.set_header(DumbHeader(header.path, microseconds(header.elapsed / 1e6 + wait)))

    def _path_for(self, packet: Packet) -> tuple[int, ...]:
        """With none, the packet is put on the waiting list."""
        destination, now = packet.destination, self.router.now
        if (flow := self._flows.get(destination)) is None:
            flow = self._flows[destination] = Flow()
        if self.frozen and self._keeps_saved_path(destination, flow):
            return flow.path
        if not flow.path and (known := self._overheard.get(destination)) and now < known.fresh_until:
            self._consider(known.path, known.delay)
        if not flow.path:
            flow.held.append(packet)
            self._limit_wait(flow, packet, 0.0)
        elif self._uniform() < self.options.smart:
            self._send_smart(destination, (), ())
        if flow.trusted_until == inf:
            life = self._timer("path_life", len(flow.path) - 1)
            flow.trusted_until = now + life
            self.router.after(life, partial(self._search_if_silent, destination, flow, flow.trusted_until))
        elif now >= flow.trusted_until:
            self._search(destination, flow)
        return flow.path

    def _keeps_saved_path(self, destination: int, flow: Flow) -> bool:
        """While its packets are acknowledged. Else the source searches as usual, and probes the saved path."""
        if destination not in self._loaded:
            return False
        (saved, _), now = self._loaded[destination], self.router.now
        patience = self._timer("path_life", len(saved) - 1)
        if flow.path == saved and now < flow.trusted_until:
            flow.trusted_until = min(flow.trusted_until, now + patience)
            return True
        if now >= flow.next_probe:
            flow.next_probe = now + patience
            self._probe(PathProbe(saved), 1)
        return False

    def _probe(self, probe: PathProbe, place: int) -> None:
        if probe.path[place] in self.neighbours.up:
            self.router.send(probe.path[place], probe)

    def _on_path_probe(self, neighbour: int, probe: PathProbe) -> None:
        path = probe.path
        place = place_on_way_back(path, neighbour, self._id) + 1
        if place + 1 < len(path):
            self._probe(probe, place + 1)
        else:
            self._answers.send(neighbour, DumbAck(path, 0))

    def _timer(self, name: str, hops: float) -> float:
        """A timer that waits for an answer grows by what slow or long links add to a round trip of `hops`."""
        usual: float = getattr(self.options, name)
        most = 0.0
        for peer in self._neurons:
            rate, delay = self.neighbours.rate(peer), self.neighbours.up.get(peer, 0.0)
            slowness = spacing(rate, self.router.mtu, 1) if rate < FAST else 0.0
            most = max(most, slowness + max(delay - _SHORT_DELAY, 0.0))
        return usual + 2 * hops * most if most and name in unset_timers(self.options) else usual

    def _search(self, destination: int, flow: Flow) -> None:
        if flow.searching:
            return
        flow.searching = True
        self._send_smart(destination, (), ())
        retry = self._timer("retry", self._usual_hops)
        self.router.after(retry, partial(self._search_again, destination, flow))

    def _search_if_silent(self, destination: int, flow: Flow, deadline: float) -> None:
        if flow.trusted_until == deadline:
            self._search(destination, flow)

    def _search_again(self, destination: int, flow: Flow) -> None:
        flow.searching = False
        if flow.held:
            self._search(destination, flow)

    def _limit_wait(self, flow: Flow, packet: Packet, waited: float) -> None:
        """The limit may grow meanwhile, as a long link's delay is unknown until its first hellos return."""
        if packet not in flow.held:
            return
        patience = self._timer("path_life", _SEARCHES_WAITED_FOR * self._usual_hops)
        if waited < patience:
            self.router.after(patience - waited, partial(self._limit_wait, flow, packet, patience))
        else:
            flow.held.remove(packet)
            self.router.discard(packet)

    def _send_smart(self, destination: int, trail: tuple[Step, ...], visited: tuple[int, ...]) -> None:
        """`visited` are the routers of the trail."""
        live = self.neighbours.towards(destination)
        if not live or len(trail) >= self._most_steps:
            return
        fresh = [peer for peer in live if peer not in visited]
        onward = fresh or [peer for peer in live if peer != visited[-1]] or list(live)
        if self._uniform() < self.options.explore:
            next_hop = self.router.random.choice(onward)
        elif fresh and destination in self._choosers:
            next_hop = self._most_excited(self._choosers[destination], fresh)
        else:
            known = self._overheard.get(destination)
            way = destination if known is None else known.path[1]
            next_hop = way if way in onward else self.router.random.choice(onward)
        # At the source, the wait for `forward_rate` is over before a path is chosen.
        wait = self.router.forward_wait if trail else 0.0
        step = named(Step, (self._id, microseconds(wait + self.hop_time(next_hop))))
        self._exploring.send(next_hop, named(SmartPacket, (destination, trail + (step,))), True)  # noqa: RUF005

    def _most_excited(self, chooser: Chooser, peers: list[int]) -> int:
        self._shuffle(peers)  # for ties
        best, highest = peers[0], -inf
        for peer in peers:
            if (excitation := chooser.net.excitation(self._neurons[peer])) > highest:
                best, highest = peer, excitation
        return best

    def _shuffle(self, peers: list[int]) -> None:
        """With the draws of `Random.shuffle`, which takes several times as long."""
        for last in range(len(peers) - 1, 0, -1):
            other = last + 1
            bits = int.bit_length(other)
            while other > last:
                other = self._random_bits(bits)
            peers[last], peers[other] = peers[other], peers[last]

    def _overhear(self, way: tuple[int, ...], steps: tuple[Step, ...]) -> None:
        """A way from here without loops, and for each of its hops a step that has timed it."""
        delay, now = 0.0, self.router.now
        fresh_until = now + self._timer("path_life", self._usual_hops)
        for hops in range(1, len(way)):
            router, time = way[hops], fields(steps[hops - 1])[1]
            delay += time / 1e6
            if (known := self._overheard.get(router)) is None:
                known = self._overheard[router] = _Overheard()
                known.path = way[: hops + 1]
            elif not _leads_along(known.path, way, hops):
                if delay >= known.delay and now < known.fresh_until:
                    continue
                known.path = way[: hops + 1]
            known.delay, known.fresh_until = delay, fresh_until
            if (flow := self._flows.get(router)) is not None and not flow.path:
                self._consider(known.path, delay)

    def _on_smart_packet(self, neighbour: int, smart: SmartPacket) -> None:
        destination, trail = fields(smart)
        routers = visited = routers_of(trail)
        check_outward(visited, destination, neighbour)
        direct = trail
        if has_loop(visited):
            direct = without_loops(trail)
            routers = routers_of(direct)
        if self._id not in visited:
            self._overhear((self._id,) + routers[::-1], direct[::-1])  # noqa: RUF005
        if destination == self._id:
            self.router.send(neighbour, named(SmartAck, (destination, direct)))
        else:
            self._send_smart(destination, trail, visited)

    def _on_smart_ack(self, neighbour: int, ack: SmartAck) -> None:
        destination, trail = fields(ack)
        path = routers_of(trail) + (destination,)  # noqa: RUF005
        place = place_on_way_back(path, self._id, neighbour)
        delay = seconds_of(ahead := trail[place:])
        if not self.frozen:
            self._train(destination, neighbour, max(delay, _SHORTEST))
        self._pass_back(ack, path, place, delay)
        self._overhear(path[place:], ahead)

    def _on_dumb_ack(self, neighbour: int, ack: DumbAck) -> None:
        path, delay = fields(ack)
        self._pass_back(ack, path, place_on_way_back(path, self._id, neighbour), delay / 1e6)

    def _train(self, destination: int, neighbour: int, delay: float) -> None:
        if (chooser := self._choosers.get(destination)) is not None:
            self.note_error(delay - 1 / chooser.threshold)
        else:
            chooser = self._choosers[destination] = self._new_chooser()
        chooser.learn(self._neurons[neighbour], 1 / delay)

    def _new_chooser(self) -> Chooser:
        return Chooser(len(self._neurons), self.options.learning_rate, self.options.memory)

    def _pass_back(self, ack: SmartAck | DumbAck, path: tuple[int, ...], place: int, delay: float) -> None:
        if place == 0:
            self._consider(path, delay)
        elif path[place - 1] in self.neighbours.up:
            if type(ack) is DumbAck:
                self._answers.send(path[place - 1], ack)
            else:
                self.router.send(path[place - 1], ack)

    def _consider(self, path: tuple[int, ...], delay: float) -> None:
        flow, now = self._flows.get(path[-1]), self.router.now
        if flow is None or path[1] not in self.neighbours.up:
            return
        saved = self._loaded[path[-1]][0] if self.frozen and path[-1] in self._loaded else None
        is_better = delay < flow.delay and flow.path != saved
        if path in (flow.path, saved) or is_better or now >= flow.trusted_until:
            flow.path, flow.delay = path, delay
            flow.trusted_until = inf
            self.note_favourite(path[-1], path)
            if flow.held:
                held, flow.held = flow.held, []
                for packet in held:
                    self.router.release(packet)


def _leads_along(path: tuple[int, ...], way: tuple[int, ...], hops: int) -> bool:
    """Whether a path is the first so many hops of a way. A slice would take longer."""
    if len(path) != hops + 1:
        return False
    for place in range(1, hops):  # noqa: SIM110
        if path[place] != way[place]:
            return False
    return True
