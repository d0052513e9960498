"""The database of a study. Its runs have folders inside its own, and report their figures here."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.store.database import (
    Reader,
    Writer,
    at_one_moment,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.evolutions import RunReader, newer_recipe_note
from ludogen.cluster.store.folder import RunFolder, write_log
from ludogen.cluster.store.reports import GenerationReport
from ludogen.cluster.store.study_results import (
    Budget,
    Measurement,
    StudyArm,
    StudyResult,
    StudyRun,
    curve_of,
)
from ludogen.games.core.errors import InputError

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
    """Names one run of a study."""

    arm: int
    """The number of its combination of settings, from 0."""

    seed: int

    def folder_in(self, study: Path) -> RunFolder:
        """Return the run's folder, inside that of its study."""
        return RunFolder(study / f"arm-{self.arm + 1}-seed-{self.seed}")


class StudyReader(Reader):
    """Reads a study.

    In its metadata, `arms` describes each arm for people, and `recipes` holds the metadata with
    which each arm's runs are made.
    """

    kinds = ("study",)
    required_metadata = ("arms", "recipes", "seeds", "budget")

    def games(self) -> int:
        return int(self._query("SELECT TOTAL(games) FROM runs")[0][0])

    def finished(self) -> set[RunKey]:
        """Return the runs that have reached their end."""
        return {RunKey(*row) for row in self._query("SELECT arm, seed FROM runs WHERE is_finished")}

    def failures(self) -> dict[RunKey, str]:
        """Return the runs that have failed since the study was last started, with the reasons."""
        return {RunKey(arm, seed): error for arm, seed, error in self.meta("failures") or ()}

    def settled(self) -> set[RunKey]:
        """Return the runs that have finished or failed."""
        return self.finished() | self.failures().keys()

    def check_can_continue(self, key: RunKey, budget: Budget) -> None:
        """Refuse a run that has passed a measuring point of `budget` without being measured.

        That happens when it is resumed by hand. Its next measurement would be averaged with those
        of runs that had spent less.
        """
        folder = key.folder_in(self._folder.path)
        if not folder.database.exists():
            return
        noted = self._query("SELECT generation FROM runs WHERE arm = ? AND seed = ?", *key)
        with RunReader(folder) as run:
            # The run's latest generation can still be measured, so only earlier ones are lost.
            seen, latest = noted[0][0] if noted else 0, run.latest_report().generation
            reports = run.reports_at([seen, latest - 1]) if seen < latest else []
        parts = [budget.parts_spent(report) for report in reports]
        if parts and (not seen or parts[0] < parts[-1] or parts[-1] == budget.points):
            raise InputError(
                f"{folder.path} has gone on outside the study, from generation {seen} to {latest}, "
                "so it cannot be compared with the other runs at equal budgets. Move that folder "
                "out of the study's, and resume the study, which then plays that run again."
            )

    def inner_runs(self) -> list[RunFolder]:
        folders = (key.folder_in(self._folder.path) for key in sorted(self._begun()))
        return [run for run in folders if run.database.is_file() and not run.path.is_symlink()]

    @at_one_moment
    def status(self, is_driven: bool) -> StudyResult:
        budget, state, runs = Budget(**self.meta("budget")), self.state(is_driven), self._runs()
        openings = [recipe["settings"]["opening_plies"] for recipe in self.meta("recipes")]
        arms = tuple(
            _arm({**about, "opening_plies": openings[at]}, runs[at], budget)
            for at, about in enumerate(self.meta("arms"))
        )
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
            error=self._error(state),
        )

    def _begun(self) -> set[RunKey]:
        rows = self._query("SELECT arm, seed FROM runs")
        return {RunKey(int(arm), int(seed)) for arm, seed in rows}

    def _runs(self) -> Mapping[int, list[StudyRun]]:
        measured, runs, failures = defaultdict(list), defaultdict(list), self.failures()
        for arm, seed, *row in self._query("SELECT * FROM measurements ORDER BY generation"):
            measured[arm, seed].append(Measurement(*row))
        rows = self._query("SELECT * FROM runs ORDER BY seed")
        for arm, seed, is_finished, generation, games, seconds, digest in rows:
            if is_finished and not measured[arm, seed]:
                raise self._damaged("a run's measurements are missing")
            folder = str(RunKey(arm, seed).folder_in(self._folder.path).path)
            spent = generation, games, seconds
            own = tuple(measured[arm, seed]), failures.get(RunKey(arm, seed))
            runs[arm].append(StudyRun(seed, folder, bool(is_finished), *spent, digest, *own))
        return runs


class StudyWriter(StudyReader, Writer):
    """Writes a study. Its coordinators take turns, so each opens this only for a moment."""

    def note(
        self, key: RunKey, now: GenerationReport, measured: Measurement | None, is_finished: bool
    ) -> None:
        """Store how far one run has come, with any new measurement of its champion."""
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

    def note_failure(self, key: RunKey, error: str) -> None:
        """Store why a run has failed, so that the others go on without it."""
        self.set_metadata(failures=[*(self.meta("failures") or ()), (*key, error)])

    def reopen(self, seeds: int, budget: Budget) -> None:
        """Prepare to go on, with totals of `seeds` and a `budget` that may have grown."""
        is_extended, recipes = vars(budget) != self.meta("budget"), self.meta("recipes")
        for key in self._begun() - (set() if is_extended else self.finished()):
            self.check_can_continue(key, budget)
        notes = []
        for stored in recipes:
            recipe = recipe_class(stored["settings"]["recipe"])
            notes.append(newer_recipe_note(recipe, stored["recipe_version"]))
            stored["recipe_version"] = recipe.version
        with self._transaction() as connection:
            if is_extended:
                connection.execute("UPDATE runs SET is_finished = 0")
            totals = {"seeds": seeds, "budget": vars(budget), "failures": []}
            put_metadata(connection, {**totals, "recipes": recipes, "state": "running"})
        for note in filter(None, dict.fromkeys(notes)):
            write_log(self._folder, note)


def create_study(metadata: Mapping[str, Any], folder: RunFolder) -> None:
    """Make the database of a study."""
    create_database(folder, _SCHEMA, {"kind": "study", **metadata})


def _arm(about: Mapping[str, Any], runs: list[StudyRun], budget: Budget) -> StudyArm:
    curve = curve_of([run for run in runs if not run.error], budget)
    failure = next((run.error for run in runs if run.error), None)
    strength, error = (curve[-1].strength, curve[-1].strength_error) if curve else (None, None)
    return StudyArm(
        **about,
        strength=strength,
        strength_error=error,
        curve=curve,
        runs=tuple(runs),
        error=failure,
    )
