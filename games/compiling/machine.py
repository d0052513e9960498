"""A compiled class with its memory, as Python sees it."""

import re
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from ludogen.games.compiling import registers
from ludogen.games.compiling.facts import MOVE, OWN_FACT, OWN_VALUE, FactTable, described
from ludogen.games.compiling.program import Program
from ludogen.games.compiling.registers import (
    ANNOUNCED,
    INSTANCE_AT,
    MADE,
    MOVE_COUNT,
    MOVES,
    NEW_DEPTH,
    NEW_ROOT,
    NEW_VALUE,
    QUESTIONS,
    RUN,
    SELF,
    STEPS,
    USED,
)
from ludogen.games.compiling.routines import NEW_FACT, NOT_LOADED, Routine
from ludogen.games.compiling.sources import Obstacle
from ludogen.games.compiling.words import (
    DETOURS,
    END,
    FAULT,
    HEADER,
    IMAGE,
    INSTANCE,
    ITEM_BIAS,
    LINE,
    SCRATCH,
    UNSET,
    WANTED,
    Encoder,
    Unfit,
    decoded,
    is_index,
)
from ludogen.games.compiling.writer import PLAIN_VALUES, Assumptions
from ludogen.games.core.jit import Array
from ludogen.games.foreign.attributes import Row, attributes_of, frozen
from ludogen.games.foreign.rules import COUNTED, FORM

# Scratch space costs memory only as far as it is used.
_SCRATCH_WORDS, _LARGEST_IMAGE = 1 << 22, 1 << 15
_LEAST_TABLE, _SPARE_WORDS = 64, 24


class Layout:
    """How a class's instances become images, and how much room those need."""

    def __init__(self, program: Program, positions: Sequence[Any]) -> None:
        """`positions` are a `Plain` source's, with the start first. Raises `Obstacle`."""
        self._program, sample = program, [position.own for position in positions]
        self._tables: dict[str, tuple[Any, int]] = {}
        """The large attributes that never change. They are constants, outside the image."""
        fixed = {} if program.makes_instances else dict(attributes_of(sample[0]))
        self._fixed = {name: fixed[name] for name in sorted(fixed.keys() - program.replaced)}
        """The attributes that are never replaced, with their values at the start."""
        self._pinned = [name for name, value in self._fixed.items() if type(value) is np.ndarray]
        self.pinned = 0
        """The index after the instance and those of its arrays that are never replaced."""
        try:
            for name, value in attributes_of(sample[0]):
                self._note_table(name, value, sample)
            encoders = [self._encoded(own) for own in sample]
            moves = max(map(self._words_of_moves, positions))
        except Unfit as unfit:
            raise Obstacle(program.place, str(unfit), PLAIN_VALUES) from None
        self.may_grow = len({len(encoder.words) for encoder in encoders}) > 1
        largest = max(len(encoder.words) + encoder.spare * self.may_grow for encoder in encoders)
        # Good play may need more than random games did. What outgrows this goes on in Python.
        largest = largest * (2 if self.may_grow else 1) + 2 * moves
        self.room = INSTANCE_AT - IMAGE + largest + _SPARE_WORDS
        if self.room > _LARGEST_IMAGE:
            problem = f"a position holds over {_LARGEST_IMAGE:,} values"
            raise Obstacle(program.place, problem, "Keep only what the rules need, and no history.")
        self.start = self.image(sample[0], None, 0)

    def image(self, own: Any, chance_run: int | None, made: int) -> Array:
        """Return the image of an instance, still without its moves. Raises `Unfit`."""
        words = self._encoded(own).words
        image = np.zeros(IMAGE + self.room, np.int64)
        if INSTANCE_AT + len(words) > len(image):
            raise Unfit("the position is too large")
        image[INSTANCE_AT : INSTANCE_AT + len(words)] = words
        image[[IMAGE + FORM, ANNOUNCED, MADE]] = COUNTED, -1, made
        image[MOVES], image[USED] = INSTANCE_AT + len(words), INSTANCE_AT + len(words) - IMAGE
        image[RUN] = -1 if chance_run is None else chance_run
        return image[IMAGE:]

    def assumptions(self, detours: Container[int]) -> Assumptions:
        """Return what the quick form of the code may take for granted."""
        words, grids = self.constant_words(self.start), {}
        for name in {*self._pinned} - self._tables.keys():
            if self._fixed[name].ndim == 2 and 0 < self._fixed[name].size < ITEM_BIAS // 2:
                rows, columns = self._fixed[name].shape
                first = (words[name] >> 3) - rows * (HEADER + columns) + HEADER
                grids[str(words[name])] = first, rows, columns
        return Assumptions(detours, words, grids, None if self._program.makes_instances else SELF)

    def constant_words(self, image: Array) -> dict[str, int]:
        """Return the words in an image of those attributes for which they never change."""
        slots = image[INSTANCE_AT - IMAGE + HEADER :].tolist()
        words = {name: slots[self._program.slots.index(name)] for name in self._fixed}
        return {
            n: word for n, word in words.items() if not is_index(word) or word >> 3 < self.pinned
        }

    def _words_of_moves(self, position: Any) -> int:
        self._word(encoder := Encoder(self._program.classes, 0), "moves()", position.moves)
        return len(encoder.words) + encoder.spare + len(position.weights or ())

    def _note_table(self, name: str, value: Any, sample: Sequence[Any]) -> None:
        trial = Encoder(self._program.classes, 0)
        if is_index(self._word(trial, name, value)) and len(trial.words) >= _LEAST_TABLE:
            content = frozen(value)
            if all(frozen(getattr(own, name, None)) == content for own in sample):
                self._tables[name] = content, self._program.constants.word(value)

    def _encoded(self, own: Any) -> Encoder:
        encoder = Encoder(self._program.classes, INSTANCE_AT)
        slots, named = self._program.slots, dict(attributes_of(own))
        # The last word keeps an instance true, even if it has no attributes.
        encoder.laid_out(INSTANCE, [UNSET] * (len(slots) + 1))
        # The pinned arrays come first, and the empty name marks where they end.
        for name in dict.fromkeys([*self._pinned, "", *named]):
            if not name:
                self.pinned = self.pinned or INSTANCE_AT + len(encoder.words)
                if self.pinned != INSTANCE_AT + len(encoder.words):
                    raise Unfit("an array changes its shape")
                continue
            value = named.get(name)
            if name not in slots:
                raise Unfit(f"self.{name} is set outside the class's own methods")
            is_table = name in self._tables and frozen(value) == self._tables[name][0]
            word = self._tables[name][1] if is_table else self._word(encoder, name, value)
            encoder.words[HEADER + slots.index(name)] = word
        return encoder

    @staticmethod
    def _word(encoder: Encoder, name: str, value: Any) -> int:
        try:
            return encoder.word(value)
        except Unfit as unfit:
            raise Unfit(f"self.{name} holds {unfit}, which cannot be compiled") from None


