"""A game in words, as one seat sees it. Nothing that is hidden from that seat is said."""

from collections.abc import Sequence

from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position
from ludogen.games.switch import state as layout
from ludogen.games.switch.cards import CARD_NAMES, CARDS, EIGHT, JACK, RANK_OF
from ludogen.games.switch.rules import DRAW, END


class Commentary:
    """For any game. `labels` holds what each seat is called."""

    def __init__(self, labels: Sequence[str], viewer: int) -> None:
        self._labels, self._viewer = labels, viewer

    def opening(self, position: Position) -> list[str]:
        return []

    def prompt(self, position: Position) -> str:
        """What the viewer is asked to do."""
        return "Your move."

    def is_formality(self, position: Position) -> bool:
        """Whether the one legal move is no decision at all, so that nobody need be asked."""
        return False

    def is_out(self, position: Position) -> bool:
        """Whether the viewer has a place already, in a game that goes on for the others."""
        return False

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        text = before.format_move(move)
        if before.turn == CHANCE:
            return [] if before.game.has_secrets else [f"Chance gives {text}."]
        return [self.says(before.turn, f"play~ {text}")]

    def says(self, seat: int, deed: str) -> str:
        """A sentence about a seat. In `deed`, ~ is the s that verbs take for others."""
        if seat == self._viewer:
            return f"You {deed.replace('~es', '').replace('~', '')}."
        return f"{self._labels[seat]} {deed.replace('~es', 'es').replace('~', 's')}."


class _Ewn(Commentary):
    def opening(self, position: Position) -> list[str]:
        return [f"Race a stone to {('a5', 'e1')[self._viewer]}, or capture all the others."]

    def prompt(self, position: Position) -> str:
        return f"You rolled {position.text().split()[-1]}."

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        if before.turn == CHANCE:
            return []
        board, _, die = before.text().split()
        lost = sorted(set(board) - set(after.text().split()[0]))
        stones = " and ".join(map(_stone, lost))
        deed = f"roll~ {die} and play~ {before.format_move(move)}"
        return [self.says(before.turn, f"{deed}, removing {stones}" if lost else deed)]


def _stone(letter: str) -> str:
    return f"{'White' if letter.isupper() else 'Black'}'s {'abcdef'.index(letter.lower()) + 1}"


class _Checkers(Commentary):
    def prompt(self, position: Position) -> str:
        must_capture = "x" in position.format_move(position.legal()[0])
        return "You must capture." if must_capture else "Your move."


class _Crusher(Commentary):
    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        captures = after.text().count("-") > before.text().count("-")
        deed = f"play~ {before.format_move(move)}"
        return [self.says(before.turn, f"{deed}, a capture" if captures else deed)]


class _Switch(Commentary):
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


def ordinal(place: int) -> str:
    return f"{place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(place, 'th')}"


def commentary_for(game: Game, labels: Sequence[str], viewer: int) -> Commentary:
    kinds = {"ewn": _Ewn, "checkers": _Checkers, "crusher": _Crusher, "switch": _Switch}
    return kinds.get(game.name, Commentary)(labels, viewer)
