"""A game with one kind of inputs gets the other, and a game's page numbers them."""

import re
from pathlib import Path

import pytest

from ludogen.cluster import api
from ludogen.games import InputError, load_game

SOURCE = (Path(__file__).parents[2] / "examples" / "connect_four.py").read_text()
POSITION = "-/-/O/X/-/-/-"


def without(folder, *parts):
    text = SOURCE
    for part in parts:
        text, count = re.subn(part, "", text, flags=re.DOTALL)
        assert count
    (folder / "mine.py").write_text(text)
    return folder / "mine.py"


def test_features_follow_from_facts(tmp_path):
    sizes = r"    @property\n    def feature_sets.*?\n\n"
    file = without(tmp_path, r"@games.write_features.*?\n\n\n", sizes)
    found = api.inputs(POSITION, 0, game=file)
    assert found.facts == (28, 43)
    assert found.features == {"facts": tuple(10_000 * (fact in (28, 43)) for fact in range(112))}


def test_facts_follow_from_features(tmp_path):
    sizes = r"    (sparse_inputs|max_active): .*?\n"
    file = without(tmp_path, r"@games.list_active.*?\n\n\n", sizes)
    assert load_game(file).sparse_inputs == 28 * 42
    # The features 12 and 18 are -1,000 and 1,000, which have ten binary digits.
    assert api.inputs(POSITION, 0, game=file).facts == (28 * 12 + 14 + 9, 28 * 18 + 9)


def test_a_rule_and_its_sizes_go_together(tmp_path):
    with pytest.raises(InputError, match=r"no registered list_active.*leave sparse_inputs out"):
        load_game(without(tmp_path, r"@games.list_active.*?\n\n\n"))
    with pytest.raises(InputError, match="lacks max_active, which list_active needs"):
        load_game(without(tmp_path, r"    max_active: .*?\n"))


def ewn_facts_by_the_manual(position, seat):
    cells = position.split()[0].replace("/", "")
    white, black = (
        {n: divmod(row.index(mark), 5) for n, mark in enumerate(marks, 1) if mark in row}
        for marks, row in (("ABCDEF", cells), ("abcdef", cells[::-1]))
    )
    sides = [black, white] if seat else [white, black]

    def movable(stones, face):
        below, above = [n for n in stones if n <= face], [n for n in stones if n >= face]
        return {*below[-1:], *above[:1]}

    def takes(stones, face, r, k):
        steps = {(stones[n][0] - (4 - r), stones[n][1] - (4 - k)) for n in movable(stones, face)}
        return bool(steps & {(0, 1), (1, 0), (1, 1)})

    lean = [sum((r - k) * (9 - r - k) * (15 + n) for n, (r, k) in side.items()) for side in sides]
    for s, stones in enumerate(sides):
        for n, (r, k) in stones.items():
            c = 5 * k + r if lean[0] < lean[1] else 5 * r + k
            f = sum(n in movable(stones, face) for face in range(1, 7))
            yield from (300 * s + 12 * c + n - 1, 300 * s + 12 * c + 5 + f)
            if t := sum(takes(sides[1 - s], face, r, k) for face in range(1, 7)):
                yield 600 + 245 * s + 49 * max(r, k) + 7 * f + t


@pytest.mark.parametrize(
    "position",
    ["abc../de.../f..A./...BC/..DEF b -", "..c../.e.../.fA../a..B./....F w -"],
)
def test_the_manual_suffices_to_compute_facts(position):
    for seat in range(2):
        assert api.inputs(position, seat).facts == tuple(ewn_facts_by_the_manual(position, seat))
