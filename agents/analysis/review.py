"""What a player makes of a whole game: each move's value and loss, and each roll's luck."""

from dataclasses import dataclass
from typing import Self

from ludogen.agents.analysis.adviser import search_adviser
from ludogen.agents.analysis.opinion import Thinker, decision_key
from ludogen.agents.arena.player import PolicyPlayer
from ludogen.agents.arena.stakes import stakes_of
from ludogen.agents.luck import Judge
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.registry import CHAMPION
from ludogen.games.core.errors import InputError, naming
from ludogen.games.core.spec import format_spec
from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position
from ludogen.games.records.record import Record
from ludogen.games.rng import key_for

BLUNDER = 0.2
"""The loss that makes a move a blunder. With two seats, it is 10% of the chance to win.

In a game with payoffs, it is a share of half their range.
"""


_ROLLOUTS = "mc"


@dataclass(frozen=True)
class ReviewedMove:
    """One move of a seat. Values are the mover's: payoffs, or from -1 (last) to 1 (first)."""

    ply: int
    """The move's number among the seats' moves, from 1."""

    seat: int
    position: str
    """The position before the move, as the mover sees it."""

    move: str
    value: float
    best: str
    """The reviewer's choice, or the move itself if none is better."""

    best_value: float
    loss: float
    blunder: bool
    luck: float | None
    """What the rolls since the last move gave the mover, if there were any."""


@dataclass(frozen=True)
class ReviewedRoll:
    """A move of chance that had several outcomes."""

    ply: int
    """The number of the seat's move that follows it."""

    outcome: str
    luck: tuple[float, ...]
    """For each seat: its value after this outcome, less the mean over all of them."""


@dataclass(frozen=True)
class ReviewedPlayer:
    """One seat's totals over a game."""

    name: str
    place: int | None
    """How many seats came ahead of it, if the game has a result."""

    moves: int
    blunders: int
    loss: float
    """The sum of its moves' losses. `luck` is the sum over the rolls."""

    luck: float


@dataclass(frozen=True)
class Review:
    """A reviewer's verdict on one game: on each seat, each move and each roll."""

    game: str
    reviewer: str
    players: tuple[ReviewedPlayer, ...]
    """One for each seat, in order."""

    moves: tuple[ReviewedMove, ...]
    rolls: tuple[ReviewedRoll, ...]
    has_payoffs: bool = False
    """Whether values, losses and luck are in the unit of the game's payoffs."""


@dataclass(frozen=True)
class Reviewer:
    """Reviews recorded games by one player's values."""

    entrant: Entrant
    judge: Judge
    thinker: Thinker
    seed: int
    blunder: float

    @classmethod
    def of(cls, spec: str | None, game: Game, thinker: Thinker, seed: int, blunder: float) -> Self:
        """Return a reviewer that uses the player `spec`, or by default the game's champion.

        A game without a champion gets a search. A rollout policy has no values of its own, so it
        plays each move out. A move that loses `blunder` or more is marked.
        """
        entrant = _default_reviewer(game) if spec is None else resolve_player(spec, game)
        if isinstance(entrant.player(game), PolicyPlayer):
            entrant = resolve_player(format_spec(_ROLLOUTS, {"policy": entrant.spec}), game)
        with naming(f"Cannot review with {entrant.name}"):
            return cls(entrant, Judge.of(game, entrant.player(game)), thinker, seed, blunder)

    def review(self, record: Record) -> Review:
        """Value every move and every roll of a recorded game."""
        moves, rolls = list[ReviewedMove](), list[ReviewedRoll]()
        rolls_counted = 0
        for position, move in zip(record.positions(), record.moves, strict=False):
            if position.turn != CHANCE:
                moves.append(self._move(len(moves) + 1, position, move, rolls[rolls_counted:]))
                rolls_counted = len(rolls)
            elif len(position.legal()) > 1:
                rolls.append(self._roll(len(moves) + 1, position, move))
        players = (_summary(record, seat, moves, rolls) for seat in range(len(record.players)))
        game, name = record.start.game, self.entrant.name
        return Review(game.spec, name, (*players,), (*moves,), (*rolls,), game.has_payoffs)

    def _move(
        self, ply: int, position: Position, move: int, rolls: list[ReviewedRoll]
    ) -> ReviewedMove:
        opinion = self.thinker.opinion(self.entrant, position, decision_key(position, self.seed))
        (best, best_value), value = opinion.values[0], dict(opinion.values)[move]
        seat, loss = position.turn, best_value - value
        return ReviewedMove(
            ply=ply,
            seat=seat,
            position=position.text(seat),
            move=position.format_move(move),
            value=value,
            best=position.format_move(best if loss else move),
            best_value=best_value,
            loss=loss,
            blunder=loss >= self.blunder * stakes_of(position.game).reach,
            luck=sum(roll.luck[seat] for roll in rolls) if rolls else None,
        )

    def _roll(self, ply: int, position: Position, outcome: int) -> ReviewedRoll:
        luck = self.judge.luck_of_roll(position, outcome, key_for(self.seed, "review", ply))
        return ReviewedRoll(ply, position.format_move(outcome), tuple(luck))


def _default_reviewer(game: Game) -> Entrant:
    try:
        return resolve_player(CHAMPION, game)
    except InputError:
        return search_adviser(game)


def _summary(
    record: Record, seat: int, moves: list[ReviewedMove], rolls: list[ReviewedRoll]
) -> ReviewedPlayer:
    own = [move for move in moves if move.seat == seat]
    return ReviewedPlayer(
        name=record.players[seat],
        place=record.places[seat] if record.places else None,
        moves=len(own),
        blunders=sum(move.blunder for move in own),
        loss=sum((move.loss for move in own), 0.0),
        luck=sum((roll.luck[seat] for roll in rolls), 0.0),
    )
