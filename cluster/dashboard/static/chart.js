// Line charts, drawn by Plotly. Plotly reads text as markup, so legends are built here and
// tooltips are escaped.

import { breakable, el, fill } from "./dom.js";

const darkness = matchMedia("(prefers-color-scheme: dark)");
// In pixels. Below the NARROW width, a tooltip's figures get a line of their own.
const [LETTER_WIDTH, TOOLTIP_PADDING, NARROW] = [8, 130, 800];
let loading;

export function loadPlotly() {
  loading ??= new Promise((done, fail) => {
    const onerror = () => {
      loading = undefined;
      fail(new Error("The chart library could not be loaded."));
    };
    document.head.append(el("script", { src: "/plotly.js", onload: done, onerror }));
  });
  return loading;
}

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** A sample of a line for a legend. `tone` is the number of a series colour, or a colour's name. */
export function swatch(tone, kind = "line") {
  return el("span", { class: `swatch ${kind}`, style: { color: `var(--${toneName(tone)})` } });
}

function toneName(tone) {
  return typeof tone === "number" ? `series-${tone % 8}` : tone;
}

/**
 * A chart, whose `show(lines)` draws or updates it. A line has these fields:
 *   x, y, tone    its points and its colour
 *   name          a fixed word for it, never a user's text
 *   legend, tip   any text for the legend and the tooltip
 *   low, high     the edges of a band around it
 *   dash          whether it is dotted
 *   dots          whether its points are marked, as those of a band are, while they are few
 *   stacked       whether it is an area on top of the lines before it
 *   marks         "solid" or "hollow", if only its points are drawn
 */
export class Chart {
  constructor(signal, { height = 340, onZoom, onPick, ...axes }) {
    Object.assign(this, { signal, axes, onZoom, onPick, lines: [] });
    this.plot = el("div", { class: "plot", style: { height: `${height}px` } });
    this.legend = el("div", { class: "legend" });
    this.element = el("div", { class: "chart" }, this.legend, this.plot);
    darkness.addEventListener("change", () => this.#draw(), { signal });
    signal.addEventListener("abort", () => window.Plotly?.purge(this.plot));
  }

  async show(lines) {
    if (JSON.stringify(lines) === JSON.stringify(this.lines) && this.plot.data) return;
    this.lines = lines;
    const named = lines.filter(({ legend }) => legend);
    const entry = (line) => el("span", {}, swatch(line.tone, kindOf(line)), breakable(line.legend));
    fill(this.legend, named.map(entry));
    await this.#draw();
  }

  /** Draw a vertical cursor at this x. */
  async point(x) {
    this.cursor = x;
    if (this.plot.data) await Plotly.relayout(this.plot, { shapes: this.#shapes() });
  }

  #shapes() {
    const [x, line] = [this.cursor, { color: themed("text"), width: 1 }];
    const upright = { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line };
    return x === undefined ? [] : [upright];
  }

  async #draw() {
    await loadPlotly();
    if (this.signal.aborted) return;
    const isNew = !this.plot.data;
    const config = { displayModeBar: false, responsive: true, showTips: false };
    const [format, room] = [this.axes.format.replace("~", ""), this.plot.clientWidth];
    const traces = this.lines.flatMap((line) => tracesOf(line, format, room));
    await Plotly.react(this.plot, traces, this.#layout(), config);
    if (!isNew || this.signal.aborted) return;
    this.plot.on("plotly_click", ({ points }) => this.onPick?.(points[0].x));
    this.plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change)
        this.onZoom?.(change["xaxis.range[0]"], change["xaxis.range[1]"]);
    });
  }

  #layout() {
    const axis = (title) => ({
      title: { text: title, standoff: 8 },
      gridcolor: themed("line"),
      zeroline: false,
      automargin: true,
      ticklabelstandoff: 6,
    });
    const xs = this.lines.flatMap((line) => line.x);
    const isShort = Math.max(...xs) - Math.min(...xs) < 8 && xs.every(Number.isInteger);
    const { x, y, format, range, fromZero, byDoublings } = this.axes;
    const even = { dtick: isShort ? 1 : undefined };
    const scale = byDoublings ? { type: "log", tickvals: doublingsTo(Math.max(...xs)) } : even;
    const formats = { tickformat: format, hoverformat: format.replace("~", "") };
    return {
      xaxis: { ...axis(x), showgrid: false, tickformat: ",.1~f", ...scale },
      yaxis: { ...axis(y), ...formats, range, rangemode: fromZero ? "tozero" : "normal" },
      shapes: this.#shapes(),
      margin: { l: 8, r: 12, t: 8, b: 8 },
      font: { color: themed("muted"), family: getComputedStyle(document.body).fontFamily },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      hovermode: "x unified",
      hoverlabel: { bgcolor: themed("surface"), font: { color: themed("text") } },
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      showlegend: false,
      uirevision: "kept",
    };
  }
}

