"""The peers' task on OpenSpiel: a network values the board after each move, against `simple`.

The inputs are those of Ludogen's `board` features, and `simple` is Ludogen's own compiled one.
"""

from collections.abc import Callable, Iterator

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation

from ludogen.agents.arena.policy import pick
from ludogen.agents.players.entrant import resolve_player
from ludogen.games.core.jit import Array
from ludogen.games.ewn import Ewn
from ludogen.games.ewn.rules import GONE, HOME, STONES, pack

INPUTS, HIDDEN = 26, 20
Network = Callable[[Array], list[float]]
"""From float32[position, INPUTS] to a value for each position."""

_GAME = pyspiel.load_game("einstein_wurfelt_nicht")
_OBSERVATION = make_observation(_GAME)
_EWN = Ewn()
_SIMPLE = resolve_player("simple", _EWN).player(_EWN).policy
_WHITE, _SETUPS, _MOST_PLIES = 1, 720, 80
# An action is 12 * cell + 2 * way + whether it captures. These are Ludogen's numbers for the ways.
_DIRECTIONS = (0, 1, 2, 1, 0, 2)
_ALL_GONE = pack([GONE] * STONES)


def _seen_by(player: int, cell: int) -> int:
    return cell if player == _WHITE else HOME - cell


def _readers() -> tuple[Array, Array]:
    """For each player, the matrices that turn an observation into inputs, and into two words."""
    inputs, words = np.zeros((2, 300, INPUTS), np.float32), np.zeros((2, 300, 2))
    for entry, (stone, owner, column, row) in enumerate(np.ndindex(STONES, 2, 5, 5)):
        cell = 5 * row + column
        for player in range(2):
            sign = 1 if owner == player else -1
            inputs[player, entry, _seen_by(player, cell)] = sign * (stone + 5) / 10
            words[player, entry, int(owner != player)] = _seen_by(owner, cell) - GONE << 8 * stone
    return inputs, words


_INPUTS_OF, _WORDS_OF = _readers()


def score(network: Network, games: int, seed: int, at_once: bool = True) -> float:
    """Its share of wins. A seed fixes the luck, and each deal is played from both seats.

    `at_once` steps all the games together, so that the network sees batches.
    """
    random, playing, wins = np.random.default_rng(seed), [], []
    for _ in range(games // 2):
        luck = (
            random.integers(_SETUPS, size=2).tolist(),
            random.integers(6, size=_MOST_PLIES).tolist(),
        )
        key = int(random.integers(1 << 62))
        playing += [_play(player, *luck, key, wins) for player in range(2)]
    for part in [playing] if at_once else [[single] for single in playing]:
        _step_together(part, network)
    return sum(wins) / len(wins)


def _step_together(games: list[Iterator], network: Network) -> None:
    answers: list = [None] * len(games)
    while True:
        asked = [(game, game.send(answer)) for game, answer in zip(games, answers, strict=True)]
        asked = [(game, boards) for game, boards in asked if boards is not None]
        if not asked:
            return
        values = iter(network(np.concatenate([boards for _, boards in asked])))
        games = [game for game, _ in asked]
        answers = [[next(values) for _ in range(len(boards))] for _, boards in asked]


def _play(player: int, setups: list[int], dice: list[int], key: int, wins: list[bool]) -> Iterator:
    """One game. It yields the boards that the network must value, and at last `None`."""
    state, seen = _GAME.new_initial_state(), np.empty((6, 300), np.float32)
    for setup in setups:
        state.apply_action(setup)
    for ply, die in enumerate(dice):
        state.apply_action(die)
        mover, actions = state.current_player(), state.legal_actions()
        if len(actions) == 1:
            state.apply_action(actions[0])
        elif mover != player:
            state.apply_action(_simple_action(state, mover, actions, key >> ply % 32))
        else:
            children = [state.child(action) for action in actions]
            state = next((child for child in children if child.is_terminal()), None)
            if state is None:
                for index, child in enumerate(children):
                    _OBSERVATION.set_from(child, player)
                    seen[index] = _OBSERVATION.tensor
                values = yield seen[: len(children)] @ _INPUTS_OF[player]
                state = children[values.index(max(values))]
        if state.is_terminal():
            break
    wins.append(state.player_return(player) > 0)
    yield None


def _simple_action(state: pyspiel.State, mover: int, actions: list[int], key: int) -> int:
    _OBSERVATION.set_from(state, mover)
    own, enemy = (
        int(word) + _ALL_GONE for word in (_OBSERVATION.tensor @ _WORDS_OF[mover]).tolist()
    )
    cells = own.to_bytes(STONES, "little")
    moves = [
        8 * cells.index(_seen_by(mover, action // 12)) + _DIRECTIONS[action % 12 // 2]
        for action in actions
    ]
    move = pick(_SIMPLE, _EWN.rules, np.array([own, enemy, 0]), np.array(moves), key)
    return actions[moves.index(move)]
