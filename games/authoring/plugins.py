"""Games from outside: a Python file or object, a package with an entry point, or OpenSpiel's."""

import contextlib
import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata, util
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from ludogen.games.authoring.class_checks import hidden_cause
from ludogen.games.authoring.definitions import hash_for_kernels
from ludogen.games.authoring.faults import game_modules
from ludogen.games.authoring.hangs import watch_for_hangs
from ludogen.games.authoring.neighbours import Neighbour, find_neighbours
from ludogen.games.authoring.snapshot import Snapshot, held
from ludogen.games.authoring.source import (
    blaming,
    forget,
    hash_files,
    hash_source,
    leaf_classes,
    line_of_class,
    read_source,
    run_source,
)
from ludogen.games.compiling.game import CompiledGame
from ludogen.games.compiling.sources import remember_source
from ludogen.games.core.errors import InputError, naming, shown
from ludogen.games.core.jit_plugins import fingerprint
from ludogen.games.core.spec import OPENSPIEL, ObjectName
from ludogen.games.foreign import plain
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.interface import Game, missing_rules

ENTRY_POINT_GROUP = "ludogen.games"
Code = tuple[str, str, tuple[Neighbour, ...]] | Snapshot
"""The path and text of a game file, with the modules beside it that it imports; or an object."""


@dataclass(frozen=True)
class Plugin:
    """A game from outside Ludogen, with the hash that tells one edition of it from another."""

    game_class: type[Game]
    source_hash: str
    place: str
    """The file and line of the class, for messages."""

    code: Code | None
    """`None` for an installed game."""

    def __post_init__(self) -> None:
        if issubclass(self.game_class, ForeignGame):
            self.game_class.source_hash = self.source_hash

    def check(self, game: Game) -> None:
        """Raise `InputError` unless the rules for these options are there."""
        if isinstance(game, plain.PlainGame):
            watch_for_hangs()
        failure = f"Cannot load the game {game.name}"
        try:
            with blaming(failure):
                problem = missing_rules(game)
        except InputError:
            # A bad copy, for one, makes a sound method fail.
            if cause := hidden_cause(game):
                raise InputError(f"{failure}: {cause}") from None
            raise
        if problem:
            raise InputError(f"{self.place}: {problem}")


_files: dict[str, Plugin] = {}
_installed: dict[str, Plugin] = {}
_package_hashes: dict[str, str] = {}


def loaded_plugin(game_class: type[Game]) -> Plugin | None:
    """Return the plug-in that this class came from, or `None` if it came from none."""
    plugins = (*_files.values(), *_installed.values())
    return next((plugin for plugin in plugins if plugin.game_class is game_class), None)


def load_file(path: Path) -> Plugin:
    """Load the game in a file. `path` may also be the name of an object that this process holds."""
    if name := ObjectName.parse(str(path)):
        return _files.get(name.hash) or load_code(held("game", name))
    text = read_source(path)
    return load_code((str(path), text, find_neighbours(path, text, read_source)))


def load_code(code: Code) -> Plugin:
    """Run a game's code, once in a process. A file's path only names it in messages."""
    source_hash = code.hash if isinstance(code, Snapshot) else hash_files(*code[1:])
    if source_hash not in _files:
        module, game_class, place = _thawed(code) if isinstance(code, Snapshot) else _run(*code)
        fingerprint(module.__name__, source_hash, hash_for_kernels)
        game_modules.add(module.__name__)
        _files[source_hash] = Plugin(game_class, source_hash, place, code)
    return _files[source_hash]


def load_openspiel(name: str) -> Plugin:
    """Load one of OpenSpiel's games. OpenSpiel's version stands in for the hash of a source."""
    if name not in _installed:
        if not has_openspiel():
            raise InputError(f"{name} needs OpenSpiel. Install it: pip install open_spiel")
        from ludogen.games.foreign import spiel

        game_class = spiel.game_class(name.removeprefix(f"{OPENSPIEL}:"))
        _installed[name] = Plugin(game_class, spiel.EDITION, name, None)
    return _installed[name]


def has_openspiel() -> bool:
    """Whether OpenSpiel is installed. It is not imported."""
    return util.find_spec("pyspiel") is not None


def _run(
    path: str, text: str, neighbours: tuple[Neighbour, ...]
) -> tuple[ModuleType, type[Game], str]:
    for file, source in [(path, text), *((other.path, other.text) for other in neighbours)]:
        remember_source(file, source)
    module = run_source("game", path, text, neighbours)
    try:
        return module, *_find_game(module, module.__name__, path, text)
    except BaseException:
        forget(module)
        raise


