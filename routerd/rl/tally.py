"""What became of the packets in a step, and the default reward for it."""

from dataclasses import dataclass, field

from routerd.rl.charging import Charging
from routerd.router.packet import Packet
from routerd.sim.simulation import Simulation
from routerd.support.units import SECOND, nanoseconds
from routerd.topology.plan.links import LinkPlan
from routerd.topology.plan.plan import Plan
from routerd.topology.schema.link_settings import ByteLimit

_FULL_QUEUES_IN_A_DROP = 10


def usual_size(plan: Plan) -> float:
    return max(flow.traffic.size.mean for flow in plan.flows)


def mean_link_time(plan: Plan) -> float:
    """The unit of rewards, so that they are alike on fast and slow networks."""
    bits, links = 8 * usual_size(plan), plan.directions.values()
    if plan.radio:
        return bits / plan.radio.rate
    return sum(bits / link.rate + link.delay for link in links) / len(links)


def queue_bytes(link: LinkPlan, size: float) -> float:
    return link.queue.size if isinstance(link.queue, ByteLimit) else link.queue * size


def drop_charge(plan: Plan) -> float:
    """In seconds. No delivered packet is charged more, so a drop never pays."""
    size = usual_size(plan)
    if plan.radio:
        return _FULL_QUEUES_IN_A_DROP * (plan.radio.queue + 1) * mean_link_time(plan)
    crossings = (
        8 * (queue_bytes(each, size) + size) / each.rate + each.delay for each in plan.directions.values()
    )
    return _FULL_QUEUES_IN_A_DROP * max(crossings)


@dataclass(slots=True)
class Tally:
    """What a reward function gets after each step."""

    sent: int = 0
    delivered: list[Packet] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)
    """Of the delivered packets, in seconds."""
    dropped: list[Packet] = field(default_factory=list)
    stranded: int = 0
    """In the last step: the packets that never ended."""
    unsent: float = 0.0
    """The packets by which TCP connections that never end fell short of their sources' link rates."""
    utilisation: list[float] = field(default_factory=list)
    """Of each link direction, from 0 to 1."""
    reward: float = 0.0
    """The default."""


class Ledger(Charging):
    _tally: Tally

    def __init__(self, simulation: Simulation, lists_deliveries: bool) -> None:
        """Only a reward function needs the lists, and they would make a run a tenth slower."""
        plan = simulation.plan
        self._unit, self._drop_charge = mean_link_time(plan) * SECOND, nanoseconds(drop_charge(plan))
        self._converged_at = 0 if plan.starts_converged else plan.convergence
        self._lists_deliveries = lists_deliveries
        self._endless = {
            n: flow for n, flow in enumerate(plan.flows) if flow.is_endless and flow.acknowledges is None
        }
        self._clock, self._end = simulation.clock, (plan.duration or 0) / SECOND
        self._taken_at = self._unsent = self._of_endless = 0.0
        self._tally = Tally()
        self._steps_with_traffic = self._sent = self._sent_before = self._ended = self._charge = 0
        simulation.network.endpoints.observe(self)

    def take(self, utilisation: list[float], is_last: bool) -> Tally:
        tally, self._tally = self._tally, Tally()
        tally.sent, tally.utilisation = self._sent - self._sent_before, utilisation
        tally.stranded = self._sent - self._ended if is_last else 0
        tally.unsent = self._shortfall()
        charge = self._charge + self._drop_charge * (len(tally.dropped) + tally.stranded + tally.unsent)
        self._sent_before, self._charge = self._sent, 0
        self._steps_with_traffic += tally.sent + tally.unsent > 0
        # Not by the packets that ended: a late one would then weigh more than one that was dropped early.
        usually_sent = (self._sent + self._unsent) / max(self._steps_with_traffic, 1)
        tally.reward = -charge / self._unit / max(tally.sent + tally.unsent, usually_sent, 1)
        return tally

    def _shortfall(self) -> float:
        """A drop makes TCP send less. Were that free, dropping would pay."""
        since, now = self._taken_at, min(self._clock.now / SECOND, self._end)
        spans = ((flow.rate, *flow.span) for flow in self._endless.values())
        could_send = sum(rate * max(min(stop, now) - max(start, since), 0) for rate, start, stop in spans)
        shortfall = max(could_send - self._of_endless, 0)
        self._taken_at, self._of_endless, self._unsent = now, 0.0, self._unsent + shortfall
        return shortfall
