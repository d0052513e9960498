"""What a recipe is, and the settings that every recipe has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

from pydantic import Field

from ludogen.agents.arena.player import Adapter
from ludogen.agents.arena.schedule import default_opening_plies
from ludogen.agents.arena.stakes import is_shared
from ludogen.agents.brain.content import DEFAULT_BOARDS, MaxBoards
from ludogen.agents.brain.experience import check_suits_brain
from ludogen.agents.brain.player import Margin, Weight
from ludogen.agents.evolution.population import Generation, Individual
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.luck import check_can_remove_luck
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.search.options import Tuning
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
    """Return whether a game has no luck. A move or two of search then makes a large difference."""
    return not (game.has_chance or game.has_secrets)


def check_generation_games(games: int) -> None:
    """Raise `InputError` if a generation of so many games would be past the limit."""
    if games > _MOST_GAMES_PER_GENERATION:
        raise InputError(
            f"A generation may have {_MOST_GAMES_PER_GENERATION:,} games at most. "
            "Lower population.size or evaluation.games."
        )


def champion_depth(game: Game) -> int:
    """Return how many moves a champion looks ahead by default: up to 3, in a game without luck."""
    return 1 + sum(game.slowness < limit for limit in _TOO_SLOW) if is_tactical(game) else 1


def default_opponents(game: Game) -> tuple[str, ...] | None:
    """Return the fixed players that candidates meet by default, or `None` if they play alone."""
    return None if is_shared(game) else (game.sparring,)


def check_no_opponents(game: Game, key: str, value: object) -> None:
    """Raise `InputError` if the setting `key` names opponents in a game that has none."""
    if value and is_shared(game):
        raise InputError(
            f"All seats of {game.spec} share one payoff, so each candidate takes them all and "
            f"meets no opponent. Leave out {key}."
        )


def paced(table: Table, game: Game, **least: int) -> Table:
    """Return a table whose named defaults are divided by the game's slowness, down to `least`."""
    keys = least.keys() - table.model_fields_set
    return table.but(**{key: max(least[key], getattr(table, key) // game.slowness) for key in keys})


class Strength(Options):
    """How the champion is measured, on games that selection never saw. This changes no result."""

    opponent: str | None = Field(None, description="The champion's opponent.")
    games: int = Field(
        10_000, ge=0, le=MOST_GAMES, description="Games to play. 10,000 give about ±1 point."
    )
    share: float = Field(
        0.03, ge=0, le=1, description="The share of the run's time spent measuring on the way."
    )
    every: int | None = Field(
        None,
        ge=1,
        lt=1 << 63,
        description="Measure in full every this many generations, in place of `share`.",
    )


class BrainSettings(Options):
    """A memory of how the run's games ended, which its networks consult when they are scored."""

    enabled: bool = Field(False, description="Whether the run keeps a brain, as --brain asks.")
    margin: Margin = Field(
        100, description="The brain picks among moves this near the best. A win is 10,000."
    )
    weight: Weight = Field(
        0, description="What one of the brain's points adds to a position's value."
    )
    max_boards: MaxBoards = Field(
        DEFAULT_BOARDS, description="The most boards that the brain holds, at 12 bytes each."
    )


@dataclass(frozen=True)
class ScoreGuide:
    """What a generation's scores were taken against, in words for those who read them."""

    ranked_against: str = "the opponents that its recipe chooses"
    fixed: Sequence[str] = ()
    """The opponents behind the best and the median score, unless any change during the run."""

    note: str = ""
    """Why the ranking may not tell who is kept, or who is champion."""

    caveat: str = ""
    """What else would mislead a reader of the best and the median score."""

    @classmethod
    def of(cls, fixed: Sequence[str], changing: str | None = None) -> Self:
        """Return the guide for scores against `fixed` players, and against any `changing` ones."""
        return cls(" and ".join(filter(None, [*fixed, changing])), () if changing else fixed)


class Settings(Options):
    """The settings of every recipe, to which each adds `network` and tables of its own.

    `None` stands for a default that depends on the game, and `resolved` fills it in.
    """

    game: str = Field(DEFAULT_GAME, description="The game's spec.")
    recipe: str = Field(description="How the players evolve.")
    seed: int = Field(0, ge=0, lt=1 << 63, description="The same seed gives the same run.")
    generations: int | None = Field(
        None, ge=1, lt=1 << 63, description="Stop after this many generations."
    )
    minutes: float | None = Field(
        None, gt=0, description="Start no generation after this many minutes."
    )
    games: int | None = Field(
        None, ge=1, lt=1 << 63, description="Start no generation after this many games."
    )
    patience: int | None = Field(
        None,
        ge=1,
        lt=1 << 63,
        description="Also stop after this many generations without a new champion.",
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
        """Return a copy with every default filled in, or raise `InputError` if it cannot work."""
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
        """Return a copy that by default measures a champion that searches on fewer games."""
        if depth == 1 or "games" in self.strength.model_fields_set:
            return self
        return self.but(strength=self.strength.but(games=_SEARCHED_GAMES))

    def player_specs(self) -> list[str]:
        """Return the spec of every fixed player that the resolved settings name."""
        return [self.strength.opponent or "", *([] if self.judge is None else [self.judge])]

    def score_guide(self) -> ScoreGuide:
        """Return what the scores of a run with these settings mean."""
        return ScoreGuide()

    def lightened(self) -> Self:
        """Return settings for a tiny generation that needs the same kernels, to compile them."""
        return self


S = TypeVar("S", bound=Settings)


@dataclass
class Recipe(ABC, Generic[S]):
    """A way to evolve players. It makes each generation from the one before.

    It keeps nothing between calls: all that the next generation needs is in the last one, which the
    store holds. `entrants` are the fixed players that the settings name, by spec, and `file` is a
    user's strategy, if the recipe runs one.
    """

    name: ClassVar[str]
    version: ClassVar[int]
    """Raised whenever the same settings would give another run."""
    settings_class: ClassVar[Any]
    default_generations: ClassVar[int]
    predicts_results: ClassVar[bool] = False
    """Whether its networks learn to put out a game's result. Otherwise they only order moves."""
    runs_user_file: ClassVar[bool] = False
    """Whether `--recipe` names a `file` for it. Such a recipe is not listed."""
    genome_keys: ClassVar[Sequence[str]] = ("kind", "inputs", "output", "hidden")
    """The settings under `network` that say what genes mean, which `--from` cannot change."""
    builds_on: ClassVar[Sequence[str]] = ()
    """The other recipes whose runs `--from` may name: see `settings_for_fork` and `inherit`."""

    settings: S
    game: Game
    entrants: Mapping[str, Entrant]
    file: UserFile | None = None
    adapter: Adapter | None = None
    """Makes its networks consult the run's brain, wherever they are scored."""

    @cached_property
    def architecture(self) -> Architecture:
        """The kind of its networks, fitted to the game."""
        return self.settings.network.architecture(self.game)

    @property
    def depth(self) -> int:
        """How many moves its champion looks ahead."""
        return self.settings.network.depth

    @property
    def nodes(self) -> int | None:
        """The nodes that its champion searches for each move, if it does so in place of `depth`."""
        return None

    @abstractmethod
    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        """Play and return the generation after `previous`, or the first if that is `None`.

        All games go through `workers`, and the result must not depend on how they cut the work.
        After an upgrade `previous.memory` may be empty, and the recipe then goes on from its
        networks.
        """

    def inherit(self, last: Generation) -> Generation:
        """Return another run's last generation as this run's generation 0, for `--from`."""
        return last.as_first()

    @classmethod
    def settings_for_fork(cls, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings that it takes from the stored ones of a run that it starts from."""
        return dict(stored)

    def tuning_of(self, individual: Individual) -> Tuning | None:
        """Return the margins with which an individual searches, if it has its own."""
        return None

    @property
    @abstractmethod
    def population_bytes(self) -> int:
        """About how many bytes a generation's `genomes` and `memory` take."""

    @property
    def window_bytes(self) -> int:
        """The most bytes that its replay buffer takes."""
        return 0

    @property
    def window_part_bytes(self) -> int:
        """The most bytes that one generation adds to its replay buffer."""
        return 0

    def idle_advice(self, cores: int) -> str | None:
        """Return a note on how to use so many cores, if its generations are too small for them."""
        return None

    def completed(self) -> "Recipe[S]":
        """Return a copy with any defaults that come from its `file`."""
        return self

    def scoring(self, number: int) -> Scoring:
        """Return a scoring with no opponents yet, whose deals belong to generation `number`."""
        key = key_for(self.settings.seed, "contest", number)
        opening_plies = self.settings.opening_plies or 0
        judge = None if self.settings.judge is None else self.entrants[self.settings.judge]
        return Scoring(self.architecture, self.depth, opening_plies, (), key, self.adapter, judge)

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        """Return a copy in which `change` has been applied to every fixed player."""
        return replace(self, entrants={spec: change(one) for spec, one in self.entrants.items()})

    def lightened(self) -> Self:
        """Return a copy whose generations are tiny but need the same kernels, to compile them."""
        return replace(self.with_entrants(Entrant.lightened), settings=self.settings.lightened())
