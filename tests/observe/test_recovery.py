"""What an event is said to have cost, and when delivery is said to be back."""

import pytest

from routerd.api import HOLD
from routerd.observe.damage import shelf
from routerd.protocols.spf import Spf
from routerd.sim.simulation import Simulation
from tests.support.counterfactual import END, FAULT_AT, Counterfactual, random_case
from tests.support.virtual import bundled_plan, run, run_case


def ring(events, size=4, rate="100pps", **more):
    """A flow over the link from 0 to 1, with a longer way round."""
    links = [[n, (n + 1) % size] for n in range(size)]
    flow = {"from": 0, "to": 1, "rate": rate}
    return run(
        **{"routers": size, "links": links, "traffic": [flow], "duration": "30s", "events": events, **more}
    )


CUT = {"at": "10s", "link": [0, 1]}
HARMLESS = {"at": "10s", "link": [2, 3], "delay": "2ms"}


@pytest.mark.parametrize("seed", range(40))
def test_damage_agrees_with_the_same_run_without_the_fault(seed):
    background, topology = random_case(seed)
    truth = Counterfactual.of(topology)
    event, noise = truth.event, 4 * (2 * truth.usual()) ** 0.5
    lost, end = (
        event.lost + (event.after_repair.lost if event.after_repair else 0),
        event.repaired_at_s or END,
    )
    if background == "none":
        assert lost == truth.extra()
    else:  # a way round that is less crowded later does not undo the outage
        assert lost == pytest.approx(max(truth.extra(end=t) for t in range(FAULT_AT, END + 2)), abs=noise)
    if event.outcome == "not_recovered":
        assert truth.extra(end - 3, end) > 0
    if event.recovery_ms is not None:
        assert truth.extra(FAULT_AT + event.recovery_ms / 1e3 + 1e-6, end) <= noise
    if event.outcome == "recovered" and background == "none":
        last = max(time for time in truth.faulty if time < end)
        assert event.recovery_ms == pytest.approx(1e3 * (last - FAULT_AT))


def test_packets_that_loop_into_full_queues_count():
    result = run_case("ring-cut", protocol="konrs")
    (event,) = result.events
    assert event.lost == result.packets.sent - result.packets.delivered > 300
    assert event.recovery_ms > 3000
    assert not result.expect["max_recovery"].met


@pytest.mark.parametrize("protocol", ["spf", "qrouting"])
def test_a_learner_loses_as_much_as_any_when_the_only_path_is_cut(protocol):
    (event,) = run_case("only-path-cut", protocol=protocol, duration="40s").events
    assert 750 < event.lost < 1100
    assert (event.outcome, event.after_repair.outcome) == ("not_recovered", "recovered")


@pytest.mark.parametrize("case", ["black-hole", "slowed-link"])
def test_lasting_harm_of_any_kind_is_not_a_recovery(case):
    result = run_case(case)
    (event,) = result.events
    assert event.lost == result.packets.sent - result.packets.delivered > 3000
    assert (event.outcome, event.recovery_ms, result.exit_status) == ("not_recovered", None, 1)


def test_a_trickle_into_a_dead_link_is_never_a_recovery():
    events = [run_case("sparse-drops", seed=seed, warmup="19s").events[0] for seed in range(1, 21)]
    assert sum(event.lost > 0 for event in events) > 10
    assert "recovered" not in {event.outcome for event in events}


def test_another_flows_drops_are_not_charged():
    (event,) = run_case("unrelated-drops").events
    assert (event.lost, event.recovery_ms, event.outcome) == (0, 0, "unharmed")


def test_a_fault_that_never_happened_meets_no_limit():
    assert not run_case("fault-after-end").expect["max_recovery"].met
    assert not ring([], expect={"max_recovery": "1h"}, duration="1s").expect["max_recovery"].met


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize("size", [3, 6])
def test_a_plain_cut_keeps_its_figure_amid_steady_loss(seed, size):
    (event,) = ring([CUT], size, seed=seed, defaults={"link": {"loss": "1%"}}).events
    assert event.outcome == "recovered"
    assert 700 < event.recovery_ms < 1100


