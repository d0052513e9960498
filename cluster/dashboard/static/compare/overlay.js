// The runs that are ticked in the list: their curves on shared charts, and how their settings differ.

import { ScoreCharts, swatch } from "../chart.js";
import { Curve, zoomable } from "../curve.js";
import { breakable, card, el, fill } from "../dom.js";
import { panel } from "../parts.js";
import { get, REFUSED } from "../server.js";
import { differences } from "./settings.js";

const MAX_OVERLAID = 8;
const AT_FIRST = 4;
const LINES = { "held out": "Held-out strength", best: "Best", median: "Median" };
const AXES = { generation: "Generations", games: "Games", seconds: "Time" };

/** The curves of the runs that are ticked in the list. The address remembers the choice. */
export class Overlay {
  /** A curve or null for each colour. A run keeps its colour while others come and go. */
  #curves;
  #shown;
  #isChosen;
  #axis;

  /** `onToggle` is called whenever the person ticks or unticks a run. */
  constructor({ query, signal, remember }, onToggle) {
    Object.assign(this, { signal, remember, onToggle });
    const ticks = query.getAll("tick");
    const curveAt = (_, tone) => (ticks[tone] ? new Curve(ticks[tone], signal) : null);
    this.#curves = Array.from({ length: MAX_OVERLAID }, curveAt);
    this.#shown = new Set(query.has("line") ? query.getAll("line") : ["held out"]);
    this.#isChosen = query.has("tick");
    [this.charts, this.omitted] = [new ScoreCharts(signal), el("div", { class: "stack" })];
    this.#setAxis(Object.hasOwn(AXES, query.get("axis")) ? query.get("axis") : "generation");
    this.ticked = panel((tones) => tones.map((run, tone) => run && this.#chip(run, tone)), "row");
    this.settings = panel(differences);
    const choices = Object.entries(LINES).map(([name, title]) => this.#choice(name, title));
    const head = [el("h2", {}, "Overlay"), el("span", { class: "end" }), choices, this.#axisList()];
    const parts = [this.ticked, this.charts.element, this.omitted, this.settings];
    this.element = card(null, el("div", { class: "row" }, head), parts);
    this.element.hidden = true;
  }

  get tones() {
    return this.#curves.map((curve) => curve?.run);
  }

  /** Until the person ticks any, show a few runs of one game: a live run's, or the commonest. */
  offer(runs) {
    if (this.#isChosen) return;
    const groups = Object.values(Object.groupBy(runs, ({ game }) => game));
    if (runs[0]?.state !== "running") groups.sort((group, other) => other.length - group.length);
    this.#keep((groups[0] ?? []).slice(0, AT_FIRST).map(({ folder }) => folder));
  }

  toggle(run) {
    this.#isChosen = true;
    const others = this.tones.filter((name) => name && name !== run);
    this.#keep(this.tones.includes(run) ? others : [...others, run]);
    const used = this.tones.slice(0, Math.max(0, this.tones.findLastIndex(Boolean)) + 1);
    this.remember({ tick: used.map((name) => name ?? "") });
    this.ticked.show(this.tones);
    this.onToggle();
  }

  async update() {
    const runs = await Promise.all(this.#curves.map((curve, tone) => this.#fetch(curve, tone)));
    this.ticked.show(this.tones);
    this.settings.show(runs.filter(Boolean));
    await this.#draw();
  }

  /** Update a run's curve, and return its settings. A run that is gone is unticked. */
  async #fetch(curve, tone) {
    if (!curve) return null;
    const { run } = curve;
    try {
      const [settings] = await Promise.all([get("settings", { run }, this.signal), curve.update()]);
      return { run, tone, settings };
    } catch (error) {
      if (error.status !== REFUSED) throw error;
      this.#keep(this.tones.filter((name) => name !== run));
      return null;
    }
  }

  /** A ticked run may be on another page of the list, so it can be unticked here too. */
  #chip(run, tone) {
    const attributes = {
      class: "chip",
      "aria-label": `Untick ${run}`,
      onclick: () => this.toggle(run),
    };
    return el("button", attributes, swatch(tone), breakable(run), " ×");
  }

  #setAxis(axis) {
    const [curves, redraw] = [() => this.#curves.filter(Boolean), () => this.#draw()];
    this.#axis = axis;
    this.charts.axes = zoomable(curves, redraw, axis);
  }

  #axisList() {
    const onchange = ({ target: { value: axis } }) => {
      this.#setAxis(axis);
      this.remember({ axis });
      this.#draw();
    };
    const options = Object.entries(AXES).map(([value, title]) =>
      el("option", { value, selected: value === this.#axis }, title),
    );
    return el("select", { id: "axis", "aria-label": "Horizontal axis", onchange }, options);
  }

  #keep(runs) {
    this.#curves = this.#curves.map((curve) => (runs.includes(curve?.run) ? curve : null));
    for (const run of runs.filter((name) => !this.tones.includes(name))) {
      const free = this.#curves.indexOf(null);
      if (free >= 0) this.#curves[free] = new Curve(run, this.signal);
    }
  }

  #choice(name, title) {
    const onchange = () => {
      if (!this.#shown.delete(name)) this.#shown.add(name);
      this.remember({ line: this.#shown.size ? [...this.#shown] : "" });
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

  /** Scores against a run's own networks are left out, since they do not compare between runs. */
  #linesOf(curve, tone) {
    const selection = curve.measure.is_fixed ? ["best", "median"] : [];
    const all = [
      ...curve.bands(this.#axis),
      ...selection.map((name) => curve.score(name, this.#axis)),
    ];
    const shown = all.filter(({ name }) => this.#shown.has(name));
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
