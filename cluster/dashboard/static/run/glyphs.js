// Signed numbers as shapes: red when negative, green when positive.

import { el, svg } from "../dom.js";

export const FULL_SCALE = 10000;

export function signOf(value) {
  return value < 0 ? "negative" : "positive";
}

export function signedBar(value) {
  const style = { width: `${(50 * Math.abs(value)) / FULL_SCALE}%` };
  return el("span", { class: "signed-bar" }, el("span", { class: signOf(value), style }));
}

/** A circle whose area is proportional to a weight. */
export function weightCircle(weight, scale, radius, attributes) {
  const r = Math.max(0.7, radius * Math.sqrt(Math.abs(weight) / scale));
  return svg("circle", { class: `weight ${signOf(weight)}`, r, ...attributes });
}

/** A bar up or down from the middle, whose length is the square root of a link's shift. */
export function shiftBar(shift, scale, length, attributes) {
  const height = Math.max(0.8, length * Math.sqrt(Math.abs(shift) / scale));
  const y = shift < 0 ? 0 : -height;
  return svg("rect", { class: `shift ${signOf(shift)}`, y, height, width: 3, ...attributes });
}

export function largest(values) {
  return values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
}
