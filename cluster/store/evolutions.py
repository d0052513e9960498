"""The database of an evolution run. Each generation is one transaction.

Every generation's scores, ranking and pedigrees are kept for good. Genomes are kept only for the
last generation, which is the checkpoint, and for the champions of a few milestones.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, replace
from typing import Any

from ludogen.agents.brain import journal
from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.curve import Rating
from ludogen.agents.evolution.population import (
    DesignRecord,
    Effort,
    Generation,
    Individual,
    Standing,
)
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.store.brains import BrainHolder
from ludogen.cluster.store.codec import pack, pack_checked
from ludogen.cluster.store.database import (
    LARGEST_PAGE,
    USUAL_PAGE,
    Writer,
    at_one_moment,
    create_database,
    put_metadata,
)
from ludogen.cluster.store.folder import RunFolder, write_log
from ludogen.cluster.store.reports import GenerationReport, IndividualReport, RunStatus, Strength
from ludogen.games import Array, InputError

MOST_MILESTONES = 32
# How many milestones each doubling of the generations has, from the one under way backward.
# Each number divides the one before, so that a milestone which is dropped never comes back.
_MILESTONES_PER_DOUBLING = (4, 4, 4, 4, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1)
_MOST_STAND_INS = 16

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
CREATE TABLE champions (id INTEGER PRIMARY KEY, genome BLOB NOT NULL);
CREATE TABLE examples (generation INTEGER PRIMARY KEY, part BLOB NOT NULL);
CREATE TABLE efforts (generation INTEGER PRIMARY KEY, effort BLOB);
CREATE TABLE ratings (
    generation INTEGER PRIMARY KEY, value REAL NOT NULL, error REAL NOT NULL,
    since INTEGER NOT NULL, gain REAL NOT NULL, gain_error REAL NOT NULL, trend TEXT NOT NULL
);
CREATE TABLE memory (position INTEGER PRIMARY KEY, item BLOB NOT NULL)
"""
_REPORT = """
SELECT number, this.games, best, median, stability, champion, seconds, digest,
    champion IS NOT (SELECT champion FROM generations WHERE number = this.number - 1),
    score, score_error, strengths.games, opponent, value, error
FROM generations AS this
LEFT JOIN strengths ON strengths.generation = number
LEFT JOIN ratings ON ratings.generation = number
"""


