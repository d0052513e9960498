"""Asking a player about single positions: for its move, for each move's value, or for a review."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from ludogen.agents.analysis.opinion import Opinion, Thinker, decision_key
from ludogen.agents.analysis.review import (
    BLUNDER,
    Review,
    ReviewedMove as ReviewedMove,
    ReviewedPlayer as ReviewedPlayer,
    ReviewedRoll as ReviewedRoll,
    Reviewer,
)
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.arena.referee import Past
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.registry import game_for, player_kinds
from ludogen.agents.search.options import Seconds
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_spec
from ludogen.cluster.driver.checks import announcing_compiles
from ludogen.cluster.driver.thinking import ClusterThinker
from ludogen.cluster.session.listeners import Notify
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options, normal_key
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position, let_chance_act
from ludogen.games.records.files import Reading, numbered_records
from ludogen.games.records.record import Record
from ludogen.games.rng import dice, key_for


@dataclass(frozen=True)
class MoveValue:
    """A legal move, in the game's notation, and what a player thinks it is worth."""

    move: str
    value: float
    """Its value to the mover: the payoff to expect, or else from -1 (last) to 1 (first alone)."""


@dataclass(frozen=True)
class Analysis:
    """What `analyse` found in one position."""

    game: str
    player: str
    position: str
    board: str
    """The position as the mover sees it, drawn as text."""

    moves: tuple[MoveValue, ...]
    """Every legal move, best first."""

    move: str
    """The move that the player makes."""

    has_values: bool
    """False for a player that only chooses. Its move then has the value 1, and the others 0."""

    seconds: float
    depth: int | None = None
    """With `nodes=` or `time=`, the plies that were searched in full; with `mcts`, the deepest."""

    nodes: int | None = None
    nodes_per_second: float | None = None
    line: tuple[str, ...] = ()
    """The moves that it expects, its own first, with those of chance in parentheses."""

    has_payoffs: bool = False
    """Whether the game has payoffs, and so the values are in their unit."""

    is_stand_in: bool = False
    """Whether `position` holds made-up values in place of those that the mover cannot see."""


@shown_as_table
def analyse(
    player: Spec,
    position: str | None = None,
    *,
    game: Spec | None = None,
    history: Sequence[str] = (),
    seed: int = 0,
    address: str | None = None,
    workers: int | None = None,
    on_note: Notify = show_note,
) -> Analysis:
    """Return the value that a player gives to each legal move of a position.

    `position` and the earlier ones in `history` are in the game's notation. Without a `position`,
    it is the first of a game that is dealt and rolled by `seed`. Slow thinking is spread over
    `workers` cores, here or on the cluster at `address`.
    """
    player, game = player_spec(player), game_spec(game)
    with ClusterThinker(address, workers, on_note) as thinker, announcing_compiles(on_note):
        rules = game_for([player], game)
        entrant = resolve_player(player, rules)
        history = [history] if isinstance(history, str) else list(history)
        text = _first_position(rules, seed) if position is None else position
        now = _position_to_decide(rules, text, history)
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
            has_payoffs=rules.has_payoffs,
            is_stand_in=rules.has_secrets and isinstance(rules, ForeignGame),
            **_search_report(now, found, seconds),
        )


def _load_kernels(entrant: Entrant, position: Position) -> None:
    """Load them before the clock starts. A player that only chooses must not be asked twice."""
    if isinstance(entrant.player(position.game), ValuingPlayer):
        Thinker().opinion(entrant.lightened(), position, 0)


def _search_report(position: Position, found: Opinion, seconds: float) -> dict[str, Any]:
    if found.thoughts is None:
        return {}
    (nodes,), (depth,), ((length, *moves),) = (column.tolist() for column in found.thoughts)
    line = moves[:length] if moves[:length][:1] == [found.move] else [found.move]
    # With hidden information, what follows the move depends on cards that the mover cannot see.
    names = _named(position.copy(), line[:1] if position.game.has_secrets else line)
    return {"depth": depth, "nodes": nodes, "nodes_per_second": nodes / seconds, "line": (*names,)}


def _named(position: Position, moves: list[int]) -> Iterator[str]:
    for move in moves:
        text = position.format_move(move)
        yield f"({text})" if position.turn == CHANCE else text
        position.play(move)


def _first_position(game: Game, seed: int) -> str:
    key = key_for(seed, "analysis")
    position = Position.start(game, key)
    let_chance_act(position, dice(key))
    return position.text()


