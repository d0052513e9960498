// A tree network: a slider for each input, then each layer. Before each neuron stand its links, in
// the order in which it folds them.

import { el, fill, svg } from "../dom.js";
import { counted, signed, sum } from "../format.js";
import { numberField } from "../parts.js";
import { FULL_SCALE, largest, shiftBar, signOf, weightCircle } from "./glyphs.js";

const ROW = 24;
const [GLYPH, GLYPHS_IN_ROW, WIRES, NEURON] = [16, 15, 128, 56];
// Drawing more than this would make a browser crawl.
const [MAX_NEURONS, MAX_LINKS] = [256, 4000];
const HINT =
  "A link's bar is its shift and its circle its weight: red if negative, green if positive. " +
  "Point at a link, a neuron or an input to trace it.";

export class TreeView {
  constructor(network, respond, errors) {
    Object.assign(this, { network, respond, errors, inputs: [], values: [] });
    this.names = network.inputs;
    this.controls = network.inputs.slice(0, MAX_NEURONS).map((_, at) => this.#control(at));
    this.detail = el("p", { class: "detail" });
    const layers = layersOf(network);
    const [drawn, all] = [layers.flat().flatMap((neuron) => neuron.links), network.links.flat()];
    this.scales = {
      shift: largest(drawn.map((l) => l.shift)),
      weight: largest(drawn.map((l) => l.weight)),
    };
    const size = `Layers of ${network.neurons.join(", ")} neurons, with ${counted(all.length, "link")}`;
    const cut = drawn.length < all.length ? `, of which ${drawn.length} are drawn` : "";
    const sliders = el(
      "div",
      { class: "inputs" },
      this.controls.map(({ row }) => row),
    );
    this.element = el(
      "div",
      { class: "stack" },
      el("small", {}, `${size}${cut}. ${HINT}`),
      el("div", { class: "scroller tree" }, sliders, this.#diagram(layers)),
      this.detail,
    );
  }

  /** The second seat turns the board round, so the inputs' names change too. */
  showPosition({ inputs, names }) {
    Object.assign(this, { inputs, names });
    this.controls.forEach(({ slider, field, label }, at) => {
      slider.value = field.value = inputs[at];
      slider.ariaLabel = field.ariaLabel = label.title = label.textContent = names[at];
    });
    return this.respond({ inputs });
  }

  showResponse({ hidden, outputs }) {
    [...hidden, outputs].forEach((values, layer) => {
      this.values[layer].forEach(({ text, disc }, at) => {
        text.textContent = signed(values[at]);
        disc.setAttribute("class", signOf(values[at]));
        disc.style.fillOpacity = Math.sqrt(Math.abs(values[at]) / FULL_SCALE);
      });
    });
  }

  #control(at) {
    const set = (value) => {
      slider.value = this.inputs[at] = value;
      this.respond({ inputs: this.inputs });
    };
    const range = { min: -FULL_SCALE, max: FULL_SCALE };
    const oninput = () => set((field.value = slider.valueAsNumber));
    const slider = el("input", { type: "range", ...range, oninput });
    const [field, label] = [numberField(range, set, this.errors), el("span")];
    const onpointerenter = () => this.#light((link) => link.layer === 0 && link.source === at);
    const row = el("div", { onpointerenter, onpointerleave: () => this.#light(null) });
    return { slider, field, label, row: fill(row, label, slider, field) };
  }

  #diagram(layers) {
    const heights = layers.map((neurons) => sum(neurons.map(heightOf)));
    const height = Math.max(ROW * this.controls.length, ...heights);
    const top = (height - ROW * this.controls.length) / 2;
    let sources = this.controls.map((_, at) => ({ x: 4, y: top + ROW * (at + 0.5) }));
    const [wires, nodes] = [
      [],
      sources.map(({ x, y }) => svg("circle", { class: "pin", cx: x, cy: y, r: 3 })),
    ];
    this.links = [];
    layers.forEach((neurons, layer) => {
      const left = sources[0].x + (layer ? WIRES / 2 : WIRES);
      const gap = (height - heights[layer]) / neurons.length;
      const { across } = neurons[0];
      let y = gap / 2;
      this.values.push([]);
      sources = neurons.map((neuron) => {
        const middle = y + heightOf(neuron) / 2;
        y += heightOf(neuron) + gap;
        for (const link of neuron.links) {
          wires.push(
            (link.wire = wire(sources[link.source], { x: left, y: middle }, link, this.scales)),
          );
          this.links.push(link);
        }
        nodes.push(this.#neuron(neuron, left, middle, across));
        return { x: left + across * GLYPH + NEURON + 26, y: middle };
      });
    });
    this.picture = svg("svg", { width: sources[0].x + 2, height, class: "diagram" }, wires, nodes);
    this.picture.addEventListener("pointerleave", () => this.#light(null));
    return this.picture;
  }

  #neuron(neuron, left, middle, across) {
    const height = heightOf(neuron) - 3;
    const width = across * GLYPH + NEURON + 26;
    const glyphs = neuron.links.map((link, at) => {
      const [x, y] = [
        6 + GLYPH * (at % across),
        ROW * (Math.floor(at / across) + 0.5) - 1.5 - height / 2,
      ];
      return this.#glyph(link, x, y);
    });
    const centre = { cx: across * GLYPH + 18, r: 7 };
    const [disc, text] = [svg("circle", centre), svg("text", { x: width - 7, y: 4 })];
    this.values.at(-1).push({ disc, text });
    const onpointerenter = () => {
      this.#light((link) => neuron.links.includes(link));
      const folds = neuron.operations.join(", ") || "nothing";
      this.detail.textContent = `${neuron.name} folds ${counted(neuron.links.length, "link")} with ${folds}.`;
    };
    const box = svg("rect", { class: "box", y: -height / 2, width, height, rx: 7, onpointerenter });
    const body = svg(
      "g",
      { class: "soma" },
      svg("circle", { class: "rim", ...centre }),
      disc,
      text,
    );
    return svg(
      "g",
      { class: "neuron", transform: `translate(${left},${middle})` },
      box,
      glyphs,
      body,
    );
  }

  #glyph(link, x, y) {
    const { layer, source, shift, weight, unary } = link;
    const from = layer ? `neuron ${source + 1} of layer ${layer + 1}` : this.names[source];
    const about = `From ${from}: shift ${signed(shift)}, weight ${signed(weight)}, then ${unary}.`;
    const onpointerenter = () => {
      this.#light((other) => other === link);
      this.detail.textContent = about;
    };
    link.glyph = svg(
      "g",
      { class: "link", transform: `translate(${x},${y})`, onpointerenter },
      svg("title", {}, about),
      svg("rect", { class: "reach", x: -1, y: -10, width: GLYPH, height: 20, rx: 3 }),
      shiftBar(shift, this.scales.shift, 9),
      weightCircle(weight, this.scales.weight, 5, { cx: 9 }),
    );
    return link.glyph;
  }

  #light(isLit) {
    this.picture.classList.toggle("focused", isLit !== null);
    if (!isLit) this.detail.textContent = "";
    for (const link of this.links) {
      for (const part of [link.wire, link.glyph])
        part.classList.toggle("lit", isLit?.(link) ?? false);
    }
  }
}

/** For each layer after the inputs, its neurons with their links and operations. */
function layersOf({ neurons, links, unary, operations }) {
  const share = Math.min(1, MAX_LINKS / links.flat().length);
  let folded = 0;
  return links.map((genes, layer) => {
    const all = Array.from({ length: neurons[layer + 1] }, () => []);
    for (const [source, target, shift, weight, operation] of genes) {
      all[target].push({ layer, source, shift, weight, unary: unary[operation] });
    }
    const described = all.map((own, at) => ({
      name: `Neuron ${at + 1} of layer ${layer + 2}`,
      operations: operations.slice(folded, (folded += own.length - 1)),
      links: own
        .slice(0, Math.ceil(share * own.length))
        .filter(({ source }) => source < MAX_NEURONS),
    }));
    const most = Math.max(1, ...described.map((neuron) => neuron.links.length));
    // A layer of one neuron has plenty of height, so its links are stacked to save width.
    const across = Math.min(
      most,
      all.length === 1 ? Math.ceil(Math.sqrt(most / 3)) : GLYPHS_IN_ROW,
    );
    return described.slice(0, MAX_NEURONS).map((neuron) => ({ ...neuron, across }));
  });
}

function heightOf({ links, across }) {
  return ROW * Math.max(1, Math.ceil(links.length / across));
}

function wire(from, to, { weight }, scales) {
  const bend = (from.x + to.x) / 2;
  const d = `M${from.x} ${from.y}C${bend} ${from.y} ${bend} ${to.y} ${to.x} ${to.y}`;
  const style = { "--strength": Math.abs(weight) / scales.weight };
  return svg("path", { class: `wire ${signOf(weight)}`, d, style });
}
