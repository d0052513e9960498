// The standings and the cross table. `watch(player, rival)` shows their games.

import { badge, card, el, table } from "../dom.js";
import { counted, interval, percent, signed, whole } from "../format.js";

export function eloOf({ elo, elo_error: error, unbounded }) {
  if (unbounded === "above") return `over ${signed(elo - error)}`;
  if (unbounded === "below") return `under ${signed(elo + error)}`;
  if (unbounded === "both") return `${signed(elo)}, open`;
  return `${signed(elo)} ± ${Math.max(1, Math.round(error))}`;
}

const hasPlayed = ({ wins, draws, losses }) => wins + draws + losses > 0;
const ifPlayed = (cell) => (one) => (hasPlayed(one) ? cell(one) : "–");
const withoutLuck = {
  title: "Without luck",
  cell: ({ adjusted_score: score, adjusted_error: error }) =>
    score === null ? "–" : interval({ score, score_error: error }),
  number: true,
};

export function drawStandings({ players, judge }, watch) {
  const isRated = "elo" in players[0];
  const rated = players.filter(hasPlayed);
  const ends = rated.flatMap((one) => [one.elo - one.elo_error, one.elo + one.elo_error]);
  const count = (title, key) => ({
    title,
    cell: (one) => whole(one[key]),
    number: true,
    class: "wide-only",
  });
  const columns = [
    isRated && { title: "", cell: (_, index) => index + 1, number: true, class: "tick" },
    { title: "Player", cell: (one) => nameOf(one, watch), class: "name" },
    isRated && { title: "Elo", cell: ifPlayed(eloOf), number: true },
    isRated && {
      title: "",
      cell: (one) => hasPlayed(one) && drawInterval(one, Math.min(...ends), Math.max(...ends)),
      class: "wide-only",
    },
    {
      title: "Score",
      cell: ifPlayed((one) => (isRated ? percent(one.score) : interval(one))),
      number: true,
    },
    judge && withoutLuck,
    count("Won", "wins"),
    count("Drawn", "draws"),
    count("Lost", "losses"),
  ];
  const note = isRated ? "The players' mean Elo is 0. Intervals are 95%." : "Intervals are 95%.";
  const judged = judge && ` Elo rests on the scores without luck, as ${judge} judged the rolls.`;
  return [table(columns.filter(Boolean), players), el("small", {}, note, judged)];
}

export function drawGauntlet({ gauntlet, judge }) {
  if (!gauntlet.length) return null;
  const columns = [
    { title: "Challenger", cell: (one) => one.challenger },
    { title: "Against", cell: (one) => one.opponent },
    { title: "Elo", cell: eloOf, number: true },
    { title: "Score", cell: interval, number: true },
    judge && withoutLuck,
  ];
  return card("Gauntlet", table(columns.filter(Boolean), gauntlet));
}

function nameOf({ name, spec, forfeits }, watch) {
  const link = el("button", { class: "link", title: spec, onclick: () => watch(name) }, name);
  const lapses = forfeits.map(({ cause, games, reason }) =>
    el("small", { title: reason }, badge(counted(games, "forfeit"), "bad"), ` ${cause}`),
  );
  return [link, lapses];
}

/** An open end reaches the edge. */
function drawInterval({ elo, elo_error: error, unbounded }, lowest, highest) {
  const low = ["below", "both"].includes(unbounded) ? lowest : elo - error;
  const high = ["above", "both"].includes(unbounded) ? highest : elo + error;
  const share = (value) => `${(100 * value) / (highest - lowest)}%`;
  const style = { left: share(low - lowest), width: share(high - low) };
  return el("span", { class: "interval" }, el("span", { style }));
}

export function drawCrossTable({ players, cross_table: scores }, watch) {
  if (!scores.length) return null;
  const cell = (row, column) => {
    const [score, names] = [scores[row][column], [players[row].name, players[column].name]];
    if (score === null) return null;
    const attributes = {
      class: score < 0.5 ? "bad" : "good",
      style: { "--lead": `${Math.round(90 * Math.abs(score - 0.5))}%` },
      title: names.join(" against "),
      onclick: () => watch(...names),
    };
    return el("button", attributes, (100 * score).toFixed(1));
  };
  const columns = [
    {
      title: "",
      cell: (_, row) => [el("small", {}, row + 1), " ", players[row].name],
      class: "who",
    },
    ...scores.map((_, column) => ({ title: column + 1, cell: (_, row) => cell(row, column) })),
  ];
  const cut = scores.length < players.length ? `, for the best ${scores.length}` : "";
  const note = `The row's score against the column, in percent${cut}. Click one for its games.`;
  return card(
    "Cross table",
    el("div", { class: "cross" }, table(columns, scores)),
    el("small", {}, note),
  );
}
