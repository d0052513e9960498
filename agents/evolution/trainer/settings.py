"""The settings of the trainer, and the defaults of its two budgets."""

from typing import Any, Literal, Self

from pydantic import Field

from ludogen.agents.arena.stakes import stakes_of
from ludogen.agents.evolution.recipe import (
    ScoreGuide,
    Settings,
    champion_depth,
    check_no_opponents,
    default_opponents,
    is_tactical,
)
from ludogen.agents.evolution.trainer.scale import Scale
from ludogen.agents.learning.replay_buffer import FACTS
from ludogen.agents.luck import check_can_remove_luck, has_rolls
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, best_facts
from ludogen.agents.networks.sparse.genome import BLOCK, LANES, SECOND_UNITS, check_layers
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.options import NETWORK_TUNING, Depth, Futility, Reduction
from ludogen.games import Game, InputError
from ludogen.games.core.errors import naming
from ludogen.games.core.options import Options

MEGABYTE = 10**6
# SQLite takes no value of a gigabyte, and a round's examples are one value.
_MOST_ROUND_BYTES = 900 * MEGABYTE


class Network(Options):
    """The sparse networks that learn."""

    hidden: int = Field(
        BLOCK,
        description=f"Units in the first hidden layer: a multiple of {BLOCK}, or of {LANES} if "
        "there is no second layer.",
    )
    second: int | None = Field(
        None, description=f"Units in the second hidden layer: {SECOND_UNITS}, or 0 for none."
    )
    most_hidden: int | None = Field(
        None, description="Mutation may widen the first layer up to this many units."
    )
    facts: str | None = Field(
        None, description="The name of the game's set of facts that the networks read."
    )
    depth: Depth | None = Field(
        None, description="Moves that the champion looks ahead, if it is given no nodes or time."
    )

    def architecture(self, game: Game) -> SparseArchitecture:
        """Return the architecture of networks with these settings."""
        return SparseArchitecture(game, self.facts or best_facts(game), self.second or 0)


class Play(Options):
    """The games of self-play. The amounts are for two cores, and `cores` scales them."""

    positions: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Positions in a full-sized generation. The first 235 rounds are smaller.",
    )
    nodes: int | None = Field(
        None,
        ge=1,
        le=10**6,
        description="Nodes searched for each move. 1 values each move, and looks no further.",
    )
    futility: Futility = Field(
        NETWORK_TUNING.futility,
        description="Futility margin for each ply, where a win is 10,000. 0 turns it off.",
    )
    reduction: Reduction = Field(
        NETWORK_TUNING.reduction,
        description="Late-move reduction of the search, in hundredths of a ply. 0 turns it off.",
    )
    exploration: float | None = Field(
        None, ge=0, le=1, description="The share of moves that are random."
    )
    extra_plies: int | None = Field(
        None, ge=0, le=1000, description="Up to this many more random moves follow the opening."
    )
    trace: float | None = Field(
        None, ge=0, le=1, description="The lambda of TD(lambda): how far ahead a target looks."
    )
    discount: float | None = Field(
        None, gt=0, le=1, description="The discount factor for each move."
    )
    remove_luck: bool | None = Field(
        None,
        description="Whether to take the luck of the dice out of targets and test games.",
    )


class Window(Options):
    """The replay buffer: the positions that learners train on, from the newer half of the run."""

    megabytes: int | None = Field(
        None, ge=1, le=10**9, description="Its largest size, on disk and in each node's memory."
    )


class Learning(Options):
    """Gradient descent by minibatch Adam."""

    rounds: int | None = Field(
        None, ge=1, le=1000, description="Rounds of playing and training in a generation."
    )
    reuse: float | None = Field(
        None, gt=0, le=100, description="Examples that a learner trains on for each new position."
    )
    batch: int | None = Field(
        None, ge=1, le=65_536, description="Examples in one step, on two cores."
    )
    rate: float = Field(0.005, gt=0, le=0.1, description="The learning rate at the start.")
    halving: float | None = Field(
        None,
        gt=0,
        description="The rate halves in this many generations, and then falls more slowly.",
    )
    decay: float = Field(0.1, ge=0, le=1, description="Weight decay, as a share of the rate.")
    blend: float = Field(
        1.0,
        ge=0,
        le=1,
        description="1 trains on the TD(lambda) return, and 0 on the next searched value.",
    )
    smoothing: int = Field(
        4000,
        ge=1,
        le=10**9,
        description="A network plays with its mean weights over this many steps.",
    )


