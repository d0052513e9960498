// A tournament or a match: standings, cross table, the sequential test, and replays.

import { card, el, figures, loadStyles, problem } from "../dom.js";
import { compact, duration, whole } from "../format.js";
import { heading, meter, panel } from "../parts.js";
import { follow, get } from "../server.js";
import { Replay } from "../tournament/replay.js";
import { SprtChart } from "../tournament/sprt.js";
import { drawCrossTable, drawGauntlet, drawStandings, eloOf } from "../tournament/standings.js";

const STYLES = ["/static/tournament/tournament.css", "/static/replay/replay.css"];

export async function show(main, visit) {
  const [run, signal] = [visit.query.get("run"), visit.signal];
  await Promise.all(STYLES.map(loadStyles));
  const [replay, sprt] = [new Replay(run, visit), new SprtChart(signal)];
  const watch = (player, rival) => replay.open(player, rival);
  const head = panel(drawHead);
  const results = panel(
    (status) => [
      card("Standings", drawStandings(status, watch)),
      drawGauntlet(status),
      drawCrossTable(status, watch),
    ],
    "stack loose",
  );
  const columns = el("div", { class: "columns", style: { "--split": "1fr 400px" } });
  columns.append(el("div", { class: "stack" }, sprt.element, results), replay.element);

  async function update() {
    const { checks, ...status } = await get("tournament", { run, after: sprt.after }, signal);
    if (!head.isConnected) main.append(head, columns);
    head.show(status);
    const { players, judge, gauntlet, cross_table } = status;
    results.show({ players, judge, gauntlet, cross_table });
    await Promise.all([sprt.show(status, checks), replay.refresh(status.games)]);
  }
  await follow(signal, update, 2);
}

function drawHead(status) {
  const { games, game_limit: limit, state, sprt } = status;
  const isLive = state === "running";
  const progress = sprt
    ? isLive && "until the test decides"
    : [`of ${whole(limit)}`, isLive && meter(games / limit)];
  const distinct = `${status.distinct_is_exact ? "" : "about "}${whole(status.distinct_games)} different games`;
  const [leader] = status.players;
  const lead = status.kind === "match" ? status : leader;
  const hasElo = lead.elo !== null && games > 0 && !status.decided_by_forfeits;
  return [
    heading(status),
    status.warnings.map(problem),
    figures(
      ["Games", el("span", { id: "games" }, whole(games)), progress],
      ["Games a second", compact(status.rate), distinct],
      status.seconds_left === null
        ? ["Time spent", duration(status.seconds)]
        : ["Time left", duration(status.seconds_left), `${duration(status.seconds)} so far`],
      hasElo && [
        status.kind === "match" ? "Elo difference" : "Highest Elo",
        eloOf(lead),
        leader.name,
      ],
    ),
  ];
}
