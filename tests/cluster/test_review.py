"""Reviewing a recorded game."""

import json
from dataclasses import asdict

import pytest
from in_process import answer, printed, refusal
from local_runs import EXAMPLES

from ludogen.agents.arena.outcomes import PARTS_PER_POINT
from ludogen.cluster import api
from ludogen.games import Position, load_game

HERE = ("--workers", 0)


def recorded(folder, game, *players, games=2, name="games.jsonl"):
    api.match(players, game=game, games=games, record=folder / name, workers=0)
    return folder / name


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("games"), "ewn", "champion", "random", games=6)


def test_replay_gives_the_position_before_each_move(games):
    for played in api.replay(games):
        assert len(played.positions) == len(played.moves) + 1
        for before, move, after in zip(
            played.positions, played.moves, played.positions[1:], strict=False
        ):
            position = Position.parse(load_game("ewn"), before)
            position.play(position.parse_move(move.strip("()")))
            assert position.text() == after


def test_each_move_is_valued_as_analyse_values_it(games):
    found, played = api.review(games, number=2, workers=0), list(api.replay(games))[1]
    assert [one.move for one in found.moves] == list(played.moves[1::2])
    assert [f"({one.outcome})" for one in found.rolls] == list(played.moves[::2])
    for one in found.moves:
        ranked = api.analyse("champion", one.position, workers=0).moves
        values = {other.move: other.value for other in ranked}
        assert (one.value, one.best_value) == (values[one.move], ranked[0].value)
        assert one.loss == values[one.best] - one.value
        assert one.blunder == (one.loss >= 0.2)


def test_a_rolls_luck_is_its_best_value_less_the_mean_of_all(games):
    found, played = api.review(games, workers=0), next(api.replay(games))
    for move, roll, text in zip(found.moves, found.rolls, played.positions[::2], strict=False):
        before, bests = Position.parse(load_game("ewn"), text), []
        for outcome in before.legal():
            after = before.copy()
            after.play(outcome)
            bests.append(api.analyse("champion", after.text(), workers=0).moves[0].value)
        luck = move.best_value - sum(bests) / len(bests)
        assert move.luck == roll.luck[move.seat] == pytest.approx(luck, abs=2 / PARTS_PER_POINT)
        assert sum(roll.luck) == 0
    assert max(abs(move.luck) for move in found.moves) > 0.05


def test_only_the_careless_player_blunders_and_the_command_marks_it(games):
    reviews = [api.review(games, number=number, workers=0) for number in range(1, 7)]
    everyone = [player for review in reviews for player in review.players]
    assert {one.loss for one in everyone if one.name == "champion"} == {0}
    worst = max(range(6), key=lambda at: sum(one.blunders for one in reviews[at].players))
    words, blunders = ("review", games, "--number", worst + 1, *HERE), reviews[worst].moves
    assert answer(*words) == json.loads(json.dumps(asdict(reviews[worst])))
    marked = [line.split()[0] for line in printed(*words).splitlines()[:-1] if "??" in line]
    assert marked == [str(one.ply) for one in blunders if one.blunder] != []
    assert not any(one["blunder"] for one in answer(*words, "--blunder", 2)["moves"])


def test_a_rollout_policy_plays_each_move_out(games):
    assert api.review(games, "simple", workers=0) == api.review(
        games, "mc:policy=simple", workers=0
    )


def test_a_missed_win_in_a_pdn_game(tmp_path):
    # Only 18-22 leaves White without a move.
    file = tmp_path / "game.pdn"
    file.write_text('[FEN "B:W29:B18,21,25"]\n1. 18-23 *\n')
    (move,) = api.review(file, "level:n=2", workers=0).moves
    assert (move.best, move.best_value, move.blunder, move.luck) == ("18-22", 1, True, None)
    assert "roll" not in printed("review", file, "level:n=2", *HERE)


def test_hidden_cards_stay_hidden_at_a_table_of_three(tmp_path):
    file = recorded(tmp_path, "switch:players=3", "random", "random", "random")
    found, played = api.review(file, "mc:rollouts=2", workers=0), next(api.replay(file))
    assert (len(found.moves), found.rolls) == (played.plies, ())
    assert tuple(one.place for one in found.players) == played.places
    assert found.moves[0].position != played.positions[0]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--number 7", "has 6 games"),
        ("--number 0", "number should be"),
        ("--blunder nan", "blunder should be"),
        (f"python:path={EXAMPLES}/greedy_player.py", "only chooses moves"),
        ("level", "plays only checkers"),
    ],
)
def test_bad_input_is_refused(games, flags, words):
    assert words in refusal("review", games, *flags.split(), *HERE)
