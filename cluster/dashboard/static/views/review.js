// A finished game with its winning chances and its blunders. The address names it by the `id` of an
// open game, a `line` of the person's log, or a tournament's `run`, `table` and `game`.

import { Chart } from "../chart.js";
import { address, card, el, fill, loadStyles, table } from "../dom.js";
import { payoff, percent, scoreOf, signed, whole } from "../format.js";
import { meter, note } from "../parts.js";
import { Stepper } from "../replay/stepper.js";
import { get } from "../server.js";

const SOURCE = ["id", "line", "run", "table", "game"];
const ABOUT_OPENINGS = "The first moves may be the tournament's opening, and not the players' own.";
const AFTER_FORFEIT = "After a forfeit, that seat's moves were made at random.";

// How values are shown: as a share of the points, or as they are in a game with payoffs.
const SCORES = {
  axes: { y: "expected score", format: ".0%", range: [-0.03, 1.03] },
  height: scoreOf,
  text: (value) => percent(scoreOf(value)),
  change: (value) => `${signed(50 * value, 1)} points`,
  about: (reviewer, blunder) =>
    `The score that ${reviewer} expects after each move, from 0% for last place to 100% for ` +
    `first. A blunder loses ${50 * blunder} points or more.`,
};
const PAYOFFS = {
  axes: { y: "expected payoff", format: ",.4~r", range: undefined },
  height: (value) => value,
  text: payoff,
  change: payoff,
  about: (reviewer, blunder) =>
    `The payoff that ${reviewer} expects after each move. ` +
    `A blunder loses ${payoff(blunder)} or more.`,
};

export async function show(main, { query, signal, remember }) {
  await loadStyles("/static/replay/replay.css");
  const source = Object.fromEntries(SOURCE.map((name) => [name, query.get(name)]));
  const stepper = new Stepper(signal, (_, ply) => {
    remember({ move: ply });
    review.point(ply);
  });
  const review = new Review(signal, (ply) => stepper.goTo(ply));
  const columns = el("div", { class: "columns review", style: { "--split": "440px 1fr" } });
  main.append(heading(source), fill(columns, card(null, stepper.element)));
  await stepper.open(source, Math.max(0, parseInt(query.get("move")) || 0));
  if (!stepper.game.frames) return;
  columns.append(review.element);
  await review.load(source, stepper.game);
}

function heading({ run, table, game }) {
  const href = run ? address("tournament", { run, table, game }) : address("play");
  const back = el("a", { class: "button end", href }, run ? "The tournament" : "Your games");
  return el("div", { class: "row" }, el("h1", {}, "Review"), back);
}

class Review {
  #moves = [];
  #ply = 0;

  constructor(signal, goTo) {
    Object.assign(this, { signal, goTo });
    this.chart = new Chart(signal, { x: "move", height: 280, onPick: goTo });
    [this.verdict, this.about] = [el("p", { id: "verdict" }), el("small")];
    this.blunders = el("div", { id: "blunders" }, note("Reviewing…"));
    const chances = card("Winning chances", this.chart.element, this.verdict, this.about);
    this.element = el("div", { class: "stack" }, chances, card("Blunders", this.blunders));
  }

  /** Fetch the review. Each request values only a few moves, so the graph grows as they come. */
  async load(source, game) {
    this.game = game;
    do {
      const part = await get("review", { ...source, start: this.#moves.length }, this.signal);
      this.#moves.push(...part.moves);
      this.scale = part.has_payoffs ? PAYOFFS : SCORES;
      Object.assign(this.chart.axes, this.scale.axes);
      this.about.textContent = aboutReview(part, game, this.scale);
      const done = this.#moves.length;
      fill(this.blunders, done < game.plies ? meter(done / game.plies) : this.#drawBlunders());
      await this.chart.show(linesOf(this.#moves, game, part.is_shared_view, this.scale));
      this.point(this.#ply);
    } while (this.#moves.length < game.plies);
  }

  point(ply) {
    this.#ply = ply;
    const move = this.#moves[ply - 1];
    fill(this.verdict, move && verdictOn(move, sideOf(this.game, move.seat), this.scale));
    this.chart.point(ply);
  }

  #drawBlunders() {
    const blunders = this.#moves.filter(({ blunder }) => blunder);
    const link = ({ ply }) =>
      el("button", { class: "link", onclick: () => this.goTo(ply) }, `Move ${whole(ply)}`);
    const withScore = (move, value) => [move, el("small", {}, this.scale.text(value))];
    const columns = [
      { title: "", cell: link },
      { title: "By", cell: ({ seat }) => sideOf(this.game, seat), class: "name" },
      { title: "Played", cell: ({ move, value }) => withScore(move, value) },
      { title: "Better", cell: ({ best, best_value }) => withScore(best, best_value) },
    ];
    return blunders.length ? table(columns, blunders) : note("The reviewer found none.");
  }
}

function sideOf({ frames, players }, seat) {
  return `${frames[0].seats[seat]} (${players[seat]})`;
}

/** Return one line if both seats see the same position, and otherwise a line for each seat. */
function linesOf(moves, game, isSharedView, scale) {
  const main = game.person ?? 0;
  const valueOf = ({ seat, value }) => (isSharedView && seat !== main ? -value : value);
  const line = (some, name, legend, style) => {
    const [x, y] = [some.map(({ ply }) => ply), some.map((move) => scale.height(valueOf(move)))];
    return { x, y, name, legend, tip: legend, ...style };
  };
  const ofSeat = (seat, tone) => {
    const own = moves.filter((move) => isSharedView || move.seat === seat);
    return line(own, "chances", sideOf(game, seat), { tone });
  };
  const blunders = moves.filter(({ blunder }) => blunder);
  return [
    ...(isSharedView ? [main] : [...game.players.keys()]).map(ofSeat),
    line(blunders, "blunders", "Blunder", { tone: "bad", marks: true }),
  ];
}

function verdictOn({ move, value, best, best_value, loss, blunder, luck }, side, scale) {
  const score = scale.text;
  const better = `${blunder ? "It is a blunder: " : ""}${best} was worth ${score(best_value)}.`;
  const sentences = [
    `After ${move}, ${side} could expect ${score(value)}.`,
    loss ? better : "No move was better.",
    luck !== null && `Luck before it: ${scale.change(luck)}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function aboutReview({ reviewer, blunder }, { forfeits, players, source }, scale) {
  const sentences = [
    `${scale.about(reviewer, blunder)} Click the curve to see a move.`,
    source.run && ABOUT_OPENINGS,
    forfeits.length > 0 && players.length > 2 && AFTER_FORFEIT,
  ];
  return sentences.filter(Boolean).join(" ");
}
