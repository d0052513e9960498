"""What someone needs to port a network: the names of its inputs, and positions to test against."""

from functools import lru_cache
from typing import Any

import numpy as np

from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.games import CHANCE, FULL_SCALE, Array, Game, Position
from ludogen.games.display.board import display_of
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.rng import dice, key_for

_GAMES, _POSITIONS_A_GAME, _LONGEST = 4, 6, 120


def input_names(architecture: SparseArchitecture) -> list[str]:
    """Return what each of the facts that a model takes says, in the order of their numbers."""
    game = architecture.game
    if names := game.fact_names():
        return names
    display, start = display_of(game).for_fact_set(architecture.facts), Position.start(game)
    named = {fact: name for group in display.fact_names().values() for fact, name in group.items()}
    for kind, facts in display.fact_maps(start, 0).items():
        cells = display.board(start, 0)["cells"]
        named |= {fact: f"{kind} at {cell['id']}" for fact, cell in zip(facts, cells, strict=True)}
    return [named.get(fact, f"fact {fact}") for fact in range(architecture.own_inputs)]


def known_values(architecture: SparseArchitecture, genome: Array) -> list[dict[str, Any]]:
    """Return positions from seeded random games, each with its facts and the network's value."""
    about, states = _positions(architecture.game)
    seats = np.array([position["seat"] for position in about], np.int64)
    facts = architecture.own_features(states, seats).tolist()
    inputs = architecture.features(states, seats)
    values = architecture.compile([genome]).evaluate(np.zeros_like(seats), inputs)[:, 0].tolist()
    return [
        position | {"facts": true[:count], "value": value / FULL_SCALE}
        for position, (count, *true), value in zip(about, facts, values, strict=True)
    ]


@lru_cache(maxsize=4)
def _positions(game: Game) -> tuple[list[dict[str, Any]], Array]:
    """Return descriptions and states of positions right after a seat's move."""
    about, states = [], []
    for number in range(_GAMES):
        key = key_for("positions to test", number)
        position, roll = Position.start(game, key), dice(key)
        start, moves, reached = position.text(), list[str](), []
        while (legal := position.legal()) and len(moves) < _LONGEST:
            seat, move = position.turn, legal[roll(len(legal))]
            moves.append(position.format_move(move))
            position.play(move)
            if seat != CHANCE and position.legal():
                reached.append((position.state.copy(), seat, len(moves)))
        for state, seat, length in reached[:: 1 + len(reached) // _POSITIONS_A_GAME]:
            # A foreign game's notation is its moves already.
            path = (
                {} if isinstance(game, ForeignGame) else {"start": start, "moves": moves[:length]}
            )
            texts = game.format_position(state, None), game.draw_board(state, seat)
            about.append({"position": texts[0], **path, "board": texts[1], "seat": seat})
            states.append(state)
    return about, np.array(states, np.int64).reshape(-1, game.state_size)
