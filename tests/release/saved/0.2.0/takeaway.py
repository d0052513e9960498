"""A game written as a plain class, for which each release saves champions."""


class Takeaway:
    """Take one, two or three sticks. Whoever takes the last one wins."""

    def __init__(self):
        self.sticks, self.mover = 21, 0

    def turn(self):
        return self.mover

    def moves(self):
        return [count for count in (1, 2, 3) if count <= self.sticks]

    def play(self, move):
        self.sticks, self.mover = self.sticks - move, 1 - self.mover

    def winner(self):
        return 1 - self.mover
