"""The Play view in Chromium, and what its routes refuse."""

import json
import random
import re
import shutil
from unittest import mock

import local_runs
import pytest
from browsing import PHONE, ask, open_page, plotted, visit
from in_process import answer, finished_run, ludogen
from local_runs import EXAMPLES
from playwright.sync_api import expect

from ludogen.agents.analysis import adviser
from ludogen.cluster.api import dashboard
from ludogen.cluster.dashboard.open_games import MAX_GAMES
from ludogen.cluster.play import sitting
from ludogen.cluster.store.evolutions import RunWriter
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.interface import redeal
from ludogen.games.position import Position
from ludogen.games.records.files import read_records
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import CARD_NAMES

_CARD = re.compile(rf"(?<![\w-])({'|'.join(CARD_NAMES)})(?![\w-])")

RULES = {
    "EinStein": "The die says which stone moves",
    "Checkers": "If you can capture you must",
    "Crusher": "jumps two cells along a line",
    "Switch": "An 8 skips the next player",
    "connect": "drop discs to get four in a line",
}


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


def starting_from(text):
    """Only the person's game starts there, and not the sample games of a board or a player."""
    starter = mock.Mock(start=lambda game, key: Position.parse(game, text))
    return mock.patch.object(sitting, "Position", starter)


def sit_down(page, url, spec, *seats):
    game = start(url, spec, *seats).json
    visit(page, url, "play", id=game["id"])
    page.wait_for_selector("main[data-state=asking]")
    page.on("dialog", lambda dialog: dialog.accept())
    return game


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
    page.get_by_text("How to play").click()
    expect(page.locator(".rules")).to_contain_text(RULES[title])


def test_a_users_game_has_a_board_and_its_hints_and_review_see_a_loss_in_one(page, url):
    # O must play column 4. So few samples would not see that by themselves.
    with starting_from("X/X/X/-/-/-/OO"):
        sit_down(page, url, "connect-four", "search:depth=1", "human")
    expect(page.locator(".own-side")).to_have_text("You are Seat 2, with the white pieces.")
    expect(page.locator(".coordinate")).to_have_text([*"1234567", *"654321"])
    expect(page.locator(".piece.black")).to_have_count(3)
    with mock.patch.object(adviser, "_MOST_SAMPLES", 1):
        page.click("#hint")
        expect(page.locator(".advised")).to_have_attribute("data-pick", "4")
    assert page.locator(".cell .note").all_text_contents().count("0%") >= 6
    expect(page.locator(".better circle")).to_have_attribute("cx", "3")

    page.get_by_label("column 7, row 6").click()
    expect(page.locator(".prompt")).to_have_text("You lose.")
    expect(page.get_by_label("column 7, row 3,white")).to_be_visible()
    expect(page.locator(".cell.last")).to_have_attribute("aria-label", "column 4, row 1,black,X")
    page.get_by_role("link", name="Review").click()
    verdict = re.compile(r"Move 1 .* Seat 2 \(human\): playing 7 rather than 4 .* is a blunder")
    expect(page.locator(".conclusion p").first).to_have_text(verdict)
    ring, cell = page.locator(".better circle"), page.get_by_label("column 4, row 1")
    assert ring.bounding_box()["x"] == pytest.approx(cell.bounding_box()["x"], abs=10)


def test_the_champion_of_an_openspiel_game_plays_at_a_level_and_gives_hints(page, tmp_path):
    run = local_runs.evolve(tmp_path / "mine", "learn", game="openspiel:tic_tac_toe", generations=1)
    with dashboard(run.folder, port=0) as served:
        visit(page, served.url, "run", run=run.folder)
        page.get_by_role("link", name="Play against it").click()
        page.get_by_role("button", name="easy").click()
        page.click("#start")
        expect(page.locator(".seats")).to_contain_text(f"{run.folder}, easy")
        page.click("#hint")
        expect(page.locator(".status")).to_contain_text("the champion of mine would play")
        click_through(page, served.url)


def test_a_run_that_cannot_play_gives_the_true_reason(page, tmp_path, run):
    own = RunFolder(shutil.copytree(run, tmp_path / "own"))
    with RunWriter(own) as store:
        store.set_metadata(game={"spec": "mine", "version": 1, "origin": "file", "hash": "0"})
    (shutil.copytree(run, tmp_path / "new") / "champion.json").unlink()
    with dashboard(tmp_path, port=0) as served:
        for name, reason in (("own", "Name its file with --game"), ("new", "no champion yet")):
            visit(page, served.url, "play", run=tmp_path / name)
            expect(page.get_by_role("alert")).to_contain_text(reason)
            expect(page.locator("#start")).to_be_visible()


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


