// The settings and the log of a run of any kind.

import { breakable, card, el } from "../dom.js";
import { whole } from "../format.js";
import { note, panel, runAddress } from "../parts.js";
import { settingsTable } from "../compare/settings.js";
import { follow, get } from "../server.js";

export async function show(main, { query, signal }) {
  const run = query.get("run");
  const [settings, log] = [panel(settingsTable), panel(drawLog)];
  const back = { class: "button end", href: runAddress(await get("run", { run }, signal)) };
  main.append(
    el("div", { class: "row" }, el("h1", {}, breakable(run)), el("a", back, "Back to the run")),
    el("div", { class: "columns" }, card("Log", log), card("Settings", settings)),
  );

  async function update() {
    log.show(await get("log", { run }, signal));
    settings.show(await get("settings", { run }, signal));
  }
  await follow(signal, update, 3);
}

function drawLog({ lines, total }) {
  if (!total) return note("The log is empty.");
  const cut = `These are the last ${whole(lines.length)} lines. \`ludogen logs\` prints them all.`;
  return [
    el("pre", { id: "log", class: "scroller" }, lines.join("\n")),
    total > lines.length && el("small", {}, cut),
  ];
}
