"""The recipe that runs a user's own strategy, and checks all that it hands back."""

import contextlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from pydantic import Field, JsonValue

from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.recipes.ask_tell.recipe import AskTell
from ludogen.agents.evolution.recipes.ask_tell.settings import AskTellSettings, Evaluation, Network
from ludogen.agents.evolution.recipes.ask_tell.space import Space
from ludogen.agents.evolution.recipes.ask_tell.state import non_finite, stored_form
from ludogen.agents.evolution.recipes.ask_tell.strategy import Births, Candidate, Strategy, Verdict
from ludogen.agents.workers import Workers
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.jit import Array
from ludogen.games.core.options import normal_key
from ludogen.games.rng import Stream

_MOST_GENOMES = 100_000
_MOST_SAVED_BYTES = 256 * MEBIBYTE


class OwnSettings(AskTellSettings):
    strategy: dict[str, JsonValue] = Field({}, description="Arguments of the strategy's class.")
    network: Network = Network()
    evaluation: Evaluation = Evaluation()


class Own(AskTell[OwnSettings]):
    """A user's class with `ask` and `tell`, from the file that `--recipe` names."""

    name = "own"
    version = 1
    settings_class = OwnSettings
    default_generations = 60
    runs_user_file = True

    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        space, file = self._space(births.number), self._file
        arguments = file.arguments(self.settings.strategy, skipped=1)
        with file.blaming("__init__"):
            instance = file.user_class()(space, **arguments)
        strategy = _UserStrategy(instance, file, space, births, workers)
        if previous:
            strategy.restore(previous.memory)
        return strategy

    @property
    def population_bytes(self) -> int:
        """The least: only `ask` knows how many genomes there are."""
        return self._space(0).genome_bytes

    def completed(self) -> "Own":
        """Check the strategy's options, and add the constructor's defaults that TOML can hold."""
        given = self.settings.strategy
        options = {
            normal_key(name): value
            for name, value in self._file.arguments(given, skipped=1).items()
            if normal_key(name) in given or type(value) in (bool, int, float, str)
        }
        return Own(self.settings.but(strategy=options), self.game, self.entrants, self.file)

    @property
    def _file(self) -> UserFile:
        assert self.file is not None
        return self.file

    def _space(self, number: int) -> Space:
        return Space(self.settings.network, self.game, Stream(self.settings.seed, "birth", number))


class _UserStrategy(Strategy):
    def __init__(
        self, instance: Any, file: UserFile, space: Space, births: Births, workers: Workers
    ) -> None:
        self._instance, self._file, self._space = instance, file, space
        self._births, self._workers = births, workers
        self._genomes: list[Array] = []
        self._stored_state: Any = None

    def restore(self, memory: Mapping[str, Any]) -> None:
        self._stored_state = memory["state"]
        with self._file.blaming("__init__"):
            self._instance.state = stored_form(memory["state"])
        if "saved" in memory:
            with self._file.blaming("load"):
                self._instance.load(memory["saved"])

    def ask(self, random: Stream) -> list[Candidate]:
        with self._suspecting_state():
            self._genomes = self._checked(self._asked(random))
        return [Candidate(self._births.founder(), genome) for genome in self._genomes]

    def tell(self, scores: Array) -> Verdict:
        best = [int(scores.argmax())]
        with self._suspecting_state(), self._file.blaming("tell"):
            # Copies, and wide ones that sums do not overflow.
            self._instance.tell([genome.astype("int64") for genome in self._genomes], scores)
            state = getattr(self._instance, "state", None)
        return Verdict({"state": self._storable(state), **self._saved(state)}, best, best)

    def _asked(self, random: Stream) -> list[Any]:
        with self._file.blaming("ask"):
            answer = self._instance.ask(random)
            asked = list(islice(answer, _MOST_GENOMES + 1)) if isinstance(answer, Iterable) else []
        if not 1 <= len(asked) <= _MOST_GENOMES:
            got = "more" if asked else shown(answer)
            raise self._file.error(
                "ask", f"ask should return a list of 1 to {_MOST_GENOMES:,} genomes, not {got}."
            )
        return asked

    def _checked(self, asked: list[Any]) -> list[Array]:
        genomes: list[Array] = []
        try:
            for genome in asked:
                genomes.append(self._space.checked(genome))
        except InputError as error:
            problem = f"ask returned an invalid genome at index {len(genomes)}: {error}"
            raise self._file.error("ask", problem) from None
        return genomes

    def _storable(self, state: Any) -> Any:
        """NaN and infinity are named but not refused, since they may stand for "none yet"."""
        try:
            stored = stored_form(state)
        except InputError as error:
            raise self._file.error("tell", f"cannot store the state after tell: {error}") from None
        found = next(non_finite(stored, "state"), None)
        if found and not any(non_finite(self._stored_state, "state")):
            self._workers.tell(str(self._file.error("tell", f"after tell, {found}.")))
        return stored

    def _saved(self, state: Any) -> dict[str, bytes]:
        saves, loads = _takes(self._instance, "save"), _takes(self._instance, "load", b"")
        if saves != loads and state is None:
            problem = "save(self) and load(self, data) go together. Write both."
            raise self._file.error("save" if saves else "load", problem)
        if not (saves and loads):
            return {}
        with self._file.blaming("save"):
            saved = self._instance.save()
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise self._file.error("save", f"save should return bytes, not {shown(saved)}.")
        if len(saved := bytes(saved)) > _MOST_SAVED_BYTES:
            most = _MOST_SAVED_BYTES // MEBIBYTE
            raise self._file.error("save", f"save returned more than the {most} MiB allowed.")
        return {"saved": saved}

    @contextlib.contextmanager
    def _suspecting_state(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if found := next(non_finite(self._stored_state, "state"), None):
                raise InputError(f"{error} Since the last tell, {found}.") from error
            raise


def _takes(instance: Any, method: str, *arguments: Any) -> bool:
    """A method of that name with other parameters is the strategy's own business."""
    try:
        inspect.signature(getattr(type(instance), method)).bind(instance, *arguments)
    except (AttributeError, TypeError, ValueError):
        return False
    return True
