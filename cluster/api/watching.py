"""Looking at a run, live or ended, and stopping it."""

import time
from pathlib import Path

from ludogen.agents.evolution.population import Individual
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.cluster.store.reports import GenerationReport, IndividualReport, RunStatus


def status(folder: str | Path) -> RunStatus:
    run = RunFolder(Path(folder))
    with RunReader(run) as reader:
        return reader.status(run.is_driven())


def history(folder: str | Path) -> list[GenerationReport]:
    """A report for each generation so far."""
    with RunReader(RunFolder(Path(folder))) as reader:
        return reader.reports()


def population(folder: str | Path, generation: int | None = None) -> list[IndividualReport]:
    """The individuals of a generation, by default the latest, best first."""
    with RunReader(RunFolder(Path(folder))) as reader:
        latest = reader.latest_report()
        if generation is None and not latest.digest:
            return []
        return reader.population(latest.generation if generation is None else generation)


def lineage(folder: str | Path, id: int) -> list[Individual]:
    """An individual, its first parent, and so on back to a founder or to one that was inherited."""
    with RunReader(RunFolder(Path(folder))) as reader:
        return reader.lineage(id)


def stop(folder: str | Path) -> RunStatus:
    """Let a run finish its generation and measure its champion, and wait until it has."""
    run = RunFolder(Path(folder))
    if status(folder).state == "running":
        run.ask_to_stop()
        while run.is_driven():
            time.sleep(0.1)
    return status(folder)
