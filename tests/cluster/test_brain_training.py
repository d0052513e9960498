"""`brain train` and `brain show`: shards, faults, the store, and brains on their way to workers."""

import contextlib
import os
import signal
import sqlite3
from dataclasses import replace
from unittest import mock

import local_runs
import numpy as np
import pytest
from brain_model import after_round, as_dict, changes_of
from in_process import answer, ludogen, printed, refusal
from live_actors import actors
from playing import match_of

from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context, play_games
from ludogen.agents.brain import files, journal
from ludogen.agents.brain.content import Brain
from ludogen.agents.brain.experience import Experience
from ludogen.agents.brain.layers import BUCKETS, Layer, summed
from ludogen.agents.brain.sharded import ShardedBrain
from ludogen.agents.brain.training import BrainTrainer, TrainingSettings
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.run import Recording
from ludogen.agents.tournaments.tournament import Tournament
from ludogen.agents.workers import LocalWorkers, ServiceLostError
from ludogen.cluster import api
from ludogen.cluster.experiments.tournament import TournamentExperiment
from ludogen.cluster.store.figures import read_figures
from ludogen.cluster.store.folder import RunFolder
from ludogen.games.core.errors import LudogenError
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream, draw_many

SMALL = {"game": "crusher", "depth": 1, "round_games": 5, "max_boards": 2048}


class Unreliable(LocalWorkers):
    """Its services die before or after a call, and get some calls twice."""

    def __init__(self, seed, deaths=0.15):
        super().__init__()
        self.stream, self.deaths, self.mishaps = Stream(seed), deaths, []

    def keep(self, name, factory):
        served = factory()

        def submit(method, *arguments):
            nonlocal served
            dies, is_early, is_repeated = (
                self.stream.chances(p, 1)[0] for p in (self.deaths, 0.5, 0.3)
            )
            calls = 0 if dies and is_early else 1 + is_repeated
            answers = [getattr(served, method)(*arguments) for _ in range(calls)]
            self.mishaps += ["died"] * int(dies) + ["repeated"] * int(calls == 2)
            if dies:
                served = factory()
                return mock.Mock(get=mock.Mock(side_effect=ServiceLostError))
            return self.share(answers[-1])

        return mock.Mock(submit=submit, figures={})


def train(folder, games, **arguments):
    return local_runs.locally(api.train_brain, out=folder, games=games, **SMALL | arguments)


def content_of(brain):
    return as_dict(brain.snapshot().lookup().within(range(BUCKETS)))


def played(deals):
    """The same games twice: as the arena's experience, and as records for the plain dict."""
    match, log, records = match_of("crusher:max_plies=150", "random", "random"), Log(), []
    match.play(deals, Context(), records)
    schedule = match.schedule(deals)
    outcomes = play_games(match.game, match.players(), schedule, Context(), log)
    return Experience.of_batch(match.game, schedule, log, outcomes), records


def noise(stream, count):
    keys = draw_many(stream.integer(1 << 30), np.arange(count))
    changes = summed(Layer(keys, np.ones(count, np.int32)))
    return Experience(changes, np.array([1, 0, 0]), keys[:1])


@pytest.mark.parametrize("max_boards", [2048, 10**6])
def test_it_equals_a_dict_whatever_befalls_its_shards(max_boards):
    start, model = Brain.new(load_game("crusher:max_plies=150"), max_boards), {}
    troubled = [Unreliable(seed) for seed in range(3)]
    brains = [ShardedBrain(start, w, shards) for w, shards in zip(troubled, (1, 3, 8), strict=True)]
    for number in range(1, 9):
        parts = [played(range(4 * number + first, 4 * number + first + 2)) for first in (0, 2)]
        changes = changes_of(record for _, records in parts for record in records)
        model = after_round(model, changes, number, max_boards)
        for brain in brains:
            brain.learn([experience for experience, _ in parts])
            assert content_of(brain) == model
            assert (brain.summary.boards, brain.summary.games) == (len(model), 8 * number)
    assert len({brain.summary.digest for brain in brains}) == 1
    assert (len(model) <= 2048) == (max_boards == 2048)
    assert all(set(workers.mishaps) == {"died", "repeated"} for workers in troubled)


