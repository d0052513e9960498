"""The plain search that the real ones must agree with, and positions to try them on."""

import random
from functools import cache

import numpy as np

from ludogen.agents.arena.batch import Batch, batch_of
from ludogen.agents.arena.player import Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position
from ludogen.games.registry import load_game

EXACT = 4 * WIN
MARGINS = (EXACT, 0, PARTS_PER_LEAF_UNIT, WIN // 20)


def move_values(position, depth, leaf):
    """Plain expectiminimax. `leaf(state, seat)` is asked for the seat that has just moved."""
    seat = position.turn

    def value(parent, move, depth):
        mover, child = parent.turn, parent.copy()
        child.play(move)
        depth -= mover != CHANCE
        legal = child.legal()
        if not legal:
            places = child.places()
            return (places[1 - seat] - places[seat]) * (WIN + 1 + depth)
        if depth == 0:
            return leaf(child.state, mover) * (1 if mover == seat else -1)
        values = [value(child, reply, depth) for reply in legal]
        if child.turn == CHANCE:
            return sum(values) // len(values)
        return max(values) if child.turn == seat else min(values)

    return [value(position, move, depth) for move in position.legal()]


def assert_agrees(found, expected, margin):
    for row, values in zip(found.tolist(), expected, strict=True):
        floor = max(values) - margin
        for value, exact in zip(row, values, strict=False):
            assert value == exact if exact >= floor else exact <= value < floor


def turns_of(positions):
    batch = Batch(
        *map(np.concatenate, zip(*(batch_of(position, 0) for position in positions), strict=True))
    )
    games = np.arange(len(positions))
    return Turns(positions[0].game, batch, games, np.zeros_like(games), CpuEvaluator())


def after(position, moves):
    for move in moves.split():
        position.play(position.parse_move(move))
    return position


@cache
def samples(spec):
    """From the middle of seeded random games, and from just before their ends."""
    game, found = load_game(spec), []
    for seed in range(3):
        position, chooser, line = Position.start(game, seed), random.Random(seed), []
        while legal := position.legal():
            if position.turn != CHANCE:
                line.append(position.copy())
            position.play(chooser.choice(legal))
        found += [line[len(line) // 2], *line[-3:]]
    return found
