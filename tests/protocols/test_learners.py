"""The protocols that learn delays without a map."""

from collections import Counter

import networkx as nx
import pytest

from routerd import Observer
from routerd.algorithms.learning.trip_times import TripTimes, squash
from routerd.protocols.exploring.antnet_rules import BackwardAnt, ForwardAnt
from routerd.protocols.exploring.cpn_rules import DumbAck, SmartAck, SmartPacket
from routerd.protocols.exploring.trails import Step, without_loops
from routerd.protocols.qlearning.base import CERTAIN, Outlook, Reinforcement
from routerd.protocols.qlearning.tables import EchoRequest
from routerd.router.packet import Packet
from routerd.sim.simulation import Simulation
from routerd.support.units import SECOND, nanoseconds
from tests.support.virtual import links_of, plan, run, started

FULL_ECHO = {"name": "qrouting", "full_echo": True}
DEGRADES_AT, SETTLING = 10, 7
"""Seconds. The shares are taken from SETTLING seconds after the start, and after the change."""


def two_paths(protocol, seed=1):
    """From 5 to 0: by 1 in 41 ms, or by 2, 3 and 4 in 4 ms. Router 5's own links are alike."""
    return plan(
        protocol=protocol,
        seed=seed,
        duration=f"{2 * DEGRADES_AT}s",
        routers=6,
        links=[[5, 1], {"between": [1, 0], "delay": "40ms"}, [5, 2], [2, 3], [3, 4], [4, 0]],
        traffic=[{"from": 5, "to": 0, "rate": "40pps"}],
        events=[{"at": f"{DEGRADES_AT}s", "link": [3, 4], "delay": "150ms"}],
    )


def shares_of_long_path(the_plan, counts=lambda frame: isinstance(frame, Packet)):
    """Of what reaches router 0, before and after the long path degrades."""
    seen = Counter()

    class Arrivals(Observer):
        def arrived(self, time, router, peer, frame):
            phase, since = divmod(time // SECOND, DEGRADES_AT)
            seen[phase, peer] += router == 0 and since >= SETTLING and counts(frame)

    Simulation(the_plan, Arrivals()).finish()
    return [seen[phase, 4] / max(seen[phase, 1] + seen[phase, 4], 1) for phase in (0, 1)], seen


@pytest.mark.parametrize("protocol", ["qrouting", FULL_ECHO, "cq", "drq", "konrs", "antnet", "cpn"], ids=str)
def test_traffic_moves_to_the_long_fast_path_and_away_when_it_degrades(protocol):
    (before, after), seen = shares_of_long_path(two_paths(protocol))
    assert before > 0.9 and after < 0.1
    assert seen[0, 4] > 80 and seen[1, 1] > 80


@pytest.mark.parametrize(
    "protocol",
    [
        "dv",
        {"name": "qrouting", "learning_rate": 0},
        {"name": "antnet", "learning_rate": 0},
        {"name": "cpn", "smart": "0%"},
    ],
    ids=str,
)
def test_without_learning_traffic_stays_put(protocol):
    (before, after), _ = shares_of_long_path(two_paths(protocol))
    assert after == pytest.approx(before, abs=0.2)


def test_konrs_learns_the_way_beyond_its_own_links_only_by_training():
    def estimate(learning_rate, seconds):
        simulation = started(two_paths({"name": "konrs", "learning_rate": learning_rate}), seconds)
        return simulation.network.routers[5].protocol.routes(0)[0].values["delay_ms"]

    hop = 1 + 512 * 8 / 10_000
    assert estimate(0, 1) == pytest.approx(hop, rel=0.3)
    assert estimate(0.01, 7) == pytest.approx(4 * hop, rel=0.15)


def test_the_neural_networks_of_cpn_steer_its_smart_packets():
    def shares(**options):
        the_plan = two_paths({"name": "cpn", "smart": "100%", **options})
        return shares_of_long_path(the_plan, lambda frame: getattr(frame, "kind", "") == "smart_packet")[0]

    before, after = shares()
    assert before > 0.8 and after < 0.2
    assert shares(learning_rate=0) == pytest.approx([0.5, 0.5], abs=0.2)


def line(protocol, **more):
    """Each hop takes 18 ms: 1000 bytes at 1 Mbps, then 10 ms."""
    return {
        "protocol": protocol,
        "defaults": {"link": {"rate": "1Mbps", "delay": "10ms"}},
        "routers": 4,
        "links": [[0, 1], [1, 2], [2, 3]],
        "traffic": [{"from": 0, "to": 3, "rate": "20pps", "size": "1000B", "pattern": "constant"}],
        **more,
    }


def best_values(simulation, router, destination):
    return simulation.network.routers[router].protocol.routes(destination)[0].values


@pytest.mark.parametrize("protocol", ["qrouting", "cq", "drq", "konrs", "cpn"])
def test_the_learned_delay_is_the_true_one(protocol):
    simulation = started(
        plan(**line(protocol)), 9.02
    )  # between two packets: konrs counts the wait of the moment
    assert best_values(simulation, 0, 3)["delay_ms"] == pytest.approx(54, rel=0.05)


@pytest.mark.parametrize(("protocol", "delay", "confidence"), [("drq", 18, 1), ("cq", 0, 0)])
def test_only_drq_learns_the_way_back(protocol, delay, confidence):
    flow = {"from": 2, "to": 3, "rate": "50pps", "size": "1000B", "pattern": "constant"}
    learned = best_values(started(plan(**line(protocol, traffic=[flow])), 3), 3, 2)
    assert learned == pytest.approx({"delay_ms": delay, "confidence": confidence}, rel=0.03)


def test_confidence_sets_the_learning_rate_and_fades():
    simulation = started(plan(**line("cq", traffic=[])), 0.5)
    cq = simulation.network.routers[0].protocol
    hop = cq.hop_time(1)
    cq.learn(3, 1, 0.1, confidence=0.8)  # nothing was known, so all is taken
    cq.learn(3, 1, 0.2, confidence=0.1)  # max(0.1, 1 - 0.8) of the way
    assert best_values(simulation, 0, 3) == pytest.approx({"delay_ms": 1e3 * hop + 120, "confidence": 0.66})
    simulation.clock.run_until(nanoseconds(1.5))
    assert best_values(simulation, 0, 3)["confidence"] == pytest.approx(0.66 * 0.3679, rel=1e-3)


@pytest.mark.parametrize(("protocol", "returns"), [("qrouting", False), (FULL_ECHO, True)], ids=str)
def test_only_full_echo_returns_to_a_path_that_got_better(protocol, returns):
    simulation = started(
        plan(
            protocol=protocol,
            routers=4,
            links=[[0, 1], [1, 3], [0, 2], {"between": [2, 3], "delay": "10ms"}],
            traffic=[{"from": 0, "to": 3, "rate": "40pps"}],
            events=[{"at": "1s", "link": [0, 1], "delay": "100ms", "for": "2s"}],
        ),
        8,
    )
    assert (simulation.network.routers[0].protocol.routes(3)[0].next_hop == 1) == returns


def test_cpn_holds_data_for_a_path_and_gives_up_on_an_unreachable_router():
    flows = [{"from": 0, "to": to, "rate": "10pps", "pattern": "constant"} for to in (3, 4)]
    result = run(**line("cpn", routers=5, traffic=flows, duration="5s", warmup="0s"))
    assert result.flows["0->3"].packets.delivered == result.flows["0->4"].packets.dropped["no_route"] == 50
    assert result.control.kinds["smart_packet"] < 60 * 15 + 30 * 3  # one search, of 15 steps every 100 ms


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "duration"), [("512kbps", "3s"), ("64kbps", "20s"), ("9.6kbps", "130s")])
def test_cpn_starts_over_a_thousand_pairs_without_a_storm(rate, duration):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(6, 6))
    shape = {"routers": 36, "links": links_of(grid), "defaults": {"link": {"rate": rate}}}
    traffic = [{"matrix": "uniform", "load": 0.3}]
    result = run(protocol="cpn", duration=duration, warmup="0s", traffic=traffic, **shape)
    assert result.packets.delivered_share > 0.995
    assert result.control.link_share < 0.15


