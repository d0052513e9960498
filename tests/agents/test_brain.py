"""The brain in one process: its content, its files, and the players that consult it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from brain_model import after_round, as_dict, changes_of
from playing import match_of, records_of, turn_in

from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.brain import files
from ludogen.agents.brain.content import Brain
from ludogen.agents.brain.experience import Experience
from ludogen.agents.brain.layers import (
    BUCKETS,
    Layer,
    Lookup,
    board_key,
    flattened,
    stacked,
    summed,
)
from ludogen.agents.brain.player import MOST_AT_LEAVES
from ludogen.agents.brain.shard import Shard
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.frames import BOUND
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT, WIN
from ludogen.games.core.errors import InputError
from ludogen.games.position import Position
from ludogen.games.records.record import Record
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream, draw_many

CRUSHER = load_game("crusher")
SHORT = "crusher:size=2,max_plies=12"
CHAMPIONS = Path(__file__).parents[2] / "champions"
CHAMPION = f"net:path={CHAMPIONS}/crusher.json"


def layer_of(boards):
    return summed(
        Layer(np.array(list(boards), np.int64), np.array(list(boards.values()), np.int32))
    )


def random_changes(stream, count, boards):
    keys = draw_many(5, stream.integers(boards, count))
    return summed(Layer(keys, (stream.integers(5, count) - 2).astype(np.int32)))


def key_after(position, move):
    after = position.copy()
    after.play(move)
    return board_key(position.game.rules, after.state)


def consulting(path, boards, spec="search:depth=1,margin=1", game=CRUSHER):
    taught = Experience(layer_of(boards), np.array([1, 0, 0]), np.zeros(1, np.int64))
    path.write_bytes(files.to_bytes(Brain.new(game).after(taught)))
    return resolve_player(f"{spec},brain={path}", game).player(game)


def position_for(seat):
    position = Position.start(CRUSHER)
    if seat:
        position.play(position.legal()[0])
    return position


@pytest.mark.parametrize("spec", [SHORT, "ewn"])
def test_games_change_boards_as_the_rule_says(spec):
    match, log = match_of(spec, "random", "random"), Log()
    records, schedule = records_of(match, 40), match.schedule(range(40))
    expected = {key: change for key, change in changes_of(records).items() if change}
    outcomes = play_games(match.game, match.players(), schedule, Context(), log)
    in_batch = Experience.of_batch(match.game, schedule, log, outcomes)
    one_by_one = Experience.total([Experience.of_record(record) for record in records])

    ends = [record.places for record in records]
    results = [ends.count(places) for places in ((0, 1), (0, 0), (1, 0))]
    assert all(results) or spec == "ewn"
    for experience in (in_batch, one_by_one):
        assert as_dict(experience.changes) == expected
        assert experience.results.tolist() == results
        assert experience.game_hashes.tolist() == outcomes.game_hashes.tolist()


@pytest.mark.parametrize("spread", [True, False])
def test_a_stack_of_layers_reads_as_a_dict(spread):
    stream, layers, boards = Stream("stack"), [], {}
    extremes = np.array([-(2**63), 2**63 - 1])
    known = np.append(draw_many(1, np.arange(3000)) if spread else np.arange(3000) ** 5, extremes)
    for count in [3000, *stream.integers(200, 60)]:
        keys = np.unique(known[stream.integers(len(known), count)])
        delta = Layer(keys, (stream.integers(3, len(keys)) - 1).astype(np.int32))
        layers, boards = stacked(layers, delta), boards | as_dict(delta)
        assert Lookup(layers).values_of(known).tolist() == [boards.get(key, 0) for key in known]
        assert sum(layer.size for layer in layers[1:]) < layers[0].size / 3
    assert as_dict(flattened(layers)) == {key: value for key, value in boards.items() if value}


def test_a_full_brain_forgets_by_the_stated_rule():
    stream, brain, model = Stream("forget"), Brain.new(CRUSHER, max_boards=2048), {}
    unbounded = {}
    for number in range(1, 13):
        changes = random_changes(stream, 900, boards=8000)
        brain = brain.after(Experience(changes, np.array([0, 1, 0]), np.array([number // 2])))
        model = after_round(model, as_dict(changes), number, max_boards=2048)
        unbounded = after_round(unbounded, as_dict(changes), number)
        assert as_dict(brain.boards) == model
        brain.check()
    assert 1700 < brain.summary.boards <= 2048 < len(unbounded) / 2
    assert (brain.summary.games, len(brain.game_hashes)) == (12, 7)


def test_a_shard_counts_a_round_once_and_skips_none():
    shard, changes = Shard(), [layer_of({1: 1, 2: -1})]
    assert shard.apply(1, changes) is None
    shard.load(range(BUCKETS), 10_000, [], rounds=0)
    assert shard.apply(1, changes) is shard.apply(1, changes)
    assert shard.apply(3, changes) is None
    assert as_dict(shard.apply(2, changes).top) == {1: 2, 2: -2}


@pytest.mark.parametrize("seat", [0, 1])
def test_each_colour_seeks_its_own_wins_and_shuns_its_losses(tmp_path, seat):
    position, own = position_for(seat), 1 - 2 * seat
    keys = {move: key_after(position, move) for move in position.legal()}
    for wanted in list(keys)[::4]:
        won_there = {keys[wanted]: own}
        lost_elsewhere = {key: -own for move, key in keys.items() if move != wanted}
        for boards in (won_there, lost_elsewhere):
            player = consulting(tmp_path / "a.brain", boards)
            assert {player.choose(turn_in(position, key))[0] for key in range(5)} == {wanted}


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("places", ["lost", "drawn"])
def test_a_player_leaves_a_line_that_it_did_not_win(tmp_path, seat, places):
    path, position = tmp_path / "new" / "a.brain", position_for(seat)

    def move():
        player = resolve_player(f"search:depth=1,margin=1,brain={path}", CRUSHER).player(CRUSHER)
        return int(player.choose(turn_in(position))[0])

    files.ensure_brain_file(path, CRUSHER)
    first, result = move(), (1 - seat, seat) if places == "lost" else (0, 0)
    assert move() == first
    files.teach_brain_file(path, Record(position, (first,), ("a", "b"), result))
    assert move() != first


@pytest.mark.parametrize(
    ("text", "margin", "obeys"),
    [
        ("W------W-B--------B w", 0.5, False),
        ("W------W-B--------B w", 1, True),
        ("W------W-B--------- w", 20_000, False),
    ],
)
def test_the_margin_bounds_what_the_brain_may_give_up(tmp_path, text, margin, obeys):
    position = Position.parse(CRUSHER, text)
    quiet = position.parse_move("1-2")
    boards = {key_after(position, quiet): 1000}
    player = consulting(tmp_path / "a.brain", boards, f"search:depth=1,margin={margin}")
    assert (player.choose(turn_in(position))[0] == quiet) == obeys


@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize("spec", ["search", CHAMPION], ids=["search", "net"])
@pytest.mark.parametrize("depth", [1, 2])
def test_the_weight_mixes_clamped_values_into_the_leaves(tmp_path, seat, spec, depth):
    position, spec = position_for(seat), f"{spec}{',' if ':' in spec else ':'}depth={depth}"
    legal, after = position.legal(), position.copy()
    after.play(legal[2])
    keys = (
        [key_after(after, m) for m in after.legal()]
        if depth == 2
        else [key_after(position, legal[2])]
    )
    player = consulting(tmp_path / "a.brain", dict.fromkeys(keys, 500), f"{spec},brain_weight=0.5")
    plain = resolve_player(spec, CRUSHER).player(CRUSHER)
    mixed, bare = (p.values(turn_in(position), 2 * BOUND)[0, : len(legal)] for p in (player, plain))
    assert abs(bare).max() < WIN
    added = (1 - 2 * seat) * MOST_AT_LEAVES * PARTS_PER_LEAF_UNIT // 2
    assert (mixed - bare).tolist() == [added * (index == 2) for index in range(len(legal))]


def test_games_that_end_at_once_are_all_kept(tmp_path):
    path, records = tmp_path / "a.brain", records_of(match_of(SHORT, "random", "random"), 4)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda record: files.teach_brain_file(path, record), records))
    brain = files.read_brain(path)
    assert as_dict(brain.boards) == after_round({}, changes_of(records), 1)
    assert brain.summary == files.read_summary(path)
    assert (brain.summary.games, brain.summary.rounds) == (8, 8)


def test_any_damage_to_a_file_is_named():
    taught = Experience(layer_of({1: 1, 2: -1}), np.array([1, 0, 0]), np.array([7]))
    content = files.to_bytes(Brain.new(CRUSHER).after(taught))
    assert files.to_bytes(files.from_bytes(content, "a")) == content
    for index in range(len(content)):
        flipped = content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]
        for damaged in (flipped, content[:index]):
            with pytest.raises(InputError, match=r"a is damaged|a is no brain|format version"):
                files.from_bytes(damaged, "a")


@pytest.mark.parametrize(
    ("game", "spec", "message"),
    [
        ("ewn", "search:brain={}", "it is for the game 'crusher', not ewn"),
        ("crusher:size=4", "search:brain={}", "it is for 'crusher', not crusher:size=4"),
        ("switch", f"{CHAMPIONS}/switch.json:brain={{}}", "switch has hidden information"),
        ("crusher", "search:brain={}x", "Cannot read"),
        ("crusher", f"search:brain={CHAMPIONS}/crusher.json", "is no brain"),
        ("crusher", "search:margin=1", "margin needs a brain"),
        ("crusher", CHAMPION + ",brain_weight=1", "brain_weight needs a brain"),
        ("crusher", "search:brain={},margin=-1", "margin should be greater"),
    ],
)
def test_a_brain_that_does_not_fit_is_refused(tmp_path, game, spec, message):
    files.ensure_brain_file(tmp_path / "a.brain", CRUSHER)
    with pytest.raises(InputError, match=message):
        resolve_player(spec.format(tmp_path / "a.brain"), load_game(game))
