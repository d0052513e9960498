// A run's Progress tab: its Elo, designs and scores, its use of cores, and its rating.

import { Chart, loadPlotly, ScoreCharts } from "../chart.js";
import { Curve, zoomable } from "../curve.js";
import { card, el, problem } from "../dom.js";
import { against, counted, duration, percent, sum, whole } from "../format.js";
import { note, panel } from "../parts.js";
import { follow, get } from "../server.js";
import { DesignsCard } from "./designs.js";

const ABOUT_ELO =
  "The champion's lead over the run's first, from its games against earlier champions. " +
  "A run rates only as many generations as it can afford.";
const [IN_ELO, IN_PAYOFF] = [
  { y: "Elo", format: ",.0f" },
  { y: "mean payoff", format: ",.4~r" },
];
const ABOUT_CHAMPION = "The champion's games are fresh, and its band is a 95% interval.";
const ABOUT_SELECTION =
  "Best and median come from the games that selection used, so the best flatters.";
const ABOUT_RIVALS = "Their rivals improve too, so they need not rise as the run gains.";
const ABOUT_ZOOM = "Drag to zoom, double-click to return.";
const ABOUT_STABILITY =
  "How far two halves of a generation's games agree on the ranking: 1 fully, 0 no more than luck.";

export async function show(body, { run, signal }) {
  // Plotly is the slowest thing to load, so it starts first. Drawing reports any failure.
  loadPlotly().catch(() => {});
  const curve = new Curve(run, signal);
  const axes = zoomable(() => [curve], draw);
  const [scores, aboutScores] = [new ScoreCharts(signal, axes), el("small")];
  const correlation = { y: "correlation", format: ".2~f", range: [-1.05, 1.05], height: 190 };
  const stability = new Chart(signal, { ...axes, ...correlation });
  const [rating, stages] = [new RatingCard(run, signal), new StageCards(signal, axes)];
  const ranking = card("Ranking stability", stability.element, el("small", {}, ABOUT_STABILITY));
  const elo = new Chart(signal, { ...axes, height: 280 });
  const gains = Object.assign(card("Gain so far", elo.element, el("small", {}, ABOUT_ELO)), {
    hidden: true,
  });
  const designs = new DesignsCard(run, signal);
  body.append(gains, designs.element);
  body.append(card("Score", scores.element, aboutScores), stages.element, rating.element, ranking);

  async function draw() {
    const [{ lead }, { is_fixed: isFixed, caveat, interests }] = [curve, curve.measure];
    Object.assign(elo.axes, interests ? IN_PAYOFF : IN_ELO);
    gains.hidden = !lead.x.length;
    if (!gains.hidden) await elo.show([{ ...lead, tone: 0, tip: elo.axes.y, dots: true }]);
    const [bands, agreement] = [curve.bands(), curve.line("stability")];
    const about = [bands.length && ABOUT_CHAMPION, ABOUT_SELECTION, !isFixed && ABOUT_RIVALS];
    aboutScores.textContent = [...about, caveat, ABOUT_ZOOM].filter(Boolean).join(" ");
    await scores.show([
      ...bands.map((band) => titled(band, "Champion, held out", 0)),
      titled(curve.score("best"), "Best", 1),
      titled(curve.score("median"), "Median", 2),
    ]);
    await stages.show(curve.efforts);
    // A population of one has no ranking, and its stability is stored as 0. A run that trains its
    // networks soon has only one or two learners, whose stability just jumps between -1, 0 and 1.
    ranking.hidden = curve.efforts.length > 0 || !agreement.y.some(Boolean);
    if (!ranking.hidden) await stability.show([{ ...agreement, tone: 3 }]);
  }
  await follow(signal, () =>
    Promise.all([curve.update().then(draw), designs.update(), rating.update()]),
  );
}

function titled(line, legend, tone) {
  return { ...line, tone, legend, tip: `${legend}, ${against(line.against, line.interests)}` };
}

const RECENT = 10;
const ABOUT_LOSS =
  "The leading learner's mean squared error, where a win is 1 and a loss −1. Its examples change " +
  "as play improves, so a loss that stays level does not mean that the run has stalled.";

/** The use of the cores in each generation, and the training loss, if the recipe records them. */
class StageCards {
  constructor(signal, axes) {
    const both = { ...axes, height: 220, fromZero: true };
    this.cores = new Chart(signal, { ...both, y: "cores", format: ".2~f" });
    this.loss = new Chart(signal, { ...both, y: "loss", format: ".4~f" });
    this.summary = el("small");
    this.element = el(
      "div",
      { class: "columns", id: "stages", hidden: true },
      card("Stages and idle cores", this.cores.element, this.summary),
      card("Training loss", this.loss.element, el("small", {}, ABOUT_LOSS)),
    );
  }

  async show(efforts) {
    this.element.hidden = !efforts.length;
    if (!efforts.length) return;
    const x = efforts.map(({ generation }) => generation);
    const layer = (name, tone, seconds) => {
      const y = efforts.map((effort) => seconds(effort) / effort.seconds);
      return { x, y, tone, name, legend: name, stacked: true };
    };
    const stages = Object.keys(efforts.at(-1).stages).sort();
    this.summary.textContent = summaryOf(efforts.slice(-RECENT));
    await this.cores.show([
      ...stages.map((stage, tone) => layer(stage, tone, (effort) => effort.stages[stage] ?? 0)),
      layer("idle", "muted", (effort) => Math.max(0, offered(effort) - used(effort))),
    ]);
    await this.loss.show([{ x, y: efforts.map(({ loss }) => loss), tone: 5, name: "loss" }]);
  }
}

const offered = ({ cores, seconds }) => cores * seconds;
const used = ({ stages }) => sum(Object.values(stages));

function summaryOf(recent) {
  const idle = Math.max(0, 1 - sum(recent.map(used)) / sum(recent.map(offered)));
  const { cores, longest, seconds } = recent.at(-1);
  return (
    `Lately ${percent(idle)} of ${counted(cores, "core")} had no job. The last generation took ` +
    `${duration(seconds)}, and its longest job, which more cores would not shorten, ` +
    `${duration(longest)}. Work done ahead counts for its own generation, which can lift the stack.`
  );
}

/** The ratings of a run's champions, as `ludogen rate` last found them. */
class RatingCard {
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
  // A fork's generation 0 cannot be drawn on a logarithmic axis.
  const own = points.filter(({ generation }) => generation > 0);
  return {
    name: "rating",
    tone: 0,
    legend: `Champions against each other, in Elo over ${anchor ?? "their mean"}`,
    x: own.map((point) => point.generation),
    y: own.map((point) => point.elo),
    low: own.map((point) => point.elo - point.elo_error),
    high: own.map((point) => point.elo + point.elo_error),
  };
}

function wordsFor(run, { rating, error }) {
  const command = el("code", {}, `ludogen rate ${quoted(run)}`);
  if (error) return problem(error);
  if (!rating) return note("To rate its past champions in a tournament, run ", command);
  const last = whole(rating.points.at(-1).generation);
  const basis = `From ${whole(rating.games)} games, up to generation ${last}, with 95% intervals.`;
  return [
    [rating.verdict, ...rating.warnings].map((text) => el("p", {}, text)),
    el("small", {}, basis, " To renew it, run ", command),
  ];
}

/** Quote a text as one word for a shell. */
function quoted(text) {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
