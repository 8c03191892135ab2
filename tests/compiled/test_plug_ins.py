"""The core's short cuts do not show to a plug-in that copies things, or derives from a built-in learner."""

import copy
import pickle

import numpy as np
import pytest

from routerd import api
from routerd.api import ForwardingTable, Kocra, QRouting, Static, TableProtocol, Tide, weighted
from tests.support.virtual import run

FLOW = {"from": 0, "to": 2, "rate": "150pps", "start": "600ms"}


def square(protocol, flow=FLOW):
    links, defaults = [[0, 1], [1, 2], [2, 3], [3, 0]], {"link": {"rate": "1Mbps"}}
    times = {"warmup": "0s", "duration": "1200ms"}
    return run(routers=4, links=links, defaults=defaults, traffic=[flow], protocol=protocol, **times)


def figures(result):
    assert not result.failure
    return result.delay_ms, result.control, result.packets


@pytest.mark.parametrize("flow", [FLOW, {"from": 0, "to": 2, "transport": "reno", "bytes": "5kB"}])
@pytest.mark.parametrize("copied", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_packet_can_be_copied(copied, flow):
    def seen(it):
        return it.source, it.destination, it.size, it.traffic_class.name, it.header, it.flow_key, it.is_tcp

    kept = []

    class Keeps(Static):
        def route(self, packet, previous):
            kept.append((copied(packet), seen(packet)))
            packet.set_header(self.router.id)
            return super().route(packet, previous)

    assert not square(Keeps, flow).failure
    assert len(kept) > 10
    assert all(seen(packet) == then for packet, then in kept)


def test_changing_the_estimates_that_it_was_given_leaves_the_table_alone():
    class InPlace(QRouting):
        def estimates(self, destination):
            estimates = super().estimates(destination)
            for neighbour in estimates:
                estimates[neighbour] += 1e-3 * neighbour
            return estimates

    class Anew(QRouting):
        def estimates(self, destination):
            return {peer: each + 1e-3 * peer for peer, each in super().estimates(destination).items()}

    class Looks(QRouting):
        def route(self, packet, previous):
            self.estimates(packet.destination).pop(1, None)
            return super().route(packet, previous)

    assert figures(square(InPlace)) == figures(square(Anew)) != figures(square(QRouting))
    assert figures(square(Looks)) == figures(square(QRouting))


@pytest.mark.parametrize("method", ["note_size", "answer"])
def test_an_override_in_q_routing_is_called(method):
    calls, hops = [], []

    def override(self, *arguments):
        calls.append(arguments)
        getattr(QRouting, method)(self, *arguments)

    def on_arrival(self, packet, previous):
        hops.append(previous)
        QRouting.on_arrival(self, packet, previous)

    assert not square(type("Derived", (QRouting,), {method: override, "on_arrival": on_arrival})).failure
    assert len(calls) == len(hops) > 0


@pytest.mark.parametrize(
    ("name", "base", "change"),
    [("qrouting", QRouting, {"learning_rate": 0.01}), ("tide", Tide, {"live_queues": False})],
)
def test_options_that_are_replaced_take_effect(name, base, change):
    class Anneals(base):
        def __init__(self, router, options):
            super().__init__(router, options)
            self.options = options.model_copy(update=change)

    replaced, given, usual = (
        figures(square(each, FLOW | {"to": 1, "rate": "300pps"}))
        for each in (Anneals, {"name": name} | change, name)
    )
    assert replaced == given != usual


def test_a_table_is_asked_once_for_a_destination_until_it_is_cleared():
    asked = []

    class Clockwise(TableProtocol):
        def __init__(self, router, options):
            super().__init__(router, options)
            self.forwarding_table = ForwardingTable(self.look_up)
            router.after(0.9, self.forwarding_table.clear)

        def look_up(self, destination):
            asked.append((self.router.id, destination))
            return ((self.router.id + 1) % 4,)

    assert figures(square(Clockwise)) == figures(square("static"))
    assert sorted(asked) == [(0, 2), (0, 2), (1, 2), (1, 2)]


def test_the_rest_of_a_path_can_be_asked_for():
    seen = set()

    class Asks(Kocra):
        def on_arrival(self, packet, previous):
            seen.add((self.router.id, self.remaining(packet)))

    assert not square(Asks).failure
    assert seen == {(1, (2,)), (3, (2,)), (2, ())}


@pytest.mark.parametrize("weights", [[1.0], [1.0, 1.0, 0.0]])
def test_a_wrong_number_of_weights_ends_the_run(weights):
    failure = square(type("Miscounts", (Kocra,), {"weights": lambda *_: weights})).failure
    assert f"weights() gave {len(weights)} for 2 paths" in failure


def test_single_precision_weights_are_drawn_in_double_precision():
    assert weighted(np.ones(2, np.float32), lambda: 0.5 - 1e-12) == 0


def learner_of(protocol):
    made = []

    class Noted(protocol):
        def __init__(self, router, options):
            super().__init__(router, options)
            made.append(self)

    assert not square(Noted).failure
    return next(each for each in made if each.router.id == 0 and each.neighbours.up)


def test_single_precision_arguments_count_as_the_doubles_that_they_equal():
    neighbours = learner_of(QRouting).neighbours

    def figures_from(number):
        table, network = api.EstimateTable(neighbours, number), api.NeuralNetwork.untrained([1, 2, 1], 0)
        table.on_neighbour(1, True, {2: number})
        errors = [table.move(to, 1, number * 4, number) for to in (2, 3)]
        network.learn({0: number}, {0: number})
        network.step(number)
        times = api.microseconds(number * 1024), neighbours.link_time(1, number)
        return repr((errors, table.columns(), network.layers(), times))

    assert figures_from(np.float32(0.1)) == figures_from(float(np.float32(0.1)))


def test_a_deep_copy_of_a_table_has_its_own_estimates_and_the_same_neighbours():
    neighbours = learner_of(QRouting).neighbours
    table = api.EstimateTable(neighbours)
    table.on_neighbour(1, True, {2: 4.0})
    assert copy.copy(table).row(2) == table.row(2) == {1: 4.0, 3: 0.0}
    other = copy.deepcopy(table)
    other.move(2, 1, 0.0, 0.5)
    assert (table.row(2)[1], other.row(2)[1]) == (4.0, 2.0)
    del neighbours.up[3]
    other.on_neighbour(3, False)
    assert other.row(2) == {1: 2.0}


_OF_LEARNERS = "route hop_time note_size note_error note_favourite on_neighbour"
_OF_Q_ROUTING = f"{_OF_LEARNERS} on_arrival estimates learn confidence answer outlook hear"
OVERRIDABLE = {
    "QRouting": f"{_OF_Q_ROUTING} move",
    "DualReinforcementQ": f"{_OF_Q_ROUTING} move",
    "Konrs": _OF_Q_ROUTING,
    "Cpn": f"{_OF_LEARNERS} on_arrival",
    "AntNet": _OF_LEARNERS,
    "Kocra": "route on_arrival draw weights remaining on_map",
    "Somra": "route draw weights on_map",
    "Halo": "route on_map on_neighbour",
    "Policy": "route choose observe on_map",
    "GraphPolicy": "route on_arrival ways_to hear",
}


@pytest.mark.parametrize("name", OVERRIDABLE)
def test_overrides_are_called_and_those_that_only_call_super_change_nothing(name):
    if name.endswith("Policy"):
        pytest.importorskip("onnxruntime")
    base, methods, called = getattr(api, name), OVERRIDABLE[name].split(), set()

    def override(method):
        def calls_super(self, *arguments):
            called.add(method)
            return getattr(super(derived, self), method)(*arguments)

        return calls_super

    derived = type("Derived", (base,), {method: override(method) for method in methods})
    assert figures(square(derived)) == figures(square(base))
    assert called == set(methods)


def test_a_plug_in_can_keep_its_estimates_in_the_table():
    class Avoids(api.HelloProtocol):
        def __init__(self, router, options):
            super().__init__(router, options)
            self.table = api.EstimateTable(self.neighbours)

        def on_neighbour(self, neighbour, up):
            self.table.on_neighbour(neighbour, up)

        def route(self, packet, previous):
            if packet.destination in self.neighbours.up:
                return packet.destination
            hop = self.table.best(packet.destination).neighbour
            self.table.move(packet.destination, hop, hop, 0.5)
            rows.append(self.table.row(packet.destination))
            return hop

    rows = []
    assert square(Avoids).packets.delivered_share == 1
    assert rows[:3] == [{1: 0.5, 3: 0.0}, {1: 0.5, 3: 1.5}, {1: 0.75, 3: 1.5}]
