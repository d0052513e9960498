"""Running a foreign game: measuring it, keeping its positions, and answering the compiled rules."""

import ctypes
import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from threading import get_ident
from typing import Any, Self

import numpy as np

from ludogen.games.core.errors import InputError
from ludogen.games.core.jit import Array
from ludogen.games.foreign.literals import SetUp
from ludogen.games.foreign.prefetched import BatchedInputs, new_table, write_records
from ludogen.games.foreign.rules import (
    KEY,
    KNOWN_TURNS,
    LAST,
    LENGTH,
    NO_MOVE,
    PARENT,
    SEAT_BITS,
    SET_UP_WORDS,
    START_KEY,
    ForeignRules,
    pack,
    state_size,
    unpack,
)
from ludogen.games.foreign.source import MOST_ACTIVE, OVER, Inputs, Source
from ludogen.games.foreign.stakes import EstimateScale
from ludogen.games.interface import CHANCE, MAX_SEATS
from ludogen.games.rng import dice, draw_many, key_for

_POSITIONS, _FEWEST_GAMES, _MOST_GAMES = 3000, 2, 200
_OUTCOMES_A_POSITION = 50


@dataclass
class Survey:
    """Seeded random games, which show the sizes that a foreign game does not declare."""

    positions: list[Any] = field(default_factory=list)
    """The positions met, but none from before the first seat's turn."""

    games: list[tuple[list[int], Any]] = field(default_factory=list)
    """The moves and the last position of each game."""

    plies: int = 0
    choices: int = 0
    outcomes: int = 0
    most_moves: int = 0

    @classmethod
    def of(cls, source: Source) -> Self:
        survey = cls()
        while survey._wants_more():
            path: list[int] = []
            try:
                survey.games.append((path, survey._play(source, path)))
            except Exception as error:
                raise source.failure(error, path) from error.__cause__
        return survey

    def _wants_more(self) -> bool:
        games, work = len(self.games), len(self.positions) + self.outcomes // _OUTCOMES_A_POSITION
        return games < _FEWEST_GAMES or (games < _MOST_GAMES and work < _POSITIONS)

    def _play(self, source: Source, path: list[int]) -> Any:
        roll, position = dice(key_for("survey", len(self.games))), source.start()
        is_dealt = False
        while (turn := source.turn(position)) != OVER and len(path) < source.max_length:
            moves = source.moves(position, turn)
            self._count(turn, len(moves))
            if is_dealt := is_dealt or turn != CHANCE:
                self.positions.append(position)
            path.append(moves[roll(len(moves))])
            position = source.after(position, path[-1])
        if not source.is_cut_off(position):
            source.scores(position)
        return position

    def _count(self, turn: int, moves: int) -> None:
        self.most_moves = max(self.most_moves, moves)
        if turn == CHANCE:
            self.outcomes += moves
        else:
            self.plies, self.choices = self.plies + 1, self.choices + moves


# Nominal microseconds: of a compiled game's move by a network, and of listing one outcome.
_COMPILED_MOVE, _OUTCOME = 4, 0.3
# What each kind of opponent may think in one game.
_BENCHMARK_BUDGET, _SPARRING_BUDGET = 250_000, 30_000
_SIMULATIONS = (200, 100, 50, 20)


@dataclass(frozen=True)
class Pace:
    """How slow a game is. It is never timed, since no default may depend on the machine."""

    plies: float
    """The mean length of a game."""
    choices: float
    """The mean number of legal moves."""
    position: float
    """The nominal microseconds for making one position and listing its facts."""
    rolling: float
    """The nominal microseconds that chance takes in a ply."""
    redealing: float
    """The nominal microseconds for drawing another deal."""
    is_compiled: bool = False

    @classmethod
    def of(cls, survey: Survey, inputs: Inputs, moves_a_redeal: float) -> Self:
        plies, rolling = survey.plies, survey.outcomes * _OUTCOME / survey.plies
        costs = inputs.microseconds, rolling, moves_a_redeal * inputs.microseconds
        return cls(plies / len(survey.games), survey.choices / plies, *costs)

    @property
    def slowness(self) -> int:
        ratio = (self.choices * self.position + self.rolling) / _COMPILED_MOVE
        return max(1, round(ratio)) if self.is_compiled else max(2, math.ceil(ratio))

    def benchmark(self, fallback: str) -> str:
        """Return the largest affordable `mcts` that tries each move twice, or else `fallback`."""
        # It makes half of the moves, each with rollouts of half a game on average.
        cost = self.plies * self.plies / 4 * (self.position + self.rolling)
        cost += self.plies / 2 * self.redealing
        fitting = [
            size for size in _SIMULATIONS if 2 * self.choices <= size <= _BENCHMARK_BUDGET / cost
        ]
        return f"mcts:simulations={fitting[0]}" if fitting else fallback

    def sparring(self, has_chance: bool) -> str:
        """Return a search that takes a win in one, and if affordable also sees a loss in one."""
        cost = self.plies / 2 * self.choices * self.choices * self.position
        return f"search:depth={1 if has_chance or cost > _SPARRING_BUDGET else 2}"


