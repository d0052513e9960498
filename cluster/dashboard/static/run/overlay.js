// The curves of the runs that are ticked in the list. The address holds the choice.

import { swatch } from "../chart.js";
import { Curve, overGenerations } from "../curve.js";
import { card, el, fill } from "../dom.js";
import { ScoreCharts } from "../scores.js";

const MOST_OVERLAID = 8;
const AT_FIRST = 4;
const LINES = { "held out": "Held-out strength", best: "Best", median: "Median" };

export class Overlay {
  /** Each place is a colour, which a run keeps while others come and go. */
  #curves;
  #shown;
  #isChosen;

  constructor({ query, signal, remember }) {
    Object.assign(this, { signal, remember });
    const ticks = query.getAll("tick");
    const curveAt = (_, tone) => (ticks[tone] ? new Curve(ticks[tone], signal) : null);
    this.#curves = Array.from({ length: MOST_OVERLAID }, curveAt);
    this.#shown = new Set(query.has("line") ? query.getAll("line") : ["held out"]);
    this.#isChosen = query.has("tick");
    const axes = overGenerations(
      () => this.#curves.filter(Boolean),
      () => this.#draw(),
    );
    [this.charts, this.omitted] = [new ScoreCharts(signal, axes), el("div", { class: "stack" })];
    const choices = Object.entries(LINES).map(([name, title]) => this.#choice(name, title));
    const head = [el("h2", {}, "Overlay"), el("span", { class: "end" }), choices];
    this.element = card(null, el("div", { class: "row" }, head), this.charts.element, this.omitted);
    this.element.hidden = true;
  }

  get tones() {
    return this.#curves.map((curve) => curve?.run);
  }

  /** As the address holds them. */
  get lines() {
    return this.#shown.size ? [...this.#shown] : "";
  }

  /** Until the person chooses, a few runs of one game are shown: a live one's, or the commonest. */
  offer(runs) {
    if (!this.#isChosen) {
      const groups = Object.values(Object.groupBy(runs, ({ game }) => game));
      if (runs[0]?.state !== "running") groups.sort((one, other) => other.length - one.length);
      this.#keep((groups[0] ?? []).slice(0, AT_FIRST).map(({ folder }) => folder));
    }
    this.#keep(this.tones.filter((run) => runs.some(({ folder }) => folder === run)));
  }

  toggle(run) {
    this.#isChosen = true;
    const others = this.tones.filter((one) => one && one !== run);
    this.#keep(this.tones.includes(run) ? others : [...others, run]);
    const used = this.tones.slice(0, Math.max(0, this.tones.findLastIndex(Boolean)) + 1);
    this.remember({ tick: used.map((one) => one ?? "") });
  }

  async update() {
    await Promise.all(this.#curves.map((curve) => curve?.update()));
    await this.#draw();
  }

  #keep(runs) {
    this.#curves = this.#curves.map((curve) => (runs.includes(curve?.run) ? curve : null));
    for (const run of runs.filter((one) => !this.tones.includes(one))) {
      const free = this.#curves.indexOf(null);
      if (free >= 0) this.#curves[free] = new Curve(run, this.signal);
    }
  }

  #choice(name, title) {
    const onchange = () => {
      if (!this.#shown.delete(name)) this.#shown.add(name);
      this.remember({ line: this.lines });
      this.#draw();
    };
    const box = el("input", { type: "checkbox", checked: this.#shown.has(name), onchange });
    const kind = { "held out": "band", median: "dotted" }[name];
    return el("label", {}, box, swatch("muted", kind), title);
  }

  async #draw() {
    this.element.hidden = !this.#curves.some(Boolean);
    const wantsSelection = this.#shown.has("best") || this.#shown.has("median");
    const apart = this.#curves.filter((curve) => curve?.measure.is_fixed === false);
    fill(this.omitted, wantsSelection && apart.map(omission));
    const lines = this.#curves.flatMap((curve, tone) => (curve ? this.#linesOf(curve, tone) : []));
    await this.charts.show(lines);
  }

  /** Scores against a run's own networks say nothing of another run. */
  #linesOf(curve, tone) {
    const selection = curve.measure.is_fixed ? [curve.score("best"), curve.score("median")] : [];
    const shown = [curve.band(), ...selection].filter(({ name }) => this.#shown.has(name));
    return shown.map((line) => {
      const legend = `${curve.run}: ${line.name}, against ${line.against}`;
      return { ...line, tone, legend, tip: legend };
    });
  }
}

function omission({ run, measure }) {
  const reason = `are against ${measure.against}, so only its own page draws them.`;
  return el("small", {}, `The best and median scores of ${run} ${reason}`);
}
