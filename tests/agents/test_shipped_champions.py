import shutil
from pathlib import Path

import pytest
from in_process import answer, refusal
from local_runs import locally
from playing import first_players_score, match_of, tally_of

from ludogen.agents.players import registry
from ludogen.cluster import api

CHAMPIONS = Path(__file__).parents[2] / "champions"


@pytest.mark.parametrize(
    ("game", "opponent", "deals", "least"),
    [
        ("ewn", "simple", 2000, 0.6),
        ("checkers", "level:n=4", 50, 0.7),
        ("crusher", "random", 5, 0.9),
        ("switch", "aggressive", 1000, 0.6),
    ],
)
def test_a_shipped_champion_opens_and_still_plays_well(game, opponent, deals, least):
    """It would not, if a game's features changed and its version did not."""
    match = match_of(game, "champion:depth=1", opponent)
    assert first_players_score(tally_of(match, deals)) >= least


def test_champion_names_the_shipped_one_for_the_other_players_game():
    file = CHAMPIONS / "switch.json"
    short, long = (
        answer("match", spec, "aggressive", "--games", 20) for spec in ("Champion", file)
    )
    assert (short["game"], short["digest"]) == ("switch", long["digest"])


def test_an_edition_is_refused_with_the_way_on():
    assert "name the file of an earlier one" in refusal("match", "champion:edition=1", "random")


def test_a_run_keeps_the_champion_that_it_began_with(tmp_path, monkeypatch):
    settings = {"evaluation.opponents": ["champion"], "population.size": 10, "strength.games": 0}
    given = {"recipe": "classic", "settings": settings}
    latest = locally(api.evolve, out=tmp_path / "latest", generations=2, **given)
    with monkeypatch.context() as before_the_upgrade:
        (tmp_path / "champions").mkdir()
        shutil.copy(tmp_path / "latest" / "champion.json", tmp_path / "champions" / "ewn.json")
        before_the_upgrade.setattr(registry, "PACKAGES_ROOT", tmp_path)
        whole = locally(api.evolve, out=tmp_path / "whole", generations=2, **given)
        locally(api.evolve, out=tmp_path / "half", generations=1, **given)
    resumed = api.resume(tmp_path / "half", generations=2, workers=0)
    assert resumed.digest == whole.digest != latest.digest
