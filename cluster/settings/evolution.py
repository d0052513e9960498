"""From what a user asked for, or what a run stored, to a recipe that is ready to run."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ludogen.agents.arena.stakes import interests_of, is_shared
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.registry import DEFAULT_RECIPE, RECIPE_FOR_FILES, recipe_class
from ludogen.agents.luck import check_can_judge
from ludogen.agents.migrations import upgrade_settings
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.registry import code_path
from ludogen.cluster.session.listeners import Notify, log_note
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.named_players import NamedPlayers
from ludogen.cluster.settings.toml import (
    DESIGN_TABLE,
    LIMITS,
    Values,
    overlay,
    read_config,
    result_changes,
)
from ludogen.cluster.store.evolutions import newer_recipe_note
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.compiling.game import compile_notes
from ludogen.games.core.errors import EditedError, InputError, naming, shown, way_on
from ludogen.games.core.files import as_texts
from ludogen.games.core.spec import is_code
from ludogen.games.interface import Game
from ludogen.games.registry import DEFAULT_GAME, checked, identity_of, load_game, restore_game

Metadata = Mapping[str, Any]
"""What a run stores besides its generations: see `metadata_of`."""


@dataclass(frozen=True)
class Request:
    """The settings that one command was given.

    The `flags` override the `settings` of `--set`, which override the TOML file `config`.
    """

    config: str | Path | None
    settings: Mapping[str, Any] | None
    game: str | None
    flags: Mapping[str, Any]
    """Settings by their dotted keys. `None` stands for a flag that was not given."""

    player_files: Sequence[str | Path] = ()
    on_note: Notify = log_note
    told: list[str] = field(default_factory=list)
    """The notes given so far. Copies of a request share the list, so none is given twice."""

    def applied_to(self, values: Values) -> tuple[Values, Placement]:
        """Return `values` overlaid with the request, and the table `runtime` as a placement."""
        flags = {key: value for key, value in self.flags.items() if value is not None}
        in_file, changes, _ = self._upgraded(values)
        # One limit from --set and the other from a flag both hold.
        limits = {key: changes[key] for key in LIMITS if key in changes}
        values = overlay(_with_changes(_with_changes(values, in_file), changes), limits | flags)
        return values, Placement.checked(values.pop("runtime", {}), "In runtime")

    def tell(self, note: str) -> None:
        """Give the user a note, unless it has been given already."""
        if note not in self.told:
            self.told.append(note)
            self.on_note(note)

    def tell_of_old_settings(self, values: Values) -> None:
        """Say what became of any settings of an older version, for the recipe in `values`."""
        for note in self._upgraded(values)[2]:
            self.tell(note)

    def _upgraded(self, base: Values) -> tuple[Values, Values, list[str]]:
        """Return the file's values and the settings in the current format, and notes on that."""
        in_file = {} if self.config is None else _naming_no_cluster(read_config(Path(self.config)))
        changes, version = overlay({}, self.settings or {}), in_file.pop("version", None)
        in_file.pop(DESIGN_TABLE, None)
        named = (source.get("recipe") for source in (self.flags, changes, in_file, base))
        recipe = str(next(filter(None, named), DEFAULT_RECIPE)).strip().lower()
        notes = upgrade_settings(in_file, recipe, version) + upgrade_settings(changes, recipe, None)
        return in_file, changes, notes

    def address(self) -> str | None:
        """Return the address of the cluster that the command or its settings name, if any."""
        return self.applied_to({})[1].host_address

    def game_spec(self, values: Values) -> str | None:
        """Return the spec of the game, if any. Only `--game` may name code, never `values`."""
        spec = values.get("game")
        if self.game is None and not isinstance(spec, str | None):
            raise InputError(f"game should be a game's spec, not {shown(spec)}.")
        if self.game is None and spec and ".py" in spec.lower():
            raise InputError(f"Settings cannot run the file {shown(spec)}. Name it with --game.")
        return self.game or spec

    def recipe_kind(self, values: Values) -> type[Recipe[Any]]:
        """Return the class of the recipe. Only `--recipe` may name code, never `values`."""
        name = str(values.get("recipe", DEFAULT_RECIPE))
        if self.strategy_path:
            return recipe_class(RECIPE_FOR_FILES)
        if is_code(name):
            raise InputError(f"Settings cannot run the file {shown(name)}. Name it with --recipe.")
        return recipe_class(name)

    def strategy_file(self) -> UserFile:
        """Return the user's strategy that `--recipe` names."""
        if not self.strategy_path:
            raise InputError(
                "The strategy is your own. Name it with --recipe FILE.py, or in Python pass its "
                "class as recipe=."
            )
        return UserFile.read("strategy", self.strategy_path)

    def player_paths(self) -> list[str]:
        """Return the players' files that the command names, with `--player` or in `--set`."""
        in_specs = filter(None, map(code_path, _strings(overlay({}, self.settings or {}))))
        return list(dict.fromkeys([*as_texts(self.player_files), *in_specs]))

    @property
    def strategy_path(self) -> str | None:
        """The value of `--recipe`, if that names a user's code."""
        name = str(self.flags.get("recipe")).strip()
        return name if is_code(name) else None


