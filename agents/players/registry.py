"""Turning a spec into a player, on this machine or on any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ludogen.agents.engines.program import Program
from ludogen.agents.own_code import OwnFile
from ludogen.agents.player import Player
from ludogen.agents.players.kinds import engine_command, read_spec
from ludogen.agents.players.spec import (
    read_named_file,
    read_where_it_is,
)
from ludogen.agents.workers import Handle
from ludogen.games.errors import InputError, shown
from ludogen.games.interface import Game
from ludogen.games.jit import Array
from ludogen.games.spec import format_spec

if TYPE_CHECKING:
    from ludogen.agents.brain.sharded import Advisor

# Starts the name of a brain among an entrant's files. No path has this character.
_BRAIN = "\0brain "
Share = Callable[[Array], Handle[Array]]
_read_any_code = partial(OwnFile.read, "player")


@dataclass(frozen=True)
class Entrant:
    """A checked player spec with the content of the files it names, so it can go anywhere."""

    spec: str
    name: str = field(compare=False)
    files: tuple[tuple[str, bytes], ...] = ()
    rehearsing: bool = False
    code: tuple[tuple[str, OwnFile], ...] = ()
    """Apart from `files`, which a run stores and trusts."""

    programs: tuple[tuple[str, Program], ...] = ()
    """By their commands. Like `code`, they are never stored."""

    shared: tuple[tuple[str, Handle[Array]], ...] = field(default=(), compare=False)
    """Brains that travel apart. `files` then has only their first lines, which identify them."""

    advisor: "Advisor | None" = field(default=None, compare=False)
    """For a network of a live run, that run's brain."""

    def brains(self) -> dict[str, bytes]:
        return {key: content for key, content in self.files if key.startswith(_BRAIN)}

    def sharing_brains(self, share: Share, sent: dict[bytes, Handle[Array]]) -> "Entrant":
        """The same player, light enough for any number of jobs. It cannot be stored.

        `sent` gathers the brains by their first lines, so that players can have one in common.
        """
        if self.shared or not (brains := self.brains()):
            return self
        first_lines = {key: content[: content.index(b"\n")] for key, content in brains.items()}
        for key, line in first_lines.items():
            sent[line] = sent.get(line) or share(np.frombuffer(brains[key], np.uint8))
        shared = tuple((key, sent[line]) for key, line in first_lines.items())
        return replace(self, files=tuple((dict(self.files) | first_lines).items()), shared=shared)

    def player(self, game: Game) -> Player:
        # The cache must not keep a round's snapshot alive.
        player: Any = _build(replace(self, advisor=None) if self.advisor else self, game)
        player = self.advisor.advise(player) if self.advisor else player
        return player.lightest() if self.rehearsing else player

    def rehearsal(self) -> "Entrant":
        """A stand-in that compiles the same kernels and hardly thinks."""
        return replace(self, rehearsing=True)


def resolve_player(
    text: str,
    game: Game,
    files: Mapping[str, bytes] | None = None,
    read_code: Callable[[str], OwnFile] = _read_any_code,
    engines: Sequence[str] = (),
) -> Entrant:
    """Check a spec and read its files, from the disk unless their content is given.

    This runs a `python` player's file, so a stored spec needs a `read_code` that can refuse.
    Such a spec may be an engine only if one of the user's own specs, `engines`, has its command.
    """

    def find_program(command: str) -> Program:
        if read_code is not _read_any_code and command not in map(engine_command, engines):
            raise InputError(
                f"Settings and stored runs cannot start the engine {shown(command)} by themselves. "
                "If you trust it, resume a tournament or a match with --engine COMMAND."
            )
        return Program.find(command)

    spec, name = read_spec(text, game)
    loader = _Loader(game, dict(files or {}), read_code, find_program)
    spec.build(loader)
    canonical = format_spec(spec.kind, spec.changed_options())
    code, programs = tuple(loader.code.items()), tuple(loader.programs.items())
    return Entrant(canonical, name, tuple(loader.used.items()), code=code, programs=programs)


@lru_cache(maxsize=256)
def _build(entrant: Entrant, game: Game) -> Player:
    code, programs = dict(entrant.code), dict(entrant.programs)
    loader = _Loader(game, dict(entrant.files), code.__getitem__, programs.__getitem__)
    loader.shared = dict(entrant.shared)
    return loader.build(entrant.spec)


@dataclass
class _Loader:
    game: Game
    known: dict[str, bytes]
    code_reader: Callable[[str], OwnFile]
    program_finder: Callable[[str], Program]
    used: dict[str, bytes] = field(default_factory=dict)
    code: dict[str, OwnFile] = field(default_factory=dict)
    programs: dict[str, Program] = field(default_factory=dict)
    shared: dict[str, Handle[Array]] = field(default_factory=dict)

    def read(self, path: str, limit: int, in_folder: str) -> bytes:
        if path in self.known:
            self.used[path] = self.known[path]
        else:
            self.used[path] = read_named_file(path, limit, in_folder)
        return self.used[path]

    def read_brain(self, path: str, of_champion: bool) -> bytes | Array:
        from ludogen.agents.brain.files import read_content

        key = f"{_BRAIN}{'of' if of_champion else 'at'} {path}"
        if key in self.shared:
            return self.shared[key].get()
        self.used[key] = self.known.get(key) or read_where_it_is(read_content, path, of_champion)
        return self.used[key]

    def read_code(self, path: str) -> OwnFile:
        self.code[path] = self.code_reader(path)
        return self.code[path]

    def program(self, command: str) -> Program:
        self.programs[command] = self.program_finder(command)
        return self.programs[command]

    def build(self, spec: str) -> Player:
        return read_spec(spec, self.game)[0].build(self)
