from enum import IntEnum
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import pytest

from ludogen import games
from ludogen.agents.arena.play import OpenGames
from ludogen.agents.arena.player import PolicyPlayer
from ludogen.agents.arena.policy import RandomPolicy
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.games import CHANCE, Game, InputError, below, check_game, draw, interface, load_game
from ludogen.games.authoring import conformance

EXAMPLE = Path(__file__).parents[2] / "examples" / "connect_four.py"
VARIANTS = [
    "ewn",
    "ewn:variant=black-hole",
    "ewn:variant=backward-capture",
    "checkers",
    "crusher",
    "crusher:size=2",
    "crusher:size=6",
    "crusher:rules=classic",
    "switch:players=2",
    "switch:players=4",
    "switch:rules=house",
]


@pytest.mark.parametrize("spec", VARIANTS)
def test_built_in_games_conform(spec):
    assert check_game(load_game(spec), games=6) == []


# Each fault, with words that its report must contain.
REPORTS = {
    "state_overrun": "play writes outside its array: state_size is 4",
    "moves_overrun": "list_moves writes outside its array: max_moves is 3",
    "moves_miscounted": "list_moves returns a count of 4, but max_moves is 3",
    "features_overrun": "write_features writes outside its array: feature set 'raw' has 2",
    "active_overrun": "list_active writes outside its array: max_active is 1",
    "stray_read": "estimate gives different results for the same arguments",
    "random_play": "play gives different results for the same arguments",
    "query_writes": "state_hash changes the state",
    "history_writes": "list_moves changes the history",
    "no_such_seat": "turn is 2",
    "move_twice": "lists a seat's move twice",
    "over_early": "is_over disagrees with list_moves",
    "endless": "is not over after",
    "endless_chance": "chance has over 3 turns in a row",
    "hidden_chance": "Set has_chance to True",
    "places_from_one": "Each should be the number of seats that came ahead",
    "constant_hash": "state_hash hardly varies",
    "blind_hash": "state_hash is the same as for",
    "long_memory": "further back in the history than lookback, which is 2",
    "big_feature": "input 1 of feature set 'raw' is 10001",
    "blind_inputs": "Let list_active (",
    "big_estimate": "estimate is -10001",
    "big_fact": "list_active gives 4, but sparse_inputs is 4",
    "big_rich_fact": "list_facts gives 5, but the size of fact set 'rich' is 5",
    "other_basic_facts": "list_facts differs from list_active for the set 'basic'",
    "peeking_rich_fact": "the mover finds a change in the features or list_active.",
    "no_quiet_move": "list_captures gives [] of the moves [0, 1, 2]",
    "listed_twice": "list_captures gives [0, 0] of the moves [0, 1, 2]",
    "big_slot": "move_slot gives 3, but move_slots is 3",
    "shared_slot": "Give each its own slot",
    "alike_moves": "format_move names two moves alike",
    "spaced_move": "Give one word",
    "any_move": "parse_move accepts ''",
    "lossy_text": "format_position and parse_position do not bring back",
    "any_position": "parse_position accepts 'no such thing?'",
    "parser_crash": "parse_position should raise InputError for",
    "hidden_secrets": "Should has_secrets be set?",
    "peeking_feature": "the mover finds a change in the features or list_active.",
    "peeking_after_move": "the mover finds a change in the features or list_active after",
    "redeal_own": "the mover finds a change in format_position",
    "redeal_remembers": "redeal depends on more than the key",
    "unequal_shares": 'but interests is "shared"',
    "lopsided_range": "the two ends of payoff_range must add up to that",
    "endless_payoff": "Give finite numbers",
    "no_room": "max_moves is 0. It should be an integer from 1",
}
F = IntEnum("F", ["none", *REPORTS])
TOTAL, PHASE, CARDS, TARGET = 0, 1, 2, 20


class RaceRules(NamedTuple):
    """A die and the seats in turn add to a total. At 20, the higher secret card wins."""

    fault: int


@games.setup.register(RaceRules)
def _setup(rules, state, key):
    for seat in range(2):
        state[CARDS + seat] = below(key, seat, 4)


@games.turn.register(RaceRules)
def _turn(rules, state):
    if state[PHASE] % 2 == 0 or rules.fault == F.endless_chance:
        return CHANCE
    return state[PHASE] // 2 + (rules.fault == F.no_such_seat)


