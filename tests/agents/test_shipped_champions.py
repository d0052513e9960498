import json
from pathlib import Path

import pytest
from in_process import answer
from playing import first_players_score, match_of, tally_of

from ludogen.agents.evolution.recipes.learn.recipe import Learn

CHAMPIONS = Path(__file__).parents[2] / "champions"


@pytest.mark.parametrize(
    ("game", "opponent", "deals", "least"),
    [
        ("ewn", "simple", 2000, 0.6),
        ("checkers", "level:n=4", 10, 0.8),
        ("crusher", "random", 5, 0.9),
        ("switch", "aggressive", 1000, 0.6),
    ],
)
def test_a_shipped_champion_opens_and_still_plays_well(game, opponent, deals, least):
    """It would not, if a game's features changed and its version did not."""
    file = CHAMPIONS / f"{game}.json"
    assert json.loads(file.read_text())["about"]["recipe"] == Learn.name
    match = match_of(game, f"net:path=[{file}],depth=1", opponent)
    assert first_players_score(tally_of(match, deals)) >= least


def test_champion_names_the_shipped_one_for_the_other_players_game():
    file = CHAMPIONS / "switch.json"
    short, long = (answer("match", one, "aggressive", "--games", 20) for one in ("Champion", file))
    assert (short["game"], short["digest"]) == ("switch", long["digest"])
