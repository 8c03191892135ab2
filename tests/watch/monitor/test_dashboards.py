"""Two live runs of one name, scraped by a real Prometheus: one with faults, and then a steady one.

Every panel is checked for what holds of all panels, and against the run's own figures. A new one needs only
its line in `expected`, or in the test of faults.
"""

import csv
import json
import os
import re
import shutil
import signal
import statistics
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from pytest import approx

from routerd.watch.monitor.dashboards import DASHBOARDS
from tests.support.shell import VALID_OR_BUSY, Shell, eventually, skip_unless_valid
from tests.watch.monitor.prometheus import npm_modules, running_prometheus
from tests.watch.tools import PROJECT, program, request, run

pytestmark = [pytest.mark.outside_program, pytest.mark.slow]

NETWORK = 'São "Paulo" & co'
ODD = 'c.*"}\\ <b>'
DURATION = 8
LINE = {
    "warmup": "0s",
    "protocol": "kocra",
    "scheduler": "gauged.py:Gauged",
    "routers": ["a", "b", ODD],
    "defaults": {"link": {"rate": "1Mbps", "delay": "10ms"}},
    "links": [{"between": ["a", "b"], "reverse": {"rate": "200kbps", "queue": 10}}, ["b", ODD]],
    "classes": {"voice": {"delay": "50ms"}},
    "traffic": [
        {"from": "a", "to": ODD, "rate": "80pps", "pattern": "constant", "class": "voice"},
        {"from": "b", "to": "a", "rate": "100pps", "pattern": "constant"},
    ],
}
FAULTS = [{"at": "1s", "link": ["a", "b"], "for": "3s"}, {"at": "2s", "router": ODD, "for": "2s"}]
OF_FAULTS = {"Links that were cut", "Routers that were down", "Routers that were silent", "Alerts"}
PANELS = [(name, panel) for name, dashboard in DASHBOARDS.items() for panel in dashboard["panels"]]


@dataclass
class Run:
    result: dict
    since: float
    """From the address that `up` printed."""
    began: float
    until: float


class OneOf(list):
    def __eq__(self, value):
        return approx(value) in self


def finished(prometheus, result, address):
    parts = urlsplit(address)
    assert (parts.netloc, parts.path) == ("127.0.0.1:3131", f"/d/{DASHBOARDS['overview']['uid']}")
    query = parse_qs(parts.query)
    assert (query["var-network"], query["to"]) == ([NETWORK], ["now"])
    starts = prometheus.samples("routerd_run_start_timestamp_seconds")
    began = max(samples[-1][1] for _, samples in starts)
    return Run(result, int(query["from"][0]) / 1000, began, time.time())


def with_faults(shell, prometheus):
    """Returns the run, and when router b was stopped."""
    status = shell.up(shell.write(**LINE, events=FAULTS), "--name", NETWORK)
    assert f"Grafana: {status['dashboard_url']}\n" in shell.run("status").stdout
    eventually(lambda: shell.json("status")["time_s"] > 6)
    metrics = request(status["metrics_url"])[1]
    assert not run(program("promtool"), "check", "metrics", input=metrics)
    os.kill(pid := status["routers"]["b"]["pid"], signal.SIGSTOP)
    stopped = time.time()
    try:
        eventually(lambda: prometheus.samples('ALERTS{alertname="RouterdRouterSilent"}'))
        time.sleep(1)  # for a graph's next step
    finally:
        os.kill(pid, signal.SIGCONT)
    return finished(prometheus, shell.down(), status["dashboard_url"]), stopped


def steady(shell, prometheus):
    arguments = "--name", NETWORK, "--duration", f"{DURATION}s", "--out", "steady", "--json"
    done = shell.run("up", shell.write(**LINE), *arguments, status=VALID_OR_BUSY)
    return finished(prometheus, json.loads(done.stdout), re.search(r"Grafana: (.*)", done.stderr)[1])


def skip_if_scrapes_were_missed(prometheus, *runs):
    scrapes = sorted(at for _, samples in prometheus.samples("routerd_run_info") for at, _ in samples)
    for each in runs:
        times = (at for at in scrapes if each.since < at < each.until)
        if max(later - at for at, later in pairwise(times)) > 1.5:
            pytest.skip("the machine was too busy for a scrape each second")