class Machine:
    """The memory in which a class's routines run. One game has one, and the GIL guards it."""

    def __init__(self, program: Program, room: int, facts: Any, moves: dict[Any, int]) -> None:
        """`facts` is the game's `Vocabulary`, or `None`. `moves` numbers a secret game's."""
        self._program, self._facts, self._moves = program, facts, moves
        constants, scratch = program.constants.words, IMAGE + room
        self._origin = len(constants)
        self._memory = np.zeros(self._origin + scratch + _SCRATCH_WORDS, np.int64)
        self._memory[: self._origin] = constants
        self.m = m = self._memory[self._origin :]
        """The memory from index 0 on."""
        self._table = FactTable(
            room + len(moves) + (facts.size + facts.most_active if facts else 0)
        )
        self._kept: list[Array] = []
        m[SCRATCH], m[END], m[registers.ROOM] = scratch, len(m), room
        m[registers.TABLE_SHIFT] = self._table.shift
        self.detours = np.zeros(len(program.places) + 1, np.int64)
        """Is 1 for each step of the program that has taken a detour."""
        self.lend(DETOURS, self.detours)
        self.lend(registers.TABLE, self._table.entries)

    def lend(self, register: int, words: Array) -> int:
        """Put an array's address in a register, and keep the array alive. Returns the address."""
        self._kept.append(words)
        self.m[register] = words.ctypes.data
        return words.ctypes.data

    def mended(self) -> bool:
        """Supply what the latest fault has missed, if that is all. Returns whether to try again."""
        m = self.m
        asked, fault, wanted = m[[QUESTIONS, FAULT, WANTED]].tolist()
        if fault == NOT_LOADED:
            Routine.by_pointer[wanted].load()
        elif fault == NEW_FACT:
            # Another thread's question may overwrite the memory at any moment.
            try:
                numbers = self._new_numbers()
            except Exception:
                if m[QUESTIONS] == asked:
                    raise
            if m[QUESTIONS] == asked:
                self._table.add(wanted, numbers)
        return fault in (NOT_LOADED, NEW_FACT)

    @property
    def fault(self) -> tuple[int, str]:
        """The reason of the latest fault, and the user's line that was running."""
        return int(self.m[FAULT]), self._program.places[self.m[LINE]]

    def contents(self, image: Array) -> tuple[dict[str, Any], list[Any]]:
        """Return the attributes and the sorted moves in an image."""
        memory = np.concatenate([self._memory[: self._origin + IMAGE], image])
        first, count = image[MOVES - IMAGE] - IMAGE, image[MOVE_COUNT - IMAGE]
        words = [SELF, *image[first : first + count].tolist()]
        values, *moves = (
            decoded(word, memory, self._origin, self._program.classes) for word in words
        )
        named = zip(self._program.slots, values, strict=False)
        return {name: value for name, value in named if value is not ...}, moves

    def _value_at(self, index: int) -> Any:
        return decoded(
            int(self._memory[self._origin + index]),
            self._memory,
            self._origin,
            self._program.classes,
        )

    def _new_numbers(self) -> list[int]:
        root, value = int(self.m[NEW_ROOT]), self._value_at(NEW_VALUE)
        if root == MOVE:
            return [self._moves[frozen(value)]] if frozen(value) in self._moves else []
        if root == OWN_FACT:
            return self._facts._numbers(tuple(value) if isinstance(value, list) else value)
        steps = self.m[STEPS : STEPS + self.m[NEW_DEPTH]].tolist()
        place = "" if root == OWN_VALUE else f".{self._program.slots[root >> 3]}"
        row = described(place, steps, value, self._value_at, self._program.classes)
        # An object's private attributes are read as the instance's own are.
        private = re.search(r"\.(_\w*)", row[0])
        if private and root != OWN_VALUE and not self._facts._reader.reads("", private[1]):
            return []
        return self._facts._numbers((Row if root == OWN_VALUE else root & 7, row))
