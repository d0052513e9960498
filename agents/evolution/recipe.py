"""What a recipe is, and the settings that every recipe has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field

from ludogen.agents.arena.openings import default_opening_plies
from ludogen.agents.arena.player import Adapter
from ludogen.agents.brain.content import DEFAULT_BOARDS, MaxBoards
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.player import Margin, Weight
from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.luck import check_can_remove_luck
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.search.deepening.player import Tuning
from ludogen.agents.workers import Workers
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options
from ludogen.games.interface import Game
from ludogen.games.registry import DEFAULT_GAME
from ludogen.games.rng import key_for

MOST_GAMES = 10**7
# A champion that searches takes a hundred times as long over a game.
_SEARCHED_GAMES = 1000
_MOST_GAMES_PER_GENERATION = 10**9
_SLOW_GAMES = 100
# The slowness at which a champion can no longer afford a second move of search, and a third.
_TOO_SLOW = (150, 50)

Table = TypeVar("Table", bound=Options)


def is_tactical(game: Game) -> bool:
    """Without luck, a move or two of search makes a large difference, and games can drag on."""
    return not (game.has_chance or game.has_secrets)


def check_generation_games(games: int) -> None:
    if games > _MOST_GAMES_PER_GENERATION:
        raise InputError(
            f"A generation may have {_MOST_GAMES_PER_GENERATION:,} games at most. "
            "Lower population.size or evaluation.games."
        )


def champion_depth(game: Game) -> int:
    return 1 + sum(game.slowness < limit for limit in _TOO_SLOW) if is_tactical(game) else 1


def paced(table: Table, game: Game, **least: int) -> Table:
    """Divide the defaults of the amounts named by the game's slowness, down to `least`."""
    keys = least.keys() - table.model_fields_set
    return table.but(**{key: max(least[key], getattr(table, key) // game.slowness) for key in keys})


class Strength(Options):
    """Measuring the champion, on games that selection never saw. It changes no result."""

    opponent: str | None = Field(None, description="The champion's opponent.")
    games: int = Field(10_000, ge=0, le=MOST_GAMES, description="10,000 give about ±1 point.")
    share: float = Field(
        0.03, ge=0, le=1, description="Of the run's time, for measuring before its end."
    )
    every: int | None = Field(
        None,
        ge=1,
        lt=1 << 63,
        description="Instead, measure in full at each multiple of this many generations.",
    )


class BrainSettings(Options):
    """A memory of how the run's games ended, which its networks consult when they are scored."""

    enabled: bool = Field(False, description="Whether to keep one. The same as --brain.")
    margin: Margin = Field(
        100, description="It picks among the moves this near the best, where a win is 10,000."
    )
    weight: Weight = Field(0, description="What one of its points adds to a position's value.")
    max_boards: MaxBoards = Field(
        DEFAULT_BOARDS, description="It forgets beyond this many, of 12 bytes each."
    )


@dataclass(frozen=True)
class ScoreGuide:
    """What a generation's scores were taken against, for those who read them."""

    ranked_against: str = "the opponents that its recipe chooses"
    fixed: Sequence[str] = ()
    """The opponents behind the best and the median score, unless any change during the run."""

    note: str = ""
    """Why the ranking may not tell who is kept, or who is champion."""

    challenger: str | None = None
    """The origin of those that are made to play for the title, and not to breed."""

    caveat: str = ""
    """What else would mislead a reader of the best and the median score."""

    @classmethod
    def of(cls, fixed: Sequence[str], changing: str | None = None) -> Self:
        return cls(" and ".join(filter(None, [*fixed, changing])), () if changing else fixed)


class Settings(Options):
    """Each recipe adds `network` and more. `None` stands for a default that needs the game."""

    game: str = Field(DEFAULT_GAME, description="The game's spec.")
    recipe: str = Field(description="How the players evolve.")
    seed: int = Field(0, ge=0, lt=1 << 63, description="The same seed gives the same run.")
    generations: int | None = Field(None, ge=1, lt=1 << 63, description="Stop after this many.")
    minutes: float | None = Field(None, gt=0, description="Start no generation after this long.")
    games: int | None = Field(
        None, ge=1, lt=1 << 63, description="Start no generation after this many games."
    )
    patience: int | None = Field(
        None, ge=1, lt=1 << 63, description="Also stop after this many generations of no progress."
    )
    opening_plies: int | None = Field(
        None, ge=0, le=1000, description="Random moves that start each deal."
    )
    judge: str | None = Field(
        None, description="A player, such as champion, who takes the luck out of selection's games."
    )
    strength: Strength = Strength()
    brain: BrainSettings = BrainSettings()
    if TYPE_CHECKING:
        network: Any
        """A table with a `depth`, and a method `architecture(game)`."""

    def resolved(self, game: Game) -> Self:
        """With every default filled in. Raises `InputError` for what `game` rules out."""
        if self.brain.enabled:
            check_suits_brain(game)
        if self.judge is not None:
            check_can_remove_luck(game)
        strength = self.strength.but(opponent=self.strength.opponent or game.benchmark)
        if game.slowness > 1 and "games" not in strength.model_fields_set:
            strength = strength.but(games=_SLOW_GAMES)
        resolved = self.filled(opening_plies=default_opening_plies(game))
        return resolved.but(game=game.spec, strength=strength)

    def measuring_at(self, depth: int | None) -> Self:
        """With fewer games by default for the strength of a champion that looks so far ahead."""
        if depth == 1 or "games" in self.strength.model_fields_set:
            return self
        return self.but(strength=self.strength.but(games=_SEARCHED_GAMES))

    def player_specs(self) -> list[str]:
        """Every fixed player that the resolved settings name."""
        return [self.strength.opponent or "", *([] if self.judge is None else [self.judge])]

    def score_guide(self) -> ScoreGuide:
        return ScoreGuide()

    def lightened(self) -> Self:
        """Settings for a tiny generation that needs the same kernels."""
        return self


S = TypeVar("S", bound=Settings)


@dataclass
class Recipe(ABC, Generic[S]):
    """Makes each generation from the one before. It keeps nothing else between calls."""

    name: ClassVar[str]
    version: ClassVar[int]
    """Raised whenever the same settings would give another run."""
    settings_class: ClassVar[Any]
    default_generations: ClassVar[int]
    gates_champions: ClassVar[bool] = False
    """Whether a new champion has beaten the last. Otherwise it merely has the top score."""
    predicts_results: ClassVar[bool] = False
    """Whether its networks learn to put out a game's result. Otherwise they only order moves."""
    runs_user_file: ClassVar[bool] = False
    """Whether `--recipe` names a `file` for it. Such a recipe is not listed."""
    genome_keys: ClassVar[Sequence[str]] = ("kind", "inputs", "output", "hidden")
    """The settings under `network` that say what genes mean, which `--from` cannot change."""
    builds_on: ClassVar[Sequence[str]] = ()
    """The other recipes whose runs `--from` may name: see `settings_after` and `inherit`."""

    settings: S
    game: Game
    entrants: Mapping[str, Entrant]
    file: UserFile | None = None
    adapter: Adapter | None = None
    """For its networks, wherever they are scored."""

    @cached_property
    def architecture(self) -> Architecture:
        return self.settings.network.architecture(self.game)

    @property
    def depth(self) -> int:
        """How far its champion looks ahead."""
        return self.settings.network.depth

    @abstractmethod
    def advance(self, previous: Generation | None, workers: Workers) -> Generation: ...

    @classmethod
    def hall_of_fame(cls, generation: Generation) -> list[int]:
        """The past champions that it keeps for its own use, which `hall:` adds to the run's."""
        return []

    def inherit(self, last: Generation) -> Generation:
        """Another run's last generation, as this one's generation 0."""
        return last.as_first()

    @classmethod
    def settings_after(cls, other: Mapping[str, Any]) -> dict[str, Any]:
        """What it takes over from the stored settings of a run that it builds on."""
        return {key: other[key] for key in ("game", "seed", "opening_plies", "strength")}

    @classmethod
    def settings_for_heir(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """What a run of this recipe passes on to one that starts from it."""
        return dict(stored)

    def tuning_of(self, individual: Individual) -> Tuning | None:
        """The margins with which it searches within a limit, if it has its own."""
        return None

    @property
    @abstractmethod
    def population_bytes(self) -> int:
        """About what a generation's `genomes` and `memory` hold, found without making them."""

    @property
    def window_bytes(self) -> int:
        """The most that a generation's `window` holds."""
        return 0

    @property
    def window_part_bytes(self) -> int:
        """The most that one generation adds to the `window`."""
        return 0

    def idle_advice(self, cores: int) -> str | None:
        """If its generations are too small for so many cores: which setting would use them."""
        return None

    def completed(self) -> "Recipe[S]":
        """With any defaults that come from its `file`."""
        return self

    def scoring(self, number: int) -> Scoring:
        """With no opponents yet. Its luck belongs to one generation."""
        key = key_for(self.settings.seed, "contest", number)
        opening_plies = self.settings.opening_plies or 0
        judge = None if self.settings.judge is None else self.entrants[self.settings.judge]
        return Scoring(self.architecture, self.depth, opening_plies, (), key, self.adapter, judge)

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, entrants={spec: change(one) for spec, one in self.entrants.items()})

    def lightened(self) -> Self:
        return replace(self.with_entrants(Entrant.lightened), settings=self.settings.lightened())
