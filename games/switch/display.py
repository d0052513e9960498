"""Switch as a person is shown and told it."""

from collections.abc import Mapping
from typing import ClassVar

from ludogen.games.display.board import Display, FactNames, View
from ludogen.games.display.commentary import Commentary, ordinal
from ludogen.games.interface import BASIC_FACTS, CHANCE
from ludogen.games.position import Position
from ludogen.games.switch import inputs, state as layout
from ludogen.games.switch.cards import (
    ACE,
    CARD_NAMES,
    CARDS,
    EIGHT,
    JACK,
    PENALTY_OF,
    QUEEN,
    RANK_OF,
    SEVEN,
    SUIT_LETTERS,
    SUIT_NAMES,
    SUIT_OF,
)
from ludogen.games.switch.rules import DRAW, END

_RULES = (
    "Be the first to get rid of your cards. Play one of the top card's suit or rank; if you have "
    "none, you draw one.",
    "A 2 makes the next player draw two cards, and a black queen five. An 8 skips the next player. "
    "A jack reverses the direction of play.",
)
_HOUSE_RULES = (
    "After your card you may add more of its rank, and each acts. After a 7 you may shed any cards "
    "of its suit, and only the last acts. Then end your turn; on an ace, by naming a suit.",
    "If you face a penalty and hold a card of its rank, you must answer with it, which passes the "
    "penalty on, and adds to it. A red queen takes five cards off it instead.",
)


class _Commentary(Commentary):
    def opening(self, position: Position) -> list[str]:
        top = CARD_NAMES[layout.get(position.state, layout.TOP)]
        skipped = [self.says(0, "miss~es a turn")] if _mover(position) else []
        return [f"{top} is turned up.", *skipped]

    def prompt(self, position: Position) -> str:
        if layout.get(position.state, layout.PHASE) == layout.START:
            is_threatened = layout.get(position.state, layout.PENALTY)
            return "Answer the penalty." if is_threatened else "Your move."
        if END in position.legal():
            return "Add a card, or end your turn."
        return "Add an ace, or name a suit." if position.legal()[0] < CARDS else "Name a suit."

    def is_formality(self, position: Position) -> bool:
        return position.legal() in ([DRAW], [END])

    def is_out(self, position: Position) -> bool:
        return not layout.held(position.state, self._viewer)

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        seat = _mover(before)
        lines = [self.says(seat, deed) for deed in self._deeds(before, move, after)]
        if move < CARDS and RANK_OF[move] == JACK and before.game.seats > 2 and after.legal():
            lines.append("The direction of play changes.")
        return lines + [self.says(other, "miss~es a turn") for other in _passed_over(before, after)]

    def of_end(self, position: Position) -> str:
        holding = [seat for seat in range(position.game.seats) if layout.held(position.state, seat)]
        if holding[1:]:
            return f"The game has reached its limit of {position.game.rules.max_plies:,} moves."
        return self.says(holding[0], "end~ as the only one with cards")

    def _deeds(self, before: Position, move: int, after: Position) -> list[str]:
        seat, text = _mover(before), before.format_move(move)
        hand, was = layout.cards_in(after.state, seat), layout.size_of(before.state, seat)
        is_penalty = layout.get(before.state, layout.PENALTY)
        if before.turn == CHANCE:
            drawn = [CARD_NAMES[card] for card in hand[was:]]
            count = {0: "nothing from the empty pack", 1: "a card"}.get(len(drawn))
            cards = " ".join(drawn) if seat == self._viewer and drawn else count
            reason = "pay~ the penalty" if is_penalty else "cannot play,"
            return [f"{reason} and draw~ {cards or f'{len(drawn)} cards'}"]
        if move < CARDS:
            place = layout.get(after.state, layout.PLACE + seat) + 1
            return [f"play~ {text}" + ("" if hand else f" and go~es out {ordinal(place)}")]
        if move == END and layout.get(before.state, layout.PHASE) == layout.START:
            return ["miss~es a turn"]
        if move == END:
            return ["end~ the turn"] if seat == self._viewer else []
        return [] if move == DRAW else [f"name~ {text}"]


def _mover(position: Position) -> int:
    return layout.get(position.state, layout.MOVER)


def _passed_over(before: Position, after: Position) -> list[int]:
    """The seats whose turn went by, for an 8 just played or, under house rules, an earlier one."""
    seats, state = range(before.game.seats), after.state
    if not after.legal():
        return []
    if before.game.rules.house:
        debts = (layout.SITS_OUT + seat for seat in seats)
        paid = [layout.get(before.state, debt) - layout.get(state, debt) for debt in debts]
        return [seat for seat in seats for _ in range(paid[seat])]
    top = layout.get(state, layout.TOP)
    is_new_eight = RANK_OF[top] == EIGHT and top != layout.get(before.state, layout.TOP)
    return [layout.seat_after(state, _mover(before))] if is_new_eight else []


class SwitchDisplay(Display):
    """Draws the hands, the top card and the pack, as one seat may see them."""

    commentary = _Commentary
    always_ranks = True
    opponents = ("aggressive", "unaggressive", "champion", "mc:rollouts=100", "mc:rollouts=1000")
    variants: ClassVar[Mapping[str, str]] = {
        f"switch:players={seats},rules={rules}": f"{seats} players, {rules} rules"
        for rules in ("basic", "house")
        for seats in (2, 3, 4)
    }

    @property
    def default_opponents(self) -> list[str]:
        return ["aggressive", "unaggressive", "random"][: self.game.seats - 1]

    @property
    def how_to_play(self) -> list[str]:
        return [*_RULES, *_HOUSE_RULES] if self.game.rules.house else [*_RULES]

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

    def effect(self, position: Position, move: int) -> str | None:
        if move >= CARDS:
            return None
        rules, rank, penalty = self.game.rules, RANK_OF[move], PENALTY_OF[move]
        if rank == EIGHT:
            return "makes the next player miss a turn"
        if penalty > 0:
            return f"makes the next player draw {penalty} cards"
        if penalty < 0 and _faces_black_queens(position):
            return f"takes {-penalty} cards off the penalty"
        if rank == JACK and rules.seats > 2:
            return "reverses the direction of play"
        of_house = {SEVEN: f"lets you shed your {SUIT_NAMES[SUIT_OF[move]]}", ACE: "names a suit"}
        return of_house.get(rank) if rules.house else None

    def input_names(self, feature_set: str, seat: int) -> list[str]:
        return inputs.feature_names(feature_set)

    def fact_names(self) -> FactNames:
        return inputs.BASIC.names | ({} if self.fact_set == BASIC_FACTS else inputs.EXTENDED.names)


def _faces_black_queens(position: Position) -> bool:
    is_queen = RANK_OF[layout.get(position.state, layout.TOP)] == QUEEN
    return bool(is_queen and layout.get(position.state, layout.PENALTY))


def _hand(position: Position, seat: int, is_visible: bool) -> View:
    cards = [CARD_NAMES[card] for card in layout.cards_in(position.state, seat)]
    return {
        "cards": cards if is_visible else [None] * len(cards),
        "place": None if cards else layout.get(position.state, layout.PLACE + seat) + 1,
        "misses": layout.get(position.state, layout.SITS_OUT + seat),
    }
