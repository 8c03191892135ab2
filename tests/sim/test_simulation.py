"""A run that is stepped and observed."""

from collections import Counter, defaultdict
from copy import deepcopy

import pytest

import routerd
from routerd import InputError, Observer, RunError, Simulation, api
from routerd.api import Packet, Protocol
from routerd.plugins.choices import PROTOCOL, SCHEDULER

SCENARIOS = {
    "learner": lambda: routerd.load("ring", protocol="qrouting", duration="3s", warmup="1s"),
    "faults": lambda: routerd.load("failover", protocol="kocra", duration="32s"),
    "paced": lambda: routerd.load("boyan-littman", duration="1s", warmup="0s"),
    "radio": lambda: routerd.load("manet8", protocol="aodv", duration="15s", warmup="1s"),
    "held": lambda: routerd.load("ring", protocol="cpn", duration="3s", warmup="1s"),
}
scenarios = pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)


def figures(result):
    return result.model_dump(exclude={"host"})


def line(**more):
    flow = {"from": "a", "to": "c", "rate": "10pps", "pattern": "constant", "size": "1250B"}
    basics = {"routers": ["a", "b", "c"], "links": [["a", "b"], ["b", "c"]], "traffic": [flow]}
    return routerd.build(**basics | {"protocol": "static", "duration": "2s", "warmup": "0s"} | more)


@scenarios
def test_stepping_looking_and_observing_change_no_result(scenario):
    run, decisions = Simulation(scenario(), Observer()), 0
    run.run_until("123.4ms")
    first, *_, last = run.plan.names
    while decision := run.run_to_decision(None if decisions % 2 else [first, last]):
        decisions += 1
        run.routes(decision.router, last)
        if decisions % 50 == 0:
            run.run_until(run.now + 0.01)
    assert decisions > 50
    assert run.now == run.plan.topology.duration
    assert figures(run.finish()) == figures(routerd.simulate(scenario()))


@pytest.mark.parametrize("fault", [{"link": ["north", "east"], "for": "2s"}, {"router": "north"}])
def test_an_injected_fault_is_as_one_in_the_file(fault):
    scenario = routerd.load("failover", events=[], duration="12s")
    run = Simulation(scenario)
    run.run_until("7s")
    assert [(way.next_hop, way.share) for way in run.routes("west", "east")] == [("north", 1)]
    run.inject(fault)
    run.run_until(8.5)
    assert [way.next_hop for way in run.routes("west", "east")] == ["south1"]
    in_file = routerd.simulate(scenario.changed(events=[{"at": "7s", **fault}]))
    assert figures(run.finish()) == figures(in_file)


def test_a_decision_can_be_made_from_outside():
    run = Simulation(line(links=[["a", "b"], ["b", "c"], ["a", "c"]]))
    while decision := run.run_to_decision("a"):
        assert (decision.router, decision.previous, decision.packet.destination) == ("a", None, 2)
        run.decide("b")
    assert run.finish().packets.hops == 2 * 20


def test_decisions_can_go_on_through_the_drain():
    scenario = routerd.load("ring", duration="1s", warmup="0.5s").changed({"defaults.link.delay": "100ms"})
    run, times = Simulation(scenario), []
    while run.run_to_decision(drain=True):
        times.append(run.now)
    assert times[-1] > 1.05
    assert not run.run_on()
    assert figures(run.finish()) == figures(routerd.simulate(scenario))


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda run: run.run_until(0.5), "cannot go back"),
        (lambda run: run.run_until("soon"), "is not a time"),
        (lambda run: run.protocol("z"), "unknown router"),
        (lambda run: run.inject(link=["a", "c"]), "no link joins"),
        (lambda run: run.inject(router="a", at=5.0), "end of the run"),
        (lambda run: run.decide("b"), "no packet waits"),
        (lambda run: (run.run_to_decision("a"), run.decide("c")), "no neighbour"),
    ],
)
def test_misuse_is_named_and_leaves_the_run_whole(misuse, words):
    run = Simulation(line())
    run.run_until(1)
    with pytest.raises(InputError, match=words):
        misuse(run)
    assert run.finish().packets.delivered == 20


def test_a_failure_ends_the_run_for_good():
    run = Simulation(line(protocol=type("Broken", (Protocol,), {"route": lambda *_: 1 / 0})))
    for step in (lambda: run.run_until(1), lambda: run.run_until(2), run.finish):
        with pytest.raises(RunError, match="Router a failed"):
            step()


def test_an_observer_derives_from_the_class_and_can_be_copied():
    with pytest.raises(InputError, match="derives from Observer"):
        Simulation(routerd.load("ring"), print)
    (observer := type("Mine", (Observer,), {})()).seen = [1]
    assert deepcopy(observer).seen == [1]


class Log(Observer):
    def __init__(self):
        self.lives = defaultdict(list)

    def __getattribute__(self, step):
        if step == "lives":
            return super().__getattribute__(step)

        def note(time, router, *details):
            frame = next(each for each in details if hasattr(each, "size"))
            self.lives[frame].append((step, time, router))

        return note


def test_an_observer_sees_each_step_at_its_time():
    flows = [{"from": "a", "to": "c", "rate": "1pps", "pattern": "constant", "size": "1250B"}] * 2
    Simulation(line(traffic=flows, duration="1s"), log := Log()).finish()
    _, second = log.lives.values()
    assert [(step, time / 1e6, router) for step, time, router in second] == [
        ("sent", 0, 0), ("queued", 0, 0), ("transmitted", 1, 0), ("arrived", 3, 1),
        ("transmitted", 3, 1), ("arrived", 5, 2), ("delivered", 5, 2),
    ]  # fmt: skip


@scenarios
def test_an_observer_sees_what_the_result_counts(scenario):
    result = Simulation(scenario().changed(warmup="0s"), log := Log()).finish()
    lives = [[step for step, *_ in life] for frame, life in log.lives.items() if isinstance(frame, Packet)]
    ends = Counter(life[-1] for life in lives)
    assert {life[0] for life in lives} == {"sent"}
    assert (len(lives), ends["delivered"]) == (result.packets.sent, result.packets.delivered)
    assert ends["dropped"] == sum(result.packets.dropped.values())
    assert sum(life.count("arrived") for life in lives) == result.packets.hops
    messages = [life for frame, life in log.lives.items() if not isinstance(frame, Packet)]
    starts = (time for life in messages for step, time, _ in life if step == "transmitted")
    assert sum(time <= 1e9 * result.duration_s for time in starts) == pytest.approx(
        result.control.messages, abs=2
    )


def test_a_class_goes_by_its_name_and_by_its_number():
    flows = [{"from": "a", "to": "c", "rate": "10pps", "class": "voice"}]
    run = Simulation(line(classes={"bulk": {}, "voice": {"delay": "20ms"}}, traffic=flows))
    kind, router = run.run_to_decision().packet.traffic_class, run.protocol("a").router
    assert kind == "voice"
    assert not (kind != "voice" or kind == "bulk")
    assert (kind, kind.name, router.delay_targets[kind], {1: "found"}[kind]) == (1, "voice", 0.02, "found")
    assert router.classes == ("bulk", "voice", "best-effort")


def test_the_api_has_every_built_in_to_derive_from():
    exported = {getattr(api, name) for name in api.__all__ if isinstance(getattr(api, name), type)}
    built_in = {registry.find(name) for registry in (PROTOCOL, SCHEDULER) for name in registry.built_in}
    daemons = {PROTOCOL.find(name) for name in ("bird", "frr", "babeld")}  # a template changes these
    assert built_in - daemons <= exported
