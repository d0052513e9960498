"""A game in which the move that pays best also pays the others more than it pays the mover."""

CHANCE = -1
GAINS = {"rest": (0, 0), "keep": (1, 0), "give": (2, 5)}


class Gifts:
    """Each seat moves twice, and a coin then adds 0 or 2 to everyone's payoff."""

    def __init__(self, seats=2, shared=False):
        self.seats, self.shared, self.made, self.gained = seats, shared, 0, [0] * seats

    def turn(self):
        return CHANCE if self.made == 2 * self.seats else self.made % self.seats

    def moves(self):
        if self.turn() == CHANCE:
            return [0, 2]
        return list(GAINS) if self.made < 2 * self.seats else []

    def play(self, move):
        own, others = GAINS.get(move, (move, move))
        for seat in range(self.seats):
            self.gained[seat] += own if seat == self.turn() or self.shared else others
        self.made += 1

    def payoffs(self):
        return self.gained
