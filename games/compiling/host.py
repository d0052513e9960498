"""Compiling a plain game, and comparing the result with the class in Python before it is used."""

import contextlib
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from ludogen.games import interface
from ludogen.games.compiling import registers
from ludogen.games.compiling.machine import Layout, Machine
from ludogen.games.compiling.program import ORDERING, Program
from ludogen.games.compiling.routines import ENDLESS, NO_ROOM, NOT_WRITABLE, TOO_LARGE
from ludogen.games.compiling.rules import answer
from ludogen.games.compiling.sources import Obstacle, place_of
from ludogen.games.compiling.words import IMAGE, LESS_METHOD, WORK, Unfit
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import write_atomically
from ludogen.games.core.jit import Array, kernel
from ludogen.games.core.jit_cache import kernel_folder
from ludogen.games.foreign import rules as foreign
from ludogen.games.foreign.attributes import attributes_of, frozen
from ludogen.games.foreign.facts import AttributeFacts
from ludogen.games.foreign.hidden import Hidden
from ludogen.games.foreign.host import Answer, Host, Owner, Survey
from ludogen.games.foreign.rules import (
    FORM,
    IN_PYTHON,
    KEY,
    NO_ANSWER,
    SET_UP_WORDS,
    START_KEY,
    ForeignRules,
    ask_machine,
    pack,
)
from ludogen.games.foreign.source import MOST_ACTIVE, OVER, Source
from ludogen.games.rng import key_for

# Each method's register, and its number of arguments.
_RULES = {
    "turn": (registers.TURN_METHOD, 1),
    "moves": (registers.MOVES_METHOD, 1),
    "play": (registers.PLAY_METHOD, 2),
    "winner": (registers.WINNER_METHOD, 1),
    "scores": (registers.SCORES_METHOD, 1),
    "payoffs": (registers.PAYOFFS_METHOD, 1),
}
_JUDGEMENTS = {"estimate": (registers.ESTIMATE_METHOD, 2), "facts": (registers.FACTS_METHOD, 2)}
_QUESTIONS = {"estimate": foreign.ESTIMATE, "facts": foreign.FACTS}
_FAULTS = {
    TOO_LARGE: ("a number here needs more than 62 bits", "Use smaller ones, or a list of cells."),
    NO_ROOM: ("this needs more memory than compiled code has", "Make fewer or shorter lists."),
    ENDLESS: ("this loop or recursion goes on for too long", "Do less work in one move."),
    NOT_WRITABLE: (
        "this changes a global, a table that seemed constant, or a slice of an array",
        "Write to an attribute of the instance, by its own indices.",
    ),
}
_UNSUPPORTED = (
    "compiled code lacks an operation in this statement, for the values that it meets in play",
    "Split the statement into several, to find that operation, and write a loop in its place.",
)
_SAMPLED_INSTANCES, _JUDGED_EVERY = 300, 5
# Nominal microseconds: for a position, a turn of a loop, and a fact with its share of a network.
_POSITION, _TURN, _FACT = 0.25, 0.006, 0.004
_SPEED_UP = 50


class _Findings(BaseModel):
    """What random games show of a class's machine code."""

    detours: list[int]
    """The steps that took a detour."""
    cost: float
    """The nominal microseconds for making one position and listing its facts."""


