import random

import numpy as np
import pytest

from ludogen.agents.arena.batch import CHOICE, begin, empty_batch
from ludogen.agents.arena.play import Context
from ludogen.agents.arena.player import Turns
from ludogen.agents.networks.evaluator import CpuEvaluator
from ludogen.agents.networks.tree.architecture import TreeArchitecture, compile_genomes
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.agents.players.entrant import resolve_player
from ludogen.agents.search.network_player import NetworkPlayer, check_depth
from ludogen.agents.tournaments.match import Match
from ludogen.games.core.errors import InputError
from ludogen.games.interface import CHANCE
from ludogen.games.position import Position
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream
from ludogen.games.switch import Switch


@pytest.mark.parametrize(
    "wins",
    [
        {"aggressive": 563, "unaggressive": 437},
        {"aggressive": 512, "random": 488},
        {"random": 552, "unaggressive": 448},
        {"aggressive": 355, "unaggressive": 298, "random": 347},
    ],
    ids=":".join,
)
def test_reference_wins_per_thousand(wins):
    game = Switch(players=len(wins))
    match = Match(game, tuple(resolve_player(name, game) for name in wins), 1, 0)
    tally = match.play(range(100_000 // len(match.seatings)), Context())
    # Three standard errors of the difference: 1.6 here, and 1.1 in the reference.
    assert 1000 * tally.results[:, 0] / tally.games == pytest.approx([*wins.values()], abs=5.8)


@pytest.mark.parametrize(
    ("rules", "text", "aggressive", "unaggressive"),
    [
        ("basic", "8S,KS,2S,QS,3S/3 9S ? 1", "QS", "KS"),
        ("basic", "8S,QC,2S,9H/3 9S ? 1", "2S", "9H"),
        ("basic", "QH,8H,3H/3 9H ? 1", "8H", "QH"),
        ("basic", "KC,KH,9C,3H/3 9H ? 1", "KH", "KH"),
        ("basic", "8S,QS,2S/3 9S ? 1", "QS", "8S"),
        ("basic", "2H,2C/3 2S ? 1", "2H", "2H"),
        ("basic", "KC/3 9H ? 1", "draw", "draw"),
        ("house", "KC,9S/3 9H ? 1 phase=run", "9S", "9S"),
        ("house", "KC,3D,4D/3 AH ? 1 phase=run", "diamonds", "diamonds"),
    ],
)
def test_styles(rules, text, aggressive, unaggressive):
    game = Switch(rules=rules)
    position = Position.parse(game, text)
    for name, expected in (("aggressive", aggressive), ("unaggressive", unaggressive)):
        (move,) = choices(build(name, game), game, [position.state])
        assert position.format_move(move) == expected


def build(name, game):
    if name not in ("value", "policy"):
        return resolve_player(name, game).player(game)
    encoding = TreeArchitecture(game, tuple(game.feature_sets), name)
    shape = Shape((encoding.inputs, 12, encoding.outputs), (600, 100))
    return NetworkPlayer(encoding, compile_genomes([random_genome(shape, Stream(name))]), 1)


def choices(player, game, states):
    batch, games = empty_batch(game, len(states)), np.arange(len(states))
    batch.states[:], batch.counters[:, CHOICE] = states, games
    begin(game.rules, batch)
    return player.choose(Turns(game, batch, games, 0 * games, CpuEvaluator())).tolist()


def shuffled(position, chooser):
    """The same view with the unseen cards in other places, made without the game's `redeal`."""
    hands, top, pack, *rest = position.text().split()
    piles = [pile.split(",") for pile in [*hands.split("/"), pack]]
    hidden = [
        pile for seat, pile in enumerate(piles) if seat != position.turn and pile[0][-1] in "CDHS"
    ]
    cards = [card for pile in hidden for card in pile]
    chooser.shuffle(cards)
    for pile in hidden:
        pile[:] = [cards.pop() for _ in pile]
    *hands, pack = map(",".join, piles)
    return position.game.parse_position(" ".join(["/".join(hands), top, pack, *rest]))


@pytest.fixture(scope="module", params=["switch", "switch:players=4,rules=house"])
def decisions(request):
    """A game, and states with a choice: as they are, shuffled, and read from the mover's view."""
    game, chooser, found = load_game(request.param), random.Random(3), []
    for key in range(8):
        position = Position.start(game, key)
        while legal := position.legal():
            if position.turn != CHANCE and len(legal) > 1:
                view = game.parse_position(position.text(position.turn))
                found.append((position.state.copy(), shuffled(position, chooser), view))
            position.play(chooser.choice(legal))
    return game, *zip(*found, strict=True)


@pytest.mark.parametrize(
    "name", ["random", "aggressive", "unaggressive", "mc:rollouts=5", "value", "policy"]
)
def test_no_choice_depends_on_the_unseen_cards(decisions, name):
    game, real, reshuffled, views = decisions
    assert len(real) > 80
    assert (np.array(real) != np.array(reshuffled)).any(axis=1).all()
    player = build(name, game)
    expected = choices(player, game, real)
    assert choices(player, game, reshuffled) == expected
    assert choices(player, game, views) == expected


def test_searches_are_refused():
    with pytest.raises(InputError, match="keeps hidden"):
        resolve_player("search:depth=1", Switch())
    with pytest.raises(InputError, match="keeps hidden"):
        check_depth(TreeArchitecture(Switch(), ("matches",), "value"), 2)


def test_the_styles_play_only_switch():
    with pytest.raises(InputError, match="plays only switch"):
        resolve_player("aggressive", load_game("ewn"))
