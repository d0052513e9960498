// A study: each arm's held-out strength against games and against time, over its seeds.

import { ScoreCharts, swatch, titleOf } from "../chart.js";
import { badge, card, el, figures, problem, table } from "../dom.js";
import { against, compact, duration, measured, whole } from "../format.js";
import { heading, meter, panel } from "../parts.js";
import { follow, get } from "../server.js";

const COLOURS = 8;

export async function show(main, { query, signal }) {
  const run = query.get("run");
  const [head, arms] = [panel(drawHead), panel(drawArms)];
  const charts = ["games", "seconds"].map((x) => [x, new ScoreCharts(signal, { x })]);
  const cards = charts.map(([cost, chart]) => card(`Strength by ${cost}`, chart.element));
  const curves = el("div", { class: "columns", style: { "--split": "1fr 1fr" } }, cards);

  async function update() {
    const study = await get("study", { run }, signal);
    if (!head.isConnected) main.append(head, curves, card("Arms", arms));
    head.show({ ...study, arms: study.arms.length });
    arms.show(study.arms.map(({ curve, runs, ...arm }) => ({ ...arm, ...curve.at(-1) })));
    await Promise.all(charts.map(([cost, chart]) => chart.show(linesOf(study.arms, cost))));
  }
  await follow(signal, update, 2);
}

function linesOf(arms, cost) {
  return arms.map(({ name, game, opponent, interests, curve }, tone) => {
    const within = (score) => (interests ? score : Math.min(1, Math.max(0, score)));
    const edge = (sign) => curve.map((at) => within(at.strength + sign * at.strength_error));
    const [x, y] = [cost, "strength"].map((key) => curve.map((point) => point[key]));
    const look = { tone, dash: tone >= COLOURS, name: `arm ${tone + 1}`, legend: name };
    const measure = titleOf(opponent, game, interests);
    return { x, y, low: edge(-1), high: edge(1), measure, interests, ...look };
  });
}

function drawHead(study) {
  const { finished_runs: finished, run_count: count, budget, state } = study;
  const progress = [`of ${whole(count)} finished`, state === "running" && meter(finished / count)];
  return [
    heading(study),
    figures(
      ["Runs", el("span", { id: "finished" }, whole(finished)), progress],
      ["Seeds", whole(study.seeds), `for each of ${whole(study.arms)} arms`],
      ["Budget", compact(budget.amount), `${budget.unit} a run`],
      ["Games", compact(study.games), `in ${duration(study.seconds)}`],
    ),
  ];
}

function drawArms(arms) {
  const figure = (title, cell, kind) => ({ title, cell, number: true, class: kind });
  const columns = [
    { title: "Arm", cell: ({ name }, at) => [swatch(at), ` ${at + 1}. `, name], class: "name" },
    figure("Seeds", (arm) => whole(arm.seeds)),
    figure("Generations", (arm) => whole(arm.generations), "wide-only"),
    figure("Games", (arm) => compact(arm.games), "wide-only"),
    figure("Time", (arm) => duration(arm.seconds), "wide-only"),
    figure("Held-out strength", strengthOf),
  ];
  const note = "Figures are means over seeds, and intervals are 95%, over seeds too.";
  const failures = arms.map(({ error }, at) => error && problem(`Arm ${at + 1} failed: ${error}`));
  return [table(columns, arms), el("p", { class: "muted" }, note), failures];
}

function strengthOf({ strength, strength_error: spread, opponent, interests, error }) {
  if (error && strength === null) return badge("failed", "bad");
  const text = measured(strength, spread || null, interests);
  return [text, el("small", {}, against(opponent, interests))];
}