def _thawed(snapshot: Snapshot) -> tuple[ModuleType, type[Game], str]:
    value, module = snapshot.restore()
    # The kernel cache finds a class of rules by its module.
    sys.modules[module.__name__] = module
    return module, _finished(value, snapshot.label), snapshot.label


def entry_points() -> dict[str, list[metadata.EntryPoint]]:
    """Return the entry points of the installed games, by name. Nothing is imported."""
    found: dict[str, dict[str, metadata.EntryPoint]] = {}
    for distribution in metadata.distributions():
        # One package's damaged metadata must not hide the others.
        with contextlib.suppress(Exception):
            for entry in distribution.entry_points.select(group=ENTRY_POINT_GROUP):
                found.setdefault(entry.name.lower(), {}).setdefault(entry.value, entry)
    return {name: list(entries.values()) for name, entries in sorted(found.items())}


def load_installed(name: str, entries: list[metadata.EntryPoint]) -> Plugin:
    """Import the installed game `name`, given the entry points that claim that name."""
    where = f"Cannot load the installed game {name}"
    if len(entries) > 1:
        rivals = " and ".join(entry.value for entry in entries)
        raise InputError(f"{where}: both {rivals} claim that name. Uninstall one.")
    with blaming(where):
        package = entries[0].module.partition(".")[0]
        source_hash = hash_source(
            util.decode_source(path.read_bytes()) for path in _sources(package)
        )
    if _package_hashes.get(package, source_hash) != source_hash:
        raise InputError(f"{where}: {package} was edited after it was imported. Restart Python.")
    if name not in _installed:
        try:
            with blaming(where), _without_bytecode(package):
                target = entries[0].load()
                module = sys.modules[getattr(target, "__module__", entries[0].module)]
                path = str(module.__file__)
                text = util.decode_source(Path(path).read_bytes())
        finally:
            if package in sys.modules:
                _package_hashes[package] = source_hash
        game_class, place = _find_game(target, package, path, text)
        if game_class.name != name:
            raise InputError(f"{place}: name is {game_class.name!r}. Name the entry point alike.")
        fingerprint(package, source_hash, hash_for_kernels)
        game_modules.add(package)
        _installed[name] = Plugin(game_class, source_hash, place, None)
    return _installed[name]


def _sources(package: str) -> list[Path]:
    spec = util.find_spec(package)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {package!r}")
    folders = spec.submodule_search_locations
    if folders is None:
        return [Path(str(spec.origin))]
    return [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]


def _find_game(target: Any, package: str, path: str, text: str) -> tuple[type[Game], str]:
    """Return the one game that the module `target` defines, or that it is, and its place."""
    values = vars(target).values() if isinstance(target, ModuleType) else [target]
    classes = dict.fromkeys(value for value in values if inspect.isclass(value))
    own = [kind for kind in classes if kind.__module__.partition(".")[0] == package]
    compiled = [kind for kind in own if issubclass(kind, Game)]
    leaves = leaf_classes(compiled or [*filter(plain.is_plain_game, own)])
    # A game that the module only imports counts if it defines none itself.
    leaves = [kind for kind in leaves if kind.__module__ == target.__name__] or leaves
    if not leaves:
        raise InputError(
            f"{path} defines no game. Write a class with turn, moves, play and winner in it, or a "
            "subclass of ludogen.games.Game. `ludogen new game NAME` writes one to start from."
        )
    place = f"{path}, line {line_of_class(leaves[-1], text)}"
    if len(leaves) > 1:
        names = " and ".join(leaf.__name__ for leaf in leaves)
        raise InputError(f"{place}: {names} are all games. Keep one in a file.")
    return _finished(leaves[-1], place), place


def _finished(game: Any, place: str) -> type[Game]:
    if not (inspect.isclass(game) and issubclass(game, Game)):
        with naming(place):
            game = plain.game_class(game, CompiledGame)
    if missing := sorted(game.__abstractmethods__) + ([] if hasattr(game, "name") else ["name"]):
        raise InputError(
            f"{place}: {game.__name__} lacks {', '.join(missing)}. Add each as a method, a "
            "property, or an attribute such as `state_size: ClassVar[int] = 9`."
        )
    if not (isinstance(game.name, str) and re.fullmatch(r"[a-z][a-z0-9_-]*", game.name)):
        raise InputError(f"{place}: name is {shown(game.name)}. Use a-z, then 0-9, - and _ too.")
    return game


@contextlib.contextmanager
def _without_bytecode(package: str) -> Iterator[None]:
    """Python trusts a .pyc file whose source has the same size and the same second."""
    finder = _SourceFinder(package)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


@dataclass(frozen=True)
class _SourceFinder:
    package: str

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] != self.package:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.loader.path)
        return spec


class _SourceLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> Any:
        return self.source_to_code(self.get_data(self.path), self.path)
