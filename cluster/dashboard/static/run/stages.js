// For a recipe that tells of them: what the cores did in each generation, and the training's loss.

import { Chart } from "../chart.js";
import { card, el } from "../dom.js";
import { counted, duration, percent, sum } from "../format.js";

const RECENT = 10;
const ABOUT_LOSS =
  "The leading learner's mean squared error, where a win is 1 and a loss −1. Its examples change " +
  "as play improves, so a loss that stays level does not mean that the run has stalled.";

export class StageCards {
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
