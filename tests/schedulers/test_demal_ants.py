"""DEMAL across routers: surveys, reservations, pheromone and advice."""

from math import exp, tanh

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from routerd.api import Static
from routerd.router.packet import ControlFrame
from routerd.schedulers.demal.hop import Scent
from routerd.schedulers.demal.options import DemalOptions
from routerd.sim.simulation import Simulation
from routerd.support.units import SECOND
from tests.support.shell import VALID_OR_BUSY
from tests.support.strategies import mutated
from tests.support.virtual import altering, bundled_plan, run_bundled, started

KEEN = {"scheduler.ant_packets": 1, "scheduler.period": "200ms"}


def chain(**changes):
    return run_bundled("demal-chain", **{"duration": "100s", "warmup": "20s", **changes})


def scheduler(simulation, router):
    """Of the port that leads down the chain."""
    return simulation.network.routers[router].ports[router + 1].inner_scheduler


def trails(simulation, router):
    return scheduler(simulation, router).colony._trails


def meets_targets(result):
    return result.classes["voice"].met and result.classes["video"].met


@pytest.mark.slow
def test_ants_leave_best_effort_more_than_an_even_split_and_that_more_than_priority():
    results = [chain(), chain(**{"scheduler.ants": False}), chain(scheduler="priority")]
    assert all(map(meets_targets, results))
    with_ants, without, priority = (each.classes["best-effort"].delay_ms.mean for each in results)
    assert with_ants < 0.95 * without < 0.9 * priority
    assert results[0].control.kinds.keys() == {"ant", "returning_ant", "pheromone"}
    assert results[0].control.link_share < 0.002
    assert results[1].control.messages == 0


@pytest.mark.slow
def test_only_ants_find_out_about_long_links():
    far = {"defaults.link.delay": "8ms"}
    assert meets_targets(chain(**far))
    assert not meets_targets(chain(**far, **{"scheduler.ants": False}))


def test_reservations_add_up_to_the_target_and_the_busiest_hop_gets_most():
    simulation = started(bundled_plan("demal-chain", **{"links.2.delay": "15ms"}), 0)
    samples = []
    for second in range(20, 60):
        simulation.clock.run_until(second * SECOND)
        samples.append([trails(simulation, router)[0, 4, 1].allowance for router in range(4)])
    means = [sum(column) / len(samples) for column in zip(*samples, strict=True)]
    measured = [scheduler(simulation, router).hop.link_delay for router in range(4)]
    assert measured == pytest.approx([0.001, 0.001, 0.015, 0.001], abs=2e-4)
    assert sum(means) + 4 * 0.008 + 0.018 == pytest.approx(0.97 * 0.120, rel=0.02)
    assert means[1] > means[3] > means[0]


def test_a_reservation_runs_out_when_ants_stop_coming_back():
    events = [{"at": "10s", "link": ["c", "b"], "state": "down", "one_way": True}]
    simulation = started(bundled_plan("demal-chain", events=events, **{"scheduler.lifetime": "4s"}), 10)
    assert all(trail.reserved_until > 10 for trail in trails(simulation, 1).values())
    simulation.clock.run_until(20 * SECOND)
    assert [trail.reserved_until < 20 for trail in trails(simulation, 1).values()] == [True, True]


def test_a_flow_that_has_ended_is_forgotten():
    changes = {"traffic.voice.stop": "3s", "scheduler.lifetime": "2s"}
    assert list(trails(started(bundled_plan("demal-chain", **changes), 8), 2)) == [(0, 4, 1)]


def test_an_agent_that_cannot_learn_gets_its_values_from_the_others():
    def knows_something(**changes):
        frozen = {"routers.a.scheduler": {"name": "demal", "learning_rate": 0, **changes}}
        agent = scheduler(started(bundled_plan("demal-chain", **frozen), 20), 0).hop.agent
        return any(any(row) for row in agent.values._rows.values())

    assert knows_something()
    assert not knows_something(ants=False)


def test_pheromone_aggregates_evaporates_and_diffuses():
    scent = Scent(2, DemalOptions(evaporation="5s", diffusion=0.25, xi=40))
    scent.lay(0, 0.5)
    scent.lay(0, 0.5)
    assert scent.here == [0.75, 0]
    scent.diffuse([0.25, 0.8])
    assert scent.here == [0.75, 0.2]
    scent.evaporate(5)
    assert scent.here == pytest.approx([0.75 * exp(-1), 0.2 * exp(-1)])
    assert scent.bonus == pytest.approx([40 * tanh(0.2) * 0.5 * exp(-1)] * 2)


def test_targets_are_met_again_after_a_router_lost_all_that_it_had_learned():
    assert meets_targets(chain(events=[{"at": "15s", "router": "b", "state": "down", "for": "2s"}]))


def test_an_ant_dies_in_a_routing_loop():
    class TurnsBack(Static):
        def route(self, packet, previous):
            return 1 if (self.router.id, packet.destination) == (2, 4) else super().route(packet, previous)

    simulation = Simulation(
        bundled_plan("demal-chain", protocol=TurnsBack, duration="6s", warmup="0s", ttl=6)
    )
    simulation.run_until(0)
    simulation.clock.run_until(6 * SECOND)
    assert 0 < simulation.totals.control[True].ports.messages["ant"] <= 2 * 6 * 3


@pytest.mark.parametrize("values", ["table", "mlp"])
@given(data=st.data())
def test_bad_messages_do_not_crash_a_router(values, data):
    """Messages are spoiled in flight, since a returning ant that nobody awaits is simply ignored."""
    changes = {"duration": "2s", "warmup": "0s", "scheduler.values": values, **KEEN}

    def spoil(simulation, frame):
        if isinstance(frame, ControlFrame):
            message = mutated(data.draw, msgpack.unpackb(frame.payload))
            frame = ControlFrame(frame.kind, msgpack.packb(message)) if data.draw(st.booleans()) else frame
        return frame

    result = altering(bundled_plan("demal-chain", **changes), spoil, {(0, 1), (2, 1)}).run()
    assert result.failure is None
    assert result.packets.delivered_share == 1


def test_targets_are_met_again_after_a_lying_neighbour():
    def lie(simulation, frame):
        if isinstance(frame, ControlFrame) and simulation.clock.now < 20 * SECOND:
            message = msgpack.unpackb(frame.payload)
            if frame.kind == "returning_ant":  # an endless path, and never serve the tightest class
                message[-3:] = [0, 10**13, 10**13], [-(10**13), 0, 0], 10**6
            elif frame.kind == "ant":
                message[-2] = 10**13, 0, 100
            frame = ControlFrame(frame.kind, msgpack.packb(message))
        return frame

    the_plan = bundled_plan("demal-chain", duration="120s", warmup="50s")
    assert meets_targets(altering(the_plan, lie, {(0, 1), (2, 1)}).run())


@pytest.mark.slow
def test_ants_travel_between_live_routers(shell):
    arguments = "demal-chain", "--duration", "4s", "--set", "warmup=0s", "--workers", 2
    result = shell.json("up", *arguments, status=VALID_OR_BUSY)
    assert result["control"]["kinds"]["returning_ant"] >= 4
    assert result["host"]["rejected_datagrams"] == 0
