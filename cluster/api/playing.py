"""A person's game against Ludogen's players."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from ludogen.cluster.api.notebook import show_note
from ludogen.cluster.api.objects import Spec, game_spec, player_specs
from ludogen.cluster.driver.checks import announcing_compiles
from ludogen.cluster.driver.thinking import ClusterThinker
from ludogen.cluster.play.hints import Hint as Hint, HintedMove as HintedMove
from ludogen.cluster.play.scores import DataFolder
from ludogen.cluster.play.seating import choose_game, seat_players
from ludogen.cluster.play.sitting import Ending as Ending, Sitting
from ludogen.cluster.session.listeners import Notify
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position


@contextlib.contextmanager
def play(
    players: Sequence[Spec] = (),
    *,
    game: Spec | None = None,
    seat: int | str | None = None,
    position: str | None = None,
    seed: int | None = None,
    stats: str | Path | None = None,
    brain: str | Path | None = None,
    address: str | None = None,
    workers: int | None = None,
    on_note: Notify = show_note,
) -> Iterator[Sitting]:
    """Start a person's game, for a `with` block that supplies their moves to the `Sitting`.

    `players` are the opponents, by default the game's usual one. `seat` is the person's, as a
    number from 1 or a colour. `stats` is the checkers ladder's file, and `brain` is Crusher's; both
    are by default in the person's data folder. The game starts from `position`, if one is given,
    and is logged as soon as it ends.
    """
    specs, data = player_specs(players), DataFolder(stats)
    with ClusterThinker(address, workers, on_note) as thinker, announcing_compiles(on_note):
        rules = choose_game(specs, game_spec(game))
        start = None if position is None else Position.parse(rules, position)
        if start and not start.legal():
            raise InputError("The game is already over in that position.")
        seating = seat_players(rules, specs, data, seat, None if brain is None else Path(brain))
        if stats is not None and seating.ladder_level is None:
            raise InputError("--stats is for the ladder. Use --game checkers, and name no player.")
        if start and seating.ladder_level is not None:
            raise InputError("The ladder's games begin at the start. Name an opponent to play.")
        yield Sitting(seating, data, thinker, seed, start)
