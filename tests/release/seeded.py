"""What a seed gives. Each case is a function of no arguments, run in an empty folder."""

import json
from functools import partial
from pathlib import Path

from in_process import ludogen
from local_runs import EXAMPLES, locally

from ludogen.cluster import api

CONNECT_FOUR = str(EXAMPLES / "connect_four.py")
STRATEGY = str(EXAMPLES / "evolution_strategy.py")
# Between weak players, a whole game of Crusher takes hundreds of moves.
SHORT_CRUSHER = "crusher:max_plies=30"

# Not those of the other tests, which are free to change.
_ASKING = {"population.size": 6, "evaluation.games": 6, "title.games": 6}
SETTINGS = {
    "classic": {
        "population.size": 10,
        "population.keep": 0.3,
        "evaluation.games": 6,
        "evaluation.peers": 1,
    },
    "learn": {
        "network.hidden": 32,
        "population.size": 4,
        "learning.moves": 400,
        "learning.batch": 10,
        "selection.hall_of_fame": 1,
        "selection.moves": 200,
        "selection.rounds": 2,
        "selection.title_moves": 200,
        "selection.title_rounds": 2,
        "selection.title_lead": 0.3,
    },
    "selfplay": {"play.positions": 2000, "population.size": 3, "selection.season": 2},
    "es": _ASKING,
    "cma": _ASKING,
    "neat": _ASKING,
    STRATEGY: {"strategy.size": 6, "evaluation.games": 8},
}
# Small enough to be forgetting, and with a margin that lets the brain have its way.
BRAIN = {"brain.enabled": True, "brain.max_boards": 2048, "brain.margin": 20_000}
BOOK = """\
B:W21,22,23,24,25,26,27,28,29,30,31,32:B1,2,3,4,5,6,7,8,9,10,11,12
W:W21,22,23,24,25,26,27,28,29,30,31,32:B1,2,3,4,5,6,7,8,9,10,12,15
"""


def evolve(out, game, recipe, settings=None, generations=3):
    settings = SETTINGS[recipe] | {"strength.games": 20} | (settings or {})
    given = {"game": game, "recipe": recipe, "generations": generations, "settings": settings}
    return locally(api.evolve, out=out, seed=7, **given)


def of_run(run):
    return {"digest": run.digest, "games": run.games, "strength": run.strength.score}


def of_contest(result):
    scores = [[one.wins, one.draws, one.losses] for one in result.players]
    return {"digest": result.digest, "distinct": result.distinct_games, "results": scores}


def of_brain(brain):
    return {"digest": brain.digest, "games": brain.games, "boards": brain.boards}


def run(game, recipe, settings=None):
    return of_run(evolve("run", game, recipe, settings))


def fork(recipe, settings):
    evolve("parent", "ewn", recipe, generations=1)
    given = {"from_run": "parent", "settings": settings, "generations": 2}
    return of_run(locally(api.evolve, out="run", **given))


def training(game, **options):
    given = {"games": 30, "depth": 2, "round_games": 10, "seed": 7} | options
    return of_brain(locally(api.train_brain, out="brain", game=game, **given))


def match(game, *players, games=24, seed=7, **options):
    given = {"game": game, "games": games, "seed": seed} | options
    return of_contest(locally(api.match, players=players, **given))


def match_by_default():
    return of_contest(locally(api.match, players=["simple", "random"]))


def match_from_a_book():
    Path("book.txt").write_text(BOOK)
    return match("checkers", "level:n=1", "level:n=2", games=8, openings="book.txt")


def match_with_a_brain(player):
    training(SHORT_CRUSHER)
    return match(SHORT_CRUSHER, player, "search:depth=2")


def match_of_a_run(recipe, player, settings=None):
    evolve("run", "ewn", recipe, settings, generations=1)
    return match("ewn", player, "simple")


def tournament(game, *players, **options):
    given = {"game": game, "games": 12, "seed": 7} | options
    result = locally(api.tournament, players=players, **given)
    return of_contest(result) | {"elo": [one.elo for one in result.players]}


def sitting(game, *players, seat=None, resigns_after=None):
    """The person takes a hint for the first move, and then each legal move in rotation."""
    hint, made = None, 0
    # With one worker, no thinking is slow enough to start Ray.
    with api.play(players, game=game, seat=seat, seed=7, workers=1) as table:
        while not table.is_over:
            if table.is_busy:
                table.step()
            elif made == resigns_after:
                table.resign()
            else:
                hint, legal = hint or table.hint(), table.legal()
                table.move(legal[made % len(legal)] if made else hint.choice)
                made += 1
        assert table.story and table.ending.verdict and table.position.text()
    logged = json.loads(Path("data/games.jsonl").read_text().splitlines()[-1])
    return {
        "hint": [hint.choice, [[one.move, one.value] for one in hint.moves]],
        "start": logged["start"],
        "moves": " ".join(logged["moves"]),
        "places": logged["places"],
    }


def analysis(game, player, position=None):
    """For several seeds, since one may well break a tie in the same way by accident."""
    found = (api.analyse(player, position, game=game, seed=seed, workers=1) for seed in range(4))
    return [[one.position, one.move, [[m.move, m.value] for m in one.moves]] for one in found]


def engine(player, position):
    """From Python and through the protocol."""
    lines = "".join(json.dumps({"position": position, "seed": seed}) + "\n" for seed in range(12))
    answers = ludogen("engine", player, stdin=lines.encode()).out.splitlines()
    moves = [api.Engine(player).move(position, seed=seed) for seed in range(12)]
    assert [json.loads(line)["move"] for line in answers] == moves
    return " ".join(moves)


def _named_by_arguments(function, *rows):
    return {" ".join(row): partial(function, *row) for row in rows}


