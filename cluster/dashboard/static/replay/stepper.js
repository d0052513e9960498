// Steps through a finished game. The server sends its boards a hundred at a time.

import { drawBoard, seatDisc } from "../boards/board.js";
import { badge, breakable, classes, el, fill } from "../dom.js";
import { ordinal, whole } from "../format.js";
import { latestOnly, note } from "../parts.js";
import { get } from "../server.js";

const FRAMES = 100;
const STEP_SECONDS = 0.7;
const KEYS = { ArrowLeft: -1, ArrowRight: 1 };

export class Stepper {
  /** What the person has asked for. `source` names the game to the server. */
  #wanted = { source: null, ply: 0 };
  #timer = null;
  /** The part of the game that has been fetched. */
  game = {};

  /**
   * `onShown(game, ply)` is called whenever a board has been drawn. `betterAt(ply)` may return a
   * move to draw on that board.
   */
  constructor(signal, onShown, betterAt = () => null) {
    Object.assign(this, { signal, onShown, betterAt });
    const errors = el("div");
    this.stage = el("div", { class: "stack" });
    this.controls = this.#controls();
    this.element = el("div", { class: "stack replay" }, errors, this.stage, this.controls);
    this.update = latestOnly(() => this.#update(), errors);
    signal.addEventListener("abort", () => this.#setPlaying(false));
    addEventListener("keydown", (event) => this.#obey(event), { signal });
  }

  /** The arrow keys step through the game, except in a control that has its own use for them. */
  #obey(event) {
    const hasModifier = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    const isInControl = event.target.closest?.("input, select");
    if (!Object.hasOwn(KEYS, event.key) || hasModifier || isInControl || !this.game.frames) return;
    event.preventDefault();
    this.#step(KEYS[event.key]);
  }

  open(source, ply = 0) {
    this.#setPlaying(false);
    this.#wanted = { source, ply };
    return this.update();
  }

  get isAtStart() {
    return this.#wanted.ply === 0;
  }

  goTo(ply) {
    this.#wanted.ply = Math.max(0, Math.min(this.game.plies, ply));
    if (this.#wanted.ply === this.game.plies) this.#setPlaying(false);
    this.update();
  }

  #step(by) {
    this.goTo(this.#wanted.ply + by);
  }

  #setPlaying(isOn) {
    clearInterval(this.#timer);
    this.#timer = isOn ? setInterval(() => this.#step(1), 1000 * STEP_SECONDS) : null;
    this.play.textContent = isOn ? "Pause" : "Play";
    if (isOn && this.#wanted.ply === this.game.plies) this.goTo(0);
  }

  #controls() {
    const button = (sign, label, by) =>
      el("button", { "aria-label": label, title: label, onclick: () => this.#step(by) }, sign);
    const oninput = () => this.goTo(this.slider.valueAsNumber);
    this.slider = el("input", { type: "range", min: 0, "aria-label": "Move", oninput });
    const onclick = () => this.#setPlaying(!this.#timer);
    this.play = el("button", { class: "primary", onclick }, "Play");
    const buttons = [
      [button("«", "First position", -Infinity), button("‹", "Previous move", -1)],
      this.play,
      [button("›", "Next move", 1), button("»", "Last position", Infinity)],
    ];
    const steps = el("div", { class: "row steps" }, buttons);
    return el("div", { class: "stack", hidden: true }, this.slider, steps);
  }

  async #update() {
    const { source, ply } = this.#wanted;
    const start = ply - (ply % FRAMES);
    if (!this.game.frames || source !== this.game.source || start !== this.game.start)
      this.game = { ...(await get("game", { ...source, start }, this.signal)), source, start };
    const { frames, plies } = this.game;
    this.controls.hidden = !frames;
    if (ply > plies) return this.goTo(plies);
    Object.assign(this.slider, { max: plies ?? 0, value: this.#wanted.ply });
    const drawn = frames && drawFrame(this.game, ply, this.betterAt(ply));
    fill(this.stage, drawn ?? note("This table has not played yet."));
    this.onShown(this.game, ply);
  }
}

function drawFrame(
  { frames, start, plies, players, places, payoffs, person, reason },
  ply,
  better,
) {
  const board = frames[ply - start];
  const seats = players.map((name, seat) => {
    const attributes = { class: classes("seat", seat === board.turn && "to-move") };
    const label = el("small", { class: "side" }, seatDisc(board, seat), board.seats[seat]);
    const result = places && resultOf(places, payoffs, seat);
    return el("p", attributes, label, el("span", {}, breakable(name)), result);
  });
  const last = board.last && el("b", {}, board.last.text);
  const where = ply ? `Move ${whole(ply)} of ${whole(plies)}: ` : "The start";
  const told = [...board.told, ply === plies && reason].filter(Boolean).join(" ");
  return [
    el("div", {}, seats),
    drawBoard(board, { names: players, nearest: person, better }),
    el("p", { class: "caption" }, where, last, el("small", {}, told)),
  ];
}

function resultOf(places, payoffs, seat) {
  if (payoffs) return badge(`payoff ${payoffs[seat].toLocaleString("en")}`, "plain");
  if (!places.some(Boolean)) return badge("drew", "plain");
  if (places.length > 2) return badge(ordinal(places[seat] + 1), places[seat] ? "plain" : "good");
  return places[seat] ? badge("lost", "bad") : badge("won", "good");
}
