"""Plain classes with hidden information."""

from collections import Counter

import local_runs
import numpy as np
import pytest

from ludogen.agents.arena.batch import empty_batch
from ludogen.agents.arena.referee import BatchReferee
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.players.champion_file import Champion
from ludogen.cluster import api
from ludogen.cluster.dashboard.boards import board_view, move_view
from ludogen.games import CHANCE, InputError, Position, check_game, load_game, redeal
from ludogen.games.authoring.input_check import blind_inputs
from ludogen.games.display.commentary import Commentary
from ludogen.games.rng import Stream, key_for


class Coin:
    """A coin is tossed, or laid by the first seat. The second seat wins if it calls the side."""

    hidden = {"coin": None}  # noqa: RUF012

    def __init__(self, is_laid=False):
        self.is_laid, self.coin, self.steps, self.is_right = is_laid, 0, 0, None

    def turn(self):
        return [0 if self.is_laid else CHANCE, 0, 1][self.steps]

    def moves(self):
        return [[0, 1], ["wait"], [0, 1], []][self.steps]

    def play(self, side):
        if self.steps == 0:
            self.coin = side
        elif self.steps == 2:
            self.is_right = side == self.coin
        self.steps += 1

    def winner(self):
        return int(self.is_right)

    def facts(self, seat):
        return [("coin", self.coin), ("right", self.is_right), self.steps]

    def __str__(self):
        return f"The coin shows {self.coin}."


class Follow:
    """Each seat is dealt two cards, and lays them in turn. An odd one must be laid first."""

    hidden = {"hands": "owner", "stock": None}  # noqa: RUF012

    def __init__(self, cards=7, hand=2):
        self.stock, self.hands, self.laid = list(range(1, cards + 1)), [[], []], []
        self.due = 2 * hand

    def turn(self):
        return CHANCE if self.due else len(self.laid) % 2

    def moves(self):
        hand = self.hands[len(self.laid) % 2]
        return self.stock if self.due else [card for card in hand if card % 2] or hand

    def play(self, card):
        if self.due:
            self.stock.remove(card)
            self.hands[self.due % 2].append(card)
            self.due -= 1
        else:
            self.hands[len(self.laid) % 2].remove(card)
            self.laid.append(card)

    def scores(self):
        return [sum(self.laid[seat::2]) for seat in (0, 1)]


class Shuffled(Follow):
    def redeal(self, seat, random):
        rival = self.hands[1 - seat]
        unseen = sorted(self.stock + rival)
        random.shuffle(unseen)
        self.hands[1 - seat], self.stock = unseen[: len(rival)], unseen[len(rival) :]


class Rumour:
    """A loaded die is rolled in secret. All hear whether a fair die then beats it."""

    hidden = {"die": None}  # noqa: RUF012

    def __init__(self):
        self.die, self.is_beaten, self.steps = 0, None, 0

    def turn(self):
        return CHANCE if self.steps < 2 else 0

    def moves(self):
        return [{1: 1, 2: 1, 3: 4}, [1, 2, 3, 4], [1, 2, 3], []][self.steps]

    def play(self, number):
        self.die = self.die or number
        self.is_beaten, self.steps = self.steps == 1 and number > self.die, self.steps + 1

    def winner(self):
        return 0


def redealt(game, text, seat, draws):
    for number in range(draws):
        position = Position.parse(game, text)
        redeal(game.rules, position.state, seat, key_for(number))
        yield position


def shares(items):
    counts = Counter(items)
    return {item: count / counts.total() for item, count in counts.items()}


@pytest.mark.parametrize("kind", [Coin(), Coin(is_laid=True), Follow, Shuffled, Rumour])
def test_they_conform(kind):
    assert check_game(load_game(kind), games=3) == []


@pytest.mark.parametrize("is_laid", [False, True])
def test_nothing_tells_the_guesser_the_side(is_laid):
    game = load_game(Coin(is_laid))

    def known(side):
        text = f"start {side} wait"
        players = ("mc:rollouts=200", "mcts:simulations=50")
        analyses = [api.analyse(player, position=text, game=game, workers=0) for player in players]
        inputs = [api.inputs(f"{text} {call}...", 1, game=game) for call in (0, 1)]
        return [(found.position, found.board, found.moves) for found in analyses], inputs

    assert known(0) == known(1)
    assert api.analyse("random", position="start 0 wait", game=game, workers=0).is_stand_in
    (_, board, moves), _ = known(0)[0]
    assert board == "The coin shows ?."
    assert [move.value for move in moves] == pytest.approx([0, 0], abs=0.2)


