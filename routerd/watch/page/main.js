// Joins the parts of the page, and feeds them the network's updates.

import { inject, subscribe, token } from "./api.js";
import { makeCharts } from "./charts.js";
import { byId, say } from "./dom.js";
import { NetworkMap } from "./map.js";
import { Network, isCut } from "./network.js";
import { showRealTraffic } from "./real-traffic.js";
import { RouterPanel } from "./router-panel.js";
import { SplitPanel } from "./split-panel.js";
import { showNoContact, showSummary } from "./summary.js";
import { refreshTip } from "./tip.js";

const REFUSAL_MS = 6000;

const network = new Network();
const charts = makeCharts(network);
const map = new NetworkMap(network, {
  onRouter: (name) => routerPanel.choose(name === routerPanel.name ? "" : name),
  onLink: (link) => {
    if (!network.latest.wired) return;
    const change = isCut(link) ? { state: "up" } : { state: "down", carrier: byId("carrier").checked || null };
    fault({ link: link.between, ...change });
  },
});
const routerPanel = new RouterPanel(network, {
  onFault: fault,
  onChoice: (name) => {
    map.chosen = name;
    map.draw();
  },
});
const splitPanel = new SplitPanel({
  onDestination: (name) => routerPanel.showRoutesTo(name),
  onSplit: (split) => {
    map.split = split;
    map.draw();
  },
});
let refusalTimer;

async function fault(event) {
  if (byId("controls").disabled) return;
  try {
    await inject(event);
  } catch (error) {
    say(byId("refusal"), `Not done: ${error.message}`);
    clearTimeout(refusalTimer);
    refusalTimer = setTimeout(() => say(byId("refusal"), ""), REFUSAL_MS);
  }
}

function show(update) {
  const isFirst = !network.latest;
  network.take(update);
  if (isFirst) {
    byId("controls").disabled = false;
    document.body.classList.toggle("wireless", !update.wired);
    for (const panel of [routerPanel, splitPanel]) panel.begin([...network.routers.keys()]);
  }
  if (update.ended) freeze();
  showSummary(network);
  showRealTraffic(network);
  for (const part of [map, routerPanel, ...charts]) part.draw();
  refreshTip();
}

function freeze() {
  byId("controls").disabled = true;
  document.body.classList.add("over");
  routerPanel.stop();
  splitPanel.stop();
}

function loseContact() {
  freeze();
  showNoContact(Boolean(network.latest));
}

byId("heal").onclick = () => fault({ heal: true });
if (token) subscribe(show, loseContact);
else loseContact();
