import random
from collections import Counter

import numpy as np
import pytest
from switch_model import Table

from ludogen.games.authoring.checking import check_game
from ludogen.games.core.errors import InputError
from ludogen.games.display.board import display_of
from ludogen.games.interface import CHANCE, list_active, list_facts, redeal
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.switch import Switch

PACK = sorted(rank + suit for rank in [*"A23456789JQK", "10"] for suit in "CDHS")
TABLES = [f"switch:players={n},rules={rules}" for rules in ("basic", "house") for n in (2, 3, 4)]


def piles(position):
    hands, top, pack = position.text().split()[:3]

    def cards(text):
        return [] if text[0] == "#" or text == "0" else text.split(",")

    return [cards(hand) for hand in hands.split("/")], top, cards(pack)


def legal(position):
    return {position.format_move(move) for move in position.legal()}


def settle(position):
    while position.turn == CHANCE and position.legal():
        position.play(position.parse_move("deal"))


def after(text, moves="", rules="basic", **options):
    game = Switch(players=text.split()[0].count("/") + 1, rules=rules, **options)
    position = Position.parse(game, text)
    for move in moves.split():
        position.play(position.parse_move(move))
    return position


def random_positions(game, games):
    chooser = random.Random(1)
    for key in range(games):
        position = Position.start(game, key)
        while moves := position.legal():
            yield position
            position.play(chooser.choice(moves))
        yield position


@pytest.mark.parametrize("spec", TABLES)
def test_conforms(spec):
    assert check_game(load_game(spec), games=4) == []


@pytest.mark.parametrize("spec", TABLES)
def test_there_are_always_52_different_cards_and_the_text_holds_all(spec):
    game = load_game(spec)
    for position in random_positions(game, 10):
        hands, top, pack = piles(position)
        assert sorted([top, *pack, *(card for hand in hands for card in hand)]) == PACK
        assert (game.parse_position(position.text()) == position.state).all()


@pytest.mark.parametrize("spec", TABLES[::5])
def test_every_view_reads_back(spec):
    game = load_game(spec)
    for position in random_positions(game, 3):
        for seat in range(game.seats):
            assert Position.parse(game, position.text(seat)).text(seat) == position.text(seat)


@pytest.mark.parametrize("spec", TABLES[::5])
def test_a_move_shows_the_mover_nothing_new(spec):
    game = load_game(spec)
    for position in random_positions(game, 3):
        seat = position.turn
        for move in position.legal() if seat != CHANCE else []:
            real, other = position.copy(), position.copy()
            redeal(game.rules, other.state, seat, move)
            real.play(move)
            other.play(move)
            assert real.text(seat) == other.text(seat)
            assert (real.turn, bool(real.legal())) == (other.turn, bool(other.legal()))


def test_redeal_puts_each_unseen_card_anywhere_equally_often():
    position, seen = after("QS,2H/7 9H ? 1"), Counter()
    for key in range(7000):
        redeal(position.game.rules, position.state, 0, key)
        seen.update(piles(position)[0][1])
    assert sorted([*seen, "QS", "2H", "9H"]) == PACK
    assert all(880 < count < 1120 for count in seen.values())


@pytest.mark.parametrize(("players", "max_plies"), [(2, 1000), (3, 1000), (4, 1000), (4, 70)])
def test_basic_rules_equal_a_plain_model(players, max_plies):
    game, chooser = Switch(players=players, max_plies=max_plies), random.Random(2)
    for key in range(80):
        position = Position.start(game, key)
        assert [len(hand) for hand in piles(position)[0]] == [7] * players
        table = Table(*piles(position), max_plies)
        settle(position)
        while moves := table.legal():
            assert (position.turn, legal(position)) == (table.mover, set(moves))
            assert piles(position) == (table.hands, table.top, table.pack)
            move = chooser.choice(moves)
            table.play(move)
            position.play(position.parse_move(move))
            settle(position)
        assert (position.legal(), position.places()) == ([], table.places())


