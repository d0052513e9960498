"""Whether a device's results are the CPU's."""

import numpy as np

from ludogen.agents.arena.outcomes import Log, Moves, Outcomes
from ludogen.games import Array


def by_game(moves: Moves) -> Array:
    """A row for each move. A device orders the moves of different games otherwise than the CPU."""
    table = np.column_stack([column for column in moves if column is not None])
    return table[np.argsort(moves.games, kind="stable")]


def games_agree(on_device: Outcomes, on_cpu: Outcomes, log: Log | None) -> bool:
    """`log` is the one that the CPU wrote to."""
    if not np.array_equal(on_device.summary(), on_cpu.summary()):
        return False
    if log is None:
        return True
    made = on_device.moves
    assert made is not None and made.notes is not None
    if len((noted := log.noted(made.notes.shape[1])).games):
        return np.array_equal(by_game(made), by_game(noted))
    # The log begins with the openings, which the device did not play.
    games, moves, _ = log.moves()
    played = slice(len(games) - len(made.games), None)
    return np.array_equal(
        by_game(made._replace(notes=None)), by_game(Moves(games[played], moves[played]))
    )
