"""Seeded random games, which show what a foreign game does not declare: its sizes and its pace."""

from dataclasses import dataclass, field
from typing import Any, Self

from ludogen.games.foreign.source import OVER, Source
from ludogen.games.interface import CHANCE
from ludogen.games.rng import dice, key_for

_POSITIONS, _FEWEST_GAMES, _MOST_GAMES = 3000, 2, 200
_OUTCOMES_A_POSITION = 50


@dataclass
class Survey:
    positions: list[Any] = field(default_factory=list)
    """Those after the deal: the moves of chance before any seat's."""

    games: list[tuple[list[int], Any]] = field(default_factory=list)
    """The path and the last position of each."""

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
        if turn == OVER:
            source.scores(position)
        return position

    def _count(self, turn: int, moves: int) -> None:
        self.most_moves = max(self.most_moves, moves)
        if turn == CHANCE:
            self.outcomes += moves
        else:
            self.plies, self.choices = self.plies + 1, self.choices + moves
