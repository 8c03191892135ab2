// The run in words and totals: the header, the notices under it, and the list of faults.

import { byId, html, say, set } from "./dom.js";
import { count, counted, milliseconds, shareOf } from "./format.js";

const EVENTS_LISTED = 50;

export function showSummary({ latest, eventTimes }) {
  const { name, result, routers, links, time_s, ended } = latest;
  const { packets, delay_ms: delay } = result;
  document.title = `${name} · routerd`;
  say(byId("name"), name);
  const size = `${counted(routers.length, "router")}, ${counted(links.length, "link")}`;
  say(byId("about"), `${result.protocol} and ${result.scheduler} · ${size}`);
  showState(ended ? "ended" : `live · ${Math.floor(time_s)} s`, ended ? "" : "up");
  say(byId("span"), result.warmup_s ? `After the ${result.warmup_s} s warm-up` : "Since the start");

  const dropped = Object.values(packets.dropped).reduce((sum, number) => sum + number, 0);
  const totals = {
    sent: count(packets.sent),
    delivered: ended ? shareOf(packets.delivered, packets.sent) : count(packets.delivered),
    dropped: count(dropped),
    "mean delay": milliseconds(delay.mean),
    "p99 delay": milliseconds(delay.p99),
  };
  byId("totals").replaceChildren(
    ...Object.entries(totals).map(([what, value]) => html("div", {}, html("dt", {}, what), html("dd", {}, value))),
  );

  const [problem] = result.problems;
  say(byId("problems"), problem ? `Do not trust these figures. ${problem}` : "");
  if (ended) say(byId("ending"), `The network has ended after ${time_s.toFixed(1)} s. Its result is in ${latest.out}`);
  const item = (event) => html("li", {}, html("time", {}, `${event.at_s.toFixed(1)} s`), event.what);
  byId("events").replaceChildren(...eventTimes.slice(-EVENTS_LISTED).reverse().map(item));
}

export function showNoContact(everHeard) {
  showState("no contact", "down");
  const text = everHeard
    ? "The network has ended or cannot be reached. These are the last figures that it sent, not its result."
    : "This address opens no running network. Use the full address, with its token, that “routerd status” prints.";
  say(byId("ending"), text);
}

function showState(text, tone) {
  say(set(byId("state"), { class: `pill ${tone}` }), text);
}
