// Picks one of the games that a tournament's tables keep. The address holds the choice.

import { address, card, el, fill } from "../dom.js";
import { latestOnly } from "../parts.js";
import { Stepper } from "../replay/stepper.js";
import { get } from "../server.js";

export class Replay {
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

  /** A live table may have played its first games since the last look. */
  async refresh(games) {
    if (games === this.#seenGames) return;
    this.#seenGames = games;
    if (!this.tables.length) await this.list(Object.fromEntries(this.query));
    else if (!this.stepper.game.frames) await this.stepper.update();
  }

  /** The tables at which these players meet. */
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
