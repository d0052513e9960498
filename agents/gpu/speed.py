"""Sample work for every kernel, on which a device is checked against the CPU and timed."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ludogen.agents.arena.outcomes import Log, Outcomes
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player
from ludogen.agents.arena.schedule import Keys, Schedule
from ludogen.agents.gpu.devices import check_agreement, reporting_failure
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.opencl import OpenClEvaluator
from ludogen.agents.gpu.training import sample_examples, sample_state
from ludogen.agents.learning.adam import OptimiserSettings
from ludogen.agents.learning.replay_buffer import drawn_from
from ludogen.agents.learning.self_play import Style, lone_schedule, play_self
from ludogen.agents.learning.training import train
from ludogen.agents.networks.architecture import Output, Sample
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import SECOND_UNITS
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.agents.workers import LocalWorkers
from ludogen.games import Array, Game
from ludogen.games.ewn import Ewn
from ludogen.games.rng import Stream

_TEAM_SIZE = 3
_FACTS, _TRUE_FACTS, _BATCH = 1000, 40, 1024
_SECONDS = 0.1
_FIRST_SIZE, _GROWTH, _LARGEST_SIZE = 16, 4, 1 << 18

Batch = Callable[[Context], Array]
"""Does some work whose inputs are ready, and returns what must be equal on every device."""


@dataclass(frozen=True)
class Workload:
    """One kind of work, in batches of any size."""

    name: str
    unit: str
    batch: Callable[[int], Batch]
    has_threads: bool = False
    """Whether one batch uses all of its context's cores, so that it needs no splitting."""


def network_workloads() -> list[Workload]:
    """Return work that evaluates positions, for each kind of network."""
    one_layer, two_layers = SparseArchitecture.samples()
    samples = {
        "Tree networks": TreeArchitecture.samples()[0],
        "Sparse networks of one layer": one_layer,
        "Sparse networks of two layers": two_layers,
    }
    return [
        Workload(name, "positions", partial(_evaluating, sample))
        for name, sample in samples.items()
    ]


def game_workloads(game: Game) -> list[Workload]:
    """Return whole games of a variant of EWN, with networks as large as the recipes' own."""
    simple, features = named(game, "simple"), tuple(game.feature_sets)
    two_layers = sparse_team(game, second=SECOND_UNITS)
    trees = tree_team(game, features), tree_team(game, features, "policy")
    batches: dict[str, Callable[[int], Batch]] = {
        "with sparse networks of one layer": Pairing(game, (sparse_team(game), simple)).batch,
        "with sparse networks of two layers": Pairing(game, (two_layers, simple)).batch,
        "with tree networks": Pairing(game, trees).batch,
        "with mc": Pairing(game, (named(game, "mc:rollouts=100"), simple)).batch,
        "of self-play": partial(_playing_itself, two_layers),
    }
    return [Workload(f"Whole EWN games {name}", "games", batch) for name, batch in batches.items()]


def training_workload() -> Workload:
    """Return the training of one network with two layers, on batches of 1,024 examples at most."""
    return Workload("Steps of training", "examples", _training, has_threads=True)


