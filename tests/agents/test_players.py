import random
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from ewn_model import START
from playing import first_players_score, match_of, tally_of, turn_in

from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.ewn_race import arrival_chances, race_leaf
from ludogen.agents.search.leaves import WIN, leaf_value
from ludogen.agents.search.rollouts import rollout_totals
from ludogen.games.core.errors import InputError
from ludogen.games.ewn import Ewn
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import key_for

GAME = Ewn()
FIRST_ROLL = START.replace("-", "1")


def choices(spec, text, tries=60):
    player, position = resolve_player(spec, GAME).player(GAME), Position.parse(GAME, text)
    moves = (player.choose(turn_in(position, key_for(index)))[0] for index in range(tries))
    return Counter(position.format_move(int(move)) for move in moves)


def test_random_plays_each_move_equally_often():
    counts = choices("random", FIRST_ROLL, 1500)
    assert list(counts.values()) == pytest.approx([500] * 3, abs=60)


def test_simple_scores_its_reference_against_random():
    score = first_players_score(tally_of(match_of("ewn", "simple", "random"), 50_000))
    assert score == pytest.approx(0.904, abs=0.005)


CAN_ARRIVE_OR_DEFEND = ".A.../f..../...a./...C./..... w 2"
CAN_TAKE_THE_LAST = "...../...../.aA../...../..... w 1"
ENEMY_THREE_AWAY = "f..../..a../..A../...../..... w 1"
CAN_DEFEND_OR_EAT = "f..../...../...a./..BA./....F w 1"
CAN_EAT_THE_TWO = "f..../...../...../..BA./....F w 1"
CAN_EAT_THE_SIX = "f..../...../...../..FA./....B w 1"
CAN_EAT_OR_ADVANCE = "f..../..A../...../...../...DC w 2"
HAS_TWO_STONES = "f..../...../..A../...../....C w 2"


@pytest.mark.parametrize(
    ("text", "options", "moves"),
    [
        (CAN_ARRIVE_OR_DEFEND, "", "b5-a5"),
        (CAN_ARRIVE_OR_DEFEND, "win=off", "d2-d3"),
        (CAN_TAKE_THE_LAST, "", "c3-b3"),
        (CAN_TAKE_THE_LAST, "win=off", "c3-b4"),
        (ENEMY_THREE_AWAY, "", "c3-b4"),
        (ENEMY_THREE_AWAY, "danger=3", "c3-c4"),
        (CAN_DEFEND_OR_EAT, "", "d2-d3"),
        (CAN_DEFEND_OR_EAT, "danger=1", "d2-c2"),
        (CAN_DEFEND_OR_EAT, "danger=off", "d2-c2"),
        (CAN_EAT_THE_TWO, "", "d2-c2"),
        (CAN_EAT_THE_TWO, "eat=off", "d2-c3"),
        (CAN_EAT_THE_TWO, "eat=3-5", "d2-c3"),
        (CAN_EAT_THE_TWO, "keep=3", "d2-c3"),
        (CAN_EAT_THE_SIX, "", "d2-c3"),
        (CAN_EAT_THE_SIX, "eat=6", "d2-c2"),
        (CAN_EAT_OR_ADVANCE, "", "e1-d1"),
        (CAN_EAT_OR_ADVANCE, "eat=off", "c4-b5"),
        (HAS_TWO_STONES, "", "c3-b4"),
        (HAS_TWO_STONES, "advance=off", "c3-b4 e1-d2"),
        (HAS_TWO_STONES, "diagonal=off", "c3-b4 c3-b3 c3-c4"),
    ],
)
def test_simple_follows_its_rules_in_order(text, options, moves):
    assert set(choices(f"simple:{options}", text)) == set(moves.split())


@cache
def turns_to_arrive(distances):
    """The chance of each number of turns. A stone that is gone has distance 0."""
    stones = [stone for stone, distance in enumerate(distances) if distance]
    chances = Counter()
    for face in range(6):
        movable = [s for s in stones if s <= face][-1:] + [s for s in stones if s >= face][:1]
        outcomes = [after_a_step(distances, stone) for stone in movable]
        best = min(outcomes, key=expected_turns) if len(set(movable)) > 1 else outcomes[0]
        for turns, chance in best.items():
            chances[turns + 1] += chance / 6
    return chances


