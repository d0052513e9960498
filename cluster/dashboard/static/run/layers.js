// The hidden units of a sparse network, in its one or two layers.

import { classes, el, fill, svg } from "../dom.js";
import { signed, whole } from "../format.js";
import { largest, weightCircle } from "./glyphs.js";

const ABOUT_FIRST =
  "The shade is a unit's value, the circle its weight in the output. Click one for its own weights.";
const ABOUT_SECOND =
  "Each of these reads the whole first layer, and the output reads both layers. " +
  "Click one, and the first layer's circles show its weights.";

export class Layers {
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