def test_a_game_that_is_lost_while_it_is_shown_looks_dead(page, url):
    game = sit_down(page, url, "checkers", "human", "ladder")
    with page.expect_request("**/api/play/game*"):
        act(url, start(url, "checkers", "human", "ladder").json, "resign")
    expect(page.locator("main")).to_have_attribute("data-state", "gone")
    expect(page.get_by_role("alert")).to_contain_text("no longer open")
    expect(page.locator(".movable, #resign")).to_have_count(0)
    assert act(url, game, "resign").status == 400


def test_a_stale_tab_is_told_of_a_move_that_it_missed_and_can_resign(page, url):
    def move_elsewhere():
        game = ask(url, "/api/play/game", {"id": id}).json
        act(url, act(url, game, "move", move=game["board"]["moves"][0]["text"]).json, "step")

    id = sit_down(page, url, "checkers", "human", "random")["id"]
    page.route("**/api/play/game*", lambda route: route.abort())
    move_elsewhere()
    page.locator("[data-pick]").first.click()
    expect(page.locator(".problem")).to_contain_text("that move was not made")
    move_elsewhere()
    page.click("#resign")
    expect(page.locator(".verdict")).to_contain_text("You resign.")
    assert answer("scores")["losses"] == 1


@pytest.mark.parametrize("action", ["move", "step"])
@pytest.mark.parametrize("loss", ["answer", "silence"])
def test_a_game_goes_on_after_a_lost_answer(page, url, action, loss):
    def lose(route):
        route.fetch()
        if loss == "answer":
            route.abort()

    sit_down(page, url, "ewn", "human", "random")
    page.route(f"**/api/play/{action}?*", lose, times=1)
    page.locator("[data-pick]").first.click()
    expect(page.locator(".story")).to_contain_text("Black (random) rolls")
    expect(page.locator("main")).to_have_attribute("data-state", "asking")
    expect(page.locator(".status .problem")).to_have_count(0)


def test_a_lost_move_is_asked_for_again_and_a_lost_step_is_repeated(page, url):
    sit_down(page, url, "ewn", "human", "random")
    for action in ("move", "step"):
        page.route(f"**/api/play/{action}?*", lambda route: route.abort(), times=1)
    page.locator("[data-pick]").first.click()
    expect(page.locator(".status")).to_contain_text("Make it again")
    page.locator("[data-pick]").first.click()
    expect(page.locator(".story")).to_contain_text("Black (random) rolls")


def test_a_move_is_made_while_a_hint_loads(page, url):
    hints = []
    page.route("**/api/play/hint?*", lambda route: hints.append(route))
    game = sit_down(page, url, "ewn", "human", "random")
    page.click("#hint")
    page.locator("[data-pick]").first.click()
    expect(page.locator(".story")).to_contain_text("Black (random) rolls")

    # This time the hint comes between the click on a stone and the click on its target.
    move = ask(url, "/api/play/game", {"id": game["id"]}).json["board"]["moves"][0]
    page.click("#hint")
    page.click(f'[data-cell="{move["path"][0]}"]')
    hints[1].continue_()
    expect(page.locator(".advised")).to_be_visible()
    page.click(f'[data-cell="{move["path"][1]}"]')
    expect(page.locator(".story")).to_contain_text(f"play {move['text']}")


def test_after_a_resignation_the_table_and_the_scoreboard_agree(page, url):
    with starting_from("5H/4C,9C/6C,9S/3C,9D 9H ? 1"):
        sit_down(page, url, "switch:players=4", "human", *["random"] * 3)
    page.click("#resign")
    expect(page.locator(".prompt")).to_have_text("You come 4th of 4.")
    for place, seat, _ in (row.split("\t") for row in page.locator("tbody tr").all_inner_texts()):
        expect(page.locator(".owner", has_text=seat)).to_contain_text(place)


def test_a_ladder_game_is_found_again_and_cannot_be_dropped(page, url):
    sit_down(page, url, "checkers", "human", "ladder")
    page.locator("[data-pick]").first.click()
    expect(page.locator("main")).to_have_attribute("data-ply", "2")
    page.get_by_role("link", name="New game").click()
    page.click("#start")
    expect(page.get_by_role("alert")).to_contain_text("Finish or resign it first")
    page.locator(".open tr", has_text="Finish or resign").get_by_text("Go on").click()
    page.click("#resign")
    page.click("#again")
    expect(page.locator("main")).to_have_attribute("data-ply", "0")
    assert answer("scores")["ladder"]["recent"] == "L"