def test_a_move_that_writes_to_what_is_hidden_is_not_told():
    def told(game, text, word):
        before = Position.parse(game, text)
        return Commentary(["Ann", "Bob"], 1).of_move(before, before.parse_move(word), before)

    game = load_game(Coin(is_laid=True))
    assert told(game, "start", "0") == told(game, "start", "1") == ["Ann moves in secret."]
    assert told(load_game(Follow), "start 1 2 3 4", "3") == ["Ann plays 3."]


def test_deals_fit_the_view_and_keep_every_move_legal():
    # The second seat has laid the 4, so its other card is even too, and the first has the 2.
    game = load_game(Follow(cards=8))
    twins = [position.text().split()[1:] for position in redealt(game, "start 1 4 2 6 1 4", 0, 400)]
    assert {(twin[0], twin[2], *twin[4:]) for twin in twins} == {("1", "2", "1", "4")}
    hands = shares(frozenset(twin[1:4:2]) for twin in twins)
    assert hands == pytest.approx({frozenset("46"): 0.5, frozenset("48"): 0.5}, abs=0.08)


@pytest.mark.parametrize("kind", [Follow, Shuffled])
def test_other_deals_start_from_a_set_up(kind):
    game, set_up = load_game(kind), "start(stock=[1, 2, 6], due=2)"
    views = {Position.parse(game, f"{set_up} 2 {card}").text(0) for card in (1, 6)}
    assert [view.startswith(f"{set_up} 2 ") for view in views] == [True]
    twins = redealt(game, f"{set_up} 2 6", 0, 30)
    hands = {str(game.host.positions.of(twin.state).state.own.hands) for twin in twins}
    assert hands == {"[[2], [1]]", "[[2], [6]]"}
    with pytest.raises(InputError, match=r"may only take items out of .*\(hands, stock\)"):
        Position.parse(game, "start(hands=[[2], [6]], due=0)")


@pytest.mark.parametrize(
    ("facts", "unseen"),
    [
        (lambda self, seat: [*enumerate(self.laid), len(self.hands[seat])], "own entry of hands"),
        (lambda self, seat: [max(self.hands[seat], default=0) > 4], None),
    ],
)
def test_facts_must_show_a_seat_its_own_hand(facts, unseen):
    problem = blind_inputs(load_game(type("Blind", (Follow,), {"facts": facts})))
    assert unseen in problem if unseen else problem is None


def test_facts_that_never_change_are_refused():
    class Blind(Follow):
        hidden = {"stock": None}  # noqa: RUF012

        def facts(self, seat):
            return ["playing"]

    assert "could not see the position" in blind_inputs(load_game(Blind))


def test_deals_come_up_as_often_as_bayes_says():
    twins = redealt(load_game(Rumour), "start 1 4", 0, 1000)
    dice = shares(position.text().split()[1] for position in twins)
    assert dice == pytest.approx({"1": 3 / 9, "2": 2 / 9, "3": 4 / 9}, abs=0.05)


def test_a_deal_is_found_late_in_a_large_game():
    game = load_game(Follow(cards=32, hand=10))
    position = Position.start(game, 5)
    for _ in range(2 * 14):
        position.play(position.legal()[-1])
    twin = Position.parse(game, position.text(0))
    assert twin.text() != position.text()
    assert game.draw_board(twin.state, 0) == game.draw_board(position.state, 0)


def test_a_seat_sees_its_own_hand_and_the_size_of_the_others():
    game = load_game(Follow)
    board = game.draw_board(Position.parse(game, "start 1 4 2 6 1").state, 0)
    assert "hands[0] = (2)\nhands[1] = ('?', '?')" in board
    assert "stock = ('?', '?', '?')" in board


def test_a_size_that_would_give_the_secret_away_is_not_shown():
    class Fist(Coin):
        def play(self, side):
            super().play(side)
            self.coin = [0] * side if self.steps == 1 else self.coin

        def facts(self, seat):
            return [len(self.coin or ())]

    game = load_game(Fist)
    assert api.inputs("start 0", 1, game=game) == api.inputs("start 1", 1, game=game)
    assert game.draw_board(Position.parse(game, "start 1").state, 1) == "The coin shows ?."


def test_a_class_may_redeal_by_itself():
    game = load_game(Shuffled)
    twins = [*redealt(game, "start 1 4 2 6 1", 1, 60)]
    assert {game.draw_board(twin.state, 1) for twin in twins} == {
        game.draw_board(twins[0].state, 1)
    }
    hands = {game.host.positions.of(twin.state).state.own.hands[0][0] for twin in twins}
    assert hands == {2, 3, 5, 7}

    class Careless(Follow):
        def redeal(self, seat, random):
            self.hands.reverse()

    with pytest.raises(InputError, match=r"line \d+: redeal changes what the seat sees"):
        next(redealt(load_game(Careless), "start 1 4 2 6", 0, 1)).legal()


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"coins": None}, "Did you mean coin"),
        ({"coin": "owner"}, "an entry for each seat"),
        ({"coin": "nobody"}, "Write it like"),
        (["coin"], "Write it like"),
    ],
)
def test_a_bad_declaration_is_explained(declared, cause):
    class Mistaken(Coin):
        hidden = declared

    with pytest.raises(InputError, match=cause):
        load_game(Mistaken)


