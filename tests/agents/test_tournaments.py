import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from ludogen.agents.arena.play import Context
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.stats.sprt import Sprt, checkpoints
from ludogen.agents.stats.tally import Tally
from ludogen.agents.tournaments.run import Progress, Recording, Rounds, play
from ludogen.agents.tournaments.tournament import Tournament, count_tables, expand_grid, list_tables
from ludogen.games.core.errors import InputError
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream


class RaggedWorkers:
    """Cuts work at random."""

    size = 1

    def __init__(self, most):
        self._most, self._stream = most, Stream("cuts", most)

    def map(self, work):
        left = work.units
        while left:
            size = 1 + self._stream.integer(self._most)
            yield work.job_for(left[:size])(Context())
            left = left[size:]


def tournament_of(*players, deals, **more):
    game = load_game("ewn")
    entrants = tuple(resolve_player(player, game) for player in players)
    return Tournament(game, entrants, 3, deals, 0, **more)


def played_out(tournament, most, recording):
    progress = Progress.none(len(tournament.tables), 2)
    jobs = play(tournament, progress, RaggedWorkers(most), recording)
    return progress, [part for job in jobs for part in job]


@pytest.mark.parametrize(
    ("text", "specs"),
    [
        ("simple", ["simple"]),
        (
            "simple: keep = 1|2 ,danger=3| 4",
            [f"simple:keep={keep},danger={danger}" for keep in (1, 2) for danger in (3, 4)],
        ),
        ("runs/a:depth=1|2", ["runs/a:depth=1", "runs/a:depth=2"]),
        ("runs/a|b", ["runs/a|b"]),
        ("engine:cmd=[a | b],timeout=1|2", [f"engine:cmd=[a | b],timeout={n}" for n in (1, 2)]),
        (
            "mc:policy=random|[simple:keep=1|2]",
            ["mc:policy=random", "mc:policy=[simple:keep=1]", "mc:policy=[simple:keep=2]"],
        ),
        (
            "race:Name=x|y,depth=1|2",
            [f"race:depth={depth},name=[x|y depth={depth}]" for depth in (1, 2)],
        ),
    ],
)
def test_a_grid_has_a_player_for_each_combination(text, specs):
    assert expand_grid(text) == specs


def test_a_huge_grid_is_refused_before_it_is_listed():
    with pytest.raises(InputError, match="over 256 players"):
        expand_grid("python:" + ",".join(f"key{number}=0|1|2|3" for number in range(100)))


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_everyone_meets_equally_often_and_challengers_never_meet(seats):
    def meetings(challengers):
        tables = list_tables(7, seats, challengers)
        assert len(set(tables)) == len(tables) == count_tables(7, seats, challengers)
        return Counter(pair for table in tables for pair in combinations(table, 2))

    everyone, gauntlet = meetings(0), meetings(2)
    assert len(everyone) == 21 and len(set(everyone.values())) == 1
    assert gauntlet[0, 1] == 0
    assert {gauntlet[own, rival] for own in (0, 1) for rival in range(2, 7)} == {gauntlet[0, 2]}
    assert gauntlet[0, 2] > 0


def test_jobs_keep_their_length_though_one_player_is_far_slower():
    costs, done = [1e-6, 1e-6, 2e-6, 1e-2, 1e-6, 1e-4], [0, 5, 3000] * 5
    tables = list_tables(6, 2, 0)
    rounds, lengths = Rounds(tables, done, 3000), []
    for units in rounds.cuts(workers=2):
        lengths.append(0)
        for table, deals in rounds.stretches(units):
            assert deals and deals.start == done[table]
            done[table] = deals.stop
            seconds = len(deals) * sum(costs[player] for player in tables[table])
            rounds.observe(table, len(deals), seconds)
            lengths[-1] += seconds
    assert done == [3000] * 15
    assert max(lengths) < 2
    assert sum(lengths) / len(lengths) > 0.3


def test_no_result_depends_on_where_jobs_are_cut():
    tournament = tournament_of("simple", "simple:keep=1", "random", deals=150)
    outcomes = []
    for most in (3, 1000):
        progress, parts = played_out(tournament, most, Recording(Path("all.jsonl"), samples=3))
        samples = [(part.table, *sample) for part in parts for sample in part.samples]
        digests = [tally.digest for tally in progress.tallies]
        outcomes.append((digests, samples, b"".join(part.text for part in parts)))
    assert outcomes[0] == outcomes[1]
    plain = [tournament.match(table).play(range(150), Context()) for table in range(3)]
    assert digests == [tally.digest for tally in plain]
    assert [sample[:2] for sample in samples] == [(n, game) for n in range(3) for game in range(3)]
    assert len({json.loads(line)["start"] for _, game, line in samples if game == 0}) == 3
    assert progress.overall.distinct_games == Tally.total(plain).distinct_games


def test_distinct_games_are_counted_alike_when_jobs_leave_out_useless_hashes(monkeypatch):
    monkeypatch.setattr("ludogen.agents.stats.tally.EXACT_DISTINCT", 100)
    tournament = tournament_of("simple", "random", deals=1000)
    progress, parts = played_out(tournament, 100, Recording())
    plain = tournament.match(0).play(range(1000), Context())
    assert progress.overall.game_hashes.tolist() == plain.game_hashes.tolist()
    assert sum(len(part.tally.game_hashes) for part in parts) < 500


def test_a_test_stops_at_the_first_checkpoint_past_a_bound_however_many_games_are_under_way():
    test = Sprt(elo0=0, elo1=20)
    tournament = tournament_of("simple", "simple:keep=6", deals=10**6, sprt=test)
    (few, parts), (many, _) = (played_out(tournament, most, Recording()) for most in (5, 5000))
    pairs, llrs = zip(*(part.check for part in parts if part.check), strict=True)
    assert list(pairs) == list(checkpoints(pairs[-1]))
    assert [test.verdict(llr) for llr in llrs] == ["undecided"] * (len(llrs) - 1) + ["H1"]
    plain = tournament.match(0).play(range(pairs[-1]), Context())
    assert few.tallies[0].digest == many.tallies[0].digest == plain.digest
    assert llrs[-1] == test.llr(plain.deal_points[0].tolist())
    assert many.overall.games == plain.games
