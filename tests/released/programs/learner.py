from collections import defaultdict
from typing import NamedTuple

from routerd.api import Protocol, Route, RouterId, Seconds, Settings


class Estimate(NamedTuple):  # a message; its fields are checked on arrival
    destination: RouterId
    delay: Seconds


class Learner(Protocol):
    """Sends each packet to the neighbour that has been quickest."""

    class Options(Settings):
        rate: float = 0.5
        explore: float = 0.02

    def __init__(self, router, options):
        super().__init__(router, options)
        self.delays = defaultdict(lambda: dict.fromkeys(router.ports, 0.0))
        router.listen(Estimate, self.learn)

    def route(self, packet, previous):
        delays = self.delays[packet.destination]
        if delays and self.router.random.random() < self.options.explore:
            return self.router.random.choice(list(delays))
        return min(delays, key=delays.get, default=None)

    def on_arrival(self, packet, previous):
        here = packet.destination == self.router.id
        rest = 0.0 if here else min(self.delays[packet.destination].values())
        self.router.send(previous, Estimate(packet.destination, rest))

    def learn(self, neighbour, estimate):
        port, delays = self.router.ports[neighbour], self.delays[estimate.destination]
        sample = port.wait + port.transmit_time(512) + estimate.delay
        delays[neighbour] += self.options.rate * (sample - delays[neighbour])

    def routes(self, destination):
        delays = self.delays.get(destination, {})
        best = min(delays, key=delays.get, default=None)
        return [Route(hop, float(hop == best), {"delay_ms": 1e3 * d}) for hop, d in delays.items()]
