// A sparse network: its hidden units, and its inputs as heat maps on the board.

import { drawHeat } from "../boards/cells.js";
import { el, fill } from "../dom.js";
import { signed, whole } from "../format.js";
import { largest, signOf } from "./glyphs.js";
import { Layers } from "./layers.js";

const GROUP_COLUMNS = 48;
const MOST_IN_GROUP = 2400;

export class SparseView {
  constructor(network, respond) {
    Object.assign(this, { network, respond });
    this.layers = new Layers(network, () => this.#ask(this.inputs));
    this.caption = el("div", { class: "row" });
    this.maps = el("div", { class: "stack" });
    this.element = el("div", { class: "stack" }, this.layers.element, this.caption, this.maps);
  }

  showPosition(seen) {
    this.seen = seen;
    return this.#ask(seen.inputs);
  }

  showResponse({ heat, ...values }) {
    this.inputs = this.asked;
    this.layers.show(values);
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
    return this.respond({ inputs, unit: this.layers.unit });
  }

  #toggle(fact) {
    const at = this.inputs.indexOf(fact);
    this.#ask(at < 0 ? [...this.inputs, fact] : this.inputs.toSpliced(at, 1));
  }

  #showCaption(scale) {
    const isEffect = this.layers.unit === null;
    const title = isEffect
      ? "What each fact adds to the output"
      : `The weights into unit ${this.layers.unit + 1}`;
    const back = { class: "link", onclick: () => this.layers.choose(null) };
    const key = [signed(-scale), el("span", { class: "ramp" }), signed(scale)];
    fill(
      this.caption,
      el("h3", {}, title),
      !isEffect && el("button", back, "Back to the output"),
      el("small", { class: "row end" }, key),
      el(
        "small",
        { class: "whole-row" },
        "A dot marks a fact that is true. Point at any cell for its name, and click to switch it.",
      ),
    );
  }

  #nameOf(fact) {
    return this.network.names[fact] ?? `Fact ${fact}`;
  }

  #spot(fact, { heat, scale }, name = this.#nameOf(fact)) {
    return {
      // The root lets small effects show beside the few large ones.
      value: Math.sign(heat[fact]) * Math.sqrt(Math.abs(heat[fact]) / scale),
      isOn: this.inputs.includes(fact),
      about: `${name}: ${signed(heat[fact])}`,
      attributes: { "data-fact": fact, onclick: () => this.#toggle(fact) },
    };
  }

  #map(name, facts, tint) {
    const board = drawHeat(this.seen.board, (cell, at) =>
      this.#spot(facts[at], tint, `${name}, on ${cell.id}`),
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
    const named = this.#trueFacts(facts, tint.heat);
    return el("figure", { class: "group" }, el("figcaption", {}, title), board, named);
  }

  #trueFacts(facts, heat) {
    const listed = facts.filter((fact) => this.inputs.includes(fact) && fact in this.network.names);
    const line = (fact) =>
      el("li", {}, el("b", { class: signOf(heat[fact]) }, signed(heat[fact])), this.#nameOf(fact));
    return el("ul", { class: "true-facts" }, listed.map(line));
  }
}
