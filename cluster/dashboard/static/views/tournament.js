// A tournament or a match: its standings, cross table, sequential test (SPRT) and replays.

import { Chart } from "../chart.js";
import { address, badge, card, el, figures, fill, loadStyles, problem, table } from "../dom.js";
import { compact, counted, duration, interval, payoff, percent, signed, whole } from "../format.js";
import { heading, latestOnly, meter, panel } from "../parts.js";
import { Stepper } from "../replay/stepper.js";
import { follow, get } from "../server.js";

const STYLES = ["/static/views/tournament.css", "/static/replay/replay.css"];

export async function show(main, visit) {
  const [run, signal] = [visit.query.get("run"), visit.signal];
  await Promise.all(STYLES.map(loadStyles));
  const [replay, sprt] = [new Replay(run, visit), new SprtChart(signal)];
  const watch = (player, rival) => replay.open(player, rival);
  const head = panel(drawHead);
  const results = panel(
    (status) => [
      card("Standings", drawStandings(status, watch)),
      drawGauntlet(status),
      drawCrossTable(status, watch),
    ],
    "stack loose",
  );
  const columns = el("div", { class: "columns", style: { "--split": "1fr 400px" } });
  columns.append(el("div", { class: "stack" }, sprt.element, results), replay.element);

  async function update() {
    const { checks, ...status } = await get("tournament", { run, after: sprt.after }, signal);
    if (!head.isConnected) main.append(head, columns);
    head.show(status);
    const { players, judge, interests, gauntlet, cross_table } = status;
    results.show({ players, judge, interests, gauntlet, cross_table });
    await Promise.all([sprt.show(status, checks), replay.refresh(status.games)]);
  }
  await follow(signal, update, 2);
}

function drawHead(status) {
  const { games, game_limit: limit, state, sprt } = status;
  const isLive = state === "running";
  const progress = sprt
    ? isLive && "until the test decides"
    : [`of ${whole(limit)}`, isLive && meter(games / limit)];
  const about = status.distinct_is_exact ? "" : "about ";
  const distinct = `${about}${whole(status.distinct_games)} different games`;
  const [leader] = status.players;
  const lead = status.kind === "match" ? status : leader;
  const hasElo = lead.elo !== null && games > 0 && !status.decided_by_forfeits && !status.interests;
  return [
    heading(status),
    status.warnings.map(problem),
    figures(
      ["Games", el("span", { id: "games" }, whole(games)), progress],
      ["Games a second", compact(status.rate), distinct],
      status.seconds_left === null
        ? ["Time spent", duration(status.seconds)]
        : ["Time left", duration(status.seconds_left), `${duration(status.seconds)} so far`],
      hasElo && [
        status.kind === "match" ? "Elo difference" : "Highest Elo",
        eloOf(lead),
        leader.name,
      ],
      leader.payoff !== null && ["Mean payoff", PAYOFF.cell(leader), leader.name],
    ),
  ];
}

// The standings and the cross table. `watch(player, rival)` shows their games.

function eloOf({ elo, elo_error: error, unbounded }) {
  if (unbounded === "above") return `at least ${signed(elo - error)}`;
  if (unbounded === "below") return `at most ${signed(elo + error)}`;
  if (unbounded === "both") return `${signed(elo)}, open`;
  return `${signed(elo)} ± ${Math.max(1, Math.round(error))}`;
}

const hasPlayed = ({ wins, draws, losses }) => wins + draws + losses > 0;
const ifPlayed = (cell) => (row) => (hasPlayed(row) ? cell(row) : "–");
const withoutLuck = {
  title: "Without luck",
  cell: ({ adjusted_score: score, adjusted_error: error }) =>
    score === null ? "–" : interval({ score, score_error: error }),
  number: true,
};

const payoffColumn = (title, key) => ({
  title,
  cell: (row) => payoff(row[key], row[`${key}_error`]),
  number: true,
});
const PAYOFF = payoffColumn("Payoff", "payoff");
const ABOUT_PAYOFFS = {
  opposed: "Scores and Elo count only who came ahead, and not by how much.",
  mixed: "Scores count only who came ahead, which is not what the players seek.",
  shared: "Each player took all the seats of its games, and all played the same deals.",
};

function drawStandings({ players, judge, interests }, watch) {
  const isRanked = "elo" in players[0];
  const isRated = isRanked && players[0].elo !== null;
  const rated = players.filter(hasPlayed);
  const ends = rated.flatMap((row) => [row.elo - row.elo_error, row.elo + row.elo_error]);
  const count = (title, key) => ({
    title,
    cell: (row) => whole(row[key]),
    number: true,
    class: "wide-only",
  });
  const columns = [
    isRanked && { title: "", cell: (_, index) => index + 1, number: true, class: "tick" },
    { title: "Player", cell: (row) => nameOf(row, watch), class: "name" },
    interests && PAYOFF,
    interests && judge && payoffColumn("Without luck", "adjusted_payoff"),
    interests && payoffColumn("Lead", "payoff_lead"),
    isRated && { title: "Elo", cell: ifPlayed(eloOf), number: true },
    isRated && !interests && {
      title: "",
      cell: (row) => hasPlayed(row) && drawInterval(row, Math.min(...ends), Math.max(...ends)),
      class: "wide-only",
    },
  ];
  const places = [
    {
      title: "Score",
      cell: ifPlayed((row) => (isRated ? percent(row.score) : interval(row))),
      number: true,
    },
    judge && !interests && withoutLuck,
    count("Won", "wins"),
    count("Drawn", "draws"),
    count("Lost", "losses"),
  ];
  const note = isRated ? "The players' mean Elo is 0. Intervals are 95%." : "Intervals are 95%.";
  const paid = interests && ` A lead is over the next player. ${ABOUT_PAYOFFS[interests]}`;
  const rests = interests ? "The leads rest on the payoffs" : "Elo rests on the scores";
  const judged = judge && ` ${rests} without luck, as ${judge} judged the rolls.`;
  const shown = [...columns, ...(interests === "shared" ? [] : places)].filter(Boolean);
  return [table(shown, players), el("small", {}, note, paid, judged)];
}

