"""The Play view in Chromium, and what its routes refuse."""

import json
import random
import re
import shutil
from unittest import mock

import pytest
from browsing import ask, open_page
from in_process import answer, finished_run, ludogen
from local_runs import EXAMPLES
from playwright.sync_api import expect

from ludogen.cluster.api import dashboard
from ludogen.cluster.dashboard.play import MOST_GAMES
from ludogen.cluster.play import sitting
from ludogen.games.interface import redeal
from ludogen.games.position import Position
from ludogen.games.records.files import read_records
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import CARD_NAMES

_CARD = re.compile(rf"(?<![\w-])({'|'.join(CARD_NAMES)})(?![\w-])")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return finished_run(tmp_path_factory.mktemp("runs") / "<i>mine").path


@pytest.fixture(scope="module")
def url(run):
    with dashboard(run.parent, port=0, game_files=[str(EXAMPLES / "connect_four.py")]) as served:
        yield served.url


@pytest.fixture
def page(browser):
    """Without the pauses between moves."""
    with open_page(browser, reduced_motion="reduce") as opened:
        yield opened


@pytest.fixture(autouse=True)
def fixed_luck():
    with mock.patch.object(sitting.secrets, "randbits", return_value=1):
        yield


def start(url, game, *seats):
    named = {f"seat{number}": one for number, one in enumerate(seats, 1)}
    return ask(url, "/api/play/start", body={"game": game, **named})


def act(url, game, action, **details):
    return ask(url, f"/api/play/{action}", body={"id": game["id"], "ply": game["ply"], **details})


def click_through(page, url):
    """Make random moves on the board itself until the game ends."""
    luck = random.Random(1)
    while True:
        state = page.wait_for_selector("main:is([data-state=asking], [data-state=over])")
        if state.get_attribute("data-state") == "over":
            return
        game = ask(url, "/api/play/game", {"id": page.url.partition("id=")[2]}).json
        move = luck.choice(game["board"]["moves"])
        for part in [f'cell="{id}"' for id in move["path"][:2]] or [f'move="{move["text"]}"']:
            page.click(f".board [data-{part}]")
        for id in move["path"][2:]:
            if page.locator(".target").count():
                page.click(f'.board [data-cell="{id}"]')
        expect(page.locator("main")).not_to_have_attribute("data-ply", str(game["ply"]))


@pytest.mark.parametrize(
    ("title", "seat", "lists", "told"),
    [
        ("EinStein", "Black", {}, r"White \(champion\) rolls \d and plays"),
        ("Checkers", "Black", {}, r"You stay at level 1"),
        ("Crusher", "White", {"#rival-1": "hard"}, r"The brain has learned"),
        ("Switch", "Seat 2", {"#variant": "switch:players=4"}, r"Style(.*?(\dth|1st|2nd|3rd)){4}"),
        ("connect", "Seat 1", {"#rival-1": "random"}, r"Seat 2 \(random\) plays \d"),
    ],
    ids=["ewn", "checkers", "crusher", "switch", "own"],
)
def test_a_game_is_clicked_through_to_its_end(page, url, title, seat, lists, told):
    page.goto(f"{url}#/play")
    page.get_by_role("button", name=title).click()
    for selector, value in lists.items():
        page.select_option(selector, value)
    page.get_by_role("button", name=seat).click()
    page.click("#start")
    page.click("#hint")
    expect(page.locator(".hinted .advised")).to_have_count(1)
    page.reload()
    click_through(page, url)
    expect(page.locator("main")).to_contain_text(re.compile(told))
    (logged,) = answer("scores")["latest"]
    expect(page.locator(".badge")).to_have_text(logged["outcome"])


def test_a_runs_champion_is_played_and_the_terminals_games_are_listed_too(page, url, run):
    ludogen("play", "simple:name=<b>rival", stdin=b"resign\n")
    page.goto(f"{url}#/play?run={run}")
    page.click("#start")
    expect(page.locator(".seats")).to_contain_text(f"Black ({run})")
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#resign")
    page.click("#again")
    expect(page.locator("#hint")).to_be_enabled()
    page.get_by_role("link", name="New game").click()
    for text in ("of 2 games", "<b>rival", str(run)):
        expect(page.locator(".results")).to_contain_text(text)


def test_a_game_that_is_gone_says_so(page, url):
    page.goto(f"{url}#/play?id=gone")
    expect(page.locator(".problem")).to_contain_text("no longer open")


def all_answers(url, game, luck):
    """Every answer to a whole game with a hint at each turn, and to requests out of turn."""
    while not game["ending"]:
        if game["is_busy"]:
            for refused in (act(url, game, "move", move="?"), act(url, game, "hint")):
                assert refused.json == {"error": "It is not your move."}
            answers = [act(url, game, "step")]
        else:
            move = luck.choice(game["board"]["moves"])["text"]
            answers = [act(url, game, "hint"), act(url, game, "move", move="?")]
            answers.append(act(url, game, "move", move=move))
        yield from answers
        game = answers[-1].json
    yield ask(url, "/api/play/scores")


