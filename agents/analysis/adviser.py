"""The players whose values a person is shown, in hints and reviews."""

from dataclasses import dataclass, replace

import numpy as np

from ludogen.agents.arena.player import Turns, ValuingPlayer
from ludogen.agents.arena.stakes import MOST_VALUE, WIN
from ludogen.agents.players.cost import STEPS_A_SECOND, cost_of
from ludogen.agents.players.difficulty import nodes_for
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.search.player import SearchPlayer
from ludogen.games import Array, Game
from ludogen.games.core.spec import format_spec
from ludogen.games.foreign.standard import StandardGame

_STEPS_A_MOVE = STEPS_A_SECOND // 2
_MOST_SAMPLES, _FEWEST_SAMPLES, _ENOUGH_SAMPLES = 1000, 16, 400
"""Random games for each legal move. With fewer than enough, noise can pass for a blunder."""

# The search explores more than a player would, since the poorer moves need sound values too.
_EXPLORATION = 2
_SOONEST = 1000
"""Ranks a win or a loss in one move beyond any later one. It is too small for a person to see."""


def search_adviser(game: Game) -> Entrant:
    """Return the adviser for a game without a champion: a search of about half a second."""
    samples = _samples_a_move(game)
    if game.has_secrets:
        return resolve_player(format_spec("mc", {"rollouts": samples}), game)
    if isinstance(game, StandardGame):
        # Even the fewest random games of chess or Go would take many seconds for each move.
        limit = {"nodes": nodes_for(game, _STEPS_A_MOVE), "name": "a search"}
        return resolve_player(format_spec("search", limit), game)
    options = {"simulations": samples * round(cost_of(game).choices), "exploration": _EXPLORATION}
    search = resolve_player(format_spec("mcts", options | {"name": "a search"}), game)
    return _with_foresight(search, game)


def network_adviser(path: str, content: bytes, game: Game) -> Entrant:
    """Return the adviser that searches with the champion at `path`, whose file has `content`."""
    limit = {"depth": 1} if game.has_secrets else {"nodes": nodes_for(game, _STEPS_A_MOVE)}
    spec = format_spec("net", {"path": path, "brain": "none", **limit})
    return _with_foresight(resolve_player(spec, game, {path: content}), game)


def is_rough(adviser: Entrant, game: Game) -> bool:
    """Return whether an adviser's values rest on so few random games that they are noisy."""
    is_sampled = adviser.spec.partition(":")[0] in ("mc", "mcts")
    return is_sampled and _samples_a_move(game) < _ENOUGH_SAMPLES


def _samples_a_move(game: Game) -> int:
    cost = cost_of(game)
    affordable = int(_STEPS_A_MOVE / cost.rollout / cost.choices)
    return min(max(affordable, _FEWEST_SAMPLES), _MOST_SAMPLES)


def _with_foresight(entrant: Entrant, game: Game) -> Entrant:
    # A search would see what is hidden, and with payoffs no result is simply a win or a loss.
    return entrant if game.has_secrets or game.has_payoffs else replace(entrant, adapter=_Foresight)


@dataclass(frozen=True)
class _Foresight(ValuingPlayer):
    """A player's values, corrected wherever a move or a reply to it ends the game.

    In a slow game with many moves, a search within a small budget can miss even that.
    """

    plain: ValuingPlayer

    def values(self, turns: Turns, margin: int) -> Array:
        ahead = SearchPlayer(EstimateLeaf(0), 2).values(turns, 4 * MOST_VALUE)
        # Only a finished game is worth more than `WIN`.
        is_decided, soonest = np.abs(ahead) > WIN, ahead + np.sign(ahead) * _SOONEST
        return np.where(is_decided, soonest, self.plain.values(turns, margin))
