"""What the check asks of a plain class. It calls the user's own methods, so it can name them."""

import contextlib
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ludogen.games.authoring.guarded_rules import Violation
from ludogen.games.authoring.tracebacks import explain, place_of
from ludogen.games.core.errors import shown
from ludogen.games.foreign.attributes import copied, holds_view, rows_of, spelled
from ludogen.games.foreign.hidden import declares_hidden
from ludogen.games.foreign.plain import PlainGame
from ludogen.games.interface import CHANCE, Game
from ludogen.games.rng import dice, key_for

# Work is counted in positions, and a long list of moves counts as several.
_WORK, _MOVES_A_POSITION, _MOST_GAMES, _LONGEST = 1500, 20, 40, 1000
_STARTS, _REPLAYED_GAMES, _REPLAYED_MOVES = 10, 4, 120
_FEWEST_TIED_GAMES, _PLIES_TO_REACH_ALL = 8, 3
_VARIED_GAMES, _VARIED_OUTCOMES, _VARIED_MOVES, _TRIALS, _FEWEST_SIGNS = 8, 8, 60, 3, 2
# Words in the names of attributes: for what only one seat sees, and for what no seat does.
_OWNED = re.compile(r"(?<![a-z])(hands?|racks?|hole_?cards?)(?![a-z])")
_SECRET = re.compile(r"(?<![a-z])(secrets?|hidden|concealed|face_?down)(?![a-z])")


def class_problem(game: Game) -> str | None:
    """Return the first mistake that random games show in a plain game's class, if any."""
    try:
        return _mistake(game)
    except Exception as error:
        return explain(error)


def hidden_cause(game: Game) -> str | None:
    """Return a mistake in a plain game's class that is no exception itself, but may cause one."""
    with contextlib.suppress(Exception):
        return _mistake(game)
    return None


def _mistake(game: Game) -> str | None:
    if not isinstance(game, PlainGame):
        return None
    sample = _Sample(game)
    checks = _check_start, _check_replays, _check_copies, _check_seats, _check_ties, _check_secrets
    try:
        for check in checks:
            check(sample)
    except Violation as violation:
        return str(violation)
    return None


def own_class(game: PlainGame) -> type:
    """Return the user's class, whether it or an instance of it was given as the game."""
    maker = game.maker[0]
    return maker if inspect.isclass(maker) else type(maker())


@dataclass
class _Played:
    """A random game. Its moves are spelled, so that any instance of the class can follow it."""

    moves: list[str] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)
    result: Any = None
    is_over: bool = False
    has_view: bool = False
    """Whether its last position holds an array and a view of it."""


class _Sample:
    """A plain class, and some random games that were played without ever copying a position."""

    def __init__(self, game: PlainGame) -> None:
        self.new: Callable[[], Any] = lambda: game.maker[0](**game.arguments)
        self.kind = own_class(game)
        self._games: list[_Played] = []
        self._work = 0

    @property
    def games(self) -> list[_Played]:
        while self._work < _WORK and len(self._games) < _MOST_GAMES:
            self._games.append(self._play(dice(key_for("class", len(self._games)))))
        return self._games

    @property
    def seats(self) -> int:
        return getattr(self.new(), "seats", 2)

    def has(self, method: str) -> bool:
        """Whether the user wrote this method."""
        return inspect.isfunction(getattr(self.kind, method, None))

    def fault(self, method: str, problem: str) -> Violation:
        place = place_of(getattr(self.kind, method, None))
        return Violation(f"{place}: {problem}" if place else problem)

    def _play(self, roll: Callable[[int], int]) -> _Played:
        own, played = self.new(), _Played()
        longest = min(getattr(own, "max_length", _LONGEST), _LONGEST)
        while (moves := _moves(own)) and len(played.moves) < longest:
            self._work += 1 + len(moves) // _MOVES_A_POSITION
            played.turns.append(own.turn())
            played.moves.append([*moves][roll(len(moves))])
            own.play(moves[played.moves[-1]])
        played.has_view = holds_view(own)
        played.is_over, played.result = not moves, None if moves else _result(own)
        return played


