"""The migrations: how runs, champion files and settings of older versions become today's.

Only this module knows an old format. Every reader passes what it has read through one of the three
`upgrade_` functions, and then sees only the current format.

To change a format, raise `DATA_VERSION` and append a `Migration` to `MIGRATIONS`. Its functions
edit plain data in place. They must use no class of Ludogen's, since those go on changing.
"""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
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
# In version 2, deep networks are sparse ones with a second layer, a game's sets of facts have
# names, and `learn` is the trainer of `selfplay` with a short budget. Plain classes and
# OpenSpiel's games have more telling inputs, whose names are stored with the networks.

_DEEP_FACTS = {"checkers": "pieces", "crusher": "history", "switch": "extended", "ewn": "basic"}
_LEARN_MOVED_TO_PLAY = ("trace", "exploration", "discount")
_LEARN_RETIRED = {
    "population": ("keep", "momentum", "smoothing"),
    "selection": ("hall_of_fame", "moves", "rounds", "title_moves", "title_rounds"),
}
# These keys still exist, but mean other things.
_LEARN_REDEFINED = {"population": ("size", "mutation"), "learning": ("batch", "rate", "halving")}
_LEARN_OLD_TITLE_LEAD, _LEARN_OLD_LEARNERS = 1.3, 8
_RATINGS_2 = """
    generation INTEGER PRIMARY KEY, value REAL NOT NULL, error REAL NOT NULL,
    since INTEGER NOT NULL, gain REAL NOT NULL, gain_error REAL NOT NULL, trend TEXT NOT NULL
"""


def _champion_2(fields: Data) -> None:
    game, network = fields["game"], fields["network"]
    game |= _inputs_2(game)
    if network["kind"] == "sparse":
        network.update(facts="basic", second=0)
    elif network["kind"] == "deep":
        network.update(kind="sparse", facts=_facts_2(network["facts"], game["spec"]), second=32)


def _inputs_2(game: Data) -> Data:
    """Return what a game's identity gains. Only the inputs of games from outside have changed."""
    return {"inputs_version": 1} | ({"has_old_inputs": True} if "origin" in game else {})


def _facts_2(old: str, game: str) -> str | None:
    """Return the new name of a set of facts. `None` stands for the game's first set."""
    return "basic" if old == "sparse" else _DEEP_FACTS.get(game.partition(":")[0])


def _settings_2(values: Data, recipe: str, is_old: bool) -> Iterator[str]:
    network = _table(values, "network")
    if network.get("kind") == "deep":
        network.update(kind="sparse", second=32)
        yield "network.kind = deep is now network.kind = sparse with network.second = 32."
    if recipe == "selfplay" and (old := network.get("facts")) in ("sparse", "deep"):
        network["facts"] = new = _facts_2(old, game="")
        yield f"network.facts = {old} is now {new or 'the default, the first set of the game'}."
    if recipe == "learn":
        yield from _learn_settings_2(values, is_old)


def _learn_settings_2(values: Data, is_old: bool) -> Iterator[str]:
    learning, play, renamed = _table(values, "learning"), {}, []
    for key in _LEARN_MOVED_TO_PLAY:
        if key in learning:
            play[key] = learning.pop(key)
            renamed.append(f"learning.{key} is play.{key}")
    # A value of the wrong type or size stays where it is, and is refused with the other mistakes.
    if _is_count(learning.get("moves")):
        positions = _LEARN_OLD_LEARNERS * int(learning.pop("moves"))
        play |= {"positions": min(10**9, positions), "nodes": 1}
        renamed.append(f"learning.moves is play.positions = {play['positions']}")
    if _is_count(learning.get("depth")):
        depth = int(learning.pop("depth"))
        play["nodes"] = 1 if depth == 1 else min(10**6, 8 ** min(depth, 7))
        renamed.append(f"learning.depth is play.nodes = {play['nodes']}")
    if renamed:
        if isinstance(given := values.get("play", {}), dict):
            values["play"] = play | given
        yield f"Settings of the learn recipe have been renamed: {'; '.join(renamed)}."

    if dropped := _drop(values, _LEARN_RETIRED):
        yield f"These settings of the learn recipe have no effect any more: {dropped}."
    if is_old and _table(values, "selection").get("title_lead") == _LEARN_OLD_TITLE_LEAD:
        del values["selection"]["title_lead"]
    if is_old and (dropped := _drop(values, _LEARN_REDEFINED)):
        yield (
            "These settings of the learn recipe meant other things in version 1, so they take "
            f"their defaults: {dropped}. Write version = 2 in the file to set them."
        )


