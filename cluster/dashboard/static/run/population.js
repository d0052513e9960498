// Any generation as a ranked table, and one individual's lineage.

import { address, badge, card, classes, el, table } from "../dom.js";
import { percent, whole } from "../format.js";
import { latestOnly, meter, note, pager, panel } from "../parts.js";
import { follow, get } from "../server.js";

const TONE_OF_FATE = { kept: "good", discarded: "bad", benchmark: "plain" };

export async function show(body, { run, signal }) {
  // No generation means the latest, whichever that is.
  const asked = { generation: null, start: 0 };
  let shown, picked;
  const errors = el("div");
  const ranking = panel((data) => drawRanking(data, run, pick, (start) => turnTo({ start })));
  const lineage = panel((data) => drawLineage(data, showLineage));
  const picker = new GenerationPicker((generation) => turnTo({ generation, start: 0 }));
  const side = card("Lineage", lineage);
  const columns = el("div", { class: "columns", style: { "--split": "1fr 300px" } });
  columns.append(card(null, picker.element, errors, ranking), side);
  body.append(columns);

  const update = latestOnly(async () => {
    shown = await get("population", { run, ...asked }, signal);
    picker.show(shown, asked.generation);
    const champion = shown.report?.champion;
    ranking.show({ ...shown, start: asked.start, picked: picked ?? champion });
    if (!picked && champion && lineage.dataset.of !== `${champion}`) await showLineage(champion);
  }, errors);

  function turnTo(change) {
    Object.assign(asked, change);
    update();
  }

  async function pick(id) {
    picked = id;
    ranking.show({ ...shown, start: asked.start, picked });
    await showLineage(id);
    side.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  const showLineage = latestOnly(async (id, earlier = []) => {
    const { line, next } = await get("lineage", { run, id }, signal);
    lineage.dataset.of = earlier[0]?.id ?? id;
    lineage.show({ line: [...earlier, ...line], next });
  }, errors);

  await follow(signal, update, 2);
}

class GenerationPicker {
  constructor(onPick) {
    const oninput = ({ target }) => {
      if (!target.value || !target.validity.valid) return;
      this.slider.value = this.field.value = target.value;
      onPick(Number(target.value));
    };
    const both = { min: 1, oninput, "aria-label": "Generation" };
    this.slider = el("input", { type: "range", class: "grow", ...both });
    this.field = el("input", { type: "number", ...both });
    const onchange = () => onPick(this.latest.checked ? null : Number(this.field.value));
    this.latest = el("input", { type: "checkbox", onchange });
    const controls = [this.field, this.slider, el("label", {}, this.latest, "Follow the latest")];
    this.element = el("div", { class: "row" }, el("h2", {}, "Generation"), controls);
  }

  show({ latest }, asked) {
    this.latest.checked = asked === null;
    for (const input of [this.slider, this.field]) {
      input.max = latest;
      if (asked === null && input !== document.activeElement) input.value = latest;
    }
  }
}

function fateOf({ player, kept }) {
  return player ? "benchmark" : kept ? "kept" : "discarded";
}

function drawRanking({ individuals, report, with_genomes, picked, ...paging }, run, pick, go) {
  if (!report) return note("The first generation is still being played.");
  const name = ({ id }) => [
    el("button", { class: "link", title: "Show its lineage", onclick: () => pick(id) }, `#${id}`),
    id === report.champion && [" ", badge("champion", "accent")],
  ];
  const network = ({ id }) =>
    with_genomes.includes(id) &&
    el("a", { href: address("run", { run, tab: "network", id }) }, "network");
  const score = (one) => [meter(one.score, TONE_OF_FATE[fateOf(one)]), percent(one.score)];
  const columns = [
    { title: "Rank", cell: (one) => one.rank, number: true },
    { title: "Individual", cell: name },
    { title: "Fate", cell: (one) => badge(fateOf(one), TONE_OF_FATE[fateOf(one)]) },
    { title: "Score", cell: score, number: true, class: "score" },
    { title: "Age", cell: (one) => whole(one.age), number: true, about: "In generations" },
    { title: "Origin", cell: (one) => one.player ?? one.origin },
    {
      title: "Founder",
      cell: (one) => `#${one.founder}`,
      number: true,
      about: "Its first ancestor",
    },
    {
      title: "Mutated",
      cell: (one) => whole(one.mutated_generations),
      number: true,
      about: "The generations in which its line was mutated",
    },
    { title: "", cell: network },
  ];
  const row = (one) => ({
    class: classes(`tinted ${TONE_OF_FATE[fateOf(one)]}`, one.id === picked && "picked"),
    "data-id": one.id,
  });
  const stability = `ranking stability ${report.stability.toFixed(2)}`;
  const summary = `Generation ${whole(report.generation)}: ${whole(paging.total)} ranked, ${stability}`;
  const caption = el("p", { class: "muted", id: "ranked" }, summary);
  return [caption, table(columns, individuals, row), pager(paging, go)];
}

function drawLineage({ line, next }, showLineage) {
  const step = ({ id, born, origin, parents, player, genes }) => {
    const mates = parents.slice(1, 4).map((mate) => `#${mate}`);
    const more = parents.length > 4 ? ` and ${parents.length - 4} more` : "";
    const how = mates.length ? `${origin} with ${mates.join(", ")}${more}` : (player ?? origin);
    const when = born > 0 ? `generation ${whole(born)}` : "inherited";
    const title = genes.map(([gene, value]) => `${gene} ${value}`).join(", ");
    return el("li", { title }, el("b", {}, `#${id}`), " ", el("small", {}, when), el("p", {}, how));
  };
  const older = next && el("button", { onclick: () => showLineage(next, line) }, "Older ancestors");
  return [
    el("small", {}, "From child to first parent."),
    el("div", { class: "scroller lineage" }, el("ol", {}, line.map(step)), older),
  ];
}
