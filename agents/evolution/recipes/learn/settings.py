"""The settings of the learn recipe."""

from typing import Literal, Self

from pydantic import Field, field_validator

from ludogen.agents.evolution.recipe import ScoreGuide, Settings, champion_depth, is_tactical, paced
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import LANES, check_hidden
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.player import Depth
from ludogen.games import Game, InputError
from ludogen.games.core.options import Options


class Network(Options):
    """The sparse networks."""

    hidden: int = Field(128, description=f"Hidden units: a multiple of {LANES}.")
    depth: Depth | None = Field(None, description="Moves that the champion looks ahead.")

    @field_validator("hidden")
    @classmethod
    def _fits_the_lanes(cls, hidden: int) -> int:
        check_hidden(hidden)
        return hidden

    def architecture(self, game: Game) -> SparseArchitecture:
        return SparseArchitecture(game)


class Population(Options):
    """Learners start from the cross of the last generation's best, and each trains on its own."""

    size: int = Field(8, ge=1, le=10_000, description="Learners in a generation. Each is one job.")
    keep: float = Field(0.75, gt=0, le=1, description="The share that is crossed, by averaging.")
    momentum: float = Field(
        0.7, ge=0, lt=1, description="How far children start beyond the cross, in its last step."
    )
    smoothing: float = Field(
        0.8, ge=0, lt=1, description="The share of the last challenger that is kept in the next."
    )
    mutation: float = Field(
        0.15, ge=0, le=1, description="The most that a learning gene changes from parent to child."
    )

    @property
    def survivors(self) -> int:
        return max(1, round(self.size * self.keep))


class Learning(Options):
    """A learner's self-play. Genes scale the rate, trace and exploration, by 1.5 at most."""

    moves: int = Field(
        200_000, ge=1, le=10**9, description="Moves that a learner makes in a generation."
    )
    batch: int | None = Field(None, ge=1, le=8192, description="Games between two updates.")
    depth: Depth = Field(1, description="Moves that learners look ahead, in their tests too.")
    rate: float = Field(0.01, gt=0, le=0.1, description="The learning rate at the start.")
    halving: float = Field(
        20, gt=0, description="The rate is a half after this many generations, a third after twice."
    )
    trace: float = Field(0.5, ge=0, le=1, description="The lambda of TD(lambda).")
    exploration: float = Field(0.05, ge=0, le=1, description="The share of moves that are random.")
    discount: float | None = Field(
        None, gt=0, le=1, description="What a move's delay leaves of a result."
    )


class Selection(Options):
    """Learners are scored on the same deals, and the champion is challenged by their cross."""

    by: Literal["score", "chance"] = Field("score", description="How the kept ones are chosen.")
    opponents: tuple[str, ...] | None = Field(
        None, max_length=100, description="Fixed players that every learner meets."
    )
    hall_of_fame: int = Field(
        2, ge=0, le=100, description="Past champions that every learner meets."
    )
    moves: int = Field(10_000, ge=1, le=10**8, description="Moves with each opponent in a round.")
    rounds: int = Field(2, ge=1, le=100, description="The most rounds, for close calls.")
    title_moves: int = Field(
        60_000, ge=1, le=10**8, description="Moves in a round of the title test."
    )
    title_rounds: int = Field(4, ge=1, le=100, description="The most rounds of the title test.")
    title_lead: float = Field(
        1.3, ge=0, le=10, description="The standard errors by which a challenger must lead."
    )


class LearnSettings(Settings):
    network: Network = Network()
    population: Population = Population()
    learning: Learning = Learning()
    selection: Selection = Selection()

    def resolved(self, game: Game) -> Self:
        network = self.network.filled(depth=champion_depth(game))
        batch, discount = (500, 0.995) if is_tactical(game) else (1000, 1.0)
        learning = paced(self.learning, game, moves=1000)
        learning = learning.filled(batch=max(1, batch // game.slowness), discount=discount)
        selection = paced(self.selection, game, moves=1, title_moves=1)
        selection = selection.filled(opponents=(game.sparring,))
        population = paced(self.population, game, size=4)
        for depth in (network.depth, learning.depth):
            check_depth(SparseArchitecture(game), depth or 1)
        if not (selection.opponents or selection.hall_of_fame):
            raise InputError("Nobody is left to play: set selection.opponents or hall_of_fame.")
        resolved = super().resolved(game).measuring_at(network.depth)
        return resolved.but(
            network=network, population=population, learning=learning, selection=selection
        )

    def player_specs(self) -> list[str]:
        return [*(self.selection.opponents or ()), *super().player_specs()]

    def score_guide(self) -> ScoreGuide:
        fixed = self.selection.opponents or ()
        everyone = ScoreGuide.of(fixed, "past champions" if self.selection.hall_of_fame else None)
        note = (
            "Rank does not decide the title: the challenger, a cross of the kept learners, takes "
            "it only by beating the champion in a match of their own. Learners that fell behind "
            "early were discarded on fewer games, so one may stand above a kept one by luck."
        )
        scored, measured = self.learning.depth, self.network.depth
        depths = f"They are played at depth {scored}, and the held-out games at depth {measured}."
        caveat = "" if scored == measured else depths
        return ScoreGuide(everyone.ranked_against, fixed, note, "crossed", caveat)

    def lightened(self) -> Self:
        return self.but(
            network=self.network.but(hidden=LANES, depth=min(self.network.depth or 1, 2)),
            population=self.population.but(size=1),
            learning=self.learning.but(moves=1, batch=1, depth=min(self.learning.depth, 2)),
            selection=self.selection.but(moves=1, rounds=1, title_moves=1, title_rounds=1),
        )
