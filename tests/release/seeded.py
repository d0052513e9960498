"""What a seed gives in this version. Each case takes no arguments, and runs in an empty folder."""

from functools import partial

from ludogen.cluster import api
from release.saved_files import IN_PROCESS

# Between weak players, a whole game of Crusher takes hundreds of moves.
_SHORT_CRUSHER = "crusher:max_plies=30"
_TRAINING = {"play.positions": 2000, "population.size": 2, "selection.season": 2}


def run(game, recipe, settings):
    given = {"game": game, "recipe": recipe, "settings": settings | {"strength.games": 20}}
    ended = api.evolve(out="run", seed=7, generations=3, **given, **IN_PROCESS)
    return {"digest": ended.digest, "games": ended.games, "strength": ended.strength.score}


def match(game, *players):
    ended = api.match(players, game=game, games=24, seed=7, **IN_PROCESS)
    results = [[player.wins, player.draws, player.losses] for player in ended.players]
    return {"digest": ended.digest, "results": results}


def brain(game):
    given = {"games": 30, "depth": 2, "round_games": 10}
    ended = api.train_brain(out="brain", game=game, seed=7, **given, **IN_PROCESS)
    return {"digest": ended.digest, "boards": ended.boards}


CASES = {
    "selfplay in ewn": partial(run, "ewn", "selfplay", _TRAINING),
    "selfplay in checkers": partial(run, "checkers", "selfplay", _TRAINING),
    "classic": partial(run, "ewn", "classic", {"population.size": 10, "evaluation.games": 6}),
    "cma": partial(run, "ewn", "cma", {"population.size": 6, "evaluation.games": 6}),
    "rollouts against expectimax": partial(match, "ewn", "mc:rollouts=5", "search:depth=2"),
    "two levels of checkers": partial(match, "checkers", "level:n=3", "level:n=4"),
    "switch for three": partial(match, "switch:players=3", "mc:rollouts=2", "aggressive", "random"),
    "a brain": partial(brain, _SHORT_CRUSHER),
}