def test_a_mistyped_name_is_refused_in_an_instance_too():
    class Mistyped(Follow):
        def __init__(self):
            super().__init__()
            self.hidden = {"hand": "owner"}

    with pytest.raises(InputError, match="Did you mean hands"):
        load_game(Mistyped)


@pytest.mark.parametrize("notes", [{1: 0, 2: 0}, {"N": 0, "S": 0}, [None, 0, 0]])
def test_entries_with_owners_are_numbered_as_the_seats(notes):
    class Misnumbered(Coin):
        hidden = {"notes": "owner"}  # noqa: RUF012

        def __init__(self):
            super().__init__()
            self.notes = {}

        def play(self, side):
            super().play(side)
            self.notes = notes.copy()

    with pytest.raises(InputError, match=r"notes owners, but its entry .* from 0 to 1"):
        load_game(Misnumbered)


def test_equal_cards_are_one_move_for_a_seat_and_several_for_chance():
    class Twins(Follow):
        def __init__(self):
            super().__init__()
            self.stock = [1, 1, 1, 2, 2, 3]

    game = load_game(Twins)
    assert check_game(game, games=3) == []
    assert len(Position.parse(game, "start 1#0 2#2 1#0 3").legal()) == 1
    source = game.host.source
    assert len(source.legal(source.start())) == 6


def test_a_size_that_would_give_an_earlier_secret_away_is_not_shown():
    class Purse(Coin):
        """The moves in between are so varied that no two random games look alike."""

        hidden = {"coin": None, "purse": None}  # noqa: RUF012

        def __init__(self):
            super().__init__(is_laid=True)
            self.talk, self.purse = [], []

        def moves(self):
            return range(50) if self.steps == 1 and len(self.talk) < 6 else super().moves()

        def play(self, move):
            if move == "wait":
                self.purse = [0] * self.coin
            if self.steps == 1 and move != "wait":
                self.talk.append(move)
            else:
                super().play(move)

        def __str__(self):
            return f"The purse holds {self.purse}."

    game = load_game(Purse)
    for side in (0, 1):
        state = Position.parse(game, f"start {side} 1 2 3 4 5 6 wait").state
        assert game.draw_board(state, 1) == "The purse holds ?."


def test_a_network_from_before_hidden_is_refused():
    before = load_game(type("Coin", (Coin,), {"hidden": {}})).with_old_inputs(True)
    architecture = SparseArchitecture(before)
    content = Champion(architecture, architecture.random_genome(32, Stream("test"))).to_bytes()
    with pytest.raises(InputError, match=r"old\.json: it was trained before .* Start a new run"):
        Champion.from_bytes(content, load_game(Coin), "old.json")


def test_engines_and_the_dashboard_get_only_a_seats_view():
    game = load_game(Coin(is_laid=True))

    def shown_to(seat, side):
        position, referee, batch = (
            Position.parse(game, "start"),
            BatchReferee(game),
            empty_batch(game, 1),
        )
        move = position.parse_move(side)
        batch.states[0] = position.state
        referee.admit(batch, np.array([0]), np.array([move]))
        board = board_view(Position.parse(game, f"start {side}"), seat)
        return referee.past(0, seat), move_view(position, move, seat), board

    assert shown_to(1, "0") == shown_to(1, "1")
    past, move, _ = shown_to(0, "1")
    assert (past.moves, move.text) == (["1"], "1")


def test_no_player_guesses_better_than_chance_unless_the_coin_is_in_view(tmp_path, monkeypatch):
    monkeypatch.setattr("ludogen.cluster.api.contests.START_SECONDS", 10**6)

    def score(player, game):
        return api.match([player, "random"], game=game, games=200, workers=0).players[0].score

    settings = {"play.positions": 500, "strength.opponent": "random"}
    local_runs.evolve(tmp_path / "run", "learn", settings, game=Coin, generations=2)
    for player in ("mc:rollouts=4", "mcts:simulations=10", str(tmp_path / "run")):
        assert score(player, Coin) == pytest.approx(0.5, abs=0.1)
    assert score("mc:rollouts=4", type("Open", (Coin,), {"hidden": {}})) > 0.65
