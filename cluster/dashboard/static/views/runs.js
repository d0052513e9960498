// The list of runs, with an overlay of the curves of those that are ticked.

import { ScoreCharts, swatch } from "../chart.js";
import { Curve, overGenerations } from "../curve.js";
import { address, card, el, fill, table } from "../dom.js";
import { against, compact, duration, measured, whole } from "../format.js";
import { meter, note, pager, panel, runAddress, stateBadge } from "../parts.js";
import { follow, get } from "../server.js";

export async function show(main, visit) {
  const { query, signal } = visit;
  const start = Number(query.get("start")) || 0;
  const overlay = new Overlay(visit);
  const list = panel((data) => drawList(data, start, overlay, update));
  main.append(el("h1", {}, "Runs"), card(null, list), overlay.element);

  async function update() {
    const found = await get("runs", { start }, signal);
    found.runs.sort((run, other) => (other.state === "running") - (run.state === "running"));
    overlay.offer(found.runs.filter(({ kind }) => kind === "evolution"));
    list.show({ ...found, tones: overlay.tones });
    await overlay.update();
  }
  await follow(signal, update, 2);
}

function drawList({ runs, tones, ...paging }, start, overlay, update) {
  if (!runs.length) {
    return note("No runs yet. Start one with ", el("code", {}, "ludogen evolve"), ".");
  }
  const tick = ({ folder, kind }) => {
    const [tone, isFull] = [tones.indexOf(folder), tones.every(Boolean)];
    const onchange = () => {
      overlay.toggle(folder);
      update().catch(() => {});
    };
    const box = { type: "checkbox", checked: tone >= 0, disabled: tone < 0 && isFull, onchange };
    const style = tone >= 0 && { "accent-color": `var(--series-${tone})` };
    return (
      kind === "evolution" && el("input", { ...box, style, "aria-label": `Overlay ${folder}` })
    );
  };
  const figure = (title, cell, kind) => ({ title, cell, number: true, class: kind });
  const columns = [
    { title: "", cell: tick, class: "tick" },
    { title: "Run", cell: nameOf, class: "name" },
    { title: "State", cell: (run) => stateBadge(run.state) },
    figure("Generation", progressOf, "wide-only"),
    figure("Games", gamesOf, "wide-only"),
    figure("Games/s", (run) => compact(run.rate), "wide-only"),
    figure("Time left", (run) => duration(run.seconds_left), "wide-only"),
    figure("Held-out strength", strengthOf, "strength"),
  ];
  const go = (to) => (location.hash = address("runs", { start: to, line: overlay.lines }));
  return [
    table(columns, runs, (run) => ({ "data-run": run.folder })),
    pager({ ...paging, start }, go),
  ];
}

function nameOf(run) {
  const about = run.kind ? `${run.game} · ${run.recipe ?? run.kind}` : run.error;
  return [el("a", { href: runAddress(run) }, run.folder), el("small", {}, about)];
}

function progressOf({ generation, generation_limit: limit, state }) {
  const isUnderWay = limit && state === "running";
  if (!isUnderWay) return whole(generation);
  return [`${whole(generation)} of ${whole(limit)}`, meter(generation / limit)];
}

function gamesOf({ games, game_limit: limit, seconds_left: left }) {
  return limit && left
    ? [`${compact(games)} of ${compact(limit)}`, meter(games / limit)]
    : compact(games);
}

function strengthOf({ held_out: strength, interests }) {
  if (!strength) return "–";
  const { score, score_error: error, opponent } = strength;
  return [measured(score, error, interests), el("small", {}, against(opponent, interests))];
}

const MAX_OVERLAID = 8;
const AT_FIRST = 4;
const LINES = { "held out": "Held-out strength", best: "Best", median: "Median" };

/** The curves of the runs that are ticked in the list. The address remembers the choice. */
class Overlay {
  /** A curve or null for each colour. A run keeps its colour while others come and go. */
  #curves;
  #shown;
  #isChosen;

  constructor({ query, signal, remember }) {
    Object.assign(this, { signal, remember });
    const ticks = query.getAll("tick");
    const curveAt = (_, tone) => (ticks[tone] ? new Curve(ticks[tone], signal) : null);
    this.#curves = Array.from({ length: MAX_OVERLAID }, curveAt);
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

  /** The kinds of line that are shown, in the form that the address holds. */
  get lines() {
    return this.#shown.size ? [...this.#shown] : "";
  }

  /** Until the person ticks any, show a few runs of one game: a live run's, or the commonest. */
  offer(runs) {
    if (!this.#isChosen) {
      const groups = Object.values(Object.groupBy(runs, ({ game }) => game));
      if (runs[0]?.state !== "running") groups.sort((group, other) => other.length - group.length);
      this.#keep((groups[0] ?? []).slice(0, AT_FIRST).map(({ folder }) => folder));
    }
    this.#keep(this.tones.filter((run) => runs.some(({ folder }) => folder === run)));
  }

  toggle(run) {
    this.#isChosen = true;
    const others = this.tones.filter((name) => name && name !== run);
    this.#keep(this.tones.includes(run) ? others : [...others, run]);
    const used = this.tones.slice(0, Math.max(0, this.tones.findLastIndex(Boolean)) + 1);
    this.remember({ tick: used.map((name) => name ?? "") });
  }

  async update() {
    await Promise.all(this.#curves.map((curve) => curve?.update()));
    await this.#draw();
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

  /** Scores against a run's own networks are left out, since they do not compare between runs. */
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
