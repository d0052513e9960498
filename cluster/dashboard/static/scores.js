// Scores over generations. Only those of one game against one opponent share an axis.

import { Chart } from "./chart.js";
import { el, fill } from "./dom.js";

const HEIGHTS = { alone: 340, several: 260 };

export class ScoreCharts {
  #figures = new Map();
  element = el("div", { class: "stack loose" });

  constructor(signal, axes) {
    Object.assign(this, { signal, axes });
  }

  /** Each line has a `measure`, which is the title of its chart. */
  async show(lines) {
    const drawn = lines.filter(({ x }) => x.length);
    const groups = Map.groupBy(drawn, ({ measure }) => measure);
    const measures = [...groups.keys()];
    if (JSON.stringify(measures) !== JSON.stringify([...this.#figures.keys()])) this.#lay(measures);
    await Promise.all(measures.map((one) => this.#figures.get(one).chart.show(groups.get(one))));
  }

  #lay(measures) {
    for (const { leaving } of this.#figures.values()) leaving.abort();
    const height = measures.length > 1 ? HEIGHTS.several : HEIGHTS.alone;
    this.#figures = new Map(measures.map((measure) => [measure, this.#figure(measure, height)]));
    fill(this.element, [...this.#figures.values()].map(({ element }) => element));
  }

  #figure(measure, height) {
    const leaving = new AbortController();
    const signal = AbortSignal.any([this.signal, leaving.signal]);
    const chart = new Chart(signal, { ...this.axes, y: "score", format: ".1~%", height });
    const element = el("figure", { class: "scores" }, el("h3", {}, measure), chart.element);
    return { leaving, chart, element };
  }
}
