from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from playing import match_of, tally_of, turn_in

from ludogen.agents.players.champion_file import Champion
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.registry import champion_file_of
from ludogen.agents.search.noise import NoisyPlayer
from ludogen.agents.stats.evidence import evidence_of_first
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import key_for


def steps_in_elo(game, specs, deals):
    matches = (match_of(game, stronger, weaker) for weaker, stronger in pairwise(specs))
    return [evidence_of_first(tally_of(match, deals)).estimate() for match in matches]


def test_skill_rises_evenly_from_near_random_to_full_strength():
    levels = [f"champion:depth=1,skill={skill}" for skill in (0, 25, 50, 75)]
    first, *steps = steps_in_elo("ewn", ["random", *levels, "champion:depth=1"], 2000)
    mean = np.mean([step.elo for step in steps])
    assert abs(first.elo) < mean / 2
    assert [step.elo for step in steps] == pytest.approx([mean] * 4, rel=0.35)


def test_easy_medium_and_hard_are_in_order():
    specs = [f"{level}:net=[champion:nodes=100]" for level in ("easy", "medium", "hard")]
    steps = steps_in_elo("checkers", ["random", *specs], 15)
    assert all(step.score - step.score_error > 0.5 for step in steps)


def test_without_a_champion_easy_is_a_weakened_search(tmp_path):
    (game := tmp_path / "heap.py").write_text(
        "class Heap:\n"
        "    def __init__(self): self.left, self.mover = 9, 0\n"
        "    def turn(self): return self.mover\n"
        "    def moves(self): return [take for take in (1, 2) if take <= self.left]\n"
        "    def play(self, take): self.left, self.mover = self.left - take, 1 - self.mover\n"
        "    def winner(self): return 1 - self.mover\n"
    )
    steps = steps_in_elo(str(game), ["easy", "hard"], 40)
    assert steps[0].score - steps[0].score_error > 0.5


def test_a_noisy_player_errs_by_the_better_moves():
    game = load_game("checkers")
    plain = resolve_player("champion:depth=1", game).player(game)
    position = Position.start(game)
    legal = position.legal()
    values = plain.values(turn_in(position), 0)[0, : len(legal)]
    moves = [NoisyPlayer(plain, 3).choose(turn_in(position, key_for(key)))[0] for key in range(300)]
    counts = np.array([moves.count(move) for move in legal])[np.argsort(-values)]
    assert counts[0] < 300
    assert counts[:3].min() > counts[-1]


def test_a_champion_thinks_to_the_limit_in_its_file_unless_the_spec_has_one(tmp_path):
    game, path = load_game("ewn"), tmp_path / "limited.json"
    found = Champion.from_bytes(champion_file_of("ewn").read_bytes(), game, "ewn")
    path.write_bytes(replace(found, nodes=77).to_bytes())

    def built(spec):
        return resolve_player(spec, game).player(game)

    assert built(str(path)).limit.nodes == 77
    assert built(f"{path}:nodes=5").limit.nodes == 5
    assert built(f"{path}:depth=2").depth == 2
    assert built(f"mcts:net={path}").leaves.depth == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [("champion:skill=101", "skill should be less"), ("easy:net=simple", "should name a champion")],
)
def test_bad_levels_are_refused(spec, message):
    with pytest.raises(InputError, match=message):
        resolve_player(spec, load_game("ewn"))
