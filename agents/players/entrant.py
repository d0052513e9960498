"""Turning a spec into a player, on this machine or on any other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import numpy as np

from ludogen.agents.arena.player import Adapter, Player
from ludogen.agents.players.engines.program import Program
from ludogen.agents.players.registry import CHAMPION, as_installed_here, engine_command, read_spec
from ludogen.agents.players.spec import LARGE, Loader
from ludogen.agents.workers import Handle
from ludogen.games import Array, Game
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.spec import format_spec

Share = Callable[[Array], Handle[Array]]
"""Puts an array where every node can read it, and returns its handle, as `Workers.share` does."""

_read_any_code = partial(UserFile.read, "player")


@dataclass(frozen=True)
class Entrant:
    """A checked player spec with the content of the files that it names.

    Jobs carry entrants, not players, so that a worker on any machine can build the same player.
    """

    spec: str
    name: str = field(compare=False)
    files: tuple[tuple[str, bytes], ...] = ()
    is_lightened: bool = False
    """Whether to build the player's `lightest` version."""

    code: tuple[tuple[str, UserFile], ...] = ()
    """Users' Python files, by path. A run stores `files`, but never these."""

    programs: tuple[tuple[str, Program], ...] = ()
    """Engines' programs, by command. Like `code`, they are never stored."""

    shared: tuple[tuple[str, Handle[Array]], ...] = field(default=(), compare=False)
    """Handles to the large files that travel apart. `files` then has only their first lines."""

    adapter: Adapter | None = field(default=None, compare=False)
    """Wraps the player once it is built."""

    notes: tuple[str, ...] = field(default=(), compare=False)
    """Warnings to show the user before the player plays."""

    def large_files(self) -> dict[str, bytes]:
        """Return those of `files` that were read by `Loader.read_large`."""
        return {key: content for key, content in self.files if key.startswith(LARGE)}

    def large_contents(self) -> list[bytes]:
        """Return all that `sharing_files` would share: those files, and engines that are sent."""
        sent = (program.sent.content for _, program in self.programs if program.sent)
        return [*self.large_files().values(), *(own for own in sent if isinstance(own, bytes))]

    def sharing_files(self, share: Share, sent: dict[bytes, Handle[Array]]) -> "Entrant":
        """Return a copy whose large files are handles, so that many jobs can carry it.

        The copy cannot be stored. `sent` gathers the handles by their files' first lines, so that a
        file which several players use is shared once.
        """
        programs = tuple((key, _sharing(program, share, sent)) for key, program in self.programs)
        if self.shared or not (large := self.large_files()):
            return replace(self, programs=programs) if programs else self
        first_lines = {key: content[: content.index(b"\n")] for key, content in large.items()}
        for key, line in first_lines.items():
            sent[line] = sent.get(line) or share(np.frombuffer(large[key], np.uint8))
        shared = tuple((key, sent[line]) for key, line in first_lines.items())
        return replace(self, files=tuple((dict(self.files) | first_lines).items()), shared=shared)

    def player(self, game: Game) -> Player:
        """Return the player for this game. Each process builds it only once."""
        # The cache must not keep alive what an adapter holds.
        player = _build(replace(self, adapter=None) if self.adapter else self, game)
        player = self.adapter(player) if self.adapter else player
        return player.lightest() if self.is_lightened else player

    def cores(self, game: Game) -> int:
        """Return the cores that its player keeps busy. Only an engine can use several."""
        return self.player(game).cores if self.programs else 1

    def lightened(self) -> "Entrant":
        """Return a stand-in that compiles the same kernels and hardly thinks."""
        return replace(self, is_lightened=True)


def _sharing(program: Program, share: Share, sent: dict[bytes, Handle[Array]]) -> Program:
    file = program.sent
    if file is None or not isinstance(file.content, bytes):
        return program
    key = file.hash.encode()
    sent[key] = sent.get(key) or share(np.frombuffer(file.content, np.uint8))
    return replace(program, sent=replace(file, content=sent[key]))


def resolve_player(
    text: str,
    game: Game,
    files: Mapping[str, bytes] | None = None,
    read_code: Callable[[str], UserFile] = _read_any_code,
    engines: Sequence[str] = (),
) -> Entrant:
    """Check the spec `text` by building its player, and return its entrant.

    The files that it names are read from the disk, unless their content is in `files`. Building a
    `python` player runs its file, so a caller with a stored spec passes a `read_code` that can
    refuse. Such a spec may start an engine only if one of the specs that the user gave, `engines`,
    has the same command. Raises `InputError` for a bad spec.
    """

    def find_program(command: str) -> Program:
        if read_code is not _read_any_code and command not in map(engine_command, engines):
            raise InputError(
                f"Settings and stored runs cannot start the engine {shown(command)} by themselves. "
                "If you trust it, resume a tournament or a match with --engine COMMAND."
            )
        return Program.find(command)

    spec, name = read_spec(text, game)
    loader = Loader(game, as_installed_here(files or {}), read_code, find_program, read_spec)
    spec.try_out(spec.build(loader), game)
    canonical = format_spec(spec.kind, spec.changed_options())
    code, programs = tuple(loader.code.items()), tuple(loader.programs.items())
    used, notes = tuple(loader.used.items()), tuple(loader.notes)
    return Entrant(canonical, name, used, code=code, programs=programs, notes=notes)


def champion_or(stand_in: str, game: Game) -> Entrant:
    """Return the game's shipped champion, or the player `stand_in` if none fits these rules."""
    try:
        return resolve_player(CHAMPION, game)
    except InputError:
        return resolve_player(stand_in, game)


@lru_cache(maxsize=256)
def _build(entrant: Entrant, game: Game) -> Player:
    code, programs = dict(entrant.code), dict(entrant.programs)
    files, shared = dict(entrant.files), dict(entrant.shared)
    loader = Loader(game, files, code.__getitem__, programs.__getitem__, read_spec, shared)
    return loader.build(entrant.spec)
