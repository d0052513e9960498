"""A plain class as a `Game` that is compiled if it can be."""

import os

from ludogen.games.foreign.host import Host
from ludogen.games.foreign.plain import PlainGame

COMPILE_VARIABLE = "LUDOGEN_COMPILE"


class CompiledGame(PlainGame):
    """The same game as its `PlainGame` in all but speed, and the default budgets that follow."""

    def make_host(self) -> Host:
        source = self.make_source()
        start = getattr(source, "open", source).start().own
        if os.environ.get(COMPILE_VARIABLE) == "0" or getattr(start, "compiled", True) is False:
            return Host(source)
        # The compiler takes a while to import, and other games never need it.
        from ludogen.games.compiling.host import CompiledHost

        return CompiledHost(source)
