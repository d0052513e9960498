// A game in progress. The server holds it; this asks for one move at a time, and draws the answer.

import { drawBoard } from "../boards/board.js";
import { address, card, classes, el, fill, problem, table } from "../dom.js";
import { ordinal } from "../format.js";
import { get, post } from "../server.js";
import { gameTitle, outcomeBadge, startGame } from "./common.js";

// The seat whose pieces start at the top: for it, the board is turned round.
const TOP_SEAT = new Map([["ewn", 1], ["checkers", 0], ["crusher", 0]]);
// Long enough to see each move, and the die.
const PAUSE_MS = 650;
const SCOREBOARD = [
  { title: "Place", cell: (row) => ordinal(row.place) },
  { title: "Seat", cell: (row) => row.seat },
  { title: "Style", class: "wraps", cell: ({ style, name }) => [style, name !== style && el("small", {}, ` ${name}`)] },
];

export async function showGame(main, id, signal) {
  let game;
  try {
    game = await get("play/game", { id }, signal);
  } catch (error) {
    return main.append(problem(error), el("p", {}, lobbyLink()));
  }
  const [table, status, story] = [card(), card(), el("ol", { class: "story", reversed: true })];
  status.setAttribute("aria-live", "polite");
  const side = el("div", { class: "stack" }, status, card("Moves", story));
  main.append(heading(game), el("div", { class: "columns sitting" }, table, side));
  let isWaiting = false;
  draw();

  function draw(error) {
    main.dataset.state = game.ending ? "over" : game.is_busy ? "busy" : "asking";
    main.dataset.ply = game.ply;
    const onMove = (move) => act("move", { move });
    fill(table, drawBoard(game.board, { ...boardOptions(game), onMove }));
    fill(status, game.ending ? ending(game, signal) : turn(game, act), error && problem(error));
    fill(story, game.story.toReversed().map((line) => el("li", {}, line)));
    if (!game.is_busy) return;
    if (error) status.append(el("button", { onclick: () => act("step") }, "Try again"));
    else setTimeout(() => act("step"), pause(game));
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

/** None for those who prefer no animation, and little once the person has no cards left. */
function pause({ board }) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return 0;
  return board.hands?.[board.viewer].place ? PAUSE_MS / 4 : PAUSE_MS;
}

function heading({ board, request }) {
  const options = request.game.split(":").slice(1).join(":").replaceAll(",", ", ");
  const title = el("h1", {}, gameTitle(board.game), " ", el("small", {}, options));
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
  return [
    el("p", { class: classes("prompt", !prompt && "waiting") }, prompt ?? waiting),
    !board.hands && seats(board, labels),
    hint ? hintList(hint, act) : board.cells && moveList(board.moves, act),
    el(
      "div",
      { class: "row" },
      el("button", { id: "hint", disabled: !prompt || Boolean(hint), onclick: () => act("hint") }, "Hint"),
      el("button", { id: "resign", disabled: !prompt, onclick: resign }, "Resign"),
    ),
  ];
}

function seats(board, labels) {
  const one = (label, seat) => {
    const kind = classes(board.cells && board.seats[seat].toLowerCase(), seat === board.turn && "to-move");
    return el("li", { class: kind }, label);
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
  return [
    el("div", { class: "row" }, el("p", { class: "prompt" }, ending.verdict), outcomeBadge(ending.outcome)),
    board.hands || labels.length > 2 ? table(SCOREBOARD, ending.scoreboard) : seats(board, labels),
    ending.notes.map((note) => el("p", {}, note)),
    ending.problem && problem(ending.problem),
    el("div", { class: "row" }, el("button", { id: "again", class: "primary", onclick: again }, "Play again"), notice),
  ];
}