def _table(values: Data, name: str) -> Data:
    """Return a table of settings, which a user may have left out or mistyped."""
    return table if isinstance(table := values.get(name), dict) else {}


def _is_count(value: Any) -> bool:
    return isinstance(value, int | np.integer) and int(value) >= 1


def _drop(values: Data, keys: Mapping[str, Sequence[str]]) -> str:
    """Remove any of these keys from their tables, and return a list of those that were there."""
    found = [(name, key) for name in keys for key in keys[name] if key in _table(values, name)]
    for name, key in found:
        del values[name][key]
    return ", ".join(f"{name}.{key}" for name, key in found)


def _run_2(run: StoredRun) -> None:
    kind = run.meta("kind")
    if kind == "evolution":
        _evolution_2(run)
    elif kind == "study":
        run.set_metadata(recipes=[arm | _recipe_2(arm.get) for arm in run.meta("recipes")])
    elif kind in ("match", "tournament"):
        _contest_2(run)
    elif kind == "tuning":
        run.set_metadata(plan=_plan_2(run))


def _evolution_2(run: StoredRun) -> None:
    run.ensure_table("champions", "id INTEGER PRIMARY KEY, genome BLOB NOT NULL")
    run.ensure_table("examples", "generation INTEGER PRIMARY KEY, part BLOB NOT NULL")
    run.ensure_table("efforts", "generation INTEGER PRIMARY KEY, effort BLOB")
    run.ensure_table("ratings", _RATINGS_2)
    run.ensure_table("memory", "position INTEGER PRIMARY KEY, item BLOB NOT NULL")
    memory = run.meta("memory") or {}
    run.write("memory", dict(enumerate(memory.items())))
    run.set_metadata(**_recipe_2(run.meta), memory=None)
    # The learn recipe kept past champions of its own among the last generation's genomes.
    if run.meta("settings")["recipe"] == "learn" and memory:
        genomes = run.read("genomes", has_checksums=False)
        run.write("champions", {id: genomes[id] for id in memory["hall"]})
        run.set_metadata(extra_champions=memory["hall"])


def _recipe_2(meta: Callable[[str], Any]) -> Data:
    """Return the items that change in the metadata of an evolution, or of one arm of a study."""
    settings = {"games": None, "judge": None} | _without_editions(meta("settings"), meta)
    settings["strength"].setdefault("every", None)
    # A run's networks must keep their shape and their inputs, whatever the new defaults are.
    network = settings.get("network", {})
    if settings["recipe"] == "selfplay":
        network.update(facts=_facts_2(network["facts"], settings["game"]), second=32)
        settings["learning"]["rounds"], settings["selection"]["opponents"] = 1, []
    elif settings["recipe"] == "learn":
        network.update(facts="basic", second=0, most_hidden=max(network["hidden"], 256))
        settings.update(cores=2, window={"megabytes": 400})
    list(_settings_2(settings, settings["recipe"], is_old=True))
    return {"game": meta("game") | _inputs_2(meta("game")), "settings": settings}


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


def _plan_2(run: StoredRun) -> Data:
    defaults = {"draw_after": 0, "judge": None, "judge_name": None, "is_timed": False}
    plan = defaults | run.meta("plan")
    return plan | _without_editions({key: plan[key] for key in ("specs", "judge")}, run.meta)


def _contest_2(run: StoredRun) -> None:
    run.set_metadata(
        plan=_plan_2(run),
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
    payoffs = {"cut_off": 0, "is_apart": False, "payoffs": None, "adjusted_payoffs": None}
    return defaults | payoffs | tally


MIGRATIONS = [Migration(2, _champion_2, _settings_2, _run_2)]
