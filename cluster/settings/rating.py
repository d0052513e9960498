"""The tournament that rates a run: which of its champions play, and how many games."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ludogen.agents.players.entrant import Entrant
from ludogen.agents.players.registry import game_for
from ludogen.agents.players.spec import read_where_it_is
from ludogen.agents.tournaments.tournament import Tournament, check_has_elo
from ludogen.cluster.settings.hall_of_fame import Hall, PastChampion, past_champions
from ludogen.cluster.settings.tournament import TableOptions, one_player
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import GenerationReport
from ludogen.games import Game, InputError
from ludogen.games.core.errors import naming

GAMES_A_CHAMPION = 2000
_MOST_TABLES = 600


@dataclass(frozen=True)
class RatingField:
    """The players of a rating: a run's champions, oldest first, and then any anchor."""

    game: Game
    entrants: tuple[Entrant, ...]
    champions: tuple[int, ...]
    """The ids of the champions."""

    milestones: tuple[GenerationReport, ...]

    @classmethod
    def of(cls, hall: Hall, named_game: str | None, anchor: str | None) -> Self:
        """Return the field for a run's hall of fame. `anchor` is the spec of a further player."""
        milestones, members = read_where_it_is(_history, hall.path)
        game = game_for([hall.champion_spec], named_game)
        check_has_elo(game, "`ludogen rate`")
        members = _thinned(members, game.seats)
        # Too few champions for a table are rated against the game's benchmark.
        vacancies = max(game.seats - len(members), anchor is not None)
        with naming("In --anchor"):
            anchors = [one_player(game.benchmark if anchor is None else anchor, game)] * vacancies
        ids = tuple(member.id for member in members)
        rated = tuple(report for report in milestones if report.champion in ids)
        return cls(game, (*hall.entrants_for(members, game), *anchors), ids, rated)

    @property
    def anchor(self) -> int | None:
        """The anchor's place among the entrants, if there is an anchor."""
        return len(self.champions) if len(self.entrants) > len(self.champions) else None

    @property
    def players(self) -> dict[int, int]:
        """For each milestone's generation, its champion's place among the entrants."""
        return {at.generation: self.champions.index(at.champion) for at in self.milestones}

    def tournament(self, terms: TableOptions, games: int | None) -> Tournament:
        """Return the tournament. Without `games`, each champion plays `GAMES_A_CHAMPION` in all."""
        tables_each = math.comb(len(self.entrants) - 1, self.game.seats - 1)
        usual = terms.but(games=-(-GAMES_A_CHAMPION // tables_each))
        return (usual if games is None else terms).tournament(self.game, self.entrants)


def _history(path: Path) -> tuple[list[GenerationReport], list[PastChampion]]:
    with RunReader(RunFolder(path)) as run, run.snapshot():
        if not (milestones := run.milestones()):
            raise InputError(f"The run in {path} has not completed a generation yet.")
        return milestones, past_champions(run, {report.champion for report in milestones})


def _thinned(members: list[PastChampion], seats: int) -> list[PastChampion]:
    """Return an evenly spread choice of champions, since tables of three or four multiply fast."""
    most = max(n for n in range(1, len(members) + 1) if math.comb(n, seats) <= _MOST_TABLES)
    return [members[round(at)] for at in np.linspace(0, len(members) - 1, most).tolist()]
