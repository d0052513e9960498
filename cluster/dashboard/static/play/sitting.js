// The page's copy of a game that the server holds. It may be behind, or the game may be gone.

import { get, post } from "../server.js";

const REFUSED = 400;
const MOVED_ON = "The game had moved on in another tab, so that move was not made.";
const IGNORED = { move: MOVED_ON, resign: "The game was already decided, so you did not resign." };

export class Sitting {
  /** The server's latest view, and what to tell the person of their last request. */
  game = null;
  trouble = null;
  isGone = false;
  #requests = 0;

  constructor(id, signal, onChange) {
    Object.assign(this, { id, signal, onChange });
  }

  get isWaiting() {
    return this.#requests > 0;
  }

  /** A resignation goes out even while the opponent thinks. */
  async act(action, details) {
    if (this.isWaiting && action !== "resign") return;
    const { id, signal } = this;
    this.#requests += 1;
    try {
      const found = await post(`play/${action}`, { id, ply: this.game.ply, ...details }, signal);
      if (found.ply >= this.game.ply) this.game = found;
      if (action !== "step" || this.hasFailed) this.trouble = found.is_ignored && IGNORED[action];
      this.hasFailed = false;
    } catch (error) {
      [this.trouble, this.hasFailed] = [error, true];
    }
    this.#requests -= 1;
    if (!signal.aborted) this.onChange();
  }

  /** Catch up with another tab, or learn that the dashboard has lost the game. */
  async look() {
    if (this.isWaiting || this.isGone || this.game?.ending) return;
    try {
      const found = await get("play/game", { id: this.id }, this.signal);
      if (found.ply <= this.game?.ply) return;
      this.game = found;
    } catch (error) {
      if (error.status !== REFUSED) throw error;
      [this.trouble, this.isGone] = [error, true];
    }
    this.onChange();
  }
}
