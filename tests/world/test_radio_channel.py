"""The channel alone, under a protocol that sends no messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from routerd.router.packet import ControlFrame
from routerd.sim.simulation import Simulation
from routerd.topology.choices import SCHEDULER
from routerd.units import SECOND
from routerd.world.radio.activity import MARK
from tests.support.radio import CHAIN, DIRECT, LINE, flow, radios
from tests.support.virtual import balances, plan, run, started

# DIFS, preamble, 512 bytes with 36 of framing, SIFS and the acknowledgement.
EXCHANGE_US = 50 + 192 + 8 * 548 + 10 + 304


def saturated(places, pairs, protocol=DIRECT):
    """The packets a second that each pair gets through."""
    traffic = [flow(a, b, 250) for a, b in pairs]
    simulation = Simulation(plan(**radios(protocol, places, traffic=traffic, duration="12s", warmup="2s")))
    result = simulation.run()
    assert balances(result.packets)
    total = sum(simulation.totals.timeline.row(second)["delivered"] for second in range(2, 12)) / 10
    return [total * each.packets.delivered / result.packets.delivered for each in result.flows.values()]


def bianchi(senders):
    """Saturation throughput by Bianchi's Markov model (2000), for windows from 32 to 1024 slots."""

    def sending(collision):
        return 2 / (33 + 32 * collision * sum((2 * collision) ** stage for stage in range(5)))

    tau = sending(brentq(lambda p: 1 - (1 - sending(p)) ** (senders - 1) - p, 0, 1))
    idle, success = (1 - tau) ** senders, senders * tau * (1 - tau) ** (senders - 1)
    return 1e6 * success / (20 * idle + EXCHANGE_US * (1 - idle))


def test_one_sender_gets_what_the_timing_allows():
    assert saturated(LINE, [(0, 1)]) == [pytest.approx(1e6 / (EXCHANGE_US + 15.5 * 20), rel=0.005)]


@pytest.mark.parametrize("senders", [2, 5])
def test_senders_in_mutual_range_share_the_channel_as_bianchi_predicts(senders):
    rates = saturated([(x, 0) for x in range(senders + 1)], [(id, senders) for id in range(senders)])
    assert sum(rates) == pytest.approx(bianchi(senders), rel=0.06)
    assert min(rates) > 0.75 * max(rates)


def test_pairs_far_apart_do_not_disturb_each_other():
    rates = saturated([(0, 0), (100, 0), (1000, 0), (1100, 0)], [(0, 1), (2, 3)])
    assert rates == pytest.approx([190.5, 190.5], rel=0.01)


def test_a_chain_of_two_hops_gets_half():
    assert saturated(LINE, [(0, 2)], CHAIN) == [pytest.approx(190.5 / 2, rel=0.05)]


def test_hidden_senders_do_worse_than_senders_that_hear_each_other():
    assert 60 < sum(saturated(LINE, [(0, 1), (2, 1)])) < 0.7 * bianchi(2)


def test_a_light_sender_waits_as_in_an_m_d_1_queue_behind_its_neighbours():
    traffic = [flow(0, 1, 2), *(flow(id, 1, 10, pattern="poisson") for id in range(2, 8))]
    result = run(**radios(DIRECT, [(x, 0) for x in range(8)], traffic=traffic, duration="120s"))
    busy, service = 60 * EXCHANGE_US / 1e6, EXCHANGE_US / 1e3
    wait = result.flows["0->1"].delay_ms.mean - service - 0.31
    assert wait == pytest.approx(busy * service / 2 / (1 - busy), rel=0.5)


def test_a_broadcast_is_one_transmission_and_reaches_those_in_range():
    simulation = started(plan(**radios(DIRECT, [(0, 0), (250, 0), (0, -100), (250.1, 0)], warmup="0s")), 1)
    protocols = [router.protocol for router in simulation.network.routers.values()]
    protocols[0].shout()
    simulation.clock.run_until(3 * SECOND)
    assert [each.heard for each in protocols] == [[], [0], [0], []]
    assert simulation.totals.control[True].ports.messages == {"shout": 1}
    assert protocols[0].failed == []


def test_a_unicast_out_of_range_fails_after_seven_attempts():
    simulation = Simulation(plan(**radios(DIRECT, LINE, traffic=[flow(0, 2)], warmup="0s", duration="40s")))
    assert simulation.run().packets.dropped["link_down"] == 200
    failed = simulation.network.routers[0].protocol.failed
    assert [neighbour for _, neighbour in failed] == [2] * 200
    backoff_us = 20 * sum((window - 1) / 2 for window in (32, 64, 128, 256, 512, 1024, 1024))
    took = sum(time % 0.2 for time, _ in failed) / 200
    assert took == pytest.approx((7 * EXCHANGE_US + backoff_us) / 1e6, rel=0.03)


@pytest.mark.parametrize("scheduler", SCHEDULER.known())
def test_every_packet_is_accounted_for_under_any_scheduler_and_crashes(scheduler):
    events = [{"at": "1s", "chaos": "routers", "mtbf": "1s", "mttr": "200ms"}]
    traffic = [flow(0, 1, 300), flow(0, 2, 5), flow(2, 1, 50)]
    result = run(**radios(DIRECT, LINE, traffic=traffic, events=events, scheduler=scheduler, warmup="0s"))
    assert result.failure is None
    assert balances(result.packets)
    assert result.packets.delivered > 100
    assert all(result.packets.dropped[reason] for reason in ("queue", "link_down", "router_down"))


def test_link_share_is_of_all_radios_together():
    result = run(**radios("olsr", LINE, warmup="0s"))
    assert result.control.link_share == pytest.approx(8 * result.control.bytes / (3 * 1e6 * 10))


@given(st.one_of(st.binary(max_size=30), st.binary(min_size=25, max_size=25)))
def test_a_bad_note_of_activity_does_no_harm(note):
    simulation = started(plan(**radios(DIRECT, LINE, traffic=[flow(0, 1)])), 1)
    simulation.network.air.arrive(1, 0, ControlFrame("", MARK + note))
    simulation.clock.run_until(2 * SECOND)
    assert simulation.totals.flows[0, False].delivered >= 5
