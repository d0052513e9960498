"""EWN on the text of a position, sharing no code or representation with the compiled rules."""

import random

from ludogen.games.position import Position

START = "abc../de.../f...A/...BC/..DEF w -"
STONES = {"w": "ABCDEF", "b": "abcdef"}
GOALS = {"w": (0, 0), "b": (4, 4)}
OTHER = {"w": "b", "b": "w"}


def successors(text, variant):
    """For a position after the roll: each move, with the position that it leads to."""
    rows, mover, die = text.split()
    board = _board(rows)
    found = {}
    for origin in _movable(board, mover, int(die)):
        for target in _targets(board, origin, mover, variant):
            after = dict(board)
            after[target] = after.pop(origin)
            if variant == "black-hole":
                after.pop((2, 2), None)
            found[f"{_name(origin)}-{_name(target)}"] = f"{_rows(after)} {OTHER[mover]} -"
    return found


def winner(text):
    board = _board(text.split()[0])
    for side, letters in STONES.items():
        has_arrived = board.get(GOALS[side], ".") in letters
        if has_arrived or all(stone in letters for stone in board.values()):
            return side
    return None


def mirrored(text):
    """The same position with the colours exchanged."""
    rows, mover, die = text.split()
    return f"{rows[::-1].swapcase()} {OTHER[mover]} {die}"


def random_positions(game, games):
    """Every position of some random games, before and after each roll, the last included."""
    chooser = random.Random(game.spec)
    for key in range(games):
        position = Position.start(game, key)
        while legal := position.legal():
            yield position.copy()
            position.play(chooser.choice(legal))
        yield position


def _movable(board, mover, die):
    cells = {
        STONES[mover].index(stone) + 1: cell
        for cell, stone in board.items()
        if stone in STONES[mover]
    }
    lower = max((number for number in cells if number <= die), default=None)
    higher = min((number for number in cells if number >= die), default=None)
    return [cells[number] for number in {lower, higher} - {None}]


def _targets(board, origin, mover, variant):
    ahead = -1 if mover == "w" else 1
    for row in range(5):
        for column in range(5):
            steps = {row - origin[0], column - origin[1]}
            if steps == {0} or not steps <= {-1, 0, 1}:
                continue
            if steps <= {0, ahead} or (variant == "backward-capture" and (row, column) in board):
                yield row, column


def _board(rows):
    cells = enumerate(rows.replace("/", ""))
    return {divmod(index, 5): stone for index, stone in cells if stone != "."}


def _rows(board):
    return "/".join(
        "".join(board.get((row, column), ".") for column in range(5)) for row in range(5)
    )


def _name(cell):
    return f"{'abcde'[cell[1]]}{5 - cell[0]}"
