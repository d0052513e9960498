"""Whole games of EWN on an OpenCL device equal the CPU's, move for move."""

import contextlib
from dataclasses import replace

import numpy as np
import pytest
from playing import match_of, records_of

from ludogen.agents.arena.batch import LUCK
from ludogen.agents.arena.outcomes import Log
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.schedule import Opening
from ludogen.agents.evolution.scoring import Scoring
from ludogen.agents.gpu import speed as trial
from ludogen.agents.gpu.devices import DeviceError
from ludogen.agents.gpu.ewn import launcher as launching
from ludogen.agents.gpu.ewn.launcher import Launcher
from ludogen.agents.gpu.ewn.packing import (
    EwnAccelerator,
    device_can_help,
    games_agree,
    whole_game_work,
)
from ludogen.agents.gpu.opencl import LaunchBudget
from ludogen.agents.gpu.speed import Pairing, named, network_workloads, sparse_team, tree_team
from ludogen.agents.learning.explorer import BEST
from ludogen.agents.learning.self_play import Style, lone_schedule, play_self
from ludogen.agents.networks.sparse.architecture import SparseArchitecture
from ludogen.agents.networks.sparse.genome import random_sparse_genome
from ludogen.agents.networks.sparse.patterns import pattern_families
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.leaves import PARTS_PER_LEAF_UNIT
from ludogen.agents.search.network_player import NetworkPlayer
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

CPU = Context()
EWN = load_game("ewn")
STYLE = Style(exploration=0.2, trace=0.5, discount=0.99, removes_luck=True)


class Fixed(LaunchBudget):
    def observe(self, seconds, was_cut_short):
        pass


@pytest.fixture(scope="module")
def built(opencl):
    return Launcher(opencl)


@pytest.fixture
def device(built):
    built.budget, built.launches = Fixed(1 << 40), 0
    return built


@pytest.fixture(params=["standard", "black-hole", "backward-capture"])
def game(request):
    return load_game(f"ewn:variant={request.param}")


def moves_in(table, games, context):
    log, moves = Log(), [[] for _ in range(games)]
    summary = table.play(games, context, log).summary()
    for row, move in zip(*log.moves()[:2], strict=True):
        moves[row].append(move)
    return moves, summary.tolist()


def assert_like_cpu_in_one_launch(table, games, device):
    before, expected = device.launches, moves_in(table, games, CPU)
    assert moves_in(table, games, Context.on(device)) == expected
    assert table.play(games, Context.on(device)).summary().tolist() == expected[1]
    assert device.launches == before + 2


@pytest.mark.parametrize(
    "spec",
    [
        "random",
        "simple",
        "simple:win=off,danger=4,eat=1-6,keep=0",
        "simple:danger=off,eat=off,advance=off,diagonal=off",
    ],
)
def test_policies(device, game, spec):
    table = Pairing(game, (named(game, spec), named(game, "random")))
    assert_like_cpu_in_one_launch(table, 1500, device)


def test_sparse_networks_of_one_layer_and_of_two(device, game):
    table = Pairing(game, (sparse_team(game, 96), sparse_team(game, 128, second=32)))
    assert_like_cpu_in_one_launch(table, 500, device)


def test_sparse_networks_that_read_patterns(device, game):
    first, *others = pattern_families(game, "basic")
    teams = sparse_team(game, 32, patterns=(first,)), sparse_team(game, 128, 32, tuple(others))
    assert_like_cpu_in_one_launch(Pairing(game, teams), 200, device)


def test_the_shipped_champion(device):
    match = match_of("ewn", "champion", "simple")
    ours, theirs = (match.play(range(200), where).digest for where in (Context.on(device), CPU))
    assert (ours, device.launches) == (theirs, 1)


@pytest.mark.parametrize("output", ["value", "policy"])
def test_tree_networks_on_every_set_of_features(device, game, output):
    for inputs in [*((name,) for name in game.feature_sets), ("moves", "derived", "board")]:
        table = Pairing(game, (tree_team(game, inputs, output, 120), named(game, "simple")))
        assert_like_cpu_in_one_launch(table, 150, device)


@pytest.mark.parametrize("spec", ["mc:rollouts=1", "mc:rollouts=50", "mc:rollouts=9,policy=simple"])
def test_rollouts(device, game, spec):
    for other in (sparse_team(game, 32), tree_team(game, ("board",), links=60)):
        assert_like_cpu_in_one_launch(Pairing(game, (named(game, spec), other)), 10, device)


def examples(network, games, opening, context, style=STYLE):
    schedule = lone_schedule(network.architecture.game, games, opening, 5)
    return play_self(network.architecture, network, style, schedule, context)


@pytest.mark.parametrize(("opening", "removes_luck"), [(0, True), (7, True), (3, False)])
def test_self_play(device, game, monkeypatch, opening, removes_luck):
    network, style = sparse_team(game, second=32), replace(STYLE, removes_luck=removes_luck)
    expected = examples(network, 100, opening, CPU, style)
    # The device judges the rolls too, so nothing is left to evaluate.
    monkeypatch.setattr(device, "evaluate", None)
    found = examples(network, 100, opening, Context.on(device), style)
    assert (device.launches, len(np.unique(expected[:, 1])) > 100) == (1, True)
    np.testing.assert_array_equal(found, expected)


def test_records_from_openings_of_which_some_are_over(device):
    games = records_of(match_of("ewn", "random", "random"), 4)
    cuts = (0, 1, 2, 3, 6, 1000)
    book = [Opening(tuple(record.start.state.tolist()), ()) for record in games]
    for record, cut in zip(games, cuts, strict=False):
        *_, last = replace(record, moves=record.moves[:cut]).positions()
        book.append(Opening(tuple(last.state.tolist())))
    match, ours, theirs = match_of("ewn", "simple", "random", openings=tuple(book)), [], []
    assert (
        match.play(range(30), Context.on(device), ours).digest
        == match.play(range(30), CPU, theirs).digest
    )
    assert [record.moves for record in ours] == [record.moves for record in theirs]
    assert device.launches == 1
    assert () in [record.moves for record in ours]