@games.is_over.register(RaceRules)
def _is_over(rules, state, history, moves):
    return state[TOTAL] >= TARGET - 5 * (rules.fault == F.over_early)


@games.list_moves.register(RaceRules)
def _list_moves(rules, state, history, moves):
    if state[TOTAL] >= TARGET:
        return 0
    if rules.fault == F.history_writes:
        history[0] = 1
    for move in range(3 + (rules.fault == F.moves_overrun)):
        moves[move] = min(move, 1) if rules.fault == F.move_twice else move
    if rules.fault == F.long_memory and len(history) > 2:
        return 2
    if rules.fault == F.blind_hash:
        return 2 + state[TOTAL] % 2
    return 3 + (rules.fault == F.moves_miscounted)


@games.play.register(RaceRules)
def _play(rules, state, move):
    if rules.fault != F.endless:
        state[TOTAL] += np.random.randint(3) if rules.fault == F.random_play else move
    state[PHASE] = (state[PHASE] + 1) % 4
    if rules.fault == F.state_overrun:
        state[4] = 0


@games.place.register(RaceRules)
def _place(rules, state, history, seat):
    return (state[CARDS + 1 - seat] > state[CARDS + seat]) + (rules.fault == F.places_from_one)


@interface.payoff.register(RaceRules)
def _payoff(rules, state, history, seat):
    if rules.fault == F.endless_payoff:
        return np.nan
    return float(state[CARDS + seat] - state[CARDS + 1 - seat])


@games.state_hash.register(RaceRules)
def _state_hash(rules, state):
    state[TOTAL] += rules.fault == F.query_writes
    if rules.fault in (F.constant_hash.value, F.blind_hash.value):
        return 7
    return draw(state[TOTAL], 16 * state[PHASE] + 4 * state[CARDS] + state[CARDS + 1])


@games.write_features.register(RaceRules)
def _write_features(rules, state, seat, feature_set, out):
    has_moved = state[PHASE] % 2 == 0
    peeks = rules.fault == F.peeking_feature or (rules.fault == F.peeking_after_move and has_moved)
    out[0] = state[CARDS + (seat ^ peeks)]
    out[1 + (rules.fault == F.features_overrun)] = (
        10_001 if rules.fault == F.big_feature else state[TOTAL] * (rules.fault != F.blind_inputs)
    )


@games.list_active.register(RaceRules)
def _list_active(rules, state, seat, out):
    for index in range(1 + (rules.fault == F.active_overrun)):
        out[index] = state[CARDS + seat] + (rules.fault == F.big_fact)
    return 1


@games.list_facts.register(RaceRules)
def _list_facts(rules, state, seat, fact_set, out):
    if fact_set == 1:
        return 0 if rules.fault == F.other_basic_facts else _list_active(rules, state, seat, out)
    peeks = rules.fault == F.peeking_rich_fact
    out[0] = 1 + state[CARDS + (seat ^ peeks)] + (rules.fault == F.big_rich_fact)
    return 1


@games.list_captures.register(RaceRules)
def _list_captures(rules, state, history, moves):
    moves[:2] = 0
    count = 2 if rules.fault == F.listed_twice else int(rules.fault != F.no_quiet_move)
    return count if state[TOTAL] < TARGET else 0


@games.estimate.register(RaceRules)
def _estimate(rules, state, seat):
    return state[4] if rules.fault == F.stray_read else -10_000 - (rules.fault == F.big_estimate)


@games.move_slot.register(RaceRules)
def _move_slot(rules, state, move):
    return 0 if rules.fault == F.shared_slot else move + (rules.fault == F.big_slot)


@games.redeal.register(RaceRules)
def _redeal(rules, state, seat, key):
    card = CARDS + (seat if rules.fault == F.redeal_own else 1 - seat)
    state[card] = (below(key, 0, 4) + state[card] * (rules.fault == F.redeal_remembers)) % 4


