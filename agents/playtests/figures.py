"""What a playtest's games show about one variant. Errors are the half-widths of 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ludogen.agents.playtests.balance import Trial
from ludogen.agents.playtests.course import NOBODY
from ludogen.agents.playtests.plan import strength_levels
from ludogen.agents.playtests.series import Rows, results_in
from ludogen.agents.stats.elo import Z_95, Shares, student_95
from ludogen.games import Array

_FEWEST_TO_CORRELATE = 8


@dataclass(frozen=True)
class SeatScores:
    """How the seats did when one player had them all."""

    player: str
    games: int
    seat_scores: tuple[float, ...]
    """The share of its rivals that each seat beat, a tie counting half. So 0.5 is fair."""
    seat_errors: tuple[float, ...]
    seat_payoffs: tuple[float, ...] | None
    seat_payoff_errors: tuple[float, ...] | None
    draws: float
    """The share of the games that had no single winner, with those that were cut off."""
    draws_error: float


@dataclass(frozen=True)
class FirstMove:
    """How the seat with the game's first choice did after one of its moves."""

    move: str
    games: int
    score: float
    """Its score, or its mean payoff in a game with payoffs."""
    error: float
    exact: float | None
    """The same under perfect play, if that is known."""


@dataclass(frozen=True)
class Doubling:
    """What a player gained over one that thought half as much: Elo, or else mean payoff."""

    player: str
    against: str
    games: int
    gain: float
    gain_error: float


@dataclass(frozen=True)
class Balance:
    """The search for the fairest values of a variant's ranges."""

    ranges: dict[str, tuple[float, float]]
    values: dict[str, int | float]
    trials: tuple[Trial, ...]


