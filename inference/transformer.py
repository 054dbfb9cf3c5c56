"""A BERT-like encoder: from texts to a vector for each token."""

import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import constants
from numpy.typing import NDArray
from tokenizers import Encoding

from minutebook.inference.checkpoint import Checkpoint, Input
from minutebook.inference.onnx_graph import Floats, Graph, Precision
from minutebook.util import system

_GRAPH_VERSION = 1  # raise it when graphs are built differently
_BATCH_TOKENS = 512  # larger batches are no faster on a CPU, and take more memory
_MOST_LANES = 2  # batches at once


@dataclass(frozen=True)
class Encoded:
    """Some of the inputs, padded to one length."""

    places: list[int]  # in the list of inputs
    states: Floats  # of the last layer: (text, token, width)
    present: Floats  # (text, token): 0 for padding


def _session(name: str, build: Callable[[], bytes], options: Any) -> Any:
    """Building a graph takes seconds, so it is cached beside the downloaded models, if that folder is writable."""
    start = partial(
        onnxruntime.InferenceSession,
        sess_options=options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],  # the fused operator is several times slower than its parts
    )
    path = Path(constants.HF_ASSETS_CACHE, "minutebook", f"{name}-{_GRAPH_VERSION}.onnx")
    if path.exists():
        try:
            return start(path)
        except Exception as error:  # noqa: BLE001 - onnxruntime's errors share no base class
            print(f"building {path} again: {error}", file=sys.stderr)
    graph = build()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        system.write_private(path, graph)
    except OSError as error:
        print(f"cannot keep {path}: {error.strerror}", file=sys.stderr)
    return start(graph)


class Transformer:
    def __init__(self, checkpoint: Checkpoint, threads: int, precision: Precision) -> None:
        self.config = checkpoint.config
        self._checkpoint = checkpoint
        self._lanes = min(max((os.cpu_count() or 1) // threads, 1), _MOST_LANES)
        self._words = checkpoint.mapped("embeddings.word_embeddings.weight")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # spinning would starve the node
        self._prepare()
        self._session = _session(
            f"{checkpoint.digest[:32]}{checkpoint.adapter_digest[:16]}-{precision}",
            lambda: self._build(Graph(checkpoint.weights, self.config["layer_norm_eps"], precision)),
            options,
        )

    def encode(self, inputs: Sequence[Input]) -> Iterator[Encoded]:
        """Yields batches of inputs of similar length, to waste little on padding."""
        tokens = [self._checkpoint.tokenize(text) for text in inputs]
        waiting = sorted(range(len(tokens)), key=lambda place: -len(tokens[place]))
        batches = []
        while waiting:
            size = max(_BATCH_TOKENS // len(tokens[waiting[0]]), 1)
            batches.append(waiting[:size])
            waiting = waiting[size:]
        if len(batches) < 2 or self._lanes == 1:
            yield from map(partial(self._run, tokens), batches)
        else:
            with ThreadPoolExecutor(self._lanes) as lanes:  # new threads, which have the caller's priority
                yield from lanes.map(partial(self._run, tokens), batches)

    def _run(self, tokens: list[Encoding], places: list[int]) -> Encoded:
        batch = [tokens[place] for place in places]
        length = len(batch[0])
        for encoding in batch:
            encoding.pad(length)
        present = np.array([encoding.attention_mask for encoding in batch], np.float32)
        words = self._words[np.array([encoding.ids for encoding in batch])].astype(np.float32)
        segments = np.array([encoding.type_ids for encoding in batch])
        feed = self._feed(words, segments) | {"padding": ((present - 1) * 1e4)[:, None, None, :]}
        return Encoded(places, self._session.run(None, feed)[0], present)

    def _build(self, graph: Graph) -> bytes:
        heads, width = self.config["num_attention_heads"], self.config["hidden_size"]
        x = graph.norm(graph.input("embedded", "text", "token", width), "embeddings.LayerNorm")
        padding = graph.input("padding", "text", 1, 1, "token")
        self._declare(graph)
        for layer in (f"encoder.layer.{number}" for number in range(self.config["num_hidden_layers"])):
            query, key, value = (
                graph.split_heads(graph.dense(x, self._projection(layer, part)), heads)
                for part in ("query", "key", "value")
            )
            x = graph.finish_layer(x, graph.op("Add", self._scores(graph, layer, query, key), padding), value, layer)
        return graph.serialise(x)

    # A subclass for another architecture overrides the methods below.

    def _declare(self, graph: Graph) -> None:
        """Add any further inputs."""

    def _prepare(self) -> None:
        self._positions = self._checkpoint.weights("embeddings.position_embeddings.weight")
        self._segments = self._checkpoint.weights("embeddings.token_type_embeddings.weight")

    def _feed(self, words: Floats, segments: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
        return {"embedded": words + self._positions[: words.shape[1]] + self._segments[segments]}

    def _projection(self, layer: str, part: str) -> str:
        return f"{layer}.attention.self.{part}"

    def _scores(self, graph: Graph, layer: str, query: str, key: str) -> str:
        scale = 1 / math.sqrt(self.config["hidden_size"] / self.config["num_attention_heads"])
        return graph.op("Mul", graph.op("MatMul", query, graph.flip(key)), graph.constant(np.array(scale, np.float32)))
