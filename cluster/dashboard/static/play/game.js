// A game in progress. The server holds it; this asks for one move at a time, and draws the answer.

import { drawBoard } from "../boards/board.js";
import { address, card, classes, el, fill, problem, table } from "../dom.js";
import { ordinal } from "../format.js";
import { get, post } from "../server.js";
import { gameOptions, gameTitle, outcomeBadge, startGame } from "./common.js";

// The seat whose pieces start at the top: for it, the board is turned round.
const TOP_SEAT = new Map([["ewn", 1], ["checkers", 0], ["crusher", 0]]);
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
  let game;
  try {
    game = await get("play/game", { id }, signal);
  } catch (error) {
    return main.append(problem(error), el("p", {}, lobbyLink()));
  }
  const [stage, status, story] = [card(), card(), el("ol", { class: "story", reversed: true })];
  status.setAttribute("aria-live", "polite");
  const side = el("div", { class: "stack" }, status, card("Moves", story));
  main.append(heading(game), el("div", { class: "columns sitting" }, stage, side));
  let isWaiting = false;
  draw();

  function draw(error) {
    main.dataset.state = game.ending ? "over" : game.is_busy ? "busy" : "asking";
    main.dataset.ply = game.ply;
    const onMove = (move) => act("move", { move });
    fill(stage, drawBoard(game.board, { ...boardOptions(game), onMove }));
    fill(status, game.ending ? ending(game, signal) : turn(game, act), error && problem(error));
    fill(story, game.story.toReversed().map((line) => el("li", {}, line)));
    if (!game.is_busy) return;
    if (error) status.append(el("button", { onclick: () => act("step") }, "Try again"));
    else setTimeout(() => act("step"), PAUSE_MS);
  }

  async function act(action, details) {
    if (isWaiting || signal.aborted) return;
    [isWaiting, main.dataset.state] = [true, "busy"];
    let failure;
    try {
      game = await post(`play/${action}`, { id, ply: game.ply, ...details }, signal);
    } catch (error) {
      failure = error;
    }
    isWaiting = false;
    if (!signal.aborted) draw(failure);
  }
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
  return { names: labels, flipped: TOP_SEAT.get(board.game) === board.viewer, marks };
}

function turn({ board, labels, prompt, hint }, act) {
  const isThinking = board.turn !== board.viewer;
  const waiting = isThinking ? `${labels[board.turn]} is thinking…` : "You have no choice to make.";
  const resign = () => confirm("Resign? It counts as a loss.") && act("resign");
  const button = (id, text, isOn, onclick) => el("button", { id, disabled: !isOn, onclick }, text);
  return [
    el("p", { class: classes("prompt", !prompt && "waiting") }, prompt ?? waiting),
    !board.hands && seats(board, labels),
    hint ? hintList(hint, act) : board.cells && moveList(board.moves, act),
    el("div", { class: "row" }, [
      button("hint", "Hint", prompt && !hint, () => act("hint")),
      button("resign", "Resign", prompt, resign),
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
  return el("button", { "data-pick": move, onclick: () => act("move", { move }) }, move, details);
}

function moveList(moves, act) {
  return el("div", { class: "picks" }, moves.map(({ text }) => moveButton(text, act)));
}

function hintList({ moves, choice, text }, act) {
  const buttons = moves.map(({ move, label }) => {
    const button = moveButton(move, act, el("small", {}, label));
    button.classList.toggle("advised", move === choice);
    return button;
  });
  return [el("div", { class: "picks hinted" }, buttons), el("p", { class: "muted" }, text)];
}

function ending({ board, labels, request, ending }, signal) {
  const notice = el("div", { class: "muted", role: "status" });
  const again = ({ target }) => startGame(request, target, notice, signal);
  const verdict = el("p", { class: "prompt" }, ending.verdict);
  const rematch = el("button", { id: "again", class: "primary", onclick: again }, "Play again");
  return [
    el("div", { class: "row" }, verdict, outcomeBadge(ending.outcome)),
    board.hands || labels.length > 2 ? table(SCOREBOARD, ending.scoreboard) : seats(board, labels),
    ending.notes.map((note) => el("p", {}, note)),
    ending.problem && problem(ending.problem),
    el("div", { class: "row" }, rematch, notice),
  ];
}