def after_a_step(distances, stone):
    if distances[stone] == 1:
        return {0: Fraction(1)}
    return turns_to_arrive((*distances[:stone], distances[stone] - 1, *distances[stone + 1 :]))


def expected_turns(chances):
    return sum(turns * chance for turns, chance in chances.items())


def test_the_race_table_equals_an_exact_recursion():
    table, chooser = arrival_chances(), random.Random(1)
    vectors = [tuple(chooser.choices(range(5), k=6)) for _ in range(60)]
    for distances in [*vectors, (4, 4, 4, 4, 4, 4), (0, 0, 0, 0, 0, 1), (4, 0, 0, 0, 0, 4)]:
        row = table[sum(distance * 5**stone for stone, distance in enumerate(distances))].tolist()
        chances = {
            turns: Fraction(ways, int(table[0, 0])) for turns, ways in enumerate(row) if ways
        }
        assert chances == turns_to_arrive(distances)


@pytest.mark.parametrize(
    ("rows", "white", "black"),
    [
        ("...../.A.../...../...a./.....", (1, 0, 0, 0, 0, 0), (1, 0, 0, 0, 0, 0)),
        ("...../.A.../..a../...../.....", (1, 0, 0, 0, 0, 0), (2, 0, 0, 0, 0, 0)),
        ("c..../.A.../..e../...../...DF", (1, 0, 0, 4, 0, 4), (0, 0, 4, 0, 2, 0)),
    ],
)
def test_race_values_the_chance_of_arriving_before_the_side_that_rolls_next(rows, white, black):
    chance = sum(
        own_chance * other_chance
        for own, own_chance in turns_to_arrive(white).items()
        for other, other_chance in turns_to_arrive(black).items()
        if own < other
    )
    value = leaf_value(race_leaf(), GAME.rules, Position.parse(GAME, f"{rows} b -").state, 0)
    assert value / WIN == pytest.approx(float(2 * chance - 1), abs=1e-4)


def test_rollout_totals_add_up_over_ranges():
    turn = turn_in(Position.parse(GAME, FIRST_ROLL), 5)
    whole = rollout_totals(turn, RandomPolicy(), range(300))
    cuts = [range(1), range(1, 120), range(120, 120), range(120, 300)]
    assert whole.any()
    assert np.array_equal(whole, sum(rollout_totals(turn, RandomPolicy(), cut) for cut in cuts))


def test_rollouts_count_a_certain_win_and_a_certain_loss():
    position = Position.parse(GAME, "...../.A.../...../...../...a. w 1")
    totals = rollout_totals(turn_in(position), RandomPolicy(), range(25))[0]
    found = dict(zip(map(position.format_move, position.legal()), totals.tolist(), strict=False))
    assert found == {"b4-a5": 25, "b4-b5": -25, "b4-a4": -25}


def test_mc_beats_random():
    assert first_players_score(tally_of(match_of("ewn", "mc:rollouts=30", "random"), 150)) > 0.75


def test_a_player_is_known_by_its_name_and_identified_by_its_options():
    entrant = resolve_player(" Simple: KEEP=1, danger=2, name=Thrifty ", GAME)
    assert (entrant.spec, entrant.name) == ("simple:keep=1", "Thrifty")
    assert entrant == resolve_player("simple:keep=1", GAME)


@pytest.mark.parametrize(
    ("game", "spec", "cause"),
    [
        ("ewn", "simpel", "Did you mean simple"),
        ("ewn", "", "Choose from: random"),
        ("ewn", "simple:dangr=1", "Did you mean danger"),
        ("ewn", "simple:eat=5-2", "a range such as 2-5"),
        ("ewn", "simple:keep=7", "keep should be less than or equal to 6"),
        ("ewn", "race:depth=0", "depth should be greater"),
        ("ewn", "mc:rollouts=0", "rollouts should be greater"),
        ("ewn", "mc:policy=mc", "too slow for rollouts"),
        ("ewn", "mc:policy=[simple:keep=x]", "Player simple: keep"),
        ("ewn", "net", "path is required"),
        ("ewn", "no/such/champion.json", "Cannot read no/such/champion.json"),
        ("ewn", "random:name=a\x1b[2J]", "plain text"),
        ("checkers", "simple", "plays only ewn"),
        ("switch", "search", "keeps hidden"),
    ],
)
def test_a_bad_player_is_refused_with_its_cause(game, spec, cause):
    with pytest.raises(InputError, match=cause):
        resolve_player(spec, load_game(game))
