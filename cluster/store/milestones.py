"""The generations whose champions a run keeps. They are evenly spread over its doublings."""

MOST_MILESTONES = 32
_IN_A_DOUBLING = (4, 4, 4, 4, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1)
"""From the doubling that is under way, backward. Each divides the one before."""


def milestones(last: int) -> list[int]:
    """For a run whose last generation is `last`. One that is left out never comes back."""
    kept = {0, min(1, last), last}
    for exponent, count in zip(reversed(range(last.bit_length())), _IN_A_DOUBLING, strict=False):
        first = 1 << exponent
        kept.update(range(first, min(2 * first, last), max(1, first // count)))
    return sorted(kept)


def outlasts_its_generation(number: int) -> bool:
    return number in milestones(number + 1)
