import json
import re
import shlex
from pathlib import Path

import pytest
from ewn_model import START
from in_process import answer, finished_run, ludogen, printed, refusal
from tiny_runs import TINY

from ludogen.cluster.cli import main
from ludogen.games.position import Position
from ludogen.games.records.files import read_records
from ludogen.games.registry import load_game

GAMES = ["ewn", "checkers", "crusher", "switch:players=3"]
MATCH = ("match", "simple", "random")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return finished_run(tmp_path_factory.mktemp("cli") / "run").path


def random_match(game, *words):
    return answer("match", "--game", game, *["random"] * load_game(game).seats, *words)


COMMANDS = dict(main.ludogen.commands)
COMMANDS |= {f"brain {name}": one for name, one in COMMANDS.pop("brain").commands.items()}


@pytest.mark.parametrize("name", sorted(COMMANDS))
def test_every_commands_help_has_an_example_that_parses(name):
    examples = printed(*name.split(), "--help").partition("Example:")[2]
    (words,) = re.findall(rf"^ +ludogen {name}\b([^>\n]*)", examples, re.MULTILINE)[:1]
    command = COMMANDS[name]
    assert command.make_context(name, shlex.split(words)).args == []
    *group, last = name.split()
    assert last in printed(*group, "--help")


def test_match_reports_a_table_of_two():
    result = answer(*MATCH, "--games", 199, "--seed", 3)
    assert result.keys() >= {"games", "players", "seconds", "digest", "pairs", "elo", "elo_error"}
    first, second = result["players"]
    assert (result["games"], first["name"], second["name"]) == (200, "simple", "random")
    assert (first["wins"], first["draws"], first["losses"]) == (second["losses"], 0, second["wins"])
    assert first["score"] == pytest.approx(first["wins"] / 200) == 1 - second["score"]
    assert result["pairs"][2] + 2 * result["pairs"][4] == first["wins"]
    assert sum(result["pairs"]) == 100
    assert result["elo"] > result["elo_error"] > 0
    text = printed(*MATCH, "--games", 200, "--seed", 3)
    assert result["digest"] in text and f"{first['score']:.1%}" in text
    assert result["digest"] != answer(*MATCH, "--games", 200, "--seed", 4)["digest"]


def test_match_rounds_up_to_every_seating_of_three():
    result = random_match("switch:players=3", "--games", 7, "--record", "games.jsonl")
    assert result["games"] == 12
    assert not result.keys() & {"pairs", "elo", "elo_error"}
    assert [one["wins"] + one["draws"] + one["losses"] for one in result["players"]] == [12] * 3
    assert sum(one["score"] for one in result["players"]) == pytest.approx(1.5)


def test_perft_counts_from_the_start_or_a_position():
    assert answer("perft", "--game", "ewn", "--depth", 3, "--position", START) == {
        "nodes": [18, 324, 6162]
    }
    assert printed("perft", "--depth", 1).split() == ["depth", "nodes", "1", "18"]


def test_status_reports_a_run_whose_champion_plays(run):
    status = answer("status", run)
    assert (status["state"], status["generation"], status["games"]) == ("finished", 3, 672)
    assert re.fullmatch("[0-9a-f]{64}", status["digest"])
    assert status["digest"] in printed("status", run)
    assert answer("match", status["champion"], "simple", "--games", 10)["games"] == 10


def test_status_lists_any_generations_individuals(run):
    first = answer("status", run, "--generation", 1)["population"]
    assert [(one["origin"], one["age"]) for one in first] == [("fresh", 0)] * 6
    assert printed("status", run, "--population").count("discarded") == 4
    assert "has no 4" in refusal("status", run, "--generation", 4)


@pytest.mark.parametrize("command", ["stop", "resume"])
def test_a_finished_run_is_left_as_it_is(run, command):
    before = answer("status", run)
    assert answer(command, run) == before


