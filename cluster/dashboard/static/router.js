// Shows the view that the address names: #/NAME?QUERY. A view is a module in views/ that exports
// `show(main, {query, signal})`; `signal` is aborted when the person leaves it.

import { el, problem } from "./dom.js";

const SECTIONS = { runs: "Runs", cluster: "Cluster", play: "Play" };
const SECTION_OF_VIEW = {
  runs: "runs",
  run: "runs",
  tournament: "runs",
  study: "runs",
  tuning: "runs",
  cluster: "cluster",
  play: "play",
};

let leaving = new AbortController();

async function showView() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const name = Object.hasOwn(SECTION_OF_VIEW, path) ? path : "runs";
  showSections(SECTION_OF_VIEW[name]);
  const main = el("main", { class: `view-${name}` });
  document.querySelector("main").replaceWith(main);
  try {
    const view = await import(`./views/${name}.js`);
    await view.show(main, { query: new URLSearchParams(query), signal });
  } catch (error) {
    if (!signal.aborted) main.append(problem(error));
  }
}

function showSections(current) {
  const links = Object.entries(SECTIONS).map(([name, title]) =>
    el("a", { href: `#/${name}`, "aria-current": name === current && "page" }, title),
  );
  document.getElementById("sections").replaceChildren(...links);
  document.title = `${SECTIONS[current]} · Ludogen`;
}

addEventListener("hashchange", showView);
showView();
