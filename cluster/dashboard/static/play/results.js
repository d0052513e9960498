// What `ludogen scores` prints.

import { address, card, el, figures, problem, table } from "../dom.js";
import { counted, whole } from "../format.js";
import { note, pager } from "../parts.js";
import { gameName, outcomeBadge } from "./common.js";

const PAIRING = [
  { title: "Game", cell: ({ game }) => gameName(game), class: "wraps" },
  { title: "Against", cell: (row) => row.opponents.join(", "), class: "wraps" },
];
const count = (title, key) => ({ title, cell: (row) => whole(row[key]), number: true });
const TOTALS = [...PAIRING, count("Won", "wins"), count("Drawn", "draws"), count("Lost", "losses")];
const LATEST = [
  { title: "Date", cell: (row) => row.date.slice(0, 16).replace("T", " "), class: "wide-only" },
  ...PAIRING,
  { title: "Result", cell: (row) => outcomeBadge(row.outcome) },
  { title: "", cell: ({ line }) => el("a", { href: address("review", { line }) }, "Review") },
];

/** `turnTo(start)` shows the games after the latest `start`. */
export function drawResults(scores, start, turnTo) {
  const { wins, draws, losses, ladder, rivalries, latest, unreadable_lines, page } = scores;
  const skipped = `Skipped: ${counted(unreadable_lines, "unreadable line")} of the log.`;
  const none = note("The games that you finish, on this page or in a terminal, appear here.");
  const total = wins + draws + losses;
  const pages = pager({ start, page, total }, turnTo);
  return [
    figures(
      ["Won", whole(wins), `of ${counted(total, "game")}`],
      ["Lost", whole(losses), `and ${whole(draws)} drawn`],
      ladder && ["Checkers ladder", `Level ${ladder.level}`, aboutLadder(ladder)],
    ),
    scores.ladder_problem && problem(scores.ladder_problem),
    card("Your results", rivalries.length ? table(TOTALS, rivalries) : none),
    total > 0 && card("Latest games", table(LATEST, latest), pages),
    unreadable_lines > 0 && el("p", { class: "muted" }, skipped),
  ];
}

function aboutLadder({ recent }) {
  return recent ? `latest ${[...recent].join(" ")}` : "of 8";
}