@dataclass(frozen=True)
class VariantResult:
    """The figures of one variant. Those that are not known, or do not apply, are `None`."""

    game: str
    player: str
    games: int = 0
    """The main games, which the strongest player played against itself."""
    distinct_games: int = 0
    effective_games: float = 0
    """How many independent games the main games are worth, given that some repeat."""

    seat_scores: tuple[float, ...] = ()
    seat_errors: tuple[float, ...] = ()
    seat_payoffs: tuple[float, ...] | None = None
    seat_payoff_errors: tuple[float, ...] | None = None
    draws: float | None = None
    draws_error: float | None = None
    cut_off: float | None = None
    cut_off_error: float | None = None
    forfeited_games: int = 0

    mean_length: float | None = None
    """The mean number of turns. Each move of a seat is a turn, and a move of chance is not."""
    mean_length_error: float | None = None
    lengths: tuple[tuple[int, int], ...] = ()
    """Each length that occurred, with its number of games."""
    margin: float | None = None
    """By how much the winner beat the next seat, in the game's scores or payoffs."""
    margin_error: float | None = None
    choices: float | None = None
    choices_error: float | None = None
    forced: float | None = None
    forced_error: float | None = None

    lead_changes: float | None = None
    lead_changes_error: float | None = None
    decided: float | None = None
    """The share of a game that had been played when its winner took the lead for good."""
    decided_error: float | None = None
    winner_leads: tuple[float, ...] = ()
    """After each tenth of a game, the share of the winners who were in the lead."""
    winner_leads_errors: tuple[float, ...] = ()

    luck: float | None = None
    """The share of the variance of the first seat's result that dice or deals explain, at least."""
    luck_error: float | None = None
    doubling_gain: float | None = None
    """The mean of the `doublings`."""
    doubling_gain_error: float | None = None
    exact: float | None = None
    """The first seat's score under perfect play, or its payoff, if the game was solved."""

    strengths: tuple[SeatScores, ...] = ()
    """The seats' scores from random play up to the strongest player."""
    doublings: tuple[Doubling, ...] = ()
    first_moves: tuple[FirstMove, ...] = ()
    """The first moves that were tried, from the best to the worst."""
    balance: Balance | None = None
    findings: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class VariantGames:
    """The games that one variant has played so far, from which its figures are worked out."""

    series: Mapping[str, Rows]
    """The rows of each series that has begun, by its name in `Playtest.orders`."""
    players: Sequence[str]
    has_chance: bool
    is_shared: bool

    def result(self, name: str, balance: Balance | None) -> VariantResult:
        """Return all the figures that the games so far give."""
        if (main := self.series.get("main")) is None:
            return VariantResult(name, self.players[0], balance=balance)
        weight, seats = self._weight(main), self._seat_scores(self.players[0], main)
        lengths = zip(
            *map(np.ndarray.tolist, np.unique(main["plies"], return_counts=True)), strict=True
        )
        doublings, solution = self._doublings(), self.series.get("solution", {})
        result = VariantResult(
            name,
            **vars(seats),
            distinct_games=len(np.unique(main["hashes"])),
            effective_games=weight * seats.games,
            forfeited_games=sum(
                int(np.sum(own.get("forfeited", 0))) for own in self.series.values()
            ),
            lengths=tuple(lengths),
            exact=next(iter(solution.get("value", ())), None),
            strengths=(*self._weaker_strengths(), seats),
            doublings=doublings,
            first_moves=self._first_moves(solution),
            balance=balance,
        )
        figures = {
            "cut_off": _share(main["cut_off"], weight),
            "mean_length": _mean(main["plies"], weight),
            "choices": _ratio(main["choices"], main["turns"], weight),
            "forced": _ratio(main["forced"], main["turns"], weight),
            "margin": _mean(main["margins"], weight),
            "luck": self._luck(),
            "doubling_gain": _mean_gain(doublings),
        }
        won = main["winners"] != NOBODY
        if not self.is_shared:
            figures["lead_changes"] = _mean(main["lead_changes"], weight)
            figures["decided"] = _mean(main["decided"], weight)
        if not self.is_shared and won.any():
            leads = (main["leaders"][won] == main["winners"][won, None]).T
            shares, errors = zip(*(_share(stage, weight) for stage in leads), strict=True)
            result = replace(result, winner_leads=shares, winner_leads_errors=errors)
        named: dict[str, Any] = {}
        for key, figure in figures.items():
            named |= {key: figure[0], f"{key}_error": figure[1]} if figure else {}
        return replace(result, **named)

    def _weight(self, rows: Rows, chosen: Array | slice = slice(None)) -> float:
        """Return what one game counts for, by Kish's effective size.

        Without chance, a game that comes again shows the players' habits and nothing more.
        """
        counts = np.unique(rows["hashes"][chosen], return_counts=True)[1]
        return 1.0 if self.has_chance else float(counts.sum() / np.square(counts).sum())

    def _seat_scores(self, player: str, rows: Rows) -> SeatScores:
        weight = self._weight(rows)
        scores, errors = zip(*(_share(seat, weight) for seat in rows["scores"].T), strict=True)
        payoffs = payoff_errors = None
        if "payoffs" in rows:
            means = (_mean(seat, weight) or (0, 0) for seat in rows["payoffs"].T)
            payoffs, payoff_errors = zip(*means, strict=True)
        draws = _share((rows["winners"] == NOBODY) & (not self.is_shared), weight)
        return SeatScores(
            player, len(rows["plies"]), scores, errors, payoffs, payoff_errors, *draws
        )

    def _weaker_strengths(self) -> list[SeatScores]:
        levels = strength_levels(len(self.players))
        players = {"random": "random", **{str(level): self.players[level] for level in levels}}
        return [
            self._seat_scores(player, rows)
            for level, player in players.items()
            if (rows := self.series.get(f"strength {level}"))
        ]

    def _doublings(self) -> tuple[Doubling, ...]:
        doublings = []
        for level in reversed(range(len(self.players) - 1)):
            if rows := self.series.get(f"doubling {level}"):
                players = self.players[level], self.players[level + 1]
                doublings.append(Doubling(*players, len(rows["plies"]), *self._gain(rows)))
        return tuple(doublings)

    def _gain(self, rows: Rows) -> tuple[float, float]:
        """Return the stronger player's lead. The games of a deal are one observation."""
        results = results_in(rows)
        games_a_deal = 2 if self.is_shared else results.shape[1]
        # However often the games repeat, they are worth at least one deal.
        weight = max(self._weight(rows), games_a_deal / len(results))
        if self.is_shared:
            return _mean(results[::2, 0] - results[1::2, 0], weight) or (0, 0)
        seats = results.shape[1]
        deals = results.reshape(-1, seats, seats)
        own = deals.diagonal(axis1=1, axis2=2).mean(axis=1)
        if "payoffs" not in rows:
            return _shares(own, weight).elo()
        others = (deals.sum(axis=(1, 2)) / seats - own) / (seats - 1)
        return _mean(own - others, weight) or (0, 0)

    def _first_moves(self, solution: Rows) -> tuple[FirstMove, ...]:
        if (rows := self.series.get("first moves")) is None:
            return ()
        names, results = np.array(rows["first_moves"]), results_in(rows)
        own = results[np.arange(len(names)), rows["movers"]]
        # The solver values the first moves for the first seat, which must be the mover.
        is_known = not rows["movers"].any() and len(solution.get("moves", ())) > 1
        exact = dict(zip(solution["moves"], solution["values"], strict=True)) if is_known else {}
        moves = []
        for name in filter(None, dict.fromkeys(rows["first_moves"])):
            chosen = names == name
            weight, games = self._weight(rows, chosen), int(chosen.sum())
            mean = _mean(own[chosen], weight) if "payoffs" in rows else _share(own[chosen], weight)
            # One payoff shows no spread, so its error is taken from all the moves.
            score, error = mean if mean and games > 1 else (own[chosen][0], np.ptp(own))
            moves.append(FirstMove(name, games, float(score), float(error), exact.get(name)))
        is_solved = all(move.exact is not None for move in moves)
        return tuple(sorted(moves, key=lambda own: (-is_solved * (own.exact or 0), -own.score)))

    def _luck(self) -> tuple[float, float] | None:
        """Return the larger of two measures, each of which misses some of the luck.

        One is the correlation between two games of the same deal. The other is the squared
        correlation between a game's result and a judge's sum of what its rolls were worth. Only a
        game without chance gets an error of 0.
        """
        if not self.has_chance:
            return 0.0, 0.0
        measures = []
        if twins := self.series.get("twins"):
            first_seat = results_in(twins)[:, 0]
            measures.append(_correlation(first_seat[::2], first_seat[1::2], power=1))
        if judged := self.series.get("luck"):
            measures.append(_correlation(results_in(judged)[:, 0], judged["luck"][:, 0], power=2))
        return max(filter(None, measures), default=None)


