"""neat-python, as its examples use it: `ParallelEvaluator`, and the rates of its XOR example."""

import configparser
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import neat

from beside.open_spiel_ewn import HIDDEN, INPUTS, Network, score
from beside.race import Clock, PeerPlayer
from ludogen.agents.arena.player import Player

POPULATION, GAMES = 150, 20
_FINALISTS, _FINAL_GAMES = 10, 200


def _number(name: str, mean: float, spread: float, rate: float) -> dict[str, float]:
    genes = {"init_mean": mean, "init_stdev": spread, "min_value": -30, "max_value": 30}
    genes |= {"mutate_rate": rate, "mutate_power": spread / 2, "replace_rate": rate and 0.1}
    return {f"{name}_{key}": value for key, value in genes.items()}


def _choice(name: str, only: str) -> dict[str, object]:
    return {f"{name}_default": only, f"{name}_options": only, f"{name}_mutate_rate": 0}


_SETTINGS = {
    "NEAT": {
        "pop_size": POPULATION,
        "seed": 1,
        "fitness_criterion": "max",
        "fitness_threshold": 1,
        "no_fitness_termination": True,
        "reset_on_extinction": False,
    },
    "DefaultGenome": {
        "num_inputs": INPUTS,
        "num_hidden": HIDDEN,
        "num_outputs": 1,
        "initial_connection": "full_nodirect",
        "feed_forward": True,
        "compatibility_disjoint_coefficient": 1,
        "compatibility_weight_coefficient": 0.5,
        "enabled_default": True,
        "enabled_mutate_rate": 0.01,
        "enabled_rate_to_true_add": 0,
        "enabled_rate_to_false_add": 0,
        "single_structural_mutation": False,
        "structural_mutation_surer": "default",
        **{f"conn_{change}_prob": 0.5 for change in ("add", "delete")},
        **{f"node_{change}_prob": 0.2 for change in ("add", "delete")},
        **{f"{name}_init_type": "gaussian" for name in ("weight", "bias", "response")},
        **_number("weight", 0, 1, 0.8),
        **_number("bias", 0, 1, 0.7),
        **_number("response", 1, 0, 0),
        **_choice("activation", "sigmoid"),
        **_choice("aggregation", "sum"),
    },
    "DefaultSpeciesSet": {"compatibility_threshold": 3},
    "DefaultStagnation": {
        "species_fitness_func": "max",
        "max_stagnation": 20,
        "species_elitism": 2,
    },
    "DefaultReproduction": {"elitism": 2, "survival_threshold": 0.2, "min_species_size": 2},
}


class DefaultGenome(neat.DefaultGenome):
    """The founders share their hidden nodes' numbers. Otherwise each would be its own species."""

    def configure_new(self, config: Any) -> None:
        config.node_indexer = None
        super().configure_new(config)


def evolve(clock: Clock, workers: int) -> Player:
    config, games, scored = _config(), 0, []
    population = neat.Population(config)
    with neat.ParallelEvaluator(workers, _fitness) as evaluator:
        while True:
            config.luck, scored = population.generation, list(population.population.values())
            population.run(evaluator.evaluate, 1)
            games += len(scored) * GAMES
            if not clock.has_time(games):
                break
    # The best of one generation is mostly the luckiest, so the leaders play on, off the clock.
    leaders = sorted(scored, key=lambda genome: -genome.fitness)[:_FINALISTS]
    networks = [_network(genome, config) for genome in leaders]
    return PeerPlayer(max(networks, key=partial(score, games=_FINAL_GAMES, seed=1 << 40)))


def _config() -> neat.Config:
    parser = configparser.ConfigParser()
    parser.read_dict(_SETTINGS)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "config")
        with path.open("w") as file:
            parser.write(file)
        kinds = DefaultGenome, neat.DefaultReproduction, neat.DefaultSpeciesSet
        return neat.Config(*kinds, neat.DefaultStagnation, str(path))


def _network(genome: neat.DefaultGenome, config: neat.Config) -> Network:
    network = neat.nn.FeedForwardNetwork.create(genome, config)
    return lambda boards: [network.activate(board)[0] for board in boards.tolist()]


def _fitness(genome: neat.DefaultGenome, config: neat.Config) -> float:
    return score(_network(genome, config), GAMES, config.luck)