def test_a_way_round_that_loses_much_is_no_recovery():
    links = [[0, 1], [1, 2], {"between": [2, 0], "loss": "20%"}]
    (event,) = ring([CUT], 3, links=links).events
    assert event.outcome == "not_recovered"
    assert event.lost == pytest.approx(100 + 19 * 20, rel=0.2)


@pytest.mark.parametrize("queue", [20, 1000])
@pytest.mark.parametrize("seed", range(1, 4))
def test_overload_that_was_there_or_building_up_is_not_charged(queue, seed):
    links = {"link": {"rate": "256kbps", "queue": queue}}
    result = ring([HARMLESS], rate="130pps", seed=seed, defaults=links)
    assert result.packets.dropped["queue"] > 500
    assert result.events[0].outcome == "unharmed"


def crowded(events, *flows, **more):
    """Like `ring`, beside a line from 4 to 5 that is not joined to it."""
    links = [[0, 1], [1, 2], [2, 3], [3, 0], [4, 5]]
    basics = {"routers": 6, "links": links, "defaults": {"link": {"rate": "1Mbps", "queue": 20}}}
    return ring(events, traffic=[{"from": 0, "to": 1, "rate": "50pps"}, *flows], **basics | more)


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize(
    "elsewhere", [{"rate": "225pps"}, {"rate": "60pps", "pattern": "onoff", "on_for": "2s", "off_for": "13s"}]
)
def test_rare_bursts_at_a_queue_that_the_event_never_touched_are_not_charged(elsewhere, seed):
    result = crowded([CUT], {"from": 4, "to": 5, **elsewhere}, seed=seed)
    (event,) = result.events
    assert result.packets.dropped["queue"] > 0
    assert (event.outcome, event.lost) == ("recovered", result.packets.dropped["link_down"])


@pytest.mark.parametrize("seed", range(1, 5))
def test_an_event_that_changes_nothing_is_harmless_amid_bursts(seed):
    spells = {"pattern": "onoff", "on_for": {"exponential": "1s"}, "off_for": {"exponential": "4s"}}
    result = crowded([HARMLESS], {"matrix": "uniform", "load": 0.4, **spells}, seed=seed)
    assert result.packets.dropped["queue"] > 0
    assert result.events[0].outcome == "unharmed"


def test_a_second_fault_upstream_does_not_pass_for_the_end_of_the_first():
    flow = {"from": 0, "to": 2, "rate": "100pps"}
    events = [{"at": "10s", "link": [1, 2]}, {"at": "10.5s", "router": 1}]
    assert ring(events, 5, traffic=[flow]).events[0].outcome == "unknown"


def test_a_flow_with_no_past_does_not_vouch_for_a_lossy_way_round():
    links = [[0, 1], [1, 2], {"between": [2, 0], "loss": "15%"}]
    flows = [{"from": 0, "to": 1, "rate": "100pps", "start": "10s"}, {"from": 1, "to": 2, "rate": "10pps"}]
    assert ring([CUT], 3, links=links, traffic=flows).events[0].outcome == "unknown"


def test_another_flow_can_show_that_a_pair_works_again():
    assert (
        crowded([CUT], {"from": 0, "to": 1, "rate": "50pps", "stop": "10.5s"}).events[0].outcome
        == "recovered"
    )


def test_an_event_at_the_start_is_not_charged_with_the_start():
    assert ring([HARMLESS | {"at": "0s"}]).events[0].outcome == "unharmed"


def test_a_flow_that_never_gets_through_again_has_not_recovered():
    flow = {"from": 0, "to": 1, "rate": "100pps", "stop": "15s"}
    assert ring([CUT], protocol="static", traffic=[flow]).events[0].outcome == "not_recovered"


@pytest.mark.parametrize("at", ["4.5s", "7s", "10s"])
def test_a_short_baseline_does_not_excuse_much_more_loss(at):
    slowed = {"at": at, "link": [0, 1], "rate": "10kbps"}
    result = ring([slowed], rate="40pps", protocol="static", defaults={"link": {"rate": "100kbps"}})
    assert result.events[0].outcome in ("not_recovered", "unknown")


