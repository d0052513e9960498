"""Batches of examples, indexed so that a step of training visits only the rows that they touch.

A step first finds the *terms* of its gradient, each as long as a row of the network. Each example
has one term, which belongs to the rows of all its true facts. The rows after the facts' are touched
by every example, so the batch is split into *parts*, and each part has a term for each such row.
A row's gradient is the sum of its terms, in order. The size of the batch fixes all of this, so it
does not matter which core or device does which share of the work.
"""

import math
from typing import NamedTuple

import numpy as np

from ludogen.agents.learning.replay_buffer import FACTS
from ludogen.games import Array, inline
from ludogen.games.core.jit import threaded_kernel

# The columns of a visit: the row, where its terms begin in `Plan.terms`, and the number of steps
# until the row's next visit or the end of the plan. The next visit's terms begin where these end.
ROW, FIRST_TERM, GAP = range(3)
_SMALLEST_PART = 32


class Plan(NamedTuple):
    """Some steps of training. The first visits every row, and the others those that they touch."""

    examples: Array  # int16[step, example, column]
    targets: Array  # float32[step, example], from -1 to 1
    part: int  # the examples in each part of a batch but the last
    spans: Array  # int32[step, 2]: its first visit, and the one after its last
    visits: Array  # int32[visit, 3]
    terms: Array  # int32: the numbers of terms, which count the examples' first and then the parts'
    factors: Array  # float32[step, gap - 1, factor]: the optimiser's numbers for a visit


def part_size(batch: int) -> int:
    """Return the examples in a part. Small parts spread better, and large ones add fewer terms."""
    return max(_SMALLEST_PART, math.isqrt(2 * batch))


def indexed(examples: Array, facts: int, other_rows: int) -> tuple[Array, Array, Array]:
    """Return the `spans`, `visits` and `terms` of a plan, for a network with these rows."""
    (steps, batch, _), rows = examples.shape, facts + other_rows
    parts = -(-batch // part_size(batch))
    spans, visits = np.empty((steps, 2), np.int32), np.empty((steps * rows + 1, 3), np.int32)
    terms = np.empty(examples[:, :, FACTS].sum() + steps * parts * other_rows, np.int32)
    places, next_steps = np.empty(rows, np.int32), np.full(rows, steps, np.int32)
    count = _index(examples, facts, parts, places, next_steps, spans, visits, terms)
    return spans, visits[: count + 1], terms


@threaded_kernel
def _index(
    examples: Array,
    facts: int,
    parts: int,
    places: Array,
    next_steps: Array,
    spans: Array,
    visits: Array,
    terms: Array,
) -> int:
    """Sort each step's terms by row, with a counting sort. Return the number of visits."""
    count = used = 0
    # The last step comes first, so that each visit knows the row's next.
    for step in range(len(examples) - 1, -1, -1):
        _count_terms(examples[step], facts, parts, places)
        spans[step, 0] = count
        for row in range(len(places)):
            # An untouched row's visit is overwritten, which is faster than a branch.
            is_visited = (places[row] > 0) | (step == 0)
            visits[count, ROW], visits[count, FIRST_TERM] = row, used
            visits[count, GAP] = next_steps[row] - step
            next_steps[row] -= visits[count, GAP] * is_visited
            places[row], used, count = used, used + places[row], count + is_visited
        spans[step, 1] = count
        _place_terms(examples[step], facts, parts, places, terms)
    visits[count, FIRST_TERM] = used
    return count


@inline
def _count_terms(batch: Array, facts: int, parts: int, counts: Array) -> None:
    for row in range(len(counts)):
        counts[row] = parts if row >= facts else 0
    for example in range(len(batch)):
        for column in range(FACTS + 1, FACTS + 1 + batch[example, FACTS]):
            counts[np.uint16(batch[example, column])] += 1


@inline
def _place_terms(batch: Array, facts: int, parts: int, places: Array, terms: Array) -> None:
    for example in range(len(batch)):
        for column in range(FACTS + 1, FACTS + 1 + batch[example, FACTS]):
            row = np.uint16(batch[example, column])
            place = places[row]
            terms[np.uint32(place)], places[row] = example, place + 1
    other_rows = len(places) - facts
    for other in range(other_rows):
        for part in range(parts):
            terms[places[facts + other] + part] = len(batch) + part * other_rows + other