function drawGauntlet({ gauntlet, judge, interests }) {
  if (!gauntlet.length) return null;
  const columns = [
    { title: "Challenger", cell: (row) => row.challenger },
    { title: "Against", cell: (row) => row.opponent },
    interests ? PAYOFF : { title: "Elo", cell: eloOf, number: true },
    { title: "Score", cell: interval, number: true },
    judge && !interests && withoutLuck,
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

/** Draw a player's Elo interval as a bar. An unbounded end reaches the edge. */
function drawInterval({ elo, elo_error: error, unbounded }, lowest, highest) {
  const low = ["below", "both"].includes(unbounded) ? lowest : elo - error;
  const high = ["above", "both"].includes(unbounded) ? highest : elo + error;
  const share = (value) => `${(100 * value) / (highest - lowest)}%`;
  const style = { left: share(low - lowest), width: share(high - low) };
  return el("span", { class: "interval" }, el("span", { style }));
}

function drawCrossTable({ players, cross_table: scores, interests }, watch) {
  if (!scores.length || interests === "shared") return null;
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

// The sequential test's log-likelihood ratio on its way to one of two bounds.

const VERDICTS = { H1: ["H1 accepted", "good"], H0: ["H0 accepted", "bad"] };
const PAIR_POINTS = ["0", "½", "1", "1½", "2"];
const START = { pairs: 0, llr: 0 };

class SprtChart {
  #checks = [START];

  constructor(signal) {
    this.chart = new Chart(signal, { x: "pairs of games", y: "LLR", format: ".2~f", height: 280 });
    this.head = panel(drawVerdict, "row");
    this.counts = panel(drawPairs);
    this.element = card(null, this.head, this.chart.element, this.counts);
    this.element.hidden = true;
  }

  /** The number of pairs at the last check that has been fetched. */
  get pairs() {
    return this.#checks.at(-1).pairs;
  }

  /** Where to fetch checks from. The last is fetched again, to notice a new test in the folder. */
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

function drawVerdict({ llr, verdict }) {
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

/** A card that replays any of the games that the tables keep. The address remembers which. */
class Replay {
  #seenGames = null;

  constructor(run, { query, signal, remember }) {
    Object.assign(this, { run, query, signal, remember });
    const onchange = () => this.#pick(this.tables.value, this.games.value);
    const onTable = () => this.#pick(this.tables.value, 0);
    this.tables = el("select", { class: "grow", "aria-label": "Table", onchange: onTable });
    this.games = el("select", { "aria-label": "Game", onchange });
    this.review = el("a", { class: "button", hidden: true }, "Review this game");
    const showAll = { class: "link end", hidden: true, onclick: () => this.open() };
    this.all = el("button", showAll, "All tables");
    this.stepper = new Stepper(signal, (game) => this.#offer(game));
    const errors = el("div");
    const head = el("div", { class: "row" }, el("h2", {}, "Games"), this.all);
    const choices = el("div", { class: "row tables" }, this.tables, this.games);
    this.element = card(null, head, choices, errors, this.stepper.element, this.review);
    this.list = latestOnly((asked) => this.#list(asked), errors);
  }

  /** Try again for a table's first games, if the number of games has changed. */
  async refresh(games) {
    if (games === this.#seenGames) return;
    this.#seenGames = games;
    if (!this.tables.length) await this.list(Object.fromEntries(this.query));
    else if (!this.stepper.game.frames) await this.stepper.update();
  }

  /** List the tables at which these players meet, and replay a game from the first. */
  async open(player, rival) {
    await this.list({ player, rival });
    this.element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  async #list({ player, rival, table, game }) {
    const { run, signal } = this;
    const { tables } = await get("tournament/tables", { run, player, rival }, signal);
    const option = ({ number, players }) =>
      el("option", { value: number, selected: `${number}` === table }, players.join(" – "));
    fill(this.tables, tables.map(option));
    this.all.hidden = !player;
    this.remember({ player, rival });
    await this.#pick(this.tables.value, game ?? 0);
  }

  #pick(table, game) {
    this.remember({ table, game });
    return this.stepper.open({ run: this.run, table, game });
  }

  #offer({ games, source }) {
    const option = (_, at) =>
      el("option", { value: at, selected: at === Number(source.game) }, `Game ${at + 1}`);
    const isSame = this.games.length === games && this.games.value === `${source.game}`;
    if (!isSame) fill(this.games, Array.from({ length: games }, option));
    this.review.hidden = this.games.hidden = !games;
    this.review.href = address("review", source);
  }
}
