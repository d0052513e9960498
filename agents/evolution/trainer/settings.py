"""The settings of the trainer, and the defaults of its two budgets.

A setting that is a gene stays `None` unless the user fixes it. `design.py` has the genes' values.
"""

import math
from typing import Any, ClassVar, Literal, Self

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
from ludogen.agents.learning.self_play import can_abandon
from ludogen.agents.luck import check_can_remove_luck
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, best_facts
from ludogen.agents.networks.sparse.genome import BLOCK, LANES, SECOND_UNITS, check_layers
from ludogen.agents.search.network_player import check_depth
from ludogen.agents.search.options import Depth, Futility, Reduction
from ludogen.games import Game, InputError
from ludogen.games.core.errors import naming
from ludogen.games.core.options import Options

MEGABYTE = 10**6
# SQLite takes no value of a gigabyte, and a round's examples are one value.
_MOST_ROUND_BYTES = 900 * MEGABYTE
_EVOLVES = "Left out, it evolves."
_FOUNDERS, _MOST_LEARNERS, _SEASON_ROUNDS = 8, 64, 16
# A champion's default limit takes a few milliseconds a move. Slower rules get fewer nodes.
_CHAMPION_NODES, _FEWEST_CHAMPION_NODES = 10_000, 100
# The default of `strength.games` for a champion with a limit of nodes, whose games are far slower.
_LIMITED_GAMES = 100


class Network(Options):
    """The sparse networks that learn."""

    hidden: int | None = Field(
        None,
        description=f"Units in the first hidden layer: a multiple of {BLOCK}, or of {LANES} if "
        f"there is no second layer. {_EVOLVES}",
    )
    second: int | None = Field(
        None,
        description=f"Units in the second hidden layer: {SECOND_UNITS}, or 0 for none. Left out, "
        f"it is {SECOND_UNITS}, unless you give a `hidden` that is not a multiple of {BLOCK}.",
    )
    most_hidden: int | None = Field(
        None, description="Evolution may widen the first layer up to this many units."
    )
    facts: str | None = Field(
        None, description="The name of the game's set of facts that the networks read."
    )
    patterns: tuple[str, ...] | None = Field(
        None,
        description="Families of patterns on the grid that are inputs too, such as blocks or "
        f"lines4. {_EVOLVES}",
    )
    depth: Depth | None = Field(
        None, description="Moves that the champion looks ahead, if it has no limit of nodes."
    )
    nodes: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Nodes that the champion searches for a move, unless its spec gives a limit.",
    )

    def architecture(self, game: Game) -> SparseArchitecture:
        """Return the architecture of networks with these settings."""
        facts = self.facts or best_facts(game)
        return SparseArchitecture(game, facts, self.second or 0, self.patterns or ())


class Play(Options):
    """The games of self-play. The amounts are for two cores, and `cores` scales them."""

    work: float | None = Field(
        None,
        gt=0,
        le=3600,
        description="A learner's playing and training in a full-sized generation, in seconds of a "
        "typical core. It is counted, not timed. The first 235 rounds are smaller.",
    )
    positions: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="In place of work: the positions of the first design in a full-sized "
        "generation. Other designs get as many as cost the same.",
    )
    nodes: int | None = Field(
        None,
        ge=1,
        le=10**6,
        description="Nodes searched for each move. 1 values each move, and looks no further. "
        + _EVOLVES,
    )
    futility: Futility | None = Field(
        None,
        description=f"Futility margin for each ply, where a win is 10,000. 0 is none. {_EVOLVES}",
    )
    reduction: Reduction | None = Field(
        None, description=f"Late-move reduction, in hundredths of a ply. 0 is none. {_EVOLVES}"
    )
    exploration: float | None = Field(
        None, ge=0, le=1, description=f"The share of moves that are random. {_EVOLVES}"
    )
    extra_plies: int | None = Field(
        None,
        ge=0,
        le=1000,
        description=f"Up to this many more random moves follow the opening. {_EVOLVES}",
    )
    abandon: bool | None = Field(
        None, description=f"Whether games that seem decided or grow long are cut short. {_EVOLVES}"
    )
    trace: float | None = Field(
        None,
        ge=0,
        le=1,
        description=f"The lambda of TD(lambda): how far ahead a target looks. {_EVOLVES}",
    )
    discount: float | None = Field(
        None, gt=0, le=1, description=f"The discount factor for each move. {_EVOLVES}"
    )
    remove_luck: bool | None = Field(
        None,
        description=f"Whether to take the dice's luck out of targets and test games. {_EVOLVES}",
    )


