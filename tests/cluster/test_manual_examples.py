"""The commands and Python examples of the manual, and the files in examples/, still work.

Each page is run from top to bottom, with small budgets and without Ray, in a folder that holds
`examples/` and a small EWN run called `runs/ewn-1`. Whatever `NOT_RUN` matches is only checked: the
real command line must parse it, and the settings, games, players and options that it names must
exist. A block that starts with a comment such as `# hasty.py` is also saved under that name.
"""

import ast
import contextlib
import functools
import json
import re
import shlex
import shutil
import sys
import tomllib
import types
import typing
from itertools import pairwise
from pathlib import Path

import click
import pytest
from in_process import ludogen
from pydantic import BaseModel
from tiny_runs import TINY

from ludogen import games
from ludogen.agents.evolution.registry import DEFAULT_RECIPE, RECIPES, recipe_class
from ludogen.agents.players import registry as players
from ludogen.agents.playtests import balance, plan, sizing
from ludogen.cluster import api
from ludogen.cluster.cli.main import ludogen as command_line
from ludogen.cluster.play.seating import SPECIAL_PLAYERS
from ludogen.cluster.store import playtest_page
from ludogen.games.core.spec import parse_spec
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# test_notebook.py runs the notebook.
EXAMPLES = sorted(path for path in (ROOT / "examples").iterdir() if path.suffix in (".py", ".toml"))

