"""Timers that follow the link, and the warm-up that covers the first convergence."""

from itertools import permutations

import networkx as nx
import pytest

from routerd.api import Interval
from routerd.protocols.parts.neighbours import HelloOptions, HelloProtocol
from routerd.sim.simulation import Simulation
from routerd.support.units import SECOND
from routerd.topology.plan.plan import Plan
from routerd.topology.plan.warmup import convergence_time
from tests.protocols.test_every_protocol import WIRED
from tests.support.hellos import forbid_giving_up
from tests.support.overhearing import control_shares
from tests.support.virtual import links_of, plan, run, started


def grid(side):
    return nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side))


def network(graph, duration="60s", traffic=(), **link):
    shape = {"routers": len(graph), "links": links_of(graph), "defaults": {"link": link}}
    return shape | {"duration": duration, "traffic": list(traffic)}


def flow(source, to, rate, size="512B"):
    return {"from": source, "to": to, "rate": rate, "size": size}


PAIR = nx.path_graph(2)
CASES = {
    "long-frame": network(PAIR, "600s", [flow(0, 1, "0.2pps", "1500B")], rate="9.6kbps"),
    "slow-ring": network(
        nx.cycle_graph(6), "60s", [{"matrix": "uniform", "load": 0.3, "size": "1500B"}], rate="9.6kbps"
    ),
    "slow-line": network(nx.path_graph(3), "300s", [flow(0, 2, "360bps", "50B")], rate="1.2kbps"),
    "slow-grid": network(grid(6), "30s", [{"matrix": "uniform", "rate": "3pps"}], rate="9.6kbps"),
    "satellite-chain": network(nx.path_graph(9), "60s", [flow(0, 8, "20pps")], delay="600ms"),
}


@pytest.mark.parametrize(
    ("case", "protocol"),
    [
        *((case, protocol) for case in ("long-frame", "slow-ring", "slow-line") for protocol in WIRED),
        ("slow-grid", "laspa"),
        *(("satellite-chain", protocol) for protocol in ("spf", "dv", "cpn")),
    ],
)
def test_slow_and_long_links_deliver_everything(case, protocol):
    packets = run(protocol=protocol, **CASES[case]).packets
    assert packets.delivered == packets.sent > 30


@pytest.mark.parametrize("protocol", ["laspa", "dv", "antnet", "cpn", "kocra"])
def test_a_busy_fast_network_leaves_room_on_its_one_slow_link(protocol):
    graph = nx.lollipop_graph(5, 1)
    graph.edges[4, 5]["rate"] = "1.2kbps"
    local = {"matrix": "uniform", "among": list(range(5)), "rate": "10pps"}
    topology = network(graph, "100s", [local, flow(0, 5, "1pps", "50B")], rate="512kbps")
    wobble = [
        {"at": "1s", "link": [0, peer], "rate": "10Mbps", "for": "1s", "every": "2s"} for peer in range(1, 5)
    ]
    result, shares = control_shares(protocol=protocol, events=wobble, **topology)
    assert result.flows["0->5"].packets.delivered_share == 1
    assert shares[4, 5] < 0.2


@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("protocol", ["spf", "dv"])
def test_a_link_that_slows_down_and_recovers_keeps_its_routes(protocol, one_way):
    events = [{"at": "6s", "link": [1, 2], "rate": "1.2kbps", "for": "100s", "one_way": one_way}]
    traffic = [flow(0, 3, "0.05pps", "1500B") | {"start": "7s"}, flow(3, 0, "1pps", "50B")]
    result = run(protocol=protocol, events=events, **network(nx.path_graph(4), "140s", traffic))
    assert result.packets.delivered == result.packets.sent


def test_a_frame_that_set_out_slowly_outlasts_the_repair(monkeypatch):
    forbid_giving_up(monkeypatch)
    events = [{"at": "6s", "link": [0, 1], "rate": "1.2kbps", "for": "4s"}]
    traffic = [flow(0, 1, "1pps", "1500B") | {"pattern": "constant"}]
    assert run(events=events, **network(PAIR, "30s", traffic)).packets.delivered_share == 1