def _moves(own: Any) -> dict[str, Any]:
    """Return the moves that can happen, by their spelling, in an order that never varies."""
    listed = own.moves()
    possible = [move for move in listed if not isinstance(listed, Mapping) or listed[move]]
    moves = {spelled(move): move for move in possible}
    return {name: moves[name] for name in sorted(moves)}


def _ending(own: Any) -> str:
    methods = ("payoffs", "scores", "winner")
    return next(method for method in methods if callable(getattr(own, method, None)))


def _result(own: Any) -> Any:
    result = getattr(own, _ending(own))()
    return [*result] if hasattr(result, "__iter__") else result


def spelled_facts(own: Any, seat: int) -> list[str]:
    """Return the facts of an instance as texts, which are equal for equal facts."""
    facts = own.facts(seat)
    if isinstance(facts, Mapping | np.ndarray):
        facts = rows_of(dict(facts) if isinstance(facts, Mapping) else facts, with_private=True)
    return sorted(map(spelled, facts))


def _held(own: Any, with_private: bool) -> dict[str, str]:
    return {place: spelled(held) for place, held in rows_of(own, with_private)}


def _difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> str | None:
    """Return the first key whose values differ, or `None`."""
    return next((key for key in {**first, **second} if first.get(key) != second.get(key)), None)


def _answers(sample: _Sample, own: Any) -> dict[str, object]:
    """Return all that the methods say of a position, by their names."""
    if not (moves := _moves(own)):
        return {"moves": [], _ending(own): _result(own)}
    answers: dict[str, object] = {"moves": [*moves], "turn": own.turn()}
    if (seat := own.turn()) != CHANCE:
        answers["facts"] = sample.has("facts") and spelled_facts(own, seat)
        answers["estimate"] = sample.has("estimate") and spelled(own.estimate(seat))
    return answers


def _after(moves: list[str]) -> str:
    return f"after the moves {' '.join(moves)[-300:]}" if moves else "at the start"


def _check_start(sample: _Sample) -> None:
    """Every game starts from the same position, whatever was played before."""
    first = _held(sample.new(), with_private=True)
    for _ in range(_STARTS):
        if place := _difference(first, _held(sample.new(), with_private=True)):
            raise sample.fault(
                "__init__",
                f"__init__ makes another self{place} each time, so no seed could repeat a game. "
                "Start from one fixed position, and shuffle or deal in moves of CHANCE.",
            )
    if sample.games and (place := _difference(first, _held(sample.new(), with_private=True))):
        raise sample.fault(
            "__init__",
            f"__init__ gives every game the same self{place}, which play then changes. "
            "Make a new one for each game, or copy it.",
        )


def _check_replays(sample: _Sample) -> None:
    """The same moves lead to the same position, of which the methods say the same."""
    for played in sample.games[:_REPLAYED_GAMES]:
        first, second = sample.new(), sample.new()
        for number, move in enumerate(played.moves[:_REPLAYED_MOVES]):
            method = _difference(_answers(sample, first), _answers(sample, second))
            if not method and move in _moves(first):
                for own in (first, second):
                    if move in (moves := _moves(own)):
                        own.play(moves[move])
                if _held(first, with_private=True) == _held(second, with_private=True):
                    continue
            raise sample.fault(
                method or "play",
                f"{method or 'play'} gives another result when the same moves are made again, "
                f"{_after(played.moves[:number])}. Leave all that is random to CHANCE's turn, and "
                "keep the whole position in attributes that __init__ sets, not in the class or "
                "in a global.",
            )


def _check_copies(sample: _Sample) -> None:
    """A copy plays on as its original would, and leaves the original alone."""
    method = next(filter(sample.has, ("copy", "__deepcopy__")), None)
    if method is None:
        _check_views(sample)
        return
    for played in sample.games[:_REPLAYED_GAMES]:
        try:
            problem = next(_copy_problems(sample, played, method), None)
        except Exception as error:
            problem = f"makes a position in which the game fails ({explain(error).rstrip('.')})"
        if problem:
            raise sample.fault(
                method,
                f"{method} {problem}. Give the copy every attribute, with its own copy of each "
                f"list or other part that play changes. Or remove {method}: it is optional.",
            )


