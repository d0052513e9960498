// A run's curves.

import { Chart, loadPlotly } from "../chart.js";
import { Curve, overGenerations } from "../curve.js";
import { card, el } from "../dom.js";
import { follow } from "../server.js";
import { RatingCard } from "./rating.js";

const ABOUT_SCORES =
  "Best and median come from the games that selection used, so the best flatters. " +
  "The champion's games are fresh; its band is a 95% interval. Drag to zoom, double-click to return.";
const ABOUT_STABILITY =
  "How far two halves of a generation's games agree on the ranking: 1 fully, 0 no more than luck.";

export async function show(body, { run, signal }) {
  // It takes longer than all else, so it starts first. Drawing reports any failure.
  loadPlotly().catch(() => {});
  const curve = new Curve(run, signal);
  const axes = overGenerations(() => [curve], draw);
  const scores = new Chart(signal, { ...axes, y: "score", format: ".1~%" });
  const range = [-1.05, 1.05];
  const stability = new Chart(signal, {
    ...axes,
    y: "correlation",
    format: ".2~f",
    range,
    height: 190,
  });
  const rating = new RatingCard(run, signal);
  body.append(
    card("Score", scores.element, el("small", {}, ABOUT_SCORES)),
    rating.element,
    card("Ranking stability", stability.element, el("small", {}, ABOUT_STABILITY)),
  );

  async function draw() {
    const band = curve.band();
    await scores.show([
      { ...curve.line("best"), tone: 1, legend: "Best" },
      { ...curve.line("median"), tone: 2, legend: "Median", dash: true },
      { ...band, tone: 0, legend: band.opponent && `Champion, held out, against ${band.opponent}` },
    ]);
    await stability.show([{ ...curve.line("stability"), tone: 3 }]);
  }
  await follow(signal, () => Promise.all([curve.update().then(draw), rating.update()]));
}
