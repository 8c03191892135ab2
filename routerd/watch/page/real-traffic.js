// The flows of programs that “routerd exec” runs. The card appears with the first of them.

import { byId, html, say } from "./dom.js";
import { count, milliseconds, words } from "./format.js";

const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));

export function showRealTraffic({ latest: { real_traffic: real } }) {
  byId("real").hidden = !real;
  if (!real) return;
  const rows = real.flows.map(({ name, packets, delay_ms }) =>
    row("td", [name, count(packets.sent), count(packets.delivered), milliseconds(delay_ms.mean)]),
  );
  byId("real-flows").replaceChildren(row("th", ["Flow", "sent", "delivered", "mean delay"]), ...rows);
  const refused = Object.entries(real.refused).filter(([, number]) => number);
  const notes = [
    real.more ? `And ${count(real.more)} smaller flows.` : "",
    refused.length ? `Refused: ${refused.map(([why, number]) => `${count(number)} ${words(why)}`).join(", ")}.` : "",
  ];
  say(byId("real-note"), notes.join(" ").trim());
}
