"""What a tuning tells about itself."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class TuningPoint:
    """Where the search stood after a round."""

    games: int
    values: dict[str, int | float]
    lows: dict[str, int | float]
    """With `highs`, one deviation either way of the candidates that are fit to breed."""

    highs: dict[str, int | float]


@dataclass(frozen=True)
class TuningResult:
    kind: str = field(default="tuning", init=False)
    folder: str
    game: str
    state: str
    spec: str
    """With its ranges."""

    against: tuple[str, ...]
    ranges: dict[str, tuple[int | float, int | float]]
    middle: str
    best: str
    """A spec with the `values`."""

    values: dict[str, int | float]
    gain: float | None
    """`best_score` less `middle_score`, once the test has ended."""

    gain_error: float | None
    """The half-width of its 95% interval."""

    best_score: float | None
    middle_score: float | None
    test_games: int
    """Fresh ones, half of them for each."""

    games: int
    game_limit: int
    seconds: float
    digest: str
    judge: str | None
    """If the luck was taken out, by whom."""

    is_reproducible: bool
    course: tuple[TuningPoint, ...]
    warnings: tuple[str, ...]
    error: str | None

    def as_table(self) -> list[dict[str, Any]]:
        """A row for each option after each round."""
        return [
            {"round": number, "games": point.games, "option": name, "value": value}
            | {"low": point.lows[name], "high": point.highs[name]}
            for number, point in enumerate(self.course, 1)
            for name, value in point.values.items()
        ]
