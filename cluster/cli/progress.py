"""Showing a run while it goes on, and saying what can be done with it afterwards."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from ludogen.cluster.cli.output import (
    Result,
    Step,
    command_line,
    flags,
    steps_text,
    tell,
    warn_beside_json,
)


class RunDisplay(ABC):
    """How a kind of run is shown. Use it in a `with` block, and pass its `callbacks` to the API.

    `arguments` are the command's own. Every suggested command is built from them, and never from
    the store, which must not be able to suggest code to run.
    """

    what_is_saved: ClassVar[str] = "The work so far is saved."
    """What to say after Ctrl-C."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        from ludogen.cluster.api.progress import ProgressBar  # rich is slow to import.

        self.arguments, self.bar = arguments, ProgressBar()
        self.where = flags(address=arguments["address"])
        self.first: Any = None
        """The run's status as it started."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        self.bar.close()
        if failure is KeyboardInterrupt and self.first and self.is_kept():
            again = command_line("resume", self.first.folder, *self.resume_flags(), *self.where)
            tell(f"Interrupted. {self.what_is_saved} Continue with: {again}")

    @staticmethod
    @abstractmethod
    def describe(run: Any) -> str:
        """Return a status as text."""

    @abstractmethod
    def resume_flags(self) -> list[str]:
        """Return the flags that `resume` will need, such as those that name the user's code."""

    @abstractmethod
    def next_steps(self, run: Any) -> list[Step]:
        """Return what the user may want to do with a run that has ended."""

    def is_kept(self) -> bool:
        """Whether the run's folder outlasts the command."""
        return True

    def callbacks(self) -> dict[str, Any]:
        """Return the keyword arguments by which the API reports to this display."""
        return {"on_start": self.on_start, "on_progress": self.on_progress, "on_note": tell}

    def on_start(self, run: Any) -> None:
        """Say what is starting, and how to watch it."""
        self.first = run
        tell(self.opening_line(run))
        tell(f"Watch it with: {command_line(*self.dashboard_words(run), *self.where)}")
        self.bar.show("Starting")

    def on_progress(self, games: int, limit: int) -> None:
        """Move the bar."""
        self.bar.show(f"{games:,} games", games / limit)

    def opening_line(self, run: Any) -> str:
        """Return the line that announces the run."""
        return (
            f"{'Resuming' if run.games else 'Starting'} a {run.kind} of {run.game} in {run.folder}"
        )

    def dashboard_words(self, run: Any) -> list[str]:
        """Return the words of the command that shows the run in a browser."""
        from ludogen.games.registry import if_file

        return ["dashboard", run.folder, *flags(game=if_file(self.arguments.get("game")))]

    def result(self, run: Any) -> Result:
        """Return the command's result: the run's last status, and the next steps."""
        warn_beside_json(getattr(run, "warnings", ()))
        steps: Sequence[Step] = [
            ("Watch it:", self.dashboard_words(run)),
            ("Check on it:", ["status", run.folder]),
            ("End it:", ["stop", run.folder]),
        ]
        if run.state != "running":
            steps = self.next_steps(run)
        return Result(run, f"{self.describe(run)}\n\n{steps_text(steps, self.where)}")


def code_flags(arguments: Mapping[str, Any], specs: Sequence[str]) -> list[str]:
    """Return the flags that name a command's own game, and the code and engines of its players."""
    from ludogen.agents.players.registry import code_path, engine_command
    from ludogen.games.registry import if_file

    return flags(
        game=if_file(arguments["game"]),
        player=[*arguments.get("player_files", ()), *map(code_path, specs)],
        engine=[*arguments.get("engines", ()), *map(engine_command, specs)],
    )
