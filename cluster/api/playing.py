"""A person's games, and their results."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ludogen.cluster.api.objects import Spec
from ludogen.cluster.play.data_folder import DataFolder
from ludogen.cluster.play.scores import Scores, all_scores, ladder_scores
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import as_texts

if TYPE_CHECKING:
    from ludogen.cluster.play.sitting import Sitting


@contextlib.contextmanager
def play(
    players: Sequence[Spec] = (),
    *,
    game: Spec | None = None,
    seat: int | str | None = None,
    seed: int | None = None,
    stats: str | Path | None = None,
    brain: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    on_note: Callable[[str], None] | None = None,
) -> Iterator["Sitting"]:
    """A game for a person, whose moves the caller supplies. It is logged as soon as it ends."""
    # `scores` needs none of these, and numba is slow to import.
    from ludogen.cluster.driver.decisions import ClusterThinker
    from ludogen.cluster.driver.launch import announcing_compiles
    from ludogen.cluster.play.seating import choose_game, seat_players
    from ludogen.cluster.play.sitting import Sitting
    from ludogen.cluster.session.listeners import log_note

    listed = as_texts(players)
    data, note = DataFolder(stats), on_note or log_note
    with ClusterThinker(address, workers, note) as thinker, announcing_compiles(note):
        rules = choose_game(listed, game)
        seating = seat_players(rules, listed, data, seat, None if brain is None else Path(brain))
        if stats is not None and seating.ladder_level is None:
            raise InputError("--stats is for the ladder. Use --game checkers, and name no player.")
        yield Sitting(seating, data, thinker, seed)


def scores(stats: str | Path | None = None) -> Scores:
    """The person's results and ladder; or, given `stats`, only those in that ladder's file."""
    return all_scores(DataFolder()) if stats is None else ladder_scores(DataFolder(stats))
