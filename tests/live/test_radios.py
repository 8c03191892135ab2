"""Radios over UDP."""

import pytest

from tests.support.radio import DIAMOND, DIRECT, flow, moves, radios
from tests.support.shell import VALID_OR_BUSY, eventually


@pytest.mark.parametrize("protocol", ["amdr", "aodv", {"name": "olsr", "hello": "500ms", "tc": "1s"}])
def test_commands_and_a_crash_on_radios(shell, protocol):
    mobility = moves(shell.folder, (0, 4, 5000, 900, 1))
    status = shell.up(shell.write(**radios(protocol, [*DIAMOND, (0, 900)], mobility=mobility)))
    pairs = (["0", "1"], ["0", "2"], ["1", "3"], ["2", "3"])
    assert status["links"] == [{"between": pair, "state": "up"} for pair in pairs]
    _, used, _ = eventually(lambda: shell.path(0, 3))
    shell.run("fault", "router", used, "down")
    other = {"1": "2", "2": "1"}[used]
    eventually(lambda: shell.path(0, 3) == ["0", other, "3"])
    eventually(lambda: shell.json("ping", 0, 3, "-c", 1, status=(0, 1))["received"])
    eventually(lambda: shell.path(0, 3) and shell.json("routes", 0)["routes"]["3"])
    status = shell.json("status")
    assert status["routers"]["4"]["position"] == pytest.approx([status["time_s"], 900], abs=0.5)
    assert "0 - 1" in shell.run("status").stdout
    assert shell.down()["host"]["rejected_datagrams"] == 0


def test_senders_in_different_processes_share_the_channel(shell):
    traffic = [flow(0, 2, 250), flow(1, 2, 250)]
    file = shell.write(
        **radios(DIRECT, [(0, 0), (9, 0), (20, 0)], traffic=traffic, duration="6s", warmup="2s")
    )
    live, virtual = shell.json("up", file, status=VALID_OR_BUSY), shell.json("sim", file)
    assert live["packets"]["unaccounted"] == 0
    # Without each other's notes of activity, they would deliver twice as much.
    assert live["packets"]["delivered"] == pytest.approx(virtual["packets"]["delivered"], rel=0.3)
