"""Finding a game: by a user's spec, by the identity in a stored file, or in another process."""

import copyreg
import inspect
import os
import re
from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from typing import Any

from ludogen.games.authoring import checking, plugins
from ludogen.games.authoring.snapshot import hold
from ludogen.games.core.errors import EditedError, InputError, shown, unknown
from ludogen.games.core.files import expand_home
from ludogen.games.core.jit_cache import is_ours
from ludogen.games.core.spec import OPENSPIEL, ObjectName, format_spec, parse_spec, split_items
from ludogen.games.foreign.plain import is_plain_game
from ludogen.games.interface import Game, unportable

DEFAULT_GAME = "ewn"
BUILT_IN = {
    "ewn": "Ewn",
    "checkers": "Checkers",
    "crusher": "Crusher",
    "switch": "Switch",
}
STANDARD = {"chess": "Chess", "go": "Go"}
"""The games that come with Ludogen for outside engines. A user's own may have the same name."""

# A path and its options, unless it starts like `name:key=`.
_FILE_SPEC = re.compile(
    r"(?![\w -]+:[\w -]+=)(.*?\.py|<game [^>]*>)\s*(:.*)?", re.IGNORECASE | re.DOTALL
)


def game_names() -> list[str]:
    """Return the names of the built-in games, then of installed ones, which may fail to load."""
    return list({**BUILT_IN, **STANDARD, **plugins.entry_points()})


def openspiel_games() -> dict[str, str]:
    """Return the titles of OpenSpiel's playable games by name, or none if it is not installed."""
    if not plugins.has_openspiel():
        return {}
    return import_module("ludogen.games.foreign.spiel").playable()


def game_class(name: str) -> type[Game]:
    """Return the class of a built-in, installed or OpenSpiel game. This never runs a file."""
    if name in BUILT_IN:
        return getattr(import_module(f"ludogen.games.{name}"), BUILT_IN[name])
    if _is_openspiels(name):
        return plugins.load_openspiel(name).game_class
    installed = plugins.entry_points()
    if name in STANDARD and name not in installed:
        return getattr(import_module(f"ludogen.games.foreign.{name}"), STANDARD[name])
    if name not in installed:
        error = unknown("game", name, game_names())
        is_path = any(mark in name for mark in "/\\.") or os.path.exists(f"{name}.py")  # noqa: PTH110
        raise InputError(f"{error} A game file's name ends in .py.") if is_path else error
    return plugins.load_installed(name, installed[name]).game_class


def load_game(spec: str | Any) -> Game:
    """Return the game for a spec, a path, or a game's class or instance. Raises `InputError`.

    A spec is such as `ewn:variant=black-hole` or `my/game.py:size=8`. A file is run, so the spec
    must come from the user. For a stored one, use `restore_game`. Pass the result to `checked`
    before playing it.
    """
    if not (isinstance(spec, str | os.PathLike) or is_game(spec)):
        raise InputError(f"A game is a spec, a path, or a game or its class; not {shown(spec)}.")
    return _build(*_resolve(spec_for(spec) if is_game(spec) else os.fsdecode(spec)))


def checked(game: Game, with_inputs: bool = False) -> Game:
    """Return the game if it is built in or passes the check, or else raise `InputError`.

    A pass is remembered until the game, its options or Ludogen change. Pass `with_inputs` if
    networks are to learn the game.
    """
    if plugin := _plugin_of(type(game)):
        with_inputs = with_inputs and not game.has_old_inputs
        checking.require_passing(game.with_old_inputs(False), plugin.source_hash, with_inputs)
    return game


def is_game(value: Any) -> bool:
    """Whether `value` is a `Game` or a plain game, or the class of one."""
    return issubclass(_class_of(value), Game) or is_plain_game(value)


def spec_for(game: Any) -> str:
    """Return a spec that loads this game, or a copy of a user's object, in this process."""
    kind, options = _class_of(game), game.changed_options() if isinstance(game, Game) else {}
    plugin = plugins.loaded_plugin(kind)
    if plugin and plugin.code:
        return format_spec(str(ObjectName("game", kind.name, plugin.source_hash)), options)
    if plugin or (issubclass(kind, Game) and _is_registered(kind)):
        return format_spec(kind.name, options)
    copied = kind if isinstance(game, Game) else game
    return format_spec(hold("game", copied), options)


