// Steps through the games that each table keeps. The server sends their boards a hundred at a time.

import { drawBoard } from "../boards/board.js";
import { badge, card, classes, el, fill } from "../dom.js";
import { ordinal, whole } from "../format.js";
import { latestOnly, note } from "../parts.js";
import { get } from "../server.js";

const FRAMES = 100;
const STEP_SECONDS = 0.7;

export class Replay {
  /** What the person has asked for, and the part of a game that has been fetched. */
  #wanted = { table: null, game: 0, ply: 0 };
  #fetched = { games: 0 };
  #timer = null;
  #seenGames = null;

  constructor(run, signal) {
    Object.assign(this, { run, signal });
    const pick = (key) => (event) => this.#go({ game: 0, ply: 0, [key]: Number(event.target.value) });
    this.tables = el("select", { class: "grow", "aria-label": "Table", onchange: pick("table") });
    this.games = el("select", { "aria-label": "Game", onchange: pick("game") });
    this.stage = el("div", { class: "stack" });
    this.errors = el("div");
    this.controls = this.#controls();
    const choices = el("div", { class: "row choices" }, this.tables, this.games);
    this.element = card("Games", choices, this.errors, this.stage, this.controls);
    this.element.classList.add("replay");
    this.update = latestOnly(() => this.#update(), this.errors);
    this.list = latestOnly((player, rival) => this.#list(player, rival), this.errors);
    signal.addEventListener("abort", () => this.#setPlaying(false));
  }

  /** A live table may have played its first games since the last look. */
  async refresh(games) {
    if (games === this.#seenGames) return;
    this.#seenGames = games;
    if (this.#wanted.table === null) await this.list();
    else if (!this.#fetched.games) await this.update();
  }

  async open(player, rival) {
    await this.list(player, rival);
    this.element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  async #list(player, rival) {
    const { tables } = await get("tournament/tables", { run: this.run, player, rival }, this.signal);
    const option = ({ number, players }) => el("option", { value: number }, players.join(" – "));
    fill(this.tables, tables.map(option));
    this.#setPlaying(false);
    this.#wanted = { table: tables[0].number, game: 0, ply: 0 };
    await this.#update();
  }

  #go(change) {
    Object.assign(this.#wanted, change);
    this.update();
  }

  #step(by) {
    const ply = Math.max(0, Math.min(this.#fetched.plies, this.#wanted.ply + by));
    if (ply === this.#fetched.plies) this.#setPlaying(false);
    this.#go({ ply });
  }

  #setPlaying(isOn) {
    clearInterval(this.#timer);
    this.#timer = isOn ? setInterval(() => this.#step(1), 1000 * STEP_SECONDS) : null;
    this.play.textContent = isOn ? "Pause" : "Play";
    if (isOn && this.#wanted.ply === this.#fetched.plies) this.#go({ ply: 0 });
  }

  #controls() {
    const button = (sign, label, by) =>
      el("button", { "aria-label": label, title: label, onclick: () => this.#step(by) }, sign);
    const oninput = () => this.#go({ ply: Number(this.slider.value) });
    this.slider = el("input", { type: "range", min: 0, "aria-label": "Move", oninput });
    this.play = el("button", { class: "primary", onclick: () => this.#setPlaying(!this.#timer) }, "Play");
    const buttons = [
      [button("«", "First position", -Infinity), button("‹", "Previous move", -1)],
      this.play,
      [button("›", "Next move", 1), button("»", "Last position", Infinity)],
    ];
    return el("div", { class: "stack", hidden: true }, this.slider, el("div", { class: "row steps" }, buttons));
  }

  async #update() {
    const { table, game, ply } = this.#wanted;
    const part = { table, game, start: ply - (ply % FRAMES) };
    if (!this.#fetched.games || Object.keys(part).some((key) => part[key] !== this.#fetched[key])) {
      const found = await get("tournament/game", { run: this.run, ...part }, this.signal);
      this.#fetched = { ...found, ...part };
      const option = (_, at) => el("option", { value: at, selected: at === game }, `Game ${at + 1}`);
      fill(this.games, Array.from({ length: found.games }, option));
    }
    this.controls.hidden = this.games.hidden = !this.#fetched.games;
    if (!this.#fetched.games) return fill(this.stage, note("This table has not played yet."));
    Object.assign(this.slider, { max: this.#fetched.plies, value: this.#wanted.ply });
    fill(this.stage, drawFrame(this.#fetched, ply));
  }
}

function drawFrame({ frames, start, plies, players, places, forfeits }, ply) {
  const board = frames[ply - start];
  const seats = players.map((name, seat) => {
    const side = board.seats[seat];
    const attributes = { class: classes("seat", seat === board.turn && "to-move") };
    const label = el("small", { class: `side ${side.toLowerCase()}` }, side);
    return el("p", attributes, label, el("span", {}, name), places && resultOf(places, seat));
  });
  const where = ply ? `Move ${whole(ply)} of ${whole(plies)}: ` : `The start, before ${whole(plies)} moves`;
  const lapses = forfeits.map(({ seat, reason }) => el("small", {}, `${players[seat]} forfeited: ${reason}`));
  const caption = el("p", { class: "caption" }, where, board.last && el("b", {}, board.last.text));
  return [el("div", {}, seats), lapses, drawBoard(board, { names: players }), caption];
}

function resultOf(places, seat) {
  if (!places.some(Boolean)) return badge("drew", "plain");
  if (places.length > 2) return badge(ordinal(places[seat] + 1), places[seat] ? "plain" : "good");
  return places[seat] ? badge("lost", "bad") : badge("won", "good");
}
