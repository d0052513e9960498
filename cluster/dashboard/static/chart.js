// Line charts, drawn by Plotly. It reads text as markup, so it is given only words of ours, and
// legends are made here.

import { el, fill } from "./dom.js";

const darkness = matchMedia("(prefers-color-scheme: dark)");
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

/** `tone` is the number of one of the theme's series colours, or the name of another. */
export function swatch(tone, kind = "line") {
  return el("span", { class: `swatch ${kind}`, style: { color: `var(--${toneName(tone)})` } });
}

function toneName(tone) {
  return typeof tone === "number" ? `series-${tone % 8}` : tone;
}

/**
 * A line is {x, y, tone, name, legend, dash, low, high}: `name` is our own word for it, `legend`
 * any text, and `low` and `high` a band around it.
 */
export class Chart {
  constructor(signal, { height = 340, onZoom, ...axes }) {
    Object.assign(this, { signal, axes, onZoom, lines: [] });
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
    const entry = (line) => el("span", {}, swatch(line.tone, kindOf(line)), line.legend);
    fill(this.legend, named.map(entry));
    await this.#draw();
  }

  async #draw() {
    await loadPlotly();
    if (this.signal.aborted) return;
    const isNew = !this.plot.data;
    const config = { displayModeBar: false, responsive: true, showTips: false };
    const traces = this.lines.flatMap((line) => tracesOf(line, this.axes.format.replace("~", "")));
    await Plotly.react(this.plot, traces, this.#layout(), config);
    if (!isNew || !this.onZoom) return;
    this.plot.on("plotly_relayout", (change) => {
      if ("xaxis.range[0]" in change)
        this.onZoom(change["xaxis.range[0]"], change["xaxis.range[1]"]);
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
    const isShort = Math.max(...xs) - Math.min(...xs) < 8;
    const { x, y, format, range, fromZero, byDoublings } = this.axes;
    const even = { dtick: isShort ? 1 : undefined };
    const scale = byDoublings ? { type: "log", tickvals: doublingsTo(Math.max(...xs)) } : even;
    const formats = { tickformat: format, hoverformat: format.replace("~", "") };
    return {
      xaxis: { ...axis(x), showgrid: false, tickformat: ",d", ...scale },
      yaxis: { ...axis(y), ...formats, range, rangemode: fromZero ? "tozero" : "normal" },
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

function kindOf({ low, dash }) {
  return low ? "band" : dash ? "dotted" : "line";
}

function tracesOf({ x, y, tone, name, dash, low, high }, format) {
  const color = themed(toneName(tone));
  const hasMarkers = x.length <= (low ? 60 : 1);
  const line = {
    x,
    y,
    name,
    mode: hasMarkers ? "lines+markers" : "lines",
    line: { color, width: low ? 2.5 : 1.5, dash: dash ? "dot" : "solid" },
    marker: { size: 6 },
  };
  if (!low) return [line];
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  line.customdata = x.map((_, at) => [low[at], high[at]]);
  line.hovertemplate = `%{y} (%{customdata[0]:${format}} to %{customdata[1]:${format}})`;
  if (x.length === 1)
    line.error_y = { array: [high[0] - y[0]], arrayminus: [y[0] - low[0]], color };
  return [
    { ...edge, y: low },
    { ...edge, y: high, fill: "tonexty", fillcolor: `${color}2e` },
    line,
  ];
}
