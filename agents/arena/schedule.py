"""Which games to play: who sits where, the keys of their luck, and how they open."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ludogen.agents.arena.batch import COUNT, LENGTH, LUCK, PLIES, Batch, finish_step
from ludogen.agents.arena.score_rules import ScoreRules
from ludogen.agents.arena.stakes import is_shared
from ludogen.games import Array, Game, below, draw, is_over, kernel, play
from ludogen.games.core.arrays import copy_row
from ludogen.games.foreign.rules import is_machine_code
from ludogen.games.history import history_size, push
from ludogen.games.rng import draw_many, key_for

_MOST_GAMES = 8192
# A game that is not compiled keeps only some thousands of positions at hand.
_MOST_SLOW_GAMES = 64
_MOST_BYTES = 64 << 20
# A compiled class has long states, and a batch of them plays fastest while it fits in the cache.
_MOST_CLASS_BYTES = 6 << 20


@dataclass(frozen=True)
class Opening:
    """A state, and legal moves to be made from it before the players take over."""

    state: tuple[int, ...]
    moves: tuple[int, ...] = ()


@dataclass(frozen=True)
class BookPart(Sequence[Opening]):
    """Stands for a whole book of openings, of which it holds only those for some deals."""

    length: int
    kept: Mapping[int, Opening]

    @classmethod
    def of(cls, book: Sequence[Opening], deals: range) -> Self:
        """Return the part of a book that these deals need."""
        return cls(len(book), {deal % len(book): book[deal % len(book)] for deal in deals})

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.kept[index]


class Keys(NamedTuple):
    """The random keys of a series of games.

    Luck has a key apart from the players' choices, so that paired games meet the same dice.
    """

    luck: int
    choice: int

    @classmethod
    def of(cls, key: int) -> Self:
        """Derive both keys from one."""
        return cls(key_for(key, "luck"), key_for(key, "choice"))


@dataclass(frozen=True)
class Schedule:
    """The games to play. Each one's result depends on its own entries alone."""

    seating: Array  # [game, seat]: indices into the players
    members: Array  # [game, seat]: which of that player's networks
    luck: Array  # [game]: keys of the deal, the dice and a random opening
    choice: Array  # [game]: keys of the players' own random choices
    opening_plies: int = 0  # random moves before the players take over, if there are no openings
    openings: Sequence[Opening] = ()  # one for each game, or none
    draw_after: int = 0  # a game is drawn once no seat has led for so many plies; 0 for never
    is_measured: bool = False  # whether to measure the players' time and nodes
    score_rules: ScoreRules | None = None  # for adjudicating by the engines' scores

    @classmethod
    def of(
        cls,
        keys: Keys,
        deals: Array,
        games: Array,
        seating: Array,
        members: Array | None = None,
        opening_plies: int = 0,
        book: Sequence[Opening] = (),
    ) -> Self:
        """Schedule one game for each row of `seating`.

        A game's number in `deals` fixes its luck and its opening, and its number in `games` fixes
        the players' random choices. The openings of a `book` are used in turn.
        """
        members = np.zeros_like(seating) if members is None else members
        openings = [book[deal % len(book)] for deal in deals] if book else []
        luck, choice = draw_many(keys.luck, deals), draw_many(keys.choice, games)
        return cls(seating, members, luck, choice, opening_plies, openings)


def batch_size(game: Game) -> int:
    """Return how many games to play at once: enough for wide batches, within a bound on memory."""
    row_bytes = 8 * (game.state_size + game.max_moves + history_size(game))
    if is_machine_code(game.rules):
        return max(1, _MOST_CLASS_BYTES // row_bytes)
    most = _MOST_GAMES if game.slowness == 1 else _MOST_SLOW_GAMES
    return max(1, min(most, _MOST_BYTES // row_bytes))


def book_moves(openings: Sequence[Opening]) -> Iterator[tuple[Array, Array]]:
    """Yield, for each ply, the games whose opening lasts that long, and their moves."""
    games = list(range(len(openings)))
    ply = 0
    while games := [game for game in games if ply < len(openings[game].moves)]:
        yield np.array(games), np.array([openings[game].moves[ply] for game in games], np.int64)
        ply += 1


def play_random_moves(game: Game, batch: Batch, plies: int) -> Iterator[tuple[Array, Array]]:
    """Open each game with random moves, drawn from its luck. Return them as `book_moves` does."""
    before, spare = np.empty(game.state_size, np.int64), np.empty(game.max_moves, np.int64)
    chosen = np.empty((plies, len(batch.states)), np.int64)
    if plies:
        _open_at_random(game.rules, batch, before, spare, chosen)
    made = batch.counters[:, PLIES].copy()
    lasting = (np.flatnonzero(made > ply) for ply in range(made.max(initial=0)))
    return ((games, chosen[ply, games]) for ply, games in enumerate(lasting))


@kernel
def _open_at_random(rules: Any, batch: Batch, before: Array, spare: Array, chosen: Array) -> None:
    """Make and note the moves `chosen[ply, game]`, passing over any that would end a game."""
    for game, counters in enumerate(batch.counters):
        state, history, moves = batch.states[game], batch.histories[game], batch.moves[game]
        passed = 0
        while counters[PLIES] < len(chosen) and passed < counters[COUNT]:
            first = below(draw(counters[LUCK], -2), counters[PLIES], counters[COUNT])
            move = moves[(first + passed) % counters[COUNT]]
            copy_row(state, before)
            play(rules, state, move)
            length = push(rules, state, history, counters[LENGTH])
            if is_over(rules, state, history[:length], spare):
                copy_row(before, state)
                passed += 1
            else:
                chosen[counters[PLIES], game], passed = move, 0
                finish_step(rules, state, history, moves, counters, move)


def default_opening_plies(game: Game) -> int:
    """Return how many random moves open a game.

    Without chance, two fixed players would otherwise repeat one game. Where all share one payoff,
    random moves would only spoil it, and one game tells all about a fixed player.
    """
    return 0 if game.has_chance or is_shared(game) else game.opening_plies
