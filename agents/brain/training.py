"""Self-play that grows a brain: both seats search, and consult the brain as the round found it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import Field

from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.arena.schedule import Keys, Schedule, batch_size, default_opening_plies
from ludogen.agents.brain.content import DEFAULT_BOARDS, MaxBoards
from ludogen.agents.brain.journal import BrainRound
from ludogen.agents.brain.player import Margin
from ludogen.agents.brain.sharded import BrainAdapter, ShardedBrain
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.search.options import Depth
from ludogen.agents.search.player import SearchPlayer
from ludogen.agents.workers import Work, Workers
from ludogen.games.core.options import Options
from ludogen.games.interface import Game
from ludogen.games.rng import key_for


class TrainingSettings(Options):
    """The options of `ludogen brain train`, which docs/brain.md describes."""

    depth: Depth = 3
    margin: Margin = 0
    round_games: int = Field(100, ge=1, le=1_000_000)
    openings: bool = True
    seed: int = Field(0, ge=0, lt=1 << 63)
    max_boards: MaxBoards = DEFAULT_BOARDS


@dataclass(frozen=True)
class BrainTrainer:
    """Plays the rounds of `ludogen brain train`."""

    game: Game
    settings: TrainingSettings

    def play_round(self, brain: ShardedBrain, games: int, workers: Workers) -> BrainRound:
        """Play so many games on the workers, teach them to the brain, and return the round."""
        adapter = BrainAdapter(brain.snapshot(), self.settings.margin, 0)
        observed = brain.observing(workers)
        job = partial(self._play, adapter, brain.summary.games)
        list(observed.map(Work("game of self-play", range(games), partial(partial, job))))
        return brain.learn(observed.summaries)

    def _play(self, adapter: BrainAdapter, earlier: int, games: range, context: Context) -> None:
        player = adapter(SearchPlayer(EstimateLeaf(), self.settings.depth))
        size = batch_size(self.game)
        for start in range(0, len(games), size):
            schedule = self._schedule(earlier, games[start : start + size])
            play_games(self.game, [player], schedule, context)

    def _schedule(self, earlier: int, games: range) -> Schedule:
        """Schedule a round's games, which follow `earlier` ones.

        Ties that the brain leaves are broken by a game's place in its round, and by nothing else.
        So the games of one round differ, and from round to round only the brain varies the play.
        """
        places, seating = np.array(games), np.zeros((len(games), 2), np.int64)
        keys = Keys(key_for(self.settings.seed, "brain luck"), key_for("brain ties"))
        opening_plies = default_opening_plies(self.game) if self.settings.openings else 0
        return Schedule.of(keys, earlier + places, places, seating, opening_plies=opening_plies)
