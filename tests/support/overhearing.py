"""What control messages take of each link, counted on the wires and not by routerd's own accounts."""

from collections import Counter
from functools import partial

from routerd.router.packet import ControlFrame
from routerd.sim.simulation import Simulation
from tests.support.virtual import plan


def control_shares(**topology):
    """The result, and each link direction's share for the second half of the run."""
    simulation, shares = Simulation(plan(**topology)), Counter()
    clock, end = simulation.clock, simulation.plan.duration

    def overhear(ends, due, arrive, frame):
        if isinstance(frame, ControlFrame) and end / 2 <= clock.now < end:
            rate = simulation.network.routers[ends[0]].ports[ends[1]].rate
            shares[ends] += 8e9 * frame.size / rate / (end / 2)
        clock.at(due, arrive, frame)

    for ends, wire in simulation.network.wires.items():
        wire.post = partial(overhear, ends)
    return simulation.run(), shares
