"""Reading an evolution run's database, which is safe while the run is live."""

import hashlib
from collections.abc import Sequence
from typing import Any

from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.cluster.store.brains import BrainHolder
from ludogen.cluster.store.codec import pack, unpack_checked
from ludogen.cluster.store.database import at_one_moment
from ludogen.cluster.store.reports import GenerationReport, IndividualReport, RunStatus, Strength
from ludogen.games import Array, InputError

_REPORT = """
SELECT number, games, best, median, stability, champion, seconds, digest,
    champion IS NOT (SELECT champion FROM generations WHERE number = this.number - 1)
FROM generations AS this
"""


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
        return {id for (id,) in self._query("SELECT id FROM genomes")}

    def genome(self, id: int) -> Array:
        if player := self.individual(id).player:
            raise InputError(f"Individual {id} is the benchmark {player}, which has no genome.")
        if not (rows := self._query("SELECT genome FROM genomes WHERE id = ?", id)):
            raise InputError(
                f"The genome of individual {id} is no longer kept. A run keeps only the genomes of "
                "its last generation and its hall of fame: see `ludogen status --population`."
            )
        return self._unpack(rows[0][0])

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
    values: list[Any] = [*row[:-1], bool(row[-1])]
    return GenerationReport(*values)


def checksum_of(generation: Generation, games: int, digest: str) -> bytes:
    """A hash of all that the next generation, and its digest, are made from."""
    ranking = [(*vars(s.individual).values(), s.points, s.kept) for s in generation.ranking]
    parts = [generation.champion, ranking, sorted(generation.genomes.items()), generation.memory]
    return hashlib.sha256(pack([games, digest, *parts])).digest()
