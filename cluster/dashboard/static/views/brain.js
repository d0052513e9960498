// A run that trains a brain: how far it is, how its games ended, and how it grows.

import { Chart } from "../chart.js";
import { card, el, figures, table } from "../dom.js";
import { compact, counted, percent, whole } from "../format.js";
import { heading, meter, panel } from "../parts.js";
import { follow, get, url } from "../server.js";

const ABOUT_GROWTH =
  "A curve that flattens means that the games bring few new boards, or that the brain is full. " +
  "The curve starts where the run last merged its rounds, which keeps all that they taught.";
const SETTINGS = {
  depth: "Moves that it looks ahead",
  margin: "Margin within which the brain chooses",
  round_games: "Games in a round",
  openings: "Random openings",
  seed: "Seed",
};

export async function show(main, { query, signal }) {
  const run = query.get("run");
  const [head, details] = [panel(drawHead), panel(drawDetails, "columns")];
  const chart = new Chart(signal, { x: "games", y: "boards", format: ",d", height: 280 });
  const growth = card("Growth", chart.element, el("small", {}, ABOUT_GROWTH));

  async function update() {
    const { growth: points, ...brain } = await get("brain", { run }, signal);
    if (!head.isConnected) main.append(head, details, growth);
    head.show(brain);
    details.show(brain);
    const [x, y] = ["games", "boards"].map((key) => points.map((point) => point[key]));
    await chart.show([{ x, y, tone: 0, name: "boards" }]);
  }
  await follow(signal, update, 2);
}

function drawHead(brain) {
  const { folder, games, game_limit: limit, boards, max_boards: most } = brain;
  const href = url("brain/file", { run: folder });
  const progress = [`of ${whole(limit)}`, brain.state === "running" && meter(games / limit)];
  const distinct = `${brain.distinct_is_exact ? "" : "about "}${whole(brain.distinct_games)}`;
  return [
    heading(brain, el("a", { class: "button", href, download: true }, "Download brain")),
    figures(
      ["Games", el("span", { id: "games" }, whole(games)), progress],
      ["Different games", distinct, `in ${counted(brain.rounds, "round")}`],
      ["Boards", el("span", { id: "boards" }, whole(boards)), `of at most ${compact(most)}`],
      ["Size", `${compact(brain.bytes / 1e6)} MB`],
    ),
  ];
}

function drawDetails({ games, first_wins, draws, second_wins, settings }) {
  const results = { "The first mover won": first_wins, Drawn: draws, "The second won": second_wins };
  const resultColumns = [
    { title: "Result", cell: ([name]) => name },
    { title: "Games", cell: ([, count]) => whole(count), number: true },
    { title: "Share", cell: ([, count]) => percent(games ? count / games : null), number: true },
  ];
  const inWords = (value) => ({ true: "yes", false: "no" })[value] ?? `${value}`;
  const settingColumns = [
    { title: "Setting", cell: ([, title]) => title },
    { title: "Value", cell: ([key]) => inWords(settings[key]), number: true },
  ];
  return [
    card("Its games", table(resultColumns, Object.entries(results))),
    card("Training", table(settingColumns, Object.entries(SETTINGS))),
  ];
}
