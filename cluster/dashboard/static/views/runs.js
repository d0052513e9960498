// Every run, and the curves of those that are ticked.

import { address, card, el, table } from "../dom.js";
import { compact, duration, interval, whole } from "../format.js";
import { meter, note, pager, panel, runAddress, stateBadge } from "../parts.js";
import { Overlay } from "../run/overlay.js";
import { follow, get } from "../server.js";

export async function show(main, visit) {
  const { query, signal } = visit;
  const start = Number(query.get("start")) || 0;
  const overlay = new Overlay(visit);
  const list = panel((data) => drawList(data, start, overlay, update));
  main.append(el("h1", {}, "Runs"), card(null, list), overlay.element);

  async function update() {
    const found = await get("runs", { start }, signal);
    found.runs.sort((one, other) => (other.state === "running") - (one.state === "running"));
    overlay.offer(found.runs.filter(({ kind }) => kind === "evolution"));
    list.show({ ...found, tones: overlay.tones });
    await overlay.update();
  }
  await follow(signal, update, 2);
}

function drawList({ runs, tones, ...paging }, start, overlay, update) {
  if (!runs.length) {
    return note("No runs yet. Start one with ", el("code", {}, "ludogen evolve"), ".");
  }
  const tick = ({ folder, kind }) => {
    const [tone, isFull] = [tones.indexOf(folder), tones.every(Boolean)];
    const onchange = () => {
      overlay.toggle(folder);
      update().catch(() => {});
    };
    const box = { type: "checkbox", checked: tone >= 0, disabled: tone < 0 && isFull, onchange };
    const style = tone >= 0 && { "accent-color": `var(--series-${tone})` };
    return (
      kind === "evolution" && el("input", { ...box, style, "aria-label": `Overlay ${folder}` })
    );
  };
  const figure = (title, cell, kind) => ({ title, cell, number: true, class: kind });
  const columns = [
    { title: "", cell: tick, class: "tick" },
    { title: "Run", cell: nameOf, class: "name" },
    { title: "State", cell: (run) => stateBadge(run.state) },
    figure("Generation", progressOf, "wide-only"),
    figure("Games", gamesOf, "wide-only"),
    figure("Games/s", (run) => compact(run.rate), "wide-only"),
    figure("Time left", (run) => duration(run.seconds_left), "wide-only"),
    figure("Held-out strength", strengthOf, "strength"),
  ];
  const go = (to) => (location.hash = address("runs", { start: to, line: overlay.lines }));
  return [
    table(columns, runs, (run) => ({ "data-run": run.folder })),
    pager({ ...paging, start }, go),
  ];
}

function nameOf(run) {
  const about = run.kind ? `${run.game} · ${run.recipe ?? run.kind}` : run.error;
  return [el("a", { href: runAddress(run) }, run.folder), el("small", {}, about)];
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

function strengthOf({ held_out: strength }) {
  return strength ? [interval(strength), el("small", {}, `against ${strength.opponent}`)] : "–";
}
