"""From what a user wants varied, or what a study stored, to a recipe for each of its arms."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from ludogen.agents.arena.stakes import interests_of
from ludogen.agents.evolution.recipe import Recipe
from ludogen.cluster.session.listeners import Notify
from ludogen.cluster.settings.evolution import (
    Metadata,
    Request,
    metadata_of,
    new_recipe,
    stored_recipe,
)
from ludogen.cluster.settings.toml import LIMITS, Values
from ludogen.cluster.store.evolutions import newer_recipe_note
from ludogen.cluster.store.study_results import Budget
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import InputError, naming, shown
from ludogen.games.core.options import Options, normal_key
from ludogen.games.core.spec import split_items
from ludogen.games.registry import identity_of, load_game

MOST_ARMS, MOST_RUNS = 100, 2000
_NOT_VARIED = {
    "seed": "Use --seeds N.",
    "runtime": "It changes no result.",
    **dict.fromkeys(LIMITS, "All the runs have one budget, and the curves show smaller ones."),
}


class StudyOptions(Options):
    """The options of a study itself, as opposed to the settings of its runs."""

    seeds: int = Field(3, ge=1, le=MOST_RUNS)
    points: int = Field(10, ge=1, le=100)
    parallel: int | None = Field(None, ge=1, le=256)
    generations: int | None = Field(None, ge=1, lt=1 << 63)
    minutes: float | None = Field(None, gt=0)
    games: int | None = Field(None, ge=1, lt=1 << 63)

    @classmethod
    def given(cls, **values: Any) -> Self:
        """Return checked options, from values in which `None` stands for the default."""
        named = {key: value for key, value in values.items() if value is not None}
        return cls.checked(named, "Bad option")

    def check_size(self, arms: int) -> None:
        """Raise `InputError` if a study of so many arms would be too large."""
        if arms > MOST_ARMS or arms * self.seeds > MOST_RUNS:
            raise InputError(
                f"A study takes {MOST_ARMS} combinations and {MOST_RUNS:,} runs at most, not "
                f"{arms:,} and {arms * self.seeds:,}. Vary fewer values, or use fewer seeds."
            )

    def extending(self, budget: Budget) -> Budget:
        """Return a stored study's budget, with the new total if these options give one."""
        for unit in LIMITS:
            if unit != budget.unit and getattr(self, unit) is not None:
                raise InputError(f"This study's budget is in {budget.unit}. Use --{budget.unit}.")
        amount = getattr(self, budget.unit) or budget.amount
        if amount < budget.amount:
            raise InputError(
                f"The budget is {budget.amount:,} {budget.unit} already. --{budget.unit} is each "
                "run's total, so give a larger number."
            )
        return replace(budget, amount=amount)


@dataclass(frozen=True)
class Arm:
    """One combination of the varied values, and the recipe that it gives."""

    varied: Values
    recipe: Recipe[Any]

    def about(self) -> Values:
        """Return the fields of `StudyArm` that describe the arm."""
        settings = self.recipe.settings
        return {
            "name": _name_of(self.varied) or settings.recipe,
            "settings": json.loads(json.dumps(self.varied, default=str)),
            "game": settings.game,
            "recipe": self.recipe.file.path if self.recipe.file else settings.recipe,
            "opponent": self.recipe.entrants[settings.strength.opponent].name,
        }


def new_arms(request: Request, vary: Mapping[str, Sequence[Any]], terms: StudyOptions) -> list[Arm]:
    """Return a checked arm for each combination of the values in `vary`."""
    axes = {normal_key(key): _axis(key, values, request) for key, values in vary.items()}
    if len(axes) < len(vary):
        raise InputError("--vary names a key twice. Give all its values at once, as in KEY=A|B|C.")
    terms.check_size(math.prod(map(len, axes.values())))
    arms = [_arm(request, dict(zip(axes, row, strict=True))) for row in product(*axes.values())]
    _check_comparable(arms, terms.seeds)
    return arms


def budget_of(arms: Sequence[Arm], points: int) -> Budget:
    """Return the one limit that all arms have, cut into `points` parts."""
    limits = {(unit, getattr(arm.recipe.settings, unit)) for arm in arms for unit in LIMITS}
    given = [limit for limit in limits if limit[1] is not None]
    if len(given) != 1:
        raise InputError(
            "A study needs one budget for all its runs. Give one of --generations, --minutes "
            "and --games."
        )
    return Budget(*given[0], points)


