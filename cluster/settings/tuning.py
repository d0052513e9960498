"""From a spec with ranges, or what a tuning stored, to a tuner that is ready to play."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ludogen.agents.arena.stakes import is_shared, payoff_span
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.players.registry import game_for
from ludogen.agents.tournaments.run import Recording
from ludogen.agents.tournaments.tournament import MOST_PLAYERS
from ludogen.agents.tuning.ranges import ranges_in, with_values
from ludogen.agents.tuning.tuner import Tuner
from ludogen.cluster.settings.tournament import (
    TableOptions,
    inputs_of,
    metadata_of,
    one_player,
    stored_tournament,
)
from ludogen.games.core.errors import InputError, naming

_TRIED_SHARES = (0, 0.3183, 1)
"""Where each range is tried: at both ends, and where a real range gives no whole number."""


def new_tuner(
    spec: str, against: Sequence[str], named_game: str | None, terms: TableOptions
) -> Tuner:
    """Return the tuner for a spec with ranges. With no opponents, their middle is the opponent."""
    if len(against) >= MOST_PLAYERS:
        raise InputError(f"A tuning takes {MOST_PLAYERS - 1} opponents at most.")
    ranges = ranges_in(spec)
    middle = with_values(spec, {option.name: option.middle for option in ranges})
    game = game_for([middle, *against], named_game)
    if against and is_shared(game):
        raise InputError(
            f"All seats of {game.spec} share one payoff, so the player takes them all and meets "
            "no opponent. Leave out --against."
        )
    entrants = [one_player(player, game) for player in [middle, *(against or [middle])]]
    files = dict(entrants[0].files)
    for option in ranges:
        with naming(f"In the range {option.name}={option.low}..{option.high}"):
            for share in _TRIED_SHARES:
                resolve_player(with_values(middle, {option.name: option.at(share)}), game, files)
    return with_games(Tuner(terms.tournament(game, entrants), ranges, 0), terms.games)


def with_games(tuner: Tuner, games: int) -> Tuner:
    """Return the tuner with a total of `games`, or raise `InputError` if that is too few."""
    games = TableOptions.checked({"games": games}, "Bad option").games
    if games < tuner.fewest_games:
        raise InputError(f"This tuning needs --games {tuner.fewest_games} at least, not {games}.")
    return replace(tuner, games=games)


def tuning_metadata(spec: str, tuner: Tuner) -> dict[str, Any]:
    """Return what a tuning stores when it starts."""
    players = metadata_of("tuning", tuner.field, Recording(None, 0)) | inputs_of(tuner.field)
    width = payoff_span(tuner.field.game)[1]
    return {**players, "spec": spec, "game_limit": tuner.games, "payoff_width": width}


def stored_tuner(
    metadata: Mapping[str, Any],
    named_game: str | None,
    player_files: Sequence[str | Path],
    engines: Sequence[str],
) -> Tuner:
    """Rebuild a stored tuning. It runs only such code and programs as the caller names."""
    field = stored_tournament(metadata, named_game, player_files, engines)[0]
    return Tuner(field, ranges_in(metadata["spec"]), metadata["game_limit"])
