"""An evolution run as an experiment: the store is its only state."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from ludogen.agents.arena.stakes import is_shared, payoff_span, stakes_of
from ludogen.agents.brain.sharded import ShardedBrain, shared_bytes
from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.trainer.recipe import SelfPlay
from ludogen.agents.evolution.with_brain import advance, consulting, new_brain
from ludogen.agents.players.champion_file import MAX_BYTES, BrainUse, Champion
from ludogen.agents.players.entrant import Entrant
from ludogen.agents.stats.evidence import evidence_of_first
from ludogen.agents.stats.payoffs import mean_payoff
from ludogen.agents.stats.tally import table_payoffs
from ludogen.agents.tournaments.match import Match, facing
from ludogen.agents.workers import LocalWorkers, Workers
from ludogen.cluster.experiments.experiment import Experiment
from ludogen.cluster.experiments.held_out import HeldOut, champion_entrant
from ludogen.cluster.store.evolutions import RunReader, RunWriter
from ludogen.cluster.store.folder import RunFolder
from ludogen.cluster.store.reports import Strength
from ludogen.games.core.errors import InputError
from ludogen.games.core.files import naming_os_error, read_bytes, write_atomically
from ludogen.games.rng import key_for

# A network whose outputs are mostly above this has little room left to tell good moves apart.
_NEARLY_CERTAIN = 0.75
_LEVELLED_OFF = "The run has levelled off: its second half gained little or nothing."


@dataclass(frozen=True)
class EvolutionExperiment(Experiment):
    """Runs a recipe's generations until a limit is reached, and stores each in `folder`."""

    recipe: Recipe[Any]
    folder: Path
    deadline: float | None = None
    """When `minutes` run out. It is a time, so that a restarted coordinator keeps to it."""

    shards: int | None = None

    @property
    def has_networks(self) -> bool:
        # Learners can train on a GPU, however deeply their champion searches.
        return isinstance(self.recipe, SelfPlay) or self.recipe.depth == 1

    def buffer_bytes(self) -> int:
        return self.recipe.window_bytes

    def shared_bytes(self) -> int:
        brain = self.recipe.settings.brain
        own = self.buffer_bytes() + brain.enabled * shared_bytes(brain.max_boards)
        return super().shared_bytes() + own

    def with_entrants(self, change: Callable[[Entrant], Entrant]) -> Self:
        return replace(self, recipe=self.recipe.with_entrants(change))

    def warm_up(self) -> None:
        light, workers = replace(self, recipe=self.recipe.lightened()), LocalWorkers()
        blank = new_brain(self.recipe)
        brain = ShardedBrain(blank, workers) if blank else None
        light._strength_match(advance(light.recipe, None, brain, workers)[0], brain).warm_up()

    def run(self, workers: Workers, on_progress: Callable[[int], None]) -> None:
        workers.wait_until_ready()
        with RunWriter(RunFolder(self.folder)) as store:
            store.set_metadata(deadline=self.deadline)
            generation, held_out = store.latest_generation(), HeldOut(self.recipe)
            has_brain = self.recipe.settings.brain.enabled
            brain = ShardedBrain(store.brain(), workers, self.shards) if has_brain else None
            if generation:
                window = {number: workers.share(part) for number, part in store.window()}
                generation = replace(generation, window=window)
                self._write_champion(generation, store)
                self._measure_if_due(generation, brain, store, workers)
            # Foreseen jobs go on while a generation is stored, so the next one is charged for that.
            storing = 0.0
            while not (generation and self._must_end(generation, store)):
                if advice := self.recipe.idle_advice(workers.size):
                    workers.tell(advice)
                started, before = time.perf_counter(), generation
                generation, learned = advance(self.recipe, before, brain, workers)
                advanced = time.perf_counter()
                seconds = storing + advanced - started
                store.add_generation(generation, seconds, learned)
                if before is None or generation.champion != before.champion:
                    self._write_champion(generation, store)
                storing = time.perf_counter() - advanced
                on_progress(generation.number)
                if generation.rating and generation.rating.trend == "levelled":
                    workers.tell(_LEVELLED_OFF)
                self._measure_if_due(generation, brain, store, workers)
                recipe = consulting(self.recipe, brain)
                if strength := held_out.after(recipe, generation, seconds, workers):
                    store.add_strength(strength)
            state = "finished" if self._is_complete(generation, store) else "stopped"
            self._measure(generation, brain, store, workers)
            self._write_champion(generation, store)
            store.set_state(state)

    def _must_end(self, generation: Generation, store: RunReader) -> bool:
        """Every run plays at least one generation of its own. Number 0 is only inherited."""
        is_due = self._is_complete(generation, store) or RunFolder(self.folder).must_stop()
        return is_due and generation.number > 0

    def _is_complete(self, generation: Generation, store: RunReader) -> bool:
        limit, patience = self.recipe.settings.generations, self.recipe.settings.patience
        if limit is not None and generation.number >= limit:
            return True
        if (games := self.recipe.settings.games) is not None and store.games() >= games:
            return True
        if patience is not None and store.stalled() >= patience:
            return True
        return self.deadline is not None and time.time() >= self.deadline

    def _write_champion(self, generation: Generation, store: RunReader) -> None:
        content = champion_file(self.recipe, store, generation, generation.champion)
        write_atomically(RunFolder(self.folder).champion, content)

    def _strength_match(self, generation: Generation, brain: ShardedBrain | None) -> Match:
        """Return a match of the champion as its file will play, on deals that no scoring uses."""
        settings, game = self.recipe.settings, self.recipe.game
        champion = champion_entrant(consulting(self.recipe, brain), generation)
        table = facing(game, champion, self.recipe.entrants[settings.strength.opponent])
        key = key_for(settings.seed, "strength", generation.number)
        return Match(game, table, key, settings.opening_plies)

    def _measure_if_due(
        self, generation: Generation, brain: ShardedBrain | None, store: RunWriter, workers: Workers
    ) -> None:
        if (every := self.recipe.settings.strength.every) and generation.number % every == 0:
            self._measure(generation, brain, store, workers)

    def _measure(
        self, generation: Generation, brain: ShardedBrain | None, store: RunWriter, workers: Workers
    ) -> None:
        if not self.recipe.settings.strength.games or store.strength():
            return
        match = self._strength_match(generation, brain)
        game, name = match.game, match.entrants[1].name
        games_a_deal = 1 if is_shared(game) else len(match.seatings)
        deals = -(-self.recipe.settings.strength.games // games_a_deal)
        tally, about = (
            match.play_on(workers, range(deals)),
            (generation.number, name, deals * games_a_deal),
        )
        payoffs = table_payoffs([range(len(match.entrants))], [tally])
        if (own := mean_payoff(payoffs, 0)) and (rival := mean_payoff(payoffs, 1)):
            error = payoff_span(game)[1] if own.error is None else own.error
            store.set_strength(
                Strength(*about, own.value, error, rival.value if is_shared(game) else None)
            )
            self._tell_if_range_is_outgrown(own.value, workers)
        else:
            store.set_strength(Strength(*about, *evidence_of_first(tally).estimate()[:2]))

    def _tell_if_range_is_outgrown(self, payoff: float, workers: Workers) -> None:
        game, stakes = self.recipe.game, stakes_of(self.recipe.game)
        if self.recipe.predicts_results and payoff > stakes.shown(_NEARLY_CERTAIN):
            workers.tell(
                f"The champion's payoffs have outgrown the payoff_range of {game.name}, and its "
                f"network can foresee none above {stakes.shown(1):g}. Give the game a payoff_range "
                "that holds what good play earns, and start a new run."
            )


def restore_champion(recipe: Recipe[Any], folder: RunFolder) -> bool:
    """Write an ended run's champion file again if it is damaged, and return whether it was."""
    with RunReader(folder) as store:
        latest = store.latest_generation()
        assert latest is not None
        content = champion_file(recipe, store, latest, latest.champion)
    with contextlib.suppress(InputError):
        found = Champion.from_bytes(read_bytes(folder.champion, MAX_BYTES), recipe.game, "")
        if found.genome.tolist() == latest.genomes[latest.champion].tolist():
            return False
    with folder.driving(), naming_os_error(f"Cannot restore {folder.champion}"):
        write_atomically(folder.champion, content)
    return True


def champion_file(recipe: Recipe[Any], store: RunReader, latest: Generation, id: int) -> bytes:
    """Return the content of a champion file for any individual whose genome the run keeps."""
    strength = store.strength() if id == latest.champion else None
    about = {
        "recipe": recipe.settings.recipe,
        "seed": recipe.settings.seed,
        "generation": latest.number,
        "individual": id,
        "digest": store.latest_report().digest,
        "strength": strength and asdict(strength),
    }
    brain = recipe.settings.brain
    use = BrainUse(margin=brain.margin, weight=brain.weight) if brain.enabled else None
    individual = store.individual(id)
    architecture = individual.fitted(recipe.architecture)
    genome = architecture.adopted(store.genome(id), store.meta("game"))
    tuning, depth = recipe.tuning_of(individual), recipe.depth
    return Champion(architecture, genome, depth, about, use, tuning, nodes=recipe.nodes).to_bytes()
