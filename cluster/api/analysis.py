"""Each legal move's value in one position."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ludogen.agents.analysis.opinion import Opinion, Thinker, decision_key
from ludogen.agents.arena.player import ValuingPlayer
from ludogen.agents.arena.referee import Past
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.registry import game_for
from ludogen.cluster.api.objects import Spec
from ludogen.cluster.api.positions import position_to_decide
from ludogen.cluster.driver.decisions import ClusterThinker
from ludogen.cluster.driver.launch import announcing_compiles
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.games.interface import CHANCE, Game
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
    depth: int | None = None
    """With `nodes=` or `time=`, the plies that it searched in full; with `mcts`, the most."""
    nodes: int | None = None
    nodes_per_second: float | None = None
    line: tuple[str, ...] = ()
    """The moves that it expects, its own first, with those of chance in parentheses."""


def analyse(
    player: Spec,
    position: str | None = None,
    *,
    game: Spec | None = None,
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
        now = position_to_decide(rules, text, history)
        _load_kernels(entrant, now)
        started = time.perf_counter()
        found = thinker.opinion(entrant, now, decision_key(now, seed), Past(history))
        seconds = time.perf_counter() - started
        return Analysis(
            game=rules.spec,
            player=entrant.name,
            position=now.text(now.turn),
            board=rules.draw_board(now.state, now.turn),
            moves=tuple(MoveValue(now.format_move(move), value) for move, value in found.values),
            move=now.format_move(found.move),
            has_values=found.has_values,
            seconds=seconds,
            **_search_report(now, found, seconds),
        )


def _load_kernels(entrant: Entrant, position: Position) -> None:
    """So that the time is that of thinking. A player that only chooses is not asked twice."""
    if isinstance(entrant.player(position.game), ValuingPlayer):
        Thinker().opinion(entrant.lightened(), position, 0)


def _search_report(position: Position, found: Opinion, seconds: float) -> dict[str, Any]:
    if found.thoughts is None:
        return {}
    (nodes,), (depth,), ((length, *moves),) = (column.tolist() for column in found.thoughts)
    line = moves[:length] if moves[:length][:1] == [found.move] else [found.move]
    # What follows a move in a game with secrets depends on cards that the mover cannot see.
    names = _named(position.copy(), line[:1] if position.game.has_secrets else line)
    return {"depth": depth, "nodes": nodes, "nodes_per_second": nodes / seconds, "line": (*names,)}


def _named(position: Position, moves: list[int]) -> Iterator[str]:
    for move in moves:
        yield (
            position.format_move(move)
            if position.turn != CHANCE
            else f"({position.format_move(move)})"
        )
        position.play(move)


def _first_position(game: Game, seed: int) -> str:
    key = key_for(seed, "analysis")
    position = Position.start(game, key)
    let_chance_act(position, dice(key))
    return position.text()
