// One router: its queues, its routes, what it has learned, and buttons to fail it.

import { Poll } from "./api.js";
import { byId, html, offer, say, set } from "./dom.js";
import { bitRate, count, counted, number, percent, words } from "./format.js";
import { colourOf } from "./shapes.js";

export class RouterPanel {
  #routes = new Poll("routes", 2000, showRoutes);
  #select = byId("chosen");
  #buttons = byId("router").querySelectorAll("button");
  #destination = "";

  constructor(network, { onChoice, onFault }) {
    Object.assign(this, { network, onChoice });
    this.#select.onchange = () => this.choose(this.name);
    for (const button of this.#buttons) {
      button.onclick = () => onFault({ router: this.name, state: button.dataset.state });
    }
  }

  get name() {
    return this.#select.value;
  }

  begin(names) {
    offer(this.#select, "none", names);
  }

  choose(name) {
    this.#select.value = name;
    this.onChoice(name);
    this.showRoutesTo(this.#destination);
    this.draw();
  }

  showRoutesTo(destination) {
    this.#destination = destination;
    byId("routes").replaceChildren();
    this.stop();
    if (this.name && !byId("controls").disabled) {
      this.#routes.start({ router: this.name, to: destination === this.name ? "" : destination });
    }
  }

  stop() {
    this.#routes.stop();
  }

  draw() {
    const router = this.network.routers.get(this.name);
    byId("router").hidden = !router;
    byId("router-hint").hidden = Boolean(router);
    say(set(byId("router-state"), { class: `pill ${router?.state}` }), router?.state ?? "");
    if (!router) return;
    for (const button of this.#buttons) {
      button.disabled = button.dataset.state === router.state || (button.dataset.state === "paused" && router.state === "down");
    }
    byId("routes").hidden = router.state !== "up";
    const ports = router.ports.map(({ peer, bps, use, queued }) =>
      row(peer ?? "radio", bitRate(bps), use === null ? "–" : meter(use, colourOf(use)), count(queued)),
    );
    byId("ports").replaceChildren(...table(["Queue to", "sending", "use", "waiting"], ports));
    const gauges = router.gauges.map(({ name, about, peer, value }) =>
      set(row(words(name) + (peer === null ? "" : `, to ${peer}`), number(value)), { title: about }),
    );
    byId("gauges").replaceChildren(...table(["Learning", ""], gauges));
  }
}

function showRoutes(answer, error) {
  const note = (text) => html("p", { class: "quiet" }, text);
  if (error) return byId("routes").replaceChildren(note(`No routes to show: ${error.message}`));
  const allRoutes = answer.destinations.flatMap(({ routes }) => routes);
  const keys = [...new Set(allRoutes.flatMap((route) => Object.keys(route.values)))];
  const rows = answer.destinations.flatMap(({ to, routes }) => {
    if (!routes.length) return [row(`${to}: no route`)];
    return routes.flatMap((route) => {
      const values = keys.map((key) => number(route.values[key]));
      const figures = row(`${to} by ${route.next_hop}`, meter(route.share), ...values);
      const path = html("tr", {}, html("td", { colspan: keys.length + 2 }, route.path.join(" › ")));
      return route.path.length > 2 ? [figures, path] : [figures];
    });
  });
  const more = answer.more ? [note(`For the other ${counted(answer.more, "destination")}, pick one above.`)] : [];
  byId("routes").replaceChildren(...table(["Route to", "share", ...keys.map(words)], rows), ...more);
}

const row = (...cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));

function table(headings, rows) {
  const head = html("tr", {}, ...headings.map((heading) => html("th", {}, heading)));
  return rows.length ? [html("table", {}, head, ...rows)] : [];
}

function meter(share, colour = "") {
  const filling = html("i");
  Object.assign(filling.style, { width: `${100 * share}%`, background: colour });
  return html("span", {}, percent(share), html("span", { class: "meter" }, filling));
}