def test_a_shard_that_always_dies_ends_the_run():
    brain = ShardedBrain(Brain.new(load_game("crusher")), Unreliable(0, deaths=1), 2)
    with pytest.raises(LudogenError, match="A brain shard died 5 times"):
        brain.learn([noise(Stream(), 10)])


def test_a_round_publishes_and_stores_its_own_boards_and_not_the_brain():
    stream, workers, database = Stream("cost"), LocalWorkers(), sqlite3.connect(":memory:")
    start = Brain.new(load_game("crusher")).after(noise(stream, 300_000))
    brain = ShardedBrain(start, workers, 2)
    journal.start_journal(database, start)
    with mock.patch.object(workers, "share", wraps=workers.share) as share:
        rows_before = database.total_changes
        for _ in range(50):
            journal.add_round(database, brain.learn([noise(stream, 100)]))
    assert sum(call.args[0].size for call in share.call_args_list) < 10 * 50 * 100
    assert database.total_changes - rows_before == 50
    assert len(brain.snapshot().layers) <= 10

    for count in (100, 160_000, 100):
        journal.add_round(database, brain.learn([noise(stream, count)]))
        stored = journal.read_journal(database)
        assert (stored.summary, len(stored.game_hashes)) == (brain.summary, brain.summary.games)
        assert np.array_equal(
            stored.boards.keys, brain.snapshot().lookup().within(range(BUCKETS)).keys
        )
    assert database.execute("SELECT count(*) FROM brain_rounds").fetchone() == (1,)


def test_only_the_brain_makes_games_differ():
    game, workers = load_game("crusher"), LocalWorkers()
    plays = [BrainTrainer(game, TrainingSettings(depth=1, openings=False, seed=s)) for s in (0, 1)]
    kept = ShardedBrain(Brain.new(game), workers)
    learning = {plays[0].play_round(kept, 1, workers).game_hashes[0] for _ in range(10)}
    blank = (ShardedBrain(Brain.new(game), workers) for _ in range(4))
    forgetting = {
        plays[i % 2].play_round(one, 1, workers).game_hashes[0] for i, one in enumerate(blank)
    }
    assert (len(learning), len(forgetting)) == (10, 1)


def test_it_continues_with_other_shards_as_if_unbroken(tmp_path):
    whole = train(tmp_path / "whole", 60, shards=1)
    assert train(tmp_path / "parts", 20, shards=3).digest != whole.digest
    api.export(tmp_path / "parts", brain=tmp_path / "part.brain")
    assert local_runs.resume(tmp_path / "parts", games=40, shards=5).games == 40
    more = local_runs.locally(api.train_brain, out=tmp_path / "parts", games=20, shards=2)
    copied = train(tmp_path / "copy", 40, from_brain=tmp_path / "part.brain")
    for run in (more, copied):
        assert run == replace(whole, folder=run.folder)
    assert (whole.games, whole.rounds, whole.state) == (60, 12, "finished")
    assert train(tmp_path / "other", 60, seed=1).digest != whole.digest


