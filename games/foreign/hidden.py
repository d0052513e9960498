"""A plain class that declares `hidden`: what each seat sees of it, and how it is dealt afresh."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import lru_cache, partial
from itertools import accumulate, islice
from random import Random
from typing import Any

from ludogen.games.core.errors import InputError, shown, unknown
from ludogen.games.foreign.attributes import attributes_of, frozen
from ludogen.games.foreign.boards import AttributeBoards
from ludogen.games.foreign.host import Survey
from ludogen.games.foreign.literals import SetUp
from ludogen.games.foreign.plain_source import Plain
from ludogen.games.foreign.resampling import UNTOLD, Resampler, Rules, Witnessed
from ludogen.games.foreign.secrets import MAKE, MAKE_WORD, BeforeMove, Secret, SecretPosition
from ludogen.games.foreign.source import OVER, ExtraFacts, Inputs, move_named
from ludogen.games.interface import CHANCE

UNSEEN = "?"
"""What a seat is shown in place of a hidden value or a secret move."""

_OWNER = "owner"
Part = tuple[str, int | None]
"""A hidden attribute, and the seat whose entry of it is meant, if it has owners."""


def declares_hidden(start: Any) -> bool:
    """Return whether a plain game's `hidden` is meant to say who sees what, even with a mistake.

    An instance may also use the name for a part of its position, such as a list of cards.
    """
    hidden = getattr(start, "hidden", None)
    if isinstance(hidden, Mapping) and (
        any(hasattr(start, str(name)) for name in hidden) or _is_declaration(hidden)
    ):
        return True
    return getattr(type(start), "hidden", None) is hidden and not callable(hidden) and bool(hidden)


def _is_declaration(hidden: Any) -> bool:
    return isinstance(hidden, Mapping) and all(
        isinstance(name, str) and isinstance(who, str | None) and who in (_OWNER, None)
        for name, who in hidden.items()
    )


class Views:
    """Parts an instance of the user's class into what a seat sees and what it does not."""

    def __init__(self, start: Any, seats: int) -> None:
        self._hidden, self._seats = start.hidden, seats
        self.open_sizes: set[tuple[int, Part]] = set()
        """The hidden parts whose length a seat can work out, each with that seat."""
        if not _is_declaration(self._hidden):
            example = '{"hands": "owner", "deck": None}'
            raise InputError(f"its hidden is {shown(self._hidden)}. Write it like {example}.")
        attributes = dict(attributes_of(start))
        for name, who in self._hidden.items():
            if name not in attributes:
                raise unknown("attribute in hidden", name, attributes)
            if who and not hasattr(attributes[name], "__setitem__"):
                raise InputError(
                    f"hidden gives {name} owners, but it is {shown(attributes[name])}. Make it a "
                    "list or a dictionary with an entry for each seat."
                )

    def seen(self, own: Any, seat: int) -> Any:
        """Return all that `seat` sees, frozen."""
        hidden = self._hidden
        return tuple(
            [
                (name, frozen(_entry(value, seat) if name in hidden else value, (id(own),)))
                for name, value in sorted(attributes_of(own))
                if hidden.get(name, _OWNER)
            ]
        )

    def unseen(self, own: Any, seat: int) -> Iterator[tuple[Part, Any]]:
        """Yield each part that is hidden from `seat`, with its value."""
        for name, who in self._hidden.items():
            value = getattr(own, name)
            if who:
                self._check_owners(name, value)
                rivals = (other for other in range(self._seats) if other != seat)
                yield from (((name, other), _entry(value, other)) for other in rivals)
            else:
                yield (name, None), value

    def masked(self, own: Any, seat: int) -> Any:
        """Return a shallow copy with `UNSEEN` for each hidden part, or for each of its items."""
        twin, entries = copy.copy(own), dict[str, dict[int, Any]]()
        for (name, owner), value in self.unseen(own, seat):
            is_counted = (seat, (name, owner)) in self.open_sizes and _size(value) is not None
            mask = [UNSEEN] * len(value) if is_counted else UNSEEN
            if owner is None:
                setattr(twin, name, mask)
            else:
                entries.setdefault(name, {seat: _entry(getattr(own, name), seat)})[owner] = mask
        for name, by_seat in entries.items():
            ordered = dict(sorted(by_seat.items()))
            is_dict = isinstance(getattr(own, name), Mapping)
            setattr(twin, name, ordered if is_dict else [*ordered.values()])
        return twin

    def with_entries_of(self, own: Any, other: Any, seat: int) -> Any:
        """Return `masked(own, seat)`, but with what `seat` alone sees in `other`."""
        twin = self.masked(own, seat)
        for name, who in self._hidden.items():
            if who and self._seats > 1:
                getattr(twin, name)[seat] = _entry(getattr(other, name), seat)
        return twin

    def is_written(self, before: Any, after: Any, seat: int) -> bool:
        """Whether a part that is hidden from `seat` has changed, other than by losing items."""
        pairs = zip(self.unseen(before, seat), self.unseen(after, seat), strict=True)
        return not all(_is_left_of(frozen(old), frozen(new)) for (_, old), (_, new) in pairs)

    def _check_owners(self, name: str, entries: Any) -> None:
        """Entries that are not numbered as the seats are would be shown to the wrong seat."""
        for key in entries if isinstance(entries, Mapping) else range(len(entries)):
            if key not in range(self._seats):
                raise InputError(
                    f"hidden gives {name} owners, but its entry {shown(key)} is no seat's. Number "
                    f"the entries as the seats, from 0 to {self._seats - 1}."
                )