def _training(size: int) -> Batch:
    state = LocalWorkers().share(sample_state(_FACTS))
    settings = OptimiserSettings(min(size, _BATCH), rate=0.001, decay=0.1, blend=1, smoothing=100)
    draw = partial(drawn_from, [sample_examples(min(size, 1 << 15), _FACTS, _TRUE_FACTS)])
    job = partial(train, state, SECOND_UNITS, 0, settings, draw, size // settings.batch, 1)
    return lambda context: job(context).state


def _evaluating(sample: Sample, size: int) -> Batch:
    rows = np.arange(size) % len(sample.networks)
    networks, features = sample.networks[rows], sample.features[rows]
    return lambda context: context.evaluator.evaluate(sample.bank, networks, features)


def _playing_itself(network: NetworkPlayer, size: int) -> Batch:
    """The games are turned into examples too, as they are for the trainer."""
    style = Style(exploration=0.125, trace=0.5, discount=0.99, removes_luck=True)
    schedule = lone_schedule(network.architecture.game, size, opening_plies=0, key=1)
    return partial(play_self, network.architecture, network, style, schedule)


@dataclass(frozen=True)
class Pairing:
    """Two players, who take each seat in turn."""

    game: Game
    players: tuple[Player, Player]

    def play(self, games: int, context: Context, log: Log | None = None) -> Outcomes:
        """Play so many games, always the same ones."""
        return play_games(self.game, self.players, self._schedule(games), context, log)

    def batch(self, games: int) -> Batch:
        """Return those games as a `Batch`."""
        schedule = self._schedule(games)
        return lambda context: play_games(self.game, self.players, schedule, context).summary()

    def _schedule(self, games: int) -> Schedule:
        numbers = np.arange(games)
        seating = np.column_stack([numbers % 2, 1 - numbers % 2])
        members = np.column_stack([numbers * _TEAM_SIZE // games] * 2)
        return Schedule.of(Keys(1, 2), numbers, numbers, seating, members)


def named(game: Game, spec: str) -> Player:
    """Return the player that a spec names."""
    return resolve_player(spec, game).player(game)


def sparse_team(
    game: Game, hidden: int = 128, second: int = 0, patterns: tuple[str, ...] = ()
) -> NetworkPlayer:
    """Return a player that holds three random sparse networks with these layers and inputs."""
    architecture = SparseArchitecture(game, second=second, patterns=patterns)
    streams = [Stream("sample", member) for member in range(_TEAM_SIZE)]
    genomes = [architecture.random_genome(hidden, stream) for stream in streams]
    return NetworkPlayer.of(architecture, genomes, 1)


def tree_team(
    game: Game, inputs: tuple[str, ...], output: Output = "value", links: int = 500
) -> NetworkPlayer:
    """Return a player that holds three random tree networks, which read these sets of features."""
    architecture = TreeArchitecture(game, inputs, output)
    shape = Shape(
        (architecture.inputs, 20, architecture.outputs), (links, max(20, 2 * architecture.outputs))
    )
    genomes = [random_genome(shape, Stream("sample", member)) for member in range(_TEAM_SIZE)]
    return NetworkPlayer.of(architecture, genomes, 1)


@dataclass(frozen=True)
class Speed:
    """How fast a device and one core do some work, in its units a second."""

    work: str
    unit: str
    on_device: float
    """This includes the transfers, and the host's share of the work."""

    on_one_core: float


def measure(device: OpenClEvaluator) -> Iterator[Speed]:
    """Time every workload. Raises `DeviceError` at the first result that is not the CPU's."""
    with reporting_failure(device.name):
        for work in network_workloads():
            yield _race(work, Context(device), device.name)
        whole = Context.on(Launcher(device))
        for work in game_workloads(Ewn()):
            yield _race(work, whole, device.name)
        if device.has_exact_floats:
            yield _race(training_workload(), whole, device.name)


def measure_training(cores: int) -> tuple[float, float, bool]:
    """Return a learner's examples a second on so many cores and on one, and whether they agree."""
    work, spread = training_workload(), Context(cores=cores)
    (on_all, _, _), (on_one, size, expected) = _speed(work, spread), _speed(work, Context())
    return on_all, on_one, np.array_equal(work.batch(size)(spread), expected)


def _race(work: Workload, device: Context, name: str) -> Speed:
    (on_device, _, _), (on_cpu, size, expected) = _speed(work, device), _speed(work, Context())
    check_agreement(name, np.array_equal(work.batch(size)(device), expected))
    return Speed(work.name, work.unit, on_device, on_cpu)


def _speed(work: Workload, context: Context) -> tuple[float, int, Array]:
    """Time ever larger batches, as a GPU needs. Returns the last one's speed, size and results."""
    size = _FIRST_SIZE
    work.batch(size)(context)  # untimed, since it may compile
    while True:
        batch = work.batch(size)
        started, results = time.perf_counter(), batch(context)
        seconds = time.perf_counter() - started
        if seconds >= _SECONDS or size == _LARGEST_SIZE:
            return size / seconds, size, results
        size *= _GROWTH