@pytest.mark.parametrize("rules", ["", ",rules=house"])
def test_no_card_is_sent_before_the_person_has_seen_it(url, data_folder, rules):
    game = start(url, f"switch:players=3{rules}", "champion", "human", "aggressive").json
    answers = [answer.json for answer in all_answers(url, game, random.Random(1))]
    assert any("hint" in answer for answer in answers)
    (record,) = read_records(data_folder / "games.jsonl")
    seen, seen_by_ply, ply = set(), [], 0
    for position in record.positions():
        cards = [*layout.cards_in(position.state, 1), layout.get(position.state, layout.TOP)]
        seen = seen | {CARD_NAMES[card] for card in cards}
        seen_by_ply.append(seen)
    for sent in [game, *answers]:
        ply = sent.get("ply", ply)
        assert set(_CARD.findall(json.dumps(sent))) <= seen_by_ply[ply]
        for seat in (0, 2) if "board" in sent else ():
            assert not any(sent["board"]["hands"][seat]["cards"])
    assert "start" not in json.dumps(answers[-1])


@pytest.mark.parametrize("rival", ["champion", "aggressive"])
def test_an_answer_is_the_same_whatever_the_hidden_cards_are(url, rival):
    hidden, answers = set(), []

    def deal_again(game, key):
        position = Position.parse(game, "QS,2H,9D,5H,4C/7 9H ? 1")
        redeal(game.rules, position.state, 0, len(answers))
        hidden.add(position.text())
        return position

    with mock.patch.object(Position, "start", deal_again):
        for _ in range(3):
            game = start(url, "switch", "human", rival).json
            answers.append(act(url, game, "hint").json | {"id": None})
    assert len(hidden) == 3
    assert len({move["value"] for move in answers[0]["hint"]["moves"]}) > 1
    assert answers[0] == answers[1] == answers[2]


def test_everything_on_the_menu_can_be_seated(url):
    offers = ask(url, "/api/play/menu").json
    assert len(offers) == 18
    for offer in offers:
        assert set(offer["defaults"]) <= set(offer["opponents"])
        for rival in offer["opponents"]:
            started = start(url, offer["spec"], "human", *[rival] * (len(offer["seats"]) - 1))
            assert started.status == 200, started.body


def test_nothing_off_the_menu_can_be_seated(url, tmp_path, run):
    marker, code = tmp_path / "ran", tmp_path / "code.py"
    code.write_text(f"open({str(marker)!r}, 'w')")
    shutil.copytree(run, tmp_path / "other")
    rivals = [f"python:path={code}", f"engine:cmd=[touch {marker}]", "mc:rollouts=1000000000"]
    for rival in [*rivals, f"run:{tmp_path / 'other'}", f"run:{run}/../..", str(run), "ladder"]:
        assert "not among the opponents" in start(url, "ewn", "human", rival).json["error"]
    for game in (str(code), "crusher:size=7"):
        assert "offers no game" in start(url, game, "human", "random").json["error"]
    for seats in (["human"], ["human", "human"], ["random", "random"], ["human", ["random"]]):
        assert start(url, "ewn", *seats).status == 400
    assert not marker.exists()


def test_a_champion_that_links_out_of_its_run_is_refused(tmp_path, run):
    linked = shutil.copytree(run, tmp_path / "linked")
    (linked / "champion.json").unlink()
    (linked / "champion.json").symlink_to(run / "champion.json")
    with dashboard(linked, port=0) as served:
        assert "is a link" in start(served.url, "ewn", "human", f"run:{linked}").json["error"]


def test_a_request_that_is_sent_twice_acts_once(url):
    game = start(url, "checkers", "human", "ladder").json
    first, second = (act(url, game, "resign").json for _ in range(2))
    assert first == second
    assert (answer("scores")["losses"], answer("scores")["ladder"]["recent"]) == (1, "L")


def test_open_games_are_limited_and_finished_ones_go_first(url):
    games = [start(url, "ewn", "human", "random").json for _ in range(MOST_GAMES)]
    act(url, games[5], "resign")
    ask(url, "/api/play/game", {"id": games[0]["id"]})
    games += [start(url, "ewn", "human", "random").json for _ in range(2)]
    statuses = [ask(url, "/api/play/game", {"id": game["id"]}).status for game in games]
    assert [index for index, status in enumerate(statuses) if status != 200] == [1, 5]


def test_a_person_who_is_out_need_not_stay_for_the_others(url):
    game = start(url, "switch:players=4", "human", *["random"] * 3).json
    while game["is_busy"]:
        game = act(url, game, "step").json
    assert act(url, game, "resign").json["ending"]["verdict"] == "You come 4th of 4."
    assert answer("scores")["losses"] == 1