def test_an_interrupted_training_says_how_to_go_on(tmp_path):
    def launch(experiment, placement, listeners):
        def interrupt(games):
            if games == 10:
                raise KeyboardInterrupt

        experiment.run(LocalWorkers(), interrupt)

    folder, flags = tmp_path / "b", ["--depth=1", "--round-games=5", "--max-boards=2048"]
    with mock.patch("ludogen.cluster.driver.run._run_on_ray", launch):
        outcome = ludogen("brain", "train", "--games", 20, "--out", folder, *flags)
        assert outcome.status == 130
        assert f"Continue with: ludogen resume {folder}" in outcome.err
        assert "interrupted, to 20 games" in printed("status", folder)
        resumed = answer("resume", folder, "--shards", 3)
    shown = answer("brain", "show", folder)
    assert shown["digest"] == resumed["digest"] == train(tmp_path / "whole", 20).digest
    assert (shown["games"], shown["distinct_games"]) == (20, 20)
    assert shown["boards"] == len(files.read_brain(folder).boards.keys)
    assert "20 in 4 rounds, 20 different" in printed("brain", "show", folder)
    assert answer("runs", tmp_path)["runs"][0]["kind"] == "brain"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--game switch", "switch has hidden information"),
        ("--games 0", "games should be greater than or equal to 1"),
        ("--depth 0", "depth should be greater"),
        ("--shards 0", "shards should be greater"),
        ("--round-games 0", "round_games should be greater"),
        ("--max-boards 10", "max_boards should be greater than or equal to 2048"),
        ("--from nowhere.brain", "Cannot read nowhere.brain"),
        ("--from a.brain --game ewn", "it is for the game 'crusher', not ewn"),
        ("--out a.brain", "name it with --from"),
        ("--out .", "is not empty"),
        ("--out old --game crusher:size=4", "it is for crusher"),
        ("--out old --from a.brain", "holds a brain already"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    before = train("old", 5)
    api.export("old", brain="a.brain")
    assert message in refusal("brain", "train", "--games", 5, "--out", "new", *words.split())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.brain", "old"]
    assert api.status("old") == before
    assert api.show_brain("a.brain").digest == before.digest


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE brain_rounds SET vals = zeroblob(length(vals))",
        "UPDATE brain_rounds SET keys = substr(keys, 9)",
        "DELETE FROM brain_rounds WHERE number = 1",
        "UPDATE brain_rounds SET summary = replace(summary, '2048', '2049')",
        "DROP TABLE brain_base",
    ],
)
def test_a_damaged_store_is_named(tmp_path, damage):
    train(tmp_path, 10)
    with contextlib.closing(sqlite3.connect(tmp_path / "run.sqlite")) as database, database:
        database.execute(damage)
    assert "is damaged" in refusal("brain", "show", tmp_path)
    assert "is damaged" in refusal("brain", "train", "--games", 5, "--out", tmp_path)


def test_on_ray_it_survives_a_killed_shard_and_a_killed_coordinator(tmp_path, shared_ray):
    victims, notes, stop_at = ["brain-1", "coordinator"], [], [0]

    def on_progress(games, limit):
        if games <= stop_at[0]:
            return
        if not victims:
            RunFolder(tmp_path / "ray").ask_to_stop()
        elif found := actors(victims[0]):
            os.kill(found[0]["Pid"], signal.SIGKILL)
            victims.pop(0)
            stop_at[0] = api.status(tmp_path / "ray").games + 10

    run = api.train_brain(
        tmp_path / "ray",
        games=10**9,
        workers=1,
        on_progress=on_progress,
        on_note=notes.append,
        **SMALL,
    )
    assert run.state == "stopped"
    assert [note for note in notes if "brain-" in note] and any("coordinator" in n for n in notes)
    assert train(tmp_path / "alone", run.games, shards=1).digest == run.digest
    shards = read_figures(RunFolder(tmp_path / "ray")).services
    assert sorted(shards) == ["brain-0", "brain-1"]
    assert sum(shard["boards"] for shard in shards.values()) == run.boards


def test_a_brain_reaches_the_workers_apart_from_their_jobs(tmp_path, shared_ray):
    from ray import cloudpickle

    from ludogen.cluster.actors.services import share

    path, game = tmp_path / "a.brain", load_game("crusher")
    train(tmp_path / "b", 20)
    path.write_bytes(
        files.to_bytes(files.read_brain(tmp_path / "b").capped(10**6).after(noise(Stream(), 10**5)))
    )
    players = [f"search:depth=1,margin=1,brain={path}", f"search:depth=1,brain={path}"]
    entrants = tuple(resolve_player(spec, game) for spec in players)
    heavy = TournamentExperiment(Tournament(game, entrants, 0, 10, 4), Recording())
    counted = mock.Mock(wraps=share)
    light = heavy.with_shared_files(counted)
    assert len(cloudpickle.dumps(light)) < 10_000 < heavy.shared_bytes() == path.stat().st_size
    assert counted.call_count == 1

    here = heavy.tournament.match(0).play(range(10), Context())
    assert api.match(players, games=20, workers=2).digest == here.digest
    assert api.match(["search:depth=1"] * 2, game="crusher", games=20).digest != here.digest
