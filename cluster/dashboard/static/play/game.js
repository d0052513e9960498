// A game in progress. The server holds it. This page sends one action at a time, and draws the
// view that comes back.

import { drawBoard, moveTitle, seatDisc } from "../boards/board.js";
import {
  address,
  badge,
  breakable,
  card,
  classes,
  el,
  fill,
  problem,
  singleClick,
  table,
} from "../dom.js";
import { ordinal } from "../format.js";
import { follow, get, post, REFUSED } from "../server.js";

const POLL_SECONDS = 2;
const SLOW_HINT = "The first hint in each kind of game compiles its search, which takes a while.";
// The pause before each of the opponents' moves, so that the person can see it and the die.
const PAUSE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 600;
const PAYOFF = { title: "Payoff", cell: (row) => row.payoff.toLocaleString("en"), number: true };
const SCOREBOARD = [
  { title: "Place", cell: (row) => ordinal(row.place) },
  { title: "Seat", cell: (row) => row.seat },
  {
    title: "Style",
    class: "wraps",
    cell: ({ style, name }) => [style, name !== style && el("small", {}, ` ${name}`)],
  },
];

export async function showGame(main, id, signal) {
  const sitting = new Sitting(id, signal, draw);
  const [stage, status, story] = [card(), card(), el("ol", { class: "story", reversed: true })];
  const log = card("Moves", story);
  Object.entries({ stage, status, log }).forEach(([name, part]) => part.classList.add(name));
  status.ariaLive = "polite";
  // A piece that the person has clicked stays selected when a hint redraws the board.
  let nextStep, selection;
  signal.addEventListener("abort", () => clearTimeout(nextStep));
  await follow(signal, () => sitting.poll(), POLL_SECONDS);

  function act(action, details) {
    main.dataset.state = "busy";
    if (action === "hint") status.append(el("small", { class: "if-slow" }, SLOW_HINT));
    sitting.act(action, details);
  }

  function layOut(game) {
    const rules = game.rules.length > 0 && card(null, howToPlay(game.rules));
    const side = el("div", { class: "stack side" }, status, log, rules);
    main.append(heading(game), el("div", { class: "columns sitting" }, stage, side));
  }

  function draw() {
    const { game, trouble, isGone, hasFailed } = sitting;
    if (!game) return main.append(problem(trouble), el("p", {}, lobbyLink()));
    if (!stage.isConnected) layOut(game);
    Object.assign(main.dataset, { state: stateOf(sitting), ply: game.ply });
    const board = isGone ? { ...game.board, moves: [], turn: null } : game.board;
    const onMove = (move) => act("move", { move });
    if (selection?.ply !== game.ply) selection = { ply: game.ply, cells: [] };
    fill(stage, drawBoard(board, { ...boardOptions(game), onMove, selection }));
    const controls = isGone ? null : game.ending ? ending(game, signal) : turn(game, act);
    fill(status, trouble && problem(trouble), controls);
    fill(
      story,
      game.story.toReversed().map((line) => el("li", {}, line)),
    );
    clearTimeout(nextStep);
    if (!game.is_busy || isGone || sitting.isWaiting) return;
    if (hasFailed) status.append(el("button", { onclick: () => act("step") }, "Try again"));
    else nextStep = setTimeout(() => act("step"), PAUSE_MS);
  }
}

function stateOf({ game, isGone, isWaiting }) {
  if (isGone) return "gone";
  if (game.ending) return "over";
  return game.is_busy || isWaiting ? "busy" : "asking";
}

function heading({ board, request }) {
  const title = el("h1", {}, gameTitle(board.game), " ", gameOptions(request.game));
  return el("div", { class: "row" }, title, lobbyLink(request.game));
}

function lobbyLink(game) {
  return el("a", { class: "button end", href: address("play", { game }) }, "New game");
}