def _shares(shares: Array, weight: float) -> Shares:
    """Summarise scores from 0 to 1. An end that no game has reached widens the interval."""
    mean, unseen = float(shares.mean()), tuple(end for end in (0, 1) if end not in shares)
    return Shares(len(shares), mean, float(np.square(shares - mean).sum()), unseen).weighed(weight)


def _share(shares: Array, weight: float) -> tuple[float, float]:
    return _shares(shares.astype(np.float64), weight).score()


def _mean(values: Array, weight: float) -> tuple[float, float] | None:
    """Return the mean of the values that are not NaN and its error, or `None` if there are none."""
    if not len(values := values[~np.isnan(values)]):
        return None
    freedom = max(1, weight * len(values) - 1)
    return float(values.mean()), student_95(freedom) * math.sqrt(values.var() / freedom)


def _ratio(counts: Array, turns: Array, weight: float) -> tuple[float, float] | None:
    """Return the total count divided by the total turns, and its error by the delta method.

    The game is the observation, since the turns of one game are not independent.
    """
    ratio = counts.sum() / max(1, turns.sum())
    return _mean(ratio + (counts - ratio * turns) / max(1, turns.mean()), weight)


def _mean_gain(doublings: Sequence[Doubling]) -> tuple[float, float] | None:
    if not doublings:
        return None
    gain, errors = sum(own.gain for own in doublings), [own.gain_error for own in doublings]
    return gain / len(doublings), math.hypot(*errors) / len(doublings)


def _correlation(first: Array, second: Array, power: int) -> tuple[float, float] | None:
    """Return a power of the correlation, or 0 if that is negative, with Fisher's interval."""
    if len(first) < _FEWEST_TO_CORRELATE or not (np.ptp(first) and np.ptp(second)):
        return None
    # A negative correlation is noise. It counts as 0 here, so that the interval keeps its width.
    z = math.atanh(min(max(np.corrcoef(first, second)[0, 1], 0), 0.999999))
    reach = Z_95 / math.sqrt(len(first) - 3)
    low, middle, high = (max(0, math.tanh(z + step)) ** power for step in (-reach, 0, reach))
    return float(middle), max(middle - low, high - middle)
