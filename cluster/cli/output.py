"""Results go to standard output, as text or one JSON object; all else goes to standard error."""

import contextlib
import dataclasses
import functools
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any

import click

from ludogen.cluster.store.wording import (
    command_line as command_line,
    describe_elo as describe_elo,
    describe_score as describe_score,
    percent as percent,
)
from ludogen.games.core.errors import LudogenError

Decorator = Callable[[Any], Any]
Step = tuple[str, list[str]]
"""What the user may want next, and the words of the command for it."""

_TEXT_OUT = "ludogen.text_out"


@dataclasses.dataclass(frozen=True)
class Result:
    """What a command prints, and its exit status."""

    data: Any
    """A dict or a dataclass, which is printed with `--json`."""

    text: str
    status: int = 0


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="\b\nExample:\n  ludogen evolve",
)
@click.version_option(package_name="ludogen")
def ludogen() -> None:
    """Evolve game-playing agents on Ray."""


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a repeated option that takes one file, since click would keep only the last."""
        *_, given = self.make_parser(ctx).parse_args([*args])
        for option, times in Counter(given).items():
            if times > 1 and option.metavar == "FILE" and not option.multiple:
                raise click.UsageError(f"{option.opts[0]} takes one file. Give it once.", ctx)
        return super().parse_args(ctx, args)


def command(example: str, name: str | None = None, group: click.Group = ludogen) -> Decorator:
    """Make a command, with `--json` and an example, from a function that returns a `Result`."""

    def decorate(function: Callable[..., Result]) -> click.Command:
        @functools.wraps(function)
        def run(as_json: bool, **arguments: Any) -> int:
            click.get_current_context().meta[_TEXT_OUT] = None if as_json else sys.stdout
            # Neither Ray nor a user's game may write among the results.
            with contextlib.redirect_stdout(sys.stderr):
                result = function(**arguments)
            if as_json:
                _print(json.dumps(result.data, default=_as_data))
            else:
                _print(printable(result.text.rstrip("\n")))
            return result.status

        made = group.command(name, cls=_Command, epilog=example_text(example))(run)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
        return made

    return decorate


def _as_data(value: Any) -> dict[str, Any]:
    return value.as_data() if hasattr(value, "as_data") else dataclasses.asdict(value)


def show_now(text: str) -> None:
    """Print a part of a long result as soon as it is known, unless JSON was asked for."""
    if out := click.get_current_context().meta[_TEXT_OUT]:
        _print(printable(text), out)


def _print(text: str, out: IO[str] | None = None) -> None:
    try:
        click.echo(text, out)
    except BrokenPipeError:
        raise  # click then ends quietly, as `| head` expects.
    except OSError as error:
        raise LudogenError(f"Cannot write the output: {error.strerror}.") from None


def warn_beside_json(warnings: Iterable[str]) -> None:
    """With `--json`, print warnings as notes too. A result as text already starts with them."""
    if click.get_current_context().meta[_TEXT_OUT] is None:
        for warning in warnings:
            tell(f"Warning: {warning}")


def dialogue_out() -> IO[str]:
    """Return the stream for talking with a person: standard output, unless JSON goes there."""
    return click.get_current_context().meta[_TEXT_OUT] or sys.stderr


def flags(**values: str | Sequence[str | None] | None) -> list[str]:
    """Return the words that give each of these options its values, if it has any."""
    words = []
    for name, value in values.items():
        for item in dict.fromkeys([value] if isinstance(value, str) else value or ()):
            words += [f"--{name}", item] if item else []
    return words


def steps_text(steps: Iterable[Step], where: Sequence[str]) -> str:
    """Lay out the next steps, with the flags in `where` added to each command."""
    return columns(((what, command_line(*words, *where)) for what, words in steps), left=(0, 1))


def example_text(example: str) -> str:
    """Format the end of a command's help, from one example a line."""
    return "\b\nExample:\n" + "\n".join(f"  ludogen {line}" for line in example.splitlines())


def printable(text: str) -> str:
    """Replace control characters, so that text from a user's file cannot steer the terminal."""
    if text.replace("\n", "").isprintable():
        return text
    return "".join(mark if mark.isprintable() or mark in "\n\t" else "?" for mark in text)


def tell(message: str) -> None:
    """Print a note to standard error."""
    # A note that cannot be written is no reason to end a run.
    with contextlib.suppress(OSError):
        # Use `sys.stderr` itself, which a progress bar replaces to keep lines above it.
        print(printable(message), file=sys.stderr, flush=True)


def columns(rows: Iterable[Sequence[object]], left: Sequence[int] = (0,)) -> str:
    """Lay out rows in aligned columns. Those numbered in `left` are flush left."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.ljust if index in left else str.rjust for index in range(len(widths))]
    lines = (zip(pads, row, widths, strict=True) for row in cells)
    return "\n".join("  ".join(pad(c, width) for pad, c, width in line).rstrip() for line in lines)
