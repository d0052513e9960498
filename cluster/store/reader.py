"""Reading an evolution run's database, which is safe while the run is live."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ludogen.agents.evolution.population import Effort, Generation, Individual, Standing
from ludogen.cluster.store.brains import BrainHolder
from ludogen.cluster.store.codec import pack, unpack, unpack_checked
from ludogen.cluster.store.database import at_one_moment
from ludogen.cluster.store.milestones import milestones
from ludogen.cluster.store.reports import GenerationReport, IndividualReport, RunStatus, Strength
from ludogen.games import Array, InputError

_REPORT = """
SELECT number, this.games, best, median, stability, champion, seconds, digest,
    champion IS NOT (SELECT champion FROM generations WHERE number = this.number - 1),
    score, score_error, strengths.games, opponent
FROM generations AS this LEFT JOIN strengths ON generation = number
"""
_MOST_STAND_INS = 16


class RunReader(BrainHolder):
    kinds = ("evolution",)
    required_metadata = ("settings", "game", "seats", "recipe_version", "files")

    def reports(self, after: int = 0) -> list[GenerationReport]:
        rows = self._query(f"{_REPORT} WHERE number > ? ORDER BY number", after)
        return [_report(row) for row in rows]

    def reports_at(self, numbers: Sequence[int]) -> list[GenerationReport]:
        """Of those of a few hundred generations that exist."""
        marks = ",".join("?" * len(numbers))
        rows = self._query(f"{_REPORT} WHERE number IN ({marks}) ORDER BY number", *numbers)
        return [_report(row) for row in rows]

    def strengths_at(self, numbers: Sequence[int]) -> list[Strength]:
        """The measurements that were the latest at each of these generations."""
        query = "SELECT * FROM strengths WHERE generation <= ? ORDER BY generation DESC LIMIT 1"
        rows = {row for number in numbers for row in self._query(query, number)}
        return [Strength(*row) for row in sorted(rows)]

    def efforts_at(self, numbers: Sequence[int]) -> dict[int, Effort]:
        """Of those of a few hundred generations whose recipe told of its stages."""
        query = f"SELECT * FROM efforts WHERE generation IN ({','.join('?' * len(numbers))})"
        rows = self._query(query, *numbers) if self._has("efforts") else []
        return {number: Effort(**self._unpack(one, unpack_checked)) for number, one in rows}

    def latest_report(self) -> GenerationReport:
        """The last generation's; before the first, the inherited one's, or else one of zeros."""
        rows = self._query(f"{_REPORT} ORDER BY number DESC LIMIT 1")
        return _report(rows[0] if rows else (0, 0, 0, 0, 0, 0, 0, "", False))

    @at_one_moment
    def stalled(self) -> int:
        """The generations since the last progress."""
        return self.latest_report().generation - (self.meta("progressed") or 0)

    @at_one_moment
    def strength(self) -> Strength | None:
        """The strength of the present champion, if it has been measured."""
        stored = self.meta("strength")
        is_current = stored and stored["generation"] == self.latest_report().generation
        return Strength(**stored) if is_current else None

    def games(self) -> int:
        return self.latest_report().games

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
            patience=settings.get("patience"),
            stalled=self.stalled(),
            games=latest.games,
            seconds=latest.seconds,
            digest=latest.digest or None,
            champion=str(champion) if champion.exists() else None,
            strength=self.strength(),
            error=self.meta("error") if state == "failed" else None,
        )

    @at_one_moment
    def population(
        self, number: int, start: int = 0, stop: int | None = None
    ) -> list[IndividualReport]:
        """A generation's individuals, best first, or a slice of them."""
        reports = []
        for rank, standing in enumerate(self._ranking(number, start, stop), start + 1):
            one = standing.individual
            pedigree = (one.origin, one.parents, one.founder, one.mutated_generations, one.player)
            age = number - one.born
            reports.append(
                IndividualReport(rank, one.id, standing.score, standing.kept, age, *pedigree)
            )
        return reports

    def population_size(self, number: int) -> int:
        return len(self._ranked_rows(number))

    def genome_ids(self) -> set[int]:
        tables = self._genome_tables()
        return {id for table in tables for (id,) in self._query(f"SELECT id FROM {table}")}

    @at_one_moment
    def genome(self, id: int) -> Array:
        for table, read in self._genome_tables().items() if abs(id) < 2**63 else ():
            if rows := self._query(f"SELECT genome FROM {table} WHERE id = ?", id):
                return self._unpack(rows[0][0], read)
        if player := self.individual(id).player:
            raise InputError(f"Individual {id} is the benchmark {player}, which has no genome.")
        past = ", ".join(map(str, dict.fromkeys(one.champion for one in self.milestones())))
        raise InputError(
            f"The genome of individual {id} is no longer kept. A run keeps only the genomes of "
            "its last generation (see `ludogen status --population`) and of its hall of fame, "
            f"such as {past}."
        )

    @at_one_moment
    def milestones(self) -> list[GenerationReport]:
        """The generations whose champions stand for the run's history, oldest first.

        Release 0.1.0 kept no champions for this, so any that its recipe still has fill the gaps.
        """
        kept, planned = self.genome_ids(), milestones(self.latest_report().generation)
        reports = self.reports_at(planned)
        if any(one.champion not in kept for one in reports):
            others = [at for id, at in self.crownings().items() if id in kept]
            reports = self.reports_at(sorted({*planned, *others[-_MOST_STAND_INS:]}))
        return [one for one in reports if one.champion in kept]

    def crownings(self) -> dict[int, int]:
        """Each champion's first generation as such, by its id, oldest first."""
        query = "SELECT champion, MIN(number) FROM generations GROUP BY champion ORDER BY 2"
        return dict(self._query(query))

    @at_one_moment
    def latest_generation(self) -> Generation | None:
        """The checkpoint. It is checked against its checksum, since a run would build on it."""
        latest = self.latest_report()
        if not latest.digest:
            return None
        rows = self._query("SELECT id, genome FROM genomes")
        generation = Generation(
            latest.generation,
            self._ranking(latest.generation),
            {id: self._unpack(genome) for id, genome in rows},
            latest.champion,
            games=0,
            stability=latest.stability,
            memory=self.meta("memory"),
        )
        if self.meta("seal") != checksum_of(generation, latest.games, latest.digest):
            raise self._damaged("its last generation is not as it was written")
        return generation

    def window(self) -> Iterator[tuple[int, Array]]:
        """The parts of the checkpoint's window, one at a time."""
        held = self._query("SELECT generation FROM examples") if self._has("examples") else []
        for (number,) in held:
            ((part,),) = self._query("SELECT part FROM examples WHERE generation = ?", number)
            yield number, self._unpack(part, unpack_checked)

    def individual(self, id: int) -> Individual:
        if (found := self._find(id)) is None:
            raise InputError(f"The run has no individual {id}: see `ludogen status --population`.")
        return found

    @at_one_moment
    def lineage(self, id: int, most: int | None = None) -> list[Individual]:
        """An individual, its first parent, and so on back to a founder or an inherited one."""
        line = [self.individual(id)]
        while line[-1].born > 0 and line[-1].parents and len(line) != most:
            line.append(self._individual(line[-1].parents[0]))
        return line

    def check_is_whole(self) -> None:
        super().check_is_whole()
        self.latest_generation()

    def _genome_tables(self) -> dict[str, Callable[[bytes], Any]]:
        """With how to read each. A run has `champions` from its first milestone on."""
        past = {"champions": unpack_checked} if self._has("champions") else {}
        return {"genomes": unpack, **past}

    def _has(self, table: str) -> bool:
        return bool(self._query("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def _ranking(
        self, number: int, start: int = 0, stop: int | None = None
    ) -> tuple[Standing, ...]:
        rows = self._ranked_rows(number)[start:stop]
        return tuple(Standing(self._individual(id), *rest) for id, *rest in rows)

    def _ranked_rows(self, number: int) -> list[Any]:
        last = self.latest_report().generation
        query = "SELECT ranking FROM rankings WHERE generation = ?"
        rows = self._query(query, number) if 0 <= number <= last else []
        if not rows and 0 < number <= last:
            raise self._damaged(f"generation {number} is missing")
        if not rows:
            raise InputError(f"The run has completed {last} generations, so it has no {number}.")
        return self._unpack(rows[0][0], unpack_checked)

    def _individual(self, id: int) -> Individual:
        if (found := self._find(id)) is None:
            raise self._damaged(f"individual {id} is missing")
        return found

    def _find(self, id: int) -> Individual | None:
        rows = self._query("SELECT * FROM individuals WHERE id = ?", id) if abs(id) < 2**63 else []
        if not rows:
            return None
        _, born, origin, parents, founder, mutated, player, genes = rows[0]
        parents, genes = tuple(self._unpack(parents)), tuple(map(tuple, self._unpack(genes)))
        return Individual(id, born, origin, parents, founder, mutated, player, genes)


def _report(row: tuple[Any, ...]) -> GenerationReport:
    values: list[Any] = [*row[:8], bool(row[8]), *row[9:]]
    return GenerationReport(*values)


def checksum_of(generation: Generation, games: int, digest: str) -> bytes:
    """A hash of all that the next generation, and its digest, are made from."""
    ranking = [(*vars(s.individual).values(), s.points, s.kept) for s in generation.ranking]
    parts = [generation.champion, ranking, sorted(generation.genomes.items()), generation.memory]
    return hashlib.sha256(pack([games, digest, *parts])).digest()
