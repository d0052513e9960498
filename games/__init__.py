"""Rules and notation of the games, behind one interface. These names are what a new game needs."""

from typing import TYPE_CHECKING

from ludogen.games.core.lazy import lazy_exports

if TYPE_CHECKING:
    from ludogen.games.authoring.conformance import check_game as check_game
    from ludogen.games.core.bits import (
        count_bits as count_bits,
        lowest_bit as lowest_bit,
        shift_right as shift_right,
    )
    from ludogen.games.core.errors import InputError as InputError
    from ludogen.games.core.jit import Array as Array, inline as inline, kernel as kernel
    from ludogen.games.display.board import Display as Display
    from ludogen.games.display.commentary import Commentary as Commentary
    from ludogen.games.interface import (
        BASIC_FACTS as BASIC_FACTS,
        CHANCE as CHANCE,
        FULL_SCALE as FULL_SCALE,
        Game as Game,
        estimate as estimate,
        is_capture as is_capture,
        is_over as is_over,
        list_active as list_active,
        list_captures as list_captures,
        list_facts as list_facts,
        list_moves as list_moves,
        move_slot as move_slot,
        place as place,
        play as play,
        redeal as redeal,
        search_key as search_key,
        setup as setup,
        state_hash as state_hash,
        turn as turn,
        write_features as write_features,
    )
    from ludogen.games.position import Position as Position
    from ludogen.games.registry import load_game as load_game
    from ludogen.games.rng import below as below, draw as draw
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
