"""A generation of any recipe, in a run that keeps a brain."""

from typing import Any

from ludogen.agents.brain.journal import Round
from ludogen.agents.brain.sharded import ShardedBrain
from ludogen.agents.brain.witness import Witnessed
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.workers import Workers


def advance(
    recipe: Recipe[Any], previous: Generation | None, brain: ShardedBrain | None, workers: Workers
) -> tuple[Generation, Round | None]:
    """A generation is a round: its contests consult the brain, and all its games then feed it."""
    if brain is None:
        return recipe.advance(previous, workers), None
    witnessed = Witnessed(workers)
    generation = recipe.advised_by(brain).advance(previous, witnessed)
    return generation, brain.learn(witnessed.experiences)
