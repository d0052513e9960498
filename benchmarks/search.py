"""The searches within a limit, beside those of fixed depth and beside OpenSpiel's MCTS.

All play on one core.
"""

import argparse
import time
from collections.abc import Iterator
from functools import partial
from typing import get_args

from beside.open_spiel_mcts import NAMES, meet

from ludogen.agents.arena.player import Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.options import Heuristic
from ludogen.cluster import api
from ludogen.games import CHANCE, Position
from ludogen.games.registry import load_game
from ludogen.games.rng import dice

NETWORK = "champion:"
match = partial(api.match, workers=0, seed=1)


def equal_time() -> Iterator[str]:
    """A short match times the fixed depth, and the search gets as long."""
    for game, depth, games in [("checkers", 8, 100), ("crusher", 5, 400)]:
        fixed = f"{NETWORK}depth={depth}"
        trial = match([fixed, f"{NETWORK}time=0.004"], game=game, games=24, seed=0)
        seconds = max(0.001, round(trial.players[0].seconds_per_move, 4))
        timed, plain = match([f"{NETWORK}time={seconds}", fixed], game=game, games=games).players
        yield (
            f"{game}: {timed.score:.1%} ± {100 * timed.score_error:.1f} against depth={depth}, at "
            f"{1000 * timed.seconds_per_move:.1f} and {1000 * plain.seconds_per_move:.1f} ms "
            f"a move; {timed.nodes_per_move / timed.seconds_per_move:,.0f} nodes/s"
        )


def time_to_depth() -> Iterator[str]:
    positions = list(_turns_of_games("ewn", 4))
    for depth in (4, 5, 6):
        specs = [f"{NETWORK}depth={depth}", f"{NETWORK}depth={depth},time=9999,futility=0"]
        plain, timed = (sum(_seconds_each(spec, positions)) for spec in specs)
        speed = plain / timed
        yield f"ewn, depth {depth}: {plain:.2f} s, then {timed:.2f}: {speed:.1f} times as fast"


def overrun() -> Iterator[str]:
    for game, player in [("checkers", NETWORK), ("ewn", NETWORK), ("checkers", "mcts:")]:
        for seconds in (0.001, 0.02):
            most = max(_seconds_each(f"{player}time={seconds}", list(_turns_of_games(game, 2))))
            yield f"{game}, {player}time={seconds}: {1000 * (most - seconds):.2f} ms over at most"


def mcts() -> Iterator[str]:
    for game, simulations, games in zip(NAMES, (1000, 200), (600, 60), strict=True):
        meeting = meet(game, f"mcts:simulations={simulations}", simulations, games)
        (score, error), ours, theirs = meeting.score(), *map(meeting.speed, ("ours", "theirs"))
        yield (
            f"{game}, {simulations} each: {score:.1%} ± {100 * error:.1f} against OpenSpiel; "
            f"{ours:,.0f} and {theirs:,.0f} simulations/s, {ours / theirs:.1f} times"
        )


def ideas() -> Iterator[str]:
    """A sequential test of each part of the search, with the shipped champions at equal nodes."""
    everything = [f"without={idea}" for idea in get_args(Heuristic)] + ["futility=0", "reduction=0"]
    in_checkers = [option for option in everything if "probe" not in option]
    for game, nodes, options, terms in [
        ("checkers", 10_000, in_checkers, {"sprt": (0, 30), "adjudicate": 40}),
        ("ewn", 1000, ["without=table", "without=probe"], {"sprt": (0, 10), "remove_luck": True}),
    ]:
        for option in options:
            players = [f"champion:nodes={nodes}", f"champion:nodes={nodes},{option}"]
            test = match(players, game=game, games=20_000, **terms)
            elo = f"{test.elo:+.0f} ± {test.elo_error:.0f} Elo"
            yield f"{game}, against {option}: {test.verdict} after {test.games} games, {elo}"


def _turns_of_games(spec: str, games: int) -> Iterator[Position]:
    """The positions with a choice, in games of the champion against itself."""
    game = load_game(spec)
    player = resolve_player(f"{NETWORK}depth=1", game).player(game)
    for key in range(games):
        position, roll = Position.start(game, key), dice(key)
        while legal := position.legal():
            if position.turn == CHANCE or len(legal) == 1:
                position.play(legal[roll(len(legal))])
            else:
                yield position.copy()
                position.play(int(player.choose(Turns.of(position, key, CpuEvaluator()))[0]))


def _seconds_each(spec: str, positions: list[Position]) -> Iterator[float]:
    """Of the processor, since no search can help being set aside for another process."""
    game = positions[0].game
    player = resolve_player(spec, game).player(game)
    player.lightest().choose(Turns.of(positions[0], 0, CpuEvaluator()))
    for position in positions:
        turns, started = Turns.of(position, 0, CpuEvaluator()), time.process_time()
        player.choose(turns)
        yield time.process_time() - started


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (equal_time, time_to_depth, overrun, mcts, ideas)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    for name in parser.parse_args().only or PARTS:
        for line in PARTS[name]():
            print(line, flush=True)


if __name__ == "__main__":
    main()