MOST_RECENT, MOST_PARENTS = 4096, 1024
# A line of moves is played in place from this length on, with a copy kept every so many moves.
_LEAST_RUN, _LONGEST_RUN = 4, 16
_MOST_SET_UPS, _SET_UP_BYTES = 256, 8 * (SET_UP_WORDS - 1)


class Positions:
    """Finds the game's own object for a state, in bounded memory.

    Recent positions are kept by their keys, and any other is made again from its moves. Parents are
    kept apart, so that a flood of leaves does not drive them out. In a rollout, each position is
    wanted only until the next. There the latest is *loose*: one thread has it to itself, and plays
    on in it without a copy. All this changes only the speed.
    """

    def __init__(
        self, source: Source, sample: Sequence[Any], move_bits: int, state_size: int
    ) -> None:
        self._source, self._start, self._after = source, source.start(), source.after
        self._move_bits, self._state_size = move_bits, state_size
        self._follow: Callable[[Array, Array], None] = partial(pack, move_bits)
        self._recent: OrderedDict[int, Any] = OrderedDict()
        self._parents: OrderedDict[int, Any] = OrderedDict()
        self._after_in_place = source.after_in_place(sample)
        self._latest_parent = START_KEY, self._start
        self._newest, self._run = START_KEY, 0
        """The key of the position last made, and how many in a row came from the one before."""
        self._loose: tuple[int, int, Any, int] | None = None
        """A thread, its loose position's key, that position, and the moves made in it."""
        self._set_up_source = lru_cache(_MOST_SET_UPS)(
            lambda packed: source.starting_at(SetUp.unpacked(packed))
        )

    def find(self, key: int, parent: int, last: int, address: int) -> Any:
        """Return the position for the state at `address`, given the words of its header.

        It may be used up by the next call.
        """
        if (loose := self._loose) and loose[0] == get_ident():
            if loose[1] == key:
                return loose[2]
            if loose[1] == parent and loose[3] < _LONGEST_RUN:
                self._loose = None
                position = self._after_in_place(loose[2], last)
                self._loose = loose[0], key, position, loose[3] + 1
                return position
            self._keep_loose()
        if (position := self._recent.get(key)) is not None:
            return position
        if key == START_KEY:
            return self._start
        if (position := self._parents.get(key)) is None:
            latest, before = self._latest_parent
            if last == NO_MOVE:
                return self.keep(key, self.source_of(self.state_at(address)).start())
            before = before if latest == parent else self._parent(parent, address)
            position = self._after(before, last)
            self._run, self._newest = self._run + 1 if parent == self._newest else 0, key
            if self._run >= _LEAST_RUN:
                self._loose = get_ident(), key, position, 0
                return position
        return self.keep(key, position)

    def keep(self, key: int, position: Any) -> Any:
        """Note the position that has this key, and return it."""
        recent = self._recent
        recent[key] = position
        if len(recent) > MOST_RECENT:
            recent.popitem(False)
        return position

    def of(self, state: Array) -> Any:
        """Return the position for a state, which will never change."""
        row = np.array(state, np.int64)
        position = self.find(int(row[KEY]), int(row[PARENT]), int(row[LAST]), row.ctypes.data)
        self._keep_loose()
        return position

    def source_of(self, state: Array) -> Source:
        """Return the source from whose start the path of this state goes."""
        if state[-SET_UP_WORDS] == START_KEY:
            return self._source
        return self._set_up_source(state[1 - SET_UP_WORDS :].tobytes())

    def text_of(self, state: Array) -> str:
        return self.source_of(state).text(self.path_of(state))

    def state_after(self, path: Sequence[int], set_up: SetUp | None = None) -> Array:
        state = np.zeros(self._state_size, np.int64)
        if set_up:
            if len(packed := set_up.packed()) > _SET_UP_BYTES:
                raise InputError("the set-up is too long. Leave out what is as at the start.")
            state[KEY] = state[-SET_UP_WORDS] = key_for(set_up.text)
            state[1 - SET_UP_WORDS :] = np.frombuffer(packed.ljust(_SET_UP_BYTES), np.int64)
            state[LAST] = NO_MOVE
        self._follow(np.array(path, np.int64), state)
        return state

    def add_image(self, words: int, follow: Callable[[Array, Array], None]) -> None:
        """Make room in each state for an image. `follow(path, state)` makes moves from a start."""
        self._state_size, self._follow = self._state_size + words, follow

    def path_of(self, state: Array) -> list[int]:
        return self._unpacked(np.array(state, np.int64))[0]

    def state_at(self, address: int) -> Array:
        return np.frombuffer(ctypes.string_at(address, 8 * self._state_size), np.int64)

    def _keep_loose(self) -> None:
        if (loose := self._loose) and loose[0] == get_ident():
            self._loose, self._newest = None, loose[1]
            self.keep(loose[1], loose[2])

    def _parent(self, key: int, address: int) -> Any:
        position = self._parents.pop(key, None)
        if position is None:
            position = self._recent.get(key)
        if position is None:
            position = self._replayed_parent(address)
        self._parents[key], self._latest_parent = position, (key, position)
        if len(self._parents) > MOST_PARENTS:
            self._parents.popitem(False)
        return position

    def _replayed_parent(self, address: int) -> Any:
        """Make a state's parent again, from its nearest ancestor that is still kept."""
        path, keys = self._unpacked(state := self.state_at(address))
        position, length = self.source_of(state).start(), len(path) - 1
        while length:
            kept = self._recent.get(keys[length], self._parents.get(keys[length]))
            if kept is not None:
                position = kept
                break
            length -= 1
        for move in path[length:-1]:
            position = self._after(position, move)
        return position

    def _unpacked(self, state: Array) -> tuple[list[int], list[int]]:
        path, keys = np.empty((2, state[LENGTH]), np.int64)
        unpack(self._move_bits, state, path, keys)
        return path.tolist(), keys.tolist()


