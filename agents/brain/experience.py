"""What finished games teach a brain.

A game's boards are the positions after each seat's move, before chance acts. Each rises by one if
the first seat won, and falls by one if the second did. A draw moves each by one against its maker.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ludogen.agents.arena import batch as batches
from ludogen.agents.arena.batch import GAME_HASH, LUCK, SEAT, Batch
from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.schedule import Schedule
from ludogen.agents.brain.layers import Layer, board_key, joined, summed
from ludogen.games import CHANCE, Array, Game, InputError, draw, kernel, play, state_hash
from ludogen.games.core.arrays import copy_row
from ludogen.games.records.record import Record


@dataclass(frozen=True)
class Experience:
    """What some finished games teach a brain: a change for each board, and their results."""

    changes: Layer
    results: Array  # [3]: the first seat's wins, the draws, and the second seat's wins
    game_hashes: Array  # [game]: equal for games that went the same way

    @classmethod
    def of_batch(cls, game: Game, schedule: Schedule, log: Log, outcomes: Outcomes) -> Self:
        """Replay a batch from its log, which costs little beside choosing its moves."""
        batch = batches.empty_batch(game, len(log.starts))
        batch.states[:], batch.counters[:, LUCK] = log.starts, schedule.luck
        batches.begin(game.rules, batch)
        games, moves, _ = log.moves()
        keys, makers = np.empty((2, len(moves)), np.int64)
        _replay(game.rules, batch, games, moves, np.empty(game.state_size, np.int64), keys, makers)
        game_hashes = batch.counters[:, GAME_HASH].copy()
        return cls._of_boards(keys, makers, games, outcomes.places, game_hashes)

    @classmethod
    def of_record(cls, record: Record) -> Self:
        """Return what one recorded game teaches. It must have a result."""
        assert record.places is not None
        rules, position, made = record.start.game.rules, record.start.copy(), []
        game_hash = state_hash(rules, position.state)
        for move in record.moves:
            seat = position.turn
            position.play(move)
            if seat != CHANCE:
                made.append((board_key(rules, position.state), seat, 0))
                game_hash = draw(game_hash, move)
        keys, makers, games = np.array(made, np.int64).reshape(-1, 3).T
        return cls._of_boards(keys, makers, games, np.array([record.places]), np.array([game_hash]))

    @classmethod
    def total(cls, parts: Sequence["Experience"]) -> Self:
        """Add up the experience of several batches."""
        changes = summed(joined(part.changes for part in parts))
        results = np.sum([np.zeros(3, np.int64), *(part.results for part in parts)], axis=0)
        game_hashes = np.concatenate([np.zeros(0, np.int64), *(part.game_hashes for part in parts)])
        return cls(changes, results, game_hashes)

    @classmethod
    def _of_boards(
        cls, keys: Array, makers: Array, games: Array, places: Array, game_hashes: Array
    ) -> Self:
        """Take, for each board, its key, the seat that moved to it, and its game's index."""
        lead = places[:, 1] - places[:, 0]
        steps = np.where(lead[games], lead[games], 2 * makers - 1).astype(np.int32)
        return cls(summed(Layer(keys, steps)), np.bincount(1 - lead, minlength=3), game_hashes)


def check_suits_brain(game: Game) -> None:
    """Raise `InputError` unless the game has two seats, no hidden information and no payoffs."""
    if game.has_payoffs:
        raise InputError(
            f"A brain remembers wins and losses, and {game.spec} is played for payoffs. "
            "Go without a brain."
        )
    if game.seats != 2 or game.has_secrets:
        reason = "has hidden information" if game.has_secrets else f"has {game.seats} seats"
        raise InputError(
            f"A brain needs a game for two in which all is seen, and {game.spec} {reason}. "
            "Choose another game, or go without a brain."
        )


@kernel
def _replay(
    rules: Any, batch: Batch, games: Array, moves: Array, board: Array, keys: Array, makers: Array
) -> None:
    for index, game in enumerate(games):
        state, counters, move = batch.states[game], batch.counters[game], moves[index]
        copy_row(state, board)
        play(rules, board, move)
        keys[index], makers[index] = board_key(rules, board), counters[SEAT]
        batches.step(rules, state, batch.histories[game], batch.moves[game], counters, move)
