import { el } from "../dom.js";

export function show(main) {
  main.append(el("h1", {}, "Runs"));
}