@pytest.mark.parametrize(("rate", "dead"), [("400Gbps", 1), ("64kbps", 1), ("9.6kbps", 7), ("1.2kbps", 49)])
def test_a_silent_cut_is_noticed_within_the_documented_dead_interval(rate, dead):
    topology = network(PAIR, "200s", rate=rate) | {"events": [{"at": "20s", "link": [0, 1]}]}
    up = [
        started(plan(**topology), 20 + wait).network.routers[0].protocol.neighbours.up
        for wait in (0.7 * dead, dead)
    ]
    assert [list(each) for each in up] == [[1], []]


@pytest.mark.parametrize(
    ("options", "period"),
    [({}, 1.75), ({"hello": "250ms"}, 0.25), ({"dead": "4s"}, 1), ({"dead": "60s"}, 1.75)],
)
def test_a_timer_that_the_file_sets_is_obeyed_also_by_a_worker(options, period):
    topology = network(PAIR, "75s", rate="9.6kbps") | {"protocol": {"name": "spf", **options}}
    assert plan(**topology).topology.written()["protocol"].items() >= options.items()
    simulation = Simulation(Plan.from_portable(plan(**topology).portable()))
    assert simulation.run().control.kinds["hello"] == pytest.approx(2 * 70 / period, abs=2)


def test_a_plug_in_on_the_shared_hellos_follows_the_link_and_still_reads_its_options():
    class Direct(HelloProtocol):
        class Options(HelloOptions):
            interval: Interval = 3.0

        def route(self, packet, previous):
            assert (self.options.hello, self.options.dead, self.options.interval) == (0.25, 1, 3)
            return next(iter(self.neighbours.up), None)

    assert run(protocol=Direct, **CASES["long-frame"]).packets.delivered_share == 1


def test_tide_does_not_advertise_the_rounding_of_a_tiny_delay():
    result = run(protocol="tide", **network(nx.cycle_graph(3), "7s", rate="400Gbps", delay="1.4us"))
    assert set(result.control.kinds) == {"hello"}


def test_demals_ants_come_home_when_the_round_trip_outlasts_their_period():
    traffic = [flow(0, 2, "50pps") | {"class": "voice"}]
    topology = network(nx.path_graph(3), traffic=traffic, delay="2s") | {
        "classes": {"voice": {"delay": "5s"}}
    }
    router = started(plan(protocol="static", scheduler="demal", **topology), 20).network.routers[0]
    assert router.ports[1].inner_scheduler.hop.link_delay == pytest.approx(2, abs=0.001)


@pytest.mark.parametrize("protocol", ["spf", "dv", "laspa"])
@pytest.mark.parametrize(
    ("graph", "link"),
    [
        (grid(4), {"rate": "1.2kbps"}),
        (nx.barbell_graph(6, 1), {"rate": "2.4kbps"}),
        (nx.path_graph(12), {"rate": "9.6kbps", "delay": "300ms"}),
        (nx.cycle_graph(7), {"rate": "400Gbps", "delay": "2s"}),
        (nx.path_graph(30), {}),
    ],
)
def test_every_route_is_known_by_the_estimated_time(protocol, graph, link):
    the_plan = plan(protocol=protocol, **network(graph, **link))
    routers = started(the_plan, convergence_time(the_plan)).network.routers
    for a, b in permutations(graph, 2):
        assert routers[a].protocol.routes(b)


@pytest.mark.parametrize(
    ("delay", "duration", "warmup"),
    [
        ("1ms", "60s", 5),
        ("1ms", "2s", 1),
        ("100ms", "60s", 5),
        ("600ms", "60s", 15),
        ("600ms", "20s", 15),
        ("600ms", "16s", 8),
    ],
)
def test_the_default_warmup_is_the_same_for_every_protocol(delay, duration, warmup):
    topology = network(nx.path_graph(9), duration, delay=delay)
    assert {plan(protocol=name, **topology).warmup for name in ("static", "spf", "cpn")} == {warmup * SECOND}


def test_the_warmup_allows_for_a_link_that_an_event_slows_from_the_start():
    def warmup(at):
        return plan(events=[{"at": at, "link": [0, 1], "delay": "2s"}], **network(PAIR)).warmup / SECOND

    assert warmup("0s") > 3 * 2
    assert warmup("30s") == 5
