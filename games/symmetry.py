"""Testing a symmetry in play, by following seeded random games on the image of the board.

Each move must have a counterpart which leads to the image of the next board, with the same seat to
move, as many legal moves and the same odds. Each game must end at the same move, with the same
result. Nothing is assumed about how the moves are numbered or named.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from typing import Any, NamedTuple, Protocol

import numpy as np

from ludogen.games.core.jit import Array
from ludogen.games.grid import Symmetry
from ludogen.games.rng import dice, key_for

# Games are played until they have enough plies. Long games get more, so that enough of them end.
_PLIES, _MOST_PLIES, _FEWEST_GAMES, _MOST_GAMES = 4000, 20_000, 30, 200
# A move that leaves the board as it is, such as picking up a piece, may have several counterparts.
# A wrong choice among them shows within so many plies.
_BACKTRACKED_PLIES = 3
_TRIES_A_GAME, _TRIES_A_PLY = 5000, 50

Relabelling = frozenset[tuple[str, str]]
"""Pairs of a content of a cell, and the content that its image has."""


class Rules(Protocol):
    """A game whose positions are objects that never change."""

    def turn(self, position: Any) -> int:
        """Return the seat to move in an unfinished game, or `CHANCE`."""

    def legal(self, position: Any) -> list[int]:
        """Return the moves: none once the game is over. Chance's are repeated by their weights."""

    def after(self, position: Any, move: int) -> Any:
        """Return the position after a legal move."""

    def label(self, position: Any, move: int) -> str:
        """Return the name of a legal move."""

    def result(self, position: Any) -> list[Any]:
        """Return each seat's result in a finished game."""


class Step(NamedTuple):
    """A position of a random game, and the move that was made in it, unless it is the last."""

    position: Any
    choices: int
    turn: int = 0
    label: str = ""
    weight: int = 0


def random_games(
    rules: Rules, start: Callable[[int], Any], max_length: int, most_plies: int = _MOST_PLIES
) -> list[list[Step]]:
    """Return seeded games, the same on every machine. `start` takes a key."""
    games, plies = list[list[Step]](), 0
    while len(games) < _MOST_GAMES and plies < (
        most_plies if len(games) < _FEWEST_GAMES else min(_PLIES, most_plies)
    ):
        key = key_for("symmetries", len(games))
        position, roll, steps = start(key), dice(key), list[Step]()
        while (legal := rules.legal(position)) and len(steps) < max_length:
            move, turn = legal[roll(len(legal))], rules.turn(position)
            label = rules.label(position, move)
            steps.append(Step(position, len(legal), turn, label, legal.count(move)))
            position = rules.after(position, move)
        games.append([*steps, Step(position, len(legal), rules.turn(position) if legal else 0)])
        plies += len(steps)
    return games


def with_products(held: dict[Symmetry, Array]) -> dict[Symmetry, Array]:
    """Add every product of some symmetries, each of which comes with the images of its facts."""
    while products := {
        first.then(second): np.where(images < 0, -1, held[second][images])
        for (first, images), second in product(held.items(), held)
        if first.then(second) not in held
    }:
        held = held | products
    return held


class Mismatch(Exception):
    """The image of a game could not follow it. The message says where, as a clause."""

    def __init__(self, steps: Sequence[Step], followed: int) -> None:
        moves = " ".join(step.label for step in steps[:followed])
        super().__init__(
            f"no game on the image of the board goes as the one with the moves {moves}"
            if followed
            else "the image of the start has other pieces or moves, or another seat to move"
        )


class Trial:
    """Some random games with their boards, on which any number of symmetries can be tried."""

    def __init__(
        self, rules: Rules, games: list[list[Step]], board: Callable[[Any], list[str]]
    ) -> None:
        self.rules, self.games, self.board = rules, games, board
        self.boards = [[board(step.position) for step in steps] for steps in games]
        self.label_by_change = {
            _change(boards[ply], boards[ply + 1]): step.label
            for steps, boards in zip(games, self.boards, strict=True)
            for ply, step in enumerate(steps[:-1])
            if boards[ply] != boards[ply + 1]
        }
        """A move that was seen to change these cells, which is a good guess for a counterpart."""

    def images(
        self,
        symmetry: Symmetry,
        image_of_start: Callable[[Any], Any],
        relabelling: Relabelling = frozenset(),
        opening: int | None = None,
    ) -> list[list[Any]]:
        """Return the image of each position of each game, or raise `Mismatch`.

        Contents that `relabelling` does not name may get any images, but always the same ones.
        With `opening`, only so many positions of the first game are followed.
        """
        follower = _Follower(self, symmetry, relabelling)
        return [
            follower.follow(steps[:opening], boards[:opening], image_of_start(steps[0].position))
            for steps, boards in zip(self.games[: opening and 1], self.boards, strict=False)
        ]


