"""The commands that value each move of a position, or of a recorded game."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, columns, command, tell
from ludogen.cluster.play.verdicts import costliest_moves

_LEGEND = "Values are to the mover, from -1 (lost) to +1 (won), by {}."
_PAYOFF_LEGEND = "Values are the mover's payoffs, as estimated by {}."


@command('analyse --game ewn --position "abc../de.../f...A/...BC/..DEF w 1" mc:rollouts=100000')
@click.argument("player")
@options.players_game
@click.option(
    "--position", metavar="TEXT", help="The position, in the game's notation. [default: the start]"
)
@click.option(
    "--history",
    metavar="TEXT",
    multiple=True,
    help="An earlier position. Give it once for each, oldest first.",
)
@click.option("--seed", default=0, show_default=True, help="The seed for rollouts and ties.")
@options.thinking
def analyse(player: str, position: str | None, **arguments: Any) -> Result:
    """Show the value that a player gives to each legal move."""
    found = api.analyse(player, position, on_note=tell, **arguments)
    return Result(found, _describe_analysis(found))


@command("review games.jsonl --number 3\nreview games.pdn champion:nodes=100000")
@click.argument("file")
@click.argument("player", required=False)
@click.option("--number", default=1, show_default=True, help="Review this game, counting from 1.")
@options.own_game
@click.option(
    "--blunder", default=0.2, show_default=True, help="Mark moves that lose at least this."
)
@click.option("--seed", default=0, show_default=True, help="The seed for rollouts and ties.")
@options.thinking
def review(file: str, player: str | None, **arguments: Any) -> Result:
    """Show each move's value and loss, and each roll's luck, in a recorded game.

    PLAYER gives the values: by default the game's champion, or a search if it has none.
    """
    found = api.review(file, player, on_note=tell, **arguments)
    names = " against ".join(seated.name for seated in found.players)
    values = _PAYOFF_LEGEND if found.has_payoffs else _LEGEND
    legend = f"{values.format(found.reviewer)} ?? marks a blunder."
    seats = [f"seat {seat} ({player.name})" for seat, player in enumerate(found.players, 1)]
    verdicts = "\n".join(costliest_moves(found.moves, seats, found.has_payoffs))
    title = f"Game {arguments['number']}, {found.game}: {names}"
    parts = [title, verdicts, _moves(found), _players(found)]
    return Result(found, "\n\n".join([*parts, legend]))


def _describe_analysis(found: "api.Analysis") -> str:
    if found.has_values:
        # A search on a game's own estimate may count a piece as a ten-thousandth of a win.
        is_fine = all(abs(move.value) < 0.01 or abs(move.value) > 0.99 for move in found.moves)
        title, number = "value", "{:+.7f}" if is_fine and not found.has_payoffs else "{:+z.4f}"
        legend = (_PAYOFF_LEGEND if found.has_payoffs else _LEGEND).format(found.player)
    else:
        title, number = "", ""
        legend = f"{found.player} chooses without giving values. For those, try mc."
    rows = [
        (valued.move, number.format(valued.value), "its move" if valued.move == found.move else "")
        for valued in found.moves
    ]
    moves = columns([("move", title, ""), *rows], left=(0, 2))
    if found.nodes is not None:
        speed = f"{found.nodes:,} nodes in {found.seconds:.3f} s ({found.nodes_per_second:,.0f}/s)"
        legend += f"\nDepth {found.depth}, {speed}.\nIt expects: {' '.join(found.line)}"
    position = found.position
    if found.is_stand_in:
        position += "\nThis is a stand-in: whatever the mover cannot see in it is made up."
    return "\n\n".join([position, found.board, moves, legend])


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
    for move in found.moves:
        luck = "" if move.luck is None else f"{move.luck:+z.3f}"
        played = [move.move, "??" if move.blunder else "", f"{move.value:+z.3f}"]
        better = (
            [move.best, f"{move.best_value:+z.3f}", f"{move.loss:.3f}"] if move.loss else [""] * 3
        )
        yield [
            str(move.ply),
            str(move.seat + 1),
            " ".join(outcomes[move.ply]),
            luck,
            *played,
            *better,
        ]
    # A game can end with a roll that no move follows.
    for roll in found.rolls:
        if roll.ply > len(found.moves):
            yield ["", "1", roll.outcome, f"{roll.luck[0]:+z.3f}", *[""] * 6]


def _players(found: "api.Review") -> str:
    rows = [("seat", "player", "place", "blunders", "loss", "luck" if found.rolls else "")]
    for seat, player in enumerate(found.players, 1):
        place = "-" if player.place is None else str(player.place + 1)
        luck = f"{player.luck:+z.3f}" if found.rolls else ""
        rows.append(
            (str(seat), player.name, place, str(player.blunders), f"{player.loss:.3f}", luck)
        )
    return columns(rows, left=(1,))