def test_every_panel_shows_what_the_runs_themselves_found(tmp_path):
    program("promtool"), program("node"), npm_modules("@grafana/data")
    shutil.copy(PROJECT / "tests" / "watch" / "gauged.py", tmp_path)
    with Shell(tmp_path) as shell, running_prometheus(shell) as prometheus:
        first, stopped = with_faults(shell, prometheus)
        time.sleep(2)  # a dashboard's range begins that much before its run
        second = steady(shell, prometheus)
        assert not list(Path(shell.runtime.name).glob("*-targets/*"))
        skip_if_scrapes_were_missed(prometheus, first, second)
        of_first, of_second = (prometheus.shown(NETWORK, run.since, run.until) for run in (first, second))
        of_both = prometheus.shown(NETWORK, first.since)
        of_a_day = prometheus.shown(NETWORK, time.time() - 86400)
        of_odd = prometheus.shown(NETWORK, second.since, router=ODD)
        alerts = prometheus.samples('ALERTS{alertname="RouterdRouterSilent"}')
        silences = [each for _, run in prometheus.samples("routerd_router_silent_seconds") for each in run]
        down = prometheus.samples('ALERTS{alertname="RouterdRouterDown"}')

    for name, panel in PANELS:
        subject = of_first if panel["title"] in OF_FAULTS else of_second
        for each in (subject, of_both):
            check_well_formed(panel, each[name]["panels"][panel["title"]])
    for each in of_second.values():
        assert each["choices"] == {"network": [NETWORK], "router": ["a", "b", ODD]}
    for each in (of_second, of_both, of_a_day):
        check_figures(panels_of(each), second.result)
    assert {each["legend"] for each in panels_of(of_odd)["Traffic"]["series"]} == {"delivered"}
    assert [each["router"] for each, _ in down] == [ODD]

    skip_unless_valid(second.result)
    check_graphs(panels_of(of_second), second, tmp_path / "steady")
    check_faults(of_first, first, stopped)
    ((labels, ((fired, _), *_)),) = alerts
    assert labels["router"] == "b"
    assert fired - min(at for at, seconds in silences if seconds) < 0.5  # from the scrape that showed it


def panels_of(shown):
    return {title: panel for each in shown.values() for title, panel in each["panels"].items()}


def check_well_formed(panel, shown):
    title, series = panel["title"], shown["series"]
    assert shown["is_unit_known"], title
    for target in panel["targets"]:
        pattern = ".+".join(map(re.escape, re.split(r"{{\w+}}", target["legendFormat"])))
        assert any(re.fullmatch(pattern, each["legend"]) for each in series), f"{title} is empty: {target}"
    needed = set(re.findall(r"{{(\w+)}}", str([target["legendFormat"] for target in panel["targets"]])))
    assert len({each["legend"] for each in series}) == len(series), f"{title} has a legend twice"
    for each in series:
        assert needed <= each["labels"].keys(), title
        assert all(value is not None and value >= 0 for value in each["values"]), title
        assert not any("  " in text for text in each["texts"]), title
        assert each["dashed"] == each["legend"].endswith(" target"), title


def expected_figures(result):
    packets = result["packets"]
    return {
        "Sent": f"{packets['sent']:,}",
        "Delivered": f"{packets['delivered']:,}",
        "Dropped": f"{sum(packets['dropped'].values()):,}",
        "Mean delay": approx(result["delay_ms"]["mean"] / 1000),
        "Routers up": "3",
        "Figures valid": "yes" if result["valid"] else "NO",
        "Routers down": "0",
        "Routers silent": "0",
        "Longest silence": "0 s",
        "Directions cut": "0",
        "Longest stall": approx(result["host"]["lateness_ms"]["longest_stall"] / 1000, abs=1e-5),
        "Kernel drops": f"{result['host']['kernel_drops']:,}",
        "Rejected datagrams": f"{result['control']['rejected']:,}",
    }