# A position, moves from it, and what the first seat then sees, less the ply.
BASIC = {
    "suit": ("5H,KC/3 9H ? 1", "5H", "KC/3 5H 47 2"),
    "rank": ("9C,KC/3 9H ? 1", "9C", "KC/3 9C 47 2"),
    "a draw waits for chance": ("KC/3 9H ? 1", "draw", "KC/3 9H 47 1 phase=deal lacks=H0/-"),
    "a draw ends the turn": ("KC/AC,2C 9H ? 1", "draw deal", "KC,3C/2 9H 47 2 lacks=H1/-"),
    "following proves a lack": ("5H,KC/3 9H ? 1 lacks=H1/-", "5H", "KC/3 5H 47 2 lacks=H0/-"),
    "a lack is forgotten": ("2H,KC/6 9H ? 1 lacks=-/C3,S0", "2H deal", "KC/8 2H 42 1 lacks=-/S2"),
    "two": ("2H,KC/3/3 9H ? 1", "2H deal", "KC/5/3 2H 42 3"),
    "black queen": ("QS,KC/3 9S ? 1", "QS deal", "KC/8 QS 42 1"),
    "red queen": ("QH,KC/3 9H ? 1", "QH", "KC/3 QH 47 2"),
    "eight": ("8H,KC/3/3 9H ? 1", "8H", "KC/3/3 8H 44 3"),
    "jack": ("JH,KC/3/3 9H ? 1", "JH", "KC/3/3 JH 44 3 direction=reversed"),
    "jack for two": ("JH,KC/3 9H ? 1", "JH", "KC/3 JH 47 2"),
    "ace": ("AH,KC/3 9H ? 1", "AH", "KC/3 AH 47 2"),
    "short pack": ("QS,KC/48 9S 1 1", "QS deal", "KC/50 QS 0 1"),
    "empty pack": ("KC/50 9H 0 1", "draw deal", "KC/50 9H 0 2 lacks=H0/-"),
    "a last card acts": ("2H/3/3 9H ? 1", "2H deal", "#1/5/3 2H 43 3"),
    "seats that are out": ("8H,KC/#1/3/3 9H ? 1", "8H", "KC/#1/3/3 8H 44 4"),
}
HOUSE = {
    "run": ("5H,5C,5S,KC/3 9H ? 1", "5H 5S 5C end", "KC/3 5C 47 2"),
    "run of twos": ("2H,2C,KC/3 9H ? 1", "2H 2C end draw deal", "KC/7 2C 43 1"),
    "run of jacks": ("JH,JC,KC/3/3 9H ? 1", "JH JC end", "KC/3/3 JC 44 2"),
    "twos answered": ("2H,KC/2C,3S/3 9H ? 1", "2H end 2C end draw deal", "KC/1/7 2C 42 1"),
    "queens answered": ("QS,KC/QC,3S/3 9S ? 1", "QS end QC end", "KC/1/3 QC 46 3 penalty=10"),
    "queen cancelled": ("QS,KC/QH,3S 9S ? 1", "QS end QH end", "KC/1 QH 49 1"),
    "one queen cancelled": ("QH,KC/3 QS ? 1 penalty=10", "QH end draw deal", "KC/8 QH 42 1"),
    "eights answered": ("8H,KC/8S,3S/3 9H ? 1", "8H end 8S end end", "KC/1/3 8S 46 1 miss=0/0/1"),
    "a turn missed": ("5H,KC/3 9H ? 1 miss=0/2", "5H end", "KC/3 5H 47 1 miss=0/1"),
    "no shelter": ("2H,KC/3 9H ? 1 miss=0/1", "2H end", "KC/3 2H 47 2 penalty=2 miss=0/1"),
    "seven": ("7H,3H,KH,KC,4S/3 9H ? 1", "7H 3H KH KC end", "4S/3 KC 47 2"),
    "run of sevens": ("7H,7S,4S,KC/3 9H ? 1", "7H 7S 4S end", "KC/3 4S 47 2"),
    "shed cards lapse": ("7H,2H,JH,3H,KC/3/3 9H ? 1", "7H 2H JH 3H end", "KC/3/3 3H 44 2"),
    "the top run acts": ("7H,2H,2S,KC/3 9H ? 1", "7H 2H 2S end", "KC/3 2S 47 2 penalty=4"),
    "ace": ("AH,KC/3 9H ? 1", "AH clubs", "KC/3 AH 47 2 suit=C"),
    "ace overridden": ("AD,KC/3 AH ? 1 suit=S", "AD hearts", "KC/3 AD 47 2 suit=H"),
    "a suit outlasts a draw": ("KH/3 AH ? 1 suit=S", "draw", "KH/3 AH 47 1 phase=deal suit=S"),
    "out on an ace": ("AH/3/3 9H ? 1", "AH", "#1/3/3 AH 45 2"),
}


