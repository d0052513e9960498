"""Writing an evolution run's database: one transaction a generation."""

import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, astuple
from typing import Any

from ludogen.agents.brain import journal
from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.store.codec import pack, pack_checked
from ludogen.cluster.store.database import (
    LARGEST_PAGE,
    USUAL_PAGE,
    Writer,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.milestones import milestones, outlasts_its_generation
from ludogen.cluster.store.reader import RunReader, checksum_of
from ludogen.cluster.store.reports import Strength

_SCHEMA = """
CREATE TABLE generations (
    number INTEGER PRIMARY KEY, games INTEGER NOT NULL, best REAL NOT NULL, median REAL NOT NULL,
    stability REAL NOT NULL, champion INTEGER NOT NULL, seconds REAL NOT NULL, digest TEXT NOT NULL
);
CREATE TABLE rankings (generation INTEGER PRIMARY KEY, ranking BLOB NOT NULL);
CREATE TABLE individuals (
    id INTEGER PRIMARY KEY, born INTEGER NOT NULL, origin TEXT NOT NULL, parents BLOB NOT NULL,
    founder INTEGER NOT NULL, mutated_generations INTEGER NOT NULL, player TEXT,
    genes BLOB NOT NULL
);
CREATE TABLE strengths (
    generation INTEGER PRIMARY KEY, opponent TEXT NOT NULL, games INTEGER NOT NULL,
    score REAL NOT NULL, score_error REAL NOT NULL
);
CREATE TABLE genomes (id INTEGER PRIMARY KEY, genome BLOB NOT NULL);
"""
_CHAMPIONS = "CREATE TABLE IF NOT EXISTS champions (id INTEGER PRIMARY KEY, genome BLOB NOT NULL)"
"""Apart from the schema, since runs of release 0.1.0 gain it when they are resumed."""
_WINDOW = "CREATE TABLE IF NOT EXISTS examples (generation INTEGER PRIMARY KEY, part BLOB NOT NULL)"
_EFFORTS = "CREATE TABLE IF NOT EXISTS efforts (generation INTEGER PRIMARY KEY, effort BLOB)"


def create_run(
    folder: RunFolder,
    metadata: Mapping[str, Any],
    inherited: Generation | None = None,
    brain: Brain | None = None,
) -> None:
    """`inherited` is generation 0 of a run that starts from another."""

    def fill(connection: sqlite3.Connection) -> None:
        if inherited:
            _put_generation(connection, inherited, 0, 0, checksum_of(inherited, 0, "").hex())
        if brain:
            journal.start_journal(connection, brain)

    # A window takes megabytes a generation, and each page costs calls to the system.
    page_bytes = LARGEST_PAGE if "window" in metadata.get("settings", ()) else USUAL_PAGE
    create_database(folder, _SCHEMA, {"kind": "evolution", **metadata}, fill, page_bytes)


class RunWriter(RunReader, Writer):
    def set_strength(self, strength: Strength) -> None:
        """A full measurement of the present champion."""
        self.add_strength(strength)
        self.set_metadata(strength=asdict(strength))

    def add_strength(self, strength: Strength) -> None:
        with self._transaction() as connection:
            row = astuple(strength)
            connection.execute("INSERT OR REPLACE INTO strengths VALUES (?, ?, ?, ?, ?)", row)

    def add_generation(
        self, generation: Generation, seconds: float, learned: journal.Round | None = None
    ) -> None:
        before = self.latest_report()
        totals = (before.games + generation.games, before.seconds + seconds)
        progress = self._progress(generation, before.champion)
        brain_digest = learned.summary.digest if learned else ""
        digest = generation.digest_after(before.digest + brain_digest)
        with self._transaction() as connection:
            _put_generation(connection, generation, *totals, digest)
            if generation.effort:
                connection.execute(_EFFORTS)
                row = (generation.number, pack_checked(asdict(generation.effort)))
                connection.execute("INSERT INTO efforts VALUES (?, ?)", row)
            if learned:
                journal.add_round(connection, learned)
            put_metadata(connection, progress)

    def _progress(self, generation: Generation, last_champion: int) -> dict[str, Any]:
        """What changes if a generation makes progress. A top score alone may be luck."""
        if recipe_class(self.meta("settings")["recipe"]).gates_champions:
            return {"progressed": generation.number} if generation.champion != last_champion else {}
        record = self.meta("record_median")
        if record is None or generation.median_score > record:
            return {"progressed": generation.number, "record_median": generation.median_score}
        return {}


def _put_generation(
    connection: sqlite3.Connection, generation: Generation, games: int, seconds: float, digest: str
) -> None:
    scores = (generation.best_score, generation.median_score, generation.stability)
    summary = (generation.number, games, *scores, generation.champion, seconds, digest)
    connection.execute("INSERT INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?)", summary)
    _put_ranking(connection, generation)
    _keep_genomes(connection, generation)
    if generation.window:
        _keep_window(connection, generation)
    if outlasts_its_generation(generation.number):
        _keep_champions(connection, generation)
    checksum = checksum_of(generation, games, digest)
    put_metadata(connection, {"memory": generation.memory, "seal": checksum})


def _put_ranking(connection: sqlite3.Connection, generation: Generation) -> None:
    ranking = [(s.individual.id, s.points, s.most_points, s.kept) for s in generation.ranking]
    row = (generation.number, pack_checked(ranking))
    connection.execute("INSERT INTO rankings VALUES (?, ?)", row)
    rows = [
        {**vars(one), "parents": pack(one.parents), "genes": pack(one.genes)}
        for one in (standing.individual for standing in generation.ranking)
        if generation.number in (0, one.born)
    ]
    columns = ":id, :born, :origin, :parents, :founder, :mutated_generations, :player, :genes"
    connection.executemany(f"INSERT INTO individuals VALUES ({columns})", rows)


def _keep_genomes(connection: sqlite3.Connection, generation: Generation) -> None:
    """Only the generation's own genomes stay, so they take the same room however long the run."""
    stored = {id for (id,) in connection.execute("SELECT id FROM genomes")}
    gone = [(id,) for id in stored - generation.genomes.keys()]
    connection.executemany("DELETE FROM genomes WHERE id = ?", gone)
    new = [(id, pack(genome)) for id, genome in generation.genomes.items() if id not in stored]
    connection.executemany("INSERT INTO genomes VALUES (?, ?)", new)


def _keep_window(connection: sqlite3.Connection, generation: Generation) -> None:
    connection.execute(_WINDOW)
    window, stored = generation.window, connection.execute("SELECT generation FROM examples")
    held = {number for (number,) in stored}
    gone = [(number,) for number in held - window.keys()]
    connection.executemany("DELETE FROM examples WHERE generation = ?", gone)
    new = [(number, pack_checked(window[number].get())) for number in window.keys() - held]
    connection.executemany("INSERT INTO examples VALUES (?, ?)", new)


def _keep_champions(connection: sqlite3.Connection, generation: Generation) -> None:
    """Those of the milestones. They are no part of the checkpoint, so each has a checksum."""
    connection.execute(_CHAMPIONS)
    numbers = ",".join(map(str, milestones(generation.number)))
    query = f"SELECT champion FROM generations WHERE number IN ({numbers})"
    wanted = {id for (id,) in connection.execute(query)}
    stored = {id for (id,) in connection.execute("SELECT id FROM champions")}
    connection.executemany("DELETE FROM champions WHERE id = ?", [(id,) for id in stored - wanted])
    at_hand = sorted((wanted - stored) & generation.genomes.keys())
    new = [(id, pack_checked(generation.genomes[id])) for id in at_hand]
    connection.executemany("INSERT INTO champions VALUES (?, ?)", new)
