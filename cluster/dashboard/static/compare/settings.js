// Tables of the settings of runs, which the server lists by their dotted keys.

import { swatch } from "../chart.js";
import { breakable, el, table } from "../dom.js";

const KEY = { title: "Setting", cell: (key) => el("code", {}, breakable(key)), class: "name" };

function valueColumn(title, settings) {
  return { title, cell: (key) => breakable(written(settings[key])), class: "name" };
}

function written(value = null) {
  if (value === null) return "–";
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function settingsTable(settings) {
  return table([KEY, valueColumn("Value", settings)], Object.keys(settings));
}

/** The settings in which some runs differ. Each run is {run, tone, settings}. */
export function differences(runs) {
  if (runs.length < 2) return null;
  const keys = [...new Set(runs.flatMap(({ settings }) => Object.keys(settings)))];
  const valuesOf = (key) => new Set(runs.map(({ settings }) => written(settings[key])));
  // Runs of different recipes would otherwise list every setting that only one recipe has.
  const isCommon = (key) => runs.filter(({ settings }) => key in settings).length > 1;
  const differing = keys.filter((key) => isCommon(key) && valuesOf(key).size > 1);
  const columns = runs.map(({ run, tone, settings }) =>
    valueColumn([swatch(tone), breakable(run)], settings),
  );
  return [
    el("h3", {}, "How they differ"),
    differing.length
      ? el("div", { id: "differences" }, table([KEY, ...columns], differing))
      : el("p", { class: "muted" }, "These runs have the same settings."),
    !keys.every(isCommon) && el("small", {}, "Settings that only one of them has are left out."),
  ];
}
