"""What a recipe is, and the settings that every recipe has."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field

from ludogen.agents.brain.content import DEFAULT_BOARDS, Brain, MaxBoards
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.player import Margin, Weight
from ludogen.agents.brain.sharded import Advisor, ShardedBrain
from ludogen.agents.evolution.contest import Contest
from ludogen.agents.evolution.population import Generation
from ludogen.agents.match import default_opening_plies
from ludogen.agents.networks.encoding import Encoding
from ludogen.agents.own_code import OwnFile
from ludogen.agents.players.net import check_brain_weight
from ludogen.agents.players.registry import Entrant
from ludogen.agents.workers import Workers
from ludogen.games.interface import Game
from ludogen.games.options import Options
from ludogen.games.rng import key_for

MOST_GAMES = 10**7


class Strength(Options):
    """Measuring the champion, on games that selection never saw. It changes no result."""

    opponent: str | None = Field(None, description="The champion's opponent.")
    games: int = Field(10_000, ge=0, le=MOST_GAMES, description="10,000 give about ±1 point.")
    share: float = Field(
        0.03, ge=0, le=1, description="Of the run's time, for measuring before its end."
    )


class BrainSettings(Options):
    """A memory of how the run's games ended, which its networks consult in every contest."""

    enabled: bool = Field(False, description="Whether to keep one. The same as --brain.")
    margin: Margin = Field(
        100, description="It picks among the moves this near the best, where a win is 10,000."
    )
    weight: Weight = Field(0, description="What one of its points adds to a position's value.")
    max_boards: MaxBoards = Field(
        DEFAULT_BOARDS, description="It forgets beyond this many, of 12 bytes each."
    )


class Settings(Options):
    """A recipe's subclass adds its own tables. `None` stands for a default that needs the game."""

    game: str = Field("ewn", description="The game's spec.")
    recipe: str = Field(description="How the players evolve.")
    seed: int = Field(0, ge=0, lt=1 << 63, description="The same seed gives the same run.")
    generations: int | None = Field(None, ge=1, lt=1 << 63, description="Stop after this many.")
    minutes: float | None = Field(None, gt=0, description="Start no generation after this long.")
    patience: int | None = Field(
        None, ge=1, lt=1 << 63, description="Also stop after this many generations of no progress."
    )
    opening_plies: int | None = Field(
        None, ge=0, le=1000, description="Random moves that start each deal."
    )
    strength: Strength = Strength()
    brain: BrainSettings = BrainSettings()

    def resolved(self, game: Game) -> Self:
        """With every default filled in. Raises `InputError` for what `game` rules out."""
        if self.brain.enabled:
            check_suits_brain(game)
        strength = self.strength.but(opponent=self.strength.opponent or game.benchmark)
        resolved = self.filled(opening_plies=default_opening_plies(game))
        return resolved.but(game=game.spec, strength=strength)

    def player_specs(self) -> list[str]:
        """Every fixed player that the resolved settings name."""
        return [self.strength.opponent or ""]

    def rehearsal(self) -> Self:
        """Settings for a tiny generation that needs the same kernels."""
        return self


S = TypeVar("S", bound=Settings)


class Recipe(ABC, Generic[S]):
    """Makes each generation from the one before. It keeps nothing else between calls."""

    name: ClassVar[str]
    version: ClassVar[int]
    """Raised whenever the same settings would give another run."""

    settings_class: ClassVar[Any]
    default_generations: ClassVar[int]
    advisor: Advisor | None = None

    def __init__(
        self, settings: S, game: Game, entrants: Mapping[str, Entrant], file: OwnFile | None = None
    ) -> None:
        """`file` holds the strategy, for the recipe that runs a user's own."""
        self.settings, self.game, self.entrants, self.file = settings, game, entrants, file

    @property
    @abstractmethod
    def encoding(self) -> Encoding: ...

    @property
    @abstractmethod
    def depth(self) -> int:
        """How far its networks look ahead."""

    @abstractmethod
    def advance(self, previous: Generation | None, workers: Workers) -> Generation: ...

    def contest(self, number: int) -> Contest:
        """A contest, yet without opponents, whose luck belongs to one generation."""
        key = key_for(self.settings.seed, "contest", number)
        opening_plies = self.settings.opening_plies or 0
        return Contest(self.encoding, self.depth, opening_plies, (), key, self.advisor)

    def new_brain(self) -> Brain | None:
        if not (brain := self.settings.brain).enabled:
            return None
        check_brain_weight(self.encoding, brain.weight)
        return Brain.new(self.game, brain.max_boards)

    def advised_by(self, brain: ShardedBrain | None) -> Self:
        """A copy whose contests consult the brain as it is now."""
        twin, use = copy.copy(self), self.settings.brain
        twin.advisor = Advisor(brain.snapshot(), use.margin, use.weight) if brain else None
        return twin

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        twin = copy.copy(self)
        twin.entrants = {spec: change(entrant) for spec, entrant in self.entrants.items()}
        return twin

    def rehearsal(self) -> Self:
        entrants = {spec: entrant.rehearsal() for spec, entrant in self.entrants.items()}
        return type(self)(self.settings.rehearsal(), self.game, entrants, self.file)