def test_overload_from_a_later_flow_is_not_charged():
    flows = [{"from": 0, "to": 1, "rate": "50pps"}, {"from": 0, "to": 1, "rate": "500pps", "start": "20s"}]
    result = ring([CUT], traffic=flows, defaults={"link": {"rate": "1Mbps"}})
    assert result.packets.dropped["queue"] > 2000
    assert (result.events[0].outcome, result.events[0].lost) == (
        "recovered",
        result.packets.dropped["link_down"],
    )


def test_a_cut_keeps_its_drops_when_another_event_follows_at_once():
    result = ring([CUT, HARMLESS | {"at": "10.3s"}])
    cut, other = result.events
    assert (cut.outcome, cut.lost) == ("recovered", result.packets.dropped["link_down"])
    assert (other.outcome, other.lost) == ("unharmed", 0)


def test_a_black_hole_is_not_charged_to_later_events():
    hole, other = ring([CUT, HARMLESS | {"at": "20s"}], protocol="static").events
    assert (hole.outcome, other.outcome) == ("not_recovered", "unharmed")
    assert hole.lost == pytest.approx(2000, rel=0.1)


@pytest.mark.parametrize("fault", [CUT | {"at": "29.5s"}, HARMLESS | {"at": "29.99s"}])
def test_too_little_time_is_unknown_and_meets_no_limit(fault):
    result = ring([fault], expect={"max_recovery": "1h"})
    assert (result.events[0].outcome, result.events[0].recovery_ms, result.exit_status) == (
        "unknown",
        None,
        1,
    )


@pytest.mark.parametrize("rate", ["200kbps", "380kbps"])
def test_a_deep_queue_that_only_grows_is_no_recovery(rate):
    result = ring([CUT | {"rate": rate}], duration="90s", defaults={"link": {"queue": 10**5}})
    assert (result.events[0].lost, result.events[0].outcome) == (0, "not_recovered")


class Dawdles(Spf):
    """Holds every packet for 3 s after a change of carrier."""

    resumes = 0.0

    def on_carrier(self, neighbour, up):
        super().on_carrier(neighbour, up)
        self.resumes = self.router.now + 3

    def route(self, packet, previous):
        if (left := self.resumes - self.router.now) < 1e-6:
            return super().route(packet, previous)
        self.router.after(left, lambda: self.router.release(packet))
        return HOLD


def test_delivery_is_not_back_while_packets_are_held():
    result = ring(
        [CUT | {"carrier": True, "for": "10s"}],
        defaults={"link": {"queue": 1000}},
        protocol=Dawdles,
        expect={"max_recovery": "1s"},
    )
    (event,) = result.events
    assert event.lost <= 1
    assert (event.recovery_ms, event.after_repair.recovery_ms) == pytest.approx((3000, 3000), abs=20)
    assert result.exit_status == 1


def test_the_limit_holds_for_a_repair_too():
    class ForgetsAtRepair(Spf):
        until = 0.0

        def on_carrier(self, neighbour, up):
            super().on_carrier(neighbour, up)
            self.until = self.router.now + 2 * up

        def route(self, packet, previous):
            return None if self.router.now < self.until else super().route(packet, previous)

    result = ring(
        [CUT | {"carrier": True, "for": "5s"}], protocol=ForgetsAtRepair, expect={"max_recovery": "1s"}
    )
    assert result.events[0].recovery_ms < 100
    assert result.events[0].after_repair.recovery_ms == pytest.approx(2000, abs=50)
    assert not result.expect["max_recovery"].met


def test_putting_old_changes_away_alters_no_event_and_keeps_few_open(monkeypatch):
    chaos = [{"at": "1s", "chaos": kind, "mtbf": "6s", "mttr": "1s"} for kind in ("links", "routers")]

    def finished():
        simulation = Simulation(bundled_plan("ring", protocol="spf", duration="60s", events=chaos))
        simulation.run_until(60)
        return len(simulation.totals.history.periods), simulation.finish().events

    monkeypatch.setattr(shelf, "_IN_A_BUNDLE", 10)
    still_open, events = finished()
    monkeypatch.setattr(shelf, "_KEPT_OPEN", 10**6)
    in_all, unshelved = finished()
    assert events == unshelved
    assert still_open <= 33 < in_all / 4