def with_seats(game: Game, seats: int) -> Game:
    """Return the game with its option `players` set to `seats`, or raise `InputError`."""
    return checked(_build(type(game), {**game.changed_options(), "players": seats}))


def if_file(spec: str | None) -> str | None:
    """Return the spec if it names a file, which a later command must name again; else `None`."""
    return spec if spec and _FILE_SPEC.fullmatch(spec.strip()) else None


def identity_of(game: Game, with_inputs: bool = False) -> dict[str, Any]:
    """Return what a stored run, champion or record keeps of its game: plain data, and no path.

    Pass `with_inputs` for data that holds networks, which depend on the game's inputs too.
    """
    identity = {"spec": game.spec, "version": game.version}
    if with_inputs:
        identity["inputs_version"] = game.inputs_version
        identity |= {"has_old_inputs": True} if game.has_old_inputs else {}
        identity |= {"input_names": names} if (names := game.fact_names()) else {}
    if plugin := _plugin_of(type(game)):
        identity |= {"origin": "file" if plugin.code else "package", "hash": plugin.source_hash}
    return identity


def check_identity(
    identity: Mapping[str, Any], game: Game, may_be_edited: bool = False, with_inputs: bool = False
) -> None:
    """Raise `InputError` unless `identity` is of the rules of `game`. The options may differ.

    With `may_be_edited`, a user's game whose source has changed passes, whatever its versions.
    With `with_inputs`, the version of the inputs must match too; an identity without one has
    version 1. The message is a clause, which the caller puts after the name of what was stored.
    """
    _check_class(identity, type(game), may_be_edited, with_inputs)


def edit_notes(subject: str, identity: Mapping[str, Any], game: Game) -> list[str]:
    """Return a warning, in a list, if the game was edited since `subject` was made for it."""
    is_edited = identity.get("hash") != identity_of(game).get("hash")
    before, game = {*stored_input_names(identity, game)}, with_inputs_of(identity, game)
    now = {*game.fact_names()} if before else before
    made_for = f"another edition of {game.name}" if is_edited else identity["spec"]
    if before != now:
        return [
            f"{subject} is for {made_for}. Its weights follow the names of the inputs: "
            f"{len(before - now):,} of its inputs are lost, and {len(now - before):,} are new."
        ]
    return [
        f"{subject} is for {made_for}. It is used all the same, and may play "
        "worse if the rules or the meaning of the inputs have changed."
    ] * is_edited


def with_inputs_of(identity: Mapping[str, Any], game: Game) -> Game:
    """Return the game with the kind of inputs that the networks stored with `identity` read."""
    return game.with_old_inputs(bool(identity.get("has_old_inputs")))


def stored_input_names(identity: Mapping[str, Any], game: Game) -> list[str]:
    """Return the names that the basic facts had, if there are any that mean the same in `game`."""
    # OpenSpiel's facts are named by places in a tensor, whose layout depends on the options.
    if _is_openspiels(game.name) and identity["spec"] != game.spec:
        return []
    return [*map(str, identity.get("input_names", ()))]


def restore_game(
    identity: Mapping[str, Any],
    named: str | None = None,
    may_be_edited: bool = False,
    with_inputs: bool = False,
) -> Game:
    """Return the game that `identity` is of. A file is run only if the user has `named` it.

    The two flags and the errors are those of `check_identity`.
    """
    name, options = _stored_spec(identity)
    if named is None and identity.get("origin") == "file":
        raise InputError(
            f"it is for the game {shown(name)}, which is your own. "
            "Name its file with --game FILE.py, or in Python pass the game as game=."
        )
    is_missing = identity.get("origin") == "package" and not _is_openspiels(name)
    if named is None and is_missing and name not in game_names():
        raise InputError(f"it is for the game {shown(name)}, which is not installed. Install it.")
    kind, given = (game_class(name), {}) if named is None else _resolve(named)
    _check_class(identity, kind, may_be_edited, with_inputs)
    game = _build(kind, options)
    if given and _build(kind, {**options, **given}) != game:
        raise InputError(f"it is for {game.spec}. Leave the other options out of --game.")
    if with_inputs:
        game = with_inputs_of(identity, game)
        if not may_be_edited and stored_input_names(identity, game) not in ([], game.fact_names()):
            raise EditedError(f"its networks were made for other inputs than {name} has now.")
    return game


