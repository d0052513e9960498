"""Patterns of cells as a sparse network's inputs, and training on the images of positions."""

import json
from dataclasses import replace

import numpy as np
import pytest
from board_games import Bridges, Drop, Noughts
from playing import turn_in

from ludogen.agents.learning.replay_buffer import FACTS, examples_of
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.images import symmetry_images
from ludogen.agents.networks.sparse.patterns import Patterns, pattern_families, patterns_fit
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.search.alphabeta import batched_search
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games import InputError, Position, load_game
from ludogen.games.grid import CellFacts, Grid
from ludogen.games.registry import identity_of, spec_for
from ludogen.games.rng import Stream


def positions_of(game, count=40):
    """Return the states of some random games, and a seat for each."""
    luck, position, states = Stream("patterns"), Position.start(game), []
    while len(states) < count:
        legal = position.legal()
        position.play(legal[luck.integer(len(legal))])
        position = position if position.legal() else Position.start(game)
        states.append(position.state.copy())
    return np.array(states), luck.integers(2, count)


def listed(rows):
    return [facts[:count] for count, *facts in rows.tolist()]


def values(architecture, genome, positions):
    features = architecture.features(*positions)
    return architecture.compile([genome]).evaluate(np.zeros(len(features), int), features).tolist()


@pytest.mark.parametrize(
    ("game", "placements"),
    [
        (Drop, {"pairs": 29, "blocks": 6, "lines3": 14, "lines4": 3}),
        (Bridges, {"pairs": 33, "triangles": 18, "blocks": 9, "lines3": 20, "lines4": 9}),
        ("checkers", {"pairs": 49, "lines3": 36, "lines4": 25, "lines5": 16}),
        ("switch", {}),
    ],
)
def test_each_shape_is_laid_wherever_it_fits(game, placements):
    game = load_game(game)
    assert pattern_families(game, "basic") == tuple(placements)
    for family, count in placements.items():
        assert SparseArchitecture(game, patterns=(family,)).max_active == game.max_active + count


@pytest.mark.parametrize("kind", [Drop, Bridges])
def test_the_true_patterns_are_those_whose_names_fit_the_board(kind):
    game = load_game(kind)
    architecture = SparseArchitecture(game, patterns=pattern_families(game, "basic"))
    names = {
        at: name for group in architecture.pattern_names().values() for at, name in group.items()
    }
    assert [*names] == [*range(architecture.own_inputs, architecture.inputs)]
    states, seats = positions_of(game, 20)
    rows = listed(architecture.features(states, seats))
    own_rows = listed(architecture.own_features(states, seats))
    for state, seat, row, own in zip(states, seats, rows, own_rows, strict=True):
        cells = (f"r{y + 1}c{x + 1}" for y, x in game.grid.cells)
        board = dict(zip(cells, game.cell_contents(state, seat), strict=True))
        expected = []
        for fact, name in names.items():
            places, contents = name.removeprefix(f"for seat {seat}: ").split(" = ")
            if contents == ", ".join(board.get(cell, "?") or "empty" for cell in places.split()):
                expected.append(fact)
        assert row == own + expected
    assert architecture.mean_active > SparseArchitecture(game).mean_active + 5


def test_a_family_too_large_tells_only_sides_apart_and_then_serves_both_seats():
    def size(side, contents):
        cells = side * side
        kinds = [
            (str(content), content % 2, view) for content in range(contents) for view in (0, 1)
        ]
        facts = [
            CellFacts(range(at * cells, (at + 1) * cells), *kind) for at, kind in enumerate(kinds)
        ]
        return Patterns(
            ("blocks",), Grid.rectangle(side, side), tuple(facts), len(kinds) * cells
        ).size

    assert [size(4, 4), size(9, 4), size(13, 2)] == [2 * 9 * 608, 2 * 64 * 72, 144 * 72]
    with pytest.raises(InputError, match="do not fit"):
        size(19, 2)


def test_patterns_that_a_game_lacks_or_has_no_room_for_are_refused():
    game = load_game("checkers")
    with pytest.raises(InputError, match=r"no patterns named 'blocks'\. It has pairs, lines3"):
        SparseArchitecture(game, patterns=("blocks",))
    assert patterns_fit(game, "basic", ["lines3", "pairs"])
    every = pattern_families(game := load_game("ewn"), "basic")
    assert not patterns_fit(game, "basic", every)
    with pytest.raises(InputError, match="ewn has more with pairs and blocks"):
        SparseArchitecture(game, patterns=every)


