"""`aggressive` and `unaggressive`: two ways to treat Switch's penalty cards.

Under house rules both go on for as long as they can play, and name their longest suit on an ace.
"""

from typing import ClassVar, NamedTuple

from ludogen.agents.arena.player import Player, PolicyPlayer
from ludogen.agents.arena.policy import pick
from ludogen.agents.players.spec import Loader, PlayerSpec
from ludogen.games.core.jit import Array, inline
from ludogen.games.switch.cards import BLACK_QUEENS, EIGHTS, EVERY_CARD, SUITS, TWOS, suit_length
from ludogen.games.switch.rules import NOMINATE, SwitchRules, playable
from ludogen.games.switch.state import MOVER, first_among, get, held


class StylePolicy(NamedTuple):
    """Plays a card of the `first` set if it can, else of the `second`, the `third`, or any."""

    first: int
    second: int = 0
    third: int = 0


@pick.register(StylePolicy)
def _pick(policy: StylePolicy, rules: SwitchRules, state: Array, legal: Array, key: int) -> int:
    if len(legal) == 1:
        return legal[0]
    mover, cards = get(state, MOVER), playable(state)
    for liked in (policy.first, policy.second, policy.third, EVERY_CARD):
        if cards & liked:
            return first_among(state, mover, cards & liked)
    return NOMINATE + _longest_suit(held(state, mover))


@inline
def _longest_suit(hand: int) -> int:
    longest = 0
    for suit in range(1, SUITS):
        if suit_length(hand, suit) > suit_length(hand, longest):
            longest = suit
    return longest


class Aggressive(PlayerSpec):
    """Plays a black queen, else a 2, else an 8, else its first playable card."""

    kind: ClassVar[str] = "aggressive"
    only_for: ClassVar[str] = "switch"

    def build(self, loader: Loader) -> Player:
        return PolicyPlayer(StylePolicy(BLACK_QUEENS, TWOS, EIGHTS))


class Unaggressive(PlayerSpec):
    """Plays its first playable card, but a black queen, a 2 or an 8 only when it has no other."""

    kind: ClassVar[str] = "unaggressive"
    only_for: ClassVar[str] = "switch"

    def build(self, loader: Loader) -> Player:
        return PolicyPlayer(StylePolicy(EVERY_CARD ^ (BLACK_QUEENS | TWOS | EIGHTS)))
