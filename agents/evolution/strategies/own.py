"""The recipe that runs a user's own strategy, and checks everything that it hands back."""

import contextlib
import inspect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from pydantic import Field, JsonValue

from ludogen.agents.evolution.population import Generation
from ludogen.agents.evolution.strategies.ask_tell import (
    AskTell,
    AskTellSettings,
    Births,
    Candidate,
    EvaluationSettings,
    Strategy,
    Verdict,
)
from ludogen.agents.evolution.strategies.space import LARGEST_GENE, FixedNetwork, Space
from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.tree.genome import GENE
from ludogen.agents.workers import Workers
from ludogen.games.authoring.user_file import UserFile
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import MEBIBYTE
from ludogen.games.core.jit import Array
from ludogen.games.core.options import normal_key
from ludogen.games.rng import Stream

_MOST_GENOMES = 100_000
_MOST_SAVED_BYTES = 256 * MEBIBYTE
_MAX_NESTING = 32


class OwnSettings(AskTellSettings):
    """The settings of a user's strategy."""

    strategy: dict[str, JsonValue] = Field({}, description="Arguments of the strategy's class.")
    network: FixedNetwork = FixedNetwork()
    evaluation: EvaluationSettings = EvaluationSettings()


class Own(AskTell[OwnSettings]):
    """A user's class with `ask` and `tell`, from the file that `--recipe` names."""

    name = "own"
    version = 2
    settings_class = OwnSettings
    default_generations = 60
    runs_user_file = True

    def strategy(self, previous: Generation | None, births: Births, workers: Workers) -> Strategy:
        space, file = self._space(births.number), self._file
        arguments = file.arguments(self.settings.strategy, skipped=1)
        with file.blaming("__init__"):
            instance = file.user_class()(space, **arguments)
        strategy = _UserStrategy(instance, file, space, self.architecture, births, workers)
        if previous and previous.memory:
            strategy.restore(previous.memory)
        return strategy

    @property
    def population_bytes(self) -> int:
        """Count one genome, since only `ask` knows how many there are."""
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


