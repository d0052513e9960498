"""Jobs on single positions and games. None needs Ray."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ludogen.agents.analysis.opinion import decision_key
from ludogen.agents.arena.player import Player, Turns
from ludogen.agents.arena.referee import Past
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.limit_options import Seconds
from ludogen.agents.players.registry import game_for, player_kinds
from ludogen.cluster.api.objects import Spec, taking_objects
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.games import CHANCE, Game, Position, load_game
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options, normal_key
from ludogen.games.core.spec import format_spec, parse_spec
from ludogen.games.records.record import BadGame, Forfeit


class Engine:
    """Any player, asked for one move at a time."""

    @taking_objects
    def __init__(
        self, player: Spec, game: Spec | None = None, *, on_note: Notify = log_note
    ) -> None:
        self._game = game_for([player], game)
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
        """The player's move, given the earlier positions; one of `legal`, if that is given.

        A player that takes `time=` thinks for `time` seconds. Without a `history`, `moves` can give
        the game so far from its start, if every game starts alike.
        """
        player = self._player if time is None else self._timed.timed(_Clock.seconds_of(time))
        if moves and not history and not self._game.has_chance:
            history = _positions_before(self._game, moves, position)
        now = position_to_decide(self._game, position, history)
        turns = Turns.of(now, decision_key(now, seed), CpuEvaluator(), Past(history, moves))
        if legal:
            allowed = {now.parse_move(text) for text in legal}
            turns = turns.narrowed(0, np.array([move for move in now.legal() if move in allowed]))
        return now.format_move(int(player.choose(turns)[0]))

    @cached_property
    def _timed(self) -> Player:
        """As if its spec had a time, if it can have one."""
        kind, options = parse_spec(self._entrant.spec)
        spec, files = format_spec(kind, {**options, "time": 1}), dict(self._entrant.files)
        if "time" not in player_kinds()[kind].fields():
            return self._player
        try:
            return resolve_player(spec, self._game, files).player(self._game)
        except InputError:
            # A network that cannot search, which takes no time to speak of.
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


def position_to_decide(game: Game, text: str, history: Sequence[str]) -> Position:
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


def perft(game: Spec, depth: int, position: str | None = None) -> list[int]:
    """The number of move sequences of each length up to `depth`, by default from the start."""
    from ludogen.games.authoring.perft import perft as count

    rules = load_game(game)
    return count(
        Position.start(rules) if position is None else Position.parse(rules, position), depth
    )


def check(game: Spec) -> list[str]:
    """What is wrong with a game's rules, in plain words: nothing, if it conforms."""
    from ludogen.games.authoring.conformance import check_game

    return check_game(load_game(game))


@dataclass(frozen=True)
class Replay:
    """A recorded game whose moves have been checked."""

    game: str
    players: tuple[str, ...]
    places: tuple[int, ...] | None
    """For each seat, how many came ahead of it; `None` if the game has no result."""

    plies: int
    """The seats' moves; the outcomes of chance do not count."""

    moves: tuple[str, ...]
    """With the outcomes of chance in parentheses."""

    boards: tuple[str, ...]
    """The last position, drawn as text; if all were asked for, one before each move too."""

    forfeits: tuple[Forfeit, ...]
    """Each has the `seat` of an outside engine that failed, and the `reason`."""

    positions: tuple[str, ...] = ()
    """In the game's notation, hidden cards included: one before each of `moves`, and the last."""

    number: int = 0
    """Its place in the file, from 1."""


def replay(
    file: str | Path,
    game: Spec | None = None,
    boards: bool = False,
    *,
    positions: bool = True,
    skip_bad: bool = False,
    on_bad: Callable[[BadGame], None] = lambda bad: log_note(str(bad)),
    on_note: Notify = log_note,
) -> Iterator[Replay]:
    """Check each game of a record or PDN file. `game` is needed only for a game's own file.

    A bad game raises `InputError`; or with `skip_bad`, goes to `on_bad` and is left out. It is
    quicker without `positions`.
    """
    from ludogen.games.records.files import Reading, numbered_records, refuse

    reading = Reading(on_bad if skip_bad else refuse, on_note)
    for number, record in numbered_records(Path(file), game, reading):
        rules, moves, drawn, texts, plies = record.start.game, [], [], [], 0
        for position, move in zip(record.positions(), [*record.moves, None], strict=True):
            by_seat = position.turn != CHANCE
            if move is not None and not by_seat and len(position.legal()) == 1:
                continue
            if positions:
                texts.append(position.text())
            if boards or move is None:
                drawn.append(rules.draw_board(position.state, None))
            if move is not None:
                text = position.format_move(move)
                moves.append(text if by_seat else f"({text})")
                plies += by_seat
        yield Replay(
            rules.spec,
            record.players,
            record.places,
            plies,
            tuple(moves),
            tuple(drawn),
            record.forfeits,
            tuple(texts),
            number,
        )
