"""Whether a network could tell a game's moves apart, by the inputs of the positions after them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.games import interface
from ludogen.games.authoring.class_checks import own_class, spelled_facts
from ludogen.games.authoring.tracebacks import place_of
from ludogen.games.core.errors import shown
from ludogen.games.foreign.game import ForeignGame
from ludogen.games.foreign.hidden import Hidden
from ludogen.games.foreign.plain import PlainGame
from ludogen.games.interface import CHANCE, Game
from ludogen.games.position import Position
from ludogen.games.rng import dice, draw, key_for

_DECISIONS, _MOST_GAMES, _DECISIONS_A_HALF, _LONGEST = 60, 20, 16, 400
_MOST_MOVES_TRIED, _FEWEST_COMPARED = 12, 8
_SEQUEL_PLIES, _WIDEST_SEQUEL = 12, 2000
# The least share of the moves that the inputs must tell apart. An author's own inputs may be
# coarse on purpose, but those that Ludogen derives are meant to hold the whole position.
_OWN_SHARE, _DERIVED_SHARE = 0.1, 0.6


@dataclass
class _Tally:
    """Of one seat's moves, how many lead to another position, and how many to other inputs."""

    compared: int = 0
    told_apart: int = 0
    example: tuple[Position, list[int]] | None = None

    def count(self, position: Position, groups: list[list[int]]) -> None:
        self.compared += sum(map(len, groups)) - 1
        self.told_apart += len(groups) - 1
        largest = max(groups, key=len)
        if self.example is None or len(largest) > len(self.example[1]):
            self.example = position, largest


def blind_inputs(game: Game) -> str | None:
    """Return a message if most of some seat's moves look alike to a network, or else `None`."""
    tallies = [_Tally() for _ in range(game.seats)]
    for position in (decisions := [*_decisions(game)]):
        if groups := _alike_moves(position):
            tallies[position.turn].count(position, groups)
    least_share, advice = _expectation(game)
    for seat, tally in enumerate(tallies):
        is_blind = tally.told_apart < least_share * tally.compared
        if is_blind and tally.compared >= _FEWEST_COMPARED and tally.example:
            position, moves = tally.example
            names = " and ".join(position.format_move(move) for move in moves[:2])
            return (
                f"A network could not tell {1 - tally.told_apart / tally.compared:.0%} of seat "
                f"{seat}'s moves apart. At {shown(position.text(), 200)}, the moves {names} lead "
                f"to different positions with the same inputs. {advice}"
            )
    return _blind_view(game, decisions)


def _blind_view(game: Game, decisions: list[Position]) -> str | None:
    """With hidden information each move is a fact, so the moves differ even if `facts` is blind.

    This test gives a seat the hand that it had at the same point of another game.
    """
    if not isinstance(game, PlainGame):
        return None
    if not (isinstance(source := game.host.source, Hidden) and source.open.has("facts")):
        return None
    views, earlier = source.views, dict[tuple[int, int], Any]()
    facts_by_view, is_noticed = dict[Any, tuple[str, ...]](), list[bool]()
    for position in decisions:
        at, seat = game.host.positions.of(position.state), position.turn
        own, other = at.state.own, earlier.get((seat, at.length), at.state.own)
        earlier[seat, at.length], masked = own, views.masked(own, seat)
        facts = facts_by_view[views.seen(own, seat)] = tuple(spelled_facts(masked, seat))
        swapped = views.with_entries_of(own, other, seat)
        if views.seen(swapped, seat) != views.seen(masked, seat):
            try:
                is_noticed.append(tuple(spelled_facts(swapped, seat)) != facts)
            except Exception:
                is_noticed.append(True)
    if len(is_noticed) >= _FEWEST_COMPARED and not any(is_noticed):
        owned = [name for name, who in source.start().state.own.hidden.items() if who]
        unseen = f"a seat's own entry of {' or '.join(owned)}"
    elif len(facts_by_view) >= _FEWEST_COMPARED and len({*facts_by_view.values()}) == 1:
        unseen = "the position"
    else:
        return None
    place = place_of(getattr(own_class(game), "facts", None))
    return (
        f"A network could not see {unseen}, since the facts never change with it. Let facts "
        f"({place}) list what the seat knows, or remove it: it is optional."
    )


