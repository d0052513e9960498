// Switch's table: the other hands, the pack and the top card, and the viewer's hand below.

import { classes, el, singleClick } from "../dom.js";
import { counted, ordinal } from "../format.js";

const SUITS = {
  C: { sign: "♣", name: "clubs" },
  S: { sign: "♠", name: "spades" },
  D: { sign: "♦", name: "diamonds" },
  H: { sign: "♥", name: "hearts" },
};

export function drawCards(board, options) {
  const [count, nearest] = [board.hands.length, board.viewer ?? options.nearest ?? 0];
  const inOrder = board.hands.map((_, step) => (nearest + step) % count);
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
  const { cards, misses } = board.hands[seat];
  const notes = [stateOf(board, seat), misses && `misses ${counted(misses, "turn")}`];
  const about = notes.filter(Boolean).join(", ");
  const label = el("p", { class: "owner" }, el("b", {}, names[seat]), " ", about);
  const faces = cards.map((name) => {
    const move = board.moves.find(({ text }) => text === name);
    const onclick = move && singleClick(() => onMove?.(name));
    return drawCard(name, onclick, marks[name], move?.effect);
  });
  const kind = classes("hand", seat === board.turn && "to-move", board.moves.length && "choosing");
  return el("div", { class: kind, "data-seat": seat }, label, el("div", { class: "fan" }, faces));
}

/** After a forfeit the board has `places`, which overrule the order of going out. */
function stateOf({ hands, places }, seat) {
  const { cards, place } = hands[seat];
  const known = places ? places[seat] : place;
  const held = cards.length ? counted(cards.length, "card") : "out";
  return known ? `${held}, ${ordinal(known)}` : held;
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
function drawCard(name, onclick, mark, effect) {
  if (!name) return el("span", { class: "playing-card back" });
  const [rank, suit] = [name.slice(0, -1), SUITS[name.at(-1)]];
  const attributes = {
    class: classes("playing-card", suit.name),
    "aria-label": `${rank} of ${suit.name}`,
    "data-card": name,
    "data-move": onclick && name,
    title: effect && `It ${effect}.`,
    onclick,
  };
  const corner = el("span", { class: "corner" }, rank, el("br"), suit.sign);
  const face = [corner, el("span", { class: "pip" }, suit.sign), mark && el("small", {}, mark)];
  return el(onclick ? "button" : "span", attributes, face);
}
