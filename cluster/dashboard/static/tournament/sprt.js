// The sequential test's log-likelihood ratio on its way to one of two bounds.

import { Chart } from "../chart.js";
import { badge, card, el, table } from "../dom.js";
import { signed, whole } from "../format.js";
import { panel } from "../parts.js";

const VERDICTS = { H1: ["H1 accepted", "good"], H0: ["H0 accepted", "bad"] };
const PAIR_POINTS = ["0", "½", "1", "1½", "2"];
const START = { pairs: 0, llr: 0 };

export class SprtChart {
  #checks = [START];

  constructor(signal) {
    this.chart = new Chart(signal, { x: "pairs of games", y: "LLR", format: ".2~f", height: 280 });
    this.head = panel(drawHead, "row");
    this.counts = panel(drawPairs);
    this.element = card(null, this.head, this.chart.element, this.counts);
    this.element.hidden = true;
  }

  /** At the last check that is known. */
  get pairs() {
    return this.#checks.at(-1).pairs;
  }

  /** The last check is asked for again, to notice if another test takes this one's folder. */
  get after() {
    return Math.max(0, this.pairs - 1);
  }

  async show({ sprt, llr, verdict, pairs }, checks) {
    this.element.hidden = !sprt;
    if (!sprt) return;
    if (!this.pairs) this.#checks.push(...checks);
    else if (checks[0]?.llr === this.#checks.at(-1).llr) this.#checks.push(...checks.slice(1));
    else this.#checks = [START];
    this.head.show({ llr, verdict });
    this.counts.show(pairs);
    const bound = (value, tone, legend) => {
      return { x: [0, this.pairs], y: [value, value], tone, legend, name: "bound", dash: true };
    };
    const [x, y] = ["pairs", "llr"].map((key) => this.#checks.map((check) => check[key]));
    await this.chart.show([
      { x, y, tone: 0, name: "LLR", legend: "Log-likelihood ratio" },
      bound(sprt.upper, "good", `H1: ${signed(sprt.elo1, 1)} normalised Elo`),
      bound(sprt.lower, "bad", `H0: ${signed(sprt.elo0, 1)}`),
    ]);
  }
}

function drawHead({ llr, verdict }) {
  const state = badge(...(VERDICTS[verdict] ?? ["undecided", "plain"]));
  return [
    el("h2", {}, "Sequential test"),
    state,
    el("b", { class: "end" }, `LLR ${signed(llr, 2)}`),
  ];
}

function drawPairs(pairs) {
  const counts = PAIR_POINTS.map((title, at) => ({
    title,
    cell: () => whole(pairs[at]),
    number: true,
  }));
  return table([{ title: "First player's points", cell: () => "Pairs" }, ...counts], [pairs]);
}
