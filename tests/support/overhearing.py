"""What control messages take of each link, counted on the wires and not by routerd's own accounts."""

from collections import Counter

from routerd import Observer
from routerd.router.packet import ControlFrame
from routerd.sim.simulation import Simulation
from tests.support.virtual import plan


def control_shares(**topology):
    """The result, and each link direction's share for the second half of the run."""
    the_plan, shares = plan(**topology), Counter()
    end = the_plan.duration

    class Overhearing(Observer):
        def transmitted(self, time, router, peer, frame):
            if isinstance(frame, ControlFrame) and end / 2 <= time < end:
                rate = simulation.network.routers[router].ports[peer].rate
                shares[router, peer] += 8e9 * frame.size / rate / (end / 2)

    simulation = Simulation(the_plan, Overhearing())
    result = simulation.run()
    assert bool(shares) == bool(result.control.messages)
    return result, shares
