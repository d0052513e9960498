"""A small game tree whose ends pay arbitrary amounts, so that only a right search values it."""

import random

CHANCE = -1


class Tree:
    """The seats take turns to pick one of three, and a die is rolled after the second pick."""

    def __init__(self, seats=2, kind="opposed", picks=4, jackpot=0):
        self.seats, self.kind, self.picks, self.jackpot = seats, kind, picks, jackpot
        self.payoff_range = (-10, 10)
        self.path = []

    def turn(self):
        made = len(self.path)
        return CHANCE if made == 2 else (made - (made > 2)) % self.seats

    def moves(self):
        return [0, 1, 2] if len(self.path) <= self.picks else []

    def play(self, move):
        self.path.append(move)

    def payoffs(self):
        dice = random.Random(str(self.path))
        drawn = [dice.uniform(-10, 10) for _ in range(self.seats)]
        drawn[0] += self.jackpot * (self.path[0] == self.path[2] == 0)
        if self.kind == "shared":
            return [drawn[0]] * self.seats
        return [
            -sum(drawn[:-1]) if self.kind == "opposed" and seat == self.seats - 1 else own
            for seat, own in enumerate(drawn)
        ]