def _with_changes(values: Values, changes: Values) -> Values:
    """As `overlay`, but a new `network.depth` drops the old `network.nodes`, which would win."""
    result, network = overlay(values, changes), changes.get("network")
    if isinstance(network, dict) and "depth" in network and "nodes" not in network:
        result["network"] = {
            key: value for key, value in result["network"].items() if key != "nodes"
        }
    return result


def new_recipe(request: Request) -> tuple[Recipe[Any], Placement]:
    """Return the recipe for a new run, and where it is to run. Raises `InputError`."""
    values, placement = request.applied_to({})
    game = checked(load_game(request.game_spec(values) or DEFAULT_GAME), with_inputs=True)
    for note in compile_notes(game):
        request.tell(note)
    kind = request.recipe_kind(values)
    file = request.strategy_file() if kind.runs_user_file else None
    request.tell_of_old_settings(values)
    bare = _bare_recipe(kind, values, game, file)
    return _with_players(bare, {}, NamedPlayers(request.player_paths())), placement


@way_on(
    "Or go on with the edited one in a new run: in this command, write `evolve --from` in place "
    "of `resume`, and keep the rest. In Python, call `evolve(from_run=...)`."
)
def stored_recipe(request: Request, metadata: Metadata) -> tuple[Recipe[Any], Placement]:
    """Return the recipe that resumes a run, and where it is to run.

    The request may change only those settings that alter no result.
    """
    values, placement = request.applied_to({**metadata["settings"], "game": None})
    before = recorded_recipe(metadata, request.game_spec(values), "resume this run")
    if request.recipe_kind(values) is not type(before):
        changes = ["recipe"]
    else:
        recipe = continued_recipe(request, metadata, values, before.game, is_fork=False)
        changes = result_changes(before.settings, recipe.settings)
    if changes:
        raise InputError(
            f"Changing {', '.join(changes)} would alter this run's results. "
            "Leave that out, or start a new run from it with `ludogen evolve --from`."
        )
    return recipe, placement


def recorded_recipe(
    metadata: Metadata, game: str | None, purpose: str, may_be_edited: bool = False
) -> Recipe[Any]:
    """Return a run's recipe for its settings and architecture alone. It cannot advance.

    `game` names a user's own game. `purpose` completes the words "Cannot ..." in an error.
    """
    with naming(f"Cannot {purpose}"):
        restored = restore_game(metadata["game"], game, may_be_edited, with_inputs=True)
    stored = metadata["settings"]
    return _bare_recipe(recipe_class(stored["recipe"]), stored, restored, None)


