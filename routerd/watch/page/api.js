// Talks to the network that served this page, with the token from the page's address.

export const token = new URLSearchParams(location.search).get("token");

function address(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value);
  return `api/${path}?${new URLSearchParams([["token", token], ...given])}`;
}

async function answer(request) {
  const response = await request;
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const ask = (path, parameters) => answer(fetch(address(path, parameters)));

export const inject = (event) => answer(fetch(address("fault"), { method: "POST", body: JSON.stringify(event) }));

export function subscribe(onUpdate, onLost) {
  const events = new EventSource(address("updates"));
  events.onmessage = ({ data }) => {
    const update = JSON.parse(data);
    if (update.ended) events.close();
    onUpdate(update);
  };
  events.onerror = () => {
    events.close();
    onLost();
  };
}

/** A question that is asked again and again. An answer to an older question is thrown away. */
export class Poll {
  #turn = 0;
  #timer;

  constructor(path, periodMs, onAnswer) {
    Object.assign(this, { path, periodMs, onAnswer });
  }

  stop() {
    this.#turn += 1;
    clearTimeout(this.#timer);
  }

  async start(parameters) {
    this.stop();
    const turn = this.#turn;
    const began = performance.now();
    if (!document.hidden) {
      const outcome = await ask(this.path, parameters).then((answer) => [answer], (error) => [null, error]);
      if (turn !== this.#turn) return;
      this.onAnswer(...outcome);
    }
    // Routers do the answering, so slow questions are asked less often.
    const rest = Math.max(this.periodMs, 4 * (performance.now() - began));
    this.#timer = setTimeout(() => this.start(parameters), rest);
  }
}