function doublingsTo(last) {
  return Array.from({ length: 1 + Math.log2(last) }, (_, exponent) => 2 ** exponent);
}

function kindOf({ low, dash, stacked, marks }) {
  return stacked ? "area" : marks ? "mark" : low ? "band" : dash ? "dotted" : "line";
}

function escaped(text) {
  return text.replace(/[&<>]/g, (sign) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[sign]);
}

/** Write a text for a tooltip, in lines short enough for a chart that is `room` pixels wide. */
function tooltip(text, room) {
  const most = Math.max(16, Math.floor((room - TOOLTIP_PADDING) / LETTER_WIDTH));
  const lines = text.match(new RegExp(`.{1,${most}}(?:$|(?<=[ /,:]))|.{${most}}`, "gs")) ?? [];
  return lines.map(escaped).join("<br>") + (room < NARROW ? ":<br>" : ": ");
}

function tracesOf({ x, y, tone, name, tip, dash, dots, low, high, stacked, marks }, format, room) {
  const color = themed(toneName(tone));
  const hasMarkers = x.length <= (low || dots ? 60 : 1);
  const line = {
    x,
    y,
    name,
    meta: tooltip(tip ?? name, room),
    hovertemplate: "%{meta}%{y}<extra></extra>",
    mode: hasMarkers ? "lines+markers" : "lines",
    line: { color, width: low ? 2.5 : 1.5, dash: dash ? "dot" : "solid" },
    marker: { size: 6 },
  };
  const mark = { size: 10, color, symbol: marks === "hollow" ? "circle-open" : "circle" };
  if (marks) return [{ ...line, mode: "markers", marker: mark }];
  if (stacked) return [{ ...line, stackgroup: "all", fillcolor: `${color}55` }];
  if (!low) return [line];
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  line.customdata = x.map((_, at) => [low[at], high[at]]);
  const [from, to] = [0, 1].map((end) => `%{customdata[${end}]:${format}}`);
  line.hovertemplate = `%{meta}%{y} (${from} to ${to})<extra></extra>`;
  if (x.length === 1)
    line.error_y = { array: [high[0] - y[0]], arrayminus: [y[0] - low[0]], color };
  return [
    { ...edge, y: low },
    { ...edge, y: high, fill: "tonexty", fillcolor: `${color}2e` },
    line,
  ];
}

const HEIGHTS = { alone: 340, several: 260 };

/** Charts of scores, one for each game and opponent, since only those scores can be compared. */
export class ScoreCharts {
  #figures = new Map();
  #layout;
  element = el("div", { class: "stack loose" });

  constructor(signal, axes) {
    Object.assign(this, { signal, axes });
  }

  /** Each line has a `measure`, which is the title of its chart, and any `interests`. */
  async show(lines) {
    const drawn = lines.filter(({ x }) => x.length);
    const groups = Map.groupBy(drawn, ({ measure }) => measure);
    const measures = [...groups.keys()];
    const layout = JSON.stringify([this.axes.x, measures]);
    if (layout !== this.#layout) this.#layOut(groups);
    this.#layout = layout;
    await Promise.all(measures.map((key) => this.#figures.get(key).chart.show(groups.get(key))));
  }

  #layOut(groups) {
    for (const { leaving } of this.#figures.values()) leaving.abort();
    const height = groups.size > 1 ? HEIGHTS.several : HEIGHTS.alone;
    const figure = ([measure, [line]]) => [measure, this.#figure(line, height)];
    this.#figures = new Map([...groups].map(figure));
    fill(this.element, [...this.#figures.values()].map(({ element }) => element));
  }

  #figure({ measure, interests }, height) {
    const leaving = new AbortController();
    const signal = AbortSignal.any([this.signal, leaving.signal]);
    const [y, format] = interests ? ["mean payoff", ",.4~r"] : ["score", ".1~%"];
    const chart = new Chart(signal, { ...this.axes, y, format, height });
    const element = el("figure", { class: "scores" }, el("h3", {}, measure), chart.element);
    return { leaving, chart, element };
  }
}
