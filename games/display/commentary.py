"""A game in words, as one seat sees it. Nothing that is hidden from that seat is said."""

from collections.abc import Sequence

from ludogen.games.foreign.hidden import Hidden
from ludogen.games.foreign.plain import PlainGame
from ludogen.games.foreign.plain_source import Plain
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position


class Commentary:
    """Tells a game to the seat `viewer`, in sentences. `labels` holds what each seat is called."""

    def __init__(self, labels: Sequence[str], viewer: int) -> None:
        self._labels, self._viewer = labels, viewer

    def opening(self, position: Position) -> list[str]:
        """Return the lines that come before the first move."""
        return []

    def prompt(self, position: Position) -> str:
        """Return what the viewer is asked to do, on its turn."""
        return "Your move."

    def is_formality(self, position: Position) -> bool:
        """Whether the one legal move is no decision at all, so that nobody need be asked."""
        return False

    def is_out(self, position: Position) -> bool:
        """Whether the viewer has a place already, in a game that goes on for the others."""
        return False

    def of_move(self, before: Position, move: int, after: Position) -> list[str]:
        """Return the lines that tell a move, by a seat or by chance, from `before` to `after`."""
        text = before.format_move(move)
        if before.turn == CHANCE:
            return [] if before.game.has_secrets else [f"Chance gives {text}."]
        if before.game.format_seen_move(before.state, move, self._viewer) != text:
            return [self.says(before.turn, "move~ in secret")]
        return [self.says(before.turn, f"play~ {text}")]

    def of_end(self, position: Position) -> str | None:
        """Return a sentence on why the game has ended, if there is more to say than who won.

        By default it gives the final score, in a game that keeps one.
        """
        if not (scores := _final_scores(position)):
            return None
        names = ["you" if seat == self._viewer else name for seat, name in enumerate(self._labels)]
        parts = (f"{score:,.12g} for {name}" for score, name in zip(scores, names, strict=True))
        return f"The final score is {' and '.join(parts)}."

    def says(self, seat: int, deed: str) -> str:
        """Return a sentence about a seat: "play~ 4" gives "You play 4" or "White plays 4"."""
        if seat == self._viewer:
            return f"You {deed.replace('~es', '').replace('~', '')}."
        return f"{self._labels[seat]} {deed.replace('~es', 'es').replace('~', 's')}."


def _final_scores(position: Position) -> Sequence[float]:
    """Return the `scores` of a plain class that has that method, once its rules have ended it."""
    game = position.game
    if not isinstance(game, PlainGame) or position.is_cut_off:
        return ()
    source = game.host.source
    plain = source.open if isinstance(source, Hidden) else source
    has_scores = isinstance(plain, Plain) and plain.has("scores")
    return source.scores(game.host.positions.of(position.state)) if has_scores else ()


def ordinal(place: int) -> str:
    """Return a place from 1 as "1st", "2nd" and so on."""
    return f"{place}{({1: 'st', 2: 'nd', 3: 'rd'}).get(place, 'th')}"


def counted(count: int, one: str, several: str | None = None) -> str:
    """Return a count with its noun, such as "1 card" or "2 men"."""
    return f"{count} {one if count == 1 else several or f'{one}s'}"
