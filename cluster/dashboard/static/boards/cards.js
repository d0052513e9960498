// Switch's table: the other hands, the pack and the top card, and the viewer's hand below.

import { classes, el } from "../dom.js";
import { counted, ordinal } from "../format.js";

const SUITS = {
  C: { sign: "♣", name: "clubs" },
  S: { sign: "♠", name: "spades" },
  D: { sign: "♦", name: "diamonds" },
  H: { sign: "♥", name: "hearts" },
};

export function drawCards(board, options) {
  const count = board.hands.length;
  const inOrder = board.hands.map((_, step) => ((board.viewer ?? 0) + step) % count);
  const [own, ...others] = inOrder.map((seat) => drawHand(board, seat, options));
  return el(
    "div",
    { class: "felt" },
    el("div", { class: "others" }, others),
    drawPiles(board),
    own,
  );
}

function drawHand(board, seat, { names = board.seats, onMove, marks = {} }) {
  const { cards, place, misses } = board.hands[seat];
  const state = place ? `out, ${ordinal(place)}` : counted(cards.length, "card");
  const notes = [state, misses && `misses ${counted(misses, "turn")}`].filter(Boolean).join(", ");
  const label = el("p", { class: "owner" }, el("b", {}, names[seat]), " ", notes);
  const faces = cards.map((name) => {
    const isLegal = board.moves.some(({ text }) => text === name);
    return drawCard(name, isLegal && (() => onMove?.(name)), marks[name]);
  });
  const kind = classes("hand", seat === board.turn && "to-move", board.moves.length && "choosing");
  return el("div", { class: kind, "data-seat": seat }, label, el("div", { class: "fan" }, faces));
}

function drawPiles({ top, suit, pack, penalty, penalty_unit, reversed, last }) {
  const notes = [
    suit !== top.at(-1) && `${SUITS[suit].sign} ${SUITS[suit].name} to follow`,
    penalty > 0 && `Penalty: ${counted(penalty, penalty_unit)}`,
    reversed && "Play is reversed",
  ].filter(Boolean);
  const pile = (kind, face, caption) => el("figure", { class: kind }, face, el("p", {}, caption));
  return el(
    "div",
    { class: "piles" },
    pile(classes("pack", !pack && "empty"), drawCard(null), counted(pack, "card")),
    pile(classes("top-card", last?.text === top && "last"), drawCard(top), "top card"),
    notes.length > 0 &&
      el(
        "ul",
        {},
        notes.map((note) => el("li", {}, note)),
      ),
  );
}

/** A card without a name lies face down. */
function drawCard(name, onclick, mark) {
  if (!name) return el("span", { class: "playing-card back" });
  const [rank, suit] = [name.slice(0, -1), SUITS[name.at(-1)]];
  const attributes = {
    class: classes("playing-card", suit.name),
    "aria-label": `${rank} of ${suit.name}`,
    "data-card": name,
    "data-move": onclick && name,
    onclick,
  };
  const corner = el("span", { class: "corner" }, rank, el("br"), suit.sign);
  const face = [corner, el("span", { class: "pip" }, suit.sign), mark && el("small", {}, mark)];
  return el(onclick ? "button" : "span", attributes, face);
}
