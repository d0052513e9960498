// A tuning: the best values so far, the course of each, and the gain once it is measured.

import { Chart } from "../chart.js";
import { card, el, figures, problem } from "../dom.js";
import { duration, measured, payoff, signed, whole } from "../format.js";
import { heading, meter, panel } from "../parts.js";
import { follow, get } from "../server.js";

export async function show(main, { query, signal }) {
  const run = query.get("run");
  const head = panel(drawHead);
  let courses;

  async function update() {
    const { course, ...tuning } = await get("tuning", { run }, signal);
    if (!courses) {
      courses = Object.entries(tuning.ranges).map((range) => new Course(...range, signal));
      const cards = courses.map(({ element }) => element);
      main.append(head, el("div", { class: "columns", style: { "--split": "1fr 1fr" } }, cards));
    }
    head.show(tuning);
    await Promise.all(courses.map((chart) => chart.show(course, tuning.values)));
  }
  await follow(signal, update, 2);
}

class Course {
  constructor(option, [low, high], signal) {
    const margin = (high - low) / 30;
    const axes = { x: "games", y: "value", format: ",.4~r", range: [low - margin, high + margin] };
    this.option = option;
    this.title = el("h2");
    this.chart = new Chart(signal, { ...axes, height: 260 });
    this.element = card(null, this.title, this.chart.element);
  }

  async show(course, values) {
    this.title.textContent = `${this.option} = ${values[this.option]}`;
    const own = (key) => course.map((point) => point[key][this.option]);
    const line = { x: course.map(({ games }) => games), y: own("values"), tone: 0, name: "value" };
    const legend = "best value, within the spread of the fit candidates";
    await this.chart.show([{ ...line, low: own("lows"), high: own("highs"), legend }]);
  }
}

function drawHead(tuning) {
  const { games, game_limit: limit, state, gain, gain_error: error, interests } = tuning;
  const progress = [`of ${whole(limit)}`, state === "running" && meter(games / limit)];
  const share = `${signed(100 * gain, 1)} ± ${(100 * error).toFixed(1)}`;
  const points = gain !== null && (interests ? payoff(gain, error) : share);
  const score = (value) => measured(value, null, interests);
  return [
    heading(tuning),
    tuning.warnings.map(problem),
    figures(
      ["Games", el("span", { id: "games" }, whole(games)), progress],
      ["Time spent", duration(tuning.seconds)],
      points && [
        `${interests ? "Mean payoff" : "Points"} over the middle`,
        el("span", { id: "gain" }, points),
        `tuned ${score(tuning.best_score)}, middle ${score(tuning.middle_score)}`,
      ],
    ),
    card(
      "Best so far",
      el("p", {}, el("code", { id: "best" }, tuning.best)),
      interests !== "shared" && el("p", { class: "muted" }, `Against ${tuning.against.join(", ")}`),
    ),
  ];
}
