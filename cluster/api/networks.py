"""What a network is given for a position, and what it makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ludogen.agents.networks.architecture import Architecture
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, best_facts
from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.players.champion_file import MAX_BYTES, Champion
from ludogen.agents.players.registry import game_for, read_spec
from ludogen.agents.players.search import Net
from ludogen.agents.players.spec import read_named_file
from ludogen.cluster.api.notebook import show_note, shown_as_table
from ludogen.cluster.api.objects import Spec, game_spec, player_spec
from ludogen.cluster.session.host import open_host
from ludogen.cluster.session.listeners import Notify
from ludogen.games import FULL_SCALE, Array, Game, Position, move_slot
from ludogen.games.core.errors import InputError, shown
from ludogen.games.core.files import as_texts
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.registry import edit_notes


@dataclass(frozen=True)
class Inputs:
    """A position as one seat's networks see it. Each game's page numbers them."""

    facts: tuple[int, ...]
    """The numbers of the true facts of the game's basic set."""

    deep_facts: tuple[int, ...]
    """The same for the game's default set, which `learn` and `selfplay` read."""

    features: dict[str, tuple[int, ...]]
    """Each set of a tree network's inputs."""


@dataclass(frozen=True)
class Evaluation:
    """What a network makes of one position."""

    kind: str
    """The kind of network: sparse or tree."""

    inputs: tuple[int, ...]
    """What this network was given: the facts that it reads, or a tree's features."""

    value: float | None
    """The position's value to the seat, from -1 to 1. A policy network has none."""

    policy: dict[str, float] | None
    """A policy network's score for each legal move, from -1 to 1."""


@shown_as_table
def inputs(
    position: str, seat: int, *, game: Spec | None = None, history: Sequence[str] = ()
) -> Inputs:
    """Return the inputs that networks get for what `seat`, counted from 0, sees of a position.

    `position` and the earlier ones in `history` are in the game's notation.
    """
    rules = game_for([], game_spec(game))
    now = _seen_position(rules, position, seat, history)
    trees = {name: TreeArchitecture(rules, (name,), "value") for name in rules.feature_sets}
    return Inputs(
        facts=_inputs(SparseArchitecture(rules), now, seat),
        deep_facts=_inputs(SparseArchitecture(rules, best_facts(rules)), now, seat),
        features={name: _inputs(tree, now, seat) for name, tree in trees.items()},
    )


@shown_as_table
def evaluate(
    player: Spec,
    position: str,
    seat: int,
    *,
    game: Spec | None = None,
    history: Sequence[str] = (),
    address: str | None = None,
    on_note: Notify = show_note,
) -> Evaluation:
    """Apply a champion's network to one position, with no search and no brain.

    A value network is trained for the `seat` that has just moved, and a policy network for the
    mover. The other arguments are as in `inputs`.
    """
    player, game = player_spec(player), game_spec(game)
    with open_host(address):
        rules = game_for([player], game)
        spec = read_spec(player, rules)[0]
        if not isinstance(spec, Net):
            raise InputError(f"{shown(player)} is no network. Name a champion, or use analyse.")
        content = read_named_file(spec.path, MAX_BYTES, CHAMPION_NAME)
    champion = Champion.from_bytes(content, rules, spec.path)
    for note in edit_notes(f"The champion {spec.path}", champion.evolved_for, rules):
        on_note(note)
    architecture, now = champion.architecture, _seen_position(rules, position, seat, history)
    bank, features = architecture.compile([champion.genome]), _features(architecture, now, seat)
    outputs = (bank.evaluate(np.zeros(1, np.int64), features)[0] / FULL_SCALE).tolist()
    given = _inputs(architecture, now, seat)
    if not architecture.is_policy:
        return Evaluation(architecture.kind, given, outputs[0], None)
    if seat != now.turn:
        raise InputError(f"A policy network scores the mover's moves, and seat {seat} is not it.")
    slots = {now.format_move(move): move_slot(rules.rules, now.state, move) for move in now.legal()}
    return Evaluation(
        architecture.kind, given, None, {move: outputs[slots[move]] for move in slots}
    )


def _seen_position(game: Game, text: str, seat: int, history: Sequence[str]) -> Position:
    if not (isinstance(seat, int | np.integer) and 0 <= seat < game.seats):
        raise InputError(f"seat should be from 0 to {game.seats - 1}, not {shown(seat)}.")
    return Position.parse(game, text, as_texts(history))


def _features(architecture: Architecture, position: Position, seat: int) -> Array:
    return architecture.features(position.state[None], np.array([seat], np.int64))


def _inputs(architecture: Architecture, position: Position, seat: int) -> tuple[int, ...]:
    row = _features(architecture, position, seat)[0].tolist()
    return tuple(row[1 : 1 + row[0]] if isinstance(architecture, SparseArchitecture) else row)
