"""The commands that count, check and replay games."""

import textwrap
from typing import Self

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, columns, command, show_now, tell
from ludogen.games.core.errors import InputError

_RULINGS = {
    "adjudication": "The game was adjudicated.",
    "resignation": "The game ended by resignation.",
    "count": "The game was counted without its dead stones.",
}


@command("perft --game checkers --depth 8")
@options.game
@click.option("--depth", type=int, required=True, help="Count sequences of up to this many moves.")
@click.option("--position", help="Count from this position, not from the start.")
def perft(game: str, depth: int, position: str | None) -> Result:
    """Count the sequences of legal moves."""
    nodes = api.perft(game, depth, position)
    rows = [(ply, f"{count:,}") for ply, count in enumerate(nodes, 1)]
    return Result({"nodes": nodes}, columns([("depth", "nodes"), *rows], left=()))


@command("check --game examples/connect_four.py")
@options.game
def check(game: str) -> Result:
    """Test that a game's rules keep to the interface."""
    # These are slow to import.
    from ludogen.games.authoring.grid_check import board_sentence, describe_board
    from ludogen.games.compiling.game import compile_notes, is_compiled
    from ludogen.games.registry import load_game

    if problems := api.check(game):
        text = "\n".join(f"- {problem}" for problem in problems)
        return Result({"ok": False, "problems": problems}, text, status=1)
    rules = load_game(game)
    if rules.has_chance and not rules.has_secrets:
        tell("Every seat sees the whole position. If any cards lie face down, declare them hidden.")
    compiled, notes = is_compiled(rules), compile_notes(rules)
    lines = [f"{game} passes every check.", board_sentence(rules)]
    if compiled:
        lines.append("Its rules are compiled, and play as they do in Python.")
    found = {"compiled": compiled, "compile_notes": notes, **describe_board(rules)}
    return Result({"ok": True, "problems": [], **found}, "\n".join([*lines, *notes]))


@command("replay games.pdn --number 3 --boards")
@click.argument("file")
@options.own_game
@click.option("--number", type=click.IntRange(min=1), help="Show only this game, counting from 1.")
@click.option("--boards", is_flag=True, help="Draw the board after every move, not just the last.")
@click.option("--skip-bad", is_flag=True, help="Leave out games that cannot be read.")
def replay(file: str, game: str | None, number: int | None, boards: bool, skip_bad: bool) -> Result:
    """Check and show the games of a record, or of a PDN, PGN or SGF file."""
    games = plies = 0
    with _BadGames(file) as bad:
        for played in api.replay(
            file, game, boards, positions=False, skip_bad=True, on_bad=bad.add, on_note=tell
        ):
            games, plies = games + 1, plies + played.plies
            if number in (None, played.number):
                show_now(_describe_replay(played))
    total = games + len(bad.numbers)
    if number is not None and number > total:
        raise InputError(f"{file} has {total} games, so it has no game {number}.")
    if number in bad.numbers:
        raise InputError(f"Game {number} of {file} cannot be read.")
    counts = {"games": games, "plies": plies}
    text = f"Games: {games:,}. Moves: {plies:,}, all legal."
    if not (skip_bad or bad.numbers):
        return Result(counts, text)
    if not skip_bad and number is None:
        raise InputError(
            f"{len(bad.numbers):,} of the {total:,} games in {file} cannot be read. "
            "To go on without any such, add --skip-bad."
        )
    return Result({**counts, "skipped": bad.numbers}, f"{text} Skipped: {len(bad.numbers):,}.")


def _describe_replay(played: "api.Replay") -> str:
    lines = [f"Game {played.number}, {played.game}: {' against '.join(played.players)}", ""]
    if played.start:
        lines += [f"Starting position: {played.start}", ""]
    if len(played.boards) > 1:
        for board, move in zip(played.boards, played.moves, strict=False):
            lines += [board, "", move, ""]
    elif played.moves:
        lines += [textwrap.fill(" ".join(played.moves), 96, break_on_hyphens=False), ""]
    lines += [played.boards[-1], ""]
    for forfeit in played.forfeits:
        lines.append(f"{played.players[forfeit.seat]} forfeited: it {forfeit.reason}.")
    if played.ruling:
        lines.append(f"{_RULINGS[played.ruling.kind]} {played.ruling.reason}".rstrip())
    return "\n".join([*lines, _describe_result(played), ""])


def _describe_result(played: "api.Replay") -> str:
    if played.places is None:
        return "No result."
    if not any(played.places):
        return "Drawn."
    ranked = sorted(zip(played.places, enumerate(played.players, 1), strict=True))
    return "  ".join(f"{place + 1}. {name} (seat {seat})" for place, (seat, name) in ranked)


class _BadGames:
    """Reports unreadable games. A stretch that fails for one reason takes two lines in all."""

    def __init__(self, file: str) -> None:
        self.numbers: list[int] = []
        self._file, self._reason, self._untold = file, "", 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._tell_stretch()

    def add(self, bad: "api.BadGame") -> None:
        if bad.reason == self._reason and self.numbers[-1:] == [bad.number - 1]:
            self._untold += 1
        else:
            self._tell_stretch()
            tell(f"{self._file}: {bad}")
        self._reason = bad.reason
        self.numbers.append(bad.number)

    def _tell_stretch(self) -> None:
        if self._untold:
            first, last = self.numbers[-self._untold], self.numbers[-1]
            games = f"game {last}" if first == last else f"games {first} to {last}"
            tell(f"{self._file}: the same goes for {games}.")
        self._untold = 0
