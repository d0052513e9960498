"""The public surface. Each section maps a name to what a user may rely on about it."""

import dataclasses
import http.client
import inspect
import json
import re
import subprocess
import sys
import tomllib
import typing
from functools import cached_property
from pathlib import Path
from unittest import mock

import click
import pydantic
from in_process import answer, ludogen, printed

from ludogen import games
from ludogen.cluster import api
from release import saved_files
from release.pins import differences, empty_folder, local_answer
from release.seeded import STRATEGY

REQUIRED = "required"
"""Marks what a user must supply, so that adding one to something released is a break."""

# Only `play` and `dashboard` make these, from parts that are not public.
_NOT_CONSTRUCTED = ("Sitting", "Dashboard")
_PATHS = """
    / /api/cluster /api/runs /api/run /api/curve /api/population /api/lineage /api/champion
    /api/champion-id /api/network /api/network/outputs /api/network/position /api/tournament
    /api/tournament/tables /api/tournament/game /api/play/menu /api/play/scores /api/play/game
    /api/play/start /api/play/hint /api/play/move /api/play/step /api/play/resign
"""
_COMMANDS = """
    status classic
    status learn --population
    status tournament
    status match
    status training
    stop learn
    runs
    logs learn
    fetch learn copy
    export learn --champion a.json --history a.csv
    export tournament --results b.csv --record b.jsonl
    config classic
    sprt --pairs 10,20,40,25,12 --elo0 0 --elo1 5
    brain show crusher.brain
    analyse race:depth=1 --workers 1
    scores
    scores --stats data/ladder.txt
    replay ewn.jsonl
    perft --depth 2
    check --game crusher:size=2,max_plies=2
    list
"""
_COMMANDS_THAT_PLAY = """
    evolve settings.toml --generations 1
    resume classic
    resume tournament
    resume training
    match simple random --games 4
    match simple random --games 4 --sprt 0,5
    match --game switch:players=3 random random random --games 6
    tournament simple random --games 4
    brain train --game crusher:size=2 --games 2 --out brain
"""


def breaks(old, new):
    """A line for each thing in a section that would break a user of the release."""
    binding = {key: _still_binding(entry, new.get(key)) for key, entry in old.items()}
    demands = [
        f"{key} is newly required"
        for key, entry in new.items()
        if _is_required(entry) and not _is_required(old.get(key)) and key.rpartition(" ")[0] in old
    ]
    return differences(binding, new) + demands


def _is_required(entry):
    return isinstance(entry, dict) and REQUIRED in entry


def _still_binding(old, new):
    """What was required may become optional, and the key of a TypedDict shows no default."""
    free = (REQUIRED, "default") if new == {"kind": "keyword"} else (REQUIRED,)
    return {key: old[key] for key in old if key not in free} if isinstance(old, dict) else old


def python_names():
    found = {}
    for prefix, module in [("api", api), ("games", games)]:
        public = {name: getattr(module, name) for name in module.__all__}
        for name, value in public.items():
            found |= describe(f"{prefix}.{name}", value)
            if inspect.isclass(value):
                bases = (other for other in public if public[other] in value.__mro__[1:])
                found |= {f"{prefix}.{name} is a {base}": True for base in bases}
    return found


def describe(name, value):
    if isinstance(value, int):
        return {name: value}
    if typing.get_origin(value):
        return {name: "type"}
    if not inspect.isclass(value):
        return {name: "function", **_parameters(name, value)}
    found = {name: "class"}
    if dataclasses.is_dataclass(value):
        return found | {f"{name} {field.name}": "field" for field in dataclasses.fields(value)}
    if issubclass(value, Exception):
        return found
    if not (name.endswith(_NOT_CONSTRUCTED) or issubclass(value, pydantic.BaseModel)):
        found |= _parameters(name, value.__init__)
    return found | _members(name, value)


def _members(name, kind):
    found, abstract = {}, getattr(kind, "__abstractmethods__", ())
    for key in dir(kind):
        is_private = key.startswith("_") and key not in ("__enter__", "__exit__")
        if is_private or hasattr(pydantic.BaseModel, key):
            continue
        value, entry = getattr(kind, key), {"kind": "attribute"}
        if inspect.isroutine(value) and not isinstance(value, cached_property):
            entry = {"kind": "method"}
        elif isinstance(value, int | str):
            entry["default"] = repr(value)
        found[f"{name} .{key}"] = entry | ({REQUIRED: True} if key in abstract else {})
        if entry["kind"] == "method" and not key.startswith("_"):
            found |= _parameters(f"{name} .{key}", value)
    return found


def _parameters(name, function):
    found = {}
    given = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    for place, one in enumerate(given):
        if one.kind is one.VAR_KEYWORD:
            found |= {f"{name} {key}": entry for key, entry in _unpacked(one, function).items()}
        elif one.kind is one.VAR_POSITIONAL:
            found[f"{name} *"] = {"kind": "any number", "place": place}
        else:
            entry = {"kind": "keyword"}
            if one.kind is not one.KEYWORD_ONLY:
                kind = "positional" if one.kind is one.POSITIONAL_ONLY else "either"
                entry = {"kind": kind, "place": place}
            default = "a function" if callable(one.default) else repr(one.default)
            need = {REQUIRED: True} if one.default is one.empty else {"default": default}
            found[f"{name} {one.name}"] = entry | need
    return found