def test_scoring_sends_only_the_networks_that_play(device):
    class Spy(EwnAccelerator):
        evaluate, orders = None, []

        def play(self, work, order, on_cpu, log):
            self.orders.append(order())
            return device.play(work, order, on_cpu)

    genomes = [random_sparse_genome(EWN.sparse_inputs, 32, Stream(seed)) for seed in range(5)]
    scoring = Scoring(SparseArchitecture(EWN), 1, 0, (resolve_player("simple", EWN),), 3)
    points = [scoring.play_here(genomes, range(1024), where) for where in (Context.on(Spy()), CPU)]
    np.testing.assert_array_equal(*points)
    assert [len(order.genomes) // genomes[0].size for order in Spy.orders] == [4, 1]


@pytest.mark.parametrize(("spec", "operations"), [("simple", 4e7), ("mc:rollouts=70", 6e5)])
def test_games_that_outlast_a_launch_are_taken_up_again(device, spec, operations):
    table, device.budget = (
        Pairing(EWN, (named(EWN, spec), sparse_team(EWN))),
        Fixed(int(operations)),
    )
    assert moves_in(table, 7, Context.on(device)) == moves_in(table, 7, CPU)
    assert device.launches > 10


def test_a_batch_too_large_for_memory_is_played_in_parts(device, monkeypatch):
    monkeypatch.setattr(launching, "_MOST_BYTES", 200_000)
    table = Pairing(EWN, (tree_team(EWN, ("board",), links=60), named(EWN, "simple")))
    assert moves_in(table, 300, Context.on(device)) == moves_in(table, 300, CPU)
    assert device.launches > 3


def test_the_budget_follows_the_speed_of_the_device():
    for operations_a_second in (1e8, 1e10, 1e13):
        budget = LaunchBudget()
        for _ in range(20):
            budget.observe(budget.operations / operations_a_second, was_cut_short=True)
        assert 0.1 <= budget.operations / operations_a_second <= 0.4
    before = budget.operations
    budget.observe(0.001, was_cut_short=False)
    assert budget.operations == before


def test_only_players_that_the_kernel_knows_go_to_it():
    class Stubborn(NetworkPlayer):
        pass

    team, simple, checkers = sparse_team(EWN, 32), named(EWN, "simple"), load_game("checkers")
    assert whole_game_work(EWN, [simple, team]) == "Games with sparse networks"
    for other in (replace(team, depth=2), named(EWN, "search"), Stubborn(**vars(team))):
        assert whole_game_work(EWN, [simple, other]) is None
    assert whole_game_work(checkers, [named(checkers, "random")]) is None
    assert device_can_help(EWN, [simple, named(EWN, "mc")])
    assert not device_can_help(EWN, [simple, simple])
    assert not device_can_help(checkers, [named(checkers, "mc")])


def test_a_device_that_plays_other_moves_fails_its_trial(opencl, device, monkeypatch):
    class Careless(EwnAccelerator):
        evaluate = None

        def play(self, work, order, on_cpu, log):
            counters = order().counters.copy()
            counters[-1, LUCK] += 1
            return device.play_all([replace(order(), counters=counters)])[0]

    monkeypatch.setattr(trial, "_SECONDS", 0)
    monkeypatch.setattr(trial, "Launcher", lambda opened: Careless())
    speeds = trial.measure(opencl)
    assert {next(speeds).unit for _ in network_workloads()} == {"positions"}
    with pytest.raises(DeviceError, match="does not compute what the CPU does"):
        next(speeds)


@pytest.mark.parametrize("error", [None, "value", "luck"])
def test_both_checks_see_a_wrong_note(opencl, device, monkeypatch, error):
    verdicts = []

    class Misnoting(EwnAccelerator):
        evaluate, is_on_trial = opencl.evaluate, False

        def play(self, work, order, on_cpu, log):
            outcomes = device.play(work, order, on_cpu)
            if error == "value" and outcomes.roll_luck is not None:
                outcomes.moves.notes[-1, BEST] += 10 * PARTS_PER_LEAF_UNIT
            if error == "luck" and outcomes.roll_luck is not None:
                outcomes.roll_luck[0] += 1
            if self.is_on_trial:
                verdicts.append(games_agree(outcomes, on_cpu(), log))
            return outcomes

    monkeypatch.setattr(trial, "_SECONDS", 0)
    monkeypatch.setattr(trial, "Launcher", lambda opened: Misnoting())
    with pytest.raises(DeviceError) if error else contextlib.nullcontext():
        list(trial.measure(opencl))

    Misnoting.is_on_trial = True
    examples(sparse_team(EWN, 32), 20, 3, Context.on(Misnoting()))
    Pairing(EWN, (named(EWN, "simple"),) * 2).play(20, Context.on(Misnoting()), Log())
    assert verdicts == [not error, True]


def test_every_network_starts_where_whole_vectors_can_be_loaded():
    orders = []

    class Packer(EwnAccelerator):
        evaluate = None

        def play(self, work, order, on_cpu, log):
            orders.append(order())
            return on_cpu()

    for links in (60, 61):
        players = (tree_team(EWN, ("board",), links=links), sparse_team(EWN, 32))
        Pairing(EWN, players).play(6, Context.on(Packer()))
    starts = orders[0].joined(orders[1:]).contestants["start"]
    assert (len(set(starts)), set(starts % 16)) == (12, {0})
