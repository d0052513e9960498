"""What the entrants of the race share: the clock, and the test of their champions."""

import contextlib
import time
from dataclasses import dataclass, field

import numpy as np
import psutil

from beside.open_spiel_ewn import Network
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.player import Player, Turns, ValuingPlayer
from ludogen.agents.arena.schedule import Schedule
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.leaves import WIN
from ludogen.agents.search.network_player import evaluate_moves
from ludogen.agents.stats.elo import estimate_score
from ludogen.games.core.jit import Array
from ludogen.games.ewn import Ewn
from ludogen.games.interface import FULL_SCALE
from ludogen.games.rng import draw_many, key_for

_TEST_DEALS = 4000


@dataclass
class Clock:
    """Starts when an entrant's first generation ends, so that nobody pays for starting up."""

    budget: float
    counts_cpu: bool
    seconds: float = 0
    games: int = 0
    _first: tuple[float, int] | None = None
    _used: dict[int, float] = field(default_factory=dict)

    def has_time(self, games: int) -> bool:
        """Call it after each generation, with the games played so far."""
        now = self._cpu_seconds() if self.counts_cpu else time.perf_counter()
        self._first = self._first or (now, games)
        self.seconds, self.games = now - self._first[0], games - self._first[1]
        return self.seconds < self.budget

    def _cpu_seconds(self) -> float:
        """Of this process and its workers. Ray's daemons tick by the wall, so they are left out."""
        own = psutil.Process()
        for process in (own, *own.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                is_worker = process.name().startswith("ray::") and "Agent" not in process.name()
                if is_worker or process.cmdline() == own.cmdline():
                    self._used[process.pid] = sum(process.cpu_times()[:2])
        return sum(self._used.values())


@dataclass(frozen=True)
class PeerPlayer(ValuingPlayer):
    """A peer's network in Ludogen's arena, so that every champion meets the same test."""

    network: Network

    def values(self, turns: Turns, margin: int) -> Array:
        def judge(states: Array, seats: Array, owners: Array) -> Array:
            boards = TreeArchitecture(turns.game, ("board",), "value").features(states, seats)
            values = np.array(self.network(boards.astype(np.float32) / FULL_SCALE))
            # Only their order counts.
            return np.unique(values, return_inverse=True)[1].clip(max=WIN)

        return evaluate_moves(turns, judge)


def strength(player: Player) -> tuple[float, float]:
    """Its score against `simple` on fresh games, and half the width of the 95% interval."""
    game, numbers = Ewn(), np.arange(2 * _TEST_DEALS)
    seating = np.column_stack([numbers % 2, 1 - numbers % 2])
    luck, choice = draw_many(key_for("race"), numbers // 2), draw_many(key_for("ties"), numbers)
    players = [player, resolve_player("simple", game).player(game)]
    played = play_games(game, players, Schedule(seating, 0 * seating, luck, choice), Context())
    points = played.points()[seating == 0].reshape(-1, 2).sum(axis=1)
    return estimate_score(np.bincount(points, minlength=5).tolist())
