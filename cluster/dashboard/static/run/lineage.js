// One individual's ancestors.

import { card, el } from "../dom.js";
import { whole } from "../format.js";
import { latestOnly, panel } from "../parts.js";
import { get } from "../server.js";

export class Lineage {
  #asked;

  constructor(run, signal) {
    const errors = el("div");
    const load = latestOnly(async (id, earlier = []) => {
      const { line, next } = await get("lineage", { run, id }, signal);
      steps.show({ line: [...earlier, ...line], next });
    }, errors);
    const steps = panel((data) => drawLineage(data, load));
    Object.assign(this, { load, element: card(null, errors, steps) });
  }

  /** The mark changes if another run takes this one's folder, and with it its ids. */
  async show(id, runMark) {
    const asked = `${id} ${runMark}`;
    if (this.#asked !== (this.#asked = asked)) await this.load(id);
  }
}

function drawLineage({ line, next }, load) {
  const older = next && el("button", { onclick: () => load(next, line) }, "Older ancestors");
  return [
    el("h2", {}, `Lineage of #${line[0].id}`),
    el("small", {}, "From child to first parent."),
    el("div", { class: "scroller lineage" }, el("ol", {}, line.map(drawStep)), older),
  ];
}

function drawStep({ id, born, origin, parents, player, genes }) {
  const mates = parents.slice(1, 4).map((mate) => `#${mate}`);
  const more = parents.length > 4 ? ` and ${parents.length - 4} more` : "";
  const how = mates.length ? `${origin} with ${mates.join(", ")}${more}` : (player ?? origin);
  const when = born > 0 ? `generation ${whole(born)}` : "inherited";
  const title = genes.map(([gene, value]) => `${gene} ${value}`).join(", ");
  return el("li", { title }, el("b", {}, `#${id}`), " ", el("small", {}, when), el("p", {}, how));
}
