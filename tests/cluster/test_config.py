import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from in_process import answer, classic, finished_run, printed, refusal

from ludogen.cluster.settings.evolution import Request, new_recipe, stored_recipe
from ludogen.cluster.settings.toml import parse_assignment
from ludogen.cluster.store.evolutions import RunReader

EVOLVE = ("evolve", "--recipe", "classic")
SETTINGS = """# Für EWN
seed = 7
minutes = 1.5

[population]
size = 12
keep = 0.25
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = {"seed": 7, "network.shapes": [{"hidden": [2]}, {"hidden": []}]}
    return finished_run(tmp_path_factory.mktemp("config") / "run", settings)


def saved(text, encoding="utf-8"):
    Path("my.toml").write_bytes(text.encode(encoding))
    return "my.toml"


def resumed(run, settings, config=None):
    with RunReader(run) as reader:
        return stored_recipe(Request(config, settings, None, {}), reader.metadata())[0].settings


@pytest.mark.parametrize("game", ["ewn", "checkers", "crusher:size=4", "switch:players=3"])
def test_the_printed_settings_read_back_as_the_defaults(game):
    text = printed("config", "--recipe", "classic", "--game", game)
    defaults = classic({"game": game}).settings
    assert classic(config=saved(text)).settings == defaults
    assert (
        defaults.model_dump(mode="json", exclude_none=True).items() <= tomllib.loads(text).items()
    )
    assert answer("config", "--recipe", "classic", "--game", game) == tomllib.loads(text)


def test_every_printed_setting_is_explained():
    lines = printed("config", "--recipe", "classic").splitlines()
    comments = [lines[at - 1] for at, line in enumerate(lines) if " = " in line and at > 2]
    assert len(comments) > 25
    assert all(line.startswith("# ") and not line.startswith("# None") for line in comments)


def test_a_runs_printed_settings_read_back_as_its_own(run):
    file = saved(printed("config", run.path))
    assert classic(config=file).settings == resumed(run, {}) == resumed(run, {}, file)
    assert resumed(run, {}).seed == 7


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SETTINGS.replace("\n", "\r\n"), "utf-8-sig"),
        (SETTINGS.replace("\n", "\r\n"), "utf-16"),
        (SETTINGS.replace("\n", "\r"), "latin-1"),
        (SETTINGS.upper().strip(), "utf-8"),
        ('seed = "7"\nminutes = "1.5"\npopulation.size = 12.0\n"Population.keep" = 0.25', "utf-8"),
    ],
    ids=["bom", "utf-16", "latin-1", "capitals", "quoted-and-dotted"],
)
def test_a_file_reads_alike_however_it_was_saved(text, encoding):
    expected = {"seed": 7, "minutes": 1.5, "population": {"size": 12, "keep": 0.25}}
    assert classic(config=saved(text, encoding)).settings == classic(expected).settings


def test_flags_override_set_which_overrides_the_file():
    flags = {"recipe": "classic", "seed": 9, "runtime.workers": 2, "minutes": None}
    request = Request(saved(SETTINGS), {"seed": 8, "population.size": 30}, None, flags)
    recipe, placement = new_recipe(request)
    settings = recipe.settings
    assert (settings.seed, settings.minutes, placement.workers) == (9, 1.5, 2)
    assert (settings.population.size, settings.population.keep) == (30, 0.25)


def test_either_limit_replaces_those_before_it():
    def limits(settings, config=None):
        found = classic(settings, config).settings
        return found.generations, found.minutes

    assert limits({}) == (classic().default_generations, None)
    assert limits({"minutes": 2}) == (None, 2)
    assert limits({"generations": 5}, saved(SETTINGS)) == (5, None)
    assert limits({"generations": 5, "minutes": 2}) == (5, 2)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("key=100", 100),
        (" key = 0.5 ", 0.5),
        ('key="a b"', "a b"),
        ("key=race:depth=2", "race:depth=2"),
        ("key=[]", []),
        ("key=[{hidden=[4, 2]}]", [{"hidden": [4, 2]}]),
        ("key=[board, derived,]", ["board", "derived"]),
        ("key=[simple:keep=1,danger=3, random]", ["simple:keep=1,danger=3", "random"]),
        ("key=[mc:policy=[simple:keep=1,eat=3],race]", ["mc:policy=[simple:keep=1,eat=3]", "race"]),
    ],
)
def test_set_takes_toml_with_or_without_its_quotes(text, value):
    assert parse_assignment(text) == ("key", value)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("populaton.size=5", "Did you mean population"),
        ("population.sise=5", "Did you mean size"),
        ("size=5", "Did you mean population.size"),
        ("runtime.worker=2", "Did you mean workers"),
        ("network.shapes=[{hiden=[3]}]", "Did you mean hidden"),
        ("network.inputs=[derivd]", "Did you mean derived"),
        ("variation.unary=[sin]", "Did you mean sine"),
        ("evaluation.opponents=[simpel]", "Did you mean simple"),
        ("game=chekers", "Did you mean checkers"),
        ("population.size", "KEY=VALUE"),
        ("population.size=1", "population.size should be greater than or equal to 2 (got 1)"),
        ("population.size=true", "a number, not true"),
        ("population.keep=20", "population.keep should be less than 1"),
        ("population.fresh=0.9", "add up to 1 at most"),
        ("population=3", "population should be a table"),
        ("runtime=3", "it should be a table"),
        ("runtime.workers=-1", "workers should be greater"),
        ("generations=0", "generations should be greater"),
        ("minutes=nan", "finite"),
        ("seed=-1", "seed should be greater"),
        ("seed=" + "9" * 5000, "seed"),
        ("seed=0x" + "f" * 5000, "seed"),
        ("evaluation.opponents=[]", "Nobody is left to play"),
        ("evaluation.peers=100000", "at most population.size"),
        ("evaluation.games=10000000", "games at most"),
        ("network.shapes=[{hidden=[20], links=[5, 20]}]", "need at least 20"),
        ("network.shapes=[{hidden=[10000000000]}]", "at most"),
        ("network={output='policy', depth=2}", "depth must be 1"),
        ("variation={weights=0, shifts=0, links=0, operations=0}", "above 0"),
        ("variation.binary=[]", "at least 1 item"),
        ("strength.opponent=runs/absent", "Cannot read runs/absent"),
        ("game=mine.py", "Name it with --game"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_setting_is_named_before_any_folder_is_made(assignment, cause):
    assert cause in refusal(*EVOLVE, "--set", assignment)
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("seed = 1\nminutes = 1,5\n", "line 2"),
        ("game = ewn\n", "not valid TOML"),
        ("\nseed =\xa07\n", r"'seed =\xa07'"),
        ("seed = " + "9" * 5000, "not valid TOML"),
        ("version = 99\n", "format version 99"),
        ("seed = 1\nSeed = 2\n", "seed is given twice"),
        ("[population]\nsize = 5\n[Population]\nsize = 6\n", "size is given twice"),
        ("a = " + "[" * 5000, "nests"),
        ("a." * 20 + "a = 1", "nest"),
        ("#" * 2_000_000, "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_named_before_any_folder_is_made(text, cause):
    message = refusal(*EVOLVE, saved(text), "--out", "run")
    assert "my.toml" in message and cause in message
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["absent.toml"], "Cannot read absent.toml"), (["--set", "sed=1"], "Did you mean seed")],
)
def test_a_real_process_refuses_without_importing_ray(words, cause):
    command = [sys.executable, "-X", "importtime", "-m", "ludogen.cluster", *EVOLVE, *words]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    lines = done.stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines if line.startswith("import time:")}
    assert "click" in imported and "ray" not in imported
    (message,) = (line for line in lines if not line.startswith("import time:"))
    assert cause in message
    assert (done.returncode, done.stdout, list(Path().iterdir())) == (2, "", [])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "seed=8"], "seed from 7 to 8"),
        (["--set", "population.size=7"], "population.size from 6 to 7"),
        (["--set", "evaluation.opponents=[random]"], "evaluation.opponents"),
        (["--set", "variation.step=1"], "variation.step"),
        (["--set", "recipe=learn"], "Changing recipe"),
        (["--config", "my.toml"], "population.keep"),
        (["--game", "checkers"], "not checkers"),
        (["--game", "ewn:variant=black-hole"], "it is for ewn"),
        (["--generations", 2], "already has 3 generations"),
    ],
)
def test_resume_refuses_a_change_that_would_alter_results(run, words, cause):
    saved(SETTINGS)
    before = answer("status", run.path)
    assert cause in refusal("resume", run.path, *words)
    assert answer("status", run.path) == before


def test_resume_accepts_changes_that_alter_no_result(run):
    changes = {"minutes": 5, "strength.games": 50, "runtime.workers": 2, "seed": 7}
    settings = resumed(run, changes)
    assert (settings.generations, settings.minutes, settings.strength.games) == (None, 5, 50)


def test_evolve_never_overwrites(run):
    before = run.database.read_bytes()
    assert "ludogen resume" in refusal(*EVOLVE, "--out", run.path)
    assert run.database.read_bytes() == before
    saved(SETTINGS)
    assert "is not empty" in refusal(*EVOLVE, "--out", ".")
    assert "my.toml" in refusal(*EVOLVE, "--out", "my.toml")
    assert [path.read_text("utf-8") for path in Path().iterdir()] == [SETTINGS]
