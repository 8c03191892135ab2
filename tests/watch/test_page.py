"""The page, driven in headless Chromium."""

import json
import os
import re
import signal
from itertools import combinations
from math import dist
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live.hosts.rights import require
from tests.support.shell import eventually
from tests.watch.tools import program

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture
def page():
    """The test fails if the page logs an error or a warning."""
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE_MS)
        page.complaints = []
        page.on(
            "console", lambda line: line.type in ("error", "warning") and page.complaints.append(line.text)
        )
        page.on("pageerror", lambda error: page.complaints.append(str(error)))
        yield page
        browser.close()
    assert not page.complaints


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def centres(page):
    boxes = page.locator(".router .body").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().toJSON())"
    )
    return [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]


def test_a_click_cuts_a_link_and_the_traffic_moves(shell, page):
    flow = '[{from: "24", to: "5", rate: 40pps, pattern: constant}]'
    status = shell.up("grid36", "--workers", 1, "--protocol", "spf", "--set", f"traffic={flow}")
    asked = []
    page.on("request", lambda request: asked.append(urlsplit(request.url).netloc))
    page.goto(status["url"])
    expect(page.locator(".router")).to_have_count(36)
    expect(page.locator(".link")).to_have_count(len(status["links"]))

    upper, lower = button(page, "link 20 - 21"), button(page, "link 32 - 33")
    lit = ".lane[style*=rgb]"
    upper.hover()
    expect(page.locator("#tip")).to_contain_text(re.compile(r"20 → 21: 3[1-4]% of 512kbps"))  # 40 x 512B
    expect(lower.locator(lit)).to_have_count(0)

    upper.click()
    expect(upper).to_have_class("link cut")
    assert [link["between"] for link in shell.json("status")["links"] if link["state"] == "down"] == [
        ["20", "21"]
    ]
    expect(lower.locator(lit)).to_have_count(1)
    expect(button(page, "link 19 - 20").locator(lit)).to_have_count(0)
    expect(page.locator("#events")).to_contain_text("link 20 - 21 down")
    expect(page.locator(".chart .event")).to_have_count(3)
    expect(page.locator(".chart .keys").last).to_contain_text("link down")

    page.select_option("#destination", "5")
    button(page, "router 24").click()
    expect(page.locator("#routes")).to_contain_text("5 by 30")
    expect(page.locator("#split-note")).to_contain_text("1 sender to 5, 100% has a working route")
    expect(page.locator("#flows path")).to_have_count(len(eventually(lambda: shell.path("24", "5"))) - 1)

    upper.click()
    expect(page.locator("#routes")).to_contain_text("5 by 18")
    for action, state in (("Crash", "down"), ("Bring back", "up")):
        button(page, action).click()
        expect(page.locator("#router-state")).to_have_text(state)

    result = shell.down()
    expect(page.locator("#ending")).to_contain_text("The network has ended after")
    expect(page.locator("#totals dd").first).to_have_text(f"{result['packets']['sent']:,}")
    expect(button(page, "Heal all")).to_be_disabled()
    assert set(asked) == {urlsplit(status["url"]).netloc}


def test_names_stay_text_and_routers_without_positions_are_laid_out(shell, page):
    names = ["<img src=x>", "__proto__", "a&to=b", '"', "São Paulo", "007"]
    links = [[name, names[index - 1]] for index, name in enumerate(names)]
    status = shell.up(shell.write(routers=names, links=links), "--workers", 1, "--name", "<b>bold")
    page.goto(status["url"].partition("?")[0])
    expect(page.locator("#ending")).to_contain_text("Use the full address")

    page.goto(status["url"])
    expect(page.locator(".router text:not(.state)")).to_have_text(names)
    expect(page.locator("h1")).to_have_text("<b>bold")
    assert min(dist(*pair) for pair in combinations(centres(page), 2)) > 100
    page.select_option("#chosen", names[2])
    expect(page.locator("#routes")).to_contain_text("<img src=x> by __proto__")
    page.select_option("#chosen", "")
    button(page, "link __proto__ - <img src=x>").press("Enter")
    expect(page.locator("#events")).to_contain_text("link __proto__ - <img src=x> down")
    expect(page.locator("img")).to_have_count(1)  # the logo

    assert not page.complaints
    os.kill(status["pid"], signal.SIGKILL)
    expect(page.locator("#ending")).to_contain_text("has ended or cannot be reached")
    page.close()
    page.complaints[:] = [line for line in page.complaints if "net::ERR" not in line]


def test_positions_and_links_follow_each_update(shell, page):
    """The page is played updates as a radio network sends them."""
    url = shell.up(shell.write(routers=3, links=[]), "--workers", 1)["url"]
    with build_opener(ProxyHandler({})).open(url.replace("?", "api/updates?")) as events:
        update = json.loads(events.readline().removeprefix(b"data: "))

    def play(x, in_range):
        routers = [r | {"position": [at, 0]} for r, at in zip(update["routers"], (0, x, 400), strict=True)]
        ports = [{"router": name, "peer": None, "bps": 2000, "use": None, "queued": 3} for name in "012"]
        links = [{"between": in_range, "state": "up"}]
        data = json.dumps(update | {"routers": routers, "links": links, "ports": ports})
        page.evaluate("data => window.events.onmessage({data})", data)
        expect(page.locator(".link")).to_have_attribute("aria-label", f"link {' - '.join(in_range)}")
        left, middle, right = centres(page)
        assert dist(left, middle) / dist(left, right) == pytest.approx(x / 400, abs=0.01)

    page.add_init_script("window.EventSource = class { constructor() { window.events = this } }")
    page.goto(url)
    play(100, ["0", "1"])
    play(300, ["1", "2"])
    button(page, "link 1 - 2").hover()
    expect(page.locator("#tip")).to_contain_text("1 → 2: in range")
    button(page, "router 1").click()
    expect(page.locator("#ports td")).to_have_text(["radio", "2 kbps", "\N{EN DASH}", "3"])


def test_real_flows_get_a_card_with_the_first_of_them(shell, page):
    require("ping")
    page.goto(shell.up("two-paths", "--protocol", "static")["url"])
    expect(page.locator(".router")).to_have_count(6)
    expect(page.locator("#real")).to_be_hidden()
    shell.run("exec", "west", "--", "sh", "-c", "ping -c 1 -W 0.1 10.0.9.9; ping -c 3 -i 0.05 east")
    expect(page.get_by_role("row", name=re.compile(r"host west->east 3 3 [\d.]+ ms"))).to_be_visible()
    expect(page.locator("#real-note")).to_have_text("Refused: 1 unknown address.")