@dataclass
class _UserStrategy(Strategy):
    """Wraps an instance of the user's class. Any error names the user's file, method and line."""

    instance: Any
    file: UserFile
    space: Space
    architecture: Architecture
    births: Births
    workers: Workers
    genomes: list[Array] = field(default_factory=list)
    restored_state: Any = None

    def restore(self, memory: Mapping[str, Any]) -> None:
        """Give the instance the `state`, and any saved bytes, of the previous generation."""
        self.restored_state = memory["state"]
        with self.file.blaming("__init__"):
            self.instance.state = stored_form(memory["state"])
        if "saved" in memory:
            with self.file.blaming("load"):
                self.instance.load(memory["saved"])

    def ask(self, random: Stream) -> list[Candidate]:
        with self._naming_non_finite_state():
            for index, genome in enumerate(self._asked(random)):
                try:
                    self.genomes.append(self._checked(genome))
                except InputError as error:
                    problem = f"ask returned an invalid genome at index {index}: {error}"
                    raise self.file.error("ask", problem) from None
        return [Candidate(self.births.founder(), genome) for genome in self.genomes]

    def tell(self, scores: Array) -> Verdict:
        best = [int(scores.argmax())]
        with self._naming_non_finite_state(), self.file.blaming("tell"):
            # The user gets copies, wide enough that sums of them do not overflow.
            self.instance.tell([genome.astype("int64") for genome in self.genomes], scores)
            state = getattr(self.instance, "state", None)
        memory = {"state": self._storable(state), **self._saved(state)}
        return Verdict(memory, kept=best, finalists=best)

    def _asked(self, random: Stream) -> list[Any]:
        with self.file.blaming("ask"):
            answer = self.instance.ask(random)
            asked = list(islice(answer, _MOST_GENOMES + 1)) if isinstance(answer, Iterable) else []
        if not 1 <= len(asked) <= _MOST_GENOMES:
            got = "more" if asked else shown(answer)
            raise self.file.error(
                "ask", f"ask should return a list of 1 to {_MOST_GENOMES:,} genomes, not {got}."
            )
        return asked

    def _checked(self, asked: Any) -> Array:
        """Return a copy that the kernels can safely run, or raise `InputError` with the reason."""
        if not (isinstance(asked, np.ndarray) and asked.dtype.kind in "iuf"):
            raise InputError(f"it should be a numpy array of numbers, not {shown(asked)}.")
        # A tree's genome describes its own shape, so a strategy may grow or prune it.
        if self.space.kind != "tree" and asked.shape != self.space.shape:
            raise InputError(f"its shape should be {self.space.shape}, not {asked.shape}.")
        wide = np.array(asked, float, order="C")
        if found := next(_non_finite(wide, "its gene "), None):
            raise InputError(f"{found}. Look for an overflow, or a division by zero.")
        if not (wide == wide.round()).all():
            raise InputError("its genes should be whole numbers. Round them.")
        if (abs(wide) > LARGEST_GENE).any():
            raise InputError(f"it has a gene beyond ±{self.space.limit}. Clip it to space.limit.")
        genome = wide.astype(GENE)
        self.architecture.check(genome)
        return genome

    def _storable(self, state: Any) -> Any:
        """NaN and infinity get a note but are allowed, since they may stand for "none yet"."""
        try:
            stored = stored_form(state)
        except InputError as error:
            raise self.file.error("tell", f"cannot store the state after tell: {error}") from None
        found = next(_non_finite(stored, "state"), None)
        if found and not any(_non_finite(self.restored_state, "state")):
            self.workers.tell(str(self.file.error("tell", f"after tell, {found}.")))
        return stored

    def _saved(self, state: Any) -> dict[str, bytes]:
        """Return the memory's entry for the bytes from `save`, if the class has that and `load`."""
        saves, loads = _has_method(self.instance, "save"), _has_method(self.instance, "load", b"")
        if saves != loads and state is None:
            problem = "save(self) and load(self, data) go together. Write both."
            raise self.file.error("save" if saves else "load", problem)
        if not (saves and loads):
            return {}
        with self.file.blaming("save"):
            saved = self.instance.save()
        if not isinstance(saved, bytes | bytearray | memoryview):
            raise self.file.error("save", f"save should return bytes, not {shown(saved)}.")
        if len(saved := bytes(saved)) > _MOST_SAVED_BYTES:
            most = _MOST_SAVED_BYTES // MEBIBYTE
            raise self.file.error("save", f"save returned more than the {most} MiB allowed.")
        return {"saved": saved}

    @contextlib.contextmanager
    def _naming_non_finite_state(self) -> Iterator[None]:
        """Add to any error that the restored state held NaN or infinity, the likely cause."""
        try:
            yield
        except InputError as error:
            if found := next(_non_finite(self.restored_state, "state"), None):
                raise InputError(f"{error} Since the last tell, {found}.") from error
            raise


def _has_method(instance: Any, method: str, *arguments: Any) -> bool:
    """Return whether the class has this method, and it can be called with these arguments."""
    try:
        inspect.signature(getattr(type(instance), method)).bind(instance, *arguments)
    except (AttributeError, TypeError, ValueError):
        return False
    return True


def stored_form(value: Any, name: str = "state", depth: int = 0) -> Any:
    """Return a copy of a state as the store would give it back, so a resume changes nothing.

    Raises `InputError` for a part that cannot be stored, and calls the whole value `name` in it.
    """
    if depth > _MAX_NESTING:
        raise InputError(f"it nests more than {_MAX_NESTING} deep.")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, float, str):
        return value
    if type(value) is int and value.bit_length() < 64:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.itemsize <= 8:
        return np.array(value, value.dtype.newbyteorder("="), order="C")
    if type(value) in (list, tuple):
        return [stored_form(item, f"{name}[{at}]", depth + 1) for at, item in enumerate(value)]
    if type(value) is dict and all(isinstance(key, str | int | np.integer) for key in value):
        return {
            stored_form(key, name): stored_form(item, f"{name}[{key!r}]", depth + 1)
            for key, item in value.items()
        }
    raise InputError(
        f"{name} is the {type(value).__name__} {shown(value)}. Use numbers of 64 bits, strings, "
        "lists, numpy arrays of numbers, and dicts whose keys are strings or integers."
    )


def _non_finite(value: Any, name: str) -> Iterator[str]:
    """Yield a phrase such as "state[1] is NaN" for each number or array that is not finite."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _non_finite(item, f"{name}[{key!r}]")
    elif isinstance(value, float | np.ndarray) and not (is_finite := np.isfinite(value)).all():
        at = [int(index) for index in np.unravel_index(is_finite.argmin(), is_finite.shape)]
        what = "NaN" if np.isnan(np.asarray(value)[*at]) else "infinity"
        yield f"{name}{at or ''} is {what}"
