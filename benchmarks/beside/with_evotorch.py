"""EvoTorch, as its README uses it: PGPE with ClipUp, on an `NEProblem` with a Ray actor a core."""

import logging
from typing import Any

import torch
from evotorch.algorithms import PGPE
from evotorch.neuroevolution import NEProblem

from beside.open_spiel_ewn import HIDDEN, INPUTS, Network, score
from beside.race import Clock, PeerPlayer
from ludogen.agents.arena.player import Player
from ludogen.cluster import api

POPULATION, GAMES = 200, 20
_RADIUS = 2.25
_MAX_SPEED = _RADIUS / 15


class Problem(NEProblem):
    """Every network of a generation meets the same luck, as in Ludogen."""

    def __init__(self, workers: int, at_once: bool) -> None:
        layers = f"Linear({INPUTS}, {HIDDEN}) >> Tanh() >> Linear({HIDDEN}, 1)"
        super().__init__("max", layers, num_actors=workers)
        self.luck, self._at_once = 0, at_once

    def _evaluate_network(self, network: torch.nn.Module) -> float:
        return score(_network(network), GAMES, self.luck, self._at_once)

    def _make_sync_data_for_actors(self) -> int:
        return self.luck

    def _use_sync_data_from_main(self, received: Any) -> None:
        self.luck = received


def evolve(clock: Clock, workers: int, at_once: bool = True) -> Player:
    logging.getLogger("evotorch").setLevel(logging.WARNING)
    torch.set_num_threads(1)
    torch.manual_seed(1)
    # Left to itself, EvoTorch would start a Ray that listens on every interface.
    with api.connect(workers=workers):
        problem = Problem(workers, at_once)
        searcher = PGPE(
            problem,
            popsize=POPULATION,
            radius_init=_RADIUS,
            center_learning_rate=_MAX_SPEED / 2,
            stdev_learning_rate=0.1,
            optimizer="clipup",
            optimizer_config={"max_speed": _MAX_SPEED},
        )
        while True:
            searcher.step()
            problem.luck += 1
            if not clock.has_time(problem.luck * POPULATION * GAMES):
                break
        problem.kill_actors()
    return PeerPlayer(_network(problem.make_net(searcher.status["center"])))


def _network(module: torch.nn.Module) -> Network:
    def values(boards: Any) -> list[float]:
        with torch.no_grad():
            return module(torch.from_numpy(boards)).view(-1).tolist()

    return values
