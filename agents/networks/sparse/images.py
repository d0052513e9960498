"""Training on the symmetric images of positions, which are examples with the same value."""

from functools import lru_cache
from typing import Literal

import numpy as np

from ludogen.games import Array, Game, below
from ludogen.games.core.jit import threaded_kernel

Symmetries = Literal["none", "board", "all"]
"""Which symmetries to use. Those of the "board" are the ones that keep the seats."""


@lru_cache(maxsize=16)
def symmetry_images(game: Game, facts: str, which: Symmetries) -> Array:
    """Return int16[symmetry, fact]: the image of each fact of a set, or -1 where it is unknown.

    The first row is the identity. A symmetry that changes the facts as another does has no row.
    """
    rows = [np.arange(game.fact_sets[facts])]
    for name in game.symmetries if which != "none" and game.grid else ():
        assert game.grid
        is_wanted = which == "all" or not game.grid.symmetry(name).swaps_seats
        images = game.fact_images(facts, name) if is_wanted else None
        if images is not None and not any(_agree(images, row) for row in rows):
            rows.append(images)
    table = np.array(rows, np.int16)
    table.flags.writeable = False
    return table


def _agree(images: Array, others: Array) -> bool:
    return bool((np.equal(images, others) | np.less(images, 0) | np.less(others, 0)).all())


@threaded_kernel
def write_images(examples: Array, first_column: int, images: Array, key: int, out: Array) -> None:
    """Copy each example to `out`, with its facts mapped through a random row of `images`.

    `first_column` holds the count of the facts. If a fact has no image, the example stays as it is.
    """
    for row in range(len(examples)):
        example, image, table = examples[row], out[row], images[below(key, row, len(images))]
        for column in range(first_column + 1):
            image[column] = example[column]
        facts, mapped, lowest = example[first_column + 1 :], image[first_column + 1 :], 0
        for index in range(example[first_column]):
            mapped[index] = table[np.uint16(facts[index])]
            lowest = min(lowest, mapped[index])
        for index in range(example[first_column] if lowest < 0 else 0):
            mapped[index] = facts[index]