def test_cpn_searches_when_a_rare_packet_goes_unanswered_and_not_while_its_path_is_idle():
    ring = {"routers": 5, "links": links_of(nx.cycle_graph(5)), "duration": "60s", "warmup": "5s"}
    rare = {"from": 0, "to": 2, "rate": "0.25pps", "pattern": "constant"}
    topology = ring | {"protocol": {"name": "cpn", "smart": "0%"}, "traffic": [rare]}
    assert "smart_packet" not in run(**topology).control.kinds
    used = started(plan(**topology), 10).network.routers[0].protocol.routes(2)[0].path
    cut = {"at": "20s", "link": list(used[-2:]), "state": "down"}
    packets = run(**topology, events=[cut]).packets
    assert packets.sent - packets.delivered == 1


def test_loops_are_cut_from_a_trail():
    walk = tuple(Step(router, time) for time, router in enumerate([0, 1, 2, 3, 1, 4, 2]))
    assert without_loops(walk) == (Step(0, 0), Step(1, 4), Step(4, 5), Step(2, 6))


def test_a_trip_is_judged_against_the_best_of_the_window():
    trips = TripTimes(window=5)
    trips.add(0.01, now=0)
    trips.add(0.10, now=1)
    assert trips.goodness() < 0.25
    trips.add(0.10, now=5.5)
    assert trips.goodness() == pytest.approx(1)
    assert squash(0.5, 2) == pytest.approx((1 + 7.389) / (1 + 54.598), rel=1e-3)


def trail(*routers):
    return tuple(Step(router, 1) for router in routers)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("qrouting", Reinforcement(0, Outlook(0, CERTAIN))),
        ("konrs", Reinforcement(1, Outlook(5, CERTAIN))),
        ("qrouting", EchoRequest(1)),
        ("antnet", ForwardAnt(3, trail(2), 1)),
        ("antnet", ForwardAnt(3, trail(1, 2, 1), 3)),
        ("antnet", BackwardAnt(3, trail(0, 2))),
        ("cpn", SmartPacket(2, trail(2, 1))),
        ("cpn", SmartAck(0, trail(0, 1))),
        ("cpn", DumbAck((1, 0), 1)),
    ],
    ids=str,
)
def test_impossible_messages_are_counted_and_dropped(protocol, message):
    simulation = started(plan(**line(protocol, traffic=[])), 0.5)
    simulation.network.routers[1].protocol.router.send(0, message)
    simulation.clock.run_until(nanoseconds(1.5))
    assert simulation.totals.rejected.total() == 1
