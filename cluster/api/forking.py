"""Starting a run from another's last generation."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.session.host import Host
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.session.placement import Placement
from ludogen.cluster.settings.evolution import Metadata, Request, continued_recipe, metadata_of
from ludogen.cluster.settings.toml import ENDINGS, Values
from ludogen.cluster.store.evolutions import RunReader
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import InputError, naming, shown
from ludogen.games.interface import Game
from ludogen.games.registry import (
    check_identity,
    edit_notes,
    load_game,
    restore_game,
    stored_input_names,
    with_inputs_of,
)


def forked_recipe(
    request: Request, parent: Path, host: Host, notify: Notify
) -> tuple[Recipe[Any], Placement, Generation]:
    """Return the recipe, the placement and generation 0 of a run that starts from `parent`.

    It has the parent's settings, but for its limits and for what `request` changes.
    """
    metadata, last = host.call(RunReader.apply, RunFolder(parent), _last_generation)
    kind = request.recipe_kind(_overridden(request, metadata["settings"])[0])
    network = metadata["settings"].get("network", {})
    if metadata["settings"]["recipe"] in (kind.name, *kind.builds_on):
        metadata = {**metadata, "settings": kind.settings_for_fork(metadata["settings"])}
    stored = metadata["settings"]
    values, placement = _overridden(request, stored)
    named_game, name = request.game_spec(values), kind.name
    with naming(f"Cannot start from {parent}"):
        if last is None:
            raise InputError("it has not completed a generation yet.")
        if name != stored["recipe"]:
            raise InputError(f"it follows the recipe {stored['recipe']}, not {name}.")
        game = _game(metadata["game"], named_game)
        recipe = continued_recipe(request, metadata, values, game, is_fork=True)
        first = recipe.inherit(_fitted(last, network, metadata["game"], recipe))
    for note in _edit_notes(parent, metadata, recipe):
        notify(note)
    return recipe, placement, first


def _edit_notes(parent: Path, before: Metadata, recipe: Recipe[Any]) -> Iterator[str]:
    after = metadata_of(recipe)
    yield from edit_notes(f"The run {parent}", before["game"], recipe.game)
    if before["strategy_hash"] != after["strategy_hash"]:
        yield (
            f"The strategy has been edited since {parent}. It takes over that run's state and "
            "options, also where its defaults have changed."
        )
    for path, now in after["player_hashes"].items():
        if (before["player_hashes"] or {}).get(path, now) != now:
            yield f"The player {path} has been edited since {parent}."


def inherited_brain(parent: RunFolder, new: Brain) -> Brain:
    """Return the parent's brain, if it has one for the game with the same options; else `new`."""
    game = new.summary.game
    with RunReader(parent) as store:
        is_fitting = store.has_brain() and store.brain_summary().game["spec"] == game["spec"]
        return store.brain().for_game(game).capped(new.summary.max_boards) if is_fitting else new


def _overridden(request: Request, stored: Values) -> tuple[Values, Placement]:
    unlimited = {key: stored[key] for key in stored if key not in ENDINGS}
    return request.applied_to({**unlimited, "game": None})


def _last_generation(store: RunReader) -> tuple[Metadata, Generation | None]:
    return store.metadata(), store.latest_generation()


def _game(identity: Any, named: str | None) -> Game:
    """Load the game. A spec with options replaces all the run's, but a bare name keeps them."""
    if named is None or "=" not in named:
        return restore_game(identity, named, may_be_edited=True, with_inputs=True)
    game = load_game(named)
    check_identity(identity, game, may_be_edited=True, with_inputs=True)
    return with_inputs_of(identity, game)


def _fitted(
    last: Generation, before: dict[str, Any], identity: Any, recipe: Recipe[Any]
) -> Generation:
    """Fit a generation to the new run, given its network settings and its game's identity."""
    old = recipe.settings.network.checked(before, "In its network")
    before = old.model_dump(mode="json")
    after = recipe.settings.network.model_dump(mode="json")
    for key in recipe.genome_keys:
        if before.get(key) not in (None, after.get(key)):
            raise InputError(
                f"its genomes have network.{key} = {shown(before.get(key))}, "
                f"not {shown(after.get(key))}. Leave that setting out."
            )
    architecture = old.architecture(recipe.game)
    genomes = {
        id: last.architecture_of(id, architecture).adopted(genome, identity)
        for id, genome in last.genomes.items()
    }
    # What a recipe keeps beside its genomes is laid out for the inputs as they were.
    is_kept = stored_input_names(identity, recipe.game) in ([], recipe.game.fact_names())
    return replace(last, genomes=genomes, memory=last.memory if is_kept else {})
