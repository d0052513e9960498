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
    generation: int
    games: int
    """Played by the run up to then."""

    elo: float
    elo_error: float
    """The half-width of the 95% interval."""

    champion: int
    """Its id. One that reigned for long has several points."""

    unbounded: str | None
    """above, below or both: the ends of the interval that are open."""


@dataclass(frozen=True)
class RunRating:
    folder: str
    game: str
    points: tuple[RatingPoint, ...]
    anchor: str | None
    """The player whose Elo is 0. Without one, the champions' mean is."""

    judge: str | None
    """If the luck was taken out, by whom."""

    trend: str
    """gaining, levelling, flat or falling; or unknown, with too few points."""

    verdict: str
    """The same in words, with its figures."""

    elo_per_doubling: float | None
    """Of the generations, over their last three doublings."""

    elo_per_doubling_error: float | None
    since: int | None
    """The first generation in those doublings."""

    last_doubling: float | None
    """The Elo gained in the last one alone."""

    last_doubling_error: float | None
    circles: tuple[tuple[int, ...], ...]
    """Generations whose champions each clearly beat the next, and the last the first."""

    warnings: tuple[str, ...]
    games: int
    """Played for this rating."""

    seconds: float
    digest: str


def write_rating(folder: RunFolder, rating: RunRating) -> None:
    text = json.dumps({"format": _FORMAT, "version": _VERSION, **asdict(rating)})
    with naming_os_error(f"Cannot write {folder.rating}"):
        write_atomically(folder.rating, f"{text}\n".encode())


def read_rating(folder: RunFolder) -> RunRating | None:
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
