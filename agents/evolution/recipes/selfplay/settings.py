"""The settings of the selfplay recipe."""

from typing import Literal, Self

from pydantic import Field, field_validator

from ludogen.agents.evolution.recipe import ScoreGuide, Settings, champion_depth, is_tactical
from ludogen.agents.evolution.recipes.selfplay.scale import Scale
from ludogen.agents.learning.examples import FACTS
from ludogen.agents.networks.deep.architecture import DeepArchitecture, Facts
from ludogen.agents.networks.deep.genome import BLOCK, check_hidden
from ludogen.agents.search.deepening.player import NETWORK_TUNING, Futility, Reduction
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.player import Depth
from ludogen.games import Game, InputError
from ludogen.games.core.options import Options

MEGABYTE = 10**6
# SQLite takes no value of a gigabyte.
_MOST_GENERATION_BYTES = 900 * MEGABYTE


class Network(Options):
    """The deep networks."""

    hidden: int = Field(BLOCK, description=f"Units in the first layer: a multiple of {BLOCK}.")
    most_hidden: int | None = Field(None, description="Mutation may widen a network up to this.")
    facts: Facts = Field("deep", description="Its inputs: those for it, or for a sparse network.")
    depth: Depth | None = Field(
        None, description="Moves that the champion looks ahead, if it is given no nodes or time."
    )

    @field_validator("hidden", "most_hidden")
    @classmethod
    def _fits_the_lanes(cls, hidden: int | None) -> int | None:
        check_hidden(BLOCK if hidden is None else hidden)
        return hidden

    def architecture(self, game: Game) -> DeepArchitecture:
        return DeepArchitecture(game, self.facts)


class Play(Options):
    """The games that label positions. Amounts are for two cores, and `cores` scales them."""

    positions: int | None = Field(None, ge=1, le=10**7, description="In a generation.")
    nodes: int | None = Field(
        None, ge=1, le=10**6, description="Searched for a move. 1 looks at each move, no further."
    )
    futility: Futility = Field(
        NETWORK_TUNING.futility, description="A margin of the search, and of the champion's."
    )
    reduction: Reduction = Field(
        NETWORK_TUNING.reduction, description="The other. Genes scale both."
    )
    exploration: float = Field(0.04, ge=0, le=1, description="The share of moves that are random.")
    extra_plies: int | None = Field(
        None, ge=0, le=1000, description="Up to so many random moves follow the opening's."
    )
    trace: float = Field(0.8, ge=0, le=1, description="The lambda of TD(lambda).")
    discount: float | None = Field(
        None, gt=0, le=1, description="What a move's delay leaves of a result."
    )


class Window(Options):
    """The stored positions that all learners train on: at most the newer half of all there were."""

    megabytes: int | None = Field(
        None, ge=1, le=10**9, description="At most, on disk and in each node's memory."
    )


class Learning(Options):
    """Minibatch Adam. Genes scale the rate and the blend."""

    reuse: float | None = Field(
        None, gt=0, le=100, description="Examples that a learner takes for each new position."
    )
    batch: int | None = Field(
        None, ge=1, le=65_536, description="Examples in a step, on two cores."
    )
    rate: float = Field(0.005, gt=0, le=0.1, description="The learning rate at the start.")
    halving: float = Field(
        100, gt=0, description="The rate is a half after this many generations, and falls on."
    )
    decay: float = Field(0.1, ge=0, le=1, description="Of the weights, as a share of the rate.")
    blend: float = Field(
        1.0, ge=0, le=1, description="The share of a target that looks past the next search."
    )
    smoothing: int = Field(
        4000, ge=1, le=10**9, description="The steps whose mean weights play, at most."
    )


class Population(Options):
    """Learners differ in their rate, blend, width and search margins."""

    size: int = Field(1, ge=1, le=64, description="Learners. Each trains on one core.")
    mutation: float = Field(
        0.4, ge=0, le=1, description="The most that a gene changes from parent to child."
    )


