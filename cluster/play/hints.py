"""Hints: the value of each of the person's moves, to an adviser or to an opponent."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath

from ludogen.agents.analysis.adviser import network_adviser, search_adviser
from ludogen.agents.analysis.opinion import Opinion
from ludogen.agents.evolution.registry import recipe_class
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.registry import CHAMPION
from ludogen.games import FULL_SCALE, Game, InputError, Position

STAND_IN = "mc:rollouts=100"
"""The player that values the moves when no opponent can."""

_CHAMPION_NODES = 100_000
_UNITS = {
    "search": (FULL_SCALE, "Values are the lead that it expects for you."),
    "level": (50, "Values are the lead in men that it expects for you."),
}
"""The players that count material: how many of their units make a value of 1, and its legend."""


@dataclass(frozen=True)
class HintedMove:
    """A legal move, and what it is worth to the person."""

    move: str
    value: float
    """The payoff to expect, or without payoffs from -1 (last) to 1 (first alone)."""

    label: str
    """The value as a person is shown it."""


@dataclass(frozen=True)
class Hint:
    """An adviser's values for all of the person's legal moves."""

    moves: tuple[HintedMove, ...]
    """The legal moves, best first."""

    choice: str
    """The move that the adviser would play in the person's place."""

    text: str
    """Says whose values these are, and how to read them."""


def adviser_for(game: Game, players: Iterable[Entrant] = ()) -> Entrant:
    """Return the player that gives hints and reviews.

    That is the game's shipped champion; or else the first champion that any of `players` uses, if
    it foretells results; or else a search.
    """
    # A champion can play with more seats, but its values are those of a game for two.
    if game.seats > 2:
        return search_adviser(game)
    if shipped := _shipped_adviser(game):
        return shipped
    for player in players:
        for path, content in player.files:
            if path not in player.large_files() and _foretells_results(content, game):
                name = f"the champion of {PurePath(path).name or path}"
                return replace(network_adviser(path, content, game), name=name)
    return search_adviser(game)


@lru_cache(maxsize=16)
def _shipped_adviser(game: Game) -> Entrant | None:
    spec = CHAMPION if game.has_secrets else f"{CHAMPION}:nodes={_CHAMPION_NODES}"
    try:
        return replace(resolve_player(spec, game), name=CHAMPION)
    except InputError:
        return None


@lru_cache(maxsize=16)
def _foretells_results(content: bytes, game: Game) -> bool:
    """Whether a file holds a champion whose outputs are results, and not only an order of moves."""
    try:
        recipe = Champion.from_bytes(content, game, "").about.get("recipe")
        return recipe_class(str(recipe)).predicts_results
    except InputError:
        return False


def advice_for(position: Position, adviser: Entrant, ask: Callable[[Entrant], Opinion]) -> Hint:
    """Return the score that an adviser expects after each move. `ask` makes it think."""
    opinion = ask(adviser)
    choice = position.format_move(opinion.move)
    sequel = "at random" if adviser.spec.partition(":")[0] == "mc" else "as it does"
    if position.game.has_payoffs:
        text = (
            f"In your place, {adviser.name} would play {choice}. Each figure is the payoff that it "
            f"expects for you, if everyone then plays {sequel}."
        )
        return Hint(_moves(position, opinion, _as_payoff), choice, text)
    text = (
        f"In your place, {adviser.name} would play {choice}. Each figure is your score if everyone "
        f"then plays {sequel}, by its estimate: from 0% (you come last) to 100% (you win)."
    )
    return Hint(_moves(position, opinion, lambda value: f"{(1 + value) / 2:.0%}"), choice, text)


def hint_for(
    position: Position, opponents: Iterable[Entrant], ask: Callable[[Entrant], Opinion]
) -> Hint:
    """Return the values of the first opponent that has any, or else those of `STAND_IN`."""
    opponents = [*opponents] or [adviser_for(position.game)]
    opinions = {entrant: ask(entrant) for entrant in dict.fromkeys(opponents)}
    rival = max(opinions, key=lambda entrant: opinions[entrant].has_values)
    valued, choice = opinions[rival], position.format_move(opinions[rival].move)
    sentences = [f"In your place, {rival.name} would play {choice}."]
    if not valued.has_values:
        valued = ask(resolve_player(STAND_IN, position.game))
        sentences.append(f"It gives no values, so these are from {STAND_IN}.")
    if position.game.has_payoffs:
        sentences.append("Values are the payoffs that it expects for you.")
        return Hint(_moves(position, valued, _as_payoff), choice, " ".join(sentences))
    usual = None, "Values run from -1 (you lose) to +1 (you win)."
    units, scale = _UNITS.get(rival.spec.partition(":")[0], usual)
    moves = _moves(position, valued, lambda value: _in_units(value, units))
    return Hint(moves, choice, " ".join([*sentences, scale]))


def _moves(
    position: Position, opinion: Opinion, label: Callable[[float], str]
) -> tuple[HintedMove, ...]:
    valued = ((position.format_move(move), value) for move, value in opinion.values)
    return tuple(HintedMove(move, value, label(value)) for move, value in valued)


def _as_payoff(value: float) -> str:
    return f"{value:z.4g}" if abs(value) < 1000 else f"{value:,.0f}"


def _in_units(value: float, units: int | None) -> str:
    if units is None:
        return f"{value:+.3f}"
    return {1.0: "won", 0.0: "0", -1.0: "lost"}.get(value, f"{round(value * units, 1):+g}")
