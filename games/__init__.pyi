# The public names. lazy_loader reads this list too, and takes only relative imports.
# ruff: noqa: TID251
from .authoring.checking import check_game as check_game
from .core.bits import (
    count_bits as count_bits,
    lowest_bit as lowest_bit,
    shift_right as shift_right,
)
from .core.errors import InputError as InputError
from .core.jit import Array as Array, inline as inline, kernel as kernel
from .display.board import Display as Display
from .display.commentary import Commentary as Commentary
from .grid import CellFacts as CellFacts, Grid as Grid
from .interface import (
    BASIC_FACTS as BASIC_FACTS,
    CHANCE as CHANCE,
    FULL_SCALE as FULL_SCALE,
    Game as Game,
    estimate as estimate,
    is_capture as is_capture,
    is_cut_off as is_cut_off,
    is_over as is_over,
    list_active as list_active,
    list_captures as list_captures,
    list_facts as list_facts,
    list_moves as list_moves,
    move_slot as move_slot,
    payoff as payoff,
    place as place,
    play as play,
    redeal as redeal,
    search_key as search_key,
    setup as setup,
    state_hash as state_hash,
    turn as turn,
    write_features as write_features,
)
from .position import Position as Position
from .registry import load_game as load_game
from .rng import below as below, draw as draw
