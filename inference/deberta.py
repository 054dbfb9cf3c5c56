"""DeBERTa v3: a transformer whose attention also weighs how far apart two tokens are (He et al., 2021)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto

from minutebook.inference.checkpoint import Checkpoint
from minutebook.inference.onnx_graph import Floats, Graph
from minutebook.inference.transformer import Transformer


def distance_rows(config: dict[str, Any], tokens: int) -> NDArray[np.int64]:
    """For each pair of tokens, the table's row for their distance: exact when near, and logarithmic when far."""
    buckets, farthest = config["position_buckets"], config["max_position_embeddings"] - 1
    near = buckets // 2
    distance = np.arange(tokens)[:, None] - np.arange(tokens)
    far = np.ceil(np.log(np.maximum(np.abs(distance), 1) / near) / np.log(farthest / near) * (near - 1)) + near
    return np.asarray(np.where(np.abs(distance) <= near, distance, np.sign(distance) * far) + buckets, np.int64)


def distance_table(checkpoint: Checkpoint, projection: str) -> Floats:
    """Each distance as a query or as a key: (head, width of a head, row)."""
    config, table = checkpoint.config, checkpoint.weights("encoder.rel_embeddings.weight")
    centred = table - table.mean(axis=1, keepdims=True)
    scaled = centred / np.sqrt(table.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    distances = scaled * checkpoint.weights("encoder.LayerNorm.weight") + checkpoint.weights("encoder.LayerNorm.bias")
    weight, bias = checkpoint.affine(projection)
    projected: Floats = distances @ weight + bias
    return projected.reshape(len(table), config["num_attention_heads"], -1).transpose(1, 2, 0)


class Deberta(Transformer):
    def _prepare(self) -> None:
        """It has no tables of positions or segments."""

    def _declare(self, graph: Graph) -> None:
        graph.input("in_use", "distance", kind=TensorProto.INT64)
        for name in ("query_to_key", "key_to_query"):
            graph.input(name, "text", "head", "token", "token", kind=TensorProto.INT64)

    def _feed(self, words: Floats, segments: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
        texts, tokens, _ = words.shape
        rows = distance_rows(self.config, tokens)
        shape = texts, self.config["num_attention_heads"], tokens, tokens
        return {
            "embedded": words,
            "in_use": np.arange(rows.min(), rows.max() + 1),  # short texts need few rows, which saves most of the work
            "query_to_key": np.broadcast_to(rows - rows.min(), shape).copy(),
            "key_to_query": np.broadcast_to(rows.T - rows.min(), shape).copy(),
        }

    def _projection(self, layer: str, part: str) -> str:
        return f"{layer}.attention.self.{part}_proj"

    def _scores(self, graph: Graph, layer: str, query: str, key: str) -> str:
        heads = self.config["num_attention_heads"]

        def against_distances(x: str, part: str, rows: str) -> str:
            table = distance_table(self._checkpoint, self._projection(layer, part))
            used = graph.op("Gather", graph.constant(table), "in_use", axis=2)
            return graph.op("GatherElements", graph.op("MatMul", x, used), rows, axis=3)

        total = graph.op(
            "Sum",
            graph.op("MatMul", query, graph.flip(key)),
            against_distances(query, "key", "query_to_key"),
            graph.flip(against_distances(key, "query", "key_to_query")),
        )
        scale = 1 / math.sqrt(3 * self.config["hidden_size"] / heads)
        return graph.op("Mul", total, graph.constant(np.array(scale, np.float32)))