class Window(Options):
    """The replay buffer: the positions that learners train on, from the run's latest rounds."""

    megabytes: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="The most that all learners' buffers take together, on disk and on each node.",
    )


class Learning(Options):
    """Gradient descent by minibatch Adam."""

    rounds: int | None = Field(
        None, ge=1, le=1000, description="Rounds of playing and training in a generation."
    )
    reuse: float | None = Field(
        None, gt=0, le=100, description=f"Examples trained on for each new position. {_EVOLVES}"
    )
    batch: int | None = Field(
        None, ge=1, le=65_536, description=f"Examples in one step, on two cores. {_EVOLVES}"
    )
    symmetries: Literal["none", "board", "all"] | None = Field(
        None,
        description="The symmetric images of a position that are trained on. Those of the board "
        f"keep the seats, and all includes those that swap them. {_EVOLVES}",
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


class PopulationSettings(Options):
    """The learners, whose genes are the settings that are left to evolve."""

    size: int | None = Field(
        None,
        ge=1,
        le=_MOST_LEARNERS,
        description="The learners at the start. 1 turns evolution off.",
    )
    least: int | None = Field(
        None, ge=1, le=_MOST_LEARNERS, description="The fewest learners that the race narrows to."
    )
    mutation: float = Field(
        0.4, ge=0, le=1, description="The chance that a child has one more gene changed."
    )

    def defaults(self, cores: int) -> dict[str, int]:
        """Return the learners at the start and at the end of the race, for so many cores."""
        # The population stays wide where each learner still has many cores of its own.
        least = self.least or max(1, math.isqrt(cores // 4))
        size = self.size or min(max(_FOUNDERS, 2 * least), _MOST_LEARNERS)
        return {"size": size, "least": min(least, size)}


class Selection(Options):
    """The test games that end a generation. They decide who is champion, and who breeds."""

    by: Literal["score", "chance"] = Field("score", description="How the best learner is chosen.")
    opponents: tuple[str, ...] | None = Field(
        None, max_length=100, description="Fixed players that learners meet, besides the leader."
    )
    share: float = Field(
        0.15, gt=0, le=10, description="The cost of a season's test, as a share of its learning."
    )
    title_lead: float = Field(
        0, ge=0, le=10, description="The standard errors by which a learner must lead the champion."
    )
    season: int | None = Field(
        None,
        ge=1,
        le=1000,
        description="The generations from one breeding to the next. Late seasons are longer.",
    )


def most_positions(game: Game) -> int:
    """Return the most positions that one learner's round may have."""
    return _MOST_ROUND_BYTES // position_bytes(game)


def position_bytes(game: Game) -> int:
    """Return the most bytes that one position adds to a replay buffer."""
    return (1 + stakes_of(game).needs_every_view) * 2 * (FACTS + 1 + game.max_active)


class SelfPlaySettings(Settings):
    """The trainer's settings, with the defaults of its long budget."""

    cores: int = Field(
        2, ge=1, le=4096, description="The cores that a generation is sized for. It runs on any."
    )
    network: Network = Network()
    play: Play = Play()
    window: Window = Window()
    learning: Learning = Learning()
    population: PopulationSettings = PopulationSettings()
    selection: Selection = Selection()

    default_rounds: ClassVar[int] = 1
    default_round_work: ClassVar[float] = 0.8

    def defaults(self, game: Game) -> dict[str, dict[str, Any]]:
        """Return, table by table, the defaults that depend on the game or on the budget."""
        network, rounds = self.network, self.learning.rounds or self.default_rounds
        nodes = max(_FEWEST_CHAMPION_NODES, _CHAMPION_NODES // game.slowness)
        return {
            "network": {
                "second": 0 if (network.hidden or 0) % BLOCK else SECOND_UNITS,
                "facts": best_facts(game),
                "depth": champion_depth(game),
                "nodes": nodes if is_tactical(game) and network.depth is None else None,
            },
            "play": {"work": self.default_rounds * self.default_round_work},
            "window": {"megabytes": self.default_megabytes(self.cores)},
            "learning": {"rounds": rounds, "halving": 100.0 // self.default_rounds},
            "population": self.population.defaults(self.cores),
            "selection": {"opponents": (), "season": -(-_SEASON_ROUNDS // rounds)},
        }

    @staticmethod
    def default_megabytes(cores: int) -> int:
        """Return the default size of the replay buffer, for a run that is sized for these cores."""
        return 2000 if cores >= 16 else 400

    def resolved(self, game: Game) -> Self:
        tables = self.defaults(game).items()
        filled = self.but(**{name: getattr(self, name).filled(**table) for name, table in tables})
        filled._check(game)
        resolved = super(SelfPlaySettings, filled).resolved(game)
        if filled.network.nodes and "games" not in self.strength.model_fields_set:
            return resolved.but(strength=resolved.strength.but(games=_LIMITED_GAMES))
        return resolved.measuring_at(filled.network.depth)

    @property
    def rounds(self) -> int:
        """The rounds in a generation."""
        return self.learning.rounds or 1

    @property
    def least_learners(self) -> int:
        """The fewest learners that the run has at any time."""
        return min(self.population.least or 1, self.population.size or 1)

    @property
    def learners_cores(self) -> int:
        """The cores that one learner's round is sized for."""
        return max(1, self.cores // self.least_learners)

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
        network = self.network
        nodes = {"nodes": min(self.play.nodes, 2)} if self.play.nodes else {}
        return self.but(
            network=network.but(depth=min(network.depth or 1, 2), nodes=network.nodes and 2),
            play=self.play.but(positions=1, **nodes),
            learning=self.learning.but(rounds=1),
            # Between them, the first few founders need all the kernels.
            population=self.population.but(size=1 if self.population.size == 1 else 5, least=1),
            selection=self.selection.but(share=0),
        )

    def _check(self, game: Game) -> None:
        network = self.network
        for key, hidden in (("hidden", network.hidden), ("most_hidden", network.most_hidden)):
            with naming(f"In network.{key}"):
                check_layers(BLOCK if hidden is None else hidden, network.second or 0)
        if network.most_hidden and network.most_hidden < (network.hidden or BLOCK):
            raise InputError("network.most_hidden is below network.hidden. Raise it.")
        if self.play.abandon and not can_abandon(game):
            raise InputError(
                "play.abandon needs a game for two with no chance, secrets or payoffs."
            )
        check_depth(network.architecture(game), 2 if network.nodes else network.depth or 1)
        check_no_opponents(game, "selection.opponents", self.selection.opponents)
        if self.play.remove_luck:
            check_can_remove_luck(game)
        if game.has_secrets and (self.play.nodes or 1) > 1:
            raise InputError(f"play.nodes must be 1: a search would see what {game.name} hides.")
        given = Scale(-(-(self.play.positions or 1) // self.rounds), self.play.nodes or 1, 1)
        scale = given.for_cores(self.learners_cores, can_search=not game.has_secrets)
        if scale.positions > most_positions(game):
            raise InputError(
                f"A round's positions could take more than the {_MOST_ROUND_BYTES // MEGABYTE} MB "
                "that are allowed. Lower play.positions."
            )


class LearnSettings(SelfPlaySettings):
    """The trainer's settings, with the defaults of its short budget."""

    # A generation has several rounds, so that even the first champion has learned something.
    default_rounds: ClassVar[int] = 8

    def defaults(self, game: Game) -> dict[str, dict[str, Any]]:
        tables = super().defaults(game)
        if game.has_payoffs:
            # Payoffs against a fixed player are what such a run prints.
            tables["selection"]["opponents"] = default_opponents(game) or ()
        return tables

    @staticmethod
    def default_megabytes(cores: int) -> int:
        """Return a small size, since a young network gains nothing from older examples."""
        return min(100 + 50 * cores, 2000)
