// Draws what `board_view` of boards.py describes.

import { el, singleClick } from "../dom.js";
import { drawCards } from "./cards.js";
import { drawCells } from "./cells.js";

// The seat whose pieces start at the top: for it, the board is turned round.
const TOP_SEAT = new Map([["ewn", 1], ["checkers", 0], ["crusher", 0]]);

/**
 * Draw a board of any kind. The options are all optional:
 *   onMove(text)  called when the person picks one of `board.moves`
 *   names         a name for each seat
 *   nearest       the seat whose side is drawn at the bottom
 *   marks         a short text to show on a move, by the move's text
 *   selection     an object whose `cells` keeps the cells clicked so far, between drawings
 */
export function drawBoard(board, options = {}) {
  const draw = { cards: drawCards, text: drawText }[board.kind] ?? drawCells;
  const attributes = { class: `board ${board.kind}`, "data-game": board.game };
  const flipped = TOP_SEAT.has(board.game) && TOP_SEAT.get(board.game) === options.nearest;
  return el("div", attributes, draw(board, { ...options, flipped }), moveButtons(board, options));
}

function drawText(board) {
  return el("pre", {}, board.text);
}

/** Buttons for the moves that cannot be made by clicking cells or a card. */
function moveButtons(board, { onMove, marks = {} }) {
  const cards = board.hands?.flatMap((hand) => hand.cards) ?? [];
  const rest = board.moves.filter(({ text, path }) => !path.length && !cards.includes(text));
  const buttons = rest.map(({ text }) => {
    const mark = Object.hasOwn(marks, text) && el("small", {}, marks[text]);
    const onclick = singleClick(() => onMove?.(text));
    return el("button", { "data-move": text, onclick }, text, mark);
  });
  return rest.length > 0 && el("div", { class: "moves" }, buttons);
}
