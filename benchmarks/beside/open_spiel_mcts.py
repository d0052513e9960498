"""Ludogen's players against OpenSpiel's C++ MCTSBot, each keeping the game in its own rules."""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import pyspiel

from ludogen.agents.arena.player import Player, Thoughts, Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.stats.elo import estimate_score
from ludogen.games import CHANCE, Array, Game, Position
from ludogen.games.checkers.board import BIT_OF, row_and_column
from ludogen.games.checkers.rules import KINGS
from ludogen.games.registry import load_game
from ludogen.games.rng import key_for

NAMES = {"ewn": "einstein_wurfelt_nicht", "checkers": "checkers"}
_EXPLORATION = 2**0.5
_OPENING_PLIES = 4


@dataclass
class Meeting:
    deals: list[int] = field(default_factory=lambda: [0] * 5)
    """By the half points that Ludogen's player took in their two games."""
    seconds: Counter[str] = field(default_factory=Counter)
    simulations: Counter[str] = field(default_factory=Counter)

    def score(self) -> tuple[float, float]:
        return estimate_score(self.deals)

    def speed(self, side: str) -> float:
        return self.simulations[side] / self.seconds[side]


def meet(name: str, spec: str, simulations: int, games: int) -> Meeting:
    game, meeting = load_game(name), Meeting()
    player = resolve_player(spec, game).player(game)
    for deal in range(games // 2):
        points = (_play(game, player, simulations, deal, seat, meeting) for seat in range(2))
        meeting.deals[sum(points)] += 1
    return meeting


def _play(game: Game, player: Player, simulations: int, deal: int, seat: int, log: Meeting) -> int:
    """Ludogen's rules give the result. OpenSpiel may call a game of checkers drawn sooner."""
    peer, luck = pyspiel.load_game(NAMES[game.name]), random.Random(deal)
    rollouts = pyspiel.RandomRolloutEvaluator(1, deal)
    bot = pyspiel.MCTSBot(peer, rollouts, _EXPLORATION, simulations, 1000, True, deal, False)
    ours, theirs = _start(game, peer, luck)
    player.lightest().choose(Turns.of(_rolled(ours), 0, CpuEvaluator()))
    while ours.legal() and not theirs.is_terminal():
        if ours.turn == CHANCE:
            theirs.apply_action(die := luck.randrange(6))
            ours.play(ours.legal()[die])
        elif not game.has_chance and theirs.move_number() < _OPENING_PLIES:
            theirs = _follow(ours, theirs, luck.choice(ours.legal()))
        elif ours.turn == seat:
            theirs = _follow(ours, theirs, _our_move(player, ours, 2 * deal + seat, log))
        else:
            _their_turn(bot, theirs, log)
            ours = next(child for child in _children(ours) if _board(child) == _their_board(theirs))
    return 1 if ours.legal() else 1 + ours.places()[1 - seat] - ours.places()[seat]


def _start(game: Game, peer: pyspiel.Game, luck: random.Random) -> tuple[Position, pyspiel.State]:
    theirs = peer.new_initial_state()
    if not game.has_chance:
        return Position.start(game), theirs
    for _ in range(game.seats):
        theirs.apply_action(luck.choice(theirs.legal_actions()))
    return Position.parse(game, f"{_their_board(theirs)} w -"), theirs


def _rolled(position: Position) -> Position:
    return next(_children(position)) if position.turn == CHANCE else position


def _our_move(player: Player, position: Position, key: int, log: Meeting) -> int:
    def count(games: Array, thoughts: Thoughts) -> None:
        log.simulations["ours"] += int(thoughts.nodes[0])

    turns = Turns.of(position, key_for(key, position.text()), CpuEvaluator())
    started = time.process_time()
    move = int(player.choose(replace(turns, on_thoughts=count))[0])
    log.seconds["ours"] += time.process_time() - started
    return move


def _their_turn(bot: pyspiel.MCTSBot, state: pyspiel.State, log: Meeting) -> None:
    """Each jump of a capture is an action of its own there."""
    mover = state.current_player()
    while state.current_player() == mover:
        if len(actions := state.legal_actions()) > 1:
            started = time.process_time()
            root = bot.mcts_search(state)
            log.seconds["theirs"] += time.process_time() - started
            log.simulations["theirs"] += root.explore_count
            actions = [root.best_child().action]
        state.apply_action(actions[0])


def _follow(ours: Position, theirs: pyspiel.State, move: int) -> pyspiel.State:
    """Make a move in ours, and return their state after the same."""
    ours.play(move)
    ends = _turn_ends(theirs, theirs.current_player())
    return next(end for end in ends if _their_board(end) == _board(ours))


def _turn_ends(state: pyspiel.State, mover: int) -> Iterator[pyspiel.State]:
    for child in map(state.child, state.legal_actions()):
        yield from _turn_ends(child, mover) if child.current_player() == mover else [child]


def _children(position: Position) -> Iterator[Position]:
    for move in position.legal():
        (child := position.copy()).play(move)
        yield child


def _board(position: Position) -> str:
    if position.game.has_chance:
        return position.text().split()[0]
    cells, state = ["."] * 64, position.state.tolist()
    for square, bit in BIT_OF.items():
        row, column = row_and_column(square)
        for side, letters in enumerate(["o8", "+*"]):
            if state[side] >> bit & 1:
                cells[63 - 8 * row - column] = letters[state[KINGS] >> bit & 1]
    return "".join(cells)


def _their_board(state: pyspiel.State) -> str:
    if not (stones := re.findall(r"\|([wb_])([1-6_])\|", str(state))):
        return "".join(line[1:] for line in str(state).splitlines()[:8])
    letters = {"w": " ABCDEF", "b": " abcdef"}
    cells = "".join("." if side == "_" else letters[side][int(number)] for side, number in stones)
    return "/".join(cells[row : row + 5] for row in range(0, 25, 5))
