// The designs that a run has tried: their family tree over the generations, and each in words.

import { badge, card, el, svg, table } from "../dom.js";
import { whole } from "../format.js";
import { panel } from "../parts.js";
import { get } from "../server.js";

const ROW_HEIGHT = 18;
const FEW_DESIGNS = 16;
const ABOUT =
  "A bar is a design's life. It hangs from the parent whose weights it inherited, and a dotted " +
  "line leads to any other parent.";

export class DesignsCard {
  #showsAll = false;

  constructor(run, signal) {
    Object.assign(this, { run, signal });
    this.body = panel((data) => this.#draw(data));
    this.element = Object.assign(card("Designs", this.body), { id: "designs", hidden: true });
  }

  async update() {
    this.found = await get("designs", { run: this.run }, this.signal);
    this.element.hidden = this.found.designs.length < 2;
    if (!this.element.hidden) this.body.show({ ...this.found, showsAll: this.#showsAll });
  }

  #draw({ designs, latest, showsAll }) {
    const isMany = designs.length > FEW_DESIGNS;
    const shown = isMany && !showsAll ? aliveAndAncestors(designs) : designs;
    const onclick = () => {
      this.#showsAll = !showsAll;
      this.body.show({ ...this.found, showsAll: this.#showsAll });
    };
    const offer = showsAll
      ? "Show only the living and their ancestors"
      : `Show all ${whole(designs.length)}`;
    const byFate = shown.toSorted(
      (a, b) => b.is_winner - a.is_winner || (b.ended ?? Infinity) - (a.ended ?? Infinity),
    );
    return [
      el("div", { class: "scroller" }, familyTree(inFamilyOrder(shown), latest)),
      el("small", {}, ABOUT, " ", isMany && el("button", { class: "link", onclick }, offer)),
      table(COLUMNS, byFate),
    ];
  }
}

const TONE_OF_FATE = { winner: "accent", alive: "good", dropped: "plain" };
const COLUMNS = [
  {
    title: "Design",
    cell: (design) => [`#${design.id} `, fateBadge(design), el("small", {}, lifeOf(design))],
    class: "name",
  },
  { title: "What it does", cell: ({ words }) => words, class: "name" },
];

function fateOf({ is_winner: isWinner, ended }) {
  return isWinner ? "winner" : ended === null ? "alive" : "dropped";
}

function fateBadge(design) {
  return badge(fateOf(design), TONE_OF_FATE[fateOf(design)]);
}

function lifeOf({ born, ended, parents }) {
  const span =
    ended === null
      ? `since generation ${whole(born)}`
      : `generations ${whole(born)} to ${whole(ended)}`;
  return parents.length ? `${span}, from ${parents.map((id) => `#${id}`).join(" and ")}` : span;
}

/** Designs come oldest first, so one pass from the youngest finds every ancestor. */
function aliveAndAncestors(designs) {
  const wanted = new Set();
  for (const { id, ended, parents } of designs.toReversed()) {
    if (ended === null || wanted.has(id))
      for (const relative of [id, ...parents]) wanted.add(relative);
  }
  return designs.filter(({ id }) => wanted.has(id));
}

/** Put each design below its first parent, and the youngest child first, so that no lines cross. */
function inFamilyOrder(designs) {
  const ids = new Set(designs.map(({ id }) => id));
  const children = Map.groupBy(designs, ({ parents: [first] }) => (ids.has(first) ? first : null));
  const [ordered, waiting] = [[], children.get(null).toReversed()];
  while (waiting.length) {
    ordered.push(waiting.pop());
    waiting.push(...(children.get(ordered.at(-1).id) ?? []));
  }
  return ordered;
}

function familyTree(designs, latest) {
  // A generation's end lies between 0 and 88% of the width, which leaves room for the labels.
  const x = (generation) => `${(88 * Math.max(0, generation)) / latest}%`;
  const heights = new Map(designs.map(({ id }, row) => [id, (row + 0.5) * ROW_HEIGHT]));
  const draw = (design) => {
    const { id, born, ended, parents, words } = design;
    const [y, start, end] = [heights.get(id), x(born - 1), x(ended ?? latest)];
    const links = parents.map(
      (parent, rank) =>
        heights.has(parent) &&
        svg("line", {
          class: rank ? "mate" : "parent",
          x1: start,
          x2: start,
          y1: heights.get(parent),
          y2: y,
        }),
    );
    return svg(
      "g",
      { class: TONE_OF_FATE[fateOf(design)], "data-design": id },
      svg("title", {}, words),
      links,
      svg("line", { class: "life", x1: start, x2: end, y1: y, y2: y }),
      svg("text", { x: end, dx: 6, y: y + 4 }, `#${id}`),
    );
  };
  const foot = (designs.length + 0.8) * ROW_HEIGHT;
  const axis = [
    svg("text", { x: 0, y: foot }, "generation 1"),
    svg("text", { x: x(latest), y: foot, "text-anchor": "end" }, whole(latest)),
  ];
  const size = { width: "100%", height: (designs.length + 1) * ROW_HEIGHT };
  return svg(
    "svg",
    { class: "family", role: "img", "aria-label": "Family tree", ...size },
    designs.map(draw),
    axis,
  );
}
