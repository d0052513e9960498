// A playtest: its findings first, then the figures and plots of its variants.

import { breakable, card, el, figures, table } from "../dom.js";
import { duration, whole } from "../format.js";
import { conclusion, heading, meter, note, panel } from "../parts.js";
import { follow, get, url } from "../server.js";

const MOST_COLUMNS_IN_HALF = 4;

export async function show(main, { query, signal }) {
  const run = query.get("run");
  const page = panel((playtest) => draw(run, playtest), "stack loose");
  main.append(page);
  await follow(signal, async () => page.show(await get("playtest", { run }, signal)), 2);
}

function draw(run, playtest) {
  const { games, game_limit: limit, state, findings, sections } = playtest;
  const isLive = state === "running";
  const download = el("a", { class: "button", href: url("playtest/page", { run }) }, "Save the page");
  const progress = [`of ${whole(limit)}`, isLive && meter(games / limit)];
  return [
    heading({ ...playtest, conclusions: findings }, download),
    figures(
      ["Games", el("span", { id: "games" }, whole(games)), progress],
      ["Time spent", duration(playtest.seconds)],
    ),
    // The server draws each plot anew, which is too slow to do at every update.
    isLive && note("The figures grow as games end. The plots come when the playtest has ended."),
    sections.map((section) => drawSection(section, !isLive && { run, games })),
  ];
}

function drawSection({ variant, title, findings, tables, plots }, source) {
  const picture = (name) => {
    const src = url("playtest/plot", { ...source, variant, title: name });
    const style = { width: "100%", "aspect-ratio": "1.6", "border-radius": "8px" };
    return el("img", { src, alt: name, loading: "lazy", style });
  };
  const [first, ...others] = tables.map(drawTable);
  const beside = others.length > 0 && el("div", { class: "stack" }, others);
  return [
    title && [el("h2", {}, title), conclusion(findings)],
    el("div", { class: "columns" }, first, beside, source && plots.map(picture)),
  ];
}

function drawTable({ title, rows: [header, ...rows] }) {
  const column = (name, at) => ({
    title: breakable(name),
    cell: (row) => (at > 0 ? row[at] : breakable(row[at])),
    number: at > 0,
    class: at === 0 && "name",
  });
  const drawn = card(title, table(header.map(column), rows));
  drawn.classList.toggle("across", header.length > MOST_COLUMNS_IN_HALF);
  return drawn;
}
