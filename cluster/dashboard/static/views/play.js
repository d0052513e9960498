// #/play offers a new game, #/play?run=NAME one against that run's champion; ?id=ID is a game.

import { loadStyles } from "../dom.js";
import { showGame } from "../play/game.js";
import { showLobby } from "../play/lobby.js";

export async function show(main, visit) {
  await loadStyles("/static/play/play.css");
  const id = visit.query.get("id");
  await (id === null ? showLobby(main, visit) : showGame(main, id, visit.signal));
}
