"""Orchard. Two farmers share a cart, and take turns to drive it along its row or its column to a
tree, whose apples they pick. The game ends when the cart can reach no tree. Most apples wins.

    ludogen playtest --game examples/orchard.py
"""


class Orchard:
    def __init__(self, size=5, bonus=0):
        self.size = size
        self.apples = [[(3 * row + 5 * col) % 7 + 1 for col in range(size)] for row in range(size)]
        self.apples[0][0] = 0
        self.row, self.col = 0, 0
        self.baskets = [0, bonus]
        self.farmer = 0

    def turn(self):
        return self.farmer

    def moves(self):
        return [
            (row, col)
            for row in range(self.size)
            for col in range(self.size)
            if self.apples[row][col] and (row == self.row or col == self.col)
        ]

    def play(self, move):
        self.row, self.col = move
        self.baskets[self.farmer] += self.apples[self.row][self.col]
        self.apples[self.row][self.col] = 0
        self.farmer = 1 - self.farmer

    def scores(self):
        return self.baskets