def study_metadata(arms: Sequence[Arm], seeds: int, budget: Budget) -> Values:
    """Return what a study stores when it starts."""
    recipes = [metadata_of(arm.recipe) for arm in arms]
    about = [arm.about() | {"interests": interests_of(arm.recipe.game)} for arm in arms]
    return {"arms": about, "recipes": recipes, "seeds": seeds, "budget": vars(budget)}


def stored_recipes(
    metadata: Metadata,
    game: str | None,
    recipe: str | None,
    player_files: Sequence[str | Path],
    on_note: Notify,
) -> tuple[Recipe[Any], ...]:
    """Return the recipe of each arm of a stored study.

    `game` and `recipe` name the user's own files again, with `|` between several.
    """
    games = {identity_of(load_game(spec)).get("hash"): spec for spec in _each(game)}
    strategies = {UserFile.read("strategy", path).hash: path for path in _each(recipe)}
    shared = Request(None, None, None, {}, player_files, on_note)

    def restored(own: Metadata) -> Recipe[Any]:
        flags = {"recipe": _fitting(strategies, own["strategy_hash"])}
        is_file = own["game"].get("origin") == "file"
        named_game = _fitting(games, own["game"]["hash"]) if is_file else None
        return stored_recipe(replace(shared, game=named_game, flags=flags), own)[0]

    recipes = tuple(map(restored, metadata["recipes"]))
    for arm, stored in zip(recipes, metadata["recipes"], strict=True):
        if note := newer_recipe_note(type(arm), stored["recipe_version"]):
            shared.tell(f"{note} The study's figures will mix runs of the two versions.")
    return recipes


def _each(files: str | None) -> list[str]:
    return [file.strip() for file in split_items(files or "", "|")]


def _fitting(files: Mapping[Any, str], wanted: str | None) -> str | None:
    """Return the file with the hash `wanted`, or else any, so that the error can say why not."""
    return wanted and files.get(wanted, next(iter(files.values()), None))


def _axis(written: str, values: Sequence[Any], request: Request) -> list[Any]:
    key = normal_key(written)
    if advice := _NOT_VARIED.get(key.partition(".")[0]):
        raise InputError(f"A study cannot vary {shown(key)}. {advice}")
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise InputError(f"--vary needs a list of values for {shown(key)}, as in KEY=A|B|C.")
    fixed = {**request.flags, "game": request.game, "config": request.config}
    if fixed.get(key) is not None or key in map(normal_key, request.settings or {}):
        raise InputError(f"{key} is both set and varied. Leave out one.")
    return list(values)


def _arm(request: Request, varied: Values) -> Arm:
    """Return one arm. A varied game or recipe is treated as a flag, so it may name a file."""
    settings = dict(varied)
    named = {key: str(settings.pop(key)) for key in ("config", "game", "recipe") if key in varied}
    own = replace(
        request,
        config=named.get("config", request.config),
        game=named.get("game", request.game),
        flags={**request.flags, "recipe": named.get("recipe", request.flags.get("recipe"))},
        settings={**(request.settings or {}), **settings},
    )
    with naming(f"With {_name_of(varied)[:200]}" if varied else "In the study"):
        recipe = new_recipe(own)[0]
        if not (strength := recipe.settings.strength).games:
            raise InputError("strength.games is 0, and a study compares strengths.")
    # The study's own measurements take the place of those that the clock decides.
    return Arm(
        varied, replace(recipe, settings=recipe.settings.but(strength=strength.but(share=0)))
    )


def _check_comparable(arms: Sequence[Arm], seeds: int) -> None:
    first = {arm.recipe.settings.seed for arm in arms}
    if len(first) > 1 or max(first) + seeds > 1 << 63:
        raise InputError("A study's arms need one first seed, and room after it. Give --seed.")
    seen: dict[Any, Arm] = {}
    for arm in arms:
        twin = seen.setdefault((arm.recipe.settings.model_dump_json(), arm.recipe.file), arm)
        if twin is not arm:
            names = " and ".join(shown(_name_of(same.varied)) for same in (twin, arm))
            raise InputError(f"{names} are the same settings. Leave out one.")


def _name_of(varied: Values) -> str:
    def text(value: Any) -> str:
        return str(value) if isinstance(value, str | Path) else json.dumps(value, default=str)

    return ", ".join(f"{key}={text(value)}" for key, value in varied.items())
