// Draws what `board_view` of boards.py describes.

import { el, singleClick } from "../dom.js";
import { drawCards } from "./cards.js";
import { drawCells } from "./cells.js";

// The seat whose pieces start at the top: for it, the board is turned round.
const TOP_SEAT = new Map([
  ["ewn", 1],
  ["checkers", 0],
  ["crusher", 0],
]);

/**
 * Draw a board of any kind. The options are all optional:
 *   onMove(text)  called when the person picks one of `board.moves`
 *   names         a name for each seat
 *   nearest       the seat whose side is drawn at the bottom
 *   marks         a short text to show on a move, by the move's text
 *   better        a move to draw beside the last, as the one that a review or a hint prefers
 *   selection     an object whose `cells` keeps the cells clicked so far, between drawings
 */
export function drawBoard(board, options = {}) {
  const draw = { cards: drawCards, text: drawText }[board.kind] ?? drawCells;
  const attributes = { class: `board ${board.kind}`, "data-game": board.game };
  const flipped = TOP_SEAT.has(board.game) && TOP_SEAT.get(board.game) === options.nearest;
  const parts = [draw(board, { ...options, flipped }), moveButtons(board, options)];
  return el("div", attributes, parts, board.needs_text && drawText(board));
}

/** A position in the game's own words: as a table of facts, or in letters as large as will fit. */
function drawText({ text, facts }) {
  const fact = ([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
  if (facts) return el("dl", { class: "facts" }, facts.map(fact));
  const lines = text.split("\n");
  const size = {
    "--letters": Math.max(...lines.map((line) => line.length)),
    "--lines": lines.length,
  };
  return el("pre", { style: size }, text);
}

/** A move's name for a button. The notation has no spaces, and may add a number to be unique. */
export function moveTitle(text) {
  return text
    .replace(/^#\d+$/, "none")
    .replaceAll("_", " ")
    .replace(/,(?=\S)/g, ", ");
}

/** Buttons for the moves that cannot be made by clicking cells or a card. */
function moveButtons(board, { onMove, marks = {} }) {
  const cards = board.hands?.flatMap((hand) => hand.cards) ?? [];
  const rest = board.moves.filter(({ text, path }) => !path.length && !cards.includes(text));
  const buttons = rest.map(({ text }) => {
    const mark = Object.hasOwn(marks, text) && el("small", {}, marks[text]);
    const onclick = singleClick(() => onMove?.(text));
    return el("button", { "data-move": text, onclick }, moveTitle(text), mark);
  });
  return rest.length > 0 && el("div", { class: "moves" }, buttons);
}

/** A small disc in the colour of a seat's pieces, if it has any. */
export function seatDisc({ cells, coordinates, colours, seats }, seat) {
  const colour = coordinates ? colours[seat] : cells && seats[seat].toLowerCase();
  return colour && el("span", { class: `disc ${colour}` });
}
