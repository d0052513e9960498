"""Each legal move's value in one position."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.registry import game_for
from ludogen.cluster.api.positions import decision_key, position_to_decide
from ludogen.cluster.driver.decisions import ClusterThinker
from ludogen.cluster.driver.launch import announcing_compiles
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.games.interface import Game
from ludogen.games.position import Position, let_chance_act
from ludogen.games.rng import dice, key_for


@dataclass(frozen=True)
class MoveValue:
    move: str
    value: float
    """To the mover: from -1 for coming last to 1 for coming first alone."""


@dataclass(frozen=True)
class Analysis:
    game: str
    player: str
    position: str
    board: str
    """The position as the mover sees it, drawn as text."""

    moves: tuple[MoveValue, ...]
    """Best first."""

    move: str
    """The one that the player makes."""

    has_values: bool
    """False for a player that only chooses. Its move then has the value 1, and the others 0."""

    seconds: float


def analyse(
    player: str,
    position: str | None = None,
    *,
    game: str | None = None,
    history: Sequence[str] = (),
    seed: int = 0,
    address: str | None = None,
    workers: int | None = None,
    on_note: Notify = log_note,
) -> Analysis:
    """Value each legal move, given the earlier positions. Slow thinking is spread over the cores.

    Without a `position`, it is the first of a game that is dealt and rolled by `seed`.
    """
    with ClusterThinker(address, workers, on_note) as thinker, announcing_compiles(on_note):
        rules = game_for([str(player)], game)
        entrant = resolve_player(str(player), rules)
        history = [history] if isinstance(history, str) else list(history)
        text = _first_position(rules, seed) if position is None else position
        now, started = position_to_decide(rules, text, history), time.perf_counter()
        found = thinker.opinion(entrant, now, decision_key(now, seed), history)
        return Analysis(
            game=rules.spec,
            player=entrant.name,
            position=now.text(now.turn),
            board=rules.draw_board(now.state, now.turn),
            moves=tuple(MoveValue(now.format_move(move), value) for move, value in found.values),
            move=now.format_move(found.move),
            has_values=found.has_values,
            seconds=time.perf_counter() - started,
        )


def _first_position(game: Game, seed: int) -> str:
    key = key_for(seed, "analysis")
    position = Position.start(game, key)
    let_chance_act(position, dice(key))
    return position.text()
