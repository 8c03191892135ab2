// What is known of the network: the latest update, arranged for look-up, and the recent past.
// The updates are made in watch/page_feed.py.

export const PAST_SECONDS = 120;
const MOST_EVENT_TIMES = 2000;

export const pair = (a, b) => JSON.stringify([a, b]);

export class Network {
  seconds = [];
  eventTimes = [];

  take(update) {
    this.latest = update;
    this.routers = new Map(update.routers.map((router) => [router.name, { ...router, ports: [] }]));
    const shown = update.links.filter((link) => update.wired || link.state === "up"); // radios have nothing to cut
    this.links = new Map(shown.map((link) => [pair(...link.between), link]));
    this.ports = new Map(update.ports.map((port) => [pair(port.router, port.peer), port]));
    for (const port of update.ports) this.routers.get(port.router).ports.push(port);
    this.seconds = [...this.seconds, ...update.seconds].slice(-PAST_SECONDS);
    this.eventTimes = [...this.eventTimes, ...update.event_times].slice(-MOST_EVENT_TIMES);
  }

  /** Both directions of a link, each with its settings and, on a wire, its port. */
  directions(link) {
    const [a, b] = link.between;
    return [
      { ...link, from: a, to: b, port: this.ports.get(pair(a, b)) },
      { ...(link.reverse ?? link), from: b, to: a, port: this.ports.get(pair(b, a)) },
    ];
  }
}

export const isCut = (link) => link.state === "down" || link.reverse?.state === "down";

export const waiting = (router) => router.ports.reduce((sum, port) => sum + port.queued, 0);