@pytest.mark.parametrize(("text", "low", "high"), [("B:W21-29:B1", 0, 15), ("B:W32:B1-9", 85, 100)])
def test_a_hint_on_the_ladder_is_a_chance_to_win(page, url, text, low, high):
    with starting_from(text):
        sit_down(page, url, "checkers", "human", "ladder")
    page.click("#hint")
    expect(page.locator(".status")).to_contain_text("champion would play")
    assert low <= int(page.locator(".advised small").inner_text().strip("%")) <= high


def test_a_double_click_plays_one_card(page, url):
    with starting_from("5H,5C,5S,9D,KD/7 9H ? 1"):
        sit_down(page, url, "switch:rules=house", "human", "random")
    card = page.locator('[data-move="5H"]').bounding_box()
    page.mouse.move(card["x"] + card["width"] - 3, card["y"] + 30)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator('[data-move="5C"]:hover')).to_be_visible()
    page.click('[data-move="end"]')
    expect(page.locator(".story")).to_contain_text("Seat 2")
    expect(page.locator('[data-seat="0"] [data-card="5C"]')).to_be_visible()


def test_switch_fits_a_phone(browser, url):
    hand = "AH,2H,3C,4C,5C,6C,9C,10C,KC,3S,4S,5S,6S,9S,10S,KS"
    with open_page(browser, **PHONE) as page:
        with starting_from(f"{hand}/7/7/7 9H ? 1"):
            sit_down(page, url, "switch:players=4,rules=house", "human", *["random"] * 3)
        expect(page.locator(".effects")).to_contain_text("2H makes the next player draw 2 cards.")
        page.tap('[data-move="AH"]')
        expect(page.locator(".moves button")).to_have_count(4)
        for part in page.locator(".prompt, .moves button, .story li:first-child").all():
            expect(part).to_be_in_viewport(ratio=1)
        assert min(one.bounding_box()["height"] for one in page.locator("button").all()) >= 44
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_opponent_is_given_a_thinking_time(page, url, run):
    visit(page, url, "play", game="ewn")
    page.select_option("#rival-1", "simple")
    expect(page.locator("#time")).to_have_count(0)
    for rival, name in (("champion", "champion"), (f"run:{run}", run), ("mcts", "mcts")):
        visit(page, url, "play", game="ewn")
        page.select_option("#rival-1", rival)
        page.select_option("#time", "100")
        page.click("#start")
        expect(page.locator(".seats")).to_contain_text(f"Black ({name}:time=0.1)")
    too_long = {"game": "ewn", "seat1": "human", "seat2": "mcts", "milliseconds": 3001}
    assert "from 1 to 3000" in ask(url, "/api/play/start", body=too_long).json["error"]


def test_a_logged_game_is_reviewed_though_the_ladder_is_damaged(page, url, data_folder):
    with starting_from("...../.A.../..a../...../..... w 1"):
        game = sit_down(page, url, "ewn", "human", "random")
    assert "not over" in ask(url, "/api/review", {"id": game["id"]}).json["error"]
    page.click('[data-pick="b4-a5"]')
    expect(page.locator(".verdict")).to_contain_text("You reach a5.")
    page.get_by_role("link", name="Review").click()
    assert plotted(page, "chances") == [[1]]

    (data_folder / "ladder.txt").write_text("WWx")
    visit(page, url, "play")
    expect(page.locator(".results")).to_contain_text("of 1 game")
    expect(page.get_by_role("alert")).to_contain_text("line 1 has 'x'")
    page.get_by_role("link", name="Review").click()
    expect(page.locator(".conclusion")).to_contain_text("no fault with any move of White")
    assert "holds no game" in ask(url, "/api/game", {"line": 2}).json["error"]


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
        # Spacing the levels plays games, so only the test of an OpenSpiel game tries one.
        for rival in {*offer["opponents"]} - {"easy", "medium"}:
            started = start(url, offer["spec"], "human", *[rival] * (len(offer["seats"]) - 1))
            assert started.status == 200, started.body


def test_nothing_off_the_menu_can_be_seated(url, tmp_path, run):
    marker, code = tmp_path / "ran", tmp_path / "code.py"
    code.write_text(f"open({str(marker)!r}, 'w')")
    shutil.copytree(run, tmp_path / "other")
    rivals = [f"python:path={code}", f"engine:cmd=[touch {marker}]", "mc:rollouts=1000000000"]
    for rival in [*rivals, str(run), "ladder", f"easy:net={run}"]:
        assert "not among the opponents" in start(url, "ewn", "human", rival).json["error"]
    for rival in (f"run:{tmp_path / 'other'}", f"run:{run}/../..", f"run:{run}/.."):
        assert "was given no run" in start(url, "ewn", "human", rival).json["error"]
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
    games = [start(url, "ewn", "human", "random").json for _ in range(MAX_GAMES)]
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
