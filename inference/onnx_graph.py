"""Building an ONNX graph from a model's published weights, so users need neither PyTorch nor a third party's export."""

from collections.abc import Callable
from itertools import count
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

# Weights are rounded to 8 bits either way. "coarse" rounds activations on one scale, which halves the time.
# "fine" has a scale for each block, for models whose few large activations would drown the rest.
Precision = Literal["coarse", "fine"]

_BLOCK = 128
_INT8_RANGE = 63  # not 127: processors without VNNI overflow when they add two full-range products


class Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: Callable[[str], Floats], epsilon: float, precision: Precision) -> None:
        self._weights = weights
        self._epsilon = epsilon
        self._precision = precision
        self._names = (f"v{number}" for number in count())
        self._model = helper.make_model(
            helper.make_graph([], "model", [], []),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )

    def input(self, name: str, *shape: str | int, kind: int = TensorProto.FLOAT) -> str:
        self._model.graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: NDArray[Any]) -> str:
        name = next(self._names)
        self._model.graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = next(self._names)
        self._model.graph.node.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def dense(self, x: str, layer: str) -> str:
        weight, bias = self._weights(f"{layer}.weight"), self.constant(self._weights(f"{layer}.bias"))
        if self._precision == "fine":
            return self.op("Add", self._product_by_blocks(x, weight), bias)
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _INT8_RANGE
        rounded = self.constant(np.round(weight / scales[:, None]).astype(np.int8).T)
        return self.op("DynamicQuantizeMatMul", x, rounded, self.constant(scales), "", bias, domain="com.microsoft")

    def norm(self, x: str, layer: str) -> str:
        scale, shift = (self.constant(self._weights(f"{layer}.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, shift, epsilon=self._epsilon)

    def split_heads(self, x: str, heads: int) -> str:
        """From (text, token, width) to (text, head, token, width of a head)."""
        return self.op("Transpose", self._reshape(x, 0, 0, heads, -1), perm=(0, 2, 1, 3))

    def flip(self, x: str) -> str:
        """Swap the last two of four axes."""
        return self.op("Transpose", x, perm=(0, 1, 3, 2))

    def finish_layer(self, x: str, scores: str, values: str, layer: str) -> str:
        """The rest of a transformer layer, given its input and its attention scores."""
        attended = self.op("Transpose", self.op("MatMul", self.op("Softmax", scores), values), perm=(0, 2, 1, 3))
        mixed = self.dense(self._reshape(attended, 0, 0, -1), f"{layer}.attention.output.dense")
        x = self.norm(self.op("Add", mixed, x), f"{layer}.attention.output.LayerNorm")
        inner = self.op("Gelu", self.dense(x, f"{layer}.intermediate.dense"))
        return self.norm(self.op("Add", self.dense(inner, f"{layer}.output.dense"), x), f"{layer}.output.LayerNorm")

    def serialise(self, output: str) -> bytes:
        self._model.graph.output.append(helper.make_tensor_value_info(output, TensorProto.FLOAT, None))
        return bytes(self._model.SerializeToString())

    def _product_by_blocks(self, x: str, weight: Floats) -> str:
        blocks = weight.reshape(len(weight), -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        rounded = self.constant((np.round(blocks / scales[..., None]) + 128).astype(np.uint8))
        shape = {"N": weight.shape[0], "K": weight.shape[1], "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        return self.op("MatMulNBits", x, rounded, self.constant(scales), domain="com.microsoft", **shape)

    def _reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(np.array(shape, np.int64)))