def _unpacked(parameter, function):
    """The keywords that `**name: Unpack[SomeTypedDict]` stands for."""
    hint = parameter.annotation
    if isinstance(hint, str):
        # Only this one: the function's other hints may name what it never imports.
        hint = eval(hint, inspect.unwrap(function).__globals__)
    if typing.get_origin(hint) is not typing.Unpack:
        return {}
    (keys,) = typing.get_args(hint)
    optional = {key: {"kind": "keyword"} for key in sorted(keys.__optional_keys__)}
    return optional | {key: {"kind": "keyword", REQUIRED: True} for key in keys.__required_keys__}


def command_line():
    # Asking for help shows click's own description, wherever Ludogen keeps it.
    with mock.patch.object(click.Context, "get_help", autospec=True, return_value="") as asked:
        printed("--help")
    root = asked.call_args.args[0]
    return _command("ludogen", root.command, root)


def _command(name, command, context):
    found, place = {name: "command"}, 0
    for one in command.get_params(context):
        need = {REQUIRED: True} if one.required else {}
        if isinstance(one, click.Argument):
            place += 1
            found[f"{name} #{place}"] = {"values": "any" if one.nargs < 0 else one.nargs} | need
            continue
        entry = {"values": 0 if one.is_flag else one.nargs} | need
        entry |= {"repeats": True} if one.multiple else {}
        found |= {f"{name} {flag}": entry for flag in sorted([*one.opts, *one.secondary_opts])}
    for word in command.list_commands(context) if isinstance(command, click.Group) else ():
        inner = command.get_command(context, word)
        found |= _command(f"{name} {word}", inner, click.Context(inner, context))
    return found


def json_keys():
    """Of every command but `doctor`, which starts Ray."""
    with saved_files.copy_of("0.1.0"):
        found = {line: answer(*line.split()) for line in _lines(_COMMANDS)}
        found |= {line: local_answer(*line.split()) for line in _lines(_COMMANDS_THAT_PLAY)}
        for typed in ("resign", "quit"):
            words = ("play", "random", "--workers", 1, "--json")
            found[f"play, then {typed}"] = json.loads(ludogen(*words, stdin=typed.encode()).out)
        found["dashboard"] = _first_line_of_dashboard()
    return {f"{line}: {key}": True for line, data in found.items() for key in _keys(data)}


def _lines(text):
    return [line.strip() for line in text.strip().splitlines()]


def _keys(data, prefix=""):
    if isinstance(data, list):
        return [key for item in data for key in _keys(item, f"{prefix.rstrip('.')}[].")]
    items = data.items() if isinstance(data, dict) else ()
    return [one for key, item in items for one in [prefix + key, *_keys(item, f"{prefix}{key}.")]]


def _first_line_of_dashboard():
    """In a process of its own, since the command serves until it is ended."""
    words = [Path(sys.executable).with_name("ludogen"), "dashboard", "--port", "0", "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            return json.loads(process.stdout.readline())
        finally:
            process.kill()


def settings():
    """With their defaults, on which the digest of a run that names none depends."""
    found = {}
    for recipe in ("learn", "classic", STRATEGY):
        found |= {f"{Path(recipe).stem} takes {key}": True for key in _every_setting(recipe)}
        for game in ("ewn", "checkers", "crusher", "switch"):
            tables = answer("config", "--game", game, "--recipe", recipe)
            for title, table in tables.items():
                found[f"{Path(recipe).stem} {game}: {title}"] = table
    return found


def _every_setting(recipe):
    """Also those without a default, which the file shows only in comments."""
    text = re.sub(r"(?m)^# (\w+) =$", r"\1 = 0", api.default_config(recipe=recipe))
    return _keys(tomllib.loads(text))


def options():
    found = {}
    for group, entries in api.catalogue().items():
        for entry in entries:
            name = f"{group} {entry['name']}"
            found[name] = {key: entry[key] for key in ("game", "inputs") if key in entry}
            for option in entry.get("options", ()):
                choices = dict.fromkeys(option["choices"], True)
                found[f"{name} {option['name']}"] = {"default": option["default"], "of": choices}
    return found


def routes():
    """A path refuses a method that it lacks by listing those that it has, and runs nothing."""
    found = {}
    with empty_folder(), api.dashboard(port=0) as served:
        for path in _PATHS.split():
            link = http.client.HTTPConnection("127.0.0.1", served.port, timeout=60)
            link.request("OPTIONS", path)
            allowed = re.findall("GET|POST", link.getresponse().getheader("Allow", ""))
            link.close()
            found |= {f"{method} {path}": True for method in allowed}
    return found


def environment_variables():
    """Those that the sources name, since some act only on a cluster."""
    packages = (Path(games.__file__).parent, Path(api.__file__).parents[1])
    folders = {*packages, packages[0].with_name("agents")}
    text = "".join(file.read_text() for folder in folders for file in folder.rglob("*.py"))
    return dict.fromkeys(sorted(re.findall(r"""["'](LUDOGEN_\w+|RAY_ADDRESS)["']""", text)), True)


SECTIONS = {
    "python": python_names,
    "commands": command_line,
    "json": json_keys,
    "settings": settings,
    "options": options,
    "routes": routes,
    "environment": environment_variables,
}