def _travelling_form(game: Game) -> tuple[Any, ...]:
    """Return how a user's game is pickled for another process, which may lack its file."""
    plugin = _plugin_of(type(game))
    source = plugin and plugin.source_hash, plugin and plugin.code
    return _arrive, (game.spec, game.version, *source, game.has_old_inputs)


@lru_cache(maxsize=64)
def _arrive(
    spec: str,
    version: int,
    source_hash: str | None,
    code: plugins.Code | None,
    has_old_inputs: bool,
) -> Game:
    name, options = parse_spec(spec)
    try:
        kind = plugins.load_code(code).game_class if code else game_class(name)
        _check_class({"spec": spec, "version": version, "hash": source_hash}, kind)
    except InputError as error:
        raise InputError(
            f"A worker cannot play the {name} that it was sent: {error} "
            "Every machine needs the same packages."
        ) from None
    return _build(kind, options).with_old_inputs(has_old_inputs)


def _resolve(spec: str) -> tuple[type[Game], dict[str, str]]:
    file = _FILE_SPEC.fullmatch(spec.strip())
    if file is None:
        name, options = parse_spec(spec)
        return game_class(name), options
    options = parse_spec(f"file{file[2] or ''}")[1]
    for item in split_items((file[2] or "")[1:]) if file[1].lower().endswith(".py") else ():
        if len(split_items(item, "|")) > 1:
            raise InputError(
                f"{shown(item.strip())} stands for several games. Run the command once for each "
                "value; or if the | is part of the value, put that in square brackets."
            )
    plugin = plugins.load_file(expand_home(file[1]))
    if plugin.game_class.name in BUILT_IN:
        raise InputError(
            f"{plugin.place}: {plugin.game_class.name} is the name of a built-in game. "
            "Choose another."
        )
    return plugin.game_class, options


def _build(kind: type[Game], options: Mapping[str, Any]) -> Game:
    game = kind.checked(options, f"Game {kind.name}")
    if plugin := _plugin_of(kind):
        plugin.check(game)
        copyreg.pickle(kind, _travelling_form)
    return game


def _plugin_of(kind: type[Game]) -> plugins.Plugin | None:
    """Return `None` for a built-in game. Refuse a class that no other process could load."""
    if plugin := plugins.loaded_plugin(kind):
        return plugin
    if _is_registered(kind):
        return plugins.loaded_plugin(kind)
    raise unportable(kind)


def _is_registered(kind: type) -> bool:
    name = getattr(kind, "name", "")
    if name in STANDARD and is_ours(kind):
        return True
    return (name in BUILT_IN or name in game_names()) and game_class(name) is kind


def _is_openspiels(name: str) -> bool:
    return name.startswith(f"{OPENSPIEL}:")


def _class_of(value: Any) -> Any:
    return value if inspect.isclass(value) else type(value)


def _stored_spec(identity: Any) -> tuple[str, dict[str, str]]:
    if not (isinstance(identity, Mapping) and isinstance(identity.get("spec"), str)):
        raise InputError(f"it does not say which game it is for (got {shown(identity)}).")
    return parse_spec(identity["spec"])


def _check_class(
    identity: Mapping[str, Any],
    kind: type[Game],
    may_be_edited: bool = False,
    with_inputs: bool = False,
) -> None:
    name, _ = _stored_spec(identity)
    if name != kind.name:
        raise InputError(f"it is for the game {shown(name)}, not {kind.name}.")
    plugin = _plugin_of(kind)
    source_hash = plugin and plugin.source_hash
    if source_hash and identity.get("hash") not in (None, source_hash) and may_be_edited:
        return
    if identity.get("version") != kind.version:
        raise (EditedError if plugin else InputError)(
            f"it is for version {shown(identity.get('version'))} of {name}, not {kind.version}."
        )
    inputs_version = identity.get("inputs_version", 1)
    if with_inputs and inputs_version != kind.inputs_version:
        raise (EditedError if plugin else InputError)(
            f"it is for version {shown(inputs_version)} of the network inputs of {name}, "
            f"not {kind.inputs_version}."
        )
    if identity.get("hash") != source_hash:
        raise EditedError(
            f"it is for another edition of {name}: the source's hash was "
            f"{shown(identity.get('hash'))}, and is now {source_hash!r}. "
            "Use the source as it was then, with any modules beside it that it imports."
        )
