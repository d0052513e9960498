"""Measuring the champion while a run goes on."""

from dataclasses import replace

import local_runs
import pytest
from tiny_runs import TINY

from ludogen.agents.workers import LocalWorkers
from ludogen.cluster import api
from ludogen.cluster.experiments.held_out import HeldOut
from ludogen.cluster.settings.evolution import Request, new_recipe
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder


class TimedWorkers(LocalWorkers):
    """With a clock that counts only deals."""

    def __init__(self, seconds_a_deal):
        super().__init__()
        self.now, self._seconds_a_deal = 0.0, seconds_a_deal

    def map(self, work):
        self.now += len(work.units) * self._seconds_a_deal
        return super().map(work)


def measurements(generations, seconds_a_deal, champion_of):
    """Over generations of one second each, and the time that they took."""
    settings = TINY["classic"] | {"strength.games": 200}
    recipe, _ = new_recipe(Request(None, settings, None, {"recipe": "classic"}))
    first, workers = recipe.advance(None, LocalWorkers()), TimedWorkers(seconds_a_deal)
    held_out, found = HeldOut(recipe, lambda: workers.now), []
    for number in range(1, generations + 1):
        id, genome = champion_of(number), first.genomes[first.champion]
        best = replace(first.ranking[0], individual=replace(first.ranking[0].individual, id=id))
        crowned = {"ranking": (best,), "champion": id, "genomes": {id: genome}}
        generation = replace(first, number=number, **crowned)
        found.append(held_out.after(recipe, generation, 1, workers))
    return [one for one in found if one], workers.now


@pytest.mark.parametrize("seconds_a_deal", [0.001, 0.01, 0.05])
def test_it_keeps_to_its_share_of_the_time(seconds_a_deal):
    found, seconds = measurements(100, seconds_a_deal, champion_of=lambda number: number)
    last_one = found[-1].games / 2 * seconds_a_deal
    assert 0.02 * 100 < seconds <= 0.03 * 100 + last_one
    assert found[0].generation == 1 and found[-1].generation > 80


def test_a_reigning_champion_is_measured_more_sharply_and_then_no_more():
    found, _ = measurements(30, 0.0001, champion_of=lambda number: 1)
    assert [one.games for one in found] == [20, 60, 140, 200]
    assert found[-1].score_error < found[0].score_error


@pytest.mark.parametrize(("recipe", "has_brain"), [("classic", True), ("learn", False)])
def test_it_changes_no_result(tmp_path, recipe, has_brain):
    runs, measured = {}, {}
    for share in (0, 1):
        folder = tmp_path / str(share)
        settings = {"strength.share": share, "brain.enabled": has_brain}
        runs[share] = local_runs.evolve(folder, recipe, settings, generations=3)
        with RunReader(RunFolder(folder)) as reader:
            measured[share] = reader.strengths_at(range(4))
    assert (runs[0].digest, runs[0].games) == (runs[1].digest, runs[1].games)
    assert len({(tmp_path / name / "champion.json").read_bytes() for name in "01"}) == 1
    assert measured[0] == [runs[0].strength] == measured[1][-1:]
    assert measured[1][0].generation == 1


def test_fixed_generations_give_one_curve_through_any_interruption(tmp_path):
    def press_ctrl_c(report):
        if report.generation == 2:
            raise KeyboardInterrupt

    given = {"settings": {"strength.every": 2, "strength.share": 1}, "generations": 5}
    local_runs.evolve(tmp_path / "whole", **given)
    with pytest.raises(KeyboardInterrupt):
        local_runs.evolve(tmp_path / "parts", **given, on_generation=press_ctrl_c)
    local_runs.resume(tmp_path / "parts")
    whole, parts = (
        [replace(one, seconds=0) for one in api.history(tmp_path / name)]
        for name in ("whole", "parts")
    )
    assert whole == parts
    assert [one.strength_games for one in whole] == [None, 20, None, 20, 20]
    short = local_runs.evolve(tmp_path / "short", generations=4)
    assert (whole[3].strength, whole[3].digest) == (short.strength.score, short.digest)
