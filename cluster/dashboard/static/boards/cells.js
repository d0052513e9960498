// Boards of squares or hexagons. A cell is one unit wide.

import { classes, el, fill, svg } from "../dom.js";

const HEXAGON_ROW = Math.sqrt(3) / 2;
const HEXAGON = [0, 1, 2, 3, 4, 5]
  .map((corner) => (corner * Math.PI) / 3)
  .map((angle) => [Math.sin(angle), Math.cos(angle)].map((part) => part / Math.sqrt(3)))
  .join(" ");
const CROWN = "M-.2 .13V-.12l.11 .11L0-.18l.09 .17L.2-.12V.13z";
// For each face of a die, the places of its pips in a grid of three by three.
const PIPS = ["", "4", "26", "246", "0268", "02468", "023568"];

/** Draw a board on which a move is made by clicking its cells. `options` are as in board.js. */
export function drawCells(board, options) {
  const picture = emptyBoard(board, board.coordinates);
  const { selection = { cells: [] } } = options;
  const redraw = (clicked) => {
    selection.cells = clicked;
    const hadFocus = picture.contains(document.activeElement);
    fill(picture, layers(board, options, clicked, click));
    if (hadFocus) (picture.querySelector(".target") ?? picture.querySelector(".movable"))?.focus();
    function click(id) {
      const next = afterClick(board.moves, clicked, id);
      redraw(next.clicked);
      if (next.move) options.onMove?.(next.move.text);
    }
  };
  redraw(selection.cells);
  return [picture, "die" in board && drawDie(board.die)];
}

/**
 * Draw a heat map on a board. `spotOf(cell, index)` returns {value, isOn, about, attributes} for
 * each cell, where a value of -1 is red and 1 is green.
 */
export function drawHeat(board, spotOf) {
  const cells = board.cells.map((cell, index) => {
    const { value, isOn, about, attributes } = spotOf(cell, index);
    const tone = value < 0 ? "negative" : "positive";
    return svg(
      "g",
      { transform: placeOf(board, cell), ...attributes },
      svg("title", {}, about),
      outline(board, "ground"),
      outline(board, `tint ${tone}`, { "fill-opacity": Math.abs(value) }),
      isOn && svg("circle", { class: "on", r: 0.2 }),
    );
  });
  return el("div", { class: `board heat ${board.kind}` }, fill(emptyBoard(board), cells));
}

/** A picture that fits the cells, with room above them and on their left for any coordinates. */
function emptyBoard(board, coordinates) {
  const margin = board.kind === "hexagons" ? 0.62 : 0.5;
  const points = board.cells.map((cell) => pointOf(board, cell));
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const letters = coordinates ? Math.max(2, ...coordinates.rows.map((name) => name.length)) : 0;
  const left = Math.min(...xs) - margin - 0.7 * letters * lettering(board);
  const top = Math.min(...ys) - margin - (coordinates ? 1.5 * lettering(board) : 0);
  const size = [board.width ?? Math.max(...xs) + margin - left, Math.max(...ys) + margin - top];
  const [viewBox, style] = [[left, top, ...size].join(" "), { "--aspect": size[0] / size[1] }];
  return svg("svg", {
    class: classes("cells", coordinates && "charted"),
    viewBox,
    style,
    role: "group",
  });
}

/** The size of the coordinates' letters, which stays readable however many cells there are. */
function lettering({ coordinates }) {
  return coordinates ? Math.min(0.6, 0.12 + 0.026 * coordinates.columns.length) : 0;
}

/** Name each column above its top cell, and each row to the left of its first. */
function drawCoordinates(board) {
  const { rows, columns, slant } = board.coordinates;
  const size = lettering(board);
  const inOrder = board.cells.toSorted((a, b) => a.row - b.row || a.column - b.column);
  const labels = (axis, names, across, down, anchor) =>
    names.map((name, line) => {
      const cell = inOrder.find((other) => other[axis] === line);
      if (!cell) return null;
      const [x, y] = pointOf(board, cell);
      const place = { x: x + across, y: y + down, "font-size": size, "text-anchor": anchor };
      return svg("text", { class: "coordinate", ...place }, name);
    });
  return [
    labels("column", columns, -0.8 * slant, -0.5 - 0.45 * size, "middle"),
    labels("row", rows, -0.5 - 0.35 * size, 0.35 * size, "end"),
  ];
}

function pointOf({ kind, size }, { x, y }, flipped) {
  const [column, row] = flipped ? [size - 1 - x, size - 1 - y] : [x, y];
  return [column, row * (kind === "hexagons" ? HEXAGON_ROW : 1)];
}

function placeOf(board, cell, flipped) {
  return `translate(${pointOf(board, cell, flipped)})`;
}

function outline(board, kind, style) {
  return board.kind === "hexagons"
    ? svg("polygon", { class: kind, style, points: HEXAGON })
    : svg("rect", { class: kind, style, x: -0.5, y: -0.5, width: 1, height: 1 });
}

/** The moves that begin with the cells clicked so far. */
function begunMoves(moves, clicked) {
  return clicked.length
    ? moves.filter(({ path }) => clicked.every((id, at) => path[at] === id))
    : [];
}

/** Return the cells selected after a click, and the move if the click singles one out. */
function afterClick(moves, clicked, id) {
  const begun = begunMoves(moves, clicked);
  const passing = begun.filter(({ path }) => path[clicked.length] === id);
  const meant = passing.length ? passing : begun.filter(({ path }) => path.at(-1) === id);
  if (meant.length === 1) return { clicked: [], move: meant[0] };
  if (passing.length) return { clicked: [...clicked, id] };
  if (meant.length) return { clicked };
  const placing = moves.find(({ path }) => path.length === 1 && path[0] === id);
  if (placing) return { clicked: [], move: placing };
  return { clicked: clicked[0] === id ? [] : [id] };
}