def test_cores_is_a_flag_for_that_setting():
    tiny = [f"--set={key}={value}" for key, value in TINY["learn"].items()]
    answer("evolve", "--cores", 3, "--generations", 1, "--workers", 0, "--out", "run", *tiny)
    assert answer("config", "run")["cores"] == 3
    assert "cores" in refusal("evolve", "--cores", 3, "--recipe", "classic")


def test_list_shows_games_and_players_with_their_options():
    found = answer("list")
    games, players = ({one["name"]: one for one in found[kind]} for kind in ("games", "players"))
    assert games.keys() >= {"ewn", "checkers", "crusher", "switch"}
    assert "champion" in players
    assert "classic" in [recipe["name"] for recipe in found["recipes"]]
    assert "black-hole" in games["ewn"]["options"][0]["choices"]
    assert {one["name"]: one["default"] for one in players["mc"]["options"]}["rollouts"] == 1000
    for entry in [*games.values(), *players.values()]:
        assert entry["about"] and all(option["about"] for option in entry["options"])
    text = printed("list", "--game", "checkers")
    assert "level" in text and "rollouts=1000" in text and "(ewn)" not in text


def test_check_passes_a_built_in_game():
    found = answer("check", "--game", "ewn")
    assert (found["ok"], found["problems"], found["compiled"]) == (True, [], None)
    assert (found["compile_notes"], found["grid"]["cells"]) == ([], 25)


@pytest.mark.parametrize(
    ("game", "file"), [*((game, "games.jsonl") for game in GAMES), ("checkers", "new/games.PDN")]
)
def test_recorded_games_replay(game, file):
    result = random_match(game, "--games", 6, "--record", file)
    replayed = answer("replay", file)
    assert replayed["games"] == result["games"] == 6
    assert replayed["plies"] > 60
    shown = printed("replay", file, "--number", 2)
    assert re.findall(r"^Game \d", shown, re.MULTILINE) == ["Game 2"]
    assert "no game 7" in refusal("replay", file, "--number", 7)
    if file.endswith("PDN"):
        assert Path(file).read_text().count('[GameType "21') == 6
    else:
        lines = [json.loads(line) for line in Path(file).read_text().splitlines()]
        decided = sum(line["places"].count(0) == 1 for line in lines)
        assert decided == sum(player["wins"] for player in result["players"])


def test_replay_counts_the_seats_moves_and_names_an_illegal_one():
    answer(*MATCH, "--games", 2, "--record", "games.jsonl")
    games = [json.loads(line) for line in Path("games.jsonl").read_text().splitlines()]
    plies = sum("-" in move for game in games for move in game["moves"])
    assert answer("replay", "games.jsonl") == {"games": 2, "plies": plies}
    games[1]["moves"][1] = "a1-e5"
    Path("games.jsonl").write_text("\n".join(map(json.dumps, games)))
    message = refusal("replay", "games.jsonl", "--json")
    assert "game 2" in message and "a1-e5" in message


@pytest.mark.parametrize("spec", GAMES)
def test_deals_start_from_the_openings_in_turn(spec):
    game, starts = load_game(spec), []
    for index in range(2):
        position = Position.start(game, index)
        position.play(position.legal()[-index])
        starts.append(position.text())
    Path("book.txt").write_text("# Two openings\r\n" + "\r\n\r\n".join(starts), "utf-8-sig")
    seatings = {2: 2, 3: 6}[game.seats]
    random_match(spec, "--games", 3 * seatings, "--openings", "book.txt", "--record", "games.jsonl")
    played = [record.start.text() for record in read_records(Path("games.jsonl"))]
    assert starts[0] != starts[1]
    assert played == [starts[deal % 2] for deal in range(3) for _ in range(seatings)]


