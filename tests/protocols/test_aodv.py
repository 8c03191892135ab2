"""AODV's searches, errors and restarts, against the times and counts that RFC 3561 gives."""

import pytest

from routerd.protocols.aodv.messages import Rreq
from routerd.units import SECOND
from tests.support.radio import LINE, flow, moves, next_hops, radios
from tests.support.virtual import plan, run, started

LONG_LINE = [(200 * n, 0) for n in range(5)]


def test_a_search_widens_backs_off_and_gives_up():
    traffic = [flow(0, 1, start="1s", stop="1.1s")]
    simulation = started(plan(**radios("aodv", [(0, 0), (900, 0)], traffic=traffic, duration="30s")), 0)
    router, requests = simulation.network.routers[0].protocol.router, []
    router.broadcast = lambda message: requests.append((router.now - 1, message))
    simulation.clock.run_until(29 * SECOND)
    assert all(isinstance(message, Rreq) for _, message in requests)
    assert [message.ttl for _, message in requests] == [1, 3, 5, 7, 35, 35, 35]
    assert [time for time, _ in requests] == pytest.approx([0, 0.24, 0.64, 1.2, 1.92, 4.72, 10.32])
    assert simulation.totals.timeline.row(22)["dropped_no_route"] == 1


def test_a_router_with_a_fresh_route_answers_for_the_destination():
    traffic = [flow(1, 4), flow(0, 4, start="6s")]
    result = run(**radios("aodv", LONG_LINE, traffic=traffic))
    assert result.control.kinds == {"rreq": 1, "rrep": 1}
    assert result.packets.delivered_share == 1


def test_an_error_travels_back_to_the_source():
    topology = radios("aodv", LONG_LINE, traffic=[flow(0, 4, 1)], events=[{"at": "5.5s", "router": 4}])
    assert next_hops(started(plan(**topology), 5.9), 0, 4) == [1]
    assert next_hops(started(plan(**topology), 6.3), 0, 4) == []


@pytest.mark.parametrize(("local_repair", "lost"), [(True, 0), (False, 1)])
def test_local_repair_saves_the_packet_that_meets_the_break(local_repair, lost, tmp_path):
    mobility = moves(tmp_path, (5.1, 4, 400, 50, 2000), (5.5, 2, 400, 900, 9000))
    protocol, places = {"name": "aodv", "local_repair": local_repair}, [*LONG_LINE[:4], (400, 600)]
    packets = run(**radios(protocol, places, traffic=[flow(0, 3, 1)], mobility=mobility)).packets
    assert packets.sent - packets.delivered == lost


def test_a_restarted_router_keeps_out_for_the_delete_period():
    traffic = [flow(1, 2, name="silent", start="7s", stop="20s"), flow(1, 2, name="back", start="22s")]
    events = [{"at": "5s", "router": 1, "for": "1s"}]
    flows = run(**radios("aodv", LINE, traffic=traffic, events=events, duration="25s")).flows
    assert [each.packets.delivered_share for each in flows.values()] == [0, 1]