def _check_views(sample: _Sample) -> None:
    """A game does not rely on one array being a view of another, which a deep copy undoes."""
    for played in sample.games[:_REPLAYED_GAMES]:
        if played.has_view and next(_copy_problems(sample, played, "deep copy"), None):
            raise sample.fault(
                "__init__" if holds_view(sample.new()) else "play",
                "the position keeps an array that is a view of another, such as a row or a "
                "ravel(). In a copy of the position the two are separate, and the game goes "
                "otherwise. Keep one array, and take its parts where you need them.",
            )


def _copy_problems(sample: _Sample, played: _Played, method: str) -> Iterator[str]:
    """Follow a game twice: in place, and as a search does, which tries each move on two copies."""
    plain, own = sample.new(), sample.new()
    for number, move in enumerate(played.moves[:_REPLAYED_MOVES], 1):
        original, before = own, _held(own, with_private=True)
        for _ in range(2):
            own = original.copy() if method == "copy" else copied(original)
            if own is original or not isinstance(own, sample.kind):
                yield f"gives {shown(own)}, which is not a new {sample.kind.__name__}"
            own.play(_moves(own)[move])
            shared = _difference(before, _held(original, with_private=True))
            # Copies may share a private cache, as long as the game goes the same way.
            if shared and not shared.startswith("._"):
                yield f"shares self{shared} with the original, so a move in one changes both"
        plain.play(_moves(plain)[move])
        if other := _difference(_answers(sample, plain), _answers(sample, own)):
            place = _difference(_held(plain, with_private=True), _held(own, with_private=True))
            yield (
                f"loses or shares {f'self{place}' if place else 'a part of the position'}: "
                f"{_after(played.moves[:number])}, {other} gives another result on copies"
            )


def _check_seats(sample: _Sample) -> None:
    """Every seat gets to move."""
    turns = [turn for played in sample.games for turn in played.turns]
    idle = [seat for seat in range(sample.seats) if seat not in turns]
    if CHANCE in turns and 1 in turns and 0 in idle:
        raise sample.fault(
            "turn",
            "turn never gives 0, so that seat never moves. It gives -1, which means CHANCE, and "
            "so the second side would move at random. Number the seats from 0: for the sides 1 "
            "and -1, return 0 if side == 1 else 1.",
        )
    is_long_enough = len(turns) >= _PLIES_TO_REACH_ALL * sample.seats * len(sample.games)
    if idle and is_long_enough and all(turn in range(sample.seats) for turn in turns):
        raise sample.fault(
            "turn",
            f"turn never gives {idle[0]}, so that seat never moves. Number the seats from 0, pass "
            "the turn on in play, and give the class the right number of seats.",
        )


def _check_ties(sample: _Sample) -> None:
    """Scores that vary between games, but never between the seats, are meant as payoffs."""
    results = [played.result for played in sample.games if played.is_over]
    if sample.has("payoffs") or not sample.has("scores") or len(results) < _FEWEST_TIED_GAMES:
        return
    if all(len({*scores}) == 1 for scores in results) and len({*map(tuple, results)}) > 1:
        raise sample.fault(
            "scores",
            f"scores gives every seat the same number in every game, such as {spelled(results[0])}"
            ". Only the order of scores counts, so all games are draws. If the seats should make "
            "that number as large as they can, rename scores to payoffs.",
        )


@dataclass
class _Line:
    """How a game went on after a move of chance."""

    views: list[tuple[Any, ...]] = field(default_factory=list)
    """For each turn of a seat: that seat, and what the user's methods show it."""

    course: list[object] = field(default_factory=list)
    """The legal moves at each of those turns, and the result."""

    public: dict[str, str] = field(default_factory=dict)
    """The attributes that do not start with `_`, at the first of those turns."""

    held: dict[str, str] = field(default_factory=dict)
    """All the attributes at that turn."""

    has_swapped: bool = False


