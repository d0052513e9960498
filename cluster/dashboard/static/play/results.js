// What `ludogen scores` prints.

import { card, el, figures, table } from "../dom.js";
import { counted, whole } from "../format.js";
import { note } from "../parts.js";
import { gameOptions, outcomeBadge } from "./common.js";

const PAIRING = [
  { title: "Game", cell: ({ game }) => [game.split(":")[0], " ", gameOptions(game)], class: "wraps" },
  { title: "Against", cell: (row) => row.opponents.join(", "), class: "wraps" },
];
const count = (title, key) => ({ title, cell: (row) => whole(row[key]), number: true });
const TOTALS = [...PAIRING, count("Won", "wins"), count("Drawn", "draws"), count("Lost", "losses")];
const LATEST = [
  { title: "Date", cell: (row) => row.date.slice(0, 16).replace("T", " "), class: "wide-only" },
  ...PAIRING,
  { title: "Result", cell: (row) => outcomeBadge(row.outcome) },
];

export function drawResults({ wins, draws, losses, ladder, rivalries, latest, unreadable_lines }) {
  const skipped = `Skipped: ${counted(unreadable_lines, "unreadable line")} of the log.`;
  const none = note("The games that you finish, on this page or in a terminal, appear here.");
  const recent = [...ladder.recent].join(" ");
  return el(
    "div",
    { class: "stack results" },
    figures(
      ["Won", whole(wins), `of ${counted(wins + draws + losses, "game")}`],
      ["Lost", whole(losses), `and ${whole(draws)} drawn`],
      ["Checkers ladder", `Level ${ladder.level}`, recent ? `latest ${recent}` : "of 8"],
    ),
    card("Your results", rivalries.length ? table(TOTALS, rivalries) : none),
    latest.length > 0 && card("Latest games", table(LATEST, latest)),
    unreadable_lines > 0 && el("p", { class: "muted" }, skipped),
  );
}
