"""Showing a study or a tuning as it goes on, and what can be done with it afterwards."""

from collections.abc import Callable
from typing import Any

from ludogen.cluster.cli import output
from ludogen.cluster.cli.output import Result, Step, describe, flags, tell


def follow_report(
    start: Callable[..., Any],
    first: str | None,
    arguments: dict[str, Any],
    own_files: list[str],
    label_of: Callable[[int, int], str],
    steps_of: Callable[[Any], list[Step]],
) -> Result:
    """`own_files` are the flags that `resume` needs. `steps_of` is given a finished run."""
    from ludogen.cluster.cli.progress import progress_bar

    where, folder = flags(address=arguments["address"]), None

    def on_start(run: Any) -> None:
        nonlocal folder
        folder = run.folder
        tell(f"{'Resuming' if run.games else 'Starting'} a {run.kind} of {run.game} in {folder}")
        tell(f"Watch it with: {output.command_line('dashboard', run.folder, *where)}")
        show("Starting", None)

    def on_progress(done: int, limit: int) -> None:
        show(label_of(done, limit), done / limit)

    with progress_bar() as show:
        try:
            run = start(
                first, on_start=on_start, on_progress=on_progress, on_note=tell, **arguments
            )
        except KeyboardInterrupt:
            if folder:
                again = output.command_line("resume", folder, *own_files, *where)
                tell(f"Interrupted. The work so far is saved. Continue with: {again}")
            raise
    if run.state == "running":
        steps = [("Watch it:", ["dashboard", run.folder]), *output.steps_while_running(run.folder)]
    elif run.state == "finished":
        steps = [("Draw it:", ["export", run.folder, "--plot", f"{run.kind}.png"]), *steps_of(run)]
    else:
        steps = [("Continue:", ["resume", run.folder, *own_files])]
    return Result(run, f"{describe(run)}\n\n{output.steps_text(steps, where)}")
