"""Switch's options, the names of its moves, and the table as a person sees it."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

from pydantic import Field

from ludogen.games.core.jit import Array
from ludogen.games.display.commentary import counted
from ludogen.games.interface import MAX_PLIES, Game
from ludogen.games.switch import inputs, notation, state as layout
from ludogen.games.switch.cards import CARD_NAMES, EIGHT, RANK_OF, SUIT_NAMES, SUIT_OF
from ludogen.games.switch.display import SwitchDisplay
from ludogen.games.switch.rules import MAX_MOVES, SwitchRules
from ludogen.games.switch.state import cards_in, get

_MOVE_NAMES = (*CARD_NAMES, "draw", "end", *SUIT_NAMES, "deal")
_SPELLINGS = {
    **{name: name for name in CARD_NAMES},
    **{name[0].upper(): name for name in SUIT_NAMES},
    "PASS": "end",
}


class Switch(Game):
    """Switch, a card game in which two to four players race to shed their hands."""

    name: ClassVar[str] = "switch"
    has_chance: ClassVar[bool] = True
    has_secrets: ClassVar[bool] = True
    benchmark: ClassVar[str] = "aggressive"
    display_class = SwitchDisplay
    state_size: ClassVar[int] = layout.STATE_SIZE
    max_moves: ClassVar[int] = MAX_MOVES
    move_slots: ClassVar[int] = inputs.MOVE_SLOTS
    feature_sets: ClassVar[Mapping[str, int]] = inputs.FEATURE_SETS
    sparse_inputs: ClassVar[int] = inputs.BASIC.size
    fact_sets: ClassVar[Mapping[str, int]] = inputs.FACT_SETS
    max_active: ClassVar[int] = inputs.MAX_ACTIVE

    players: int = Field(2, ge=2, le=layout.MAX_SEATS, description="The number of seats.")
    rule_set: Literal["basic", "house"] = Field(
        "basic", alias="rules", description="House rules add runs, answers, sevens and aces."
    )
    max_plies: int = Field(
        1000, ge=1, le=MAX_PLIES, description="Moves after which those still in share a place."
    )

    def make_rules(self) -> SwitchRules:
        return SwitchRules(self.players, self.rule_set == "house", self.max_plies)

    @property
    def seats(self) -> int:
        return self.players

    def format_position(self, state: Array, seat: int | None) -> str:
        return notation.format_position(self.rules, state, seat)

    def parse_position(self, text: str) -> Array:
        return notation.parse_position(self.rules, text)

    def format_move(self, state: Array, move: int) -> str:
        return _MOVE_NAMES[move]

    def parse_move(self, state: Array, legal: Sequence[int], text: str) -> int:
        name = _SPELLINGS.get(notation.card_spelling(text))
        meant = [move for move in legal if _MOVE_NAMES[move] == name]
        return meant[0] if meant else super().parse_move(state, legal, text)

    def draw_board(self, state: Array, seat: int | None) -> str:
        hands = [_draw_hand(state, other, seat in (None, other)) for other in range(self.seats)]
        pack = f"Pack: {counted(layout.size_of(state, layout.PACK), 'card')}"
        direction = ["Play goes in reverse."] if get(state, layout.REVERSED) else []
        return "\n".join([*hands, _draw_top(state), pack, *direction])


def _draw_hand(state: Array, seat: int, visible: bool) -> str:
    names = [CARD_NAMES[card] for card in cards_in(state, seat)]
    label = f"{'>' if seat == get(state, layout.MOVER) else ' '} Seat {seat + 1}: "
    if not names:
        return f"{label}out in place {get(state, layout.PLACE + seat) + 1}"
    misses = get(state, layout.SITS_OUT + seat)
    hand = " ".join(names) if visible else counted(len(names), "card")
    return label + hand + (f" (misses {counted(misses, 'turn')})" if misses else "")


def _draw_top(state: Array) -> str:
    top, suit, penalty = (get(state, byte) for byte in (layout.TOP, layout.SUIT, layout.PENALTY))
    notes = [f"Top card: {CARD_NAMES[top]}"]
    if suit != SUIT_OF[top]:
        notes.append(f"{SUIT_NAMES[suit]} to follow")
    if get(state, layout.PHASE) == layout.SHED:
        notes.append(f"more {SUIT_NAMES[suit]} may be shed")
    if penalty:
        notes.append(f"penalty {counted(penalty, 'turn' if RANK_OF[top] == EIGHT else 'card')}")
    return ", ".join(notes)
