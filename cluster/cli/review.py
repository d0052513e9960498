"""The command that reviews a recorded game."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, columns, command, tell

_LEGEND = "Values are to the mover, from -1 (lost) to +1 (won), by {}. ?? marks a blunder."


@command("review games.jsonl --number 3\nreview games.pdn champion:nodes=100000")
@click.argument("file")
@click.argument("player", required=False)
@click.option("--number", default=1, show_default=True, help="Which game, counting from 1.")
@click.option("--game", metavar="FILE.py", help="The game's file, if it is your own.")
@click.option("--blunder", default=0.2, show_default=True, help="The least loss that is marked.")
@click.option("--seed", default=0, show_default=True, help="For rollouts and ties.")
@options.thinking
def review(file: str, player: str | None, **arguments: Any) -> Result:
    """Show each move's value and loss, and each roll's luck, in a recorded game.

    PLAYER gives the values: by default the game's champion, or mc if it has none.
    """
    found = api.review(file, player, on_note=tell, **arguments)
    names = " against ".join(one.name for one in found.players)
    parts = [f"Game {arguments['number']}, {found.game}: {names}", _moves(found), _players(found)]
    return Result(found, "\n\n".join([*parts, _LEGEND.format(found.reviewer)]))


def _moves(found: "api.Review") -> str:
    header = ["ply", "seat", "roll", "luck", "move", "", "value", "best", "value", "loss"]
    rows = [header, *_rows(found)]
    if found.rolls:
        return columns(rows, left=(2, 4, 5, 7))
    return columns(([*row[:2], *row[4:]] for row in rows), left=(2, 3, 5))


def _rows(found: "api.Review") -> Iterator[list[str]]:
    outcomes = defaultdict(list)
    for roll in found.rolls:
        outcomes[roll.ply].append(roll.outcome)
    for one in found.moves:
        luck = "" if one.luck is None else f"{one.luck:+z.3f}"
        played = [one.move, "??" * one.blunder, f"{one.value:+z.3f}"]
        better = [one.best, f"{one.best_value:+z.3f}", f"{one.loss:.3f}"] if one.loss else [""] * 3
        yield [str(one.ply), str(one.seat + 1), " ".join(outcomes[one.ply]), luck, *played, *better]
    # Chance may have the last word.
    for roll in found.rolls:
        if roll.ply > len(found.moves):
            yield ["", "1", roll.outcome, f"{roll.luck[0]:+z.3f}", *[""] * 6]


def _players(found: "api.Review") -> str:
    rows = [("seat", "player", "place", "blunders", "loss", "luck" * bool(found.rolls))]
    for seat, one in enumerate(found.players, 1):
        place = "-" if one.place is None else str(one.place + 1)
        luck = f"{one.luck:+z.3f}" * bool(found.rolls)
        rows.append((str(seat), one.name, place, str(one.blunders), f"{one.loss:.3f}", luck))
    return columns(rows, left=(1,))
