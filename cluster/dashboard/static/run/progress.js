// A run's curves.

import { Chart, loadPlotly } from "../chart.js";
import { Curve, overGenerations } from "../curve.js";
import { card, el } from "../dom.js";
import { ScoreCharts } from "../scores.js";
import { follow } from "../server.js";
import { RatingCard } from "./rating.js";
import { StageCards } from "./stages.js";

const ABOUT_CHAMPION = "The champion's games are fresh, and its band is a 95% interval.";
const ABOUT_SELECTION =
  "Best and median come from the games that selection used, so the best flatters.";
const ABOUT_RIVALS = "Their rivals improve too, so they need not rise as the run gains.";
const ABOUT_ZOOM = "Drag to zoom, double-click to return.";
const ABOUT_STABILITY =
  "How far two halves of a generation's games agree on the ranking: 1 fully, 0 no more than luck.";

export async function show(body, { run, signal }) {
  // It takes longer than all else, so it starts first. Drawing reports any failure.
  loadPlotly().catch(() => {});
  const curve = new Curve(run, signal);
  const axes = overGenerations(() => [curve], draw);
  const [scores, aboutScores] = [new ScoreCharts(signal, axes), el("small")];
  const correlation = { y: "correlation", format: ".2~f", range: [-1.05, 1.05], height: 190 };
  const stability = new Chart(signal, { ...axes, ...correlation });
  const [rating, stages] = [new RatingCard(run, signal), new StageCards(signal, axes)];
  const ranking = card("Ranking stability", stability.element, el("small", {}, ABOUT_STABILITY));
  body.append(card("Score", scores.element, aboutScores), stages.element, rating.element, ranking);

  async function draw() {
    const { is_fixed: isFixed, caveat } = curve.measure;
    const [band, agreement] = [curve.band(), curve.line("stability")];
    const about = [band.against && ABOUT_CHAMPION, ABOUT_SELECTION, !isFixed && ABOUT_RIVALS];
    aboutScores.textContent = [...about, caveat, ABOUT_ZOOM].filter(Boolean).join(" ");
    await scores.show([
      titled(band, "Champion, held out", 0),
      titled(curve.score("best"), "Best", 1),
      titled(curve.score("median"), "Median", 2),
    ]);
    await stages.show(curve.efforts);
    // A lone learner has no ranking, and is given 0.
    ranking.hidden = !agreement.y.some(Boolean);
    if (!ranking.hidden) await stability.show([{ ...agreement, tone: 3 }]);
  }
  await follow(signal, () => Promise.all([curve.update().then(draw), rating.update()]));
}

function titled(line, legend, tone) {
  return { ...line, tone, legend, tip: `${legend}, against ${line.against}` };
}
