"""Switch's basic rules on plain lists of card names, sharing nothing with the compiled ones."""


class Table:
    def __init__(self, hands, top, pack, max_plies):
        self.hands, self.top, self.pack, self.plies_left = hands, top, pack, max_plies
        self.step, self.out, self.mover = 1, [], 0
        self._take_effect()

    def legal(self):
        if len(self.out) == len(self.hands) - 1 or not self.plies_left:
            return []
        hand = self.hands[self.mover]
        matching = [card for card in hand if card[-1] == self.top[-1] or card[:-1] == self.top[:-1]]
        return matching or ["draw"]

    def play(self, move):
        self.plies_left -= 1
        if move == "draw":
            self._draw(1)
            self._pass_on()
            return
        self.hands[self.mover].remove(move)
        if not self.hands[self.mover]:
            self.out.append(self.mover)
        self.pack.append(self.top)
        self.top = move
        self._take_effect(pass_first=True)

    def places(self):
        seats = range(len(self.hands))
        return [self.out.index(seat) if seat in self.out else len(self.out) for seat in seats]

    def _take_effect(self, pass_first=False):
        if self.top[0] == "J":
            self.step = -self.step
        if pass_first:
            self._pass_on()
        if self.top[0] in "28" or self.top in ("QC", "QS"):
            self._draw({"2": 2, "8": 0, "Q": 5}[self.top[0]])
            self._pass_on()

    def _draw(self, count):
        self.hands[self.mover] += self.pack[:count]
        del self.pack[:count]

    def _pass_on(self):
        self.mover = (self.mover + self.step) % len(self.hands)
        if self.mover in self.out:
            self._pass_on()
