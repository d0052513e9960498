"""A champion of OpenSpiel's backgammon, with no search, against Tesauro's pubeval.

pubeval comes from `gnubg-nn`, in the `peers` extra. Each two games have the same dice.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gnubg_nn

from ludogen.agents.arena.player import Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import resolve_player
from ludogen.cluster import api
from ludogen.games import Position
from ludogen.games.position import let_chance_act
from ludogen.games.registry import load_game
from ludogen.games.rng import dice, key_for

GAME = "openspiel:backgammon"
POINTS = BAR = 24
# Places in OpenSpiel's observation tensor.
OWN_BAR, DICE = 192, slice(198, 200)


def board_of(state: Any, mover: int) -> list[list[int]]:
    """Return the opponent's checkers and the mover's, each from its own ace point to its bar."""

    def side(seat: int) -> list[int]:
        points = [state.board(seat, point) for point in range(POINTS)]
        return [*(points if seat else points[::-1]), int(state.observation_tensor(seat)[OWN_BAR])]

    return [side(1 - mover), side(mover)]


def turns_from(state: Any, mover: int) -> Iterator[tuple[list[int], Any]]:
    """Yield the actions of each whole turn, with the state after it. A double takes two actions."""
    if state.is_terminal() or state.current_player() != mover:
        yield [], state
        return
    for action in state.legal_actions():
        for rest, after in turns_from(state.child(action), mover):
            yield [action, *rest], after


def pubeval_turn(state: Any) -> list[int]:
    mover = state.current_player()
    theirs, own = wanted = board_of(state, mover)
    steps = gnubg_nn.pub_best_move(wanted, *map(int, state.observation_tensor(mover)[DICE]))
    for start, end in zip(steps[::2], steps[1::2], strict=True):
        own[start] -= 1
        if end >= 0:
            own[end] += 1
            theirs[BAR] += theirs[POINTS - 1 - end]
            theirs[POINTS - 1 - end] = 0
    return next(
        turn for turn, after in turns_from(state, mover) if board_of(after, mover) == wanted
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, default=Path("runs/backgammon"), help="Made if absent.")
    parser.add_argument("--minutes", type=float, default=15)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--games", type=int, default=2000)
    given = parser.parse_args()
    if not given.run.exists():
        run = api.evolve(game=GAME, out=given.run, minutes=given.minutes, seed=given.seed)
        print(*run.conclusions, sep="\n")
    game: Any = load_game(GAME)
    champion, wins = resolve_player(f"net:path={given.run},depth=1", game).player(game), 0
    for number in range(given.games):
        position, roll, seat = (
            Position.start(game),
            dice(key_for("pubeval", number // 2)),
            number % 2,
        )
        let_chance_act(position, roll)
        while position.legal():
            if position.turn == seat:
                moves = champion.choose(Turns.of(position, number, CpuEvaluator())).tolist()
            else:
                moves = pubeval_turn(game.host.positions.of(position.state))
            for move in moves:
                position.play(move)
            let_chance_act(position, roll)
        wins += position.places()[seat] == 0
    share = wins / given.games
    error = 196 * math.sqrt(share * (1 - share) / given.games)
    print(f"The champion won {share:.1%} ± {error:.1f} of {given.games:,} games against pubeval.")


if __name__ == "__main__":
    main()