class Selection(Options):
    """Learners play the champion. The best of the season may take the title, and then breeds."""

    by: Literal["score", "chance"] = Field("score", description="How the best one is chosen.")
    share: float = Field(
        0.06, gt=0, le=10, description="The moves of these games, as a share of self-play's."
    )
    season: int = Field(
        10, ge=1, le=1000, description="The generations from one breeding to the next."
    )


def default_megabytes(cores: int) -> int:
    return 2000 if cores >= 16 else 400


def default_most_hidden(hidden: int) -> int:
    return max(hidden, 2 * BLOCK)


class SelfPlaySettings(Settings):
    cores: int = Field(
        2, ge=1, le=4096, description="The cores that a generation is sized for. It runs on any."
    )
    network: Network = Network()
    play: Play = Play()
    window: Window = Window()
    learning: Learning = Learning()
    population: Population = Population()
    selection: Selection = Selection()

    def resolved(self, game: Game) -> Self:
        if self.brain.enabled:
            raise InputError("The selfplay recipe keeps no brain. Use learn, or leave it out.")
        if self.judge is not None:
            raise InputError("In the selfplay recipe its own champion judges. Leave judge out.")
        window = self.window.filled(megabytes=default_megabytes(self.cores))
        filled = self._filled_for(game).but(window=window)
        filled._check(game)
        return super(SelfPlaySettings, filled).resolved(game).measuring_at(filled.network.depth)

    def scale(self, game: Game) -> Scale:
        play = self.play
        base = Scale(play.positions or 1, play.nodes or 1, self.learning.reuse or 1)
        return base.for_cores(self.cores, can_search=not game.has_secrets)

    def most_generation_bytes(self, game: Game) -> int:
        return self.scale(game).positions * 2 * (FACTS + 1 + game.max_active)

    def score_guide(self) -> ScoreGuide:
        note = (
            "The title, and who breeds, follow from a whole season's games, so one generation's "
            "ranks may differ."
        )
        caveat = "These are the learners' scores. The champion is ranked too, by the same games."
        return ScoreGuide("its reigning champion", note=note, caveat=caveat)

    def lightened(self) -> Self:
        return self.but(
            network=self.network.but(hidden=BLOCK, depth=min(self.network.depth or 1, 2)),
            play=self.play.but(positions=1, nodes=min(self.play.nodes or 1, 2)),
            population=self.population.but(size=1),
            selection=self.selection.but(share=0),
        )

    def _filled_for(self, game: Game) -> Self:
        if is_tactical(game):
            positions, learning = 100_000, {"reuse": 8.0, "batch": 512}
            play = self.play.filled(nodes=80, extra_plies=6, discount=0.997)
        else:
            # Hidden cards are luck that no judge can take out, so more labels must average it.
            batch = max(1024, 8192 * game.has_secrets // game.slowness)
            positions, learning = 300_000, {"reuse": 2.0, "batch": batch}
            play = self.play.filled(nodes=1, extra_plies=0, discount=1.0)
        network = self.network.filled(
            depth=champion_depth(game), most_hidden=default_most_hidden(self.network.hidden)
        )
        play = play.filled(positions=max(1000, positions // game.slowness))
        return self.but(network=network, play=play, learning=self.learning.filled(**learning))

    def _check(self, game: Game) -> None:
        check_depth(self.network.architecture(game), self.network.depth or 1)
        if game.has_secrets and self.play.nodes != 1:
            raise InputError(f"play.nodes must be 1: a search would see what {game.name} hides.")
        if (self.network.most_hidden or 0) < self.network.hidden:
            raise InputError("network.most_hidden is below network.hidden. Raise it.")
        if self.most_generation_bytes(game) > _MOST_GENERATION_BYTES:
            positions = self.scale(game).positions
            raise InputError(
                f"A generation's {positions:,} positions could take more than the "
                f"{_MOST_GENERATION_BYTES // MEGABYTE} MB that are allowed. Lower play.positions."
            )