def check_figures(panels, result):
    """Text is what the panel prints. A number is its value."""
    expected = expected_figures(result)
    for title in {panel["title"] for _, panel in PANELS if panel["type"] == "stat"}:
        ((text,), (series,)) = panels[title]["figures"], panels[title]["series"]
        assert (text if isinstance(expected[title], str) else series["values"][0]) == expected[title], title
    assert re.fullmatch(r"[\d.]+ ms", panels["Mean delay"]["figures"][0])


def expected(result, folder):
    """For each graph: a unit that it prints, and the level of some or all of its lines."""
    packets, classes, control = result["packets"], result["classes"], result["control"]
    links = {f"{each['from']} → {each['to']}": each for each in result["links"]}
    with (folder / "gauges.csv").open() as file:
        gauges = list(csv.DictReader(file))

    def level(value, within=0.1, margin=0.0):
        return approx(value, rel=within, abs=margin)

    def rate(count):
        return level(count / DURATION, margin=2)

    def steady_drops(counts):
        """Packets lack a route only at the start, and for longer on a busy machine."""
        return counts["dropped"] | {"no_route": 0}

    def gauge(name):
        return OneOf(float(row["value"]) for row in gauges if row["name"] == name)

    def by_class(figure):
        return {name: figure(each) for name, each in classes.items()}

    def by_link(figure):
        return {name: figure(each) for name, each in links.items()}

    def spread(name):
        return dict.fromkeys(("max", "min"), gauge(name))

    in_buckets = 0.34
    bits = sum(each["utilisation"] * (2e5 if name == "b → a" else 1e6) for name, each in links.items())
    traffic = "p/s", {verb: rate(packets[verb]) for verb in ("sent", "delivered")}
    drops = "p/s", {reason: rate(number) for reason, number in steady_drops(packets).items()}
    queues = "", by_link(lambda link: level(link["mean_queue"], 0.15, 0.5))
    delays = {
        key: level(result["delay_ms"][key] / 1000, 0.1 if key == "mean" else in_buckets)
        for key in ("mean", "p50", "p99")
    }
    lateness = result["host"]["lateness_ms"]["mean"] / 1000
    return {
        "Traffic": traffic,
        "Traffic, second by second": traffic,
        "End-to-end delay": ("ms", delays),
        "Use of the busiest links": ("%", by_link(lambda link: level(link["utilisation"]))),
        "Longest queues": queues,
        "Mean queues": queues,
        "Drops by reason": drops,
        "Drops, second by second": drops,
        "Drops by link": ("p/s", by_link(lambda link: rate(link["dropped"]))),
        "Load on the network": ("kb/s", {"all": level(bits), "control": rate(8 * control["bytes"])}),
        "Update error": ("s", spread("update_error_seconds")),
        "Exploration": (" bits", spread("route_entropy")),
        "Route changes": (" /s", {"changes": level(0, margin=2)}),
        "Control messages by kind": ("p/s", {kind: rate(n) for kind, n in control["kinds"].items()}),
        "Loops and reordering": ("p/s", {fate: rate(packets[fate]) for fate in ("looped", "reordered")}),
        "Mean delay against target": (
            "ms",
            by_class(lambda each: level(each["delay_ms"]["mean"] / 1000)) | {"voice target": 0.05},
        ),
        "p99 delay by class": (
            "ms",
            by_class(lambda each: level(each["delay_ms"]["p99"] / 1000, in_buckets, 0.02)),
        ),
        "Delivered by class": ("p/s", by_class(lambda each: rate(each["packets"]["delivered"]))),
        "Throughput by class": ("kb/s", by_class(lambda each: level(each["throughput_bps"]))),
        "Jitter by class": ("s", by_class(lambda each: level(each["jitter_ms"] / 1000, 0.4, 0.001))),
        "Drops by class": ("p/s", by_class(lambda each: rate(sum(steady_drops(each["packets"]).values())))),
        "Temperature": ("", spread("temperature")),
        "Pheromone": ("", {"a → b": gauge("pheromone")}),
        "Fullest queue": ("%", {"fullest": level(1, 0.15)}),
        "Host lateness": ("s", {"lateness": approx(lateness, abs=max(lateness, 0.001))}),
        "Processor use": ("%", {"routers": level(result["host"]["cpu_s"] / DURATION, 0.6)}),
    }


