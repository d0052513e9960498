"""The rating of a run's champions, and the file in its folder that holds the last one."""

import json
from dataclasses import asdict, dataclass

from pydantic import TypeAdapter

from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import MEBIBYTE, naming_os_error, read_text, write_atomically
from ludogen.games.core.formats import check_version

_FORMAT, _VERSION = "ludogen-rating", 1


@dataclass(frozen=True)
class RatingPoint:
    """The rating of the champion of one generation."""

    generation: int
    games: int
    """The games that the run had played by then."""

    elo: float
    elo_error: float
    """The half-width of the 95% interval."""

    champion: int
    """The champion's id. A champion that reigned for long has several points."""

    unbounded: str | None
    """The ends of the interval that are open, if any: above, below or both."""


@dataclass(frozen=True)
class RunRating:
    """The ratings of a run's past champions, and whether the run is still gaining."""

    folder: str
    game: str
    points: tuple[RatingPoint, ...]
    anchor: str | None
    """The player whose Elo is 0. Without one, the champions' mean is."""

    judge: str | None
    """The player that took the luck out of the games, if any did."""

    trend: str
    """One of gaining, levelling, flat and falling; or unknown, if there are too few points."""

    verdict: str
    """The trend as a sentence, with its figures."""

    elo_per_doubling: float | None
    """The Elo gained for each doubling of the generations, over the last three doublings."""

    elo_per_doubling_error: float | None
    since: int | None
    """The first generation in those doublings."""

    last_doubling: float | None
    """The Elo gained in the last doubling alone."""

    last_doubling_error: float | None
    circles: tuple[tuple[int, ...], ...]
    """Generations whose champions each clearly beat the next, and the last the first."""

    warnings: tuple[str, ...]
    games: int
    """The games that were played for this rating."""

    seconds: float
    digest: str


def write_rating(folder: RunFolder, rating: RunRating) -> None:
    """Keep a rating in its run's folder, in place of the last one."""
    text = json.dumps({"format": _FORMAT, "version": _VERSION, **asdict(rating)})
    with naming_os_error(f"Cannot write {folder.rating}"):
        write_atomically(folder.rating, f"{text}\n".encode())


def read_rating(folder: RunFolder) -> RunRating | None:
    """Return the rating that is kept in a run's folder, or `None` if there is none."""
    # A link could lead out of the run.
    if folder.rating.is_symlink() or not folder.rating.is_file():
        return None
    try:
        fields = json.loads(read_text(folder.rating, MEBIBYTE))
        check_version(fields["version"], _VERSION, folder.rating)
        return TypeAdapter(RunRating).validate_python(fields)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{folder.rating} is damaged. Run `ludogen rate` again.") from None
