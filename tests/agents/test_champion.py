import json
import random

import numpy as np
import pytest
from playing import match_of, tally_of

from ludogen.agents.networks.tree.architecture import TreeArchitecture
from ludogen.agents.networks.tree.genome import Shape
from ludogen.agents.networks.tree.variation import random_genome
from ludogen.agents.players.champion_file import Champion
from ludogen.agents.players.entrant import resolve_player
from ludogen.games.core.errors import InputError
from ludogen.games.core.formats import CHAMPION_NAME
from ludogen.games.ewn import Ewn
from ludogen.games.registry import load_game
from ludogen.games.rng import Stream

GAME = Ewn()


def champion_of(output="value", depth=1):
    encoding = TreeArchitecture(GAME, ("board", "derived"), output)
    shape = Shape((encoding.inputs, 3, encoding.outputs), (20, 20))
    return Champion(encoding, random_genome(shape, Stream(output)), depth, {"seed": 7})


def read(content, game=GAME):
    return Champion.from_bytes(content, game, "best.json")


def edited(**changes):
    return json.dumps(json.loads(champion_of().to_bytes()) | changes).encode()


@pytest.mark.parametrize(("output", "depth"), [("value", 1), ("value", 3), ("policy", 1)])
def test_a_champion_reads_back_as_it_was_written(output, depth):
    written = champion_of(output, depth)
    found = read(written.to_bytes())
    assert (found.architecture, found.depth, found.about) == (
        written.architecture,
        depth,
        {"seed": 7},
    )
    assert np.array_equal(found.genome, written.genome)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_champion_survives_an_editor(encoding):
    content = champion_of().to_bytes()
    text = json.dumps(json.loads(content), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert read(text.encode(encoding)).to_bytes() == content


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "damaged, or is no champion file"),
        (lambda: champion_of().to_bytes()[:-40], "damaged"),
        (lambda: b"[" * 100_000, "damaged"),
        (lambda: b"[1, 2]", "no champion file"),
        (lambda: edited(format="ludogen-game"), "no champion file"),
        (lambda: edited(version=99), "version 99.*Upgrade"),
        (lambda: edited(game=None), "which game"),
        (lambda: edited(game={"spec": "ewn", "version": 99}), "version 99 of ewn"),
        (lambda: edited(network={}), "checksum"),
        (lambda: champion_of().to_bytes().replace(b'"depth":1', b'"depth":2'), "checksum"),
        (lambda: champion_of().to_bytes().replace(b'"checksum"', b'"sum"'), "damaged"),
    ],
)
def test_a_damaged_or_newer_champion_is_named(make, cause):
    with pytest.raises(InputError, match=cause) as raised:
        read(make())
    assert "best.json" in str(raised.value)


def test_no_changed_byte_crashes_or_changes_the_network():
    written, chooser, refused = champion_of(), random.Random(1), 0
    content = written.to_bytes()
    for index in range(len(content)):
        byte = bytes([chooser.choice(b'0123456789-.,e"[]{}: x\xff')])
        try:
            found = read(content[:index] + byte + content[index + 1 :])
        except InputError:
            refused += 1
        else:
            assert (found.architecture, found.depth) == (written.architecture, written.depth)
            assert np.array_equal(found.genome, written.genome)
    assert refused > 0.8 * len(content)


def test_an_unsound_genome_is_refused_despite_a_right_checksum():
    champion = champion_of()
    champion.genome[len(Shape.of(champion.genome).header)] = 30_000
    with pytest.raises(InputError, match=r"best\.json.*source out of range"):
        read(champion.to_bytes())


@pytest.mark.parametrize(
    ("game", "cause"),
    [("checkers", "for the game 'ewn', not checkers"), ("ewn:variant=backward-capture", "not fit")],
)
def test_a_champion_is_refused_for_a_game_that_it_cannot_play(game, cause):
    with pytest.raises(InputError, match=cause):
        read(champion_of("policy").to_bytes(), load_game(game))


def test_a_file_its_folder_and_net_name_the_same_player(tmp_path):
    path = tmp_path / "My run, 2" / CHAMPION_NAME
    path.parent.mkdir()
    path.write_bytes(champion_of().to_bytes())
    specs = [str(path), str(path.parent), f"net:path=[{path}]", f"{path.parent}:depth=1"]
    matches = [match_of("ewn", spec, "simple") for spec in specs]
    # A path stands for its content at the start.
    path.unlink()
    assert len({tally_of(match, 20).digest for match in matches}) == 1


def test_a_policy_network_cannot_look_ahead():
    files = {"best": champion_of("policy").to_bytes()}
    with pytest.raises(InputError, match="depth must be 1"):
        resolve_player("net:path=best,depth=2", GAME, files)
