"""What KOCRA does for each packet: stages 2 and 3 of `kocra`, whose equations the numbers are."""

import math
from typing import Any, NamedTuple

from routerd.algorithms.learning.choice import beyond, exponentials
from routerd.algorithms.paths import Path
from routerd.api import Context, Microseconds, Packet, Port, RouterId, microseconds
from routerd.protocols.linkstate.path_drawing import PathDrawing
from routerd.protocols.parts.budget import ANSWER_SHARE, Budget
from routerd.support.named import fields, named

ROUNDS = 20  # of fading, in each `forget`
_KEPT = math.exp(-1.0 / ROUNDS)
_ROUNDS_UNTIL_FORGOTTEN = 10 * ROUNDS
_PATHS_KEPT = 4096


class Reinforcement(NamedTuple):
    beyond: tuple[RouterId, ...]
    """The routers after the sender, which name the path."""
    delay: Microseconds
    """T in (1): the sender's queue plus its estimate for those routers."""
    queue: Microseconds


_ARRIVED = Reinforcement((), 0, 0)


class Estimate:
    """For a remaining path. It leaves out the wait in this router, which is read afresh for each packet."""

    __slots__ = ("ahead", "delay", "idle", "next_queue", "port", "silent_rounds", "size")

    def __init__(
        self, port: Port, ahead: Path, idle: float, size: int, delay: float, next_queue: float = 0.0
    ) -> None:
        self.idle, self.size, self.delay, self.next_queue = idle, size, delay, next_queue
        self.port, self.ahead, self.silent_rounds = port, ahead, 0


class PathDelays(PathDrawing):
    def __init__(self, router: Context, options: Any) -> None:
        super().__init__(router, options)
        self._estimates: dict[Path, Estimate] = {}
        self._by_path: dict[Path, Estimate] = {}
        self._by_answer: dict[int, dict[Path, Estimate]] = {peer: {} for peer in router.ports}
        """The same, by a whole path through here, and by a neighbour and the rest. These keys need no slicing."""
        self._ports = router.ports
        self._rate = options.learning_rate
        self._frozen = not options.learn
        self._error = 0.0
        self._answers = Budget(router, self.neighbours, ANSWER_SHARE)
        router.listen(Reinforcement, self._learn)

    def draw(self, packet: Packet, ahead: Path) -> int | None:
        next_hop = PathDrawing.draw(self, packet, ahead)
        if next_hop is not None and not self._frozen:
            self._in_use(self.remaining(packet), packet.size)
        return next_hop

    def on_arrival(self, packet: Packet, previous: int) -> None:
        if self._frozen:
            return
        estimate = self._along(header := packet.header)
        if not (ahead := beyond(header, self._id) if estimate is None else estimate.ahead):
            self._answers.send(previous, _ARRIVED)
        elif ahead[0] in self.neighbours.up:
            if estimate is None:
                estimate = self._in_use(ahead, packet.size)
            else:
                estimate.size = packet.size
            queue = self.router.forward_wait + estimate.port.wait
            delay = queue + estimate.delay
            self._answers.send(
                previous, named(Reinforcement, (ahead, microseconds(delay), microseconds(queue)))
            )

    def _learn(self, neighbour: int, signal: Reinforcement) -> None:
        known, (onward, delay, queue) = self._by_answer[neighbour], fields(signal)
        estimate = known.get(onward)
        if estimate is None and (estimate := self._estimates.get((neighbour, *onward))) is not None:
            known[onward] = estimate
        if estimate is not None and not self._frozen:
            error = self.neighbours.link_time(neighbour, estimate.size) + delay / 1e6 - estimate.delay
            estimate.delay += self._rate * error  # (2)
            estimate.next_queue += self._rate * (queue / 1e6 - estimate.next_queue)
            estimate.silent_rounds = 0
            self._error += (abs(error) - self._error) / 64.0

    def weights(self, paths: list[Path], size: int) -> list[float]:
        options = self.options
        if options.rule == "fixed":
            delays = [self._outlook(path, size)[0] for path in paths]
            best = delays.index(min(delays))
            other = (1 - options.p_max) / max(len(paths) - 1, 1)
            return [options.p_max if index == best else other for index in range(len(paths))]
        alpha, beta, scores = options.alpha, options.beta, []
        for path in paths:
            delay, queue = self._outlook(path, size)
            scores.append(-alpha * math.log(delay) - beta * math.log(queue))  # (4) as a product
        return exponentials(scores)

    def _outlook(self, path: Path, size: int) -> tuple[float, float]:
        """D and T of (4). Both include one transmission, so that neither is ever zero."""
        estimate = self._along(path)
        port = self._ports[path[1]] if estimate is None else estimate.port
        wait, rate = port.wait, port.rate
        if estimate is not None:
            return wait + estimate.delay, estimate.next_queue + 8 * size / rate
        idle = self._idle_delay(path[1:], size)
        return wait + idle, 8 * size / rate

    def describe(self, path: Path) -> dict[str, float]:
        delay, queue = self._outlook(path, self.last_size)
        values: dict[str, float] = super().describe(path)  # type: ignore[misc]
        return values | {"delay_ms": 1e3 * delay, "queue_ms": 1e3 * queue}

    def _along(self, path: Path) -> Estimate | None:
        estimate = self._by_path.get(path)
        if estimate is None and (estimate := self._estimates.get(beyond(path, self._id))) is not None:
            if len(self._by_path) >= _PATHS_KEPT:
                self._by_path.clear()
            self._by_path[path] = estimate
        return estimate

    def _fade(self) -> None:
        """Otherwise a path that was once congested would never be drawn again, and never be relearned."""
        for estimate in list(self._estimates.values()):
            if estimate.silent_rounds:
                estimate.delay = estimate.idle + _KEPT * (estimate.delay - estimate.idle)
                estimate.next_queue *= _KEPT
            estimate.silent_rounds += 1
            if estimate.silent_rounds > _ROUNDS_UNTIL_FORGOTTEN:
                self._forget(estimate.ahead)

    def _forget(self, ahead: Path) -> None:
        del self._estimates[ahead]
        self._by_answer[ahead[0]].pop(ahead[1:], None)
        self._by_path.clear()

    def _in_use(self, ahead: Path, size: int) -> Estimate:
        estimate = self._estimates.get(ahead)
        if estimate is None:
            idle = self._idle_delay(ahead, size)
            estimate = self._estimates[ahead] = Estimate(self._ports[ahead[0]], ahead, idle, size, idle)
        estimate.size = size
        return estimate

    def _idle_delay(self, ahead: Path, size: int) -> float:
        known, onward = self.map.links, 0.0
        for place in range(1, len(ahead)):
            if (links := known.get(ahead[place - 1])) and (link := links.get(ahead[place])):
                _, _, rate, delay = fields(link)
                onward += 8 * size / rate + delay / 1e6
        return self.neighbours.link_time(ahead[0], size) + onward
