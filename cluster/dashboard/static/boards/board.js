// Draws what `board_view` of boards.py describes.

import { el } from "../dom.js";
import { drawCards } from "./cards.js";
import { drawCells } from "./cells.js";

/**
 * Options, all optional:
 *   onMove(text)  called when the person picks one of `board.moves`
 *   names         a name for each seat
 *   flipped       turn a board of cells round
 *   marks         a short text to show on a move, by the move's text
 */
export function drawBoard(board, options = {}) {
  const draw = { cards: drawCards, text: drawText }[board.kind] ?? drawCells;
  const attributes = { class: `board ${board.kind}`, "data-game": board.game };
  return el("div", attributes, draw(board, options), moveButtons(board, options));
}

function drawText(board) {
  return el("pre", {}, board.text);
}

/** For the moves that are neither a way across the board nor a card. */
function moveButtons(board, { onMove, marks = {} }) {
  const cards = board.hands?.flatMap((hand) => hand.cards) ?? [];
  const rest = board.moves.filter(({ text, path }) => !path.length && !cards.includes(text));
  const buttons = rest.map(({ text }) => {
    const mark = Object.hasOwn(marks, text) && el("small", {}, marks[text]);
    return el("button", { "data-move": text, onclick: () => onMove?.(text) }, text, mark);
  });
  return rest.length > 0 && el("div", { class: "moves" }, buttons);
}
