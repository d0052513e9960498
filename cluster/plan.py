"""From what a user asked for, or what a run stored, to a recipe that is ready to run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.registry import DEFAULT_RECIPE, recipe_class
from ludogen.agents.players.registry import resolve_player
from ludogen.cluster.config import Values, overlay, read_config, result_changes
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.reader import RunReader
from ludogen.games.errors import InputError, shown
from ludogen.games.interface import Game
from ludogen.games.registry import identity_of, load_game, restore_game


@dataclass(frozen=True)
class Request:
    """What one command was given. Later sources win: the file, the settings, the flags."""

    config: str | Path | None
    settings: Mapping[str, Any] | None
    game: str | None
    flags: Mapping[str, Any]
    """By dotted key. `None` stands for a flag that was not given."""

    def applied_to(self, values: Values) -> tuple[Values, Placement]:
        if self.config is not None:
            values = overlay(values, read_config(Path(self.config)))
        flags = {key: value for key, value in self.flags.items() if value is not None}
        changes = overlay({}, self.settings or {})
        # One limit from --set and the other from a flag both hold.
        limits = {key: changes[key] for key in ("generations", "minutes") if key in changes}
        values = overlay(overlay(values, changes), limits | flags)
        return values, Placement.checked(values.pop("runtime", {}), "In runtime")

    def game_spec(self, values: Values) -> str | None:
        """Only a command can name a file to run, never a file of settings."""
        spec = values.get("game")
        if self.game is None and not isinstance(spec, str | None):
            raise InputError(f"game should be a game's spec, not {shown(spec)}.")
        if self.game is None and spec and ".py" in spec.lower():
            raise InputError(f"Settings cannot run the file {shown(spec)}. Name it with --game.")
        return self.game or spec


def new_recipe(request: Request) -> tuple[Recipe[Any], Placement]:
    values, placement = request.applied_to({})
    return _recipe(values, load_game(request.game_spec(values) or "ewn"), {}), placement


def stored_recipe(request: Request, store: RunReader) -> tuple[Recipe[Any], Placement]:
    """A run's own recipe, with only such changes as alter no result."""
    stored, files = store.fact("settings"), store.fact("files")
    values, placement = request.applied_to({**stored, "game": None})
    try:
        game = restore_game(store.fact("game"), request.game_spec(values))
    except InputError as error:
        raise InputError(f"Cannot resume this run: {error}") from None
    before = _recipe(stored, game, files)
    if store.fact("recipe_version") != before.version:
        raise InputError(
            f"This run follows version {store.fact('recipe_version')} of the {before.name} recipe, "
            f"and this Ludogen has version {before.version}. Its champion can still play."
        )
    if str(values["recipe"]).strip().lower() != before.name:
        changes = ["recipe"]
    else:
        recipe = _recipe(values, game, files)
        changes = result_changes(before.settings, recipe.settings)
    if changes:
        raise InputError(
            f"Changing {', '.join(changes)} would alter this run's results. "
            "Leave that out, or start a new run."
        )
    return recipe, placement


def facts_of(recipe: Recipe[Any]) -> dict[str, Any]:
    """All that `stored_recipe` needs, the files of the fixed players included."""
    return {
        "settings": recipe.settings.model_dump(mode="json"),
        "game": identity_of(recipe.game),
        "seats": recipe.game.seats,
        "recipe_version": recipe.version,
        "files": dict(file for entrant in recipe.entrants.values() for file in entrant.files),
    }


def _recipe(values: Values, game: Game, files: Mapping[str, bytes]) -> Recipe[Any]:
    kind = recipe_class(str(values.get("recipe", DEFAULT_RECIPE)))
    values = {**values, "game": game.spec, "recipe": kind.name}
    settings = kind.settings_class.checked(values, "Bad setting").resolved(game)
    if settings.generations is None and settings.minutes is None:
        settings = settings.but(generations=kind.default_generations)
    entrants = {spec: resolve_player(spec, game, files) for spec in settings.player_specs()}
    return kind(settings, game, entrants)
