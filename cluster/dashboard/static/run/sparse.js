// A sparse network: its hidden units, and its inputs as heat maps on the board.

import { drawHeat } from "../boards/cells.js";
import { classes, el, fill, svg } from "../dom.js";
import { signed, whole } from "../format.js";
import { largest, weightCircle } from "./glyphs.js";

const GROUP_COLUMNS = 48;
const MOST_IN_GROUP = 2400;

export class SparseView {
  /** The hidden unit whose weights are shown, if any. */
  unit = null;

  constructor(network, respond) {
    Object.assign(this, { network, respond });
    this.units = el("div", { class: "units" });
    this.caption = el("div", { class: "row" });
    this.maps = el("div", { class: "stack" });
    const about =
      "The shade is a unit's value, the circle its weight in the output. Click one for its own weights.";
    this.element = el(
      "div",
      { class: "stack" },
      el("h3", {}, `${network.unit_weights.length} hidden units`),
      this.units,
      el("small", {}, about),
      this.caption,
      this.maps,
    );
  }

  showPosition(seen) {
    this.seen = seen;
    return this.#ask(seen.inputs);
  }

  showResponse({ hidden, heat }) {
    this.inputs = this.asked;
    const [most, scale] = [largest(hidden), largest(this.network.unit_weights)];
    fill(
      this.units,
      hidden.map((value, unit) => this.#unit(unit, value, most, scale)),
    );
    this.#showCaption(largest(heat));
    const tint = { heat, scale: largest(heat) };
    const maps = Object.entries(this.seen.maps).map(([name, facts]) =>
      this.#map(name, facts, tint),
    );
    const groups = Object.entries(this.seen.groups).map(([name, facts]) =>
      this.#group(name, facts, tint),
    );
    const style = { "--across": Math.min(6, Math.max(3, maps.length / 2)) };
    fill(this.maps, maps.length > 0 && el("div", { class: "maps", style }, maps), groups);
  }

  #ask(inputs) {
    this.asked = inputs;
    return this.respond({ inputs, unit: this.unit });
  }

  #toggle(fact) {
    const at = this.inputs.indexOf(fact);
    this.#ask(at < 0 ? [...this.inputs, fact] : this.inputs.toSpliced(at, 1));
  }

  #choose(unit) {
    this.unit = unit === this.unit ? null : unit;
    this.#ask(this.inputs);
  }

  #unit(unit, value, most, scale) {
    const weight = this.network.unit_weights[unit];
    const attributes = {
      class: classes("unit", unit === this.unit && "picked"),
      title: `Unit ${unit + 1}: value ${whole(value)}, weight ${signed(weight)}`,
      style: { "--share": `${Math.round((60 * value) / most)}%` },
      onclick: () => this.#choose(unit),
    };
    return el(
      "button",
      attributes,
      svg("svg", { viewBox: "-10 -10 20 20" }, weightCircle(weight, scale, 7.5)),
    );
  }

  #showCaption(scale) {
    const isEffect = this.unit === null;
    const title = isEffect
      ? "What each fact adds to the output"
      : `The weights into unit ${this.unit + 1}`;
    const key = [signed(-scale), el("span", { class: "ramp" }), signed(scale)];
    fill(
      this.caption,
      el("h3", {}, title),
      !isEffect &&
        el("button", { class: "link", onclick: () => this.#choose(null) }, "Back to the output"),
      el("small", { class: "row end" }, key),
      el(
        "small",
        { class: "whole-row" },
        "A dot marks a fact that is true. Click any cell to switch it.",
      ),
    );
  }

  #spot(fact, { heat, scale }, where = "") {
    return {
      // The root lets small effects show beside the few large ones.
      value: Math.sign(heat[fact]) * Math.sqrt(Math.abs(heat[fact]) / scale),
      isOn: this.inputs.includes(fact),
      about: `Fact ${fact}${where}: ${signed(heat[fact])}`,
      attributes: { "data-fact": fact, onclick: () => this.#toggle(fact) },
    };
  }

  #map(name, facts, tint) {
    const board = drawHeat(this.seen.board, (cell, at) =>
      this.#spot(facts[at], tint, ` on ${cell.id}`),
    );
    return el("figure", {}, board, el("figcaption", {}, name));
  }

  #group(name, facts, tint) {
    const shown = facts.slice(0, MOST_IN_GROUP);
    const cells = shown.map((id, at) => ({
      id,
      x: at % GROUP_COLUMNS,
      y: Math.floor(at / GROUP_COLUMNS),
    }));
    const grid = { kind: "strip", size: GROUP_COLUMNS, rows: cells.at(-1).y + 1, cells };
    const title = shown.length < facts.length ? `${name}: the first ${whole(shown.length)}` : name;
    const board = drawHeat(grid, ({ id }) => this.#spot(id, tint));
    return el("figure", { class: "group" }, el("figcaption", {}, title), board);
  }
}
