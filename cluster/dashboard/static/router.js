// Shows the view that the address names: #/NAME?QUERY. A view is a module in views/ that exports
// `show(main, {query, signal, remember})`. `signal` is aborted when the person leaves it.
// `remember(changes)` puts the person's choices into the address, for Back and for a reload.

import { address, el, problem } from "./dom.js";

const SECTIONS = { runs: "Runs", cluster: "Cluster", play: "Play" };
const SECTION_OF_VIEW = {
  runs: "runs",
  run: "runs",
  brain: "runs",
  tournament: "runs",
  study: "runs",
  tuning: "runs",
  playtest: "runs",
  about: "runs",
  cluster: "cluster",
  play: "play",
  review: "play",
};

let leaving = new AbortController();

async function showView() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const name = Object.hasOwn(SECTION_OF_VIEW, path) ? path : "runs";
  showSections(name);
  const main = el("main", { class: `view-${name}` });
  document.querySelector("main").replaceWith(main);
  const remember = (changes) => signal.aborted || changeQuery(name, changes);
  try {
    const view = await import(`./views/${name}.js`);
    await view.show(main, { query: new URLSearchParams(query), signal, remember });
  } catch (error) {
    if (!signal.aborted) main.append(problem(error));
  }
}

/** Change the address's query. A list gives a name several values, and null removes it. */
function changeQuery(view, changes) {
  const query = new URLSearchParams(location.hash.split("?")[1]);
  const kept = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  history.replaceState(null, "", address(view, { ...kept, ...changes }));
  keepRunsAddress(view);
}

/** The link to Runs leads back to the list as it was left, with its ticks, order and filter. */
function keepRunsAddress(view) {
  if (view === "runs") sessionStorage.setItem("runs", location.hash || "#/runs");
  const href = sessionStorage.getItem("runs") ?? "#/runs";
  for (const link of document.querySelectorAll('.brand, [data-section="runs"]')) link.href = href;
}

function showSections(view) {
  const current = SECTION_OF_VIEW[view];
  const links = Object.entries(SECTIONS).map(([name, title]) => {
    const attributes = { "data-section": name, "aria-current": name === current && "page" };
    return el("a", { href: `#/${name}`, ...attributes }, title);
  });
  document.getElementById("sections").replaceChildren(...links);
  keepRunsAddress(view);
  document.title = `${SECTIONS[current]} · Ludogen`;
}

addEventListener("hashchange", showView);
showView();
