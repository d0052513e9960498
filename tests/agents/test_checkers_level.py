import random
from fractions import Fraction

import pytest

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.leaves import WIN, leaf_value
from ludogen.agents.tournaments.match import Match
from ludogen.games.checkers import Checkers
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position

GAME = Checkers()


def level(n):
    return resolve_player(f"level:n={n}", GAME).player(GAME)


def material(position, seat, n):
    _, white, black = position.text().split(":")
    sides = [side[1:].split(",") if side[1:] else [] for side in (black, white)]
    fewest = min(map(len, sides))
    king = 1 if n % 2 else 3 if fewest > 9 else 2 if fewest < 4 else 2.5
    worth = [sum(king if "K" in piece else 1 for piece in side) for side in sides]
    return worth[seat] - worth[1 - seat]


def minimax(position, move, seat, n, depth):
    position = position.copy()
    position.play(move)
    legal = position.legal()
    if not legal:
        places = position.places()
        return (places[1 - seat] - places[seat]) * (100 + depth)
    if depth == 1:
        return material(position, seat, n)
    best = max if position.turn == seat else min
    return best(minimax(position, reply, seat, n, depth - 1) for reply in legal)


@pytest.mark.parametrize(("n", "depth"), list(enumerate([1, 1, 2, 2, 3, 3, 4, 4], 1)))
def test_a_level_plays_a_best_move_of_plain_minimax(n, depth):
    rng, position, player = random.Random(n), Position.start(GAME), level(n)
    assert player.depth == depth
    while legal := position.legal():
        if rng.randrange(depth) == 0:
            values = {move: minimax(position, move, position.turn, n, depth) for move in legal}
            (chosen,) = player.choose(Turns.of(position, n, CpuEvaluator()))
            assert values[chosen] == max(values.values())
        position.play(rng.choice(legal))


@pytest.mark.parametrize(
    ("black", "white", "king"),
    [(10, 10, 3), (12, 9, 2.5), (9, 12, 2.5), (4, 4, 2.5), (3, 12, 2), (12, 3, 2)],
)
def test_what_a_king_is_worth(black, white, king):
    def value(n, fen):
        return leaf_value(level(n).leaf, GAME.rules, Position.parse(GAME, fen).state, 0)

    fen = f"W:W21-{20 + white}:BK1,2-{black}"
    man = value(1, "W:W21:B1,2")
    assert Fraction(value(1, fen), man) == black - white
    assert Fraction(value(2, fen), man) == black - 1 + king - white
    assert value(2, "W:W21:BK1-12") < WIN


def test_ties_are_broken_at_random():
    start = Position.start(GAME)
    chosen = {level(1).choose(Turns.of(start, key, CpuEvaluator()))[0] for key in range(100)}
    assert chosen == set(start.legal())


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [("level:n=4", "level:n=2"), ("level:n=5", "level:n=3"), ("level:n=8", "level:n=4")],
)
def test_deeper_levels_win(stronger, weaker):
    entrants = (resolve_player(stronger, GAME), resolve_player(weaker, GAME))
    wins, _, losses = Match(GAME, entrants, 0, 4).play(range(200), Context()).results[0]
    assert wins > 3 * losses


@pytest.mark.parametrize("n", [0, 9])
def test_there_are_eight_levels(n):
    with pytest.raises(InputError, match="Player level: n should be"):
        level(n)
