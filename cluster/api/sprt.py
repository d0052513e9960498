"""The sequential probability ratio test, on counts from anywhere. It does not import numba."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from ludogen.agents.stats.elo import estimate_elo, open_end_of
from ludogen.agents.stats.sprt import Sprt
from ludogen.cluster.api.notebook import shown_as_table
from ludogen.cluster.store.results import SprtReport, SprtResult
from ludogen.games.core.errors import InputError
from ludogen.games.core.options import Options


class _Counts(Options):
    pairs: tuple[Annotated[int, Field(ge=0, le=10**12)], ...]


@shown_as_table
def sprt(
    pairs: Sequence[int],
    elo0: float,
    elo1: float,
    *,
    alpha: float | None = None,
    beta: float | None = None,
) -> SprtResult:
    """Apply the test of `match` to counts, and return its LLR, its verdict and the Elo.

    `pairs` counts the pairs of games in which a player took 0, ½, 1, 1½ and 2 points. `elo0` and
    `elo1` are the hypotheses, in normalised Elo, and `alpha` and `beta` are the error rates.
    """
    test = Sprt.given(elo0, elo1, alpha, beta)
    counts = _Counts.checked({"pairs": list(pairs)}, "Bad option").pairs
    if len(counts) != 5:
        raise InputError(
            f"--pairs takes five counts, from both games lost to both won, not {len(counts)}."
        )
    llr = test.llr(counts)
    verdict, elo, report = test.verdict(llr), estimate_elo(counts), SprtReport.of(test)
    return SprtResult(llr, verdict, *elo, report, unbounded=open_end_of(counts))
