"""A plain class as a `Game` that is compiled if it can be."""

import os

from ludogen.games.foreign.host import Host
from ludogen.games.foreign.plain import PlainGame
from ludogen.games.interface import Game

COMPILE_VARIABLE = "LUDOGEN_COMPILE"

# What stays in Python, and what would gain if it did not. The range is that of random matches.
_GAINS = {
    "rules": "The class runs in Python, and classes usually play 10 to 80 times as fast compiled.",
    "facts": "Its facts run in Python, and compiled they would let networks play many times "
    "as fast.",
    "estimate": "Its estimate runs in Python, and compiled it would let `search` play many "
    "times as fast.",
}


class CompiledGame(PlainGame):
    """The same game as its `PlainGame` in all but speed, and the default budgets that follow."""

    def make_host(self) -> Host:
        source = self.make_source()
        start = getattr(source, "open", source).start().own
        if os.environ.get(COMPILE_VARIABLE) == "0" or getattr(start, "compiled", True) is False:
            return Host(source)
        # The compiler takes a while to import, and other games never need it.
        from ludogen.games.compiling.host import CompiledHost

        return CompiledHost(source, self.source_hash)


def is_compiled(game: Game) -> bool | None:
    """Return whether a plain class's rules run as machine code, or `None` for any other game."""
    return bool(game.rules.image) if isinstance(game, PlainGame) else None


def compile_notes(game: Game) -> list[str]:
    """Return, for each part of a plain class that cannot be compiled, why not and what to do."""
    obstacles = getattr(game.host, "obstacles", {}) if isinstance(game, PlainGame) else {}
    return [f"{obstacle} {_GAINS[part]}" for part, obstacle in obstacles.items()]