def test_recorded_pdn_serves_as_openings():
    random_match("checkers", "--games", 2, "--record", "book.pdn")
    words = ["--openings", "book.pdn", "--opening-plies", 9, "--record", "games.pdn", "--seed", 1]
    random_match("checkers", "--games", 4, *words)
    book, played = (list(read_records(Path(name))) for name in ("book.pdn", "games.pdn"))
    assert [one.moves[:9] for one in played] == [one.moves[:9] for one in book for _ in range(2)]
    assert played[0].moves != book[0].moves


def test_a_record_is_never_overwritten():
    Path("games.jsonl").write_text("precious")
    assert "exists already" in refusal(*MATCH, "--record", "games.jsonl")
    assert Path("games.jsonl").read_text() == "precious"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("frobnicate", "No such command"),
        ("match simple", "ewn has 2 seats: name that many players.\n"),
        ("match --game switch random", "switch has 2 seats: name that many players.\n"),
        ("match --game switch:rules=house random random random", "switch:players=3,rules=house."),
        ("match --game ewm simple random", "Did you mean ewn"),
        ("match --game ewn:variant=blackhole simple random", "Did you mean black-hole"),
        ("match simple randon --record games.jsonl", "Did you mean random"),
        ("match simple random --games 0", "games should be greater"),
        ("match simple random --games many", "--games"),
        ("match simple random --seed -1", "seed should be greater"),
        ("match simple random --workers -1", "workers should be greater"),
        ("match simple random --workers 99999 --record games.jsonl", "workers at most"),
        ("match simple random --device cuda", "Unknown device"),
        ("match simple random --record games.pdn", "PDN holds only checkers"),
        ("match simple random --record " + "x" * 300, "too long"),
        ("match simple random --openings absent.txt", "absent.txt"),
        ("perft", "--depth"),
        ("perft --depth 0", "from 1 to"),
        ("perft --depth 1 --position abc", "Bad ewn position 'abc'"),
        ("replay absent.jsonl", "absent.jsonl"),
        ("status absent", "no run in absent"),
        ("status " + "x" * 300, "too long"),
        ("stop absent", "no run in absent"),
        ("resume absent", "no run in absent"),
        ("config --recipe clasic", "Did you mean classic"),
        ("list --game shogi", "Unknown game 'shogi'"),
        ("check --game absent.py", "absent.py"),
        ("tournament simple:keep=1..3 random", "in a tournament 1|2|3"),
        ("engine simpel", "Did you mean simple"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_input_gets_one_message_and_leaves_nothing(line, cause):
    assert cause in refusal(*line.split(), "--json")
    assert not any(Path().iterdir())


def test_text_from_a_user_cannot_steer_the_terminal():
    assert "\x1b" not in refusal("replay", "\x1b[2Jgames.jsonl")


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (KeyboardInterrupt(), 130, ""),
        (OSError(28, "No space left", "file"), 1, "Error: Cannot use file: No space left."),
    ],
)
def test_other_endings_have_their_own_status(monkeypatch, error, status, message):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("ludogen.cluster.api.perft", fail)
    outcome = ludogen("perft", "--depth", 1)
    assert (outcome.status, outcome.out, outcome.err.strip()) == (status, "", message)


def test_the_players_imply_the_game_unless_it_is_named(tmp_path):
    assert answer("match", "random", "level:n=1", "--games", 2)["game"] == "checkers"
    variant = "ewn:variant=black-hole"
    finished_run(tmp_path / "run", {"game": variant, "generations": 1})
    assert answer("match", "simple", tmp_path / "run", "--games", 2)["game"] == variant
    assert (
        answer("match", "simple", tmp_path / "run", "--games", 2, "--game", "ewn")["game"] == "ewn"
    )
    assert "--game checkers" in refusal("match", "--game", "ewn", "level", "random")


def test_a_game_or_a_run_in_the_place_of_settings_gets_the_right_option(tmp_path):
    assert "--game checkers" in refusal("evolve", "checkers")
    assert "--from" in refusal("evolve", tmp_path)
