// A finished game with its winning chances and each move's loss. The address names it by the `id`
// of an open game, a `line` of the person's log, or a tournament's `run`, `table` and `game`.

import { Chart } from "../chart.js";
import { address, badge, breakable, card, el, fill, loadStyles, table } from "../dom.js";
import { payoff, percent, scoreOf, signed, whole } from "../format.js";
import { conclusion, meter } from "../parts.js";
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
  loss: (value) => (50 * value).toFixed(1),
  about: (reviewer, blunder) =>
    `The score that ${reviewer} expects after each move, from 0% for last place to 100% for ` +
    `first. A blunder loses ${50 * blunder} percentage points or more.`,
};
const PAYOFFS = {
  axes: { y: "expected payoff", format: ",.4~r", range: undefined },
  height: (value) => value,
  text: payoff,
  change: payoff,
  loss: payoff,
  about: (reviewer, blunder) =>
    `The payoff that ${reviewer} expects after each move. ` +
    `A blunder loses ${payoff(blunder)} or more.`,
};

export async function show(main, { query, signal, remember }) {
  await loadStyles("/static/replay/replay.css");
  const source = Object.fromEntries(SOURCE.map((name) => [name, query.get(name)]));
  const onShown = (_, ply) => {
    remember({ move: ply });
    review.point(ply);
  };
  const stepper = new Stepper(signal, onShown, (ply) => review.moves[ply - 1]?.better);
  const review = new Review(signal, stepper);
  stepper.controls.before(review.verdict);
  const columns = el("div", { class: "columns review" }, card(null, stepper.element));
  main.append(heading(source), review.summary, columns);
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
  moves = [];
  #scrolledTo = null;

  constructor(signal, stepper) {
    Object.assign(this, { signal, stepper });
    this.chart = new Chart(signal, { x: "move", height: 240, onPick: (ply) => this.#goTo(ply) });
    [this.verdict, this.about] = [el("p", { id: "verdict" }), el("small")];
    [this.summary, this.losses] = [el("div"), el("div", { id: "losses" })];
    const chances = card("Winning chances", this.chart.element, this.about);
    this.element = el("div", { class: "stack" }, chances, card("Moves", this.losses));
  }

  /** Fetch the review. Each request values only a few moves, so the graph grows as they come. */
  async load(source, game) {
    this.game = game;
    fill(this.summary, el("p", { class: "muted" }, "Reviewing…"));
    let part;
    do {
      part = await get("review", { ...source, start: this.moves.length }, this.signal);
      this.moves.push(...part.moves);
      this.scale = part.has_payoffs ? PAYOFFS : SCORES;
      Object.assign(this.chart.axes, this.scale.axes);
      this.about.textContent = aboutReview(part, game, this.scale);
      const progress = [
        el("p", { class: "muted" }, "Reviewing…"),
        meter(this.moves.length / game.plies),
      ];
      fill(this.summary, this.moves.length < game.plies ? progress : conclusion(part.conclusions));
      fill(this.losses, this.#drawLosses(part.blunder));
      this.#scrolledTo = null;
      await this.chart.show(linesOf(this.moves, game, part.is_shared_view, this.scale));
      // The board on show may now have a better move to draw.
      await this.stepper.update();
    } while (this.moves.length < game.plies);
    // Show the move that the first conclusion names, unless the person has gone to another.
    if (part.costliest && this.stepper.isAtStart) this.stepper.goTo(part.costliest);
  }

  point(ply) {
    const move = this.moves[ply - 1];
    fill(this.verdict, move && verdictOn(move, sideOf(this.game, move.seat), this.scale));
    this.chart.point(ply);
    this.losses.querySelector(".picked")?.classList.remove("picked");
    const row = this.losses.querySelector(`[data-ply="${ply}"]`);
    row?.classList.add("picked");
    // Scroll only the list, since on a phone the page must stay with the board.
    if (row && ply !== this.#scrolledTo) {
      const list = row.closest(".scroller");
      list.scrollTop = row.offsetTop - list.clientHeight / 2;
    }
    this.#scrolledTo = ply;
  }

  #goTo(ply) {
    this.stepper.goTo(ply);
    this.stepper.element.scrollIntoView({ block: "nearest" });
  }

  #drawLosses(blunder) {
    const link = ({ ply }) =>
      el("button", { class: "link", "aria-label": `Move ${ply}` }, whole(ply));
    const loss = (move) =>
      move.loss > 0 && [
        meter(move.loss / blunder, move.blunder ? "bad" : "warning"),
        this.scale.loss(move.loss),
      ];
    const columns = [
      { title: "Move", cell: link, number: true },
      { title: "By", cell: ({ seat }) => this.game.frames[0].seats[seat] },
      {
        title: "Played",
        cell: (move) => [breakable(move.move), " ", move.blunder && badge("blunder", "bad")],
        class: "name",
      },
      { title: "Loss", cell: loss, number: true, class: "score" },
      { title: "Better", cell: (move) => move.loss > 0 && move.best },
    ];
    const row = ({ ply, blunder }) => ({
      "data-ply": ply,
      class: blunder && "tinted bad",
      onclick: () => this.#goTo(ply),
    });
    return table(columns, this.moves, row);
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
    line(blunders, "blunders", "Blunder", { tone: "bad", marks: "solid" }),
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
    scale.about(reviewer, blunder),
    "Click the curve or the list to see a move, or use the arrow keys. A better move is green.",
    source.run && ABOUT_OPENINGS,
    forfeits.length > 0 && players.length > 2 && AFTER_FORFEIT,
  ];
  return sentences.filter(Boolean).join(" ");
}
