// The ratings of a run's champions, as `ludogen rate` last found them.

import { Chart } from "../chart.js";
import { card, el, problem } from "../dom.js";
import { whole } from "../format.js";
import { note, panel } from "../parts.js";
import { get } from "../server.js";

export class RatingCard {
  constructor(run, signal) {
    Object.assign(this, { run, signal });
    const axes = { x: "generation", y: "Elo", format: ".0f", byDoublings: true, height: 280 };
    this.chart = new Chart(signal, axes);
    this.words = panel((found) => wordsFor(run, found));
    this.element = card("Rating", this.words);
    this.element.id = "rating";
  }

  async update() {
    const { run, signal } = this;
    const { rating, error } = await get("rating", { run }, signal);
    this.words.show({ rating, error });
    if (!rating) return this.chart.element.remove();
    if (!this.chart.element.isConnected) this.words.before(this.chart.element);
    await this.chart.show([bandOf(rating)]);
  }
}

function bandOf({ points, anchor }) {
  // An inherited generation 0 has no place among doublings.
  const own = points.filter(({ generation }) => generation > 0);
  return {
    name: "rating",
    tone: 0,
    legend: `Champions against each other, in Elo over ${anchor ?? "their mean"}`,
    x: own.map((one) => one.generation),
    y: own.map((one) => one.elo),
    low: own.map((one) => one.elo - one.elo_error),
    high: own.map((one) => one.elo + one.elo_error),
  };
}

function wordsFor(run, { rating, error }) {
  const command = el("code", {}, `ludogen rate ${quoted(run)}`);
  if (error) return problem(error);
  if (!rating) return note("To see whether this run still gains, run ", command);
  const last = whole(rating.points.at(-1).generation);
  const basis = `From ${whole(rating.games)} games, up to generation ${last}, with 95% intervals.`;
  return [
    [rating.verdict, ...rating.warnings].map((text) => el("p", {}, text)),
    el("small", {}, basis, " To renew it, run ", command),
  ];
}

/** As one word for a shell. */
function quoted(text) {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
