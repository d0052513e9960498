"""A person's results. This is apart from `playing.py` so that it need not import numba."""

from pathlib import Path

from ludogen.cluster.api.notebook import shown_as_table
from ludogen.cluster.play.scores import (
    DataFolder,
    LadderScore as LadderScore,
    LoggedGame as LoggedGame,
    Rivalry as Rivalry,
    Scores,
    all_scores,
    ladder_scores,
)


@shown_as_table
def scores(stats: str | Path | None = None) -> Scores:
    """Return the person's results and ladder; or, given `stats`, only that ladder file's."""
    return all_scores(DataFolder()) if stats is None else ladder_scores(DataFolder(stats))
