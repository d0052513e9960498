// One evolution run: its figures, above one of three tabs. Each tab is a module in run/.

import { address, breakable, el, figures, problem } from "../dom.js";
import { against, compact, duration, measured, whole } from "../format.js";
import { heading, meter, note, panel } from "../parts.js";
import { follow, get, url } from "../server.js";

const TABS = { progress: "Progress", population: "Population", network: "Network" };
const NO_GENERATION = "This run ended before its first generation was complete.";

export async function show(main, { query, signal, remember }) {
  const run = query.get("run");
  const tab = Object.hasOwn(TABS, query.get("tab")) ? query.get("tab") : "progress";
  const head = panel(drawHead);
  const links = Object.entries(TABS).map(([name, title]) =>
    el(
      "a",
      { href: address("run", { run, tab: name }), "aria-current": name === tab && "page" },
      title,
    ),
  );
  const body = el("div", { class: "stack loose" });
  const nothing = Object.assign(note(NO_GENERATION), { hidden: true });
  main.append(head, el("nav", { class: "tabs" }, links), nothing, body);
  const showTab = import(`../run/${tab}.js`)
    .then((module) => module.show(body, { run, query, signal, remember }))
    .catch((error) => body.append(problem(error)));

  async function update() {
    const status = await get("run", { run }, signal);
    head.show(status);
    body.hidden = status.kind === "evolution" && status.state !== "running" && !status.digest;
    nothing.hidden = !body.hidden;
  }
  await follow(signal, update);
  await showTab;
}

function drawHead(run) {
  const href = url("champion", { run: run.folder });
  const actions = [
    el("a", { class: "button", href: address("play", { run: run.folder }) }, "Play against it"),
    el("a", { class: "button", href, download: true }, "Download champion"),
  ];
  if (run.kind !== "evolution") return heading(run);
  const { generation, generation_limit: limit, held_out: strength } = run;
  const isLive = run.state === "running";
  const progress = limit && [`of ${whole(limit)}`, isLive && meter(generation / limit)];
  return [
    heading(run, run.champion && actions),
    figures(
      ["Generation", el("span", { id: "generation" }, whole(generation)), progress],
      ["Games a second", compact(run.rate), `${compact(run.games)} games`],
      isLive
        ? ["Time left", duration(run.seconds_left), `${duration(run.seconds)} so far`]
        : ["Time spent", duration(run.seconds)],
      [
        "Held-out strength",
        strength ? measured(strength.score, strength.score_error, run.interests) : "–",
        strength &&
          breakable(`${against(strength.opponent, run.interests)}, ${whole(strength.games)} games`),
      ],
    ),
  ];
}
