"""An EWN player whose best options are known: the further from them, the more it errs."""

from typing import Any

RANGES = "margin=0..300,greed=0.0..1,bias=-10..10"
OPTIMUM = {"margin": 70, "greed": 0.8, "bias": 3}
WIDTHS = {"margin": 300, "greed": 1, "bias": 20}


class Planted:
    def __init__(self, margin: int, greed: float, bias: int, steepness: float = 2) -> None:
        given = {"margin": margin, "greed": greed, "bias": bias}
        gaps = [(given[name] - OPTIMUM[name]) / WIDTHS[name] for name in given]
        self.carelessness = steepness * sum(gap * gap for gap in gaps)

    def choose(self, view: Any) -> str:
        """Run for the goal, or else, carelessly, move at random."""
        if view.random.random() < self.carelessness:
            return view.random.choice(view.legal)
        return min(view.legal, key=lambda move: _steps_left(move, view.seat))


def _steps_left(move: str, seat: int) -> tuple[int, int]:
    column, row = "abcde".index(move[3]), 5 - int(move[4])
    across, down = (column, row) if seat == 0 else (4 - column, 4 - row)
    return max(across, down), across + down