def continued_recipe(
    request: Request, metadata: Metadata, values: Values, game: Game, is_fork: bool
) -> Recipe[Any]:
    """Return a recipe with the settings `values` that can go on from a stored run.

    A fork accepts code that the user has edited since, and a resume does not.
    """
    checked(game, with_inputs=is_fork)
    if metadata.get("interests") != interests_of(game):
        if not is_fork:
            raise InputError(
                f"This run evolved for wins, and {game.spec} is now played for its payoffs, so new "
                "scores would not fit the old ones. Go on from it with `ludogen evolve --from DIR`."
            )
        for table in ("evaluation", "selection") if is_shared(game) else ():
            if table in values:
                kept = values[table].keys() - {"opponents", "peers"}
                values = values | {table: {key: values[table][key] for key in kept}}
    kind = recipe_class(metadata["settings"]["recipe"])
    if metadata["recipe_version"] > kind.version:
        raise InputError(
            f"This run follows version {metadata['recipe_version']} of the {kind.name} recipe, "
            f"and this Ludogen has version {kind.version}. Upgrade Ludogen."
        )
    file = request.strategy_file() if kind.runs_user_file else None
    if file and file.hash != metadata["strategy_hash"]:
        if not is_fork:
            raise EditedError(
                f"{file.path} is not this run's strategy: the hash was "
                f"{metadata['strategy_hash']}, and is now {file.hash}. "
                "Use the source as it was then."
            )
        values = _without_dropped_options(values, metadata["settings"], file)
    if is_fork and (note := newer_recipe_note(kind, metadata["recipe_version"])):
        request.tell(note)
    request.tell_of_old_settings(values)
    named = NamedPlayers(request.player_paths(), metadata["player_hashes"] or {}, is_fork)
    return _with_players(_bare_recipe(kind, values, game, file), metadata["files"], named)


def metadata_of(recipe: Recipe[Any]) -> dict[str, Any]:
    """Return what a run stores of its recipe: settings, players' data files and hashes of code."""
    entrants = recipe.entrants.values()
    return {
        "settings": recipe.settings.model_dump(mode="json"),
        "game": identity_of(recipe.game, with_inputs=True),
        "seats": recipe.game.seats,
        "interests": interests_of(recipe.game),
        "recipe_version": recipe.version,
        "files": dict(file for entrant in entrants for file in entrant.files),
        "strategy_hash": recipe.file and recipe.file.hash,
        "player_hashes": {path: file.hash for entrant in entrants for path, file in entrant.code},
    }


def _without_dropped_options(values: Values, stored: Values, edited: UserFile) -> Values:
    """Leave out the run's options that an edited strategy no longer takes. No setting could."""
    options = values.get("strategy")
    if not isinstance(options, dict):
        return values
    dropped = {key for key in stored["strategy"] if not edited.takes(key)}
    return {**values, "strategy": {key: options[key] for key in options if key not in dropped}}


def _naming_no_cluster(values: Values) -> Values:
    """Refuse a file that names a cluster, which would get the token and could run code here."""
    runtime = values.get("runtime")
    address = runtime.get("address") if isinstance(runtime, dict) else None
    if address not in (None, "auto", "local"):
        raise InputError(
            f"Settings cannot name the cluster {shown(address)}. Use --address or RAY_ADDRESS."
        )
    return values


def _bare_recipe(
    kind: type[Recipe[Any]], values: Values, game: Game, file: UserFile | None
) -> Recipe[Any]:
    """Return a recipe with checked and resolved settings, but with no fixed players yet."""
    values = {**values, "game": game.spec, "recipe": kind.name}
    given = kind.settings_class.checked(values, f"Bad setting for the {kind.name} recipe")
    settings = given.resolved(game)
    if all(getattr(settings, limit) is None for limit in LIMITS):
        settings = settings.but(generations=kind.default_generations)
    bare = kind(settings, game, {}, file)
    return bare.completed() if file else bare


def _with_players(
    bare: Recipe[Any], files: Mapping[str, bytes], named: NamedPlayers
) -> Recipe[Any]:
    specs = bare.settings.player_specs()
    entrants = {spec: resolve_player(spec, bare.game, files, named.read) for spec in specs}
    if (judge := bare.settings.judge) is not None:
        with naming("In judge"):
            check_can_judge(bare.game, entrants[judge].player(bare.game))
    for spec, entrant in entrants.items():
        if entrant.player(bare.game).is_timed:
            raise InputError(
                f"A run cannot have the opponent {shown(spec)}: with time=, the same seed would "
                "give other runs. Use nodes= or simulations= instead."
            )
    return replace(bare, entrants=entrants)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