Answer = tuple[int, list[int]]
Question = Callable[[Any, int], Answer]
_NOTHING: list[int] = []
_LEAST_ROOM, _SPARE_ROOM = 256, 4
_ESTIMATED_POSITIONS = 500
_UNDECLARED_CHANCE = (
    "Chance has a turn here, and had none in random games. Give the game's class has_chance = True."
)


class Owner(bytearray):
    """The memory of the rules' one array. Through it, they keep alive what they point to."""

    functions: list[Callable[..., Answer]]
    prefetched: Array | None


class Host:
    """Holds a `Source` with its sizes, and answers the questions of `ForeignRules` about it."""

    def __init__(self, source: Source) -> None:
        if not 1 <= source.seats <= MAX_SEATS:
            raise InputError(f"it has {source.seats} seats, and Ludogen plays up to {MAX_SEATS}.")
        survey = Survey.of(source)
        if not survey.plies:
            raise InputError("it is over before any seat has moved.")
        source.check(survey.games)
        self.source, self.inputs = source, source.inputs(survey.positions)
        self.stakes = source.stakes([end for _, end in survey.games])
        some = survey.positions[:: 1 + len(survey.positions) // _ESTIMATED_POSITIONS]
        estimates = [source.estimate(at, seat) for at in some for seat in range(source.seats)]
        self._estimates = EstimateScale.of(estimates, self.stakes)
        self.pace = Pace.of(survey, self.inputs, source.moves_a_redeal)
        self.has_chance = source.has_chance or survey.outcomes > 0
        self.max_moves = max(source.move_numbers, _LEAST_ROOM, _SPARE_ROOM * survey.most_moves)
        self._move_bits = (max(self.max_moves, source.path_numbers) - 1).bit_length()
        self.state_size = state_size(self._move_bits, source.max_length)
        self.positions = Positions(source, some, self._move_bits, self.state_size)
        self.prefetched = new_table() if isinstance(self.inputs, BatchedInputs) else None
        self._finish(survey)

    def _finish(self, survey: Survey) -> None:
        """Let a subclass use the random games too, which are not kept."""

    @cached_property
    def old_inputs(self) -> Inputs:
        """The facts for networks from release 0.2.0. The rules give them as the second set."""
        return self.source.old_inputs(Survey.of(self.source).positions)

    @cached_property
    def rules(self) -> ForeignRules:
        """The compiled rules, which hold the addresses of this host's functions."""
        source, owner = self.source, Owner(32 * KNOWN_TURNS)
        questions = {
            "deal": self._deal if source.turn(source.start()) == CHANCE else None,
            "turn": self._turn,
            "moves": self._moves,
            "place": self._place,
            "payoff": self._payoff if self.stakes else None,
            "cut_off": self._cut_off,
            "hash": self._hash,
            "active": self._active,
            "estimate": self._estimate if source.has_estimate else None,
            "redeal": lru_cache(1)(self._redeal) if source.has_secrets else None,
        }
        functions = {name: self._answering(ask) for name, ask in questions.items() if ask}
        owner.functions, owner.prefetched = list(functions.values()), self.prefetched
        addresses = {name: id(functions[name]) if name in functions else 0 for name in questions}
        addresses["prefetched"] = 0 if self.prefetched is None else self.prefetched.ctypes.data
        turns = np.frombuffer(owner, np.int64).reshape(2 * KNOWN_TURNS, 2)
        turns[:] = START_KEY, source.turn(source.start())
        sizes = self._move_bits, source.max_length
        return ForeignRules(*sizes, turns, **addresses)

    def prefetch_children(self, states: Array, moves: Sequence[list[int]]) -> None:
        """Tell the rules about the position after each of these moves from each state."""
        inputs: Any = self.inputs
        assert self.prefetched is not None
        positions, counts = [*map(self.positions.of, states)], [*map(len, moves)]
        try:
            turns, facts = inputs.after_moves(positions, moves)
        except Exception:
            # The rules will ask again, and report the error with its position.
            return
        keys = draw_many(states[:, KEY].repeat(counts), np.concatenate(moves))
        seats = np.repeat([*map(self.source.turn, positions)], counts)
        # With too many facts or undeclared chance, it is left to `_active` or `_turn` to report.
        if facts[:, 0].max() <= inputs.most_active and (self.has_chance or CHANCE not in turns):
            write_records(self.prefetched, keys, turns, seats, facts)

    def _answering(self, question: Question) -> Callable[..., Answer]:
        find = self.positions.find

        def answer(key: int, parent: int, last: int, address: int, argument: int) -> Answer:
            try:
                return question(find(key, parent, last, address), argument)
            except Exception as error:
                state = self.positions.state_at(address)
                source, path = self.positions.source_of(state), self.positions.path_of(state)
                raise source.failure(error, path) from error.__cause__

        return answer

    def _deal(self, position: Any, key: int) -> Answer:
        """Chance's first moves belong to the setup, or a judge of luck would try every deal."""
        source, roll, path = self.source, dice(key), list[int]()
        while source.turn(position) == CHANCE and len(path) < source.max_length:
            outcomes = source.moves(position, CHANCE)
            path.append(outcomes[roll(len(outcomes))])
            position = source.after(position, path[-1])
        words = self.positions.state_after(path).tolist()
        self.positions.keep(words[KEY], position)
        return 0, words

    def _turn(self, position: Any, _: int) -> Answer:
        turn = self.source.turn(position)
        if turn == CHANCE and not self.has_chance:
            raise InputError(_UNDECLARED_CHANCE)
        return turn, _NOTHING

    def _moves(self, position: Any, _: int) -> Answer:
        source = self.source
        turn = source.turn(position)
        if turn == CHANCE and not self.has_chance:
            raise InputError(_UNDECLARED_CHANCE)
        moves = _NOTHING if turn == OVER else source.moves(position, turn)
        if len(moves) > self.max_moves:
            raise InputError(
                f"The game has {len(moves):,} moves here, far more than random games showed, and "
                f"there is room for {self.max_moves:,}. Give its class a larger max_moves."
            )
        return turn, moves

    def _place(self, position: Any, seat: int) -> Answer:
        if self.source.is_cut_off(position):
            return 0, _NOTHING
        scores = self.source.scores(position)
        return len([score for score in scores if score > scores[seat]]), _NOTHING

    def _payoff(self, position: Any, seat: int) -> Answer:
        payoffs = self.source.payoffs(position)
        if self.stakes and not self.source.is_cut_off(position):
            self.stakes.check(payoffs)
        return int(np.float64(payoffs[seat]).view(np.int64)), _NOTHING

    def _cut_off(self, position: Any, _: int) -> Answer:
        return int(self.source.is_cut_off(position)), _NOTHING

    def _hash(self, position: Any, _: int) -> Answer:
        source = self.source
        parts = source.content(position), source.turn(position), str(source.legal(position))
        return key_for(*parts), _NOTHING

    def _active(self, position: Any, set_and_seat: int) -> Answer:
        if set_and_seat >> SEAT_BITS:
            return 0, self.old_inputs.active(position, set_and_seat % (1 << SEAT_BITS))
        facts, room = self.inputs.active(position, set_and_seat), self.inputs.most_active
        if len(facts) > room:
            advice = "a larger max_facts" if len(facts) <= MOST_ACTIVE else "facts that lists fewer"
            raise InputError(
                f"A network has room for {room:,} true facts, and there are {len(facts):,} here. "
                f"Give the game's class {advice}."
            )
        return 0, facts

    def _estimate(self, position: Any, seat: int) -> Answer:
        return self._estimates.scaled(self.source.estimate(position, seat)), _NOTHING

    def _redeal(self, position: Any, key_and_seat: int) -> Answer:
        """`mc` asks for the same deal once for each of its moves, so the last answer is kept."""
        key, seat = divmod(key_and_seat, 1 << SEAT_BITS)
        path, set_up = self.source.redealt(position, seat, key), self.source.set_up_of(position)
        return 0, self.positions.state_after(path, set_up).tolist()
