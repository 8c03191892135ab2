"""What every registered wired protocol must withstand."""

import math
from functools import cache

import msgpack
import networkx as nx
import pytest
from hypothesis import Phase, given, seed, settings
from hypothesis import strategies as st

from routerd.plugins.choices import PROTOCOL
from routerd.protocols import PROTOCOLS
from routerd.protocols.linkstate.flooding import Flooding
from routerd.router.packet import ControlFrame
from routerd.sim.simulation import Simulation
from routerd.support.units import SECOND
from tests.fault_search.checks import check_recovery, objects_held, settling_limit
from tests.support.hellos import forbid_giving_up
from tests.support.overhearing import control_shares
from tests.support.strategies import NONSENSE, disasters, mutated, restarts
from tests.support.virtual import MessagesTo0From1, plan, run, started

WIRED = [name for name in PROTOCOLS if not PROTOCOL.find(name).needs_radio]
every_protocol = pytest.mark.parametrize("protocol", WIRED)
SEARCHES = {"disasters": disasters(), "restarts": restarts()}


@pytest.mark.slow
@every_protocol
@pytest.mark.parametrize("search", SEARCHES)
@given(data=st.data())
def test_all_pairs_deliver_again_after_any_faults(protocol, search, data):
    check_recovery(protocol, *data.draw(SEARCHES[search]))


@pytest.mark.parametrize("variant", range(5))
@pytest.mark.parametrize("dropped_step", ["_exchange_database", "_overtake"])
def test_the_fault_test_finds_a_planted_bug(dropped_step, variant, monkeypatch):
    """The test above, with CI's settings but no shrinking. Any edit changes its examples, so no seed may matter."""
    monkeypatch.setattr(Flooding, dropped_step, lambda *_: None)

    @seed(variant)
    @settings(settings.get_profile("quick"), phases=[Phase.generate], report_multiple_bugs=False)
    @given(data=st.data())
    def search(data):
        test_all_pairs_deliver_again_after_any_faults.hypothesis.inner_test("spf", "restarts", data)

    with pytest.raises(AssertionError, match="did not recover"):
        search()


def square(protocol, **more):
    links = [*map(list, nx.cycle_graph(4).edges), [0, 2]]
    return {
        "protocol": protocol,
        "routers": 4,
        "links": links,
        "traffic": [{"matrix": "uniform", "rate": "50pps"}],
        **more,
    }


@every_protocol
@pytest.mark.parametrize(
    ("rate", "delay", "size", "pps", "seconds"),
    [
        ("1.2kbps", "1us", "50B", 1, 200),
        ("1.2kbps", "2s", "1500B", 0.05, 400),
        ("9.6kbps", "300ms", "512B", 1, 60),
        ("64kbps", "1ms", "9000B", 0.5, 60),
        ("512kbps", "1us", "65000B", 0.5, 60),
        ("10Mbps", "2s", "512B", 2, 40),
        ("400Gbps", "1us", "512B", 20, 8),
        ("400Gbps", "2s", "9000B", 2, 40),
    ],
)
def test_any_link_keeps_its_neighbours_and_has_room_for_data(
    protocol, rate, delay, size, pps, seconds, monkeypatch
):
    forbid_giving_up(monkeypatch)
    traffic = [{"matrix": "uniform", "rate": f"{pps}pps", "size": size}]
    link = {"rate": rate, "delay": delay}
    result, shares = control_shares(
        **square(protocol, defaults={"link": link}, traffic=traffic, duration=f"{seconds}s")
    )
    assert result.packets.delivered == result.packets.sent > 0
    assert max(shares.values(), default=0) < 0.2


@pytest.mark.slow
@every_protocol
def test_state_stays_bounded_under_endless_chaos(protocol):
    chaos = {"at": "0s", "chaos": "links", "mtbf": "3s", "mttr": "1s"}
    simulation = started(plan(**square(protocol, duration="200s", events=[chaos])), 0)
    sizes = []
    for second in range(1, 161):
        simulation.clock.run_until(second * SECOND)
        if second % 5 == 0:
            held = sum(objects_held(router.protocol) for router in simulation.network.routers.values())
            sizes.append(held + simulation.clock.pending)
    assert max(sizes[16:]) < 1.3 * max(sizes[:16])


@every_protocol
def test_describing_routes_changes_nothing(protocol):
    simulation = Simulation(plan(**square(protocol, duration="4s")))

    def look(_):
        for id, router in simulation.network.routers.items():
            assert all(math.isfinite(reading.value) for reading in router.readings())
            for destination in set(range(4)) - {id}:
                if routes := router.protocol.routes(destination):
                    assert sum(route.share for route in routes) == pytest.approx(1)
                    assert all(route.next_hop in router.ports for route in routes)
        return True

    watched, unwatched = simulation.run(look), run(**square(protocol, duration="4s"))
    assert watched.model_dump(exclude={"host"}) == unwatched.model_dump(exclude={"host"})


@cache
def real_messages(protocol):
    """One of each kind that router 1 sends to router 0."""
    Simulation(plan(**square(protocol)), heard := MessagesTo0From1()).run()
    return list(heard.kinds.values())


@every_protocol
@given(data=st.data())
def test_bad_messages_neither_crash_nor_poison(protocol, data):
    """Some of them are well-formed lies, which a protocol may believe for as long as it may a stale truth."""
    settled = 1 + settling_limit(protocol)
    check = {"name": "check", "matrix": "uniform", "rate": "200pps", "start": f"{settled}s"}
    keys = square(protocol, duration=f"{settled + 0.5}s", warmup="0s")
    simulation = started(plan(**keys | {"traffic": [*keys["traffic"], check]}), 1)
    router = simulation.network.routers[0]
    for message in real_messages(protocol) * 8:
        router.receive(ControlFrame("", msgpack.packb(mutated(data.draw, message))), 1)
    router.receive(ControlFrame("", msgpack.packb(data.draw(NONSENSE))), 1)
    router.receive(ControlFrame("", data.draw(st.binary(max_size=40))), 1)
    simulation.clock.run_until(2 * SECOND)
    for id, each in simulation.network.routers.items():
        for route in (route for to in set(range(4)) - {id} for route in each.protocol.routes(to)):
            assert all(map(math.isfinite, [route.share, *route.values.values()]))
    packets = simulation.finish().flows["check"].packets
    assert packets.delivered == packets.sent > 0
