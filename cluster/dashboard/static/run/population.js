// Any generation as a ranked table, and one individual's lineage.

import { address, badge, card, classes, el, table } from "../dom.js";
import { percent, whole } from "../format.js";
import { latestOnly, meter, note, numberField, pager, panel } from "../parts.js";
import { follow, get } from "../server.js";
import { Lineage } from "./lineage.js";

const TONE_OF_FATE = { kept: "good", discarded: "bad", benchmark: "plain", challenger: "accent" };

export async function show(body, { run, query, signal, remember }) {
  // No generation means the latest, and no individual its champion, whichever those are.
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
    if (picked) await lineage.show(picked, found.run_mark);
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

function fateOf({ player, kept, origin, age }, { challenger }) {
  if (origin === challenger && age === 0) return "challenger";
  return player ? "benchmark" : kept ? "kept" : "discarded";
}

/** The curve of Progress leaves out the opponents that change, so its best may be another. */
function aboutScores({ ranked_against: opponents, fixed, caveat, note }, { best }) {
  const others = fixed.join(" and ");
  const differs = fixed.length > 0 && others !== opponents;
  const elsewhere = `Progress draws the games against ${others} alone: there the best has`;
  const sentences = [differs && `${elsewhere} ${percent(best)}.`, caveat, note];
  return [`Scores are against ${opponents}.`, ...sentences].filter(Boolean).join(" ");
}

function drawRanking(data, run, pick, go) {
  const { individuals, report, guide, with_genomes, picked, ...paging } = data;
  if (!report) return note("The first generation is still being played.");
  const name = ({ id }) => [
    el("button", { class: "link", title: "Show its lineage", onclick: () => pick(id) }, `#${id}`),
    id === report.champion && [" ", badge("champion", "accent")],
  ];
  const network = ({ id }) =>
    with_genomes.includes(id) &&
    el("a", { href: address("run", { run, tab: "network", id }) }, "network");
  const tone = (one) => TONE_OF_FATE[fateOf(one, guide)];
  const score = (one) => [meter(one.score, tone(one)), percent(one.score)];
  const columns = [
    { title: "Rank", cell: (one) => one.rank, number: true },
    { title: "Individual", cell: name, class: "individual" },
    { title: "Fate", cell: (one) => badge(fateOf(one, guide), tone(one)) },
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
    class: classes(`tinted ${tone(one)}`, one.id === picked && "picked"),
    "data-id": one.id,
  });
  const stability = `ranking stability ${report.stability.toFixed(2)}`;
  const summary = `Generation ${whole(report.generation)}: ${whole(paging.total)} ranked, ${stability}`;
  const caption = el("p", { class: "muted", id: "ranked" }, summary);
  const about = el("p", { class: "muted", id: "about-scores" }, aboutScores(guide, report));
  return [caption, about, table(columns, individuals, row), pager(paging, go)];
}
