"""The command that playtests a game, and its result as text."""

import textwrap
from collections.abc import Iterable
from typing import Any

import click

from ludogen.cluster import api
from ludogen.cluster.cli import options
from ludogen.cluster.cli.output import Result, Step, columns, command
from ludogen.cluster.cli.progress import RunDisplay, code_flags

_WIDTH = 100
_MOST_ACROSS = 4


@command(
    "playtest --game kalah.py\n"
    "playtest --game 'kalah.py:capture=standard|none,pie=true|false'\n"
    "playtest --game kalah.py:komi=0..10 --minutes 2"
)
@click.argument("player", required=False, metavar="[PLAYER]")
@click.option(
    "--game",
    help="A game's spec or .py file. Write key=a|b for variants, and key=0..10 to find the fairest "
    "value. [default: the player's game, or ewn]",
)
@click.option("--minutes", type=float, help="First train a champion to play it, for so long.")
@click.option(
    "--games",
    type=int,
    help="The main games of each variant. [default: what takes about a minute]",
)
@options.seed
@options.out
@options.html
@options.results
@options.detach
@options.placement
def playtest(**arguments: Any) -> Result:
    """Tell whether a game is fair, deep and lively.

    PLAYER is a champion or any other player, and by default a search.
    """
    with PlaytestDisplay(arguments) as display:
        run = api.playtest(**arguments, **display.callbacks())
    return display.result(run)


class PlaytestDisplay(RunDisplay):
    """Draws a bar over a playtest's games."""

    @staticmethod
    def describe(run: "api.PlaytestResult") -> str:
        from ludogen.cluster.store.playtest_findings import tables_of  # It imports numba.

        tables, parts = tables_of(run.variants, run.interests == "shared"), [_bullets(run.findings)]
        for table in tables.pop(None, ()):
            for start in range(1, len(table.rows[0]), _MOST_ACROSS):
                rows = [(row[0], *row[start : start + _MOST_ACROSS]) for row in table.rows]
                parts.append(f"{table.title}:\n{columns(rows)}")
        for index, own in tables.items():
            if len(run.variants) > 1 and index is not None:
                variant = run.variants[index]
                parts.append(f"{variant.game}\n{_bullets(variant.findings)}")
            else:
                parts += [f"{table.title}:\n{columns(table.rows)}" for table in own]
        share = "" if run.state == "finished" else f" of {run.game_limit:,}"
        totals = [
            f"The playtest in {run.folder} is {run.state}: {run.games:,}{share} games in "
            f"{run.seconds:,.0f} s.",
            f"Digest {run.digest}"
            + ("" if run.is_reproducible else " (timed, so not reproducible)"),
            run.page and f"Its page, with plots, is {run.page}",
        ]
        return "\n\n".join(filter(None, [*parts, "\n".join(filter(None, totals)), run.error]))

    def dashboard_words(self, run: "api.PlaytestResult") -> list[str]:
        return ["dashboard", run.folder]

    def resume_flags(self) -> list[str]:
        from ludogen.cluster.settings.playtest import split_game

        game, player = self.arguments["game"], self.arguments.get("player")
        named = {**self.arguments, "game": game and split_game(game)[0]}
        return code_flags(named, [player] if player else [])

    def next_steps(self, run: "api.PlaytestResult") -> list[Step]:
        resume = ["resume", run.folder, *self.resume_flags()]
        if run.state != "finished":
            return [("Continue:", resume)]
        steps = [("Halve the intervals:", [*resume, "--games", str(4 * run.main_games)])]
        if self.where:
            steps.append(("Copy the page:", ["export", run.folder, "--html", "playtest.html"]))
        return steps


def _bullets(sentences: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(
        _WIDTH, "- ", "  ", break_on_hyphens=False, break_long_words=False
    )
    return "\n".join(map(wrapper.fill, sentences))
