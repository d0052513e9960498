// A game in progress. The server holds it; this asks for one move at a time, and draws the answer.

import { drawBoard } from "../boards/board.js";
import { address, card, classes, el, fill, problem, singleClick, table } from "../dom.js";
import { ordinal } from "../format.js";
import { follow } from "../server.js";
import { gameOptions, gameTitle, howToPlay, outcomeBadge, startGame } from "./common.js";
import { Sitting } from "./sitting.js";

const LOOK_SECONDS = 2;
const SLOW_HINT = "The first hint in each kind of game compiles its search, which takes a while.";
// Long enough to see each move, and the die.
const PAUSE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 600;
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
  let nextStep;
  signal.addEventListener("abort", () => clearTimeout(nextStep));
  await follow(signal, () => sitting.look(), LOOK_SECONDS);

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
    fill(stage, drawBoard(board, { ...boardOptions(game), onMove }));
    const controls = isGone ? null : game.ending ? ending(game, signal) : turn(game, act);
    fill(status, trouble && problem(trouble), controls);
    fill(story, game.story.toReversed().map((line) => el("li", {}, line)));
    clearTimeout(nextStep);
    if (!game.is_busy || isGone) return;
    if (hasFailed) status.append(el("button", { onclick: () => act("step") }, "Try again"));
    else nextStep = setTimeout(() => act("step"), PAUSE_MS);
  }
}

function stateOf({ game, isGone, isWaiting }) {
  if (isGone || game.ending) return isGone ? "gone" : "over";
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
  return { names: labels, nearest: board.viewer, marks };
}

function turn({ board, labels, prompt, hint, can_resign: canResign }, act) {
  const isThinking = board.turn !== board.viewer;
  const waiting = isThinking ? `${labels[board.turn]} is thinking…` : "You have no choice to make.";
  const resign = () => confirm("Resign? It counts as a loss.") && act("resign");
  const button = (id, text, isOn, onclick) => el("button", { id, disabled: !isOn, onclick }, text);
  return [
    el("p", { class: classes("prompt", !prompt && "waiting") }, prompt ?? waiting),
    !board.hands && seats(board, labels),
    hint ? hintList(hint, act) : board.cells && moveList(board.moves, act),
    board.hands && cardEffects(board.moves),
    el("div", { class: "row" }, [
      button("hint", "Hint", prompt && !hint, () => act("hint")),
      button("resign", "Resign", canResign, resign),
    ]),
  ];
}

function seats(board, labels) {
  const one = (label, seat) => {
    const colour = board.cells && board.seats[seat].toLowerCase();
    return el("li", { class: classes(colour, seat === board.turn && "to-move") }, label);
  };
  return el("ul", { class: "seats" }, labels.map(one));
}

function moveButton(move, act, ...details) {
  const onclick = singleClick(() => act("move", { move }));
  return el("button", { "data-pick": move, onclick }, move, details);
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
  const reason = ending.reason && el("p", { class: "reason" }, ending.reason);
  return [
    el("div", { class: "row verdict" }, verdict, outcomeBadge(ending.outcome), reason),
    board.hands || labels.length > 2 ? table(SCOREBOARD, ending.scoreboard) : seats(board, labels),
    ending.notes.map((note) => el("p", {}, note)),
    ending.problem && problem(ending.problem),
    el("div", { class: "row" }, rematch, review, notice),
  ];
}