@pytest.mark.parametrize("name", BASIC)
def test_basic_rule(name):
    text, moves, expected = BASIC[name]
    assert after(text, moves).text(0).partition(" ply")[0] == expected


@pytest.mark.parametrize("name", HOUSE)
def test_house_rule(name):
    text, moves, expected = HOUSE[name]
    assert after(text, moves, "house").text(0).partition(" ply")[0].split(" lacks")[0] == expected


@pytest.mark.parametrize(
    ("text", "moves", "expected"),
    [
        ("5H,5C,9S,AC/3 9H ? 1", "", "5H 9S"),
        ("5H,5C,3H/3 9H ? 1", "5H", "5C end"),
        ("5H,KC/3 9H ? 1", "5H", "end"),
        ("7H,7C,3H,3S/3 9H ? 1", "7H", "7C 3H end"),
        ("7H,3H,3S,4H,4S/3 9H ? 1", "7H 3H 3S", "end"),
        ("2S,5H,QS/3 2H ? 1 penalty=2", "", "2S"),
        ("5H,QS/3 2H ? 1 penalty=2", "", "draw"),
        ("5H,2H/3 8H ? 1 penalty=1", "", "end"),
        ("AH,AC,KC/3 9H ? 1", "AH", "AC clubs spades diamonds hearts"),
        ("AD,5S,5H/3 AH ? 1 suit=S", "", "AD 5S"),
    ],
)
def test_house_moves(text, moves, expected):
    assert legal(after(text, moves, "house")) == set(expected.split())


@pytest.mark.parametrize(
    ("rules", "top", "expected"),
    [
        ("basic", "2H", "1 phase=deal penalty=2"),
        ("basic", "QS", "1 phase=deal penalty=5"),
        ("basic", "8H", "2"),
        ("basic", "JH", "1 direction=reversed"),
        ("house", "2H", "1 penalty=2"),
        ("house", "8H", "1 penalty=1"),
        ("house", "7H", "1"),
        ("house", "AH", "1"),
    ],
)
def test_the_upturned_card_acts_on_the_first_player(rules, top, expected):
    game = Switch(players=3, rules=rules)
    starts = (Position.start(game, key).text(1).split(maxsplit=3) for key in range(1000))
    assert next(words[3] for words in starts if words[1] == top) == expected


def test_places():
    assert after("5H/#1/5C/3 9H ? 1", "5H 5C").places() == [1, 0, 2, 3]
    stopped = after("5H,KC/#1/3/3 9H ? 1 ply=9", "5H", max_plies=10)
    assert (stopped.legal(), stopped.places()) == ([], [1, 0, 1, 1])


def test_text_is_read_as_people_type_it():
    game = load_game("Switch:Rules=House")
    position = Position.parse(game, " ah , th,q♠ / 7  9♥ ? 1  PLY = 3 ")
    assert (game.spec, position.text(0)) == ("switch:rules=house", "AH,10H,QS/7 9H 41 1 ply=3")
    assert {position.parse_move(text) for text in ("10h", " TH", "10 ♥")} == {position.legal()[1]}
    position.play(position.parse_move("ah"))
    assert {position.format_move(position.parse_move(text)) for text in ("s", "Spades", "♠")} == {
        "spades"
    }
    with pytest.raises(InputError, match="not legal here"):
        position.parse_move("QS")


def test_the_board_shows_one_hand():
    position = after("KC,4D/3/#1 AH ? 1 suit=S miss=0/1/0", rules="house")
    assert position.game.draw_board(position.state, 0).splitlines() == [
        "> Seat 1: KC 4D",
        "  Seat 2: 3 cards (misses 1 turn)",
        "  Seat 3: out in place 1",
        "Top card: AH, spades to follow",
        "Pack: 46 cards",
    ]


