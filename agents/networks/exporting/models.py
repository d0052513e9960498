"""The ONNX model of a sparse network. It follows `sparse/reference.py`, and so is exact."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from ludogen.agents.networks.exporting.graph import Graph, Tensor
from ludogen.agents.networks.sparse.genome import EXTRA_ROWS, UNIT_WEIGHT, Layers, check_layers
from ludogen.agents.networks.sparse.patterns import Patterns
from ludogen.games import FULL_SCALE, Array, InputError

VERSION = 1
_OPSET, _IR_VERSION = 17, 8
_LEAST, _MOST = -32768, 32767
_ABOUT = (
    "facts holds, for each position, the numbers of the facts that are true, padded with -1. "
    "value is the expected result for the seat that sees them, from -1 to 1. "
    "The metadata has the facts' names as input_names, and test_positions with their values."
)


def onnx_model(network: Mapping[str, Any], genome: Array, metadata: Mapping[str, str]) -> bytes:
    """Return the bytes of an ONNX file for a genome, whose `network` is described as in a champion.

    Raises `InputError`, with a clause for the caller to complete, if it is no sparse network.
    """
    if (kind := network.get("kind")) != "sparse":
        raise InputError(
            f"it is a {kind} network, and only sparse ones can be ONNX models. "
            "End --champion in .json."
        )
    second = network.get("second", 0)
    check_layers(genome.shape[-1], second)
    if genome.ndim != 2 or len(genome) <= EXTRA_ROWS + second:
        raise InputError("its genome is not that of a sparse network.")
    logit = _logit_of_two_layers if second else _logit_of_one_layer
    graph = Graph()
    # One more -1, so that no list is empty.
    facts = graph.apply("Pad", Tensor(graph, "facts"), [0, 0, 0, 1], -1)
    if network.get("patterns"):
        patterns = Patterns.described(network)
        if len(genome) != patterns.own_inputs + patterns.size + EXTRA_ROWS + second:
            raise InputError("its genome does not fit its patterns.")
        facts = _with_patterns(patterns, facts)
    exact = _squashed(logit(Layers.of(genome, second), facts))
    value = graph.apply("Cast", exact, to=TensorProto.FLOAT)
    graph.apply("Div", value, np.float32(FULL_SCALE))
    given = helper.make_tensor_value_info("facts", TensorProto.INT64, ["positions", "facts"])
    found = helper.make_tensor_value_info("value", TensorProto.FLOAT, ["positions"])
    model = helper.make_model(
        graph.finished("sparse network", [given], found),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="ludogen",
        model_version=VERSION,
        doc_string=_ABOUT,
    )
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


def _with_patterns(patterns: Patterns, facts: Tensor) -> Tensor:
    """Append a fact or -1 for each placement of a pattern. Given facts of patterns are dropped."""
    apply, weights = facts.graph.apply, facts.graph.weights
    own = apply("Where", apply("Less", facts, patterns.own_inputs), facts, -1)
    columns, every_cell = [own], np.arange(len(patterns.grid.cells))
    for first, family in patterns.families.items():
        # The fact -1 has the last mark, of zeros.
        marks = np.pad(family.marks(patterns.own_inputs), [(0, 0), (0, 1)]).astype(np.int16)
        cells, digits, views = (apply("Gather", weights(row[:, None]), own) for row in marks)
        on_cells = apply("Where", apply("Equal", cells, every_cell), digits, 0)
        board, view = (apply("ReduceMax", of, axes=[1], keepdims=0) for of in (on_cells, views))
        count, places = family.placements.shape
        laid = apply("Gather", board, family.placements, axis=1)
        codes = apply("ReduceSum", laid * family.base ** np.arange(places)[::-1], [2], keepdims=0)
        ways = apply("Gather", weights(family.way_of_code.astype(np.int16)), codes)
        numbers = ways + view * family.view_stride + (first + family.ways * np.arange(count))
        columns.append(apply("Where", apply("Less", ways, 0), -1, numbers))
    return apply("Concat", *columns, axis=1)


def _rows(table: Array, facts: Tensor) -> Tensor:
    """[position, fact, unit]. The fact -1 is the last row, of zeros."""
    padded = np.pad(table, [(0, 1), (0, 0)])
    return facts.graph.apply("Gather", facts.graph.weights(padded), facts)


def _logit_of_one_layer(layers: Layers, facts: Tensor) -> Tensor:
    weights = facts.graph.weights
    sums = _rows(layers.first[:-1], facts).row_sums() + weights(layers.first[-1])
    terms = sums.clip(0, _MOST) * weights(layers.direct) >> 10
    return terms.row_sums() + 4 * layers.output_bias.item()


def _logit_of_two_layers(layers: Layers, facts: Tensor) -> Tensor:
    weights, rows = facts.graph.weights, _rows(layers.first[:-1], facts)
    start = rows.row_sums() * 0 + weights(layers.first[-1])
    # The sums are held within 16 bits after each fact.
    sums = facts.graph.folded(lambda sums, row: (sums + row).clip(_LEAST, _MOST), start, rows)
    first, biases = sums.clip(0, _MOST), layers.second_biases.astype(np.int64) * UNIT_WEIGHT
    second = (_in_32_bits(first @ weights(layers.links) + biases) >> 12).clip(0, _MOST)
    logit = (first * weights(layers.direct)).row_sums()
    logit += (second * weights(layers.second_outputs)).row_sums()
    return _in_32_bits(logit + layers.output_bias.item() * UNIT_WEIGHT) >> 10


def _in_32_bits(sums: Tensor) -> Tensor:
    return (sums + (1 << 31)) % (1 << 32) + -(1 << 31)


def _squashed(logit: Tensor) -> Tensor:
    z = logit.graph.apply("Abs", logit).clip(0, 1 << 20)
    square = z * z >> 14
    p = z + square + square * z // 24576
    return logit.clip(-1, 1) * (p * FULL_SCALE // (p + 16384))
