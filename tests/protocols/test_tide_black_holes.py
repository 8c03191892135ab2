"""`tide` on a link that loses all data, while its hellos cross."""

import pytest

from routerd.sim.simulation import Simulation
from tests.support.virtual import plan, run

HOLE = {"at": "4s", "link": ["near", "t"], "loss": "100%", "only": "data", "for": "8s"}
LINKS = [["s", "near"], ["near", "t"], ["s", "far"], ["far", "farther"], ["farther", "t"]]


def network(rate, delay, traffic, links=LINKS, **more):
    return {
        "protocol": "tide",
        "routers": ["s", "near", "far", "farther", "t"],
        "links": links,
        "defaults": {"link": {"rate": rate, "delay": delay}},
        "traffic": [{"from": "s", "to": "t", **traffic}],
        "warmup": "2s",
        **more,
    }


@pytest.mark.parametrize(
    ("rate", "delay", "offered", "options"),
    [("10Mbps", "1ms", "500pps", {}), ("1Mbps", "1ms", "100pps", {}), ("1Gbps", "50ms", "500pps", {}),
     ("10Mbps", "1ms", "10pps", {}), ("10Mbps", "1ms", "200pps", {"budget": "0%"})],
)  # fmt: skip
def test_it_delivers_again_within_two_seconds_and_returns_after_the_repair(rate, delay, offered, options):
    scenario = network(rate, delay, {"rate": offered, "pattern": "constant"}, events=[HOLE], duration="18s")
    simulation = Simulation(plan(**scenario | {"protocol": {"name": "tide", **options}}))
    (event,) = simulation.run().events
    assert (event.outcome, event.after_repair.lost) == ("recovered", 0)
    assert event.recovery_ms < 2000
    before, during, after = (
        simulation.totals.timeline.row(second)["mean_delay_ms"] for second in (3, 10, 17)
    )
    assert during > 1.2 * before
    assert after == pytest.approx(before, rel=0.1)


def test_tcp_gets_round_it():
    result = run(**network("2Mbps", "2ms", {"transport": "cubic"}, events=[HOLE], duration="11s"))
    assert result.packets.dropped["no_route"] == 0
    assert result.goodput_bps > 1.2e6


def test_a_black_hole_is_still_the_last_resort():
    """The way back works, and the way there loses nothing more than the link does."""
    events = [HOLE | {"one_way": True, "for": "2s"}]
    scenario = network("10Mbps", "1ms", {}, LINKS[:2], events=events, duration="8s")
    flows = [{"from": a, "to": b, "rate": "100pps", "pattern": "constant"} for a, b in ("st", "ts")]
    packets = run(**scenario | {"traffic": flows}).packets
    assert packets.sent - packets.delivered == packets.dropped["loss"] == 200


@pytest.mark.parametrize(
    ("link", "offered"),
    [({"queue": 0}, "5000pps"), ({"queue": 3, "rate": "1Mbps"}, "2000pps"), ({"rate": "19.2kbps"}, "200pps"),
     ({"delay": "1500ms", "jitter": "300ms"}, "200pps")],
)  # fmt: skip
def test_no_full_queue_or_slow_or_long_link_passes_for_loss(link, offered):
    links = [["s", "near"], {"between": ["near", "t"], **link}, ["s", "far"], ["far", "farther"]]
    result = run(**network("10Mbps", "1ms", {"rate": offered}, links, duration="12s", warmup="0s"))
    assert result.packets.delivered > 10
    assert "sent" in result.control.kinds
    assert "missing" not in result.control.kinds


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_large_packet_that_is_lost_among_small_ones_makes_no_black_hole(seed):
    flows = [
        {"name": "small", "from": "s", "to": "t", "rate": "200pps", "size": "40B", "stop": "10s"},
        {"name": "large", "from": "s", "to": "t", "rate": "2pps", "size": "1500B", "start": "10s"},
    ]
    link = {"rate": "1Mbps", "delay": "2ms", "loss": "10%"}
    scenario = network("1Mbps", "2ms", {}, duration="40s", seed=seed)
    result = run(**scenario | {"traffic": flows, "defaults": {"link": link}})
    assert result.control.kinds["missing"] > 10
    assert "probe_ack" not in result.control.kinds
