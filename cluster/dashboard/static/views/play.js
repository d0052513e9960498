// #/play offers a new game, #/play?run=NAME one against that run's champion; ?id=ID is a game.

import { loadStyles } from "../dom.js";
import { showGame } from "../play/game.js";
import { showLobby } from "../play/lobby.js";

export async function show(main, { query, signal }) {
  await loadStyles("/static/play/play.css");
  await (query.has("id") ? showGame(main, query.get("id"), signal) : showLobby(main, query, signal));
}
