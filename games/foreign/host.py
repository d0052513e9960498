"""Answers the compiled rules' questions about one foreign game."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ludogen.games.core.errors import InputError
from ludogen.games.foreign.pace import Pace
from ludogen.games.foreign.positions import Positions
from ludogen.games.foreign.rules import KNOWN_TURNS, START_KEY, ForeignRules, state_size
from ludogen.games.foreign.source import OVER, Source
from ludogen.games.foreign.survey import Survey
from ludogen.games.interface import CHANCE
from ludogen.games.rng import dice, key_for

Answer = tuple[int, list[int]]
Question = Callable[[Any, int], Answer]
_NOTHING: list[int] = []
_LEAST_ROOM, _SPARE_ROOM = 256, 4
_SEATS = range(2, 5)


class _Owner(bytearray):
    """The memory of the rules' one array. Through it, they keep their functions alive."""

    functions: list[Callable[..., Answer]]


class Host:
    def __init__(self, source: Source) -> None:
        if source.seats not in _SEATS:
            raise InputError(f"it has {source.seats} seats, and Ludogen plays games of 2 to 4.")
        survey = Survey.of(source)
        if not survey.plies:
            raise InputError("it is over before any seat has moved.")
        source.check(survey.games)
        self.source, self.inputs = source, source.inputs(survey.positions)
        self.pace = Pace.of(survey, self.inputs)
        self.has_chance = source.has_chance or survey.outcomes > 0
        self.max_moves = max(source.move_numbers, _LEAST_ROOM, _SPARE_ROOM * survey.most_moves)
        self._move_bits = (self.max_moves - 1).bit_length()
        self.state_size = state_size(self._move_bits, source.max_length)
        self.positions = Positions(source, self._move_bits, self.state_size)

    @cached_property
    def rules(self) -> ForeignRules:
        source, owner = self.source, _Owner(16 * KNOWN_TURNS)
        questions = {
            "deal": self._deal if source.turn(source.start()) == CHANCE else None,
            "turn": self._turn,
            "moves": self._moves,
            "place": self._place,
            "hash": self._hash,
            "active": self._active,
            "estimate": self._estimate if source.has_estimate else None,
            "redeal": self._redeal if source.has_secrets else None,
        }
        functions = {name: self._answering(one) for name, one in questions.items() if one}
        owner.functions = list(functions.values())
        addresses = {name: id(functions[name]) if name in functions else 0 for name in questions}
        turns = np.frombuffer(owner, np.int64).reshape(KNOWN_TURNS, 2)
        turns[:] = START_KEY, source.turn(source.start())
        sizes = self._move_bits, source.max_length, self.inputs.most_active
        return ForeignRules(*sizes, turns, **addresses)

    def _answering(self, question: Question) -> Callable[..., Answer]:
        find = self.positions.find

        def answer(key: int, parent: int, last: int, address: int, argument: int) -> Answer:
            try:
                return question(find(key, parent, last, address), argument)
            except Exception as error:
                path = self.positions.path_of(self.positions.state_at(address))
                raise self.source.failure(error, path) from error.__cause__

        return answer

    def _deal(self, position: Any, key: int) -> Answer:
        """Chance's first moves belong to the setup, or a judge of luck would try every deal."""
        source, roll, path = self.source, dice(key), list[int]()
        while source.turn(position) == CHANCE and len(path) < source.max_length:
            outcomes = source.moves(position, CHANCE)
            path.append(outcomes[roll(len(outcomes))])
            position = source.after(position, path[-1])
        return 0, self.positions.state_after(path).tolist()

    def _turn(self, position: Any, _: int) -> Answer:
        turn = self.source.turn(position)
        if turn == CHANCE and not self.has_chance:
            raise InputError(
                "Chance has a turn here, and had none in random games. "
                "Give the game's class has_chance = True."
            )
        return turn, _NOTHING

    def _moves(self, position: Any, _: int) -> Answer:
        turn, _nothing = self._turn(position, 0)
        moves = _NOTHING if turn == OVER else self.source.moves(position, turn)
        if len(moves) > self.max_moves:
            raise InputError(
                f"The game has {len(moves):,} moves here, far more than random games showed, and "
                f"there is room for {self.max_moves:,}. Give its class a larger max_moves."
            )
        return turn, moves

    def _place(self, position: Any, seat: int) -> Answer:
        if self.source.turn(position) != OVER:
            # It has reached the longest that a game may be, which is a draw.
            return 0, _NOTHING
        scores = self.source.scores(position)
        return len([score for score in scores if score > scores[seat]]), _NOTHING

    def _hash(self, position: Any, _: int) -> Answer:
        source = self.source
        parts = source.content(position), source.turn(position), str(source.legal(position))
        return key_for(*parts), _NOTHING

    def _active(self, position: Any, seat: int) -> Answer:
        return 0, self.inputs.active(position, seat)

    def _estimate(self, position: Any, seat: int) -> Answer:
        return self.source.estimate(position, seat), _NOTHING

    def _redeal(self, position: Any, key_and_seat: int) -> Answer:
        key, seat = divmod(key_and_seat, 4)
        return 0, self.positions.state_after(self.source.redealt(position, seat, key)).tolist()
