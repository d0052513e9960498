"""Payoffs and hidden information come out the same on Ray as in one process."""

from pathlib import Path

import pytest

from ludogen.cluster import api

GIFTS = str(Path(__file__).parents[1] / "support" / "gifts.py")


@pytest.mark.parametrize("game", [f"{GIFTS}:shared=true", "openspiel:kuhn_poker"])
def test_a_match(game, shared_ray, tmp_path):
    players = ["mc:rollouts=2", "random"]
    on_ray, here = (
        api.match(players, game=game, games=60, workers=workers, out=tmp_path / str(workers))
        for workers in (1, 0)
    )
    assert "without Ray" not in (tmp_path / "1" / "run.log").read_text()
    assert on_ray.digest == here.digest
    assert [player.payoff for player in on_ray.players] == [
        player.payoff for player in here.players
    ]


def test_an_evolution(shared_ray, tmp_path):
    settings = {"population.size": 2, "play.positions": 500, "strength.games": 20}
    arguments = {"game": GIFTS, "generations": 1, "settings": settings, "device": "cpu"}
    on_ray, here = (
        api.evolve(out=tmp_path / str(workers), workers=workers, **arguments) for workers in (1, 0)
    )
    assert (on_ray.digest, on_ray.strength.score) == (here.digest, here.strength.score)