class Population(Options):
    """The learners, whose genes vary their rate, blend, search margins and width."""

    size: int = Field(
        1, ge=1, le=64, description="The number of learners. Each trains on one core."
    )
    mutation: float = Field(
        0.4, ge=0, le=1, description="The most that a gene changes from parent to child."
    )


class Selection(Options):
    """The test games that end a generation. They decide who is champion, and who breeds."""

    by: Literal["score", "chance"] = Field("score", description="How the best learner is chosen.")
    opponents: tuple[str, ...] | None = Field(
        None, max_length=100, description="Fixed players that learners meet, besides the champion."
    )
    share: float = Field(
        0.06, gt=0, le=10, description="The moves of the test games, as a share of self-play's."
    )
    title_lead: float = Field(
        0, ge=0, le=10, description="The standard errors by which a learner must lead the champion."
    )
    season: int = Field(
        10, ge=1, le=1000, description="The generations from one breeding to the next."
    )


def default_most_hidden(hidden: int) -> int:
    """Return the default limit on the width of networks that start with `hidden` units."""
    return max(hidden, 2 * BLOCK)


class SelfPlaySettings(Settings):
    """The trainer's settings, with the defaults of its long budget."""

    cores: int = Field(
        2, ge=1, le=4096, description="The cores that a generation is sized for. It runs on any."
    )
    network: Network = Network()
    play: Play = Play()
    window: Window = Window()
    learning: Learning = Learning()
    population: Population = Population()
    selection: Selection = Selection()

    def defaults(self, game: Game) -> dict[str, dict[str, Any]]:
        """Return, table by table, the defaults that depend on the game or on the budget."""
        play: dict[str, Any] = {"nodes": 1, "exploration": 0.04, "extra_plies": 0, "trace": 0.8}
        if game.has_long_games:
            # Many unsearched games teach more here than a few searched ones. A result must reach
            # far back, and random moves must not end games early.
            positions, reuse, batch = 600_000, 3.0, 1024
            play |= {"exploration": 0.003, "trace": 0.97, "discount": 0.999}
        elif is_tactical(game):
            positions, reuse, batch = 100_000, 8.0, 512
            play |= {"nodes": 80, "extra_plies": 6, "discount": 0.997}
        else:
            # Hidden cards are luck that no judge can take out, so larger batches must average it.
            positions, reuse = 300_000, 2.0
            batch = max(1024, 8192 * game.has_secrets // game.slowness)
            play["discount"] = 1.0
        if game.has_payoffs:
            # A discount would make a late payoff count for less than it is.
            play["discount"] = 1.0
        play["positions"] = max(1000, positions // game.slowness)
        # Valuing every other roll costs too much where the rules are slow.
        play["remove_luck"] = game.slowness == 1 and has_rolls(game)
        network = {
            "second": 0 if self.network.hidden % BLOCK else SECOND_UNITS,
            "most_hidden": default_most_hidden(self.network.hidden),
            "facts": best_facts(game),
            "depth": champion_depth(game),
        }
        return {
            "network": network,
            "play": play,
            "window": {"megabytes": self.default_megabytes(self.cores)},
            "learning": {"rounds": 1, "reuse": reuse, "batch": batch, "halving": 100.0},
            "selection": {"opponents": ()},
        }

    @staticmethod
    def default_megabytes(cores: int) -> int:
        """Return the default size of the replay buffer, for a run that is sized for these cores."""
        return 2000 if cores >= 16 else 400

    def resolved(self, game: Game) -> Self:
        tables = self.defaults(game).items()
        filled = self.but(**{name: getattr(self, name).filled(**table) for name, table in tables})
        filled._check(game)
        return super(SelfPlaySettings, filled).resolved(game).measuring_at(filled.network.depth)

    @property
    def rounds(self) -> int:
        """The rounds in a generation."""
        return self.learning.rounds or 1

    def scale(self, game: Game) -> Scale:
        """Return the size of a round once it is fully grown."""
        positions = -(-(self.play.positions or 1) // self.rounds)
        base = Scale(positions, self.play.nodes or 1, self.learning.reuse or 1)
        return base.for_cores(self.cores, can_search=not game.has_secrets)

    def most_round_bytes(self, game: Game) -> int:
        """Return the most that the examples of one round can take."""
        views = 1 + stakes_of(game).needs_every_view
        return views * self.scale(game).positions * 2 * (FACTS + 1 + game.max_active)

    def player_specs(self) -> list[str]:
        return [*(self.selection.opponents or ()), *super().player_specs()]

    def score_guide(self) -> ScoreGuide:
        note = (
            "A learner becomes champion by holding its own against the last one. Who breeds "
            "follows from a whole season's games, so one generation's ranks may differ."
        )
        caveat = "These are the learners' scores, in the few games that test them."
        fixed = self.selection.opponents or ()
        return ScoreGuide("its reigning champion", fixed, note, caveat=caveat)

    def lightened(self) -> Self:
        return self.but(
            network=self.network.but(hidden=BLOCK, depth=min(self.network.depth or 1, 2)),
            play=self.play.but(positions=1, nodes=min(self.play.nodes or 1, 2)),
            learning=self.learning.but(rounds=1),
            population=self.population.but(size=1),
            selection=self.selection.but(share=0),
        )

    def _check(self, game: Game) -> None:
        network, widest = self.network, self.network.most_hidden or 0
        for key, hidden in (("hidden", network.hidden), ("most_hidden", widest)):
            with naming(f"In network.{key}"):
                check_layers(hidden, network.second or 0)
        if widest < network.hidden:
            raise InputError("network.most_hidden is below network.hidden. Raise it.")
        check_depth(network.architecture(game), network.depth or 1)
        check_no_opponents(game, "selection.opponents", self.selection.opponents)
        if self.play.remove_luck:
            check_can_remove_luck(game)
        if game.has_secrets and self.play.nodes != 1:
            raise InputError(f"play.nodes must be 1: a search would see what {game.name} hides.")
        if self.most_round_bytes(game) > _MOST_ROUND_BYTES:
            raise InputError(
                f"A round's {self.scale(game).positions:,} positions could take more than the "
                f"{_MOST_ROUND_BYTES // MEGABYTE} MB that are allowed. Lower play.positions."
            )


class LearnSettings(SelfPlaySettings):
    """The trainer's settings, with the defaults of its short budget."""

    def defaults(self, game: Game) -> dict[str, dict[str, Any]]:
        tables = super().defaults(game)
        play, learning = tables["play"], tables["learning"]
        # A generation has several rounds, so that even the first champion has learned something.
        learning |= {"rounds": 8, "halving": 12.0, "batch": min(learning["batch"], 4096)}
        if game.has_long_games:
            # Each round carries a result back only some moves, so long games need more rounds.
            learning |= {"rounds": 16, "halving": 8.0}
            play["positions"] = 2_100_000
        elif is_tactical(game):
            play["positions"] *= 6
        else:
            # Taking out the luck makes each position about twice as dear.
            play["positions"] = 750_000 if play["remove_luck"] else 1_500_000
        if game.slowness > 1:
            # With slow rules there is no time to search, and training costs little beside playing.
            play |= {"nodes": 1, "positions": max(12_000, 3_600_000 // game.slowness)}
            learning |= {"reuse": 8.0, "batch": 256}
        tables["selection"]["opponents"] = default_opponents(game) or ()
        return tables

    @staticmethod
    def default_megabytes(cores: int) -> int:
        """Return a small size, since a young network gains nothing from older examples."""
        return min(25 * cores, 2000)
