// A study: each arm's held-out strength against games and against time, over its seeds.

import { ScoreCharts, swatch } from "../chart.js";
import { address, badge, breakable, card, el, figures, problem, table } from "../dom.js";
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
    if (!head.isConnected) main.append(head, card("Arms", arms), curves);
    head.show({ ...study, arms: study.arms.length });
    arms.show(study.arms.map(({ curve, ...arm }) => ({ ...arm, ...curve.at(-1) })));
    await Promise.all(charts.map(([cost, chart]) => chart.show(linesOf(study.arms, cost))));
  }
  await follow(signal, update, 2);
}

function linesOf(arms, cost) {
  return arms.flatMap(({ name, measure, interests, curve, runs }, tone) => {
    const within = (score) => (interests ? score : Math.min(1, Math.max(0, score)));
    const edge = (sign) => curve.map((at) => within(at.strength + sign * at.strength_error));
    const [x, y] = [cost, "strength"].map((key) => curve.map((point) => point[key]));
    const look = { tone, dash: tone >= COLOURS, name: `arm ${tone + 1}`, legend: name };
    const ends = runs.filter((run) => run.is_finished).map((run) => run.measurements.at(-1));
    const seeds = { x: ends.map((end) => end[cost]), y: ends.map((end) => end.strength), marks: "hollow" };
    return [
      { x, y, low: edge(-1), high: edge(1), measure, interests, ...look, tip: name },
      {
        ...seeds,
        measure,
        interests,
        tone,
        name: `seeds of arm ${tone + 1}`,
        tip: `One seed of ${name}`,
      },
    ];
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
    {
      title: "Arm",
      cell: ({ name }, at) => [swatch(at), ` ${at + 1}. `, breakable(name)],
      class: "name",
    },
    {
      title: "Each seed's run",
      cell: (arm) => arm.runs.map((run) => seedLink(run, arm)),
      class: "seeds",
    },
    figure("Generations", (arm) => whole(arm.generations), "wide-only"),
    figure("Games", (arm) => compact(arm.games), "wide-only"),
    figure("Time", (arm) => duration(arm.seconds), "wide-only"),
    figure("Held-out strength", strengthOf, "strength"),
  ];
  const note =
    "Figures are means over seeds, and intervals are 95%, over seeds too. " +
    "On the charts, a ring is where one seed ended.";
  const failures = arms.map(({ error }, at) => error && problem(`Arm ${at + 1} failed: ${error}`));
  return [table(columns, arms), el("p", { class: "muted" }, note), failures];
}

function seedLink({ seed, folder, is_finished: isFinished, measurements, error }, { interests }) {
  const last = measurements.at(-1)?.strength;
  const figure = error ? "failed" : isFinished ? measured(last, null, interests) : "unfinished";
  return [el("a", { href: address("run", { run: folder }) }, `seed ${seed}: ${figure}`), " "];
}

function strengthOf({ strength, strength_error: spread, opponent, interests, error }) {
  if (error && strength === null) return badge("failed", "bad");
  const text = measured(strength, spread || null, interests);
  return [text, el("small", {}, against(opponent, interests))];
}
