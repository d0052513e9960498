"""The recipe that runs a user's own strategy: ask for genomes, score them, tell the scores."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import Any, ClassVar

from ludogen.agents.evolution.own_settings import OwnSettings
from ludogen.agents.evolution.own_space import Space, stored_form
from ludogen.agents.evolution.population import Generation, Individual, Standing
from ludogen.agents.evolution.recipe import Recipe
from ludogen.agents.networks.encoding import Encoding
from ludogen.agents.own_code import OwnFile
from ludogen.agents.stats.ranking import stability
from ludogen.agents.workers import Workers
from ludogen.games.errors import InputError, shown
from ludogen.games.jit import Array
from ludogen.games.options import normal_key
from ludogen.games.rng import Stream

_MOST_GENOMES = 100_000


class Own(Recipe[OwnSettings]):
    """A user's class with `ask` and `tell`, from the file that `--recipe` names."""

    name: ClassVar[str] = "own"
    version: ClassVar[int] = 1
    settings_class = OwnSettings
    default_generations: ClassVar[int] = 60

    @cached_property
    def encoding(self) -> Encoding:
        return self.settings.network.encoding(self.game)

    @property
    def depth(self) -> int:
        return self.settings.network.depth

    def advance(self, previous: Generation | None, workers: Workers) -> Generation:
        number, first_id = (previous.number + 1, previous.next_id) if previous else (1, 1)
        space = Space(self.settings.network, self.game, Stream(self.settings.seed, "birth", number))
        strategy = self._strategy(space, previous)
        genomes = self._ask(strategy, space, number)

        evaluation = self.settings.evaluation
        opponents = [self.entrants[spec] for spec in evaluation.opponents or ()]
        contest = self.contest(number).against(opponents)
        played = contest.play(genomes, range(contest.deals_for(evaluation.games)), workers)
        points = played.reshape(len(genomes), -1)
        totals, most = points.sum(axis=1), points.shape[1] * contest.most_points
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

    @property
    def _file(self) -> OwnFile:
        assert self.file is not None
        return self.file

    def _strategy(self, space: Space, previous: Generation | None) -> Any:
        """A new instance each generation, so that only what is stored can shape a run."""
        arguments = self._file.arguments(self.settings.strategy, skipped=1)
        with self._file.blaming("__init__"):
            strategy = self._file.own_class()(space, **arguments)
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


def with_defaults(settings: OwnSettings, file: OwnFile) -> OwnSettings:
    """Check the strategy's options, and add the constructor's defaults that TOML can hold."""
    options = {
        normal_key(name): value
        for name, value in file.arguments(settings.strategy, skipped=1).items()
        if normal_key(name) in settings.strategy or type(value) in (bool, int, float, str)
    }
    return settings.but(strategy=options)
