"""A seed gives the same results here as on the machine that pinned them."""

import pytest

from release import playthrough
from release.pins import assert_kept, empty_folder, pinned
from release.seeded import CASES

FILES = sorted(playthrough.FOLDER.glob("*.txt"))


@pytest.mark.parametrize("name", CASES)
def test_a_seed_gives_what_it_gave(name):
    """After a change that is meant to alter results, run `python -m release seeds` in tests/."""
    with empty_folder():
        assert_kept(pinned("seeded")["cases"][name], CASES[name]())


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_game_plays_through_as_it_did(file):
    text = file.read_text()
    assert playthrough.play_again(text).split("\n\n") == text.split("\n\n")


def test_every_playthrough_has_its_file():
    assert sorted(map(playthrough.file_of, playthrough.GAMES)) == FILES