def _check_secrets(sample: _Sample) -> None:
    """Find an outcome of chance that matters, but that the class keeps from the seat to move.

    The test deals another outcome in its place, and makes all the other moves again.
    """
    if declares_hidden(sample.new()):
        return
    for index in range(_VARIED_OUTCOMES):
        signs = _face_down_outcomes(sample, index)
        if len(signs) >= _FEWEST_SIGNS:
            method = next(filter(sample.has, ("facts", "__str__", "play")), "play")
            does = "seems to hide" if method == "play" else "hides"
            raise sample.fault(
                method,
                f"{method} {does} from a seat some of what chance deals, such as "
                f"{signs[0]}, but players that look ahead would read it in the attributes. Say in "
                'the class who sees what, as in hidden = {"hands": "owner", "deck": None}. If '
                "every seat may know everything, write hidden = {}.",
            )


def _face_down_outcomes(sample: _Sample, index: int) -> list[str]:
    """Vary chance's move number `index` in some games. Returns none if a seat is ever shown it."""
    signs = []
    for number, played in enumerate(sample.games[:_VARIED_GAMES]):
        steps = [step for step, turn in enumerate(played.turns) if turn == CHANCE]
        for step in steps[index : index + 1]:
            real = _line(sample, played, step, None)
            for trial in range(_TRIALS):
                other = _line(sample, played, step, key_for("secret", number, trial))
                if not (real.views and other.views):
                    continue
                if real.views[0] != other.views[0]:
                    # After a swap, the seat may have seen only the other card.
                    if not other.has_swapped:
                        return []
                elif real.course != other.course and _is_kept(sample, real, other, step == index):
                    signs.append(played.moves[step])
    return signs


def _line(sample: _Sample, played: _Played, step: int, key: int | None) -> _Line:
    """Follow a game from `step` on. With a `key`, chance takes another outcome at that step."""
    own, line, moves = sample.new(), _Line(), played.moves[: step + _VARIED_MOVES]
    for number, move in enumerate(moves):
        legal = _moves(own)
        if number == step and key is not None:
            others = [name for name in legal if name != move] or [move]
            moves[step] = move = others[dice(key)(len(others))]
        if number > step and legal:
            if (turn := own.turn()) != CHANCE:
                if not line.views:
                    line.public, line.held = _held(own, False), _held(own, with_private=True)
                facts = sample.has("facts") and spelled_facts(own, turn)
                line.views.append((turn, [*legal], facts, sample.has("__str__") and str(own)))
                line.course.append([*legal])
            elif move not in legal and move == moves[step]:
                move, line.has_swapped = played.moves[step], True
        if move not in legal:
            return line
        own.play(legal[move])
    line.course.append(None if _moves(own) else _result(own))
    return line


def _is_kept(sample: _Sample, real: _Line, other: _Line, is_deal: bool) -> bool:
    """Whether an outcome that the next seat is not shown is kept from it on purpose.

    Facts or a text may just be brief, so it proves nothing that one of them leaves something out.
    A class that has neither shows what it means only by the names of its attributes.
    """
    pairs = zip(real.views, other.views, strict=False)
    seen_by = [view[0] for view, varied in pairs if view != varied]
    is_private = real.public == other.public
    is_left_out_twice = sample.has("__str__") and (sample.has("facts") or is_private)
    is_anothers_card = is_deal and bool(seen_by) and seen_by[0] != real.views[0][0]
    if not (sample.has("facts") or sample.has("__str__")):
        places = (at for at in real.held | other.held if real.held.get(at) != other.held.get(at))
        names = " ".join(places).lower()
        return bool(_SECRET.search(names) or (is_anothers_card and _OWNED.search(names)))
    return is_left_out_twice or is_anothers_card or (is_private and not seen_by)