/** Return, by a cell's id, the move that one click on it makes. A dropped piece has its column. */
function placingMoves({ cells, moves, drops }) {
  const cellsOf = (id) => {
    const { column } = cells.find((cell) => cell.id === id);
    return drops ? cells.filter((cell) => cell.column === column).map((cell) => cell.id) : [id];
  };
  const placing = moves.filter(({ path }) => path.length === 1);
  return new Map(placing.flatMap((move) => cellsOf(move.path[0]).map((id) => [id, move])));
}

function layers(board, { flipped, marks = {}, better }, clicked, click) {
  const [begun, placing] = [begunMoves(board.moves, clicked), placingMoves(board)];
  const origins = new Set(
    board.moves.filter(({ path }) => path.length > 1).map(({ path }) => path[0]),
  );
  const targets = new Set(begun.flatMap(({ path }) => [path[clicked.length], path.at(-1)]));
  const last = board.last?.path ?? [];
  const cells = board.cells.map((cell) => {
    const { id, name = id, mark, piece } = cell;
    const own = placing.get(id);
    const state = { movable: origins.has(id), target: targets.has(id), open: own?.path[0] === id };
    Object.assign(state, { chosen: clicked.includes(id), last: last.includes(id) });
    const attributes = {
      class: classes("cell", mark, ...Object.keys(state).filter((name) => state[name])),
      transform: placeOf(board, cell, flipped),
      "data-cell": id,
      "aria-label": [name, piece?.colour, piece?.number, piece?.king && "king"].filter(Boolean),
      ...((state.movable || state.target || own) && asButton(() => click(own?.path[0] ?? id))),
      ...(own && !state.open && { tabindex: -1 }),
    };
    const ending = state.open ? [own] : begun.filter(({ path }) => path.at(-1) === id);
    const noted = ending.find(({ text }) => Object.hasOwn(marks, text));
    return svg("g", attributes, cellContent(board, cell, state, noted && marks[noted.text]));
  });
  const pointsOf = (path) =>
    path.map((id) =>
      pointOf(
        board,
        board.cells.find((cell) => cell.id === id),
        flipped,
      ),
    );
  return [
    cells,
    board.coordinates && drawCoordinates(board),
    last.length > 1 && trail(pointsOf(last)),
    better?.path.length > 0 && drawBetter(pointsOf(better.path)),
  ];
}

function cellContent(board, { id, mark, piece }, state, note) {
  const corner = board.kind === "hexagons" ? { x: 0, y: -0.39 } : { x: -0.46, y: -0.34 };
  const radius = board.coordinates ? 0.39 : board.kind === "hexagons" ? 0.32 : 0.35;
  const hasRing = state.movable || (state.open && piece);
  return [
    outline(board, "ground"),
    (state.last || state.chosen) && outline(board, "wash"),
    mark === "hole" && svg("circle", { class: "pit", r: 0.36 }),
    !board.coordinates && svg("text", { class: "name", ...corner }, id),
    piece && drawPiece(piece, radius),
    hasRing && svg("circle", { class: "ring", r: radius + 0.04 }),
    state.target && svg("circle", { class: "spot", r: piece ? radius + 0.05 : 0.14 }),
    state.open && !piece && !note && svg("circle", { class: "spot", r: 0.08 }),
    note && svg("text", { class: "note", y: state.open && !piece ? 0.1 : 0.42 }, note),
  ];
}

/** The move that a review or a hint prefers: a ring where it ends, and a line from its start. */
function drawBetter(points) {
  const [cx, cy] = points.at(-1);
  const ring = svg("circle", { cx, cy, r: 0.4 });
  return svg("g", { class: "better" }, ring, points.length > 1 && trail(points));
}

function asButton(press) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  };
  return { role: "button", tabindex: 0, onclick: press, onkeydown };
}

function drawPiece({ colour, number, king }, r) {
  const face = number
    ? svg("text", { y: 0.14, class: `${number}`.length > 2 && "long" }, number)
    : king
      ? svg("path", { class: "crown", d: CROWN })
      : svg("circle", { class: "groove", r: 0.62 * r });
  const body = [svg("circle", { class: "shadow", r, cy: 0.035 }), svg("circle", { r })];
  return svg("g", { class: `piece ${colour}` }, body, face);
}

/** A line along the last move, which stops short of the piece. */
function trail(points) {
  const [[fromX, fromY], [toX, toY]] = points.slice(-2);
  const share = 0.42 / Math.hypot(toX - fromX, toY - fromY);
  const end = [toX + share * (fromX - toX), toY + share * (fromY - toY)];
  return svg("polyline", { class: "trail", points: [...points.slice(0, -1), end].join(" ") });
}

function drawDie(face) {
  const pips = [...PIPS[face]].map((at) =>
    svg("circle", { cx: 1 + (at % 3), cy: 1 + Math.floor(at / 3), r: 0.36 }),
  );
  const label = face ? `The die shows ${face}` : "The die is not yet rolled";
  const attributes = { viewBox: "0 0 4 4", role: "img", "aria-label": label, "data-face": face };
  const body = svg("rect", { x: 0.06, y: 0.06, width: 3.88, height: 3.88, rx: 0.8 });
  return svg("svg", { class: "die", ...attributes }, body, pips);
}