def test_a_refitted_network_plays_as_before_and_keeps_the_weights_of_common_families():
    game = load_game(Drop)
    small = SparseArchitecture(game, second=32, patterns=("lines3",))
    large = replace(small, patterns=("lines4", "pairs", "lines3"))
    genome, positions = small.random_genome(128, Stream(1)), positions_of(game)
    grown = large.refitted(genome, small)
    assert values(large, grown, positions) == values(small, genome, positions)
    assert np.array_equal(small.refitted(grown, large), genome)
    state = np.stack([genome, -genome]).astype(np.float32)
    assert np.array_equal(large.refitted(state, small), [grown, -grown])
    assert len(replace(small, patterns=()).refitted(genome, small)) == game.sparse_inputs + 35


def test_training_sees_each_image_about_as_often_and_with_its_patterns():
    game = load_game(Drop)
    architecture = SparseArchitecture(game, patterns=("blocks",))
    sizes = [len(symmetry_images(game, "basic", which)) for which in ("none", "board", "all")]
    assert sizes == [1, 2, 4]
    states = np.array([Position.parse(game, f"start {at}").state for at in ("1 1 2", "4 4 3")])
    own = architecture.own_features(states[:1].repeat(200, axis=0), np.zeros(200, int))
    examples = examples_of(np.arange(400).reshape(200, 2), own)
    images = symmetry_images(game, "basic", "board")
    rows = architecture.for_training(examples, FACTS, images, 7)
    assert np.array_equal(rows[:, :FACTS], examples[:, :FACTS])
    seen = [*map(sorted, listed(rows[:, FACTS:]))]
    both = map(sorted, listed(architecture.features(states, np.zeros(2, int))))
    counts = [seen.count(facts) for facts in both]
    assert sum(counts) == 200 and min(counts) > 70
    examples[:, FACTS + 1] = game.sparse_inputs - 1  # A spare fact, which has no image.
    kept = architecture.for_training(examples, FACTS, images, 7)
    assert (kept[:, FACTS + 1 : examples.shape[1]] == examples[:, FACTS + 1 :]).all()


def test_images_that_change_no_fact_are_left_out():
    assert len(symmetry_images(load_game(Noughts), "basic", "all")) == 4
    crusher = load_game("crusher")
    assert [len(symmetry_images(crusher, facts, "all")) for facts in crusher.fact_sets] == [1, 12]


def test_stored_weights_follow_their_patterns_to_a_board_with_a_wall():
    before, after = (load_game(f"{spec_for(Noughts)}:wall={wall}") for wall in (-1, 0))
    old = SparseArchitecture(before, patterns=("blocks", "lines3"))
    genome = old.random_genome(32, Stream(2))
    stored = json.loads(Champion(old, genome).to_bytes())["network"]
    new = SparseArchitecture.described(stored, after)
    adopted = new.adopted(genome, identity_of(before, with_inputs=True))
    assert (new.patterns, len(adopted)) == (old.patterns, len(genome) - 4 + 2)

    def at(game):
        return Position.parse(game, "start 5 6 9 2").state[None], np.array([1])

    assert values(new, adopted, at(after)) == values(old, genome, at(before))
    for damage in ({"cells": 3}, {"own_inputs": 2}, {"shift": 5}):
        damaged = SparseArchitecture.described(stored | {"grid": stored["grid"] | damage}, after)
        with pytest.raises(InputError):
            damaged.adopted(genome, identity_of(before, with_inputs=True))


def test_a_search_reads_the_same_patterns_as_a_batch():
    game = load_game("ewn")
    architecture = SparseArchitecture(game, patterns=("pairs", "lines3"))
    player = NetworkPlayer.of(architecture, [architecture.random_genome(32, Stream(3))], 3)

    def judge(states, seats, owners):
        outputs = player.bank.evaluate(np.zeros_like(seats), architecture.features(states, seats))
        return outputs[:, 0] * np.int64(PARTS_PER_LEAF_UNIT)

    for key in range(5):
        (position := Position.start(game, key)).play(1 + key)
        turn, count = turn_in(position), len(position.legal())
        paused = batched_search(turn, 3, judge, 4 * WIN)[0, :count].tolist()
        assert player.values(turn, 4 * WIN)[0, :count].tolist() == paused
        assert len(set(paused)) > 1


def test_a_device_values_patterns(opencl):
    game = load_game("ewn")
    architecture = SparseArchitecture(game, patterns=("blocks",))
    genome, positions = architecture.random_genome(32, Stream(4)), positions_of(game)
    player, features = (
        NetworkPlayer.of(architecture, [genome], 1),
        architecture.features(*positions),
    )
    on_device = opencl.evaluate(player.bank, np.zeros(len(features), int), features)
    assert on_device.tolist() == values(architecture, genome, positions)
