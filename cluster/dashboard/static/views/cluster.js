// The nodes, devices and services of each live run.

import { Chart } from "../chart.js";
import { badge, card, el, figures, table } from "../dom.js";
import { compact, counted, duration, percent, whole } from "../format.js";
import { meter, note, panel, stateBadge } from "../parts.js";
import { follow, get } from "../server.js";

const MAX_SAMPLES = 300;
const STALE_SECONDS = 15;
const TONE_OF_NODE = { ready: "good", joining: "warning", refused: "bad" };
const RESTARTED = {
  coordinator: "Coordinator",
  game_actors: "Game actors",
  gpu_actors: "GPU actors",
  services: "Brain shards",
  nodes: "Nodes lost",
};

export async function show(main, { signal }) {
  const body = panel(drawCluster, "stack loose");
  const chart = new Chart(signal, {
    x: "seconds",
    y: "games a second",
    format: ".3~s",
    height: 220,
    fromZero: true,
  });
  const history = card("Throughput since this page was opened", chart.element);
  history.hidden = true;
  main.append(el("h1", {}, "Cluster"), body, history);

  let samples = new Map();
  async function update() {
    const { runs, silent } = await get("cluster", {}, signal);
    const dated = runs.map((run) => ({
      ...run,
      age: run.age > STALE_SECONDS && duration(run.age),
    }));
    body.show({ runs: dated, silent });
    const live = runs.filter((run) => run.is_live);
    samples = new Map(live.map((run) => [run.folder, withSample(samples.get(run.folder), run)]));
    history.hidden = ![...samples.values()].some((taken) => taken.length > 1);
    if (!history.hidden) await chart.show([...samples].map(lineOf));
  }
  await follow(signal, update, 2);
}

function withSample(taken = [], { time, games_per_second: rate }) {
  return taken.at(-1)?.time === time ? taken : [...taken.slice(-MAX_SAMPLES), { time, rate }];
}

function lineOf([folder, taken], tone) {
  const x = taken.map(({ time }) => time - taken.at(-1).time);
  return { x, y: taken.map(({ rate }) => rate), tone, name: "games a second", legend: folder };
}

function drawCluster({ runs, silent }) {
  if (runs.length || silent.length) return [runs.map(drawRun), silent.map(drawSilent)];
  return card(null, note("No run has reported yet. A run on Ray does so every two seconds."));
}

function drawSilent({ folder, note: start }) {
  const title = el("div", { class: "row" }, el("h2", {}, folder), stateBadge("running"));
  return card(null, title, el("p", { class: "muted" }, `${start} It has no figures of a cluster.`));
}

function drawRun(run) {
  const when = run.is_live
    ? run.age && `No news for ${run.age}`
    : `No run is live. These are the last figures${run.age ? `, from ${run.age} ago` : ""}.`;
  const title = [el("h2", {}, run.folder), stateBadge(run.is_live ? "running" : "ended")];
  const cores = run.nodes.reduce((total, node) => total + node.cores, 0);
  const wanted = run.cores_wanted ? `${counted(run.cores_wanted, "more core")} wanted` : null;
  return [
    el("div", { class: "row" }, title, el("small", {}, when), rayLink(run.ray_dashboard)),
    figures(
      ["Games a second", compact(run.games_per_second)],
      ["Nodes", whole(run.nodes.length), counted(cores, "core")],
      ["Game actors", whole(run.workers), wanted ?? `${percent(run.busy)} busy`],
      [
        "Jobs a second",
        compact(run.jobs_per_second),
        `${run.job_seconds.toFixed(2)} s each, ${whole(run.late_jobs)} late`,
      ],
      ["Coordinator", percent(run.coordinator_load), "of one core"],
    ),
    el(
      "div",
      { class: "columns", style: { "--split": "1fr 280px" } },
      el(
        "div",
        { class: "stack" },
        card("Nodes", drawNodes(run.nodes)),
        drawServices(run.services),
      ),
      card("Restarts", drawRestarts(run.restarts)),
    ),
  ];
}

function rayLink(link) {
  if (!link) return el("small", { class: "end" }, "This Ray runs without a dashboard of its own.");
  const anchor = { class: "button", href: link.url, target: "_blank", rel: "noopener noreferrer" };
  const tunnel = link.tunnel && el("small", {}, "First run ", el("code", {}, link.tunnel));
  return el("span", { class: "row end" }, tunnel, el("a", anchor, "Ray's dashboard"));
}

function drawNodes(nodes) {
  const onDevice = (name) => (node) => (node.launches_per_second ? compact(node[name]) : "–");
  const actors = ({ workers, cores }) => [
    meter(workers / (cores || 1)),
    el("span", { class: "ratio" }, `${workers} of ${cores}`),
  ];
  const columns = [
    { title: "Node", cell: (node) => node.name },
    { title: "State", cell: (node) => badge(node.state, TONE_OF_NODE[node.state] ?? "plain") },
    { title: "Cores in use", cell: actors, number: true, class: "score" },
    { title: "Device", cell: (node) => node.device },
    { title: "Launches/s", cell: onDevice("launches_per_second"), number: true },
    {
      title: "Batch size",
      cell: onDevice("batch_size"),
      number: true,
      about: "In one launch on the device",
    },
  ];
  return table(columns, nodes);
}

function drawRestarts(restarts) {
  const columns = [
    { title: "Part", cell: ([part]) => RESTARTED[part] ?? part },
    {
      title: "Times",
      cell: ([, count]) => badge(whole(count), count ? "warning" : "plain"),
      number: true,
    },
  ];
  return table(columns, Object.entries(restarts));
}

function drawServices(services) {
  const rows = Object.entries(services);
  const names = [...new Set(rows.flatMap(([, values]) => Object.keys(values)))];
  const column = (name) => ({
    title: name[0].toUpperCase() + name.slice(1).replaceAll("_", " "),
    cell: ([, values]) => whole(values[name]),
    number: true,
  });
  const columns = [{ title: "Shard", cell: ([name]) => name }, ...names.map(column)];
  return rows.length > 0 && card("Brain shards", table(columns, rows));
}
