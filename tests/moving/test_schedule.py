"""Links that follow a table. Packets take 0.1 ms to send, so each delay can be worked out by hand."""

import pytest
from pytest import approx

import routerd
from routerd.topology.load.describe import notes
from tests.moving.support import Journeys, scheduled, steady
from tests.support.virtual import balances

LINE = {"links": [["a", "b"]], "protocol": "static"}


def test_delay_rate_and_loss_follow_the_rows_in_the_order_of_time(tmp_path):
    rows = ["6,a,b,,,,25%", "2,a,b,,30,,", "4,b,a,,,1000000,"]
    run = Journeys(scheduled(tmp_path, rows, **LINE, duration="26s"))
    assert [run.delays_ms(*span) for span in ((0, 2), (2, 4), (4, 26))] == [{10.1}, {30.1}, {31}]
    assert min(sent for sent, *_ in run.drops) >= 6
    assert run.result.packets.dropped["loss"] == approx(2000 * 0.25, abs=4 * (2000 * 0.25 * 0.75) ** 0.5)
    assert (run.result.events, run.result.link_changes, run.result.handovers) == ([], 0, None)


def test_a_direction_with_values_of_its_own_keeps_them(tmp_path):
    traffic = [steady("a", "b", name="there"), steady("b", "a", name="back")]
    result = routerd.simulate(scheduled(tmp_path, ["0,a,b,,30,,", "0,b,a,,5,,"], **LINE, traffic=traffic))
    assert [result.flows[name].delay_ms.mean for name in ("there", "back")] == approx([30.1, 5.1])


def test_packets_keep_their_order_as_the_delay_shrinks(tmp_path):
    run = Journeys(scheduled(tmp_path, ["0,a,b,,500,,", "3,a,b,,1,,"], **LINE))
    sent = [each for each, *_ in run.arrivals]
    assert sent == sorted(sent) and run.result.packets.reordered == 0
    last_slow = max(each for each in sent if each < 3) + 0.5001
    for each, delay, _ in run.arrivals:
        assert each < 3 or each + delay == approx(max(each + 0.0011, last_slow))


def test_a_link_that_goes_loses_its_queue_but_not_what_has_set_out(tmp_path):
    flood = [steady("a", "b", "1000pps", stop="2s")]
    rows = ["0,a,b,,400,100000,", "2,a,b,down,,,"]
    run = Journeys(scheduled(tmp_path, rows, **LINE, traffic=flood, warmup="0s"))
    assert len(run.arrivals) == approx(2 * 100, abs=1)
    assert run.result.packets.dropped["link_down"] == approx(100, abs=1)
    assert balances(run.result.packets)


def test_a_link_that_the_file_lacks_is_away_until_its_first_row(tmp_path):
    run = Journeys(scheduled(tmp_path, ["4,a,b,,1,,", "7,a,b,0,,,"], links=[["a", "c"], ["c", "b"]]))
    assert [run.delays_ms(*span) for span in ((0, 4), (4, 7), (7, 10))] == [{20.2}, {1.1}, {20.2}]
    assert (run.drops, run.result.link_changes, run.result.stretch) == ([], 2, None)


@pytest.mark.parametrize("protocol", ["snapshot", "optimal"])
def test_the_references_follow_a_handover_and_a_drift(tmp_path, protocol):
    rows = ["2,a,b,down,,,", "4,a,b,up,,,", "6,a,b,,25,,", "8,a,b,,15,,"]
    run = Journeys(scheduled(tmp_path, rows, protocol=protocol))
    delays = [run.delays_ms(since, since + 2) for since in range(0, 10, 2)]
    assert delays == [{10.1}, {20.2}, {10.1}, {20.2}, {15.1}]
    assert run.drops == []


def test_optimal_splits_anew_when_a_rate_falls(tmp_path):
    def delivered(protocol):
        traffic = [steady("a", "b", "1500pps")]
        scenario = scheduled(tmp_path, ["2,a,b,,,1000000,"], protocol=protocol, traffic=traffic, warmup="3s")
        return routerd.simulate(scenario).packets.delivered_share

    assert delivered("optimal") == 1
    assert delivered("snapshot") == approx(1 / 1.5, abs=0.01)


def test_use_and_the_share_of_control_count_what_the_links_could_carry_at_each_time(tmp_path):
    rows = ["4,a,b,,,1000000,", "7,a,b,down,,,"]
    result = routerd.simulate(scheduled(tmp_path, rows, links=[["a", "b"]], protocol="spf"))
    assert result.links[0].utilisation == approx(3 * (0.01 + 0.1) / 9, rel=0.02)
    assert result.control.link_share == approx(8 * result.control.bytes / (2 * 3 * (10e6 + 1e6)), rel=0.01)


def test_changes_in_the_warm_up_and_after_the_end_are_not_counted(tmp_path):
    rows = [f"{at},a,c,{n % 2},,," for n, at in enumerate([0.5, 1, 2, 9.9, 10, 11])]
    assert routerd.simulate(scheduled(tmp_path, rows)).link_changes == 3


def test_a_drifting_delay_floods_only_when_it_has_grown_by_a_quarter(tmp_path):
    def lsas(growth):
        rows = [f"{2 + n / 10},a,b,,{10 * growth ** (n / 70):.6f},," for n in range(71)]
        link = {"delay": "10ms", "cost": "delay"}
        run = Journeys(scheduled(tmp_path, rows, protocol="spf", defaults={"link": link}))
        return run.result.control.kinds.get("lsa", 0), run.arrivals[-1][2]

    assert lsas(1.24) == (0, ("a", "b"))
    messages, way = lsas(3)  # 1.25 to the fourth is under 3. Each end's LSA crosses at most four directions.
    assert 0 < messages <= 4 * 2 * 4 and way == ("a", "c", "b")


def test_a_saved_run_takes_its_schedule_along(tmp_path, shell):
    (shell.folder / "plan.csv").write_text("Time (ms);From;To;Status;Delay (us)\n1500;a;b;UP;2500,5\n")
    file = shell.write(routers=["a", "b"], schedule="plan.csv", protocol="spf", traffic=[steady("a", "b")])
    first = shell.json("sim", file, "--duration", "3s", "--out", "run")
    (shell.folder / "plan.csv").unlink()
    assert first["delay_ms"]["mean"] == approx(2.6005, abs=0.01)
    assert shell.json("sim", "run/topology.yaml")["packets"] == first["packets"]


@pytest.mark.parametrize(
    ("rows", "is_told"),
    [
        (["3,a,c,down,,,"], True),
        (["3,a,c,down,,,", "5,c,a,up,,,"], True),
        (["1,c,a,,5,,", "3,a,c,down,,,"], False),
        (["0,a,c,down,,,", "5,a,c,up,,,"], False),
        (["3,a,b,down,,,"], False),
    ],
)
def test_a_note_tells_of_a_link_that_goes_down_before_it_was_there(tmp_path, rows, is_told):
    told = " ".join(notes(scheduled(tmp_path, rows, links=[["a", "b"], ["b", "c"]]).plan()))
    assert ("takes the link a - c down, but it is away from the start" in told) == is_told
