"""Switch as a person is shown it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import ClassVar

from ludogen.games.display.board import Display, FactMaps, View
from ludogen.games.position import Position
from ludogen.games.switch import facts, state as layout
from ludogen.games.switch.cards import CARD_NAMES, EIGHT, RANK_OF, SUIT_LETTERS
from ludogen.games.switch.commentary import SwitchCommentary

_FACT_GROUPS = {
    "Cards held": facts.FIRST_CARD,
    "Top card": facts.FIRST_TOP,
    "Penalty": facts.FIRST_PENALTY,
    "Standing": facts.FIRST_STANDING,
    "Hand sizes": facts.FIRST_SIZE,
    "Turns to miss": facts.FIRST_WAIT,
    "Suits that opponents lack": facts.FIRST_LACK,
}


class SwitchDisplay(Display):
    commentary = SwitchCommentary
    always_ranks = True
    variants: ClassVar[Mapping[str, str]] = {
        f"switch:players={seats},rules={rules}": f"{seats} players, {rules} rules"
        for rules in ("basic", "house")
        for seats in (2, 3, 4)
    }

    @property
    def opponents(self) -> list[str]:
        return ["aggressive", "unaggressive", "champion", "mc:rollouts=100", "mc:rollouts=1000"]

    @property
    def default_opponents(self) -> list[str]:
        return ["aggressive", "unaggressive", "random"][: self.game.seats - 1]

    def board(self, position: Position, viewer: int | None) -> View:
        state, seats = position.state, range(position.game.seats)
        top = layout.get(state, layout.TOP)
        return {
            "kind": "cards",
            "hands": [_hand(position, seat, viewer in (None, seat)) for seat in seats],
            "top": CARD_NAMES[top],
            "suit": SUIT_LETTERS[layout.get(state, layout.SUIT)],
            "penalty": layout.get(state, layout.PENALTY),
            "penalty_unit": "turn" if RANK_OF[top] == EIGHT else "card",
            "pack": layout.size_of(state, layout.PACK),
            "reversed": bool(layout.get(state, layout.REVERSED)),
        }

    def fact_groups(self, on_board: FactMaps) -> FactMaps:
        spans = pairwise([*_FACT_GROUPS.values(), self.game.sparse_inputs])
        return {name: list(range(*span)) for name, span in zip(_FACT_GROUPS, spans, strict=True)}


def _hand(position: Position, seat: int, is_visible: bool) -> View:
    cards = [CARD_NAMES[card] for card in layout.cards_in(position.state, seat)]
    return {
        "cards": cards if is_visible else [None] * len(cards),
        "place": None if cards else layout.get(position.state, layout.PLACE + seat) + 1,
        "misses": layout.get(position.state, layout.SITS_OUT + seat),
    }