class Race(Game):
    name: ClassVar[str] = "race"
    state_size: ClassVar[int] = 4
    lookback: ClassVar[int] = 2
    move_slots: ClassVar[int] = 3
    sparse_inputs: ClassVar[int] = 4
    fact_sets: ClassVar[dict] = {"rich": 5, "basic": 4}
    max_active: ClassVar[int] = 1
    feature_sets: ClassVar[dict] = {"raw": 2}

    fault: str = "none"

    def make_rules(self):
        return RaceRules(F[self.fault].value)

    @property
    def has_chance(self):
        return self.fault != "hidden_chance"

    @property
    def has_secrets(self):
        return self.fault != "hidden_secrets"

    @property
    def payoff_range(self):
        return (-3, 4) if self.fault == "lopsided_range" else (-3, 3)

    @property
    def interests(self):
        return "shared" if self.fault == "unequal_shares" else "opposed"

    @property
    def max_moves(self):
        return 0 if self.fault == "no_room" else 3

    def format_position(self, state, seat):
        words = [str(word) for word in state]
        if seat is not None:
            words[CARDS + 1 - seat] = "?"
        if self.fault == "lossy_text":
            words[PHASE] = "1"
        return " ".join(words)

    def parse_position(self, text):
        words = text.replace("?", "0").split()
        if self.fault == "parser_crash":
            return np.array([int(words[index]) for index in range(4)])
        if len(words) == 4 and all(word.isdigit() for word in words):
            return np.array([int(word) for word in words])
        if self.fault == "any_position":
            return np.zeros(4, np.int64)
        raise InputError("write four numbers.")

    def format_move(self, state, move):
        return {"alike_moves": "add", "spaced_move": f"add {move}"}.get(self.fault, f"+{move}")

    def parse_move(self, state, legal, text):
        if self.fault == "any_move" and not text.startswith("+"):
            return legal[0]
        return super().parse_move(state, legal, text)


def test_the_game_without_a_fault_conforms():
    assert check_game(Race()) == []


def test_compiled_payoffs_reach_the_outcomes():
    game, numbers = Race(), np.arange(200)
    schedule = Schedule.of(Keys.of(1), numbers, numbers, np.zeros((200, 2), np.int64))
    games = OpenGames.of(game, [PolicyPlayer(RandomPolicy())], schedule)
    first, second = games.batch.states[:, CARDS:].T.copy()
    payoffs = games.finish(CpuEvaluator()).payoffs
    assert payoffs.tolist() == np.column_stack([first - second, second - first]).tolist()
    assert {*payoffs.flat} == {*range(-3, 4)}


@pytest.mark.parametrize("fault", REPORTS)
def test_each_fault_is_reported(fault, monkeypatch):
    monkeypatch.setattr(conformance, "MAX_PLIES", 300)
    problems = check_game(Race(fault=fault), games=4)
    assert any(REPORTS[fault] in problem for problem in problems), problems


def test_a_report_names_the_position_and_the_move_and_comes_once():
    (problem,) = check_game(Race(fault="move_twice"))
    total, phase = problem.removeprefix("At '").split()[:2]
    assert phase == "1"
    assert f"', after the move +{total}: list_moves" in problem
    assert problem.endswith(f"See {__file__}, line {_list_moves.py_func.__code__.co_firstlineno}.")


def test_missing_rules_are_listed():
    class BareRules(NamedTuple):
        size: int

    class Bare(Race):
        def make_rules(self):
            return BareRules(1)

    (problem,) = check_game(Bare())
    assert "BareRules has no registered setup, turn, list_moves" in problem
    assert "redeal" in problem


@pytest.mark.parametrize(
    ("line", "report"),
    [
        ("scratch = np.zeros(3)", "cannot create an array or a list"),
        ("state[:1] = state[1:]", "cannot create an array or a list"),
        ("state[0.5] = 1", "numba cannot compile setitem"),
        ("state[0] = Field(key)", "cannot use Field. Decorate a function with @inline"),
        ("state[0] = misspelt", "name 'misspelt' is not defined"),
    ],
)
def test_what_does_not_compile_is_named_with_its_line(line, report, tmp_path):
    lines = EXAMPLE.read_text().splitlines()
    number = next(n for n, text in enumerate(lines, 1) if "comes zeroed" in text)
    lines[number - 1] = f"    {line}"
    file = tmp_path / "broken.py"
    file.write_text("\n".join(lines))
    (problem,) = check_game(load_game(str(file)))
    assert problem.startswith(f"setup fails: {file}, line {number}: ")
    assert report in problem
    assert "\n" not in problem


def test_a_feature_past_the_scale_is_clamped_before_any_device_sees_it():
    states, seats = np.zeros((300, 4), np.int64), np.zeros(300, np.int64)
    features = TreeArchitecture(Race(fault="big_feature"), ("raw",), "value").features(
        states, seats
    )
    assert set(features[:, 1].tolist()) == {10_000}
