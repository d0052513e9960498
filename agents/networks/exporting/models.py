"""The ONNX model of a network. It follows the kind's `reference.py`, and so is exact."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto, helper

from ludogen.agents.networks.deep import genome as deep
from ludogen.agents.networks.exporting.graph import Graph, Tensor
from ludogen.agents.networks.sparse import genome as sparse
from ludogen.games import FULL_SCALE, Array, InputError

VERSION = 1
_OPSET, _IR_VERSION = 17, 8
_LEAST, _MOST = -32768, 32767
_ABOUT = (
    "facts holds, for each position, the numbers of the facts that are true, padded with -1. "
    "value is the expected result for the seat that sees them, from -1 to 1."
)


def onnx_model(kind: str, genome: Array, metadata: Mapping[str, str]) -> bytes:
    """Errors are clauses."""
    if kind not in _LOGITS:
        raise InputError(
            f"it is a {kind} network, and only {' and '.join(_LOGITS)} ones can be ONNX models. "
            "End --champion in .json."
        )
    logit, extra_rows = _LOGITS[kind]
    if genome.ndim != 2 or len(genome) <= extra_rows:
        raise InputError(f"its genome is not that of a {kind} network.")
    graph = Graph()
    # One more -1, so that no list is empty.
    facts = graph.apply("Pad", Tensor(graph, "facts"), [0, 0, 0, 1], -1)
    value = graph.apply("Cast", _squashed(logit(genome, facts)), to=TensorProto.FLOAT)
    graph.apply("Div", value, np.float32(FULL_SCALE))
    given = helper.make_tensor_value_info("facts", TensorProto.INT64, ["positions", "facts"])
    found = helper.make_tensor_value_info("value", TensorProto.FLOAT, ["positions"])
    model = helper.make_model(
        graph.finished(f"{kind} network", [given], found),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="ludogen",
        model_version=VERSION,
        doc_string=_ABOUT,
    )
    helper.set_model_props(model, dict(metadata))
    return model.SerializeToString()


def _rows(table: Array, facts: Tensor) -> Tensor:
    """[position, fact, unit]. The fact -1 is the last row, of zeros."""
    padded = np.pad(table, [(0, 1), (0, 0)])
    return facts.graph.apply("Gather", facts.graph.weights(padded), facts)


def _sparse_logit(genome: Array, facts: Tensor) -> Tensor:
    sparse.check_hidden(genome.shape[1])
    weights = facts.graph.weights
    sums = _rows(genome[: sparse.BIASES], facts).row_sums() + weights(genome[sparse.BIASES])
    terms = sums.clip(0, _MOST) * weights(genome[sparse.OUTPUTS]) >> 10
    return terms.row_sums() + 4 * int(genome[sparse.OUTPUT_BIAS, 0])


def _deep_logit(genome: Array, facts: Tensor) -> Tensor:
    deep.check_hidden(genome.shape[1])
    graph, (table, direct, links, top) = facts.graph, deep.Layers.of(genome)
    rows, biases = _rows(table[:-1], facts), top.astype(np.int64) * sparse.ONE
    start = rows.row_sums() * 0 + graph.weights(table[-1])
    # The sums are held within 16 bits after each fact.
    first = graph.folded(lambda sums, row: (sums + row).clip(_LEAST, _MOST), start, rows)
    first = first.clip(0, _MOST)
    second = _in_32_bits(first @ graph.weights(links) + biases[: deep.OUTPUTS]) >> 12
    outputs = graph.weights(top[deep.OUTPUTS : deep.OUTPUT_BIAS])
    logit = (first * graph.weights(direct)).row_sums() + (
        second.clip(0, _MOST) * outputs
    ).row_sums()
    return _in_32_bits(logit + biases[deep.OUTPUT_BIAS]) >> 10


def _in_32_bits(sums: Tensor) -> Tensor:
    return (sums + (1 << 31)) % (1 << 32) + -(1 << 31)


def _squashed(logit: Tensor) -> Tensor:
    z = logit.graph.apply("Abs", logit).clip(0, 1 << 20)
    square = z * z >> 14
    p = z + square + square * z // 24576
    return logit.clip(-1, 1) * (p * FULL_SCALE // (p + 16384))


_LOGITS = {"sparse": (_sparse_logit, sparse.EXTRA_ROWS), "deep": (_deep_logit, deep.EXTRA_ROWS)}
