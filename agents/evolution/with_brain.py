"""A generation of any recipe, in a run that keeps a brain."""

from dataclasses import replace
from typing import Any

from ludogen.agents.brain.content import Brain
from ludogen.agents.brain.journal import BrainRound
from ludogen.agents.brain.player import check_brain_weight
from ludogen.agents.brain.sharded import BrainAdapter, ShardedBrain
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.workers import Workers


def new_brain(recipe: Recipe[Any]) -> Brain | None:
    """Return an empty brain for the recipe's run, or `None` if it keeps none."""
    if not (brain := recipe.settings.brain).enabled:
        return None
    check_brain_weight(recipe.architecture, brain.weight)
    return Brain.new(recipe.game, brain.max_boards)


def consulting(recipe: Recipe[Any], brain: ShardedBrain | None) -> Recipe[Any]:
    """Return a copy of the recipe whose networks consult the brain as it is now."""
    use = recipe.settings.brain
    adapter = BrainAdapter(brain.snapshot(), use.margin, use.weight) if brain else None
    return replace(recipe, adapter=adapter)


def advance(
    recipe: Recipe[Any], previous: Generation | None, brain: ShardedBrain | None, workers: Workers
) -> tuple[Generation, BrainRound | None]:
    """Make the next generation, and return it with what the brain learned, if there is one.

    The generation's scoring consults the brain, and all its games then feed it.
    """
    if brain is None:
        return recipe.advance(previous, workers), None
    observed = brain.observing(workers)
    generation = consulting(recipe, brain).advance(previous, observed)
    return generation, brain.learn(observed.summaries)
