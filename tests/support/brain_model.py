"""The brain as a plain dict, with the rule for forgetting spelt out."""

from collections import defaultdict

from ludogen.agents.brain.layers import board_key
from ludogen.games.interface import CHANCE
from ludogen.games.rng import draw


def changes_of(records):
    changes = defaultdict(int)
    for record in records:
        position = record.start.copy()
        for move in record.moves:
            maker = position.turn
            position.play(move)
            if maker != CHANCE:
                against_maker = -1 if maker == 0 else 1
                step = {(0, 1): 1, (1, 0): -1, (0, 0): against_maker}[record.places]
                changes[board_key(position.game.rules, position.state)] += step
    return changes


def after_round(boards, changes, number, max_boards=10**9):
    buckets, room = defaultdict(dict), max_boards // 256
    for key in boards.keys() | changes.keys():
        if value := boards.get(key, 0) + changes.get(key, 0):
            buckets[key >> 56][key] = value
    kept = {}
    for bucket in buckets.values():
        keys = list(bucket)
        if len(keys) > room:
            keys.sort(key=lambda key: (abs(bucket[key]), draw(number, key)), reverse=True)
            del keys[room - room // 8 :]
        kept |= {key: bucket[key] for key in keys}
    return kept


def as_dict(layer):
    return dict(zip(layer.keys.tolist(), layer.values.tolist(), strict=True))
