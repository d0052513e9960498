"""Rules and notation of the games, behind one interface. These names are what a new game needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ludogen.games.bits import count_bits, lowest_bit, shift_right
    from ludogen.games.conformance import check_game
    from ludogen.games.errors import InputError
    from ludogen.games.interface import (
        CHANCE,
        FULL_SCALE,
        Game,
        estimate,
        is_over,
        list_active,
        list_moves,
        move_slot,
        place,
        play,
        redeal,
        setup,
        state_hash,
        turn,
        write_features,
    )
    from ludogen.games.jit import Array, inline, kernel
    from ludogen.games.position import Position
    from ludogen.games.registry import load_game
    from ludogen.games.rng import below, draw

__all__ = [
    "CHANCE",
    "FULL_SCALE",
    "Array",
    "Game",
    "InputError",
    "Position",
    "below",
    "check_game",
    "count_bits",
    "draw",
    "estimate",
    "inline",
    "is_over",
    "kernel",
    "list_active",
    "list_moves",
    "load_game",
    "lowest_bit",
    "move_slot",
    "place",
    "play",
    "redeal",
    "setup",
    "shift_right",
    "state_hash",
    "turn",
    "write_features",
]
_HOMES = ("errors", "jit", "bits", "rng", "interface", "position", "registry", "conformance")


def __getattr__(name: str) -> Any:
    # On demand, because numba takes longer to import than the command line may take to start.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    homes = (import_module(f"{__name__}.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
