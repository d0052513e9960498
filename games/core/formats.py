"""What all stored formats share, and what a player must know of a run's folder."""

from ludogen.games.core.errors import InputError, shown

CHAMPION_NAME = "champion.json"
DATABASE_NAME = "run.sqlite"
RUN_VERSION = 1


def check_version(found: object, known: int, source: object) -> None:
    if found != known:
        is_newer = isinstance(found, int) and found > known
        raise InputError(
            f"{source} has format version {shown(found)}, and this Ludogen reads version {known}. "
            + ("Upgrade Ludogen." if is_newer else "It is damaged or mistyped.")
        )
