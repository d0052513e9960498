"""Champions as ONNX models, which must give the kernels' own values."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from board_games import Drop
from designs import Nim
from in_process import ludogen, refusal
from local_runs import evolve

from ludogen.agents.networks.exporting.models import onnx_model
from ludogen.agents.networks.sparse.architecture import SparseArchitecture, best_facts
from ludogen.agents.networks.sparse.genome import SECOND_UNITS
from ludogen.agents.players.champion_file import Champion
from ludogen.cluster import api
from ludogen.games import FULL_SCALE, Position, load_game
from ludogen.games.core.archives import archive_of
from ludogen.games.rng import Stream

EWN = "abc../de.../f..A./...BC/..DEF b -"


def values_of(model, facts):
    (values,) = onnxruntime.InferenceSession(model).run(["value"], {"facts": np.array(facts)})
    return np.rint(values * FULL_SCALE).astype(int).tolist()


@pytest.mark.parametrize("second", [0, SECOND_UNITS])
@pytest.mark.parametrize("largest", [30, 300, 3000, 32767])
def test_any_network_gives_the_kernels_values(second, largest):
    architecture = SparseArchitecture(load_game("ewn"), second=second)
    random = np.random.default_rng(largest)
    shape, game = architecture.random_genome(128, Stream()).shape, architecture.game
    genome = random.integers(-largest, largest, shape, np.int16)
    facts = random.integers(game.sparse_inputs, size=(200, game.max_active))
    counts = np.arange(200) % (game.max_active + 1)
    rows = np.column_stack([counts, facts]).astype(np.int16)
    expected = architecture.compile([genome]).evaluate(np.zeros(200, np.int64), rows)[:, 0]
    model = onnx_model({"kind": "sparse", "second": second}, genome, {})
    onnx.checker.check_model(model, full_check=True)
    facts[np.arange(game.max_active) >= counts[:, None]] = -1
    assert values_of(model, facts) == expected.tolist()


@pytest.mark.parametrize(("game", "second"), [("ewn", 0), (Drop, SECOND_UNITS)])
def test_a_model_derives_its_patterns(game, second):
    game = load_game(game)
    architecture = SparseArchitecture(game, second=second, patterns=("pairs", "blocks"))
    genome, position = architecture.random_genome(128, Stream()), Position.start(game)
    model = onnx_model(architecture.describe(), genome, {})
    onnx.checker.check_model(model, full_check=True)
    for ply in range(4):
        position.play(position.legal()[ply % 2 - 1])
        seen = position.state[None], np.array([ply % 2])
        rows = architecture.features(*seen)
        expected = architecture.compile([genome]).evaluate(np.zeros(1, np.int64), rows)[0].tolist()
        for ((count, *facts),) in (rows.tolist(), architecture.own_features(*seen).tolist()):
            assert values_of(model, [facts[:count]]) == expected


@pytest.mark.parametrize("name", ["ewn", "checkers"])
def test_a_shipped_champion(name, tmp_path):
    game, model = load_game(name), tmp_path / "best.onnx"
    api.export("champion", game=name, champion=model)
    position = game.format_position(Position.start(game).state, None)
    found = api.evaluate("champion", position, 1, game=name)
    assert values_of(model, [found.inputs]) == [round(found.value * FULL_SCALE)]
    assert {item.key: item.value for item in onnx.load(model).metadata_props}["game"] == name


def test_the_file_of_a_champion_with_two_layers(tmp_path):
    game, file = load_game("ewn"), tmp_path / "deep.json"
    architecture = SparseArchitecture(game, best_facts(game), SECOND_UNITS)
    file.write_bytes(
        Champion(architecture, architecture.random_genome(128, Stream()), 1).to_bytes()
    )
    api.export(file, champion=tmp_path / "deep.onnx")
    found = api.evaluate(file, EWN, 0)
    assert (found.kind, found.inputs) == ("sparse", api.inputs(EWN, 0).deep_facts)
    assert values_of(tmp_path / "deep.onnx", [found.inputs]) == [round(found.value * FULL_SCALE)]
    about = {entry.key: entry.value for entry in onnx.load(tmp_path / "deep.onnx").metadata_props}
    assert (about["facts"], about["second"]) == (best_facts(game), str(SECOND_UNITS))


def test_the_suffix_decides(tmp_path):
    run = evolve(tmp_path / "run", "learn", generations=1).folder
    assert ludogen("export", run, "--champion", tmp_path / "best.ONNX").status == 0
    found = api.evaluate(run, EWN, 0)
    assert values_of(tmp_path / "best.ONNX", [found.inputs]) == [round(found.value * FULL_SCALE)]

    assert "neither .json nor .onnx" in ludogen("export", run, "--champion", tmp_path / "a.pt").err
    assert "neither" not in ludogen("export", run, "--champion", tmp_path / "a.json").err
    assert json.loads((tmp_path / "a.pt").read_text())["network"]["kind"] == "sparse"


def test_an_archive_gives_a_model_and_a_shipped_champion_gives_json(tmp_path):
    run, archive = evolve(tmp_path / "run", "learn", generations=1).folder, tmp_path / "run.zip"
    archive.write_bytes(archive_of({"champion.json": Path(run, "champion.json").read_bytes()}))
    for source, model in ((run, "a.onnx"), (archive, "b.onnx")):
        api.export(source, champion=tmp_path / model)
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()

    api.export("champion", game="checkers", champion=tmp_path / "shipped.json")
    assert json.loads((tmp_path / "shipped.json").read_text())["game"]["spec"] == "checkers"


def test_a_tree_is_refused(tmp_path):
    run = evolve(tmp_path / "run", generations=1).folder
    assert "it is a tree network" in refusal("export", run, "--champion", tmp_path / "best.onnx")
    assert not (tmp_path / "best.onnx").exists()
    assert api.evaluate(run, EWN, 0).inputs == api.inputs(EWN, 0).features["board"]


def test_bad_questions():
    with pytest.raises(api.InputError, match="seat should be from 0 to 1"):
        api.inputs(EWN, 2)
    with pytest.raises(api.InputError, match="'simple' is no network"):
        api.evaluate("simple", EWN, 0)


def aids_in(model):
    about = {item.key: item.value for item in onnx.load(model).metadata_props}
    return json.loads(about["input_names"]), json.loads(about["test_positions"])


@pytest.mark.parametrize("name", ["ewn", "checkers"])
def test_a_model_names_its_inputs_and_has_positions_to_test_against(name, tmp_path):
    api.export("champion", game=name, champion=(model := tmp_path / "best.onnx"))
    names, tests = aids_in(model)
    assert len(tests) >= 12
    used = {names[fact] for test in tests for fact in test["facts"]}
    assert not [own for own in used if own.startswith("fact ")]
    assert len(set(names)) == len(names)
    for test in tests[::4]:
        position = Position.parse(load_game(name), test["start"])
        for move in test["moves"]:
            position.play(position.parse_move(move))
        assert position.text() == test["position"]
        assert values_of(model, [test["facts"]]) == [round(test["value"] * FULL_SCALE)]


def test_a_class_can_be_ported_from_its_model_alone(tmp_path):
    architecture, file = SparseArchitecture(load_game(Nim(4, 5))), tmp_path / "nim.json"
    genome = architecture.random_genome(32, Stream())
    file.write_bytes(Champion(architecture, genome).to_bytes())
    api.export(file, champion=(model := tmp_path / "nim.onnx"))
    names, tests = aids_in(model)
    assert len({test["value"] for test in tests}) > 3
    for test in tests:
        port, seat = Nim(4, 5), test["seat"]
        for move in test["position"].split()[1:]:
            port.play([*map(int, move.split(","))])
        values = {".heaps[0]": port.heaps[0], ".heaps[1]": port.heaps[1], ".mover": port.mover}
        facts = [names.index(f"for seat {seat}: {at} = {value}") for at, value in values.items()]
        assert values_of(model, [facts]) == [round(test["value"] * FULL_SCALE)]
