// The games that were begun on this dashboard and are not over.

import { address, card, el, table } from "../dom.js";
import { gameName } from "./common.js";

const LADDER = "Finish or resign it before your next ladder game.";

export function drawOpenGames(games) {
  const about = ({ opponents, latest, must_be_finished: isOwed }) => [
    opponents.join(", "),
    el("small", {}, isOwed ? LADDER : latest),
  ];
  const link = ({ id }) => el("a", { class: "button", href: address("play", { id }) }, "Go on");
  const columns = [
    { title: "Game", cell: ({ game }) => gameName(game), class: "wraps" },
    { title: "Against", cell: about, class: "wraps" },
    { title: "", cell: link, number: true },
  ];
  return games.length > 0 && card("Open games", table(columns, games));
}