function boardOptions({ board, labels, hint }) {
  const marks = Object.fromEntries((hint?.moves ?? []).map(({ move, label }) => [move, label]));
  const better = board.moves.find(({ text }) => text === hint?.choice);
  return { names: labels, nearest: board.viewer, marks, better };
}

function turn({ board, labels, side, prompt, hint, can_resign: canResign }, act) {
  const isThinking = board.turn !== board.viewer;
  const waiting = isThinking ? `${labels[board.turn]} is thinking…` : "You have no choice to make.";
  const resign = () => confirm("Resign? It counts as a loss.") && act("resign");
  const button = (id, text, isOn, onclick) => el("button", { id, disabled: !isOn, onclick }, text);
  return [
    el("p", { class: classes("prompt", !prompt && "waiting") }, prompt ?? waiting),
    !board.hands && el("p", { class: "own-side" }, seatDisc(board, board.viewer), side),
    !board.hands && seats(board, labels),
    hint ? hintList(hint, act) : board.cells && !board.coordinates && moveList(board.moves, act),
    board.hands && cardEffects(board.moves),
    el("div", { class: "row" }, [
      button("hint", "Hint", prompt && !hint, () => act("hint")),
      button("resign", "Resign", canResign, resign),
    ]),
  ];
}

function seats(board, labels) {
  const entry = (label, seat) =>
    el("li", { class: seat === board.turn && "to-move" }, seatDisc(board, seat), breakable(label));
  return el("ul", { class: "seats" }, labels.map(entry));
}

function moveButton(move, act, ...details) {
  const onclick = singleClick(() => act("move", { move }));
  return el("button", { "data-pick": move, onclick }, moveTitle(move), details);
}

function moveList(moves, act) {
  const button = ({ text, effect }) => moveButton(text, act, effect && el("small", {}, effect));
  return el("div", { class: "picks" }, moves.map(button));
}

function cardEffects(moves) {
  const line = ({ text, effect }) => effect && el("li", {}, el("b", {}, text), ` ${effect}.`);
  return el("ul", { class: "effects" }, moves.map(line));
}

function hintList({ moves, choice, text }, act) {
  const buttons = moves.map(({ move, label }) => {
    const button = moveButton(move, act, el("small", {}, label));
    button.classList.toggle("advised", move === choice);
    return button;
  });
  return [el("div", { class: "picks hinted" }, buttons), el("p", { class: "muted" }, text)];
}

function ending({ id, board, labels, request, ending }, signal) {
  const notice = el("div", { class: "muted", role: "status" });
  const again = ({ target }) => startGame(request, target, notice, signal);
  const verdict = el("p", { class: "prompt" }, ending.verdict);
  const rematch = el("button", { id: "again", class: "primary", onclick: again }, "Play again");
  const review = el("a", { class: "button", href: address("review", { id }) }, "Review");
  const isPaid = ending.scoreboard[0].payoff !== null;
  const reason = ending.reason && el("p", { class: "reason" }, ending.reason);
  return [
    el("div", { class: "row verdict" }, verdict, !isPaid && outcomeBadge(ending.outcome), reason),
    board.hands || labels.length > 2 || isPaid
      ? table(isPaid ? [...SCOREBOARD, PAYOFF] : SCOREBOARD, ending.scoreboard)
      : seats(board, labels),
    ending.notes.map((note) => el("p", {}, note)),
    ending.problem && problem(ending.problem),
    el("div", { class: "row" }, rematch, review, notice),
  ];
}

const IGNORED = {
  move: "The game had moved on in another tab, so that move was not made.",
  resign: "The game was already decided, so you did not resign.",
};
const MOVE_LOST = "That move did not reach the dashboard. Make it again.";

/** The page's copy of the server's game. It calls `onChange` whenever it should be redrawn. */
class Sitting {
  /** The server's latest view of the game. */
  game = null;
  /** What to tell the person about their last action, if it went wrong. */
  trouble = null;
  /** Whether the server refused the last action, so that repeating it unasked would be futile. */
  hasFailed = false;
  /** Whether the server no longer has the game. */
  isGone = false;
  /** The action whose answer has not come: {action, ply, cancel, polls, isLost}. */
  #pending = null;