def _entry(entries: Any, seat: int) -> Any:
    """A list or a dictionary may get a seat's entry only later in the game."""
    is_there = seat in entries if isinstance(entries, Mapping) else seat < len(entries)
    return entries[seat] if is_there else None


def _size(value: Any) -> int | None:
    return len(value) if isinstance(value, Sized) and not isinstance(value, str) else None


def _is_left_of(old: Any, new: Any) -> bool:
    if type(old) is not tuple or type(new) is not tuple:
        return bool(old == new)
    rest = iter(old)
    return all(item in rest for item in new)


_FORKED_POSITIONS, _FORKED_MOVES, _RESAMPLERS = 60, 20, 32
# So many moves are followed after forks of chance, and as many after those of the seats.
_FOLLOWED_MOVES, _FOLLOWED_OUTCOMES = 1000, 3
_MOST_NUMBERED, _SPARE_NUMBERS, _MOST_RECALLED = 2000, 256, 64
# A path holds a call of the class's own `redeal` as this number plus its seed.
_REDEAL, _REDEAL_MARK = 1 << 19, "~"
_PENDING_MARK = "..."


class Hidden(Secret):
    """The `Source` of a plain game with hidden information.

    A seat's move keeps its number from one deal to another, which a search over deals relies on.
    """

    open: Plain

    def __init__(self, plain: Plain) -> None:
        super().__init__(plain)
        self.views = Views(plain.start().own, self.seats)
        survey = Survey.of(plain)
        plain.check(survey.games)
        words = {
            frozen(move): plain.label(state, index)
            for state in survey.positions
            for index, move in enumerate(state.moves if state.turn != CHANCE else ())
        }
        common = sorted(words, key=repr)[:_MOST_NUMBERED]
        self._words = [words[move] for move in common]
        self._numbers = {move: number for number, move in enumerate(common)}
        spare = max(plain.move_numbers, _SPARE_NUMBERS, 4 * survey.most_moves)
        self.move_numbers = len(common) + spare
        self.path_numbers = 2 * _REDEAL if plain.has("redeal") else 0
        length = sum(len(path) for path, _ in survey.games) / len(survey.games)
        self.moves_a_redeal = 0 if self.path_numbers else length * length / 4
        self._study(survey)
        self._resampler = lru_cache(_RESAMPLERS)(self._new_resampler)
        self._resampler_at = lru_cache(_RESAMPLERS)(self._find_resampler)

    def made(self, position: SecretPosition, move: int) -> SecretPosition:
        state = self.open.after(position.state, self._index(position, move))
        return SecretPosition(state, position, move)

    def after(self, position: SecretPosition, move: int) -> SecretPosition:
        if self.path_numbers and move >= _REDEAL:
            return self._after_own_redeal(position, move - _REDEAL)
        return super().after(position, move)

    def moves(self, position: SecretPosition, turn: int) -> list[int]:
        """Equal cards are one move for a seat, whereas for chance each adds to the odds."""
        if turn == CHANCE:
            return super().moves(position, turn)
        return [*dict.fromkeys(self._numbered(position))]

    def label(self, position: SecretPosition, move: int) -> str:
        is_made = position.announced is not None
        return super().label(position, move if is_made else self._index(position, move))

    def is_told(self, position: SecretPosition, move: int, seat: int) -> bool:
        return position.announced is not None or self._is_public(self.made(position, move), seat)

    def drawing(self, position: SecretPosition, seat: int | None) -> str:
        if seat is None:
            return self.open.drawing(position.state, seat)
        masked = self.views.masked(position.state.own, seat)
        # The class's `__str__` may well fail on what stands for the hidden values.
        with contextlib.suppress(Exception):
            return self.open.picture(masked)
        return self.open.listing(masked)

    def boards(self) -> AttributeBoards:
        start, changed = self.open.start().own, self.open.changed
        return AttributeBoards(start, self.seats, lambda at: at.state.own, changed, start.hidden)

    def inputs(self, sample: Sequence[SecretPosition]) -> Inputs:
        """Beside what it sees, a seat knows its move, and the earlier moves that it was told."""
        states = [position.state for position in sample if position.announced is None]
        try:
            seen = self.open.facts(lambda state, seat: self.views.masked(state.own, seat), states)
        except Exception as error:
            error.add_note(f"In facts, {UNSEEN!r} stands for all that is hidden from the seat.")
            raise
        movers = ["I have", *(f"the seat {step} after me has" for step in range(1, self.seats))]
        names = [f"my move is {word}" for word in self._words]
        names += [f"{mover} played {word}" for mover in movers for word in self._words]
        return ExtraFacts(BeforeMove(seen), names, self._move_facts, 1 + _MOST_RECALLED)

    def old_inputs(self, sample: Sequence[SecretPosition]) -> Inputs:
        raise InputError(
            "it was trained before the game declared hidden, on inputs that showed everything. "
            "Start a new run."
        )

    def set_up(self, set_up: SetUp) -> SecretPosition:
        """Every seat knows a set-up, since all other deals start from it. So it holds no secret."""
        start, state = self._start.state.own, self.open.set_up(set_up)
        if any(self.views.is_written(start, state.own, seat) for seat in range(self.seats)):
            raise InputError(
                "every seat knows a set-up, so it may only take items out of what is hidden "
                f"({', '.join(start.hidden)}). Give the rest after it, as the moves of chance that "
                "deal it."
            )
        position = SecretPosition(state)
        position.notes[SetUp] = set_up
        return position

    def set_up_of(self, position: SecretPosition) -> SetUp | None:
        return _first(position).notes.get(SetUp)

    def resampled(self, position: SecretPosition, seat: int, key: int) -> list[tuple[int, int]]:
        return self._resampler_at(position, seat).draw(key)

    def redealt(self, position: SecretPosition, seat: int, key: int) -> list[int]:
        """The class's own `redeal` starts from a stand-in, so not even a careless one can leak."""
        if self.path_numbers and self.turn(position) == seat:
            return [*self.stand_in(position, seat), _REDEAL + key % _REDEAL]
        return super().redealt(position, seat, key)

    def stand_in(self, position: SecretPosition, seat: int) -> list[int]:
        return super().redealt(position, seat, 0)

    def word(self, position: SecretPosition, move: int) -> str:
        if self.path_numbers and move >= _REDEAL:
            return f"{_REDEAL_MARK}{move - _REDEAL}"
        is_announcing = position.announced is None and position.state.turn != CHANCE
        return super().word(position, move) + _PENDING_MARK * is_announcing

    def text(self, path: Sequence[int]) -> str:
        """A move that has been made is one word. One that is only announced ends in dots."""
        return f"{super().text(path)} ".replace(f"{_PENDING_MARK} {MAKE_WORD} ", " ").rstrip()

    def steps_for(self, position: SecretPosition, word: str) -> list[int]:
        seed = word.removeprefix(_REDEAL_MARK)
        is_seats_turn = self.turn(position) not in (CHANCE, OVER)
        if self.path_numbers and is_seats_turn and seed != word and seed.isdecimal():
            return [_REDEAL + int(seed[:9]) % _REDEAL]
        if not is_seats_turn:
            return super().steps_for(position, word)
        move = move_named(self.names(position), word.removesuffix(_PENDING_MARK))
        return [move] if word.endswith(_PENDING_MARK) else [move, MAKE]

    def _study(self, survey: Survey) -> None:
        """Find out whether a seat's move is ever secret, and which hidden lengths are no secret."""
        views, seats = self.views, range(self.seats)
        self._has_secret_moves = False
        sizes: dict[Any, int | None] = {}
        secret_sizes = set()
        for number, before, after in self._forks(survey):
            for seat in seats:
                if before.turn not in (CHANCE, seat):
                    self._has_secret_moves |= views.is_written(before.own, after.own, seat)
                sight = number, views.seen(after.own, seat)
                for part, value in views.unseen(after.own, seat):
                    if sizes.setdefault((seat, part, sight), _size(value)) != _size(value):
                        secret_sizes.add((seat, part))
        views.open_sizes = {(seat, part) for seat, part, _ in sizes} - secret_sizes

    def _forks(self, survey: Survey) -> Iterator[tuple[int, Any, Any]]:
        """Yield the length, the position before and the one after, for moves of random games."""
        moves = sum(len(path) for path, _ in survey.games)
        stride, count = 1 + moves // _FORKED_POSITIONS, 0
        room = dict.fromkeys((False, True), _FOLLOWED_MOVES)
        for game, (path, _) in enumerate(survey.games):
            line = [*accumulate(path, self.open.after, initial=self.open.start())]
            for number, (state, move) in enumerate(zip(line, path, strict=False)):
                yield number, state, line[number + 1]
                count, is_chance = count + 1, state.turn == CHANCE
                is_forked = not game or count % stride == 0
                for other in range(min(len(state.moves), _FORKED_MOVES) if is_forked else 0):
                    yield number, state, (fork := self.open.after(state, other))
                    if other != move and not (is_chance and other >= _FOLLOWED_OUTCOMES):
                        for step in islice(
                            self._followed(fork, line, path, number), room[is_chance]
                        ):
                            room[is_chance] -= 1
                            yield step

    def _followed(
        self, fork: Any, line: Sequence[Any], path: Sequence[int], number: int
    ) -> Iterator[tuple[int, Any, Any]]:
        """Make a game's later moves after a fork, as long as some seat cannot tell the two apart.

        A secret may change the length of a hidden part only many moves later.
        """
        seen, unaware = self.views.seen, list(range(self.seats))
        for at in range(number + 1, len(path)):
            real, moves = line[at], [*map(frozen, fork.moves)]
            unaware = [seat for seat in unaware if seen(fork.own, seat) == seen(real.own, seat)]
            move = frozen(real.moves[path[at]])
            if not unaware or fork.turn != real.turn or move not in moves:
                return
            before, fork = fork, self.open.after(fork, moves.index(move))
            yield at, before, fork

    def _values(self, position: SecretPosition) -> list[Any]:
        return [*map(frozen, position.state.moves)]

    def _numbered(self, position: SecretPosition) -> list[int]:
        """Return the numbers of a seat's moves. One that no random game showed goes by index."""
        if "numbers" not in position.notes:
            known, values = self._numbers, enumerate(self._values(position))
            position.notes["numbers"] = [known.get(move, len(known) + at) for at, move in values]
        return position.notes["numbers"]

    def _index(self, position: SecretPosition, move: int) -> int:
        return move if position.state.turn == CHANCE else self._numbered(position).index(move)

    def _sight(self, position: SecretPosition, seat: int) -> Any:
        state = position.state
        legal = tuple(self._values(position)) if state.turn == seat else None
        return self.views.seen(state.own, seat), state.turn, legal

    def _witnessed(self, position: SecretPosition, seat: int) -> Witnessed:
        """Return what `seat` has learned from the move that led to `position`."""
        if seat not in position.notes:
            before, told = position.before, UNTOLD
            assert before is not None
            if self._is_public(position, seat):
                told = frozen(before.state.moves[self._index(before, position.last)])
            position.notes[seat] = Witnessed(before.state.turn, told, self._sight(position, seat))
        return position.notes[seat]

    def _is_public(self, position: SecretPosition, seat: int) -> bool:
        """A rival's move is secret if it, or another in its place, writes to what is hidden."""
        assert position.before is not None
        before = position.before.state
        if before.turn in (CHANCE, seat):
            return before.turn == seat
        if self.views.is_written(before.own, position.state.own, seat):
            return False
        others = range(len(before.moves) if self._has_secret_moves else 0)
        results = (self.open.after(before, other).own for other in others)
        return not any(self.views.is_written(before.own, own, seat) for own in results)

    def _move_facts(self, position: SecretPosition, seat: int) -> list[int]:
        announced = self.announced_by(position, seat)
        if announced is None or announced >= len(self._words):
            return [*self._recalled(position, seat)]
        return [announced, *self._recalled(position, seat)]

    def _recalled(self, position: SecretPosition, seat: int) -> tuple[int, ...]:
        """Return the facts for the latest different moves that `seat` was told."""
        key, count, unnoted = ("recalled", seat), len(self._words), []
        while position.before and key not in position.notes:
            unnoted.append(position)
            position = position.before
        facts = position.notes.get(key, ())
        for later in reversed(unnoted):
            if later.last < count and self._is_public(later, seat):
                fact = (1 + (position.state.turn - seat) % self.seats) * count + later.last
                facts = (*(other for other in facts if other != fact), fact)[-_MOST_RECALLED:]
            position, later.notes[key] = later, facts
        return facts

    def _find_resampler(self, position: SecretPosition, seat: int) -> Resampler:
        """Positions that a seat cannot tell apart share one."""
        history = []
        while position.before:
            history.append(self._witnessed(position, seat))
            position = position.before
        return self._resampler(seat, _first(position), tuple(reversed(history)))

    def _new_resampler(
        self, seat: int, start: SecretPosition, history: tuple[Witnessed, ...]
    ) -> Resampler:
        sight, after = self._sight(start, seat), partial(self._after_value, seat)
        return Resampler(Rules(start, sight, self._chances, after), history)

    def _chances(self, position: SecretPosition) -> dict[Any, float]:
        values, chances = self._values(position), dict[Any, float]()
        weights = position.state.weights or [1] * len(values)
        total = sum(weights)
        for value, weight in zip(values, weights, strict=True):
            if weight:
                chances[value] = chances.get(value, 0) + weight / total
        return chances

    def _after_value(
        self, seat: int, position: SecretPosition, value: Any
    ) -> tuple[Any, Witnessed]:
        index = self._values(position).index(value)
        move = index if position.state.turn == CHANCE else self._numbered(position)[index]
        later = self.made(position, move)
        return later, self._witnessed(later, seat)

    def _after_own_redeal(self, position: SecretPosition, seed: int) -> SecretPosition:
        seat = position.state.turn
        state = self.open.changed(position.state, lambda own: own.redeal(seat, Random(seed)))
        twin = SecretPosition(state, position.before, position.last)
        if self._sight(twin, seat) != self._sight(position, seat):
            raise self.open.fault(
                "redeal", "changes what the seat sees. Change only what it cannot"
            )
        # The move that led here did not write what `redeal` has written.
        if position.before:
            twin.notes[seat] = self._witnessed(position, seat)
        else:
            twin.notes[_first] = _first(position)
        for viewer in range(self.seats):
            twin.notes["recalled", viewer] = self._recalled(position, viewer)
        return twin


def _first(position: SecretPosition) -> SecretPosition:
    """Return the position from which a game began, as it was before any `redeal`."""
    while position.before:
        position = position.before
    return position.notes.get(_first, position)
