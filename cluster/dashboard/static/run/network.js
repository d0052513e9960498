// The network viewer: a position and its moves, above the network that judges them.

import { drawBoard } from "../boards/board.js";
import { address, badge, card, classes, el, fill, loadStyles, problem } from "../dom.js";
import { payoff, percent, scoreOf, signed, whole } from "../format.js";
import { latestOnly, note, panel } from "../parts.js";
import { follow, get, pause, post } from "../server.js";
import { FULL_SCALE, signedBar } from "./glyphs.js";
import { SparseView } from "./sparse.js";
import { TreeView } from "./tree.js";

const RANGE = `${whole(-FULL_SCALE).replace("-", "−")} to +${whole(FULL_SCALE)}`;

export async function show(body, { run, query, signal, remember }) {
  const waiting = note("The first generation is still being played.");
  while (!(await get("champion-id", { run }, signal))) {
    body.append(waiting);
    await pause(1);
  }
  waiting.remove();
  await loadStyles("/static/run/network.css");
  try {
    const network = await get("network", { run, id: query.get("id") }, signal);
    remember({ id: network.id });
    await showNetwork(body, network, run, signal);
  } catch (error) {
    body.append(problem(error), el("p", {}, query.has("id") && championLink(run)));
  }
}

async function showNetwork(body, network, run, signal) {
  const ask = (path, given) => post(`network/${path}`, { network: network.key, ...given }, signal);
  const errors = el("div");
  const outputs = el("div", { class: "outputs", "aria-live": "polite" });
  const respond = latestOnly(async (given) => {
    const response = await ask("outputs", given);
    view.showResponse(response);
    fill(outputs, drawOutputs(response.outputs, network));
  }, errors);
  const view = new (network.kind === "tree" ? TreeView : SparseView)(network, respond, errors);
  const positions = new Positions(network, ask, (seen) => view.showPosition(seen));
  const title = panel((status) => drawTitle(network, status, run), "row");
  const columns = el("div", { class: "columns viewer", style: { "--split": "320px 1fr" } });
  const head = el("div", { class: "viewer-head" }, title, outputs, errors);
  const scale = el("small", { id: "scale" }, scaleOf(network));
  columns.append(positions.element, card(null, head, scale, view.element));
  body.append(columns);
  await positions.sample();
  await follow(signal, async () => title.show(await get("champion-id", { run }, signal)), 3);
}

/** The link names no individual, since a live run may have a new champion when it is clicked. */
function championLink(run) {
  return el("a", { href: address("run", { run, tab: "network" }) }, "Show the present champion");
}

function drawTitle({ id, kind }, champion, run) {
  return [
    el("h2", {}, `Individual #${id}`),
    el("span", { class: "muted" }, `${kind} network`),
    id === champion ? badge("champion", "accent") : championLink(run),
  ];
}

function scaleOf({ output, predicts_results: isPrediction, payoffs }) {
  if (output === "policy")
    return `Each output stands for a move, and runs from ${RANGE}. The best legal one is played.`;
  const ends = payoffs
    ? `a payoff of ${payoffs.map((end) => payoff(end)).join(" to ")}`
    : "last place to first";
  return isPrediction
    ? `The output is the result that it expects for the mover, from ${RANGE}: ${ends}.`
    : `The output runs from ${RANGE}. It only puts moves in order, and is no chance of winning.`;
}

function drawOutputs(values, { predicts_results: isPrediction, payoffs }) {
  const meaning = (share) =>
    payoffs
      ? `a payoff of ${payoff(payoffs[0] + share * (payoffs[1] - payoffs[0]))}`
      : `a score of ${percent(share)}`;
  const name = (index) => (values.length > 1 ? `Output ${index + 1}` : "Output");
  return values.map((value, index) =>
    el(
      "div",
      {},
      el("small", {}, name(index)),
      el("output", { "data-value": value }, signed(value)),
      isPrediction && el("small", {}, meaning(scoreOf(value / FULL_SCALE))),
    ),
  );
}

/** Positions from the network's own games or typed in, one move at a time. */
class Positions {
  #earlier = [];
  #seed = 0;

  constructor(network, ask, onSeen) {
    this.network = network;
    const errors = el("div");
    this.look = latestOnly(async (given) => {
      this.seen = await ask("position", { seed: this.#seed, ...given });
      this.#draw();
      await onSeen(this.seen);
    }, errors);
    const onchange = () => this.#go({ position: this.field.value });
    this.field = el("input", { class: "notation", type: "text", spellcheck: "false", onchange });
    this.field.ariaLabel = "Position";
    this.drawn = el("div", { class: "stack" });
    this.element = card("Position", this.drawn, this.field, errors);
  }

  sample() {
    return this.#go({});
  }

  #go(given) {
    if (this.seen) this.#earlier.push(this.seen.position);
    this.#seed += 1;
    return this.look(given);
  }

  #draw() {
    const { board, moves, position, next, seat } = this.seen;
    const button = (text, onclick) => el("button", { onclick, disabled: !onclick }, text);
    const back = this.#earlier.length > 0 && (() => this.look({ position: this.#earlier.pop() }));
    const buttons = [
      button("Back", back),
      button("Play it", next && (() => this.#go({ position: next }))),
      button("New game", () => this.sample()),
    ];
    const about =
      this.network.output === "value"
        ? `${board.seats[seat]}'s moves. The network sees the board after each.`
        : `${board.seats[seat]}'s moves. The network has an output for each.`;
    const list = el(
      "div",
      { class: "scroller choices" },
      moves.map((move) => this.#choice(move)),
    );
    const scrolled = this.drawn.querySelector(".choices")?.scrollTop ?? 0;
    fill(
      this.drawn,
      drawBoard(board),
      el("small", {}, about),
      list,
      el("div", { class: "row" }, buttons),
    );
    list.scrollTop = this.field.value === position ? scrolled : 0;
    this.field.value = position;
  }

  #choice({ text, output, place }) {
    const { position, board } = this.seen;
    const attributes = {
      class: classes("choice", text === board.last.text && "picked"),
      onclick: () => this.look({ position, move: text }),
      title: place !== null && `Ends the game, so the output of ${whole(output)} is not used`,
    };
    const value = el("span", { class: "number" }, place === null ? signed(output) : "ends");
    return el("button", attributes, el("span", {}, text), signedBar(output), value);
  }
}
