"""Which of OpenSpiel's games Ludogen can play, and a `Game` class for each."""

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any, ClassVar

import pyspiel

from ludogen.games.core.errors import InputError, naming, unknown
from ludogen.games.core.spec import OPENSPIEL
from ludogen.games.foreign.game import ForeignGame, Option
from ludogen.games.foreign.source import Source
from ludogen.games.foreign.spiel import Spiel
from ludogen.games.foreign.spiel_secrets import SecretSpiel, check_resampling

EDITION = f"open_spiel {metadata.version('open_spiel')}"
_Type = pyspiel.GameType


class SpielGame(ForeignGame):
    short_name: ClassVar[str]

    def make_source(self) -> Source:
        game = _loaded(self.short_name, self.arguments)
        return SecretSpiel(game) if _has_secrets(game.get_type()) else Spiel(game)


def game_class(short_name: str) -> type[SpielGame]:
    types = _types()
    if short_name not in types:
        raise unknown("OpenSpiel game", short_name, types)
    declared = types[short_name]
    with naming(f"Cannot play {OPENSPIEL}:{short_name}"):
        _check_type(declared)
    options = {
        key: Option(type(default), default)
        for key, default in declared.parameter_specification.items()
        if type(default) in (bool, int, float, str)
    }
    made = SpielGame.subclass(f"{OPENSPIEL}:{short_name}", f"{declared.long_name}.", options)
    made.short_name = short_name
    return made


def playable() -> dict[str, str]:
    """The specs' names of those that pass without being played in earnest, and their titles."""
    found = {}
    for short_name, declared in _types().items():
        with contextlib.suppress(InputError):
            _check_type(declared)
            if _has_secrets(declared):
                _loaded(short_name, {})
            found[f"{OPENSPIEL}:{short_name}"] = declared.long_name
    return found


def _types() -> dict[str, Any]:
    return dict(sorted((one.short_name, one) for one in pyspiel.registered_games()))


def _has_secrets(declared: Any) -> bool:
    return declared.information != _Type.Information.PERFECT_INFORMATION


def _loaded(short_name: str, parameters: dict[str, Any]) -> Any:
    try:
        with _silenced():
            game = pyspiel.load_game(short_name, parameters)
            _check_type(game.get_type())
            game.new_initial_state()
            if _has_secrets(game.get_type()):
                check_resampling(game)
    except InputError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:300].rstrip(".")
        raise InputError(f"OpenSpiel refuses these options: {reason}.") from None
    return game


def _check_type(declared: Any) -> None:
    """Errors are clauses."""
    has_tensor = declared.provides_observation_tensor or declared.provides_information_state_tensor
    reasons = {
        "its seats do not move one at a time": declared.dynamics != _Type.Dynamics.SEQUENTIAL,
        "it is made from another game or a file": not declared.default_loadable,
        "it is for one player": declared.max_num_players < 2,
        "it is not zero-sum, and Ludogen counts only who comes ahead": declared.utility
        not in (_Type.Utility.ZERO_SUM, _Type.Utility.CONSTANT_SUM),
        "it draws its own random numbers, which no seed would fix": declared.chance_mode
        == _Type.ChanceMode.SAMPLED_STOCHASTIC,
        "it has no tensor for a network's inputs": not has_tensor,
    }
    for reason, applies in reasons.items():
        if applies:
            raise InputError(f"{reason}.")


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """OpenSpiel prints each exception before it raises it."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