def _decisions(game: Game) -> Iterator[Position]:
    """Yield the first choices of some random games, and as many from all over the rest."""
    count = 0
    for number in range(_MOST_GAMES):
        key = key_for("inputs", number)
        position, roll, met = Position.start(game, key), dice(key), list[Position]()
        while (legal := position.legal()) and len(met) < _LONGEST:
            if position.turn != CHANCE:
                met.append(position.copy())
            position.play(legal[roll(len(legal))])
        early, late = met[:_DECISIONS_A_HALF], met[_DECISIONS_A_HALF:]
        # An odd stride, so that two seats that take turns both come up.
        chosen = early + late[:: len(late) // _DECISIONS_A_HALF | 1]
        yield from chosen
        count += len(chosen)
        if count >= _DECISIONS:
            return


def _alike_moves(position: Position) -> list[list[int]]:
    """Group some moves by the inputs after them, with one move for each unfinished position."""
    game, groups = position.game, dict[object, dict[int, Position]]()
    room = np.zeros(game.max_moves, np.int64)
    for move in sorted(position.legal(), key=lambda move: draw(0, move))[:_MOST_MOVES_TRIED]:
        after = position.copy()
        after.play(move)
        if not interface.is_over(game.rules, after.state, after.history, room):
            groups.setdefault(inputs_of(after, position.turn), {})[move] = after
    return [_distinct(group) for group in groups.values()]


def _distinct(reached: dict[int, Position]) -> list[int]:
    """Keep one move for each position. A hash may be as blind as the inputs, so play on too."""
    if len(reached) == 1:
        return [*reached]
    hashes = {move: interface.state_hash(at.game.rules, at.state) for move, at in reached.items()}
    if len({*hashes.values()}) == len(hashes):
        return sorted(reached)
    return sorted({(hashes[move], _sequel(at)): move for move, at in reached.items()}.values())


def _sequel(position: Position) -> tuple[int, ...]:
    """Play on with fixed dice for a while. Returns how many moves were legal, and the places."""
    roll, counts = dice(0), list[int]()
    if position.game.max_moves > _WIDEST_SEQUEL:
        return ()
    while (legal := position.legal()) and len(counts) < _SEQUEL_PLIES:
        counts.append(len(legal))
        position.play(legal[roll(len(legal))])
    return *counts, *([] if legal else position.places())


def inputs_of(position: Position, seat: int) -> tuple[tuple[int, ...], ...]:
    """Return every set of facts and of features that the game itself gives, as `seat` sees them."""
    game, state, inputs = position.game, position.state, []
    for number in range(len(game.fact_sets)):
        facts = np.zeros(game.max_active, np.int64)
        count = interface.list_facts(game.rules, state, seat, number, facts)
        inputs.append(tuple(sorted(facts[:count].tolist())))
    if interface.write_features.is_registered(type(game.rules)):
        for number, size in enumerate(game.feature_sets.values()):
            features = np.zeros(size, np.int64)
            interface.write_features(game.rules, state, seat, number, features)
            inputs.append(tuple(features.tolist()))
    return tuple(inputs)


def _expectation(game: Game) -> tuple[float, str]:
    """Return the share of moves that this kind of game must tell apart, and how to mend it."""
    if isinstance(game, PlainGame):
        if place := place_of(getattr(own_class(game), "facts", None)):
            return _OWN_SHARE, f"Let facts ({place}) list what a move changes."
        return _DERIVED_SHARE, (
            "Keep the position in attributes that hold numbers, words and lists of them, or give "
            f"{own_class(game).__name__} a method facts(seat) that lists what a move changes."
        )
    if isinstance(game, ForeignGame):
        return _DERIVED_SHARE, (
            "OpenSpiel's tensor leaves the difference out. Use players that need no network, such "
            "as mcts, or write the game as a plain class."
        )
    kind = type(game.rules)
    rule = interface.list_active if interface.list_active.is_registered(kind) else None
    written = rule or interface.write_features
    place = place_of(written.registered(kind))
    return _OWN_SHARE, f"Let {written.__name__} ({place}) show what a move changes."