class CompiledHost(Host):
    """A `Host` whose rules run as machine code, unless an obstacle keeps them in Python."""

    def __init__(self, source: Source, source_hash: str) -> None:
        self._source_hash = source_hash
        super().__init__(source)

    def _finish(self, survey: Survey) -> None:
        self.obstacles: dict[str, Obstacle] = {}
        """What keeps `"rules"`, `"estimate"` or `"facts"` in Python."""
        self._python_rules, self._offset = self.rules, self.state_size - SET_UP_WORDS
        self._plain: Any = self.source.open if isinstance(self.source, Hidden) else self.source
        self._is_on_trial = True
        try:
            self._build(survey)
            self._prove(survey)
        except Exception as error:
            # The class has played these games in Python, so no failure here may stop it.
            problem = f"the compiler fails on this class ({type(error).__name__}: {error!s:.200})"
            failure = Obstacle(type(self._plain.start().own).__name__, problem, "")
            self.obstacles = {"rules": error if isinstance(error, Obstacle) else failure}
            self.rules = self._python_rules
        else:
            self.state_size += self._layout.room
            self.positions.add_image(self._layout.room, self._follow)
        self._is_on_trial = False

    # Building

    def _build(self, survey: Survey) -> None:
        plain, start = self._plain, self._plain.start().own
        self._program = program = Program(type(start), dict(attributes_of(start)))
        for name in filter(plain.has, _RULES):
            program.add(name, _RULES[name][1])
        if program.classes.operators(ORDERING):
            program.add(ORDERING, 2)
        for name in filter(plain.has, self._judgements):
            with self._optional(name):
                program.add(name, _JUDGEMENTS[name][1])
        positions = [*map(self._opened, survey.positions)]
        sample = [plain.start(), *positions[:: 1 + len(positions) // _SAMPLED_INSTANCES]]
        sample += [self._opened(end) for _, end in survey.games[:_SAMPLED_INSTANCES]]
        sample.append(max(positions, key=lambda at: len(plain.moves(at, 0))))
        self._layout = Layout(program, sample)
        numbers = self.source._numbers if isinstance(self.source, Hidden) else {}
        facts = self.inputs if "facts" in self._judgements else None
        self._machine = machine = Machine(program, self._layout.room, facts, numbers)
        self._use(program)
        self._set_registers(numbers)
        # Through this, every copy of the rules keeps the host alive, and with it the memory.
        owner = Owner(self.rules.turns.tobytes())
        owner.functions = [self._mend]
        answers = np.zeros(max(self.max_moves, MOST_ACTIVE) + 2, np.int64)
        self.rules = self.rules._replace(
            turns=np.frombuffer(owner, np.int64).reshape(-1, 2),
            mend=id(owner.functions[0]),
            image=self._offset,
            questions=self._questions,
            machine=answer.load(),  # type: ignore[attr-defined]
            memory=machine.m.ctypes.data,
            answers=machine.lend(registers.ANSWERS, answers),
        )
        self._start = np.zeros(self.state_size + self._layout.room, np.int64)
        machine.lend(registers.START, self._start[self._offset :])

    def _use(self, program: Program) -> None:
        for name, routine in program.routines().items():
            register = LESS_METHOD if name == ORDERING else (_RULES | _JUDGEMENTS)[name][0]
            self._machine.m[register] = routine.pointer
        self._machine.m[registers.IS_QUICK] = program is not self._program

    def _set_registers(self, numbers: dict[Any, int]) -> None:
        m, stakes, has_secrets = self._machine.m, self.stakes, self.source.has_secrets
        m[registers.SEATS], m[registers.HAS_CHANCE] = self.source.seats, self.has_chance
        m[registers.MOST_MOVES], m[registers.MOST_FACTS] = self.max_moves, self.inputs.most_active
        m[registers.MOST_MADE], m[registers.PINNED] = self._plain.max_length, self._layout.pinned
        m[registers.NUMBERED] = len(numbers) if has_secrets else -1
        m[registers.OFFSET], m[registers.MAY_GROW] = self._offset, self._layout.may_grow
        m[registers.INTERESTS] = ("mixed", "opposed", "shared").index(
            stakes.interests if stakes else "mixed"
        )
        floats = [stakes.total if stakes else 0, *astuple(self._estimates)]
        m[registers.TOTAL : registers.STRAIGHT + 1] = np.array(floats, np.float64).view(np.int64)
        if isinstance(facts := self.inputs, AttributeFacts):
            bitboards = {re.split(r"[\[ ]", place)[0][1:] for place in facts._bitboards}
            slots = enumerate(self._program.slots)
            read = [(at, name in bitboards) for at, name in slots if facts._reader.reads("", name)]
            self._machine.lend(registers.READ, np.array([len(read), *chain(*read)], np.int64))

    @property
    def _judgements(self) -> list[str]:
        """Which of `facts` and `estimate` are compiled. With secrets, facts need the past."""
        names = (
            [] if self.source.has_secrets else ["facts", *["estimate"] * self.source.has_estimate]
        )
        return [name for name in names if name not in self.obstacles]

    @property
    def _questions(self) -> int:
        left_out = (_QUESTIONS[name] for name in _QUESTIONS if name not in self._judgements)
        return ~sum(1 << question for question in left_out)

    @contextlib.contextmanager
    def _optional(self, name: str) -> Iterator[None]:
        """An obstacle in `facts` or `estimate` leaves only that method in Python."""
        try:
            yield
        except Obstacle as obstacle:
            self.obstacles[name] = obstacle
            if self.rules.image:
                self.rules = self.rules._replace(questions=self._questions)

    def _opened(self, position: Any) -> Any:
        """Return the position that holds the user's instance."""
        return position.state if self.source.has_secrets else position

    # Playing

    def _write_image(self, state: Array, position: Any) -> None:
        """Give a state the image of its position in Python, or else leave it to Python."""
        opened, image = self._opened(position), state[self._offset : -SET_UP_WORDS]
        image[:] = 0
        with contextlib.suppress(Unfit):
            made = position.length if self.source.has_secrets else 0
            image[:] = self._layout.image(opened.own, opened.chance_run, made)
            usual = self._layout.constant_words(self._layout.start)
            image[registers.IS_UNUSUAL - IMAGE] = self._layout.constant_words(image) != usual
        if ask_machine(self.rules, state, foreign.DESCRIBE, 0) == NO_ANSWER:
            image[FORM] = IN_PYTHON

    def _follow(self, path: Array, state: Array) -> None:
        """Make the moves of a path in a state that is at its start, which may have been set up."""
        # Only Python can make the steps of a path that are no moves, such as a class's `redeal`.
        known = 1 + np.flatnonzero(path >= self.max_moves).max(initial=-1)
        if known or state[KEY] != START_KEY:
            pack(self.rules.move_bits, path[:known], state)
            self._write_image(state, self.positions.of(state))
        else:
            state[:] = self._start
        _play_all(self.rules, state, path[known:])

    def _mend(self, key: int, parent: int, last: int, address: int, question: int) -> Answer:
        """Deal with a fault. Returns 1 to have the machine code asked again, or 0 for Python."""
        reason, place = self._machine.fault
        if self._machine.mended():
            return 1, []
        if self._machine.m[registers.IS_QUICK]:
            # The general form takes every detour, and can name the line of a real fault.
            self._use(self._program)
            return 1, []
        if self._is_on_trial:
            raise Obstacle(place, *_FAULTS.get(reason, _UNSUPPORTED))
        if reason == TOO_LARGE:
            state = self.positions.state_at(address)
            error = InputError(
                f"{place}: a number here needs more than the 62 bits that a compiled class has. "
                "Keep it smaller, or give the class compiled = False"
            )
            raise self.positions.source_of(state).failure(error, self.positions.path_of(state))
        return 0, []

    # Comparing

    def _prove(self, survey: Survey) -> None:
        """Study the code in random games, and compare its quick form with Python.

        The findings are remembered beside the kernels, for this source and this start. The written
        code would not do as a key, since `True` and `1`, say, are written alike.
        """
        start = self._layout.start.tolist()
        content = self._program.hash, self._program.constants.words, start, self._judgements
        key = key_for(self._source_hash, str(content), *self.inputs.names()) % (1 << 64)
        file, judgements = kernel_folder() / f"compiled-{key:016x}.json", self._judgements
        try:
            findings, is_proven = _Findings.model_validate_json(file.read_bytes()), True
        except (OSError, ValidationError):
            findings, is_proven = self._study(survey), False
        self._use(quick := self._program.quicker(self._layout.assumptions({*findings.detours})))
        self._write_image(self._start, self.source.start())
        for path, _ in () if is_proven else survey.games:
            self._compare(path)
        self._use(quick)
        # A cache that cannot be written only costs time.
        with contextlib.suppress(OSError):
            if not is_proven and judgements == self._judgements:
                write_atomically(file, findings.model_dump_json().encode())
        if "facts" in self._judgements:
            rolling = self.pace.rolling / _SPEED_UP
            self.pace = replace(
                self.pace, position=findings.cost, rolling=rolling, is_compiled=True
            )

    def _study(self, survey: Survey) -> _Findings:
        self._write_image(self._start, self.source.start())
        m, facts, costs = self._machine.m, np.zeros(MOST_ACTIVE, np.int64), []
        for path, _ in survey.games:
            state = self._start.copy()
            for move in path:
                # The first try may stop to load a routine, and then does some work twice.
                for tried in (state.copy(), state):
                    m[WORK], count = 0, 0
                    interface.play(self.rules, tried, move)
                    with contextlib.suppress(Obstacle):
                        if "facts" in self._judgements:
                            count = interface.list_active(self.rules, tried, 0, facts)
                costs.append(_POSITION + _TURN * int(m[WORK]) + _FACT * count)
                with contextlib.suppress(Obstacle):
                    ask_machine(self.rules, state, foreign.ESTIMATE, 0)
            for seat in range(self.source.seats):
                ask_machine(self.rules, state, foreign.PLACE, seat)
                if self.stakes and state[self._offset + foreign.TURN] == OVER:
                    ask_machine(self.rules, state, foreign.PAYOFF, seat)
        detours = np.flatnonzero(self._machine.detours).tolist()
        return _Findings(detours=detours, cost=statistics.fmean(costs))

    def _compare(self, path: Sequence[int]) -> None:
        """Play one game in both forms. Raises `Obstacle` where they first differ."""
        source, state = self.source, self._start.copy()
        moves, history = np.zeros(self.max_moves, np.int64), np.zeros(0, np.int64)
        for step, position in enumerate(accumulate(path, source.after, initial=source.start())):
            if step:
                interface.play(self.rules, state, path[step - 1])
            opened, agree = self._opened(position), partial(self._agree, path[:step])
            attributes, listed = self._machine.contents(state[self._offset : -SET_UP_WORDS])
            for name, value in attributes_of(opened.own):
                agree("play", attributes.get(name), value, f"self.{name}")
            agree("moves", listed, opened.moves)
            if step < len(path):
                count = interface.list_moves(self.rules, state, history, moves)
                agree("moves", moves[:count], source.legal(position))
                agree("turn", interface.turn(self.rules, state), source.turn(position))
            if step % _JUDGED_EVERY == 0 or step == len(path):
                self._compare_judgements(state, position, agree)
        ending = next(filter(self._plain.has, ("scores", "winner", "payoffs")))
        for seat in range(source.seats):
            place = interface.place(self.rules, state, history, seat)
            agree(ending, place, self._place(position, seat)[0], "a seat's place")
            if self.stakes and not source.is_cut_off(position):
                gain = interface.payoff(self.rules, state, history, seat)
                method = "payoffs" if self._plain.has("payoffs") else ending
                agree(method, gain, source.payoffs(position)[seat])

    def _compare_judgements(self, state: Array, position: Any, agree: Callable[..., None]) -> None:
        facts = np.zeros(MOST_ACTIVE, np.int64)
        for seat in range(self.source.seats):
            for name in self._judgements:
                try:
                    ask = self._active if name == "facts" else self._estimate
                    number, numbers = ask(position, seat)
                except Exception:
                    # Such a method need not work in every position, and the check judges that.
                    continue
                with self._optional(name):
                    if name == "facts":
                        count = interface.list_active(self.rules, state, seat, facts)
                        agree(name, facts[:count], numbers, "the facts' numbers")
                    else:
                        agree(name, interface.estimate(self.rules, state, seat), number)

    def _agree(
        self, path: Sequence[int], method: str, compiled: Any, python: Any, what: str = "the result"
    ) -> None:
        if frozen(compiled) != frozen(python):
            code = getattr(getattr(self._program.kind, method, None), "__code__", None)
            raise Obstacle(
                place_of(code) if code else self._program.place,
                f"compiled, {method} makes {what} {shown(frozen(compiled))} and not "
                f"{shown(frozen(python))}, at {shown(self.source.text(path), 200)}",
                "Do not rely on the order of a set, on a view of an array, or on True being "
                "other than 1.",
            )


@kernel
def _play_all(rules: ForeignRules, state: Array, path: Array) -> None:
    for move in path:
        interface.play(rules, state, move)
