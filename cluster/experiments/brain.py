"""Training a brain as an experiment."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from ludogen.agents.brain.content import Brain
from ludogen.agents.brain.sharded import ShardedBrain, shared_bytes
from ludogen.agents.brain.training import BrainTrainer
from ludogen.agents.workers import LocalWorkers, Workers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.store.brains import BrainWriter
from ludogen.cluster.store.folder import RunFolder


@dataclass(frozen=True)
class BrainExperiment(Experiment):
    """Plays rounds of self-play and feeds each to the brain, up to the stored limit of games."""

    play: BrainTrainer
    folder: Path
    shards: int | None = None

    def shared_bytes(self) -> int:
        return shared_bytes(self.play.settings.max_boards)

    def warm_up(self) -> None:
        light = replace(self.play, settings=self.play.settings.but(depth=1))
        workers = LocalWorkers()
        light.play_round(ShardedBrain(Brain.new(light.game), workers), 1, workers)

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        folder, settings = RunFolder(self.folder), self.play.settings
        with BrainWriter(folder) as store:
            brain = ShardedBrain(store.brain().capped(settings.max_boards), workers, self.shards)
            limit = store.meta("game_limit")
            while brain.summary.games < limit and not folder.must_stop():
                games = min(settings.round_games, limit - brain.summary.games)
                store.add_round(self.play.play_round(brain, games, workers))
                on_progress(brain.summary.games)
            store.set_state("finished" if brain.summary.games >= limit else "stopped")
