"""Writing an ONNX graph as arithmetic on tensors of 64-bit integers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from ludogen.games import Array


@dataclass
class Graph:
    """An ONNX graph that is being built."""

    nodes: list[NodeProto] = field(default_factory=list)
    constants: list[TensorProto] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=count)
    """For names, which must differ even from those of an enclosing graph."""

    def apply(self, operator: str, *inputs: Any, **attributes: Any) -> "Tensor":
        """Add a node and return its output. An input that is no `Tensor` becomes a constant."""
        names = [self.constant(one).name for one in inputs]
        output = self._new(operator.lower())
        self.nodes.append(helper.make_node(operator, names, [output.name], **attributes))
        return output

    def constant(self, value: Any) -> "Tensor":
        """Return a number or an array as a constant of the graph. A `Tensor` stays as it is."""
        if isinstance(value, Tensor):
            return value
        tensor = self._new("constant")
        array = np.asarray(value, getattr(value, "dtype", np.int64))
        self.constants.append(numpy_helper.from_array(array, tensor.name))
        return tensor

    def weights(self, genes: Array) -> "Tensor":
        """Return weights as a 64-bit tensor, which the file holds in 16 bits."""
        return self.apply("Cast", genes, to=TensorProto.INT64)

    def folded(
        self, step: Callable[["Tensor", "Tensor"], "Tensor"], start: "Tensor", items: "Tensor"
    ) -> "Tensor":
        """Combine `start`, a matrix, with each of `items[:, index]` in turn."""
        body = Graph(numbers=self.numbers)
        so_far, item = body._new("so_far"), body._new("item")
        after = step(so_far, item)
        loop = body.finished("step", [_matrix(so_far), _matrix(item)], _matrix(after))
        return self.apply("Scan", start, items, body=loop, num_scan_inputs=1, scan_input_axes=[1])

    def finished(
        self, name: str, inputs: list[ValueInfoProto], output: ValueInfoProto
    ) -> GraphProto:
        """Return the graph as ONNX has it. `output` names the result of the last node."""
        self.nodes[-1].output[0] = output.name
        return helper.make_graph(self.nodes, name, inputs, [output], self.constants)

    def _new(self, stem: str) -> "Tensor":
        return Tensor(self, f"{stem}_{next(self.numbers)}")


@dataclass(frozen=True)
class Tensor:
    """A value in a graph. Arithmetic on it adds nodes, and rounds as Python's integers do."""

    graph: Graph
    name: str

    def __add__(self, other: Any) -> "Tensor":
        return self.graph.apply("Add", self, other)

    def __mul__(self, other: Any) -> "Tensor":
        return self.graph.apply("Mul", self, other)

    def __matmul__(self, other: Any) -> "Tensor":
        return self.graph.apply("MatMul", self, other)

    def __mod__(self, other: Any) -> "Tensor":
        return self.graph.apply("Mod", self, other)

    def __floordiv__(self, other: Any) -> "Tensor":
        """ONNX's own division rounds toward zero."""
        return self.graph.apply("Div", self.graph.apply("Sub", self, self % other), other)

    def __rshift__(self, bits: int) -> "Tensor":
        return self // (1 << bits)

    def clip(self, least: int, most: int) -> "Tensor":
        return self.graph.apply("Clip", self, least, most)

    def row_sums(self) -> "Tensor":
        return self.graph.apply("ReduceSum", self, [1], keepdims=0)


def _matrix(tensor: Tensor) -> ValueInfoProto:
    return helper.make_tensor_value_info(tensor.name, TensorProto.INT64, [None, None])
