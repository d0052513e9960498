// A sparse network: its hidden units, and its inputs as heat maps on the board.

import { drawHeat } from "../boards/cells.js";
import { classes, el, fill, svg } from "../dom.js";
import { signed, whole } from "../format.js";
import { largest, signOf, weightCircle } from "./glyphs.js";

const GROUP_COLUMNS = 48;
const MAX_IN_GROUP = 2400;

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
      // The square root lets small effects show beside the few large ones.
      value: Math.sign(heat[fact]) * Math.sqrt(Math.abs(heat[fact]) / scale),
      isOn: this.inputs.includes(fact),
      about: `${name}: ${signed(heat[fact])}`,
      attributes: { "data-fact": fact, onclick: () => this.#toggle(fact) },
    };
  }

  #map(name, facts, tint) {
    const board = drawHeat(this.seen.board, (cell, at) =>
      facts[at] < 0
        ? { value: 0 }
        : this.#spot(facts[at], tint, `${name}, on ${cell.name ?? cell.id}`),
    );
    return el("figure", {}, board, el("figcaption", {}, name));
  }

  #group(name, facts, tint) {
    const shown = facts.slice(0, MAX_IN_GROUP);
    const cells = shown.map((id, at) => ({
      id,
      x: at % GROUP_COLUMNS,
      y: Math.floor(at / GROUP_COLUMNS),
    }));
    const grid = { kind: "strip", width: GROUP_COLUMNS, cells };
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

const ABOUT_FIRST =
  "The shade is a unit's value, and the circle its weight in the output. " +
  "Click one for its own weights.";
const ABOUT_SECOND =
  "Each of these reads the whole first layer, and the output reads both layers. " +
  "Click one, and the first layer's circles show its weights.";

/** The hidden units, in one or two layers. It calls `onChoice` when `unit` changes. */
class Layers {
  /** The unit of the first layer, and that of the second, whose weights are shown, if any. */
  unit = null;
  #second = null;

  constructor(network, onChoice) {
    Object.assign(this, { network, onChoice });
    this.element = el("div", { class: "stack" });
  }

  show(values) {
    this.values = values;
    fill(this.element, this.#firstLayer(), values.second && this.#secondLayer());
  }

  choose(unit) {
    this.unit = unit === this.unit ? null : unit;
    this.onChoice();
  }

  #chooseSecond(unit) {
    this.#second = unit === this.#second ? null : unit;
    this.show(this.values);
  }

  #firstLayer() {
    const { hidden, second } = this.values;
    const isTraced = this.#second !== null;
    const weights = isTraced ? this.network.second_links[this.#second] : this.network.unit_weights;
    const traced = `The circles are the weights into unit ${this.#second + 1} of the second layer.`;
    return [
      el("h3", {}, `${second ? "First layer: " : ""}${hidden.length} hidden units`),
      drawUnits("first", hidden, weights, this.unit, (unit) => this.choose(unit)),
      el("small", {}, isTraced ? traced : ABOUT_FIRST),
    ];
  }

  #secondLayer() {
    const [values, weights] = [this.values.second, this.network.second_weights];
    return [
      el("h3", {}, `Second layer: ${values.length} hidden units`),
      drawUnits("second", values, weights, this.#second, (unit) => this.#chooseSecond(unit)),
      el("small", {}, ABOUT_SECOND),
    ];
  }
}

function drawUnits(layer, values, weights, picked, pick) {
  const [most, scale] = [largest(values), largest(weights)];
  const button = (value, unit) => {
    const attributes = {
      class: classes("unit", unit === picked && "picked"),
      title: `Unit ${unit + 1}: value ${whole(value)}, weight ${signed(weights[unit])}`,
      style: { "--share": `${Math.round((60 * value) / most)}%` },
      onclick: () => pick(unit),
    };
    const circle = weightCircle(weights[unit], scale, 7.5);
    return el("button", attributes, svg("svg", { viewBox: "-10 -10 20 20" }, circle));
  };
  return el("div", { class: `units ${layer}` }, values.map(button));
}