def milestones(last: int) -> list[int]:
    """Return the generations whose champions are kept by a run whose last generation is `last`."""
    kept, exponents = {0, min(1, last), last}, reversed(range(last.bit_length()))
    for exponent, count in zip(exponents, _MILESTONES_PER_DOUBLING, strict=False):
        first = 1 << exponent
        kept.update(range(first, min(2 * first, last), max(1, first // count)))
    return sorted(kept)


def newer_recipe_note(recipe: type[Recipe[Any]], stored_version: int) -> str | None:
    """Return what to tell the user, if this Ludogen has a newer version of a run's recipe."""
    if stored_version >= recipe.version:
        return None
    return (
        f"The {recipe.name} recipe has changed since this run was made, from version "
        f"{stored_version} to {recipe.version}. The run goes on from its networks."
    )


class RunReader(BrainHolder):
    """Reads an evolution run, which is safe while the run is live."""

    kinds = ("evolution",)
    required_metadata = ("settings", "game", "seats", "recipe_version", "files")

    @at_one_moment
    def status(self, is_driven: bool) -> RunStatus:
        latest, settings, state = self.latest_report(), self.meta("settings"), self.state(is_driven)
        champion = self._folder.champion
        return RunStatus(
            folder=str(self._folder.path),
            game=settings["game"],
            seats=self.meta("seats"),
            recipe=settings["recipe"],
            state=state,
            generation=latest.generation,
            generation_limit=settings["generations"],
            minute_limit=settings["minutes"],
            patience=settings["patience"],
            stalled=self.stalled(),
            games=latest.games,
            seconds=latest.seconds,
            digest=latest.digest or None,
            champion=str(champion) if champion.exists() else None,
            strength=self.strength(),
            error=self._error(state),
            game_limit=settings["games"],
            interests=self.meta("interests"),
            conclusions=self._conclusions(state),
        )

    def rating(self) -> Rating | None:
        """Return the latest point of the run's own curve, if its recipe keeps one."""
        rows = self._query("SELECT * FROM ratings ORDER BY generation DESC LIMIT 1")
        return Rating(*rows[0]) if rows else None

    def designs(self) -> list[DesignRecord]:
        """Return every design that the run has tried, oldest first."""
        return [*map(DesignRecord.stored, self.meta("designs") or ())]

    def winning_design(self) -> DesignRecord | None:
        """Return the design that leads, if the run has tried more than one."""
        designs = self.designs()
        return next((each for each in designs if each.is_winner and len(designs) > 1), None)

    def _conclusions(self, state: str) -> tuple[str, ...]:
        sentences = []
        if (rating := self.rating()) and rating.generation > rating.since:
            sentences.append(rating.in_words(has_payoffs=bool(self.meta("interests"))))
        if winner := self.winning_design():
            is_decided = state != "running" and any(each.ended for each in self.designs())
            verb = "won" if is_decided else "leads"
            sentences.append(f"Of {len(self.designs())} designs, this one {verb}: {winner.words}.")
        return tuple(sentences)

    def games(self) -> int:
        return self.latest_report().games

    def check_is_whole(self) -> None:
        super().check_is_whole()
        self.latest_generation()

    def reports(self, after: int = 0) -> list[GenerationReport]:
        """Return the report of each generation whose number is above `after`."""
        return self._reports("WHERE number > ? ORDER BY number", after)

    def reports_at(self, numbers: Sequence[int]) -> list[GenerationReport]:
        """Return the reports of those of these generations that exist: a few hundred at most."""
        return self._reports(f"WHERE number IN ({_marks(numbers)}) ORDER BY number", *numbers)

    def latest_report(self) -> GenerationReport:
        """Return the last generation's report, or one of zeros if the run has none yet."""
        found = self._reports("ORDER BY number DESC LIMIT 1")
        return found[0] if found else GenerationReport(0, 0, 0, 0, 0, 0, 0, "", False)

    def efforts_at(self, numbers: Sequence[int]) -> dict[int, Effort]:
        """Return where the time of each of these generations went, if its recipe recorded that."""
        query = f"SELECT * FROM efforts WHERE generation IN ({_marks(numbers)})"
        return {number: Effort(**self._unpack(row)) for number, row in self._query(query, *numbers)}

    def strengths_at(self, numbers: Sequence[int]) -> list[Strength]:
        """Return the measurements that were the latest at each of these generations."""
        return [Strength(*row) for row in self._latest_rows("strengths", numbers)]

    def ratings_at(self, numbers: Sequence[int]) -> list[Rating]:
        """Return the points of the Elo curve that were the latest at each of these generations."""
        return [Rating(*row) for row in self._latest_rows("ratings", numbers)]

    def _latest_rows(self, table: str, numbers: Sequence[int]) -> list[Any]:
        query = f"SELECT * FROM {table} WHERE generation <= ? ORDER BY generation DESC LIMIT 1"
        return sorted({row for number in numbers for row in self._query(query, number)})

    @at_one_moment
    def strength(self) -> Strength | None:
        """Return the strength of the present champion, if it has been measured in full."""
        stored = self.meta("strength")
        is_current = stored and stored["generation"] == self.latest_report().generation
        return Strength(**stored) if is_current else None

    @at_one_moment
    def stalled(self) -> int:
        """Return the number of generations since the last new champion."""
        return self.latest_report().generation - (self.meta("progressed") or 0)

    @at_one_moment
    def population(
        self, number: int, start: int = 0, stop: int | None = None
    ) -> list[IndividualReport]:
        """Return the individuals of generation `number`, best first, from `start` up to `stop`."""
        return [
            _individual_report(standing, rank, number)
            for rank, standing in enumerate(self._ranking(number, start, stop), start + 1)
        ]

    def population_size(self, number: int) -> int:
        """Return how many individuals were ranked in generation `number`."""
        return len(self._ranked_rows(number))

    def individual(self, id: int) -> Individual:
        """Return the pedigree of any individual that the run has had."""
        if (found := self._find(id)) is None:
            raise InputError(f"The run has no individual {id}: see `ludogen status --population`.")
        return found

    @at_one_moment
    def lineage(self, id: int, most: int | None = None) -> list[Individual]:
        """Return an individual, its first parent and so on: `most` of them, or all in this run."""
        line = [self.individual(id)]
        while line[-1].born > 0 and line[-1].parents and len(line) != most:
            line.append(self._known_individual(line[-1].parents[0]))
        return line

    def genome_ids(self) -> set[int]:
        """Return the ids of the individuals whose genomes are still kept."""
        return {
            id for (id,) in self._query("SELECT id FROM genomes UNION SELECT id FROM champions")
        }

    @at_one_moment
    def genome(self, id: int) -> Array:
        """Return an individual's genome, or raise `InputError` if it is not kept."""
        if player := self.individual(id).player:
            raise InputError(f"Individual {id} is the benchmark {player}, which has no genome.")
        for table in ("genomes", "champions"):
            if rows := self._query(f"SELECT genome FROM {table} WHERE id = ?", id):
                return self._unpack(rows[0][0], has_checksum=table == "champions")
        past = dict.fromkeys(str(report.champion) for report in self.milestones())
        raise InputError(
            f"The genome of individual {id} is no longer kept. A run keeps only the genomes of "
            "its last generation (see `ludogen status --population`) and of its hall of fame, "
            f"such as {', '.join(past)}."
        )

    def crownings(self) -> dict[int, int]:
        """Return the generation in which each champion was crowned, by its id, oldest first."""
        query = "SELECT champion, MIN(number) FROM generations GROUP BY champion ORDER BY 2"
        return dict(self._query(query))

    @at_one_moment
    def milestones(self) -> list[GenerationReport]:
        """Return the generations whose champions stand for the run's history, oldest first.

        If the champions of some milestones were not kept, any other past champions fill the gaps.
        """
        kept, planned = self.genome_ids(), milestones(self.latest_report().generation)
        reports = self.reports_at(planned)
        if any(report.champion not in kept for report in reports):
            others = [number for id, number in self.crownings().items() if id in kept]
            reports = self.reports_at(sorted({*planned, *others[-_MOST_STAND_INS:]}))
        return [report for report in reports if report.champion in kept]

    @at_one_moment
    def hall_of_fame(self) -> set[int]:
        """Return the ids of the past champions that the run keeps."""
        return {*self._extra_champions(), *(report.champion for report in self.milestones())}

    @at_one_moment
    def latest_generation(self) -> Generation | None:
        """Return the checkpoint, without its `window`, once it has matched its checksum.

        If an older version of the recipe wrote it, its `memory` is left empty, since the recipe
        could not read that. The state of a user's strategy is the user's, and always stays.
        """
        latest = self.latest_report()
        if not latest.digest:
            return None
        rows = self._query("SELECT id, genome FROM genomes")
        genomes = {id: self._unpack(genome, has_checksum=False) for id, genome in rows}
        items = self._query("SELECT item FROM memory ORDER BY position")
        memory = dict(self._unpack(item) for (item,) in items)
        ranking = self._ranking(latest.generation)
        generation = Generation(
            latest.generation, ranking, genomes, latest.champion, 0, latest.stability, memory
        )
        if self.meta("seal") != _seal(generation, latest.games, latest.digest):
            raise self._damaged("its last generation is not as it was written")
        recipe = self._recipe()
        if self.meta("recipe_version") < recipe.version and not recipe.runs_user_file:
            return replace(generation, memory={})
        return generation

    def window(self) -> Iterator[tuple[int, Array]]:
        """Yield the checkpoint's replay buffers part by part, each with its number."""
        for (number,) in self._query("SELECT generation FROM examples"):
            ((part,),) = self._query("SELECT part FROM examples WHERE generation = ?", number)
            yield number, self._unpack(part)

    def _recipe(self) -> type[Recipe[Any]]:
        return recipe_class(self.meta("settings")["recipe"])

    def _extra_champions(self) -> list[int]:
        """The ids of the champions that are kept for good, besides those of the milestones."""
        return self.meta("extra_champions") or []

    def _reports(self, clauses: str, *values: int) -> list[GenerationReport]:
        reports = (GenerationReport(*row) for row in self._query(f"{_REPORT} {clauses}", *values))
        no_elo: dict[str, Any] = {"elo": None, "elo_error": None} if self.meta("interests") else {}
        return [replace(each, new_champion=bool(each.new_champion), **no_elo) for each in reports]

    def _ranking(
        self, number: int, start: int = 0, stop: int | None = None
    ) -> tuple[Standing, ...]:
        rows = self._ranked_rows(number)[start:stop]
        return tuple(Standing(self._known_individual(id), *rest) for id, *rest in rows)

    def _ranked_rows(self, number: int) -> list[Any]:
        last = self.latest_report().generation
        query = "SELECT ranking FROM rankings WHERE generation = ?"
        rows = self._query(query, number) if 0 <= number <= last else []
        if not rows and 0 < number <= last:
            raise self._damaged(f"generation {number} is missing")
        if not rows:
            raise InputError(f"The run has completed {last} generations, so it has no {number}.")
        return self._unpack(rows[0][0])

    def _known_individual(self, id: int) -> Individual:
        if (found := self._find(id)) is None:
            raise self._damaged(f"individual {id} is missing")
        return found

    def _find(self, id: int) -> Individual | None:
        rows = self._query("SELECT * FROM individuals WHERE id = ?", id) if abs(id) < 2**63 else []
        if not rows:
            return None
        _, born, origin, parents, founder, mutated, player, genes = rows[0]
        parents = tuple(self._unpack(parents, has_checksum=False))
        genes = tuple(map(tuple, self._unpack(genes, has_checksum=False)))
        return Individual(id, born, origin, parents, founder, mutated, player, genes)


class RunWriter(RunReader, Writer):
    """Writes an evolution run. Opening one moves the run to the present version of its recipe."""

    def add_generation(
        self, generation: Generation, seconds: float, learned: journal.BrainRound | None = None
    ) -> None:
        """Store a generation that took `seconds`, with what the brain `learned` from its games."""
        before = self.latest_report()
        totals = (before.games + generation.games, before.seconds + seconds)
        brain_digest = learned.summary.digest if learned else ""
        digest = generation.digest_after(before.digest + brain_digest)
        with self._transaction() as connection:
            _put_generation(connection, generation, *totals, digest, self._extra_champions())
            if generation.effort:
                row = (generation.number, pack_checked(asdict(generation.effort)))
                connection.execute("INSERT INTO efforts VALUES (?, ?)", row)
            if generation.rating:
                rating = astuple(generation.rating)
                connection.execute(f"INSERT INTO ratings VALUES ({_marks(rating)})", rating)
            if generation.designs:
                put_metadata(connection, {"designs": [*map(vars, generation.designs)]})
            if learned:
                journal.add_round(connection, learned)
            if generation.champion != before.champion:
                put_metadata(connection, {"progressed": generation.number})

    def add_strength(self, strength: Strength) -> None:
        """Store a point of the curve of held-out strength.

        A generation keeps its point against an earlier opponent, which ends that opponent's curve.
        """
        with self._transaction() as connection:
            *row, _opponent_payoff = astuple(strength)
            stale = "DELETE FROM strengths WHERE generation = ? AND opponent = ?"
            connection.execute(stale, row[:2])
            connection.execute("INSERT OR IGNORE INTO strengths VALUES (?, ?, ?, ?, ?)", row)

    def set_strength(self, strength: Strength) -> None:
        """Store a full measurement of the present champion."""
        self.add_strength(strength)
        self.set_metadata(strength=asdict(strength))

    def _upgrade(self) -> None:
        super()._upgrade()
        recipe = self._recipe()
        if not (note := newer_recipe_note(recipe, self.meta("recipe_version"))):
            return
        latest, generation = self.latest_report(), self.latest_generation()
        with self._transaction() as connection:
            put_metadata(connection, {"recipe_version": recipe.version})
            if generation:
                _put_memory(connection, generation, latest.games, latest.digest)
        if generation:
            write_log(self._folder, note)


def create_run(
    folder: RunFolder,
    metadata: Mapping[str, Any],
    inherited: Generation | None = None,
    brain: Brain | None = None,
) -> None:
    """Make an evolution's database. `inherited` is generation 0 of a run forked from another."""

    def fill(connection: sqlite3.Connection) -> None:
        if inherited:
            _put_generation(connection, inherited, 0, 0, _seal(inherited, 0, "").hex())
        if brain:
            journal.start_journal(connection, brain)

    # A replay buffer takes megabytes a generation, and each page costs system calls.
    page_bytes = LARGEST_PAGE if "window" in metadata.get("settings", ()) else USUAL_PAGE
    create_database(folder, _SCHEMA, {"kind": "evolution", **metadata}, fill, page_bytes)


def _put_generation(
    connection: sqlite3.Connection,
    generation: Generation,
    games: int,
    seconds: float,
    digest: str,
    extra_champions: Sequence[int] = (),
) -> None:
    scores = (generation.best_score, generation.median_score, generation.stability)
    summary = (generation.number, games, *scores, generation.champion, seconds, digest)
    connection.execute("INSERT INTO generations VALUES (?, ?, ?, ?, ?, ?, ?, ?)", summary)
    _put_ranking(connection, generation)
    _put_memory(connection, generation, games, digest)
    genomes, window = generation.genomes, generation.window
    _keep_only(connection, "genomes", "id", genomes, lambda id: pack(genomes[id]))
    _keep_only(
        connection, "examples", "generation", window, lambda n: pack_checked(window[n].get())
    )
    if generation.number in milestones(generation.number + 1):
        numbers = milestones(generation.number)
        query = f"SELECT champion FROM generations WHERE number IN ({_marks(numbers)})"
        wanted = {*extra_champions, *(id for (id,) in connection.execute(query, numbers))}
        at_hand = {id for (id,) in connection.execute("SELECT id FROM champions")} | genomes.keys()
        # Past champions are no part of the checkpoint, so each has a checksum of its own.
        _keep_only(
            connection, "champions", "id", wanted & at_hand, lambda id: pack_checked(genomes[id])
        )


def _put_ranking(connection: sqlite3.Connection, generation: Generation) -> None:
    ranking = [(s.individual.id, s.points, s.most_points, s.kept) for s in generation.ranking]
    row = (generation.number, pack_checked(ranking))
    connection.execute("INSERT INTO rankings VALUES (?, ?)", row)
    newcomers = [
        {**vars(individual), "parents": pack(individual.parents), "genes": pack(individual.genes)}
        for individual in (standing.individual for standing in generation.ranking)
        if generation.number in (0, individual.born)
    ]
    columns = ":id, :born, :origin, :parents, :founder, :mutated_generations, :player, :genes"
    connection.executemany(f"INSERT INTO individuals VALUES ({columns})", newcomers)


def _put_memory(
    connection: sqlite3.Connection, generation: Generation, games: int, digest: str
) -> None:
    """Store the recipe's memory with a row for each key, since SQLite limits a value to 1 GB."""
    connection.execute("DELETE FROM memory")
    rows = enumerate(map(pack_checked, generation.memory.items()))
    connection.executemany("INSERT INTO memory VALUES (?, ?)", rows)
    put_metadata(connection, {"seal": _seal(generation, games, digest)})


def _keep_only(
    connection: sqlite3.Connection,
    table: str,
    key: str,
    wanted: Iterable[int],
    packed: Callable[[int], bytes],
) -> None:
    """Make a table hold just the `wanted` keys. Only the values of new keys are written."""
    stored = {found for (found,) in connection.execute(f"SELECT {key} FROM {table}")}
    gone, new = stored.difference(wanted), sorted(set(wanted) - stored)
    connection.executemany(f"DELETE FROM {table} WHERE {key} = ?", zip(gone))
    rows = zip(new, map(packed, new), strict=True)
    connection.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)


def _seal(generation: Generation, games: int, digest: str) -> bytes:
    """Return the checkpoint's checksum: a hash of all that the next generation is made from."""
    ranking = [(*vars(s.individual).values(), s.points, s.kept) for s in generation.ranking]
    parts = [generation.champion, ranking, sorted(generation.genomes.items()), generation.memory]
    return hashlib.sha256(pack([games, digest, *parts])).digest()


def _individual_report(standing: Standing, rank: int, generation: int) -> IndividualReport:
    individual = standing.individual
    return IndividualReport(
        rank=rank,
        id=individual.id,
        score=standing.score,
        kept=standing.kept,
        age=generation - individual.born,
        origin=individual.origin,
        parents=individual.parents,
        founder=individual.founder,
        mutated_generations=individual.mutated_generations,
        player=individual.player,
    )


def _marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
