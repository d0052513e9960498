"""A method of a user's class that never returns is named, and its run can be stopped."""

import threading

import pytest

from ludogen.cluster import api
from ludogen.games.authoring import hangs

# `search` follows the estimate to a height that no random game reaches. The game itself shortens
# the wait, so that this holds on a worker too.
TOWER = """\
import time
from ludogen.games.authoring import hangs
hangs.PATIENCE_SECONDS = 1

class Tower:
    def __init__(self):
        self.blocks = []
    def turn(self):
        return len(self.blocks) % 2
    def moves(self):
        return range(10) if len(self.blocks) < 8 else []
    def play(self, block):
        self.blocks.append(block)
        while self.blocks == [9] * 8:
            time.sleep(0.05)
    def estimate(self, seat):
        return sum(self.blocks)
    def winner(self):
        return sum(self.blocks) % 2
"""


@pytest.mark.parametrize("workers", [0, 1])
def test_a_hang_is_named_and_can_be_stopped(workers, shared_ray, tmp_path, monkeypatch):
    monkeypatch.setattr(hangs, "PATIENCE_SECONDS", 1)
    file, folder, notes = tmp_path / "tower.py", tmp_path / "run", []
    file.write_text(f"{TOWER}# With {workers} workers.")
    stopper = threading.Thread(target=api.stop, args=[folder])

    def on_note(note):
        if note.startswith(hangs.HANG):
            notes.append(note)
            # The first note comes from the games that compile the kernels, before there is a run.
            if len(notes) == 2:
                stopper.start()

    players, place = ["search:depth=1"] * 2, {"out": folder, "workers": workers}
    result = api.match(players, game=file, opening_plies=0, on_note=on_note, **place)
    stopper.join()
    assert (result.state, len(notes)) == ("stopped", 2)
    for note in notes:
        assert f"play has not returned after 1 s, and is at {file}, line 15." in note
        assert "The position is 'start 9 9 9 9 9 9 9 9'." in note