@pytest.mark.parametrize(
    ("rules", "text", "message"),
    [
        ("basic", "KC/3 9H", "write the hands"),
        ("basic", "KC/3/3 9H ? 1", "needs 2 hands"),
        ("basic", "KX/3 9H ? 1", "no card"),
        ("basic", "9H/3 9H ? 1", "9H is there twice"),
        ("basic", "KC/3 9H 40 1", "45 cards"),
        ("basic", "30/30 9H ? 1", "61 cards"),
        ("basic", "KC/0 9H ? 1", "its place"),
        ("basic", "#1/#2 9H ? 1", "not every seat"),
        ("basic", "#1/3 9H ? 1", "seat 1 is out"),
        ("basic", "KC/3 9H ? 3", "mover should be from 1 to 2"),
        ("basic", "KC/3 9H ? 1 plys=3", "Did you mean ply"),
        ("basic", "KC/3 9H ? 1 ply=3 ply=4", "twice"),
        ("basic", "KC/3 9H ? 1 lacks=H9/-", "from 0 to 4"),
        ("basic", "KC/3 9H ? 1 phase=run", "rules=house"),
        ("basic", "KC/3 2H ? 1 penalty=2", "phase=deal"),
        ("house", "KC/3 9H ? 1 penalty=2", "cannot carry"),
        ("house", "KC/3 QS ? 1 penalty=15", "cannot carry"),
        ("house", "KC/3 8H ? 1 penalty=1 phase=deal", "nobody draw"),
        ("house", "KC/3 9H ? 1 suit=S", "ace"),
    ],
)
def test_bad_positions_are_refused(rules, text, message):
    with pytest.raises(InputError, match=message):
        Position.parse(Switch(rules=rules), text)


def facts(text, fact_set="basic"):
    position, number = after(text), [*Switch.fact_sets].index(fact_set)
    out = np.zeros(position.game.max_active, np.int64)
    return sorted(out[: list_facts(position.game.rules, position.state, 0, number, out)])


def test_facts_are_relative_to_the_top_card():
    base = facts("5H,9C,2C/3 9H ? 2")
    assert facts("KD,4S,2S/3 4D ? 2") == base
    for changed in ("5D,9C,2C/3 9H ? 2", "5H,9C,3C/3 9H ? 2", "5H,9C,2C/4 9H ? 2"):
        assert facts(changed) != base
    assert base not in (facts("5H,9C,2C/3 9H ? 1"), facts("5H,9C,2C/3 9H ? 2 lacks=-/H1"))


def test_extended_facts_tell_which_suits_a_pair_joins():
    with_two, without = "5H,5C,2C,4D,6D/3 9H ? 2", "5H,5D,2C,4C,6D/3 9H ? 2"
    assert facts(with_two) == facts(without)
    assert facts(with_two, "extended") != facts(without, "extended")
    assert facts(with_two, "extended") == facts("KD,KS,2S,3H,6H/3 4D ? 2", "extended")


def test_extended_facts_are_named_for_what_they_say():
    groups = display_of(Switch()).for_fact_set("extended").fact_names().values()
    names = {fact: name for group in groups for fact, name in group.items()}
    assert sorted(names) == list(range(Switch.fact_sets["extended"]))
    assert {
        "Holds 2 in its best other suit; its rank in the other suits: none; another moves next",
        "Holds plain card in the suit to follow; its rank in the other suits: 1; "
        "another moves next",
        "Holds 0 of its last suit; another moves next",
        "The next opponent has at most 1 of the suit to follow, which is red; another moves next",
    } <= {names[fact] for fact in facts("5H,5C,2C,4D/3 9H ? 2 lacks=-/H1", "extended")}


def test_the_largest_hand_fits_the_facts():
    lacks = "/".join(["C0,S0,D0,H0"] * 4)
    position = after(f"48/1/1/1 9H 0 1 miss=1/1/1/1 lacks={lacks}", rules="house")
    out = np.zeros(1000, np.int64)
    assert 48 < list_active(position.game.rules, position.state, 0, out) <= position.game.max_active
    room = position.game.max_active
    out[room:] = -1
    assert list_facts(position.game.rules, position.state, 0, 0, out[:room]) == room
    assert {*out[room:]} == {-1}
