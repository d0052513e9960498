"""A person's game, through the Python API."""

import random
import re
import sys
from itertools import islice
from statistics import fmean

import pytest
from local_runs import EXAMPLES

from ludogen.agents.brain.files import read_summary
from ludogen.cluster import api
from ludogen.cluster.play.scores import DataFolder
from ludogen.games.records.files import read_records
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import CARD_NAMES


def turns(sitting):
    """Yields whenever the person is to decide."""
    while not sitting.is_over:
        if sitting.is_busy:
            sitting.step()
        else:
            yield


def crusher_game(level, choose):
    """The person resigns when `choose` has no legal move. Returns their moves too."""
    with api.play(level, seed=0) as sitting:
        line = []
        for _ in turns(sitting):
            line.append(choose(sitting, len(line)))
            sitting.move(line[-1]) if line[-1] in sitting.legal() else sitting.resign()
    return line, sitting.ending.outcome


def repeated(level, line):
    return crusher_game(level, lambda _, index: [*line, None][index])[1]


@pytest.mark.parametrize("level", ["easy", "medium"])
def test_a_line_that_beat_a_crusher_level_does_not_work_twice(level):
    expert, lines = api.Engine(str(EXAMPLES.parent / "champions" / "crusher.json")), []
    for _ in range(5):
        line, outcome = crusher_game(
            level, lambda sitting, _: expert.move(sitting.position.text(), legal=sitting.legal())
        )
        assert outcome == "win"
        lines.append(line)
        assert {repeated(level, line) for line in lines} == {"loss"}
    brain = DataFolder().brain_file("crusher")
    assert read_summary(brain).games == 5
    # The brain alone made the difference.
    brain.unlink()
    assert repeated(level, lines[0]) == "win"


@pytest.mark.parametrize("rules", ["basic", "house"])
@pytest.mark.parametrize("seats", [2, 3, 4])
def test_switchs_story_accounts_for_every_card_and_turn(rules, seats):
    luck, told = random.Random(seats), ""
    for seed in range(8):
        spec = f"switch:players={seats},rules={rules}"
        with api.play("random", game=spec, seat=1 + seed % seats, seed=seed) as sitting:
            for _ in turns(sitting):
                assert sitting.legal() not in (["draw"], ["end"])
                sitting.move(luck.choice(sitting.legal()))
        state, story = sitting.position.state, sitting.story
        for seat, label in enumerate(sitting.seating.labels):
            name = "You" if seat == sitting.seating.person else label
            own = "\n".join(line for line in story if line.startswith(name))
            assert 7 + cards_gained(own) == layout.size_of(state, seat)
            assert name == "You" or not re.search(rf"draws ({'|'.join(CARD_NAMES)})", own)
        if seats == 2 and rules == "basic":
            actors = [line[0] for line in story[1:]]
            assert all(map(str.__ne__, actors, actors[1:])), "A turn went by without a word."
        told += "\n".join(story)
    for event in ["You cannot play, and draw", "You miss a turn", "pays the penalty", "out 1st"]:
        assert event in told


def cards_gained(story):
    gained = -len(re.findall(r"plays? \w+[CSDH]\b", story))
    for drawn in re.findall(r"draws? (.*)\.", story):
        counted = re.match(r"(nothing|a|\d+) ", drawn)
        words = {"nothing": 0, "a": 1}
        gained += int(words.get(counted[1], counted[1])) if counted else len(drawn.split())
    return gained


def test_an_engine_that_fails_forfeits_and_the_game_is_logged():
    with api.play(f"engine:cmd=[{sys.executable} -c pass],name=mute", game="ewn") as sitting:
        for _ in turns(sitting):
            sitting.move(sitting.legal()[0])
    assert (sitting.ending.outcome, "(mute) forfeits. It " in sitting.story[-1]) == ("win", True)
    (record,) = read_records(DataFolder().log)
    assert (record.places, record.forfeits[0].seat) == ((0, 1), 1)


def test_a_drawn_game_is_logged_as_one():
    with api.play("random", game="crusher:max_plies=2") as sitting:
        for _ in turns(sitting):
            sitting.move("1-4")
    assert (sitting.ending.outcome, api.scores().draws) == ("draw", 1)
    with pytest.raises(api.InputError, match="The game is over"):
        sitting.resign()


def test_a_result_that_cannot_be_saved_is_still_shown():
    with api.play("simple") as sitting:
        DataFolder().log.unlink()
        DataFolder().log.mkdir()
        sitting.resign()
    assert (sitting.ending.verdict, "could not be saved" in sitting.ending.problem) == (
        "You lose.",
        True,
    )


@pytest.mark.parametrize("seats", [2, 4])
def test_hints_average_an_even_score_over_fair_deals(seats):
    values = []
    for seed in range(40):
        with api.play(["random"], game=f"switch:players={seats}", seed=seed) as sitting:
            for _ in islice(turns(sitting), 1):
                values.append(sitting.advice().moves[0].value)
    assert abs(fmean(values)) < 0.12
