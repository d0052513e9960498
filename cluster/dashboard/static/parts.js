// Pieces that several views share.

import { address, badge, breakable, el, fill, problem } from "./dom.js";
import { whole } from "./format.js";
import { get } from "./server.js";

const TONE_OF_STATE = {
  running: "good",
  finished: "accent",
  interrupted: "warning",
  failed: "bad",
  unreadable: "bad",
};

export function stateBadge(state) {
  return badge(state, TONE_OF_STATE[state] ?? "plain");
}

export function runAddress({ folder, kind }) {
  const view = { evolution: "run", match: "tournament" }[kind] ?? kind;
  return view && address(view, { run: folder });
}

/** A heading with a run's name, its state and `actions`, above any mishap and its conclusions. */
export function heading({ folder, state, game, recipe, kind, error, conclusions }, ...actions) {
  const about = el("span", { class: "muted" }, [game, recipe ?? kind].filter(Boolean).join(" · "));
  const href = address("about", { run: folder });
  const buttons = [actions, kind && el("a", { class: "button", href }, "Settings and log")];
  const name = [el("h1", {}, breakable(folder)), stateBadge(state), about];
  return [
    el("div", { class: "row" }, name, el("span", { class: "row end" }, buttons)),
    ["interrupted", "failed"].includes(state) ? mishap(folder, error) : error && problem(error),
    conclusion(conclusions),
  ];
}

/** What happened to a run that ended early, and the command to go on, once the server has told. */
function mishap(run, error) {
  const element = el("div", { class: "conclusion bad", role: "alert" }, error);
  const tell = ({ what, advice, command }) =>
    fill(element, el("p", {}, what), el("p", {}, advice, " ", el("code", {}, command)));
  get("mishap", { run })
    .then((found) => found && tell(found))
    .catch(() => {});
  return element;
}

/** The sentences with which a page opens. The server makes them, as it does for the terminal. */
export function conclusion(sentences = []) {
  const paragraphs = sentences.map((sentence) => el("p", {}, sentence));
  return sentences.length > 0 && el("div", { class: "conclusion accent" }, paragraphs);
}

/** A bar that is filled to `share`, from 0 to 1. */
export function meter(share, tone = "accent") {
  const style = { width: `${100 * Math.min(1, Math.max(0, share))}%` };
  return el("span", { class: `meter ${tone}` }, el("span", { style }));
}

/** Previous and Next buttons for a long list. They call `go(start)`. */
export function pager({ start, page, total }, go) {
  if (total <= page) return null;
  const button = (text, to) =>
    el("button", { disabled: to < 0 || to >= total, onclick: () => go(to) }, text);
  const shown = `${whole(start + 1)}–${whole(Math.min(start + page, total))} of ${whole(total)}`;
  const buttons = [button("Previous", start - page), button("Next", start + page)];
  return el("div", { class: "row" }, el("span", { class: "muted end" }, shown), buttons);
}

/** A field that passes each valid whole number to `onNumber`, and reports others in `errors`. */
export function numberField(attributes, onNumber, errors) {
  const oninput = ({ target: { value, validity, min, max, ariaLabel } }) => {
    if (!value) return;
    const rule = `${ariaLabel} is a whole number from ${whole(+min)} to ${whole(+max)}`;
    fill(errors, !validity.valid && problem(`${rule}, so ${value} is not used.`));
    if (validity.valid) onNumber(Number(value));
  };
  return el("input", { type: "number", ...attributes, oninput });
}

export function note(...children) {
  return el("p", { class: "empty-note" }, children);
}

/**
 * An element with a method `show(data)`, which rebuilds it only when the data has changed, and
 * keeps its scrolling and its focus.
 */
export function panel(build, kind = "stack") {
  const element = el("div", { class: kind });
  const all = (selector) => [...element.querySelectorAll(selector)];
  let shown;
  element.show = (data) => {
    const text = JSON.stringify(data);
    if (text === shown) return;
    shown = text;
    const scrolled = all(".scroller").map((box) => [box.scrollLeft, box.scrollTop]);
    const focused = all("a, button, input").indexOf(document.activeElement);
    fill(element, build(data));
    all(".scroller").forEach((box, at) => box.scrollTo(...(scrolled[at] ?? [0, 0])));
    all("a, button, input")[focused]?.focus({ preventScroll: true });
  };
  return element;
}

/**
 * Wraps an async `work` so that one call runs at a time, and of those that wait only the last.
 * A failure is shown in `errors`.
 */
export function latestOnly(work, errors) {
  let running, waiting;
  async function drain() {
    while (waiting) {
      const given = waiting;
      waiting = undefined;
      try {
        await work(...given);
        fill(errors);
      } catch (error) {
        fill(errors, error.name !== "AbortError" && problem(error));
      }
    }
    running = undefined;
  }
  return (...given) => {
    waiting = given;
    return (running ??= drain());
  };
}
