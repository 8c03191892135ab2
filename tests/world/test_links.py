"""Links, queues and forwarding, against arithmetic and queueing theory."""

import pytest

from tests.support.virtual import CASES, balances, run, run_case


def one_link(link, duration="10s", **flow):
    return run(
        protocol="static",
        duration=duration,
        warmup="0s",
        routers=["a", "b"],
        links=[{"between": ["a", "b"], **link}],
        traffic=[{"from": "a", "to": "b", **flow}],
    )


def chain(length, **more):
    links = [[n, n + 1] for n in range(length - 1)]
    flow = {"from": 0, "to": length - 1, "rate": "100pps", "pattern": "constant"}
    return run(**{"protocol": "static", "routers": length, "links": links, "traffic": [flow], **more})


def test_an_idle_link_takes_transmission_plus_delay():
    result = one_link({"rate": "1Mbps", "delay": "10ms"}, rate="10pps", size="1000B", pattern="constant")
    assert result.delay_ms.model_dump() == {"mean": 18, "p50": 18, "p99": 18, "max": 18}
    assert result.packets.sent == result.packets.delivered == result.packets.hops == 100


BUSY = {"rate": "8Mbps", "delay": "0ms", "queue": 10_000}  # 1000B take 1 ms


def test_fixed_sizes_match_m_d_1():
    result = one_link(BUSY, "400s", rate="800pps", size="1000B")
    assert result.delay_ms.mean == pytest.approx(1 + 0.8 / (2 * 0.2), rel=0.03)


def test_exponential_sizes_match_m_m_1():
    delay = one_link(BUSY, "1000s", rate="800pps", size={"exponential": "1000B"}).delay_ms
    assert delay.mean == pytest.approx(1 / (1 - 0.8), rel=0.03)
    assert delay.p50 == pytest.approx(5 * 0.6931, rel=0.03)  # the delay is exponential too
    assert delay.p99 == pytest.approx(5 * 4.6052, rel=0.06)


def test_a_short_queue_drops_as_m_m_1_k_says():
    packets = one_link(BUSY | {"queue": 4}, "100s", rate="800pps", size={"exponential": "1000B"}).packets
    assert packets.dropped["queue"] / packets.sent == pytest.approx(0.2 * 0.8**5 / (1 - 0.8**6), rel=0.05)
    assert balances(packets)


def test_loss_drops_its_share():
    packets = one_link({"loss": "10%"}, rate="2000pps").packets
    assert packets.dropped["loss"] / packets.sent == pytest.approx(0.1, abs=0.007)


def test_the_drain_waits_for_packets_on_a_long_wire():
    result = one_link({"delay": "100s"}, rate="10pps", pattern="constant")
    assert result.packets.delivered == result.packets.sent == 100
    assert result.delay_ms.mean == pytest.approx(100_000.41)


def test_the_drain_waits_for_a_slow_router():
    routers = {"0": {}, "1": {"forward_rate": "0.02pps"}, "2": {}}
    packets = chain(3, routers=routers, duration="50ms", warmup="0s").packets
    assert packets.delivered == packets.sent == 5


def test_a_deep_queue_keeps_its_slowest_packets():
    result = run_case("deep-queue")
    assert result.packets.delivered == result.packets.sent
    growth = 2 / (1 - result.control.link_share) - 1  # seconds of delay for each second of sending
    expected = 1000 * growth * 32.5, 1000 * growth * 59.45
    assert (result.delay_ms.mean, result.delay_ms.p99) == pytest.approx(expected, rel=0.005)
    assert expected == pytest.approx((34_100, 62_100), rel=0.01)
    assert [each.met for each in result.expect.values()] == [False, False]


def test_delays_are_not_valid_if_many_packets_never_move_again():
    link = {"between": [0, 1], "rate": "200kbps", "queue": 1000}
    pause = {"at": "9s", "router": 0, "state": "paused"}
    result = chain(2, links=[link], events=[pause], warmup="0s", expect={"max_mean_delay": "1h"})
    assert result.packets.in_flight == pytest.approx(9 * (100 - 200e3 / 4096), abs=2)
    assert balances(result.packets)
    assert "still under way" in result.problems[0]
    assert (result.valid, result.exit_status, result.expect["max_mean_delay"].met) == (False, 3, False)


def test_a_link_with_frames_of_a_nanosecond_keeps_to_its_rate():
    packets = run_case("fast-link").packets
    assert packets.dropped["queue"] / packets.sent == pytest.approx(1 / 6, rel=0.001)


def test_a_router_with_turns_of_a_few_nanoseconds_keeps_to_its_rate():
    fast = {"link": {"rate": "1000Gbps"}, "router": {"forward_rate": "300mpps", "forward_queue": 5}}
    flow = {"from": 0, "to": 1, "rate": "500mpps", "size": "64B", "pattern": "constant"}
    packets = chain(2, defaults=fast, traffic=[flow], duration="20us", warmup="10us").packets
    assert packets.delivered == pytest.approx(3000, abs=2)


def test_microseconds_print_as_such(shell):
    assert "mean 1.13 us" in shell.run("sim", CASES / "fast-link.yaml").stdout


def test_a_warm_up_that_ends_before_convergence_is_noted():
    result = chain(9, protocol="spf", defaults={"link": {"delay": "600ms"}}, warmup="2s")
    assert "longer than the warm-up" in result.notes[0]


def test_lost_control_messages_are_counted():
    control = chain(
        2, protocol="spf", traffic=[], defaults={"link": {"loss": "10%"}}, duration="200s"
    ).control
    assert control.dropped / control.messages == pytest.approx(0.1, abs=0.025)


@pytest.mark.parametrize(("ttl", "fate"), [(3, "delivered"), (2, "ttl")])
def test_ttl_counts_links(ttl, fate):
    packets = chain(4, ttl=ttl).packets
    assert {"delivered": packets.delivered, **packets.dropped}[fate] == packets.sent == 500


def test_forward_rate_limits_a_router():
    routers = {"0": {}, "1": {"forward_rate": "40pps", "forward_queue": 10}, "2": {}}
    result = chain(3, routers=routers)
    assert result.packets.delivered == pytest.approx(5 * 40, abs=1)
    assert result.delay_ms.mean == pytest.approx(10 * 25, rel=0.03)
    assert balances(result.packets)


def test_control_messages_are_charged_to_the_links():
    control = chain(2, protocol="spf", traffic=[]).control
    assert control.kinds == {"hello": 2 * 4 * 5}
    assert control.bytes / control.messages == pytest.approx(28 + 19, abs=2)
    assert control.link_share == pytest.approx(8 * control.bytes / (2 * 10e6 * 5))


def test_a_protocols_header_takes_link_time():
    plain, with_path = (chain(3, protocol=name).delay_ms.p50 for name in ("static", "somra"))
    assert with_path - plain == pytest.approx(2 * 4 * 8 / 10e3)  # [0, 1, 2] is 4 bytes, on 2 links
