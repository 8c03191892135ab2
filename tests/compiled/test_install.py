"""routerd works away from its checkout, with a compiler and without, and never runs a stale build."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from routerd import compiled
from tests.support.shell import VALID_OR_BUSY
from tests.watch.monitor.prometheus import running_prometheus

TOP = Path(__file__).parents[2]
NOTICE = "routerd runs interpreted"


def install(shell, **variables):
    source, site = shell.folder / "source", shell.folder / "site"
    for name in ("routerd", "topologies"):
        shutil.copytree(
            TOP / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__", "_built")
        )
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(TOP / name, source)
    (source / "build").mkdir()
    (source / "build/core").symlink_to(TOP / "build/core")  # what is compiled already
    shell.environment.pop("ROUTERD_COMPILED", None)
    flags = "--quiet", "--no-deps", "--no-index", "--no-build-isolation"
    command = [sys.executable, "-m", "pip", "install", *flags, "--target", site, source]
    subprocess.run(command, check=True, env=shell.environment | variables)
    shutil.rmtree(source)
    shell.environment["PYTHONPATH"] = str(site)
    return site / "routerd"


def files_of(package, folder):
    return {file.relative_to(package) for file in (package / folder).rglob("*")}


@pytest.mark.slow
def test_a_wheel_that_was_built_with_no_compiler_holds_all_that_a_live_run_needs(shell):
    package = install(shell, CC="no-such-compiler")
    assert files_of(package, "watch/page") == files_of(TOP / "routerd", "watch/page")

    (package / "bundled/ring.yaml").rename(package / "bundled/installed.yaml")
    done = shell.run("up", "installed", "--duration", "1s", "--json", status=VALID_OR_BUSY)
    result = json.loads(done.stdout)
    assert result["packets"]["sent"] > 0
    assert not result["host"]["compiled"]
    assert done.stderr.count(NOTICE) == 1


@pytest.mark.slow
@pytest.mark.outside_program
def test_an_installed_wheel_has_the_monitor_and_is_scraped_by_it(shell):
    package = install(shell, ROUTERD_COMPILED="0")
    assert files_of(package, "watch/monitor/files") == files_of(TOP / "routerd", "watch/monitor/files")
    (package / "bundled/ring.yaml").rename(package / "bundled/installed.yaml")
    with running_prometheus(shell) as prometheus:
        arguments = "--duration", "1s", "--set", "warmup=0s", "--workers", 1
        result = shell.json("up", "installed", *arguments, status=VALID_OR_BUSY)
        sent = [samples for _, samples in prometheus.samples("routerd_packets_sent_total")]
        assert prometheus.ask("rules")["groups"]
    assert {samples[0][1] for samples in sent} == {0}
    assert sum(samples[-1][1] for samples in sent) == result["packets"]["sent"] > 0


@pytest.mark.slow
@pytest.mark.skipif(not compiled.in_use, reason="the core is not compiled")
def test_an_edit_takes_effect_in_a_compiled_install(shell):
    flow = {"from": 0, "to": 1, "rate": "10pps"}
    file = shell.write(routers=2, links=[[0, 1]], traffic=[flow], protocol="static", duration="2s")
    wire = install(shell) / "world/wire.py"
    done = shell.run("sim", file, "--json")
    before = json.loads(done.stdout)
    assert before["host"]["compiled"]
    assert NOTICE not in done.stderr

    times = wire.stat()
    wire.write_text(wire.read_text().replace("finish + self.delay", "finish + self.delay + 10**9"))
    os.utime(wire, ns=(times.st_atime_ns, times.st_mtime_ns))  # as an archive or a copy may leave it
    done = shell.run("sim", file, "--json")
    after = json.loads(done.stdout)
    assert not after["host"]["compiled"]
    assert done.stderr.count(NOTICE) == 1
    assert after["delay_ms"]["mean"] == pytest.approx(before["delay_ms"]["mean"] + 1000)


def test_the_notice_comes_once_and_does_not_turn_compiling_off(monkeypatch, capsys):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(compiled, "in_use", False)
    compiled.tell_if_slow()
    compiled.tell_if_slow()
    assert capsys.readouterr().err.count(NOTICE) == 1
    assert not compiled.is_turned_off()


def test_what_an_editor_or_an_archive_leaves_beside_a_source_is_no_source(tmp_path, monkeypatch):
    for name in ("port.py", "port.pxd", "._port.py", "._port.pxd"):
        (tmp_path / name).touch()
    (tmp_path / ".#port.pxd").symlink_to("me@here.1")
    monkeypatch.setattr(compiled, "PACKAGE", tmp_path)
    assert compiled.sources() == {"routerd.port": tmp_path / "port.py"}
