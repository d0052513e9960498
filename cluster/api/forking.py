"""Starting a run from another's last generation."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ludogen.agents.brain.content import Brain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.config import ENDINGS
from ludogen.cluster.plan import Facts, Request, continued_recipe
from ludogen.cluster.runtime.host import Host
from ludogen.cluster.runtime.placement import Placement
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reader import RunReader
from ludogen.games.errors import InputError, shown
from ludogen.games.interface import Game
from ludogen.games.registry import check_identity, load_game, restore_game

# These say what a genome's genes mean.
_FIXED_NETWORK_KEYS = ("kind", "inputs", "output", "hidden")


def forked_recipe(
    request: Request, parent: Path, host: Host
) -> tuple[Recipe[Any], Placement, Generation]:
    """The new run's recipe, and its generation 0."""
    facts, last = host.call(_inheritance, RunFolder(parent))
    stored = facts["settings"]
    unlimited = {key: stored[key] for key in stored if key not in ENDINGS}
    values, placement = request.applied_to({**unlimited, "game": None})
    named_game, name = request.game_spec(values), request.recipe_kind(values).name
    try:
        if last is None:
            raise InputError("it has not completed a generation yet.")
        if name != stored["recipe"]:
            raise InputError(f"it follows the recipe {stored['recipe']}, not {name}.")
        game = _game(facts["game"], named_game)
        recipe = continued_recipe(request, facts, values, game, is_fork=True)
        _check_fit(last, stored["network"], recipe)
    except InputError as error:
        raise InputError(f"Cannot start from {parent}: {error}") from None
    population = recipe.settings.model_dump().get("population", {})
    inherited = _without_surplus(last, population.get("size"))
    return recipe, placement, inherited.as_first(len(population.get("benchmarks", ())))


def inherited_brain(parent: RunFolder, new: Brain) -> Brain:
    """The parent's brain, if it has one for the very same game; or else `new`."""
    with RunReader(parent) as store:
        is_fitting = store.has_brain() and store.brain_summary().game == new.summary.game
        return store.brain().capped(new.summary.max_boards) if is_fitting else new


def _inheritance(parent: RunFolder) -> tuple[Facts, Generation | None]:
    with RunReader(parent) as store, store.snapshot():
        return store.facts(), store.latest_generation()


def _game(identity: Any, named: str | None) -> Game:
    """A spec with options replaces all the run's; a bare name or file keeps them."""
    if named is None or "=" not in named:
        return restore_game(identity, named)
    game = load_game(named)
    check_identity(identity, game)
    return game


def _check_fit(last: Generation, before: dict[str, Any], recipe: Recipe[Any]) -> None:
    after = recipe.settings.model_dump(mode="json")["network"]
    for key in _FIXED_NETWORK_KEYS:
        if before.get(key) != after.get(key):
            raise InputError(
                f"its genomes have network.{key} = {shown(before.get(key))}, "
                f"not {shown(after.get(key))}. Leave that setting out."
            )
    for genome in last.genomes.values():
        recipe.encoding.check(genome)


def _without_surplus(last: Generation, size: int | None) -> Generation:
    """The new run has benchmarks of its own, and may have no room for all the survivors."""
    networks = [standing for standing in last.ranking if not standing.individual.player]
    kept = set(islice((standing for standing in networks if standing.kept), size))
    return replace(last, ranking=tuple(replace(one, kept=one in kept) for one in networks))
