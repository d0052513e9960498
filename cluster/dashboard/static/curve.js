// The points of one run's curves that have been fetched so far. One request brings 400 at most.

import { titleOf } from "./chart.js";
import { get } from "./server.js";

const MAX_POINTS = 1500;

export class Curve {
  #points = new Map();
  #strengths = new Map();
  #efforts = new Map();
  #last = 0;
  /** The game, and what the best and the median score were taken against. */
  measure = {};

  constructor(run, signal) {
    Object.assign(this, { run, signal });
  }

  /** Ask only for the generations since the last update, and that one again. */
  async update() {
    if (this.#points.size > MAX_POINTS) this.#clear();
    const known = this.#points.get(this.#last);
    const found = await this.#ask(this.#last);
    const [first] = found.points;
    if (known && (first?.generation !== known.generation || first.seconds !== known.seconds)) {
      // Another run has taken this one's folder.
      this.#clear();
      return this.update();
    }
    this.#add(found);
    this.#last = found.points.at(-1)?.generation ?? 0;
  }

  /** Fetch more of the generations in a range, of which an update brought only a sample. */
  async detail(first, last) {
    this.#add(await this.#ask(first, Math.min(last, this.#last)));
  }

  /** The line of "best", "median" or "stability". */
  line(name) {
    const points = inOrder(this.#points).filter(({ generation }) => generation > 0);
    return { name, x: points.map((point) => point.generation), y: points.map((point) => point[name]) };
  }

  /** The best or the median score, with what it measures. */
  score(name) {
    const { against } = this.measure;
    return { ...this.line(name), ...this.#measured(against), dash: name === "median" };
  }

  /** The champion's held-out score with its interval, against the latest opponent. */
  band() {
    const opponent = inOrder(this.#strengths).at(-1)?.opponent;
    const all = inOrder(this.#strengths).filter((point) => point.opponent === opponent);
    const [least, most] = this.measure.interests ? [-Infinity, Infinity] : [0, 1];
    return {
      name: "held out",
      ...this.#measured(opponent),
      x: all.map((point) => point.generation),
      y: all.map((point) => point.score),
      low: all.map((point) => Math.max(least, point.score - point.score_error)),
      high: all.map((point) => Math.min(most, point.score + point.score_error)),
    };
  }

  /** Where each generation's time went, if the recipe records that. */
  get efforts() {
    return inOrder(this.#efforts);
  }

  #measured(against) {
    const { game, opening_plies: plies, interests } = this.measure;
    const opening = plies ? `, after ${plies} random opening moves` : "";
    return { against, interests, measure: titleOf(against, game, interests) + opening };
  }

  #ask(first, last) {
    return get("curve", { run: this.run, first, last }, this.signal);
  }

  #add({ points, strengths, efforts, measure }) {
    for (const point of points) this.#points.set(point.generation, point);
    for (const strength of strengths) this.#strengths.set(strength.generation, strength);
    for (const effort of efforts) this.#efforts.set(effort.generation, effort);
    this.measure = measure;
  }

  #clear() {
    for (const known of [this.#points, this.#strengths, this.#efforts]) known.clear();
    this.#last = 0;
  }
}

function inOrder(byGeneration) {
  return [...byGeneration.values()].sort((a, b) => a.generation - b.generation);
}

/** The settings of a chart over generations, which fetches the detail of what is zoomed into. */
export function overGenerations(curves, redraw) {
  const onZoom = async (from, to) => {
    const span = [Math.floor(from), Math.ceil(to)].map((end) => Math.max(0, end));
    await Promise.allSettled(curves().map((curve) => curve.detail(...span)));
    redraw();
  };
  return { x: "generation", onZoom };
}
