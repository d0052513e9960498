// Every run, and the curves of those that are ticked.

import { Chart, swatch } from "../chart.js";
import { Curve, overGenerations } from "../curve.js";
import { address, card, el, table } from "../dom.js";
import { compact, duration, interval, whole } from "../format.js";
import { meter, note, pager, panel, runAddress, stateBadge } from "../parts.js";
import { follow, get } from "../server.js";

const MOST_OVERLAID = 8;
const AT_FIRST = 4;
const LINES = { "held out": "Held-out strength", best: "Best", median: "Median" };

export async function show(main, { query, signal }) {
  const start = Number(query.get("start")) || 0;
  const overlay = new Overlay(signal);
  const list = panel((data) => drawList(data, start, overlay, update));
  main.append(el("h1", {}, "Runs"), card(null, list), overlay.element);

  async function update() {
    const found = await get("runs", { start }, signal);
    found.runs.sort((one, other) => (other.state === "running") - (one.state === "running"));
    overlay.offer(found.runs.filter(({ kind }) => kind === "evolution"));
    list.show({ ...found, tones: overlay.tones });
    await overlay.update();
  }
  await follow(signal, update, 2);
}

class Overlay {
  /** Each place is a colour, which a run keeps while others come and go. */
  #curves = Array(MOST_OVERLAID).fill(null);
  #shown = new Set(["held out", "median"]);
  #isChosen = false;

  constructor(signal) {
    this.signal = signal;
    const axes = overGenerations(
      () => this.#curves.filter(Boolean),
      () => this.#draw(),
    );
    this.chart = new Chart(signal, { ...axes, y: "score", format: ".1~%", height: 380 });
    const choices = Object.entries(LINES).map(([name, title]) => this.#choice(name, title));
    const head = el("div", { class: "row" }, el("h2", {}, "Overlay"), el("span", { class: "end" }));
    head.append(...choices);
    this.element = card(null, head, this.chart.element);
    this.element.hidden = true;
  }

  get tones() {
    return this.#curves.map((curve) => curve?.run);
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
      this.#draw();
    };
    const box = el("input", { type: "checkbox", checked: this.#shown.has(name), onchange });
    const kind = { "held out": "band", median: "dotted" }[name];
    return el("label", {}, box, swatch("muted", kind), title);
  }

  async #draw() {
    this.element.hidden = !this.#curves.some(Boolean);
    if (this.element.hidden) return;
    const lines = this.#curves.flatMap((curve, tone) => {
      if (!curve) return [];
      const all = [curve.band(), curve.line("best"), { ...curve.line("median"), dash: true }];
      const shown = all.filter(({ name }) => this.#shown.has(name));
      return shown.map((line, at) => ({ ...line, tone, legend: at === 0 && curve.run }));
    });
    await this.chart.show(lines);
  }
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
    figure("Generation", progressOf),
    figure("Games", gamesOf, "wide-only"),
    figure("Games/s", (run) => compact(run.rate), "wide-only"),
    figure("Time left", (run) => duration(run.seconds_left), "wide-only"),
    figure("Held-out strength", strengthOf, "wide-only"),
  ];
  const go = (to) => (location.hash = address("runs", { start: to }));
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

function strengthOf({ held_out: strength }) {
  return strength ? [interval(strength), el("small", {}, `against ${strength.opponent}`)] : "–";
}