def _position_to_decide(game: Game, text: str, history: Sequence[str]) -> Position:
    """Read a position in which a seat has a move to make."""
    position = Position.parse(game, text, history)
    if not position.legal():
        raise InputError("The game is over in this position.")
    if position.turn == CHANCE:
        after = position.copy()
        after.play(position.legal()[0])
        raise InputError(
            "Nobody is to move in this position: chance has yet to act. "
            f"Give one after it has, such as {after.text()!r}."
        )
    return position


class Engine:
    """Any player, asked for one move at a time in this process.

    Without `game`, the game is the one that the player implies, or else EWN.
    """

    def __init__(
        self, player: Spec, game: Spec | None = None, *, on_note: Notify = show_note
    ) -> None:
        player = player_spec(player)
        self._game = game_for([player], game_spec(game))
        self._entrant = resolve_player(player, self._game)
        self._player = self._entrant.player(self._game)
        for note in self._entrant.notes:
            on_note(note)

    @property
    def game(self) -> str:
        """The game's spec."""
        return self._game.spec

    def plays(self, spec: str) -> bool:
        """Whether `spec` names its game. Options that are left out count as its own."""
        game, (name, options) = self._game, parse_spec(spec)
        options = game.changed_options() | {normal_key(key): options[key] for key in options}
        return name == game.name and game.checked(options, f"Game {name}") == game

    def move(
        self,
        position: str,
        history: Sequence[str] = (),
        seed: int = 0,
        legal: Sequence[str] | None = None,
        *,
        time: float | None = None,
        moves: Sequence[str] = (),
    ) -> str:
        """Return the player's move in a position. If `legal` is given, it is one of those.

        `history` holds the earlier positions. In its place, `moves` can give the game so far, if
        every game starts alike. A player that takes `time=` thinks for `time` seconds.
        """
        player = self._player if time is None else self._timed.timed(_Clock.seconds_of(time))
        if moves and not history and not self._game.has_chance:
            history = _positions_before(self._game, moves, position)
        now = _position_to_decide(self._game, position, history)
        turns = Turns.of(now, decision_key(now, seed), CpuEvaluator(), Past(history, moves))
        if legal:
            allowed = {now.parse_move(text) for text in legal}
            turns = turns.narrowed(0, np.array([move for move in now.legal() if move in allowed]))
        return now.format_move(int(player.choose(turns)[0]))

    @cached_property
    def _timed(self) -> Player:
        """The player as it would be with `time=` in its spec, if it can take that."""
        kind, options = parse_spec(self._entrant.spec)
        spec, files = format_spec(kind, {**options, "time": 1}), dict(self._entrant.files)
        if "time" not in player_kinds()[kind].fields():
            return self._player
        try:
            return resolve_player(spec, self._game, files).player(self._game)
        except InputError:
            # It is a network that cannot search, and so answers at once anyway.
            return self._player


class _Clock(Options):
    time: Seconds

    @classmethod
    def seconds_of(cls, time: float) -> float:
        return cls.checked({"time": time}, "Bad request").time


def _positions_before(game: Game, moves: Sequence[str], last: str) -> list[str]:
    position, texts = Position.start(game), []
    for text in moves:
        texts.append(position.text())
        position.play(position.parse_move(text))
    if position.text() != Position.parse(game, last).text():
        raise InputError('The "moves" do not lead from the start to the position. Add "history".')
    return texts


class _ReviewOptions(Options):
    number: int = Field(ge=1)
    blunder: float = Field(gt=0, le=2)
    seed: int = Field(ge=0, lt=1 << 63)


@shown_as_table
def review(
    file: str | Path,
    player: Spec | None = None,
    *,
    number: int = 1,
    game: Spec | None = None,
    blunder: float = BLUNDER,
    seed: int = 0,
    address: str | None = None,
    workers: int | None = None,
    on_note: Notify = show_note,
) -> Review:
    """Value each move and roll of a game in a record or PDN file, counting games from 1.

    `player` gives the values: by default the game's champion, or a search if it has none. A move
    that loses `blunder` or more is marked. `game` is needed only for a game of your own.
    """
    given = {"number": number, "blunder": blunder, "seed": seed}
    asked = _ReviewOptions.checked(given, "Bad option")
    with ClusterThinker(address, workers, on_note) as thinker, announcing_compiles(on_note):
        record = _record(Path(file), game_spec(game), asked.number)
        spec, rules = player_spec(player), record.start.game
        return Reviewer.of(spec, rules, thinker, asked.seed, asked.blunder).review(record)


def _record(file: Path, game: str | None, number: int) -> Record:
    """Find one game of a file, without reading the others."""
    total = 0

    def is_wanted(place: int) -> bool:
        nonlocal total
        total = place
        return place == number

    for _, record in numbered_records(file, game, Reading(is_wanted=is_wanted)):
        return record
    raise InputError(f"{file} has {total} games, so it has no game {number}.")
