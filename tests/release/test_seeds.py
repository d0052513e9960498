"""The same seed gives the same run, match or game as it did in the release that pinned it."""

import pytest

from ludogen.agents.players import registry
from release import playthrough
from release.pins import assert_kept, empty_folder, pinned
from release.seeded import CASES

PINNED = pinned("seeded")
FILES = sorted(playthrough.FOLDER.glob("*.txt"))


@pytest.mark.parametrize(("section", "name"), [(s, name) for s in PINNED for name in PINNED[s]])
def test_a_seed_gives_what_it_gave(section, name, monkeypatch):
    monkeypatch.setattr(registry, "LATEST_EDITION", "1")
    with empty_folder():
        assert_kept(PINNED[section][name], CASES[section][name]())


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_game_plays_through_as_it_did(file):
    text = file.read_text()
    assert playthrough.play_again(text).split("\n\n") == text.split("\n\n")


def test_every_case_has_its_pin():
    assert {s: set(CASES[s]) for s in CASES} == {s: set(PINNED[s]) for s in PINNED}
    assert sorted(map(playthrough.file_of, playthrough.GAMES)) == FILES
