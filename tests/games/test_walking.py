"""A `Walk` does in bulk what a `Position` does a move at a time."""

import random

import pytest

from ludogen.games import CHANCE, Position, load_game
from ludogen.games.position import let_chance_act
from ludogen.games.records import walking
from ludogen.games.records.walking import Walk, with_chance
from ludogen.games.rng import dice


def play_by_hand(start, luck):
    """Return a random game's end, its moves, the seats' alone, and the steps that are named."""
    position, chooser, roll = start.copy(), random.Random(luck), dice(luck)
    moves, chosen, steps = [], [], []
    while legal := position.legal():
        is_roll = position.turn == CHANCE
        move = legal[roll(len(legal))] if is_roll else chooser.choice(legal)
        if not is_roll or len(set(legal)) > 1:
            steps.append((position.state.tolist(), move, is_roll, position.format_move(move)))
        if not is_roll:
            chosen.append(move)
        moves.append(move)
        position.play(move)
    return position, moves, chosen, steps


@pytest.mark.parametrize("spec", ["ewn", "checkers", "switch:players=3,rules=house"])
@pytest.mark.parametrize("luck", range(4))
def test_a_walk_agrees_with_a_position(spec, luck, monkeypatch):
    monkeypatch.setattr(walking, "_STEPS_A_CALL", 7)
    start = Position.start(load_game(spec), luck)
    end, moves, chosen, steps = play_by_hand(start, luck)
    assert with_chance(start, chosen, luck) == moves

    forward, reading = Walk.of(start), Walk.of(start)
    walked = [(state.tolist(), *rest) for state, *rest in forward.steps(moves)]
    assert walked == [step[:3] for step in steps]
    assert list(reading.play_named(step[3] for step in steps)) == moves
    for walk in (forward, reading):
        assert (walk.text(), walk.history.tolist()) == (end.text(), end.history.tolist())


def test_a_game_may_have_more_rolls_than_were_expected():
    start = Position.start(load_game("ewn"))
    assert with_chance(start, [], 5) == let_chance_act(start.copy(), dice(5))