  constructor(id, signal, onChange) {
    Object.assign(this, { id, signal, onChange });
  }

  get isWaiting() {
    return this.#pending !== null;
  }

  /** Send a "move", "step", "hint" or "resign". A resignation cuts in, as does a move on a hint. */
  async act(action, details) {
    const isUrgent = action === "resign" || (action === "move" && this.#pending?.action === "hint");
    if (this.isWaiting && !isUrgent && !this.#pending.isLost) return;
    this.#pending?.cancel.abort();
    const { ply } = this.game;
    const request = (this.#pending = { action, ply, cancel: new AbortController(), polls: 0 });
    const signal = AbortSignal.any([this.signal, request.cancel.signal]);
    try {
      const found = await post(`play/${action}`, { id: this.id, ply, ...details }, signal);
      if (found.ply >= this.game.ply) this.game = found;
      // A warning about the person's move stays up while the opponents take their steps.
      if (action !== "step" || this.hasFailed) this.trouble = found.is_ignored && IGNORED[action];
      this.hasFailed = false;
    } catch (error) {
      if (signal.aborted) return;
      this.trouble = error;
      // An error with no status is a broken connection. The next poll finds out what happened.
      request.isLost = !error.status;
      this.hasFailed = !request.isLost;
    }
    if (signal.aborted) return;
    if (!request.isLost) this.#pending = null;
    this.onChange();
  }

  /** Catch up with another tab or a lost answer, or learn that the game is gone. */
  async poll() {
    if (this.isGone || this.game?.ending) return;
    const request = this.#pending;
    try {
      const found = await get("play/game", { id: this.id }, this.signal);
      if (request !== this.#pending) return;
      // The server answers a poll only after the game's action. So if two polls have come back and
      // the action's answer has not, that answer is lost too.
      if (request && !request.isLost && ++request.polls < 2) return;
      if (!request && found.ply <= this.game?.ply) return;
      if (request) this.#giveUp(request, found);
      this.game = found;
    } catch (error) {
      if (error.status !== REFUSED) throw error;
      [this.trouble, this.isGone] = [error, true];
    }
    this.onChange();
  }

  #giveUp({ action, ply, cancel }, found) {
    cancel.abort();
    this.#pending = null;
    this.trouble = action === "move" && found.ply === ply && MOVE_LOST;
  }
}

// Parts that the lobby in views/play.js uses too.

const TITLES = new Map([
  ["ewn", "EinStein würfelt nicht!"],
  ["checkers", "Checkers"],
  ["crusher", "Crusher"],
  ["switch", "Switch"],
]);
const TONES = { win: "good", draw: "accent", loss: "bad" };

export function gameTitle(name) {
  return TITLES.get(name) ?? name;
}

/** The options of a game's spec, in small print. */
function gameOptions(spec) {
  return el("small", {}, spec.split(":").slice(1).join(":").replaceAll(",", ", "));
}

export function gameName(spec) {
  return [spec.split(":")[0], " ", gameOptions(spec)];
}

export function howToPlay(paragraphs) {
  const parts = [el("summary", {}, "How to play"), paragraphs.map((text) => el("p", {}, text))];
  return paragraphs.length > 0 && el("details", { class: "rules" }, parts);
}

export function outcomeBadge(outcome) {
  return badge(outcome, TONES[outcome]);
}

/** Start a game and go to it. Meanwhile `button` is disabled. A refusal is shown in `notice`. */
export async function startGame(request, button, notice, signal) {
  button.disabled = true;
  fill(notice, "Setting up. The first game of each kind compiles its rules.");
  try {
    const { id } = await post("play/start", request, signal);
    location.hash = address("play", { id });
  } catch (error) {
    button.disabled = false;
    fill(notice, problem(error));
  }
}