def _change(before: Sequence[str], after: Sequence[str]) -> tuple[int, ...]:
    return tuple([cell for cell, content in enumerate(before) if content != after[cell]])


class _Match(NamedTuple):
    position: Any
    legal: list[int]
    relabelling: Relabelling


class _Follower:
    """Finds the images of games under one symmetry, by a depth-first search among the moves."""

    def __init__(self, trial: Trial, symmetry: Symmetry, relabelling: Relabelling) -> None:
        self._trial, self._rules, self._symmetry = trial, trial.rules, symmetry
        self._relabelling, self._tries = relabelling, 0
        self._counterparts: dict[str, str] = {}
        self._moves: dict[str, int] = {}
        """The number that a move last had, which spares naming all the others to find it."""

    def follow(self, steps: list[Step], boards: list[list[str]], start: Any) -> list[Any]:
        boards = [self._symmetry.moved(board) for board in boards]
        self._tries = _TRIES_A_GAME + _TRIES_A_PLY * len(steps)
        first = self._matched(start, steps[0], boards[0], self._relabelling)
        path, choices, deepest = list[_Match](), [iter([first] if first else [])], 0
        while len(path) < len(steps):
            if match := next(choices[-1], None):
                path.append(match)
                deepest = max(deepest, len(path))
                choices.append(self._sequels(match, steps, boards, len(path) - 1))
            elif path and len(path) > deepest - _BACKTRACKED_PLIES:
                del path[-1], choices[-1]
            else:
                raise Mismatch(steps, deepest)
        self._relabelling = path[-1].relabelling
        return [match.position for match in path]

    def _sequels(
        self, parent: _Match, steps: list[Step], boards: list[list[str]], ply: int
    ) -> Iterator[_Match]:
        """Yield each position after a move from `parent` that could be the next image."""
        step, rules = steps[ply], self._rules
        change = _change(boards[ply], boards[ply + 1])
        guesses = self._counterparts.get(step.label), self._trial.label_by_change.get(change)
        for move in self._likeliest_first(parent, [*filter(None, guesses), step.label]):
            if self._tries and parent.legal.count(move) == step.weight:
                self._tries -= 1
                child = rules.after(parent.position, move)
                match = self._matched(child, steps[ply + 1], boards[ply + 1], parent.relabelling)
                if match:
                    self._counterparts[step.label] = rules.label(parent.position, move)
                    yield match

    def _likeliest_first(self, parent: _Match, guesses: Iterable[str]) -> Iterator[int]:
        untried = dict.fromkeys(parent.legal)
        for guess in guesses:
            known = [self._moves[guess]] if self._moves.get(guess) in untried else []
            for move in chain(known, untried):
                if self._rules.label(parent.position, move) == guess:
                    self._moves[guess] = move
                    del untried[move]
                    yield move
                    break
        yield from untried

    def _matched(
        self, position: Any, step: Step, board: list[str], known: Relabelling
    ) -> _Match | None:
        """Compare a position with a `step`, whose `board` has been flipped or turned already."""
        rules, seat = self._rules, self._symmetry.seat
        pairs = known.union(zip(board, self._trial.board(position), strict=True))
        if len(pairs) > len(known) and not _is_one_to_one(pairs):
            return None
        if len(legal := rules.legal(position)) != step.choices:
            return None
        if legal:
            is_alike = rules.turn(position) == seat(step.turn)
        else:
            results = rules.result(position)
            is_alike = rules.result(step.position) == [
                results[seat(other)] for other in range(len(results))
            ]
        return _Match(position, legal, pairs) if is_alike else None


def _is_one_to_one(pairs: Relabelling) -> bool:
    return len({first for first, _ in pairs}) == len({last for _, last in pairs}) == len(pairs)
