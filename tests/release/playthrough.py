"""One random game, written out step by step, with only what a game's author may import."""

import hashlib
import json
import re

import numpy as np

from ludogen import games
from release.pins import HERE

FOLDER = HERE / "playthroughs"
# With the key of each. Its only merit is a short game.
GAMES = {
    "ewn": 1,
    "ewn:variant=black-hole": 1,
    "ewn:variant=backward-capture": 1,
    "checkers": 1,
    "crusher": 8,
    "crusher:rules=classic": 3,
    "crusher:size=2": 12,
    "crusher:size=4,max_plies=12": 1,
    "switch": 10,
    "switch:rules=house": 13,
    "switch:players=3,rules=house": 11,
    "switch:players=4": 19,
}


def file_of(spec):
    return FOLDER / f"{re.sub('[:,=]', '-', spec)}.txt"


def play_again(text):
    """With the sets of inputs that the file names, since a game may gain others."""
    spec, key, sets = (line.split(maxsplit=1)[1] for line in text.splitlines()[:3])
    return play_through(spec, int(key), sets.split())


def play_through(spec, key, sets=None):
    game = games.load_game(spec)
    sets, position = sets or list(game.feature_sets), games.Position.start(game, key)
    lines = [f"game     {game.spec}", f"key      {key}", f"inputs   {' '.join(sets)}"]
    lines += [
        f"version  {game.version}",
        f"sizes    {' '.join(str(game.feature_sets[name]) for name in sets)}, "
        f"{game.sparse_inputs} facts, {game.move_slots} slots",
    ]
    step = 0
    while legal := position.legal():
        move = legal[games.below(key, step, len(legal))]
        name = position.format_move(move)
        lines += ["", f"{step:<8} {position.text()}"]
        lines += _as_seen(position, sets, games.draw(key, step))
        lines.append(f"legal    {_names(position, legal)}")
        if position.turn == games.CHANCE:
            lines.append(f"chance   {name}")
        else:
            assert position.parse_move(name) == move
            # A stored tournament holds its openings as these numbers.
            slot = games.move_slot(game.rules, position.state, move)
            lines.append(f"seat {position.turn}   {name}  (number {move}, slot {slot})")
        position.play(move)
        step += 1
    lines += ["", f"end      {position.text()}", *_as_seen(position, sets, key)]
    return "\n".join([*lines, f"places   {' '.join(map(str, position.places()))}", ""])


def _names(position, legal):
    names = " ".join(map(position.format_move, legal))
    # A draw from the pack has an outcome for each card in it.
    is_long = position.turn == games.CHANCE and len(legal) > 6
    return f"{len(legal)} outcomes {_short(names)}" if is_long else names


def _as_seen(position, sets, key):
    """The hash and the estimates; then a short hash for each kind of input, over all seats."""
    game, state, seats = position.game, position.state, range(position.game.seats)
    estimates = " ".join(str(games.estimate(game.rules, state, seat)) for seat in seats)
    seen = {name: [_features(game, state, seat, name) for seat in seats] for name in sets}
    seen["facts"] = [_facts(game, state, seat) for seat in seats]
    if game.has_secrets:
        seen["views"] = [position.text(seat) for seat in seats]
        seen["redealt"] = [_redealt(game, state.copy(), seat, key) for seat in seats]
    return [
        f"hash     {games.state_hash(game.rules, state) % 2**64:016x}  estimates {estimates}",
        f"inputs   {'  '.join(f'{name} {_short(values)}' for name, values in seen.items())}",
    ]


def _features(game, state, seat, name):
    out = np.zeros(game.feature_sets[name], np.int64)
    games.write_features(game.rules, state, seat, list(game.feature_sets).index(name), out)
    return out.tolist()


def _facts(game, state, seat):
    out = np.zeros(game.max_active, np.int64)
    # A network adds them up, so their order is free to change.
    return sorted(out[: games.list_active(game.rules, state, seat, out)].tolist())


def _redealt(game, state, seat, key):
    games.redeal(game.rules, state, seat, key)
    return game.format_position(state, None)


def _short(values):
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:6]
