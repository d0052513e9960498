"""A race: each entrant in turn evolves an EWN player, with the same cores for the same time.

The peers, `classic` and those that end in `-board` evolve a network of 26 inputs, by its score
against `simple`. It has 20 hidden neurons and about 520 links, except that Ludogen's `neat` starts
with none. The other recipes have their default settings.
"""

import math
import tempfile
import threading
from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from beside.race import Clock, strength
from ludogen.agents.arena.player import Player
from ludogen.agents.players.entrant import resolve_player
from ludogen.cluster import api
from ludogen.games.ewn import Ewn

_ENDLESS = 10**6
_CLASSIC = {"evaluation.games": 1600}
_METHODS = {"es": {"network.hidden": 20}, "cma": {"network.hidden": 20}, "neat": {}}
# This one only shows what stepping games together is worth, which a short run tells.
_ONE_AT_A_TIME, _SHORT_SECONDS = "evotorch-singly", 15


def with_peer(name: str, clock: Clock, workers: int, **options: bool) -> Player:
    """Imported only here, so that Ludogen's own entrants run without the peers."""
    return import_module(f"beside.with_{name}").evolve(clock, workers, **options)


def with_ludogen(recipe: str, settings: dict[str, Any], clock: Clock, workers: int) -> Player:
    """The champion is the one that reigned when the time was up."""
    with tempfile.TemporaryDirectory() as temporary:
        folder, champion = Path(temporary, "run"), {}
        stopper = threading.Thread(target=api.stop, args=(folder,))

        def watch(report: api.GenerationReport) -> None:
            if not champion and not clock.has_time(api.status(folder).games):
                champion["best"] = (folder / "champion.json").read_bytes()
                stopper.start()

        api.evolve(
            recipe=recipe,
            settings={**settings, "strength.games": 0},
            out=folder,
            generations=_ENDLESS,
            workers=workers,
            device="cpu",
            on_generation=watch,
        )
        stopper.join()
    return resolve_player("net:path=best", Ewn(), champion).player(Ewn())


ENTRANTS = {
    "neat": partial(with_peer, "neat"),
    "evotorch": partial(with_peer, "evotorch"),
    _ONE_AT_A_TIME: partial(with_peer, "evotorch", at_once=False),
    "classic": partial(with_ludogen, "classic", _CLASSIC),
    "learn": partial(with_ludogen, "learn", {}),
    **{f"ludogen-{name}": partial(with_ludogen, name, {}) for name in _METHODS},
    **{
        f"ludogen-{name}-board": partial(with_ludogen, name, {"network.inputs": "board", **size})
        for name, size in _METHODS.items()
    },
}


def measure(options: Namespace) -> Iterator[str]:
    if unknown := set(options.entrant) - set(ENTRANTS):
        raise SystemExit(f"No entrant is called {min(unknown)}. They are {', '.join(ENTRANTS)}.")
    speeds, unit = {}, "CPU s" if options.cpu_time else "s"
    for name in options.entrant or ENTRANTS:
        most_seconds = _SHORT_SECONDS if name == _ONE_AT_A_TIME else math.inf
        clock = Clock(min(60 * options.minutes, most_seconds), options.cpu_time)
        score, error = strength(ENTRANTS[name](clock, options.workers))
        speeds[name] = clock.games / clock.seconds
        yield (
            f"{name}: {speeds[name]:,.0f} games/{unit} for {clock.seconds:.0f} {unit}; "
            f"{score:.1%} ± {100 * error:.1f} against simple"
        )
    for peer in list(ENTRANTS)[:3]:
        if {peer, "classic"} <= set(speeds):
            ratio = speeds["classic"] / speeds[peer]
            yield f"classic plays {ratio:.0f} times as fast as {peer}"
