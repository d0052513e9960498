"""A run's hall of fame as a tournament's players: `hall:path=DIR`."""

from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import Field

from ludogen.agents.evolution.registry import recipe_class
from ludogen.agents.players.champion_file import MAX_BYTES, Champion
from ludogen.agents.players.entrant import Entrant, resolve_player
from ludogen.agents.players.spec import read_named_file, read_where_it_is
from ludogen.agents.search.player import Depth
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.games import Array, Game, InputError
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.core.options import Options
from ludogen.games.core.spec import format_spec, parse_spec


class Hall(Options):
    path: str = Field(description="A run's folder.")
    depth: Depth | None = None
    name: str | None = Field(None, description="What its players' names start with.")

    @classmethod
    def named_by(cls, spec: str) -> Self | None:
        kind, colon, _ = spec.partition(":")
        is_hall = colon and kind.strip().lower() == "hall"
        return cls.checked(parse_spec(spec)[1], "Player hall") if is_hall else None

    @property
    def champion_spec(self) -> str:
        return format_spec("net", {"path": self.path})

    def entrants(self, game: Game) -> list[Entrant]:
        """Oldest first. They differ from the run's champion only in their genomes."""
        members = read_where_it_is(_members, self.path)
        content = read_named_file(self.path, MAX_BYTES, CHAMPION_NAME)
        champion, entrants = Champion.from_bytes(content, game, self.path), []
        depth = {"depth": self.depth} if self.depth else {}
        # In a run with a brain, all consult it as it is now.
        brain = {"brain": self.path} if champion.brain else {}
        reigning = resolve_player(format_spec("net", {"path": self.path, **brain}), game)
        brains = reigning.large_files()
        for id, born, genome in members:
            label = [self.name or self.path, f"generation {born}"]
            label += [f"depth {self.depth}"] if self.depth and not self.name else []
            path, own = f"{self.path}#{id}", replace(champion, genome=genome, about={})
            spec = format_spec("net", {"path": path, **depth, **brain, "name": " ".join(label)})
            entrants.append(resolve_player(spec, game, {path: own.to_bytes(), **brains}))
        return entrants


def _members(path: Path) -> list[tuple[int, int, Array]]:
    """Each one's id, first generation and genome."""
    with RunReader(RunFolder(path)) as run, run.snapshot():
        generation = run.latest_generation()
        if generation is None:
            raise InputError(f"The run in {path} has not completed a generation yet.")
        recipe = recipe_class(run.meta("settings")["recipe"])
        if not (hall := recipe.hall_of_fame(generation)):
            raise InputError(
                f"The run in {path} has no hall of fame, since the recipe {recipe.name} keeps "
                "none. Name its folder alone for its champion."
            )
        return [(id, run.individual(id).born, generation.genomes[id]) for id in hall]
