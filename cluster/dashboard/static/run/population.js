// A run's Population tab: any generation as a ranked table, beside one individual's ancestors.

import { address, badge, card, classes, el, table } from "../dom.js";
import { against, measured, whole } from "../format.js";
import { latestOnly, meter, note, numberField, pager, panel } from "../parts.js";
import { follow, get } from "../server.js";

const TONE_OF_FATE = { kept: "good", discarded: "bad", benchmark: "plain" };
const NOT_KEPT =
  "A run keeps only the networks of its last generation and of a few past champions, so that it " +
  "does not grow with every generation. Scores and pedigrees are kept for good.";

export async function show(body, { run, query, signal, remember }) {
  // If the address names no generation the latest is followed, and if no individual, its champion.
  const [generation, start, individual] = ["generation", "start", "individual"].map((name) =>
    query.has(name) ? Number(query.get(name)) : null,
  );
  const asked = { generation, start, individual };
  const [errors, lineage] = [el("div"), new Lineage(run, signal)];
  const ranking = panel((data) => drawRanking(data, run, pick, (start) => turnTo({ start })));
  const picker = new GenerationPicker((generation) =>
    turnTo({ generation, start: null, individual: null }),
  );
  const columns = el("div", { class: "columns", style: { "--split": "1fr 300px" } });
  columns.append(card(null, picker.element, errors, ranking), lineage.element);
  body.append(columns);

  const update = latestOnly(async () => {
    const { generation, start, individual } = asked;
    picker.isFollowing = generation === null;
    const found = await get("population", { run, generation, start }, signal);
    const picked = individual ?? found.report?.champion;
    picker.show(found);
    ranking.show({ ...found, start: start ?? 0, picked });
    if (picked) await lineage.show(picked, found.fingerprint);
  }, errors);

  function turnTo(change) {
    remember(Object.assign(asked, change));
    return update();
  }

  async function pick(id) {
    await turnTo({ individual: id });
    lineage.element.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  await follow(signal, update, 2);
}

class GenerationPicker {
  constructor(onPick) {
    const errors = el("div");
    const both = { min: 1, "aria-label": "Generation" };
    const oninput = () => {
      this.field.value = this.slider.value;
      this.field.dispatchEvent(new Event("input"));
    };
    this.slider = el("input", { type: "range", class: "grow", ...both, oninput });
    this.field = numberField(both, onPick, errors);
    const onchange = () => onPick(this.latest.checked ? null : this.slider.valueAsNumber);
    this.latest = el("input", { type: "checkbox", onchange });
    const controls = [this.field, this.slider, el("label", {}, this.latest, "Follow the latest")];
    const row = el("div", { class: "row" }, el("h2", {}, "Generation"), controls);
    this.element = el("div", { class: "stack" }, row, errors);
    this.errors = errors;
  }

  set isFollowing(isOn) {
    this.latest.checked = isOn;
  }

  show({ latest, report }) {
    for (const input of [this.slider, this.field]) {
      input.max = latest;
      if (input !== document.activeElement) input.value = report?.generation ?? "";
    }
    if (this.field !== document.activeElement) this.errors.replaceChildren();
  }
}

function fateOf({ player, kept }) {
  return player ? "benchmark" : kept ? "kept" : "discarded";
}

/** Say what the scores measure. Progress draws only games against fixed players, so may differ. */
function aboutScores({ ranked_against: opponents, fixed, caveat, note }, { best }, interests) {
  const others = fixed.join(" and ");
  const differs = fixed.length > 0 && others !== opponents;
  const elsewhere = `Progress draws the games against ${others} alone: there the best has`;
  const sentences = [differs && `${elsewhere} ${measured(best, null, interests)}.`, caveat, note];
  const measure = against(opponents, interests);
  return [`${interests ? "Each score is the" : "Scores are"} ${measure}.`, ...sentences]
    .filter(Boolean)
    .join(" ");
}

function drawRanking(data, run, pick, go) {
  const { individuals, report, guide, interests, with_genomes, picked, ...paging } = data;
  if (!report) return note("The first generation is still being played.");
  const name = ({ id }) => [
    el("button", { class: "link", title: "Show its lineage", onclick: () => pick(id) }, `#${id}`),
    id === report.champion && [" ", badge("champion", "accent")],
  ];
  const isDropped = ({ id, player }) => !player && !with_genomes.includes(id);
  const network = ({ id, player }) =>
    with_genomes.includes(id)
      ? el("a", { href: address("run", { run, tab: "network", id }) }, "network")
      : !player && el("span", { class: "muted" }, "no network");
  const tone = (row) => TONE_OF_FATE[fateOf(row)];
  const score = (row) =>
    [!interests && meter(row.score, tone(row)), measured(row.score, null, interests)];
  const columns = [
    { title: "Rank", cell: (row) => row.rank, number: true },
    { title: "Individual", cell: name, class: "individual" },
    { title: "Fate", cell: (row) => badge(fateOf(row), tone(row)) },
    { title: "Score", cell: score, number: true, class: "score" },
    { title: "Age", cell: (row) => whole(row.age), number: true, about: "In generations" },
    { title: "Origin", cell: (row) => row.player ?? row.origin },
    {
      title: "Founder",
      cell: (row) => `#${row.founder}`,
      number: true,
      about: "Its first ancestor",
    },
    {
      title: "Mutated",
      cell: (row) => whole(row.mutated_generations),
      number: true,
      about: "The generations in which its line was mutated",
    },
    { title: "", cell: network },
  ];
  const rowAttributes = (row) => ({
    class: classes(`tinted ${tone(row)}`, row.id === picked && "picked"),
    "data-id": row.id,
  });
  const stability = `ranking stability ${report.stability.toFixed(2)}`;
  const ranked = `${whole(paging.total)} ranked`;
  const summary = `Generation ${whole(report.generation)}: ${ranked}, ${stability}`;
  const caption = el("p", { class: "muted", id: "ranked" }, summary);
  const about = el("p", { class: "muted", id: "about-scores" }, aboutScores(guide, report, interests));
  const dropped = individuals.some(isDropped) && el("small", { id: "not-kept" }, NOT_KEPT);
  return [caption, about, table(columns, individuals, rowAttributes), dropped, pager(paging, go)];
}

/** A card with one individual's ancestors. */
class Lineage {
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

  /** Show the ancestors of `id`. The fingerprint changes if another run takes over the folder. */
  async show(id, fingerprint) {
    const asked = `${id} ${fingerprint}`;
    if (this.#asked === asked) return;
    this.#asked = asked;
    await this.load(id);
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
