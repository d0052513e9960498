"""OpenSpiel's games, played through Ludogen's interface."""

import random

import numpy as np
import pyspiel
import pytest
from minimax import turns_of
from tiny_runs import TINY, local_digest

from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.cluster import api
from ludogen.games import CHANCE, InputError, Position, check_game, load_game
from ludogen.games.authoring import plugins
from ludogen.games.registry import identity_of, restore_game
from ludogen.games.rng import Stream

Type = pyspiel.GameType
ALL = sorted(pyspiel.registered_games(), key=lambda declared: declared.short_name)
SMALL = "openspiel:breakthrough,rows=6,columns=6"


def must_be_playable(declared):
    return declared.short_name in ("kuhn_poker", "leduc_poker", "universal_poker") or (
        declared.dynamics == Type.Dynamics.SEQUENTIAL
        and declared.information == Type.Information.PERFECT_INFORMATION
        and declared.utility == Type.Utility.ZERO_SUM
        and declared.provides_observation_tensor
        and declared.default_loadable
    )


@pytest.fixture(scope="module")
def listed():
    return {entry["name"] for entry in api.catalogue()["openspiel"]}


@pytest.mark.parametrize("declared", ALL, ids=lambda declared: declared.short_name)
def test_each_conforms_or_is_refused_with_the_reason(declared, listed):
    spec = f"openspiel:{declared.short_name}"
    if spec in listed or must_be_playable(declared):
        assert check_game(load_game(spec), games=1) == []
        assert spec in listed
    else:
        with pytest.raises(InputError, match=rf"{spec}: (it|its|OpenSpiel) \w+ .+\.$"):
            load_game(spec)


def test_a_game_goes_as_in_openspiel():
    game, choose = load_game(SMALL), random.Random(0)
    theirs = pyspiel.load_game("breakthrough(rows=6,columns=6)").new_initial_state()
    ours, names = Position.start(game), game.fact_names()
    while not theirs.is_terminal():
        assert (ours.turn, ours.legal()) == (theirs.current_player(), theirs.legal_actions())
        facts = api.inputs(game.format_position(ours.state, None), 1, game=game).facts
        cells = np.flatnonzero(theirs.observation_tensor(1))
        expected = [f"seat {ours.turn} is to move", *(f"tensor[{cell}] > 0" for cell in cells)]
        assert [names[fact].removeprefix("for seat 1: ") for fact in facts] == expected
        move = choose.choice(ours.legal())
        ours.play(move)
        theirs.apply_action(move)
    assert list(ours.places()) == [int(result < 0) for result in theirs.returns()]


def test_a_seat_is_not_shown_the_other_hand():
    game = load_game("openspiel:kuhn_poker")
    views = [
        (game.format_position(Position.parse(game, text).state, 0), api.inputs(text, 0, game=game))
        for text in ("start 0 1", "start 0 2", "start 1 2")
    ]
    assert views[0] == views[1] != views[2]


@pytest.mark.parametrize(
    ("spec", "interests"),
    [("kuhn_poker", "opposed"), ("pig,players=5,winscore=6", "opposed"), ("catch", "shared")],
)
def test_returns_are_payoffs(spec, interests):
    game, choose = load_game(f"openspiel:{spec}"), random.Random(0)
    assert (game.has_payoffs, game.interests) == (True, interests)
    for key in range(10):
        ours = Position.start(game, key)
        while legal := ours.legal():
            ours.play(choose.choice(legal))
        theirs = pyspiel.load_game(game.short_name, game.arguments).new_initial_state()
        for action in filter(str.isdigit, ours.text().split()):
            theirs.apply_action(int(action))
        assert ours.payoffs() == theirs.returns()


def test_returns_that_only_say_who_won_are_places():
    assert not load_game(SMALL).has_payoffs
    assert load_game("openspiel:backgammon,scoring_type=full_scoring").has_payoffs


def test_an_option_that_equals_its_declared_default_is_passed_on():
    game = load_game("openspiel:hex,board_size=5,num_rows=11")
    assert len(Position.start(game).legal()) == 55
    assert restore_game(identity_of(game)) == game


def test_its_warnings_are_passed_on(caplog):
    game = load_game("openspiel:quoridor,board_size=3,wall_count=0")
    assert len(Position.start(game).legal()) == 3
    assert "known issues" in caplog.text


@pytest.mark.parametrize("recipe", TINY)
def test_every_recipe_evolves_it_to_one_digest(recipe):
    game = "openspiel:tic_tac_toe"
    assert local_digest(recipe, 1, game) == local_digest(recipe, 1, game)


def test_a_stored_game_is_found_by_its_spec():
    game = load_game(SMALL)
    assert restore_game(identity_of(game)) == game != load_game("openspiel:breakthrough")


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("openspiel:breaktrough", "Did you mean breakthrough"),
        ("openspiel:breakthrough,row=6", "Did you mean rows"),
        ("openspiel:breakthrough,rows=six", "rows"),
        ("openspiel:breakthrough,rows=1", "OpenSpiel refuses these options"),
        ("openspiel:pig,players=7", "7 seats"),
        (
            "openspiel:universal_poker,numPlayers=3",
            "OpenSpiel refuses these options: .*stack sizes",
        ),
    ],
)
def test_bad_specs(spec, cause):
    with pytest.raises(InputError, match=cause):
        load_game(spec)


def test_without_openspiel(monkeypatch):
    monkeypatch.setattr(plugins, "has_openspiel", lambda: False)
    monkeypatch.setattr(plugins, "_installed", {})
    assert api.catalogue()["openspiel"] == []
    with pytest.raises(InputError, match="pip install open_spiel"):
        load_game("openspiel:hex")


@pytest.mark.parametrize(("name", "text"), [("quoridor", "start"), ("yacht", "start 1234")])
def test_moves_that_the_tensor_leaves_out_have_facts_of_their_own(name, text):
    game = load_game(f"openspiel:{name}")
    moves = Position.parse(game, text).legal()
    assert len({api.inputs(f"{text} {move}", 0, game=game).facts for move in moves}) == len(moves)


@pytest.mark.parametrize("name", ["backgammon", "tic_tac_toe", "hex,board_size=7"])
def test_prefetched_positions_have_the_same_values_and_are_not_made_one_by_one(name, monkeypatch):
    game = load_game(f"openspiel:{name}")
    position, choose, positions = Position.start(game), random.Random(1), []
    while legal := position.legal():
        if position.turn != CHANCE:
            positions.append(Position(game, position.state))
        position.play(choose.choice(legal))
    architecture = SparseArchitecture(game)
    player = NetworkPlayer.of(architecture, [architecture.random_genome(128, Stream())], 1)
    asked, active = [], game.host.inputs.active
    monkeypatch.setattr(game.host.inputs, "active", lambda *at: asked.append(at) or active(*at))

    def values():
        rows = player.values(turns_of(positions), 0).tolist()
        return [row[: len(each.legal())] for row, each in zip(rows, positions, strict=True)]

    prefetched = values()
    # Only a position whose slot another has taken is asked about.
    few, moves = len(asked), sum(map(len, prefetched))
    monkeypatch.setattr(game.host, "prefetch_children", lambda *_: None)
    game.host.prefetched[:] = 0
    assert values() == prefetched
    assert 20 * few < moves < 2 * len(asked)
