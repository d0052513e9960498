"""What the conformance check asks of a single position. Each check raises `Violation`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.games import interface
from ludogen.games.authoring.guarded_rules import GuardedRules, Violation
from ludogen.games.core.errors import shown
from ludogen.games.core.jit import Array
from ludogen.games.interface import BASIC_FACTS, CHANCE, FULL_SCALE, Game
from ludogen.games.rng import below, draw

_JUNK = ("", "no such thing?", "\N{SNOWMAN}")
_MOST_MOVES_TRIED, _MOST_MOVES_NAMED = 12, 500


@dataclass(frozen=True)
class Visit:
    """A position reached in a random game."""

    guarded: GuardedRules
    state: Array
    earlier: Sequence[Array]
    history: Array  # as much as `lookback` promises
    full_history: Array
    turn: int
    legal: list[int]
    key: int

    @property
    def game(self) -> Game:
        return self.guarded.game

    @property
    def seat_moves(self) -> list[int]:
        return [] if self.turn == CHANCE else self.legal


def check_ending(visit: Visit) -> None:
    """`is_over` agrees with `list_moves`, and the places of a finished game are consistent."""
    if visit.guarded.is_over(visit.state, visit.history) == bool(visit.legal):
        raise Violation(
            f"is_over disagrees with list_moves, which finds {len(visit.legal)} moves. "
            "A game is over exactly when there are none."
        )
    if not visit.legal:
        places = visit.guarded.places(visit.state, visit.history)
        if places != [sum(other < own for other in places) for own in places]:
            raise Violation(
                f"place gives the seats {places}. Each should be the number of seats that came "
                "ahead: 0 for the winner, and 0 for all in a draw."
            )


def check_lookback(visit: Visit) -> None:
    """The rules read no more of the history than `lookback` says."""

    def verdict(history: Array) -> object:
        legal = visit.guarded.legal(visit.state, history)
        return legal or [visit.guarded.places(visit.state, history)]

    if verdict(visit.history) != verdict(visit.full_history):
        raise Violation(
            f"the rules look further back in the history than lookback, which is "
            f"{visit.game.lookback}. Raise it, or look at only that many of the last entries."
        )


def check_features(visit: Visit) -> None:
    """Every feature lies within the full scale."""
    for seat in range(visit.game.seats):
        sets = zip(visit.game.feature_sets, visit.guarded.features(visit.state, seat), strict=True)
        for name, values in sets:
            worst = max(values, key=abs)
            _require_in_scale(worst, f"input {values.index(worst)} of feature set {name!r}")


def check_estimate(visit: Visit) -> None:
    """The estimate lies within the full scale."""
    for seat in range(visit.game.seats):
        _require_in_scale(visit.guarded.ask(interface.estimate, visit.state, seat), "estimate")


def check_active(visit: Visit) -> None:
    """The facts of every set lie below its size, and the basic set is that of `list_active`."""
    for seat in range(visit.game.seats):
        basic, sets = visit.guarded.active(visit.state, seat), visit.game.fact_sets
        _require_below(basic, visit.game.sparse_inputs, "list_active", "sparse_inputs")
        for name, facts in visit.guarded.facts(visit.state, seat).items():
            _require_below(facts, sets[name], "list_facts", f"the size of fact set {name!r}")
            if name == BASIC_FACTS and facts != basic:
                raise Violation(
                    f"list_facts differs from list_active for the set {name!r}, which is number "
                    f"{[*sets].index(name)} of fact_sets. Call list_active for that set."
                )


def check_captures(visit: Visit) -> None:
    """`list_captures` gives every capture once, and another legal move if there is one."""
    listed = visit.guarded.captures(visit.state, visit.history)
    if listed == visit.legal:
        return
    ask = visit.guarded.ask
    captures = {move for move in visit.seat_moves if ask(interface.is_capture, visit.state, move)}
    is_enough = captures < {*listed} or captures == {*listed} == {*visit.legal}
    if not (is_enough and {*listed} <= {*visit.legal} and len({*listed}) == len(listed)):
        raise Violation(
            f"list_captures gives {shown(listed)} of the moves {shown(visit.legal)}. Give every "
            "capture once, and one other legal move if there is any."
        )


def check_slots(visit: Visit) -> None:
    """Each legal move has a policy output of its own."""
    slots = _slots(visit, visit.state)
    _require_below(slots, visit.game.move_slots, "move_slot", "move_slots")
    if len(set(slots)) < len(slots):
        raise Violation(f"move_slot gives the legal moves {shown(slots)}. Give each its own slot.")


def check_move_text(visit: Visit) -> None:
    """Each move has a word of its own, which `parse_move` reads back."""
    game, state = visit.game, visit.state
    names = {move: game.format_move(state.copy(), move) for move in _thinned(visit.legal)}
    if len({name.lower() for name in names.values()}) < len(names):
        raise Violation(
            f"format_move names two moves alike: {shown([*names.values()])}. Vary them."
        )
    for move in _some(list(names), visit.key):
        name = names[move]
        if name.split() != [name] or not name.isprintable():
            raise Violation(f"format_move gives {shown(name)}. Give one word, with no spaces.")
        if _parsed(game.parse_move, state.copy(), visit.legal, name) != move:
            raise Violation(f"parse_move does not read {shown(name)} as the move that it names.")
    for junk in _JUNK if visit.legal else ():
        if _parsed(game.parse_move, state.copy(), visit.legal, junk) is not None:
            raise Violation(f"parse_move accepts {junk!r}. Raise InputError for what is no move.")


def check_position_text(visit: Visit) -> None:
    """A position comes back from its notation, and can be drawn."""
    game = visit.game
    seats = [] if game.has_secrets else range(game.seats)
    for seat in [None, *seats]:
        twin = _through_text(visit, seat)
        _require_alike(
            _all_of(visit, visit.state),
            _all_of(visit, twin),
            "format_position and parse_position do not bring back {}. "
            + ("Write all that the rules use." if seat is None else "Should has_secrets be set?"),
        )
    for seat in (None, *range(game.seats)):
        if not isinstance(game.draw_board(visit.state.copy(), seat), str):
            raise Violation("draw_board should return text.")


def check_bad_position_text(visit: Visit) -> None:
    """Junk is refused, and a position with a typo is refused or is safe to play."""
    for junk in _JUNK[1:]:
        if _parsed(visit.game.parse_position, junk) is not None:
            raise Violation(
                f"parse_position accepts {junk!r}. Raise InputError for a bad position."
            )
    text = visit.game.format_position(visit.state.copy(), None)
    cut, other = (below(visit.key, counter, len(text)) for counter in range(2))
    before, after = text[:cut], text[cut + 1 :]
    for typo in ("", before, before + after, before + text[other] + after):
        try:
            if (state := _read_position(visit.game, typo.strip())) is not None:
                visit.guarded.legal(state, visit.history)
                visit.guarded.active(state, 0)
        except Violation as violation:
            raise Violation(
                f"parse_position accepts {shown(typo, 200)}, and then {violation}"
            ) from None


def check_redeal(visit: Visit) -> None:
    """Nothing that the mover sees depends on hidden things, and neither does `redeal`."""
    if not (visit.game.has_secrets and visit.seat_moves):
        return
    seat = visit.turn

    def redealt(state: Array, counter: int) -> Array:
        return visit.guarded.change(interface.redeal, state, seat, draw(visit.key, counter))

    twin = redealt(visit.state, 0)
    _require_alike(
        _seen_by_mover(visit, visit.state),
        _seen_by_mover(visit, twin),
        "after redeal, the mover finds a change in {}. Either redeal moves what the seat can "
        "see, or this shows what it cannot.",
    )
    states = (visit.state, twin, _through_text(visit, seat))
    if len({visit.game.format_position(redealt(state, 1), None) for state in states}) > 1:
        raise Violation(
            "redeal depends on more than the key and what format_position shows the seat. "
            "Gather the unseen things in a fixed order, then shuffle them by the key."
        )


def _seen_by_mover(visit: Visit, state: Array) -> dict[str, object]:
    guarded, seat = visit.guarded, visit.turn
    seen: dict[str, object] = {
        "format_position": visit.game.format_position(state.copy(), seat),
        "draw_board": visit.game.draw_board(state.copy(), seat),
        "the turn": guarded.ask(interface.turn, state),
        "the legal moves": guarded.legal(state, visit.history),
        "the features or list_active": _inputs(guarded, state, seat),
    }
    if seen["the legal moves"] == visit.legal:
        seen["move_slot"] = _slots(visit, state)
        for move in _some(visit.legal, visit.key):
            name = visit.game.format_move(visit.state.copy(), move)
            after = guarded.change(interface.play, state, move)
            seen[f"the features or list_active after {name}"] = _inputs(guarded, after, seat)
    return seen


def _all_of(visit: Visit, state: Array) -> dict[str, object]:
    guarded, legal = visit.guarded, visit.guarded.legal(state, visit.history)
    names = [visit.game.format_move(state.copy(), move) for move in _thinned(legal)]
    return {
        "the same text": visit.game.format_position(state.copy(), None),
        "the legal moves": (len(legal), sorted(names)),
        "the turn": guarded.ask(interface.turn, state) if legal else None,
        "the places": None if legal else guarded.places(state, visit.history),
        "the state_hash": guarded.ask(interface.state_hash, state),
        "the features": _inputs(guarded, state, max(visit.turn, 0)) if legal else None,
    }


def _through_text(visit: Visit, seat: int | None) -> Array:
    text, most = visit.game.format_position(visit.state.copy(), seat), visit.game.max_text
    if not (isinstance(text, str) and text.isprintable() and 0 < len(text) <= most):
        raise Violation(f"format_position gives {shown(text)}. Give one line of up to {most}.")
    state = _read_position(visit.game, text.strip())
    if state is None:
        raise Violation(f"parse_position refuses {shown(text, 200)}, which format_position wrote.")
    visit.game.restore_counters(state, visit.earlier)
    return state


def _read_position(game: Game, text: str) -> Array | None:
    state = _parsed(game.parse_position, text)
    if state is not None and np.shape(state) != (game.state_size,):
        raise Violation(
            f"its state has the shape {np.shape(state)}. parse_position should return "
            f"state_size ({game.state_size}) integers."
        )
    return None if state is None else np.array(state, np.int64)


def _parsed(parse: Callable[..., Any], *arguments: Any) -> Any:
    """What a parser reads, or `None` if it refuses the text in the proper way."""
    try:
        return parse(*arguments)
    except ValueError:
        return None
    except Exception as error:
        error.add_note(f"{parse.__name__} should raise InputError for {shown(arguments[-1], 200)}.")
        raise


def _inputs(guarded: GuardedRules, state: Array, seat: int) -> object:
    return guarded.features(state, seat), *map(sorted, guarded.facts(state, seat).values())


def _slots(visit: Visit, state: Array) -> list[int]:
    if not interface.move_slot.is_registered(type(visit.game.rules)):
        return visit.seat_moves
    return [visit.guarded.ask(interface.move_slot, state, move) for move in visit.seat_moves]


def _thinned(moves: list[int]) -> list[int]:
    """Return all the moves, unless there are very many."""
    return sorted(moves)[:: 1 + len(moves) // _MOST_MOVES_NAMED]


def _some(moves: list[int], key: int) -> list[int]:
    return sorted(moves, key=lambda move: draw(key, move))[:_MOST_MOVES_TRIED]


def _require_alike(first: dict[str, object], second: dict[str, object], message: str) -> None:
    for aspect, value in first.items():
        if second[aspect] != value:
            raise Violation(message.format(aspect))


def _require_in_scale(value: int, what: str) -> None:
    if abs(value) > FULL_SCALE:
        raise Violation(f"{what} is {value}. Scale it to within plus or minus {FULL_SCALE:,}.")


def _require_below(numbers: list[int], size: int, rule: str, limit: str) -> None:
    for number in numbers:
        if not 0 <= number < size:
            raise Violation(
                f"{rule} gives {number}, but {limit} is {size}. Stay from 0 to below it."
            )


CHECKS = (
    check_ending,
    check_lookback,
    check_features,
    check_estimate,
    check_active,
    check_captures,
    check_slots,
    check_move_text,
    check_position_text,
    check_bad_position_text,
    check_redeal,
)
