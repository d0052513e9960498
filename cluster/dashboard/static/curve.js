// The points of one run's curves that have been fetched so far. One request brings 400 at most.

import { get } from "./server.js";

const MAX_POINTS = 1500;

export class Curve {
  #points = new Map();
  #strengths = new Map();
  #ratings = new Map();
  #efforts = new Map();
  #last = 0;
  /** What the best and the median score were taken against, and the title of their chart. */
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

  /** Fetch more of the generations in a range of an axis, of which an update brought a sample. */
  async detail(axis, from, to) {
    const points = inOrder(this.#points);
    const first = points.findLast((point) => point[axis] <= from)?.generation ?? 0;
    const last = points.find((point) => point[axis] >= to)?.generation ?? this.#last;
    this.#add(await this.#ask(first, last));
  }

  /** The line of "best", "median" or "stability". An axis is generation, games or seconds. */
  line(name, axis = "generation") {
    const points = inOrder(this.#points).filter(({ generation }) => generation > 0);
    return { name, x: points.map((point) => point[axis]), y: points.map((point) => point[name]) };
  }

  /** The best or the median score, with what it measures. */
  score(name, axis) {
    const { against, title: measure, interests } = this.measure;
    return { ...this.line(name, axis), against, measure, interests, dash: name === "median" };
  }

  /** The champion's held-out score with its interval: a band for each opponent that it has had. */
  bands(axis = "generation") {
    const { interests } = this.measure;
    const [least, most] = interests ? [-Infinity, Infinity] : [0, 1];
    const byOpponent = Map.groupBy(inOrder(this.#strengths), ({ opponent }) => opponent);
    return [...byOpponent].map(([against, all]) => ({
      name: "held out",
      against,
      measure: all[0].title,
      interests,
      x: all.map((point) => point[axis]),
      y: all.map((point) => point.score),
      low: all.map((point) => Math.max(least, point.score - point.score_error)),
      high: all.map((point) => Math.min(most, point.score + point.score_error)),
    }));
  }

  /** The champion's lead over the run's first, in Elo or mean payoff, wherever it was rated. */
  get lead() {
    const ratings = inOrder(this.#ratings);
    return { name: "elo", x: ratings.map((at) => at.generation), y: ratings.map((at) => at.value) };
  }

  /** Where each generation's time went, if the recipe records that. */
  get efforts() {
    return inOrder(this.#efforts);
  }

  #ask(first, last) {
    return get("curve", { run: this.run, first, last }, this.signal);
  }

  #add({ points, ratings, strengths, efforts, measure }) {
    for (const point of points) this.#points.set(point.generation, point);
    for (const rating of ratings) this.#ratings.set(rating.generation, rating);
    for (const strength of strengths)
      this.#strengths.set(`${strength.generation} ${strength.opponent}`, strength);
    for (const effort of efforts) this.#efforts.set(effort.generation, effort);
    this.measure = measure;
  }

  #clear() {
    for (const known of [this.#points, this.#ratings, this.#strengths, this.#efforts])
      known.clear();
    this.#last = 0;
  }
}

function inOrder(byGeneration) {
  return [...byGeneration.values()].sort((a, b) => a.generation - b.generation);
}

/** The settings of a chart of curves, which fetches the detail of what is zoomed into along `x`. */
export function zoomable(curves, redraw, x = "generation") {
  const onZoom = async (from, to) => {
    await Promise.allSettled(curves().map((curve) => curve.detail(x, from, to)));
    redraw();
  };
  return { x, onZoom };
}
