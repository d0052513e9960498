import { address, badge, el, fill, problem } from "../dom.js";
import { post } from "../server.js";

const TITLES = new Map([
  ["ewn", "EinStein würfelt nicht!"],
  ["checkers", "Checkers"],
  ["crusher", "Crusher"],
  ["switch", "Switch"],
]);
const TONES = { win: "good", draw: "accent", loss: "bad" };

export function gameTitle(name) {
  return TITLES.get(name) ?? name;
}

/** The options of a game's spec, in small print. */
export function gameOptions(spec) {
  return el("small", {}, spec.split(":").slice(1).join(":").replaceAll(",", ", "));
}

export function gameName(spec) {
  return [spec.split(":")[0], " ", gameOptions(spec)];
}

export function howToPlay(paragraphs) {
  const parts = [el("summary", {}, "How to play"), paragraphs.map((text) => el("p", {}, text))];
  return paragraphs.length > 0 && el("details", { class: "rules" }, parts);
}

export function outcomeBadge(outcome) {
  return badge(outcome, TONES[outcome]);
}

/** Start a game and go to it. Meanwhile `button` is off; a refusal is shown in `notice`. */
export async function startGame(request, button, notice, signal) {
  button.disabled = true;
  fill(notice, "Setting up. The first game of each kind compiles its rules.");
  try {
    const { id } = await post("play/start", request, signal);
    location.hash = address("play", { id });
  } catch (error) {
    button.disabled = false;
    fill(notice, problem(error));
  }
}
