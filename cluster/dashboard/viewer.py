"""The network viewer's routes. Networks run on the dashboard's machine, never on the cluster."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ludogen.agents.arena.stakes import PARTS_PER_LEAF_UNIT, stakes_of, worth
from ludogen.agents.evolution.population import Individual
from ludogen.agents.evolution.registry import recipe_class
from ludogen.cluster.dashboard.boards import board_view, move_view
from ludogen.cluster.dashboard.evolution import fingerprint
from ludogen.cluster.dashboard.network import Network, network_of
from ludogen.cluster.dashboard.routes import Arguments
from ludogen.cluster.dashboard.site import GenomeKey, Site
from ludogen.cluster.store.evolutions import RunReader
from ludogen.games import Array, InputError, move_slot
from ludogen.games.display.board import View
from ludogen.games.position import Position, let_chance_act
from ludogen.games.registry import with_inputs_of
from ludogen.games.rng import Stream, key_for

_MIN_PLIES, _MAX_PLIES = 4, 12
_EXPLORING = 4
"""One move in this many is random on the way to a sample position, so that the samples differ."""


@dataclass(frozen=True)
class _Choice:
    """A legal move, with the position after it and the network's output for it."""

    move: int
    after: Position
    output: int
    place: int | None
    """If the move ends the game, how many come ahead of the mover."""


def open_network(site: Site, given: Arguments) -> View:
    """Describe the network `id` of a run, or its champion. Later requests name it by its `key`."""
    metadata, individual, genome, about = _individual(site, given)
    game = site.restore_game(metadata["game"], "show this network")
    recipe = recipe_class(metadata["settings"]["recipe"])
    settings = recipe.settings_class.checked(metadata["settings"], "The run's settings")
    usual = recipe(settings, with_inputs_of(metadata["game"], game), {}).architecture
    architecture = individual.fitted(usual)
    network = network_of(architecture, architecture.adopted(genome, metadata["game"]))
    identity = f"{game.spec} {network.architecture.describe()}".encode()
    key = hashlib.sha256(identity + genome.tobytes()).hexdigest()
    site.networks.update({key: network})
    output = "policy" if network.architecture.is_policy else "value"
    meaning = {"output": output, "predicts_results": recipe.predicts_results}
    meaning["payoffs"] = [*map(stakes_of(game).shown, (-1, 1))] if game.has_payoffs else None
    return {**network.describe(), **about, **meaning, "key": key}


def respond(site: Site, given: Arguments) -> View:
    """Return what a `network` computes from the `inputs` that the person has set."""
    return _cached_network(site, given).respond(given)


def look_at_position(site: Site, given: Arguments) -> View:
    """Return a `network`'s output for each move of a `position`, and its inputs for one `move`.

    By default the position is a sample chosen by `seed`, and the move is the network's favourite.
    """
    network = _cached_network(site, given)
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
            {
                "text": position.format_move(choice.move),
                "output": choice.output,
                "place": choice.place,
            }
            for choice in choices
        ],
        "next": following.text() if following.legal() else None,
    }


def _cached_network(site: Site, given: Arguments) -> Network:
    if network := site.networks.get(given.text("network")):
        return network
    raise InputError("The dashboard no longer holds this network. Load the page again.")


def _individual(site: Site, given: Arguments) -> tuple[dict[str, Any], Individual, Array, View]:
    """Return the run's metadata, the individual, its genome, and what the page says about it."""
    asked = given.text("run"), given.integer("id", None), site.genomes.keys()
    metadata, individual, key, stored, about = site.read(given, RunReader, _read_individual, *asked)
    genome = site.genomes.get(key) if stored is None else stored
    if genome is None:
        raise InputError(f"The genome of individual {about['id']} is no longer kept.")
    site.genomes.update({key: genome})
    return metadata, individual, genome, about


def _read_individual(
    reader: RunReader, run: str, id: int | None, cached: set[GenomeKey]
) -> tuple[dict[str, Any], Individual, GenomeKey, Array | None, View]:
    latest = reader.latest_report()
    if not latest.digest:
        raise InputError("The run has not completed a generation yet.")
    id = latest.champion if id is None else id
    key = (run, fingerprint(reader), id)
    about = {"id": id, "champion": latest.champion, "generation": latest.generation}
    metadata = {name: reader.meta(name) for name in ("game", "settings")}
    return metadata, reader.individual(id), key, None if key in cached else reader.genome(id), about


def _choices(network: Network, position: Position) -> list[_Choice]:
    """Return the legal moves, best first. A move that ends the game counts for its result."""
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
    if game.has_payoffs:
        # A move that ends the game gets the output that would foretell its payoff.
        stakes, outputs = stakes_of(game), outputs.astype(np.int64)
        for index in (index for index, place in enumerate(places) if place is not None):
            value = worth(game.rules, stakes, afters[index].state, afters[index].history, seat)
            outputs[index], places[index] = value // PARTS_PER_LEAF_UNIT, None
    return sorted(map(_Choice, moves, afters, outputs.tolist(), places), key=_worth, reverse=True)


def _worth(choice: _Choice) -> float:
    if choice.place is None:
        return choice.output
    if not any(choice.after.places()):
        return 0
    return -np.inf if choice.place else np.inf


def _sample_position(network: Network, seed: int, luck: Stream) -> Position:
    """Return an unfinished position from a game of the network against itself.

    Its history is dropped, because the page will send only its text when it asks about it again.
    """
    start = Position.start(network.architecture.game, key_for(seed, "viewer"))
    position = _after_chance(start, luck)
    for _ in range(_MIN_PLIES + luck.integer(_MAX_PLIES - _MIN_PLIES)):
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
