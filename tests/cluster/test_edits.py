"""An edit ends a run's resuming, but neither its evolution nor its champion."""

from pathlib import Path

import pytest
from local_runs import evolve, fork, resume

from ludogen.cluster import api


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_edited_game(tmp_path):
    game, notes = Path(api.new("game", tmp_path / "four")), []
    settings = {"network.depth": 1, "strength.opponent": "random", "selection.opponents": []}
    run = evolve(tmp_path / "run", "learn", settings, game=game, generations=1).folder
    table = {"players": [run, "random"], "game": game, "games": 6, "workers": 0}
    before = api.match(**table)

    replace(game, "ROWS = 6", "ROWS = 6  # As in the shops.")
    with pytest.raises(api.InputError, match=r"another edition of four.*evolve --from"):
        resume(run, game=game, generations=2)
    assert api.match(**table, on_note=notes.append).players == before.players
    forked = fork(run, tmp_path / "fork", game=game, generations=1, on_note=notes.append)
    assert resume(forked.folder, game=game, generations=2).generation == 2
    assert len([note for note in notes if "another edition of four" in note]) == 2

    replace(game, "ROWS = 6", "ROWS = 4")
    notes.clear()
    lower = fork(run, tmp_path / "lower", game=game, generations=1, on_note=notes.append).folder
    met = api.match([run, lower], game=game, games=6, workers=0, on_note=notes.append)
    assert met.games == 6
    # Each of the 14 cells that are gone had a fact for each colour and seat.
    assert len([note for note in notes if "56 of its inputs are lost, and 0 are new" in note]) == 2


@pytest.mark.parametrize("recipe", ["learn", "classic"])
def test_weights_follow_the_names_of_their_inputs(tmp_path, recipe):
    game = Path(api.new("game", tmp_path / "four"))
    settings = {"strength.games": 0}
    run = evolve(tmp_path / "run", recipe, settings, game=game, generations=1).folder

    def values(player):
        texts = ("start 4", "start 4 4 3", "start 1 2 3 4 5")
        return [api.evaluate(player, text, 0, game=game).value for text in texts]

    before = values(run)
    # The facts of this attribute come first, so all the others get new numbers.
    replace(game, "        column.append(", "        self.bell = move\n        column.append(")
    api.export(run, champion=tmp_path / "exported.json", game=game)
    assert values(run) == values(tmp_path / "exported.json") == before
    assert len(set(before)) > 1


def test_mended_strategy(tmp_path):
    file, notes = Path(api.new("strategy", tmp_path / "climber")), []
    replace(file, "argmax", "argmin")
    run = evolve(tmp_path / "run", file, {"strategy.children": 2}, generations=1).folder

    replace(file, "argmin", "argmax")
    replace(file, ", step: float = 0.05) -> None:", ") -> None:")
    replace(file, "children, step\n", "children, 0.1\n")
    with pytest.raises(api.InputError, match=r"not this run's strategy.*evolve --from"):
        resume(run, recipe=file, generations=2)
    forked = fork(run, tmp_path / "fork", recipe=file, generations=1, on_note=notes.append)
    # It scores three genomes and the champion, and then tests a challenger against that.
    assert (forked.state, forked.games) == ("finished", 4 * 8 + 2 * 80)
    assert any("strategy has been edited" in note for note in notes)
