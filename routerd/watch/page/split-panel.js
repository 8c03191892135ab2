// Picks a destination, and keeps asking how the traffic towards it splits.

import { Poll } from "./api.js";
import { byId, offer, say } from "./dom.js";
import { counted, percent } from "./format.js";

export class SplitPanel {
  #poll = new Poll("split", 1000, (split, error) => this.#show(split, error));
  #destination = byId("destination");
  #source = byId("source");

  constructor({ onDestination, onSplit }) {
    Object.assign(this, { onDestination, onSplit });
    this.#destination.onchange = this.#source.onchange = () => this.#ask();
  }

  begin(names) {
    offer(this.#destination, "choose…", names);
    offer(this.#source, "all senders", names);
    this.#ask();
  }

  stop() {
    this.#poll.stop();
  }

  #ask() {
    const to = this.#destination.value;
    if (this.#source.value === to) this.#source.value = "";
    this.#source.disabled = !to;
    this.onDestination(to);
    this.stop();
    this.#show(null);
    if (to) this.#poll.start({ to, from: this.#source.value });
  }

  #show(split, error) {
    this.onSplit(split);
    const hint = error?.message ?? "Pick a destination to see how traffic towards it splits.";
    say(byId("split-note"), split ? this.#describe(split) : hint);
  }

  #describe({ to, senders, in_file, arriving }) {
    let who = `If ${senders[0]} sends to ${to}`;
    if (in_file) who = `Of the traffic from ${counted(senders.length, "sender")} to ${to}`;
    else if (!this.#source.value) who = `The file sends nothing to ${to}. If all routers sent alike`;
    return `${who}, ${percent(arriving)} has a working route. Shares are what the tables say now, not counted packets.`;
  }
}
