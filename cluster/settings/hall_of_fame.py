"""A run's past champions as a tournament's players: `hall:path=DIR`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ludogen.agents.evolution.population import Individual
from ludogen.agents.players.champion_file import MAX_BYTES, Champion
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.search import Net
from ludogen.agents.players.spec import read_named_file, read_where_it_is
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games import Array, Game, InputError
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.core.spec import format_spec, parse_spec

# Past champions play thousands of games each, so by default they search no more than this.
_MOST_NODES = 500


@dataclass(frozen=True)
class PastChampion:
    """A champion that a run has kept."""

    individual: Individual
    crowned: int
    """The first generation of which it was the champion."""

    genome: Array

    @property
    def id(self) -> int:
        return self.individual.id


@dataclass(frozen=True)
class Hall:
    """The past champions of the run at `path`, and how they are to play."""

    path: str
    play: Mapping[str, str]
    """Options of `net`. Without any, the champions play as the run's does, with fewer nodes."""

    name: str | None = None
    """What its players' names start with."""

    @classmethod
    def named_by(cls, spec: str) -> Self | None:
        """Return the hall that a spec names, or `None` if the spec is of another kind."""
        kind, colon, _ = spec.partition(":")
        if not (colon and kind.strip().lower() == "hall"):
            return None
        options = parse_spec(spec)[1]
        name = options.pop("name", None)
        Net.checked(options, "Player hall")
        return cls(options.pop("path"), options, name)

    @classmethod
    def playing(cls, path: str, options: str) -> Self:
        """Return the hall of a run, with `options` written as in a spec after its colon."""
        play = parse_spec(f"net:{options}")[1]
        if "path" in play:
            raise InputError("--play says how the champions play, so it takes no path.")
        Net.checked({**play, "path": path}, "Bad --play")
        return cls(path, play)

    @property
    def champion_spec(self) -> str:
        """The spec of the run's present champion."""
        return format_spec("net", {"path": self.path})

    def entrants(self, game: Game) -> list[Entrant]:
        """Return a player for each champion that the run keeps, oldest first."""
        return self.entrants_for(read_where_it_is(_members, self.path), game)

    def entrants_for(self, members: Sequence[PastChampion], game: Game) -> list[Entrant]:
        """Return a player for each member: the run's present champion, with that one's genome."""
        content = read_named_file(self.path, MAX_BYTES, CHAMPION_NAME)
        champion, entrants = Champion.from_bytes(content, game, self.path), []
        # In a run with a brain, all consult it as it is now.
        options = {**({"brain": self.path} if champion.brain else {}), **self.play}
        reigning = resolve_player(format_spec("net", {"path": self.path, **options}), game)
        brains = reigning.large_files()
        nodes = champion.nodes and min(champion.nodes, _MOST_NODES)
        for member in members:
            path = f"{self.path}#{member.id}"
            architecture = member.individual.fitted(champion.architecture)
            genome = architecture.adopted(member.genome, champion.evolved_for)
            own = replace(champion, architecture=architecture, genome=genome, about={}, nodes=nodes)
            spec = format_spec("net", {"path": path, **options, "name": self._name_of(member)})
            entrant = resolve_player(spec, game, {path: own.to_bytes(), **brains})
            entrants.append(replace(entrant, notes=reigning.notes))
        return entrants

    def _name_of(self, member: PastChampion) -> str:
        how = [] if self.name else [f"{key} {value}" for key, value in self.play.items()]
        return " ".join([self.name or self.path, f"generation {member.crowned}", *how])


def past_champions(run: RunReader, ids: set[int]) -> list[PastChampion]:
    """Return the champions of a run that have these ids, oldest first."""
    crowned = run.crownings().items()
    return [
        PastChampion(run.individual(id), number, run.genome(id))
        for id, number in crowned
        if id in ids
    ]


def _members(path: Path) -> list[PastChampion]:
    with RunReader(RunFolder(path)) as run, run.snapshot():
        if not (ids := run.hall_of_fame()):
            raise InputError(f"The run in {path} has not completed a generation yet.")
        return past_champions(run, ids)
