"""The database of a study. Its runs have folders inside its own, and report their figures here."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from ludogen.cluster.store.database import (
    Reader,
    Writer,
    at_one_moment,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import GenerationReport
from ludogen.cluster.store.study_results import (
    Budget,
    Measurement,
    StudyArm,
    StudyResult,
    StudyRun,
    curve_of,
)

_SCHEMA = """
CREATE TABLE runs (
    arm INTEGER, seed INTEGER, is_finished INTEGER NOT NULL, generation INTEGER NOT NULL,
    games INTEGER NOT NULL, seconds REAL NOT NULL, digest TEXT NOT NULL, PRIMARY KEY (arm, seed)
);
CREATE TABLE measurements (
    arm INTEGER, seed INTEGER, generation INTEGER, games INTEGER NOT NULL, seconds REAL NOT NULL,
    strength REAL NOT NULL, strength_error REAL NOT NULL, PRIMARY KEY (arm, seed, generation)
)
"""


class RunKey(NamedTuple):
    arm: int
    """From 0."""

    seed: int

    def folder_in(self, study: Path) -> RunFolder:
        return RunFolder(study / f"arm-{self.arm + 1}-seed-{self.seed}")


class StudyReader(Reader):
    """`arms` describes each in a few words, and `recipes` has what each one's runs store."""

    kinds = ("study",)
    required_metadata = ("arms", "recipes", "seeds", "budget")

    def games(self) -> int:
        return int(self._query("SELECT TOTAL(games) FROM runs")[0][0])

    def finished(self) -> set[RunKey]:
        return {RunKey(*row) for row in self._query("SELECT arm, seed FROM runs WHERE is_finished")}

    def inner_runs(self) -> list[RunFolder]:
        keys = (
            RunKey(int(arm), int(seed)) for arm, seed in self._query("SELECT arm, seed FROM runs")
        )
        folders = (key.folder_in(self._folder.path) for key in keys)
        return [one for one in folders if one.database.is_file() and not one.path.is_symlink()]

    @at_one_moment
    def status(self, is_driven: bool) -> StudyResult:
        budget, state, runs = Budget(**self.meta("budget")), self.state(is_driven), self._runs()
        arms = tuple(_arm(about, runs[at], budget) for at, about in enumerate(self.meta("arms")))
        everyone = [run for arm in arms for run in arm.runs]
        return StudyResult(
            folder=str(self._folder.path),
            game=", ".join(dict.fromkeys(arm.game for arm in arms)),
            state=state,
            budget=budget,
            seeds=self.meta("seeds"),
            finished_runs=sum(run.is_finished for run in everyone),
            run_count=len(arms) * self.meta("seeds"),
            games=sum(run.games for run in everyone),
            seconds=sum(run.seconds for run in everyone),
            digest=hashlib.sha256(" ".join(run.digest for run in everyone).encode()).hexdigest(),
            arms=arms,
            error=self.meta("error") if state == "failed" else None,
        )

    def _runs(self) -> Mapping[int, list[StudyRun]]:
        measured, runs = defaultdict(list), defaultdict(list)
        for arm, seed, *row in self._query("SELECT * FROM measurements ORDER BY generation"):
            measured[arm, seed].append(Measurement(*row))
        rows = self._query("SELECT * FROM runs ORDER BY seed")
        for arm, seed, is_finished, generation, games, seconds, digest in rows:
            if is_finished and not measured[arm, seed]:
                raise self._damaged("a run's measurements are missing")
            folder = str(RunKey(arm, seed).folder_in(self._folder.path).path)
            spent = generation, games, seconds
            own = tuple(measured[arm, seed])
            runs[arm].append(StudyRun(seed, folder, bool(is_finished), *spent, digest, own))
        return runs


class StudyWriter(StudyReader, Writer):
    """Several coordinators take turns with it, so each holds it only for a moment."""

    def note(
        self, key: RunKey, now: GenerationReport, measured: Measurement | None, is_finished: bool
    ) -> None:
        row = (*key, is_finished, now.generation, now.games, now.seconds, now.digest)
        with self._transaction() as connection:
            connection.execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            # A run whose folder was lost begins again.
            ahead = "DELETE FROM measurements WHERE arm = ? AND seed = ? AND generation > ?"
            connection.execute(ahead, (*key, now.generation))
            if measured:
                adding = "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?, ?, ?, ?, ?)"
                connection.execute(adding, (*key, *astuple(measured)))
            put_metadata(connection, {"state": "running"})

    def reopen(self, seeds: int, budget: Budget) -> None:
        is_extended = vars(budget) != self.meta("budget")
        with self._transaction() as connection:
            if is_extended:
                connection.execute("UPDATE runs SET is_finished = 0")
            put_metadata(connection, {"seeds": seeds, "budget": vars(budget), "state": "running"})


def create_study(metadata: Mapping[str, Any], folder: RunFolder) -> None:
    create_database(folder, _SCHEMA, {"kind": "study", **metadata})


def _arm(about: Mapping[str, Any], runs: list[StudyRun], budget: Budget) -> StudyArm:
    curve = curve_of(runs, budget)
    strength, error = (curve[-1].strength, curve[-1].strength_error) if curve else (None, None)
    return StudyArm(**about, strength=strength, strength_error=error, curve=curve, runs=tuple(runs))
