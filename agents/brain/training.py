"""Self-play that grows a brain: both seats search, and consult the brain as the round found it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from pydantic import Field

from ludogen.agents.arena import Schedule, batch_size, play_games
from ludogen.agents.brain.content import DEFAULT_BOARDS, MaxBoards
from ludogen.agents.brain.journal import Round
from ludogen.agents.brain.player import Margin
from ludogen.agents.brain.sharded import Advisor, ShardedBrain
from ludogen.agents.brain.witness import Witnessed
from ludogen.agents.match import default_opening_plies
from ludogen.agents.networks.evaluator import Evaluator
from ludogen.agents.players.generic import Depth, SearchPlayer
from ludogen.agents.search.leaves import EstimateLeaf
from ludogen.agents.workers import Work, Workers
from ludogen.games.interface import Game
from ludogen.games.options import Options
from ludogen.games.rng import draw_many, key_for


class TrainingSettings(Options):
    depth: Depth = 3
    margin: Margin = 0
    round_games: int = Field(100, ge=1, le=1_000_000)
    openings: bool = True
    seed: int = Field(0, ge=0, lt=1 << 63)
    max_boards: MaxBoards = DEFAULT_BOARDS


@dataclass(frozen=True)
class SelfPlay:
    game: Game
    settings: TrainingSettings

    def play_round(self, brain: ShardedBrain, games: int, workers: Workers) -> Round:
        advisor, witnessed = Advisor(brain.snapshot(), self.settings.margin, 0), Witnessed(workers)
        job = partial(self._play, advisor, brain.summary.games)
        list(witnessed.map(Work("game of self-play", range(games), partial(partial, job))))
        return brain.learn(witnessed.experiences)

    def _play(self, advisor: Advisor, earlier: int, games: range, evaluator: Evaluator) -> None:
        player = advisor.advise(SearchPlayer(EstimateLeaf(), self.settings.depth))
        size = batch_size(self.game)
        for start in range(0, len(games), size):
            schedule = self._schedule(earlier, games[start : start + size])
            play_games(self.game, [player], schedule, evaluator)

    def _schedule(self, earlier: int, games: range) -> Schedule:
        """The last ties are broken by a game's place in its round, and by nothing else.

        So the games of one round differ, and from round to round only the brain varies the play.
        """
        places, seating = np.array(games), np.zeros((len(games), 2), np.int64)
        luck = draw_many(key_for(self.settings.seed, "brain luck"), earlier + places)
        choice = draw_many(key_for("brain ties"), places)
        opening_plies = default_opening_plies(self.game) if self.settings.openings else 0
        return Schedule(seating, seating, luck, choice, opening_plies)
