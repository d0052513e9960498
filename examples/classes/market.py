"""Cards for three, as a plain class: `ludogen evolve --game examples/classes/market.py`."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ludogen.games import CHANCE

PRICES = {"tea": 1, "silk": 2, "cinnamon": 3}


class Card(NamedTuple):
    good: str
    crates: int


@dataclass
class Trader:
    hand: list[Card] = field(default_factory=list)
    coins: float = 0

    def stock(self) -> Counter[str]:
        stock: Counter[str] = Counter()
        for card in self.hand:
            stock[card.good] += card.crates
        return stock

    def sell(self, good: str, price: float) -> None:
        self.coins += price * self.stock()[good] ** 2
        self.hand = [card for card in self.hand if card.good != good]


class Market:
    """Take a card from the stall, or sell all of one good. Large lots pay best."""

    seats = 3
    interests = "mixed"

    def __init__(self, stall: int = 3) -> None:
        self.deck = [Card(good, crates) for good in PRICES for crates in (1, 1, 1, 2, 2, 3)]
        self.stall: list[Card] = []
        self.traders = [Trader() for _ in range(self.seats)]
        self.sales = dict.fromkeys(PRICES, 0)
        self.room, self.mover = stall, 0

    def turn(self) -> int:
        return CHANCE if len(self.stall) < self.room else self.mover

    def moves(self) -> list[tuple[str, int] | tuple[str, str]] | dict[Card, int]:
        if self.turn() == CHANCE:
            return Counter(self.deck)
        goods = self.traders[self.mover].stock()
        return [("take", place) for place in range(self.room)] + [("sell", good) for good in goods]

    def play(self, move: Card | tuple[str, int] | tuple[str, str]) -> None:
        if self.turn() == CHANCE:
            self.deck.remove(move)
            self.stall.append(Card(*move))
            self.stall.sort(key=lambda card: (-PRICES[card.good], card.crates))
            return
        trader = self.traders[self.mover]
        match move:
            case "take", place:
                trader.hand.append(self.stall.pop(place))
            case "sell", good:
                trader.sell(good, PRICES[good] / 2 ** self.sales[good])
                self.sales[good] += 1
        self.mover = (self.mover + 1) % self.seats

    def payoffs(self) -> list[float]:
        return [trader.coins for trader in self.traders]

    def estimate(self, seat: int) -> float:
        trader = self.traders[seat]
        return trader.coins + 0.5 * sum(trader.stock().values())