NOT_RUN = {
    "would compile the kernels of one more game": r"checkers|crusher|switch|openspiel|\.pdn\b",
    "needs a cluster": r"--address|address=",
    "needs a device, or starts Ray": r"(?i:opencl)|ludogen doctor",
    "serves until it is interrupted": r"ludogen dashboard",
    "has a placeholder in capitals": r"ludogen .* (RUN|DIR|FILE|PLAYER|SPEC|GAME)\b",
    "starts a program of the reader's": r"\./",
    "cannot run without the rest of its file": r"^python excerpt",
}
NOT_RUN_PAGES = {"benchmarks.md": "its runs build on each other, and their settings are the point"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


# Reading the manual.

_BLOCK = re.compile(r"(?m)^```(.*)\n((?s:.*?))^```$|^\n((?: {4}.*\n)+)")


def steps_of(text):
    """Yield a page's code in order, as (language, code). A shell's code comes line by line."""
    for language, fenced, indented in _BLOCK.findall(text):
        if language.startswith(("python", "toml")):
            yield language, fenced
        else:
            for line in re.sub(r"\\\n", "", fenced or indented).splitlines():
                if language != "console" or line.startswith("$ "):
                    yield "shell", line.strip().removeprefix("$ ")


def split_line(line):
    """Return the words after `ludogen`, what `echo` pipes in, and the file after `>`."""
    parts = re.fullmatch(r"(?:echo (.*) \| )?(?:\w+=\S+ )*ludogen (.*?)(?: > (\S+).*)?", line)
    if parts:
        echoed, words = shlex.split(parts[1] or ""), shlex.split(parts[2], comments=True)
        return words, " ".join(echoed), parts[3]
    return None


# Checking names.


def keys_of(model, prefix=""):
    """Yield the dotted keys of a class of settings."""
    for name, field in model.model_fields.items():
        yield prefix + (field.alias or name)
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from keys_of(kind, f"{prefix}{name}.")


@functools.cache
def catalogue():
    return api.catalogue()


@functools.cache
def setting_keys():
    return {key for recipe in RECIPES.values() for key in keys_of(recipe.settings_class)}


def check_setting(key):
    is_open = key.partition(".")[0] in ("strategy", "runtime", "config")
    assert is_open or key in setting_keys(), f"No recipe has the setting {key}."


def check_spec(spec, kind):
    """Check the name and options of a spec of one of the "games" or "players"."""
    name, options = parse_spec(spec) if "=" in spec.partition(":")[2] else (spec, {})
    entries = {entry["name"]: entry["options"] for entry in catalogue()[kind]}
    is_path = spec.partition(":")[0].isupper() or "/" in name or "." in name
    if (kind == "games" and (is_path or name.startswith("openspiel"))) or name in SPECIAL_PLAYERS:
        return
    name = "net" if is_path or name == "champion" else name
    assert name in entries, f"{name} is not among the {kind}."
    known = {"name", "tc", "time_margin", *(option["name"] for option in entries[name])}
    unknown = {key for key in options if not key.startswith("option.")} - known
    # These two pass any further options on to the reader's own code.
    assert not unknown or name in ("engine", "python"), f"{name} has no option {unknown}."


def find_command(words):
    """Return the click command that the words start with, and the rest of the words."""
    command = command_line
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        assert words[0] in command.commands, f"There is no command {words[0]}."
        command, words = command.commands[words[0]], words[1:]
    return command, words


def flags_of(command):
    inner = getattr(command, "commands", {}).values()
    own = {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}
    return own.union({"--help"}, *map(flags_of, inner))


@functools.cache
def any_flags():
    """Return the flags of all commands, and those in the benchmarks and the deployment files."""
    files = [*(ROOT / "benchmarks").glob("*.py"), *(ROOT / "deploy").rglob("*.*")]
    others = re.findall(r"--[a-z-]+", " ".join(file.read_text() for file in files))
    return flags_of(command_line).union(others)


def parse(words):
    """Parse a command, and list the values of each flag or argument; for `--set`, the keys."""
    command, rest = find_command(words)
    values = command.make_context(command.name, [*rest]).params
    given = {}
    for param in command.params:
        value = values.get(param.name)
        listed = value if isinstance(value, tuple | dict) else [value]
        given[param.opts[0]] = [item for item in listed if item is not None]
    return given


def check_command(words):
    for name, values in parse(words).items():
        for value in values:
            if name in ("--set", "--vary"):
                check_setting(value.partition("=")[0])
            elif name == "--game":
                check_spec(value, "games")
            elif name == "--recipe" and not value.endswith(".py"):
                recipe_class(value)
            elif name in ("player", "players", "spec", "--against", "--anchor", "--judge"):
                check_spec(value, "players")


def check_python(code, namespace):
    """Check that an example's imports work, and that the public names that it uses exist."""
    for statement in ast.parse(code).body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            exec(ast.unparse(statement), namespace)
    check_public_names(code)


def check_public_names(text):
    for owner, name in re.findall(r"(?<![\w/-])(api|games)\.(?!jsonl\b|pdn\b|py\b)(\w+)", text):
        assert hasattr({"api": api, "games": games}[owner], name), f"There is no {owner}.{name}."


def check_toml(code):
    for name, value in tomllib.loads(code).items():
        if name != "project":
            for key in [f"{name}.{key}" for key in value] if isinstance(value, dict) else [name]:
                check_setting(key)


# Running with small budgets.


def tiny_settings(recipe):
    """A recipe that has no small settings plays at its defaults, with a short final test."""
    return TINY.get(recipe or DEFAULT_RECIPE, {"strength.games": 20})


def fewer_games(count):
    return max(64, count // 500)


def shrunk(words):
    """Return the words of the same command with a small budget, to run in this process."""
    name, given = words[0], parse(words)
    words = [re.sub(r"\b(rollouts|simulations|nodes)=\d+", r"\1=20", word) for word in words]
    extra = ["--workers=0"] if "--workers" in given else []
    if name in ("evolve", "study"):
        words = without(words, "--minutes", "--games")
        extra += ["--generations=2"] if name == "evolve" else ["--generations=1", "--seeds=1"]
        words[1:1] = [f"--set={key}={json.dumps(value)}" for key, value in settings_for(given)]
    elif name == "playtest":
        words, extra = without(words, "--minutes", "--games"), [*extra, "--games=4"]
    elif name == "resume":
        extra += ["--minutes=0.001" for _ in given["--minutes"]]
        extra += [f"--games={fewer_games(count)}" for count in given["--games"]]
        extra += ["--seeds=2" for _ in given["--seeds"]]
    elif "--games" in given:
        extra.append(f"--games={fewer_games(sum(given['--games']))}")
    return [word for word in words if word != "--detach"] + extra


def without(words, *flags):
    """Return the words without these flags and their values."""
    return [word for last, word in pairwise(["", *words]) if not {last, word} & {*flags}]


def settings_for(given):
    """Return the small settings for a new run's recipe, except for those that a study varies."""
    varied = {axis.partition("=")[0] for axis in given.get("--vary", [])}
    files = [tomllib.loads(Path(file).read_text()) for file in given["config"]]
    recipes = [*given["--recipe"], *(file.get("recipe") for file in files)]
    if "recipe" in varied or (given.get("--from") and not recipes):
        recipes = ["any"]
    settings = tiny_settings(recipes[0] if recipes else None)
    return [(key, value) for key, value in settings.items() if key not in varied]


def shrunk_call(function):
    """Wrap a function of the API that plays games, as `shrunk` does for a command."""

    def call(*arguments, **named):
        if "games" in named:
            named["games"] = fewer_games(named["games"])
        if named.pop("minutes", None) or function.__name__ == "evolve":
            named.setdefault("generations", 2)
        if function.__name__ == "evolve":
            named["settings"] = tiny_settings(named.get("recipe")) | named.get("settings", {})
        return function(*arguments, **named | {"workers": 0})

    return call


def run_command(words, stdin="", out=None):
    outcome = ludogen(*shrunk(words), stdin=stdin.encode())
    assert outcome.status == 0, outcome.err + outcome.out
    if out:
        Path(out).write_text(outcome.out)


def run_page(text, namespace, may_run=True):
    """Run or check each step of a page. Returns the commands and blocks that were really run."""
    ran, unmade = [], set()
    for language, code in steps_of(text):
        print(code)  # So that a failure's report shows which step it was.
        may_run = may_run and not code.startswith("export RAY_ADDRESS")
        is_run = may_run and not any(
            re.search(rule, f"{language} {code}") for rule in NOT_RUN.values()
        )
        if saved := re.match(r"# (\w+\.(?:py|toml))\b", code):
            Path(saved[1]).write_text(code)
        if language.startswith("toml"):
            check_toml(code)
        elif language.startswith("python"):
            check_python(code, namespace)
            if is_run:
                exec(code, namespace)
                ran.append(code)
        elif code.startswith("cp ") and is_run:
            shutil.copy(*shlex.split(code, comments=True)[1:])
        elif parts := split_line(code):
            words, stdin, out = parts
            if is_run and not unmade.intersection(words):
                run_command(words, stdin, out)
                ran.append(code)
            else:
                check_command(words)
                unmade.update([out, *parse(words).get("--out", [])])
    return ran


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first") / "ewn-1"
    run_command(["evolve", "--out", str(folder)])
    return folder


@pytest.fixture
def namespace(tmp_path, monkeypatch, first_run):
    """Enter a reader's working folder. Returns the globals for a page's Python examples."""
    shutil.copytree(first_run, tmp_path / "runs/ewn-1")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "connect", lambda **named: contextlib.nullcontext())
    for name in ("evolve", "resume", "match", "tournament", "study", "tune", "rate"):
        monkeypatch.setattr(api, name, in_python_only(getattr(api, name)))
    monkeypatch.setattr(sizing, "_BUDGET", 100_000)
    monkeypatch.setattr(plan, "_SOLVER_MOVES", 100)
    for name, least in {"_ROUNDS": 1, "_FEWEST_CANDIDATES": 1, "_FINALS": [(1, 1)]}.items():
        monkeypatch.setattr(balance, name, least)
    monkeypatch.setattr(playtest_page, "plots_of", lambda result, index: {})
    module = types.ModuleType("__manual__")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    return vars(module)


def in_python_only(function):
    """Commands call the API too, and their budgets are small already."""
    small = shrunk_call(function)
    return lambda *arguments, **named: (
        function if click.get_current_context(silent=True) else small
    )(*arguments, **named)


@each_page
def test_the_pages_commands_and_examples_work(page, namespace):
    run_page(page.read_text(encoding="utf-8"), namespace, page.name not in NOT_RUN_PAGES)


@each_page
def test_the_names_in_the_pages_prose_exist(page):
    prose = _BLOCK.sub("", page.read_text(encoding="utf-8"))
    sections = {key.partition(".")[0] for key in setting_keys() if "." in key}
    for code in re.findall(r"`([^`]+)`", prose):
        first, *rest = words = code.split()
        check_public_names(code)
        if first == "ludogen" or first in command_line.commands or re.match(r"--\w", first):
            is_named = first == "ludogen" and rest and rest[0].islower()
            known = flags_of(find_command(rest[:1])[0]) if is_named else any_flags()
            flags = {word.partition("=")[0] for word in words if word.startswith("--")}
            assert flags <= known, f"`{code}` names a flag that does not exist."
        key = re.fullmatch(r"(?:--set )?((\w+)\.\w+)(?: ?=.*)?", code)
        if key and key[2] in sections and not re.search(r"\.(py|js|jsonl?|toml|csv|png)$", code):
            check_setting(key[1])


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_works_with_the_command_at_its_top(example, namespace):
    (line, *_) = re.findall(r"ludogen \w+ [^`\n]*examples/[^`\n]*", example.read_text())
    # A file of settings suits any game, and EWN's kernels are at hand.
    run_command(split_line(line)[0] + (["--game=ewn"] if example.suffix == ".toml" else []))


def test_the_parts_that_extending_builds_can_be_registered_and_used(namespace, monkeypatch):
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    run_page(page, namespace)
    monkeypatch.setitem(sys.modules, "ludogen.agents.players.nth", sys.modules["__manual__"])
    monkeypatch.setitem(players._KINDS, "nth", "nth.Nth")
    monkeypatch.setitem(RECIPES, "climb", namespace["Climb"])
    tries = re.findall(r"`(ludogen [^`]*(?:nth|climb)[^`]*)`", page)
    assert len(tries) == 3
    for line in tries:
        run_command(split_line(line)[0])
    linear = namespace["LinearArchitecture"]
    (sample,) = linear.samples()
    outputs = sample.bank.evaluate(sample.networks, sample.features)
    assert outputs.tolist() == linear.expected(sample)
    assert linear(load_game("ewn")).random_genome(0, Stream()).any()


@pytest.mark.parametrize("game", ["ewn", "checkers"], ids=["run", "only checked"])
@pytest.mark.parametrize(
    "line",
    [
        "ludogen gone --game GAME",
        "ludogen match --game GAME random random --gone",
        "ludogen match --game GAME random gone",
        "ludogen match --game GAME random mc:gone=1",
        "ludogen match --game GAME:gone=1 random random",
        "ludogen evolve --game GAME --set network.gone=1",
        "ludogen evolve --game GAME --recipe gone",
    ],
)
def test_a_name_that_is_gone_is_noticed(line, game, namespace):
    with pytest.raises((AssertionError, click.UsageError, api.InputError), match="gone"):
        run_page(f"\n    {line.replace('GAME', game)}\n", namespace)


def test_steps_are_found_in_every_kind_of_block(namespace):
    page = (
        "\n    ludogen perft \\\n        --depth 1 > counts.txt  # a comment\n"
        "\n```console\n$ ludogen list\nludogen is no command here\n```\n"
        "\n```python\n# answer.py\nanswer = 42\n```\n"
        "\n    export RAY_ADDRESS=ray://localhost:10001\n    ludogen runs\n"
    )
    assert len(run_page(page, namespace)) == 3
    assert namespace["answer"] == 42
    assert Path("counts.txt").read_text() and Path("answer.py").exists()
