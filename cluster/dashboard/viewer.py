"""The network viewer's routes. Networks run on the dashboard's machine, never on the cluster."""

import hashlib
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from cachetools import LRUCache

from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.dashboard.boards import board_view, move_view
from ludogen.cluster.dashboard.catalogue import Catalogue
from ludogen.cluster.dashboard.genomes import GenomeKey, RecentGenomes, keys_in
from ludogen.cluster.dashboard.network import Network, network_of
from ludogen.cluster.dashboard.routes import Arguments, Route
from ludogen.cluster.dashboard.site import Site
from ludogen.cluster.store.reader import RunReader
from ludogen.games import Array, InputError, move_slot
from ludogen.games.display.board import View
from ludogen.games.position import Position, let_chance_act
from ludogen.games.rng import Stream, key_for

_MOST_KEPT, _FEWEST_PLIES, _MOST_PLIES = 16, 4, 12
_EXPLORING = 4
"""One move in this many is random on the way to a sample position, so that the samples differ."""


class _RecentNetworks:
    """The networks that were looked at last."""

    def __init__(self, site: Site) -> None:
        self._networks: LRUCache[str, Network] = LRUCache(_MOST_KEPT)
        self._lock = threading.Lock()

    def put(self, network: Network) -> str:
        identity = f"{network.architecture.game.spec} {network.architecture.describe()}".encode()
        key = hashlib.sha256(identity + network.genome.tobytes()).hexdigest()
        with self._lock:
            self._networks[key] = network
        return key

    def get(self, given: Arguments) -> Network:
        with self._lock:
            if found := self._networks.get(given.text("network")):
                return found
        raise InputError("The dashboard no longer holds this network. Load the page again.")


@dataclass(frozen=True)
class _Choice:
    move: int
    after: Position
    output: int
    place: int | None
    """If the move ends the game, how many come ahead of the mover."""


def open_network(site: Site, given: Arguments) -> View:
    metadata, genome, about = _individual(site, given)
    game = site.restore_game(metadata["game"], "show this network")
    recipe = recipe_class(metadata["settings"]["recipe"])
    settings = recipe.settings_class.checked(metadata["settings"], "The run's settings")
    network = network_of(recipe(settings, game, {}).architecture, genome)
    key = site.part(_RecentNetworks).put(network)
    output = "policy" if network.architecture.is_policy else "value"
    meaning = {"output": output, "predicts_results": recipe.predicts_results}
    return {**network.describe(), **about, **meaning, "key": key}


def respond(site: Site, given: Arguments) -> View:
    return site.part(_RecentNetworks).get(given).respond(given)


def look_at_position(site: Site, given: Arguments) -> View:
    """The network's inputs for one of a position's moves, by default its favourite."""
    network = site.part(_RecentNetworks).get(given)
    luck = Stream(given.integer("seed", 0), "viewer")
    if text := given.text("position", None):
        position = _after_chance(Position.parse(network.architecture.game, text), luck)
    else:
        position = _sample_position(network, given.integer("seed"), luck)
    seat, choices = position.turn, _choices(network, position)
    move = position.parse_move(name) if (name := given.text("move", None)) else choices[0].move
    chosen = next(choice for choice in choices if choice.move == move)
    seen = position if network.architecture.is_policy else chosen.after
    following = _after_chance(chosen.after.copy(), luck)
    return {
        **network.see(seen, seat),
        "position": position.text(),
        "seat": seat,
        "board": board_view(seen, seat, move_view(position, move)),
        "moves": [
            {"text": position.format_move(one.move), "output": one.output, "place": one.place}
            for one in choices
        ],
        "next": following.text() if following.legal() else None,
    }


def _individual(site: Site, given: Arguments) -> tuple[dict[str, Any], Array, View]:
    """The run's metadata; the genome, which the run may have dropped since; and whose it is."""
    catalogue, recent, run = site.part(Catalogue), site.part(RecentGenomes), given.text("run")
    asked = given.integer("id", None), recent.keys_of(run)
    metadata, key, stored, about = catalogue.read(given, RunReader, _stored, *asked)
    genome = recent.get(run, key) if stored is None else stored
    if genome is None:
        raise InputError(f"The genome of individual {key[1]} is no longer kept.")
    recent.keep(run, {key: genome})
    return metadata, genome, about


def _stored(
    reader: RunReader, id: int | None, held: set[GenomeKey]
) -> tuple[dict[str, Any], GenomeKey, Array | None, View]:
    latest = reader.latest_report()
    if not latest.digest:
        raise InputError("The run has not completed a generation yet.")
    id = latest.champion if id is None else id
    (key,) = keys_in(reader, [id])
    about = {"id": id, "champion": latest.champion, "generation": latest.generation}
    metadata = {name: reader.meta(name) for name in ("game", "settings")}
    return metadata, key, None if key in held else reader.genome(id), about


def _choices(network: Network, position: Position) -> list[_Choice]:
    """Best first. As in play, a move that ends the game counts for its result."""
    game, seat, moves = position.game, position.turn, position.legal()
    if not moves:
        raise InputError("The game is over in this position.")
    afters = [position.copy() for _ in moves]
    for after, move in zip(afters, moves, strict=True):
        after.play(move)
    if network.architecture.is_policy:
        slots = [move_slot(game.rules, position.state, move) for move in moves]
        outputs = network.outputs(network.features([position], seat))[0, slots]
        places: list[int | None] = [None] * len(moves)
    else:
        outputs = network.outputs(network.features(afters, seat))[:, 0]
        places = [None if after.legal() else after.places()[seat] for after in afters]
    return sorted(map(_Choice, moves, afters, outputs.tolist(), places), key=_worth, reverse=True)


def _worth(choice: _Choice) -> float:
    if choice.place is None:
        return choice.output
    if not any(choice.after.places()):
        return 0
    return -np.inf if choice.place else np.inf


def _sample_position(network: Network, seed: int, luck: Stream) -> Position:
    """From a game of the network against itself, and never its end.

    It comes without its past, as it will when the page asks about it again.
    """
    start = Position.start(network.architecture.game, key_for(seed, "viewer"))
    position = _after_chance(start, luck)
    for _ in range(_FEWEST_PLIES + luck.integer(_MOST_PLIES - _FEWEST_PLIES)):
        choices = _choices(network, position)
        choice = choices[0 if luck.integer(_EXPLORING) else luck.integer(len(choices))]
        following = _after_chance(choice.after, luck)
        if not following.legal():
            break
        position = following
    return Position.parse(position.game, position.text())


def _after_chance(position: Position, luck: Stream) -> Position:
    let_chance_act(position, luck.integer)
    return position


ROUTES = [
    Route("GET", "/api/network", open_network),
    Route("POST", "/api/network/outputs", respond),
    Route("POST", "/api/network/position", look_at_position),
]
