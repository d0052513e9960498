// The list of runs, with an overlay of the curves of those that are ticked.

import { breakable, card, el, table } from "../dom.js";
import { against, compact, duration, measured, whole } from "../format.js";
import { meter, note, pager, panel, runAddress, stateBadge } from "../parts.js";
import { Overlay } from "../compare/overlay.js";
import { follow, get } from "../server.js";

export async function show(main, visit) {
  const { query, signal, remember } = visit;
  const asked = {
    start: Number(query.get("start")) || null,
    sort: query.get("sort"),
    filter: query.get("filter"),
  };
  let listed;
  const overlay = new Overlay(visit, () => {
    // The boxes must show the change before the server answers, or the next click would undo it.
    showList();
    turnTo({});
  });
  const list = panel((data) => drawList(data, overlay, turnTo));
  const filter = el("input", {
    type: "search",
    class: "end",
    value: asked.filter,
    placeholder: "Filter by name, game or state",
    "aria-label": "Filter",
    oninput: () => turnTo({ filter: filter.value || null, start: null }),
  });
  main.append(
    el("div", { class: "row" }, el("h1", {}, "Runs"), filter),
    card(null, list),
    overlay.element,
  );

  async function update() {
    const question = { ...asked };
    const found = await get("runs", question, signal);
    // The answer to a later question may have come first.
    if (JSON.stringify(question) !== JSON.stringify(asked)) return;
    overlay.offer(found.runs.filter(({ kind }) => kind === "evolution"));
    listed = { ...found, start: asked.start ?? 0, sort: asked.sort };
    showList();
    await overlay.update();
  }

  function showList() {
    list.show({ ...listed, tones: overlay.tones });
  }

  function turnTo(change) {
    remember(Object.assign(asked, change));
    // Any failure is shown by the next update.
    update().catch(() => {});
  }
  await follow(signal, update, 2);
}

function drawList({ runs, tones, sort, is_filtered: isFiltered, ...paging }, overlay, turnTo) {
  if (!paging.total) {
    if (isFiltered) return note("No run matches the filter.");
    return note("No runs yet. Start one with ", el("code", {}, "ludogen evolve"), ".");
  }
  const tick = ({ folder, kind }) => {
    const [tone, isFull] = [tones.indexOf(folder), tones.every(Boolean)];
    const onchange = () => overlay.toggle(folder);
    const box = { type: "checkbox", checked: tone >= 0, disabled: tone < 0 && isFull, onchange };
    const style = tone >= 0 && { "accent-color": `var(--series-${tone})` };
    return (
      kind === "evolution" && el("input", { ...box, style, "aria-label": `Overlay ${folder}` })
    );
  };
  // A heading's first click sorts by it, the second reverses that, and the third undoes it.
  const sortable = (key, title, cell, kind, number = true) => {
    const orders = [...(number ? [`-${key}`, key] : [key, `-${key}`]), null];
    const onclick = () => turnTo({ sort: orders[(orders.indexOf(sort) + 1) % 3], start: null });
    const sorted = { [key]: "ascending", [`-${key}`]: "descending" }[sort];
    return {
      title: el("button", { class: "sorter", onclick }, title),
      cell,
      class: kind,
      number,
      sorted,
    };
  };
  const columns = [
    { title: "", cell: tick, class: "tick" },
    sortable("run", "Run", nameOf, "name", false),
    sortable("state", "State", (run) => stateBadge(run.state), null, false),
    sortable("generation", "Generation", progressOf, "wide-only"),
    sortable("games", "Games", gamesOf, "wide-only"),
    sortable("rate", "Games/s", (run) => compact(run.rate), "wide-only"),
    sortable("left", "Time left", (run) => duration(run.seconds_left), "wide-only"),
    sortable("strength", "Held-out strength", strengthOf, "strength"),
  ];
  return [
    table(columns, runs, (run) => ({ "data-run": run.folder })),
    pager(paging, (start) => turnTo({ start: start || null })),
  ];
}

function nameOf(run) {
  const about = run.kind ? `${run.game} · ${run.recipe ?? run.kind}` : run.error;
  return [
    el("a", { href: runAddress(run) }, breakable(run.folder)),
    el("small", {}, breakable(about)),
  ];
}

function progressOf({ generation, generation_limit: limit, state }) {
  const isUnderWay = limit && state === "running";
  if (!isUnderWay) return whole(generation);
  return [`${whole(generation)} of ${whole(limit)}`, meter(generation / limit)];
}

function gamesOf({ games, game_limit: limit, seconds_left: left }) {
  return limit && left
    ? [`${compact(games)} of ${compact(limit)}`, meter(games / limit)]
    : compact(games);
}

function strengthOf({ held_out: strength, interests }) {
  if (!strength) return "–";
  const { score, score_error: error, opponent } = strength;
  return [
    measured(score, error, interests),
    el("small", {}, breakable(against(opponent, interests))),
  ];
}
