"""Matches and single turns, played in the test's own process."""

from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Turns
from ludogen.agents.arena.schedule import default_opening_plies
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.tournaments.match import Match
from ludogen.games.interface import CHANCE
from ludogen.games.registry import load_game


def match_of(spec, *players, key=1, openings=()):
    game = load_game(spec)
    entrants = tuple(resolve_player(player, game) for player in players)
    return Match(game, entrants, key, 0 if openings else default_opening_plies(game), openings)


def tally_of(match, deals):
    return match.play(range(deals), Context())


def records_of(match, deals):
    records = []
    match.play(range(deals), Context(), records)
    return records


def first_players_score(tally):
    wins, draws, _ = tally.results[0]
    return (wins + draws / 2) / tally.games


def turn_in(position, key=0):
    return Turns.of(position, key, CpuEvaluator())


def moves_of(record, by_chance):
    steps = zip(record.positions(), record.moves, strict=False)
    return tuple(move for position, move in steps if (position.turn == CHANCE) == by_chance)
