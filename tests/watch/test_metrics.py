"""The metrics, fed by a network in virtual time."""

import networkx as nx
import pytest

from routerd.event_queue import EventQueue
from routerd.observe.run_totals import RunTotals
from routerd.router.instruments import Reading
from routerd.router.port_counts import PortCounts
from routerd.units import SECOND
from routerd.watch.prometheus.metrics import Metrics
from routerd.world.faults import Faults
from routerd.world.network import Network
from routerd.world.report import Report
from tests.support.virtual import links_of, plan


class Metered:
    def __init__(self, **topology):
        self.plan, self.clock = plan(**topology), EventQueue()
        self.metrics = Metrics("net", RunTotals(self.plan), Faults(self.plan, self.clock))
        self.network = Network(self.plan, self.clock, range(len(self.plan.names)), self.metrics.add)
        self.network.start()

    def run_until(self, second):
        self.clock.run_until(second * SECOND)
        for id, router in self.network.routers.items():
            self.metrics.add_readings(id, router.readings())

    def samples(self):
        return [sample for family in self.metrics.collect() for sample in family.samples]

    def values(self, name, **labels):
        named = (each for each in self.samples() if each.name == f"routerd_{name}")
        return [each.value for each in named if labels.items() <= each.labels.items()]


def ring(size, **more):
    traffic = [{"matrix": "uniform", "rate": "500pps"}]
    return Metered(
        routers=size, links=links_of(nx.cycle_graph(size)), protocol="kocra", traffic=traffic, **more
    )


def test_series_grow_with_routers_and_links_not_with_pairs():
    def series(size):
        network = ring(size)
        network.run_until(3)
        return len(network.samples())

    small, medium, large = series(6), series(12), series(18)
    assert large - medium == medium - small > 0


def test_counters_outlast_a_crash_and_gauges_do_not():
    network = ring(4, events=[{"at": "2500ms", "router": "1", "state": "down", "for": "2s"}])
    changes, earlier = [], {}
    for second in range(1, 9):
        network.run_until(second)
        now = {(s.name, *s.labels.values()): s.value for s in network.samples() if s.name.endswith("_total")}
        assert all(now[series] >= value for series, value in earlier.items())
        earlier = now
        changes += network.values("learning_route_changes_total", router="1")
        is_up = second not in (3, 4)
        assert network.values("router_up", router="1") == [is_up]
        assert len(network.values("learning_update_error_seconds", router="1")) == is_up
    assert changes[-1] > changes[3] > 0


def test_delay_and_link_figures_are_those_of_the_wire():
    network = Metered(
        routers=["a", "b"],
        links=[{"between": ["a", "b"], "rate": "1Mbps", "delay": "10ms"}],
        protocol="static",
        traffic=[
            {"from": "a", "to": "b", "rate": "10pps", "size": "1000B", "pattern": "constant", "stop": "2s"}
        ],
        events=[{"at": "3s", "link": ["a", "b"], "state": "down", "rate": "8kbps", "one_way": True}],
    )
    network.run_until(4)
    assert network.values("packet_delay_seconds_bucket", le="0.015") == [0]
    assert network.values("packet_delay_seconds_bucket", le="0.02") == [20]
    assert network.values("packet_delay_seconds_sum") == [pytest.approx(20 * 0.018)]
    assert network.values("link_bytes_total") == [20_000, 0]
    assert network.values("link_capacity_bytes_per_second") == [1000, 125_000]
    assert network.values("link_up") == [0, 1]


def test_a_radios_port_has_an_empty_peer():
    network = Metered(routers=["a", "b"], links=[])
    network.metrics.add(
        Report(
            0, SECOND, -1, [], [], [(0, -1, PortCounts(100, 0, 50, {"fep": 1}, 3))], [], [], [], [], 0, {}, []
        )
    )
    network.metrics.add_readings(0, [Reading("pheromone", "", -1, False, 0.5)])
    for name, value in (("link_bytes_total", 150), ("queue_packets", 3), ("learning_pheromone", 0.5)):
        assert network.values(name, router="a", peer="") == [value]
    assert not network.values("link_up")
