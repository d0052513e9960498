// What is known of one run's curves. The server sends a few hundred generations at most.

import { get } from "./server.js";

const MOST_POINTS = 1500;

export class Curve {
  #points = new Map();
  #strengths = new Map();
  #last = 0;

  constructor(run, signal) {
    Object.assign(this, { run, signal });
  }

  /** Ask only for the generations since the last update. */
  async update() {
    if (this.#points.size > MOST_POINTS) this.#forget();
    const points = await this.fetch(this.#last);
    const last = points.at(-1)?.generation ?? 0;
    if (last >= this.#last) {
      this.#last = last;
    } else {
      // Another run has taken this one's folder.
      this.#forget();
      await this.update();
    }
  }

  async fetch(first, last) {
    const { points, strengths } = await get("curve", { run: this.run, first, last }, this.signal);
    for (const point of points) this.#points.set(point.generation, point);
    for (const strength of strengths) this.#strengths.set(strength.generation, strength);
    return points;
  }

  /** The x and y of best, median or stability. */
  line(name) {
    const points = inOrder(this.#points).filter(({ generation }) => generation > 0);
    return { name, x: points.map((one) => one.generation), y: points.map((one) => one[name]) };
  }

  /** The champion's held-out score with its interval, against the latest opponent. */
  band() {
    const opponent = inOrder(this.#strengths).at(-1)?.opponent;
    const all = inOrder(this.#strengths).filter((one) => one.opponent === opponent);
    return {
      name: "held out",
      opponent,
      x: all.map((one) => one.generation),
      y: all.map((one) => one.score),
      low: all.map((one) => Math.max(0, one.score - one.score_error)),
      high: all.map((one) => Math.min(1, one.score + one.score_error)),
    };
  }

  #forget() {
    this.#points.clear();
    this.#strengths.clear();
    this.#last = 0;
  }
}

function inOrder(byGeneration) {
  return [...byGeneration.values()].sort((one, other) => one.generation - other.generation);
}

/** The settings of a chart over generations, which fetches the detail of what is zoomed into. */
export function overGenerations(curves, redraw) {
  const onZoom = async (from, to) => {
    const span = [Math.floor(from), Math.ceil(to)].map((end) => Math.max(0, end));
    await Promise.allSettled(curves().map((curve) => curve.fetch(...span)));
    redraw();
  };
  return { x: "generation", onZoom };
}