def check_graphs(panels, run, folder):
    graphs = expected(run.result, folder)
    for title in {panel["title"] for _, panel in PANELS if panel["type"] != "stat"} - OF_FAULTS:
        (unit, levels), lines = graphs[title], {each["legend"]: each for each in panels[title]["series"]}
        assert any(text.endswith(unit) for line in lines.values() for text in line["texts"]), title
        for legend, level in levels.items():
            line = lines[legend]
            assert statistics.median_low(during(line, run, 4.5, DURATION)) == level, f"{title}: {legend}"
            # A router's first report comes after 0.25 s, and its gauges after 1 s. A scrape and a step add 2 s.
            assert line["times"][0] < run.began + 3.1, f"{title} lacks the start"
    lines = {(title, each["legend"]): each for title, panel in panels.items() for each in panel["series"]}
    assert lines["Traffic", "sent"]["values"][0] == approx(180, rel=0.1)
    assert lines["Throughput by class", "voice"]["values"][1] == approx(80 * 512 * 8, rel=0.2)
    # These happen only in the first moments, before any scrape has seen their counters.
    assert lines["Control messages by kind", "lsa"]["values"][0] > 0
    assert lines["Route changes", "changes"]["values"][0] > 0
    assert not any(panels[title]["series"] for title in OF_FAULTS - {"Alerts"})


def during(line, run, start, stop, key="values"):
    return [
        each for at, each in zip(line["times"], line[key], strict=True) if start <= at - run.began <= stop
    ]


def check_faults(shown, run, stopped):
    panels = panels_of(shown)
    lines = {title: {each["legend"]: each for each in panel["series"]} for title, panel in panels.items()}
    for title, legends, words in (
        ("Links that were cut", {"a → b", "b → a"}, {"cut", "up"}),
        ("Routers that were down", {ODD, "b"}, {"down", "up"}),
        ("Routers that were silent", {"b"}, {"silent", "answers"}),
    ):
        assert lines[title].keys() == legends
        for line in lines[title].values():
            assert set(line["texts"]) == words and len(set(line["colours"])) == 2
    assert set(during(lines["Links that were cut"]["a → b"], run, 2.1, 4, "texts")) == {"cut"}
    assert set(lines["Alerts"]["RouterdRouterSilent"]["texts"]) == {"firing"}
    assert 0 in during(lines["Traffic, second by second"]["delivered"], run, 2, 5)
    assert max(lines["Drops, second by second"]["link_down"]["values"]) > 0
    assert 1 < panels["Longest silence"]["series"][0]["values"][0] < run.until - stopped
    assert panels["Figures valid"]["figures"] == ["NO"]
    for each in shown.values():
        marks = {title: at - run.began for title, at in each["marks"]}
        assert len(marks) == len(each["marks"]) == 4
        assert (marks["link a - b down"], marks["end of link a - b down"]) == approx((1, 4), abs=0.01)


def test_dashboards_fit_grafanas_schema(tmp_path):
    modules = npm_modules("@grafana/schema")
    (tmp_path / "node_modules").symlink_to(modules)
    lines = [f"const {name}: Checked = {json.dumps(each, indent=1)};" for name, each in DASHBOARDS.items()]
    # The check must be able to fail: tsc reports an error that was expected and did not come.
    good = json.dumps(DASHBOARDS["overview"])
    for number, (right, wrong) in enumerate(
        [('"lineWidth"', '"width"'), ('"never"', '"no"'), ('"unit"', '"units"')]
    ):
        lines += ["// @ts-expect-error", f"const wrong{number}: Checked = {good.replace(right, wrong)};"]
    schema = Path(__file__).with_name("schema.ts").read_text()
    (tmp_path / "check.ts").write_text("\n".join([schema, *lines]))
    flags = ("--noEmit", "--strict", "--skipLibCheck", "--lib", "es2020")
    assert not run(program("node"), modules / "typescript" / "bin" / "tsc", *flags, "check.ts", cwd=tmp_path)
