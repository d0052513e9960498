"""`simple`: rules of thumb for EWN."""

import re
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import pick
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.games import Array, inline, lowest_bit
from ludogen.games.ewn import rules as ewn
from ludogen.games.ewn.rules import DISTANCE, EwnRules, standing_on, stones_left


class SimplePolicy(NamedTuple):
    """The options of `Simple`, as a kernel takes them."""

    win: bool
    danger: int
    edible: int  # a bit for each stone
    keep: int
    advance: bool
    diagonal: bool


@pick.register(SimplePolicy)
def _pick(policy: SimplePolicy, rules: EwnRules, state: Array, legal: Array, key: int) -> int:
    own, enemy = state[state[ewn.MOVER]], state[1 - state[ewn.MOVER]]
    best = 0
    for index in range(len(legal)):
        # Below the merit come random bits that break ties, and below those the move itself.
        tie_break = (key >> 4 * index) & 0xF
        best = max(
            best, _merit(policy, own, enemy, legal[index]) << 12 | tie_break << 8 | legal[index]
        )
    return best & 0xFF


@inline
def _merit(policy: SimplePolicy, own: int, enemy: int, move: int) -> int:
    """Return a move's merit. Each rule has its own bits, so that it outweighs all later rules."""
    target = ewn.target_of(own, move)
    captures, victim = standing_on(enemy, ewn.HOME - target) != 0, standing_on(own, target)
    wins = (target == ewn.GOAL) | (captures & (stones_left(enemy) == 1))
    defends = captures & (DISTANCE[ewn.HOME - target] <= policy.danger)
    eats = (policy.edible >> (lowest_bit(victim) >> 3) & 1) * (stones_left(own) > policy.keep)
    progress = 4 - DISTANCE[ewn.cell_of(own, move >> 3)]
    merit = (wins & policy.win) * 64 + defends * 32 + eats * 16
    return merit + progress * policy.advance * 2 + (policy.diagonal & (move & 7 == ewn.DIAGONAL))


def _zero_if_off(value: Any) -> Any:
    return 0 if str(value).lower() in ("off", "false", "no", "none") else value


class Simple(PlayerSpec):
    """Follows the first of its rules of thumb that tells the moves apart."""

    kind: ClassVar[str] = "simple"
    only_for: ClassVar[str] = "ewn"

    win: bool = Field(True, description="Win if it can.")
    danger: Annotated[int, BeforeValidator(_zero_if_off)] = Field(
        2, ge=0, le=4, description="Capture an enemy within this many steps of its goal, or off."
    )
    eat: str = Field("2-5", description="Take its own stones with these numbers, or off.")
    keep: int = Field(2, ge=0, le=6, description="Eat only while it has more stones than this.")
    advance: bool = Field(True, description="Move its most advanced stone.")
    diagonal: bool = Field(True, description="Prefer the diagonal.")

    @field_validator("eat")
    @classmethod
    def _check_range(cls, text: str) -> str:
        if _zero_if_off(text) in (0, "0"):
            return "off"
        numbers = re.fullmatch(r"([1-6])(?:\s*-\s*([1-6]))?", text)
        if not numbers or text[0] > text[-1]:
            raise ValueError("write a stone's number, a range such as 2-5, or off.")
        return text.replace(" ", "")

    def build(self, loader: Loader) -> Player:
        stones = range(0) if self.eat == "off" else range(int(self.eat[0]) - 1, int(self.eat[-1]))
        edible = sum(1 << stone for stone in stones)
        policy = SimplePolicy(self.win, self.danger, edible, self.keep, self.advance, self.diagonal)
        return PolicyPlayer(policy)
