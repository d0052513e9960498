"""The migrations: how runs, champion files and settings of older versions become today's.

Only this module knows an old format. Every reader passes what it has read through one of the three
`upgrade_` functions, and then sees only the current format.

To change a format, raise `DATA_VERSION` and append a `Migration` to `MIGRATIONS`. Its functions
edit plain data in place. They must use no class of Ludogen's, since those go on changing.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from ludogen.games.core.spec import format_spec, parse_spec

Data = dict[str, Any]


class StoredRun(Protocol):
    """A run's database, as a migration sees it. Every table's first column is its key."""

    def meta(self, name: str) -> Any:
        """Return an item of the run's metadata, or `None`."""

    def set_metadata(self, **metadata: Any) -> None:
        """Add or replace items of the run's metadata."""

    def ensure_table(self, name: str, columns: str) -> None:
        """Make a table with these SQL columns, unless the run has it."""

    def read(self, table: str, has_checksums: bool = True) -> dict[Any, Any]:
        """Return the unpacked values of a table of two columns, by key."""

    def write(self, table: str, values: Mapping[Any, Any]) -> None:
        """Add or replace values in a table of two columns, each with a checksum."""


class Migration(NamedTuple):
    """One step, from the version before `version`."""

    version: int
    champion: Callable[[Data], None]
    """Takes the JSON object of a champion file, whose checksum has been verified."""

    settings: Callable[[Data, str, bool], Iterator[str]]
    """Takes nested settings, their recipe's name, and whether they are known to be of the older
    version. If that is not known, it may change only the keys that the newer version lacks. It
    yields a note for the user on each change."""

    run: Callable[[StoredRun], None]
    """Takes a run of any kind. This is also called whenever an old run is only read, as by each
    poll of the dashboard, so it must leave the large tables alone."""


def upgrade_champion(fields: Data, version: int) -> None:
    """Bring the JSON object of a champion file from `version` to the current format."""
    for migration in _after(version):
        migration.champion(fields)


def upgrade_settings(values: Data, recipe: str, version: int | None) -> list[str]:
    """Bring nested settings for `recipe` to the current format, and return notes on the changes.

    The `version` is `None` for those that state none, such as the keys of `--set`.
    """
    steps = _after(version or 1)
    return [note for step in steps for note in step.settings(values, recipe, version is not None)]


def upgrade_run(run: StoredRun, version: int) -> None:
    """Bring a run of any kind from `version` to the current format."""
    for migration in _after(version):
        migration.run(run)


def _after(version: int) -> list[Migration]:
    return [migration for migration in MIGRATIONS if migration.version > version]


# Version 2. Releases 0.1.0 and 0.2.0 both wrote version 1, and the later one added keys and tables.


def _champion_2(fields: Data) -> None:
    fields["game"].setdefault("inputs_version", 1)


def _settings_2(values: Data, recipe: str, is_old: bool) -> Iterator[str]:
    yield from ()


def _run_2(run: StoredRun) -> None:
    kind = run.meta("kind")
    if kind == "evolution":
        _evolution_2(run)
    elif kind == "study":
        run.set_metadata(recipes=[arm | _recipe_2(arm.get) for arm in run.meta("recipes")])
    elif kind in ("match", "tournament"):
        _contest_2(run)


def _evolution_2(run: StoredRun) -> None:
    run.ensure_table("champions", "id INTEGER PRIMARY KEY, genome BLOB NOT NULL")
    run.ensure_table("examples", "generation INTEGER PRIMARY KEY, part BLOB NOT NULL")
    run.ensure_table("efforts", "generation INTEGER PRIMARY KEY, effort BLOB")
    run.set_metadata(**_recipe_2(run.meta))
    # The learn recipe kept past champions of its own among the last generation's genomes.
    if run.meta("settings")["recipe"] == "learn" and (memory := run.meta("memory")):
        genomes = run.read("genomes", has_checksums=False)
        run.write("champions", {id: genomes[id] for id in memory["hall"]})
        run.set_metadata(extra_champions=memory["hall"])


def _recipe_2(meta: Callable[[str], Any]) -> Data:
    """Return the items that change in the metadata of an evolution, or of one arm of a study."""
    settings = {"games": None, "judge": None} | _without_editions(meta("settings"), meta)
    settings["strength"].setdefault("every", None)
    list(_settings_2(settings, settings["recipe"], is_old=True))
    return {"game": meta("game") | {"inputs_version": 1}, "settings": settings}


def _without_editions(value: Any, meta: Callable[[str], Any]) -> Any:
    """Rewrite the specs `champion:edition=N`. The run holds a copy of the file that each meant."""

    def rewrite(spec: re.Match[str]) -> str:
        options = parse_spec(spec[0])[1]
        if "edition" not in options:
            return spec[0]
        if options.pop("edition") != "1":
            return format_spec("champion", options)
        (path,) = (path for path in meta("files") if re.search(r"champions/\w+-1\.json$", path))
        return format_spec("net", {"path": path, **options})

    if isinstance(value, dict):
        return {key: _without_editions(item, meta) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_editions(item, meta) for item in value]
    # A spec is the whole text, or stands in brackets as an option of another.
    pattern = r"(?i)(?:^|(?<=\[))\s*champion\s*:(?:[^][]|\[[^]]*])*"
    return re.sub(pattern, rewrite, value) if isinstance(value, str) else value


def _contest_2(run: StoredRun) -> None:
    plan = run.meta("plan")
    if "judge" in plan:
        return  # Release 0.2.0 began it, so it lacks nothing.
    run.set_metadata(
        plan={"draw_after": 0, "judge": None, "judge_name": None, "is_timed": False} | plan,
        totals={"is_exhausted": False} | run.meta("totals"),
        overall=run.meta("overall") and _tally_2(run.meta("overall")),
    )
    run.write("tallies", {table: _tally_2(tally) for table, tally in run.read("tallies").items()})


def _tally_2(tally: Data) -> Data:
    seats = len(tally["results"])
    defaults = {
        "effort": np.zeros((seats, 3), np.int64),
        # The most that the squares can have been, which can only widen an interval.
        "duel_squares": tally["duels"] * 2 * math.factorial(seats),
        "adjusted": None,
        "repeats": np.zeros((0, 3), np.int64),
    }
    return defaults | tally


MIGRATIONS = [Migration(2, _champion_2, _settings_2, _run_2)]