_GAMES = ("ewn", "checkers", SHORT_CRUSHER, "switch")
_EWN_START = "abc../de.../f...A/...BC/..DEF w 1"
_ANY_TREE = {"variation.start": "random", "network.inputs": ["board", "derived"]}
_POLICY = {"network.output": "policy"}

CASES = {
    "runs": {
        **_named_by_arguments(run, *((g, r) for g in _GAMES for r in ("classic", "learn"))),
        **_named_by_arguments(
            run,
            *(("ewn", recipe) for recipe in ("selfplay", "es", "cma", "neat")),
            ("checkers", "selfplay"),
            ("switch", "selfplay"),
            ("ewn:variant=backward-capture", "classic"),
            ("ewn:variant=black-hole", "learn"),
            ("switch:players=3,rules=house", "classic"),
            ("switch:players=3,rules=house", "learn"),
        ),
        "classic with every operation": partial(run, "ewn", "classic", _ANY_TREE),
        "classic with a policy": partial(run, "ewn", "classic", _POLICY),
        "classic in rounds, with a benchmark": partial(
            run,
            "ewn",
            "classic",
            {"evaluation.stability": 0.9, "population.benchmarks": ["random"]},
        ),
        "classic with a brain": partial(run, "ewn", "classic", BRAIN),
        "learn with a brain": partial(run, "ewn", "learn", BRAIN),
        "learn at depth 2": partial(run, "ewn", "learn", {"learning.depth": 2}),
        "learn by chance": partial(run, "ewn", "learn", {"selection.by": "chance"}),
        "a user's strategy": partial(run, "ewn", STRATEGY),
        "a user's game": partial(run, CONNECT_FOUR, "classic"),
        "classic from another run": partial(fork, "classic", {"population.size": 8}),
        "learn from another run": partial(fork, "learn", {"learning.rate": 0.005}),
    },
    "brains": {
        "crusher": partial(training, "crusher", games=4, round_games=2),
        "crusher without openings": partial(
            training, SHORT_CRUSHER, random_openings=False, margin=1
        ),
        "ewn, forgetting": partial(training, "ewn", games=200, round_games=50, max_boards=2048),
    },
    "matches": {
        **_named_by_arguments(
            match,
            ("ewn", "simple", "random"),
            ("ewn", "simple:keep=1,danger=3,eat=off", "simple:advance=false,diagonal=false"),
            ("ewn", "mc:rollouts=5", "mc:rollouts=3,policy=simple"),
            ("ewn", "race:depth=2", "search:depth=2"),
            ("ewn", "champion:depth=1", "champion:depth=2"),
            ("ewn:variant=black-hole", "race:depth=1", "simple"),
            ("ewn:variant=backward-capture", "race:depth=3", "simple"),
            ("checkers", "random", "search:depth=2"),
            ("checkers", "level:n=3", "level:n=4"),
            ("checkers", "champion:depth=1", "champion:depth=2"),
            ("crusher", "random", "search:depth=3"),
            (SHORT_CRUSHER, "champion:depth=1", "champion:depth=2"),
            ("crusher:size=2", "search:depth=4", "random"),
            ("crusher:size=4,rules=classic,max_plies=60", "search:depth=1", "random"),
            ("switch", "aggressive", "unaggressive"),
            ("switch", "champion", "random"),
            ("switch:rules=house", "aggressive", "random"),
            ("switch:players=3", "mc:rollouts=2", "aggressive", "random"),
            ("switch:players=4,rules=house", "aggressive", "unaggressive", "random", "random"),
        ),
        "every default": match_by_default,
        "a sequential test": partial(match, "ewn", "simple", "random", games=None, sprt=(0, 50)),
        "random openings": partial(match, "checkers", "level:n=1", "level:n=2", opening_plies=7),
        "openings from a file": match_from_a_book,
        "a brain's margin": partial(match_with_a_brain, "search:depth=2,brain=brain,margin=1"),
        "a brain's weight": partial(
            match_with_a_brain, "search:depth=2,brain=brain,brain_weight=1"
        ),
        "a tree network": partial(match_of_a_run, "classic", "run"),
        "a tree network at depth 2": partial(match_of_a_run, "classic", "net:path=run,depth=2"),
        "a policy network": partial(match_of_a_run, "classic", "run", _POLICY),
        "a network with its brain": partial(match_of_a_run, "learn", "run", BRAIN),
        "a user's player": partial(
            match, "ewn", f"python:path=[{EXAMPLES / 'greedy_player.py'}]", "random"
        ),
        "a user's game": partial(match, CONNECT_FOUR, "search:depth=2", "random"),
    },
    "tournaments": {
        "a round robin": partial(tournament, "ewn", "simple", "race:depth=1", "random"),
        "a gauntlet": partial(tournament, "ewn", "simple:keep=2|6", "random", gauntlet=True),
        "tables of three": partial(
            tournament, "switch:players=3", "aggressive", "unaggressive", "random", "random"
        ),
    },
    "sittings": {
        **_named_by_arguments(
            sitting,
            ("ewn", "champion"),
            ("ewn", "random"),
            ("checkers", "ladder"),
            ("crusher", "medium"),
            ("switch:rules=house", "aggressive", "human", "random"),
        ),
        "from the second seat": partial(sitting, "ewn", "simple", seat=2),
        "resigned among three": partial(sitting, "switch", "random", "random", resigns_after=2),
    },
    "decisions": {
        **_named_by_arguments(
            analysis,
            ("ewn", "mc:rollouts=20"),
            ("ewn", "race:depth=2"),
            ("ewn", "champion", _EWN_START),
            ("checkers", "level:n=3"),
            ("crusher:size=2", "search:depth=3"),
            ("switch:players=3", "mc:rollouts=9"),
        ),
        "an engine": partial(engine, "random", _EWN_START),
    },
}
