"""The recipe that runs a user's own strategy: ask for genomes, score them, tell the scores."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.evolution.recipes.ask_tell.settings import AskTellSettings
from ludogen.agents.evolution.recipes.ask_tell.space import Space, stored_form
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Workers
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.jit import Array
from ludogen.games.core.options import normal_key
from ludogen.games.rng import Stream

_MOST_GENOMES = 100_000


class AskTell(Recipe[AskTellSettings]):
    """A user's class with `ask` and `tell`, from the file that `--recipe` names."""

    name = "own"
    version = 1
    settings_class = AskTellSettings
    default_generations = 60
    runs_user_file = True

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        number, first_id = (previous.number + 1, previous.next_id) if previous else (1, 1)
        space = Space(self.settings.network, self.game, Stream(self.settings.seed, "birth", number))
        strategy = self._strategy(space, previous)
        genomes = self._ask(strategy, space, number)

        evaluation = self.settings.evaluation
        opponents = [self.entrants[spec] for spec in evaluation.opponents or ()]
        scoring = self.scoring(number).against(opponents)
        played = scoring.play(genomes, range(scoring.deals_for(evaluation.games)), workers)
        points = played.reshape(len(genomes), -1)
        totals, most = points.sum(axis=1), points.shape[1] * scoring.most_points
        state = self._tell(strategy, genomes, totals / most)

        order = (-totals).argsort(kind="stable").tolist()
        ranking = tuple(
            Standing(Individual.founding(first_id + at, number), int(totals[at]), most, rank == 0)
            for rank, at in enumerate(order)
        )
        return Generation(
            number,
            ranking,
            genomes=dict(enumerate(genomes, first_id)),
            champion=ranking[0].individual.id,
            games=points.size * self.game.seats,
            stability=stability(points),
            memory={"state": state},
        )

    def completed(self) -> "AskTell":
        """Check the strategy's options, and add the constructor's defaults that TOML can hold."""
        given = self.settings.strategy
        options = {
            normal_key(name): value
            for name, value in self._file.arguments(given, skipped=1).items()
            if normal_key(name) in given or type(value) in (bool, int, float, str)
        }
        return AskTell(self.settings.but(strategy=options), self.game, self.entrants, self.file)

    @property
    def _file(self) -> UserFile:
        assert self.file is not None
        return self.file

    def _strategy(self, space: Space, previous: Generation | None) -> Any:
        """A new instance each generation, so that only what is stored can shape a run."""
        arguments = self._file.arguments(self.settings.strategy, skipped=1)
        with self._file.blaming("__init__"):
            strategy = self._file.user_class()(space, **arguments)
            if previous:
                strategy.state = stored_form(previous.memory["state"])
        return strategy

    def _ask(self, strategy: Any, space: Space, number: int) -> list[Array]:
        with self._file.blaming("ask"):
            answer = strategy.ask(Stream(self.settings.seed, "ask", number))
            asked = list(islice(answer, _MOST_GENOMES + 1)) if isinstance(answer, Iterable) else []
        if not 1 <= len(asked) <= _MOST_GENOMES:
            got = "more" if asked else shown(answer)
            raise self._file.error(
                "ask", f"ask should return a list of 1 to {_MOST_GENOMES:,} genomes, not {got}."
            )
        genomes: list[Array] = []
        try:
            for genome in asked:
                genomes.append(space.checked(genome))
        except InputError as error:
            problem = f"ask returned an invalid genome at index {len(genomes)}: {error}"
            raise self._file.error("ask", problem) from None
        return genomes

    def _tell(self, strategy: Any, genomes: list[Array], scores: Array) -> Any:
        """Returns the strategy's state. It gets copies, and wide ones that sums do not overflow."""
        with self._file.blaming("tell"):
            strategy.tell([genome.astype("int64") for genome in genomes], scores)
            state = getattr(strategy, "state", None)
        try:
            return stored_form(state)
        except InputError as error:
            raise self._file.error("tell", f"cannot store the state after tell: {error}") from None
