// From positions to pixels: fits the network into the map, and lets the user zoom and drag it.

import { byId } from "./dom.js";

const MARGIN = [70, 40];
const DRAG_THRESHOLD = 4;
const MOST_ZOOM = 40;
const MOST_STRETCH = 1.7;

export class Viewport {
  #low = [Infinity, Infinity];
  #high = [-Infinity, -Infinity];
  #zoom = 1;
  #shift = [0, 0];
  #dragged = false;

  constructor(element, onChange) {
    Object.assign(this, { element, onChange });
    new ResizeObserver(onChange).observe(element);
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.#drag(event));
    // A drag that ends on a link must not cut it.
    element.addEventListener("click", (event) => this.#dragged && event.stopPropagation(), true);
    byId("zoom-in").onclick = () => this.#zoomBy(1.5, [0, 0]);
    byId("zoom-out").onclick = () => this.#zoomBy(1 / 1.5, [0, 0]);
    byId("zoom-fit").onclick = () => this.#zoomBy(0, [0, 0]);
  }

  /** The bounds only grow, so that the ground stays still under moving radios. */
  project(positions, toScale) {
    for (const position of positions.values()) {
      this.#low = this.#low.map((low, axis) => Math.min(low, position[axis]));
      this.#high = this.#high.map((high, axis) => Math.max(high, position[axis]));
    }
    const size = [this.element.clientWidth, this.element.clientHeight];
    const fits = size.map((room, axis) => Math.max(room - 2 * MARGIN[axis], 1) / (this.#high[axis] - this.#low[axis]));
    const even = Number.isFinite(Math.min(...fits)) ? Math.min(...fits) : 1;
    const scales = fits.map((fit) => this.#zoom * Math.min(fit, toScale ? even : MOST_STRETCH * even));
    const pixel = (value, axis) =>
      size[axis] / 2 + this.#shift[axis] + scales[axis] * (value - (this.#low[axis] + this.#high[axis]) / 2);
    return new Map([...positions].map(([name, position]) => [name, position.map(pixel)]));
  }

  #wheel(event) {
    event.preventDefault();
    const box = this.element.getBoundingClientRect();
    const pointer = [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2];
    this.#zoomBy(Math.exp(-event.deltaY / 400), pointer);
  }

  #zoomBy(factor, around) {
    const zoom = Math.min(Math.max(this.#zoom * factor, 1), MOST_ZOOM);
    const moved = (shift, axis) => around[axis] + ((shift - around[axis]) * zoom) / this.#zoom;
    this.#shift = zoom === 1 ? [0, 0] : this.#shift.map(moved);
    this.#zoom = zoom;
    this.onChange();
  }

  #drag(start) {
    const [x, y] = this.#shift;
    const held = new AbortController();
    this.#dragged = false;
    const move = (event) => {
      const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
      this.#dragged ||= Math.hypot(dx, dy) > DRAG_THRESHOLD;
      if (!this.#dragged) return;
      this.#shift = [x + dx, y + dy];
      this.onChange();
    };
    addEventListener("pointermove", move, { signal: held.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => held.abort(), { signal: held.signal });
  }
}
