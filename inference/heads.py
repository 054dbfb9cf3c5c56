"""How each kind of model turns its encoder's output into a row of numbers."""

import hashlib
import math
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from minutebook.inference.checkpoint import Checkpoint, Input
from minutebook.inference.deberta import Deberta
from minutebook.inference.onnx_graph import Floats
from minutebook.inference.protocol import Ready, Role
from minutebook.inference.transformer import Transformer

_VECTOR_VERSION = 1  # raise it when a change of code makes the same weights give other vectors
_THREADS = min(max((os.cpu_count() or 1) // 2, 1), 4)  # leaves cores for the node and the agents

_UNRELATED = (
    "The invoice is due at the end of the month.",
    "Restart the server after changing the configuration.",
    "Penguins huddle together through the winter.",
    "Who wrote that novel?",
    "Fold the egg whites into the batter.",
    "The train to the coast was cancelled.",
    "Our defender was sent off before half time.",
    "Water the tomatoes in the evening.",
)


class Runner(Protocol):
    ready: Ready

    def run(self, inputs: Sequence[Input]) -> Floats:
        """A row for each input."""


class Embedder:
    """A unit vector for each text: the mean of its tokens."""

    def __init__(self, name: str, files: dict[str, Path]) -> None:
        checkpoint = Checkpoint(files, "bert")
        self._encoder = Transformer(checkpoint, _THREADS, "coarse")
        # E5 models expect a prefix. On short notes they do better with this prefix on both sides than with "passage: ".
        self._prefix = "query: " if re.search(r"\be5\b", name) else ""
        self._width = self._encoder.config["hidden_size"]
        unrelated = self.run(_UNRELATED)
        identity = f"{_VECTOR_VERSION} {self._prefix} {checkpoint.digest}{checkpoint.adapter_digest}"
        self.ready = Ready(
            fingerprint=hashlib.sha256(identity.encode()).hexdigest()[:16],
            width=self._width,
            floor=max(float((unrelated @ unrelated.T)[np.triu_indices(len(unrelated), 1)].mean()), 0.0),
            multilingual=self._encoder.config["vocab_size"] > 100_000,
        )

    def run(self, inputs: Sequence[Input]) -> Floats:
        vectors = np.zeros((len(inputs), self._width), np.float32)
        for batch in self._encoder.encode([f"{self._prefix}{text}" for text in inputs]):
            total = (batch.states * batch.present[..., None]).sum(axis=1)
            vectors[batch.places] = total / np.linalg.norm(total, axis=1, keepdims=True)
        return vectors


class Reranker:
    """For each query and text, a score of how well the text answers the query."""

    def __init__(self, name: str, files: dict[str, Path]) -> None:
        checkpoint = Checkpoint(files, "bert")
        self._encoder = Transformer(checkpoint, _THREADS, "coarse")
        self._pooler = checkpoint.affine("pooler.dense")
        self._classifier = checkpoint.affine("classifier")
        self.ready = Ready(fingerprint=checkpoint.digest[:16], width=1)

    def run(self, inputs: Sequence[Input]) -> Floats:
        scores = np.zeros((len(inputs), 1), np.float32)
        for batch in self._encoder.encode(inputs):
            pooled = np.tanh(batch.states[:, 0] @ self._pooler[0] + self._pooler[1])
            scores[batch.places] = pooled @ self._classifier[0] + self._classifier[1]
        return scores


class Reader:
    """For each pair of statements, the later one first, the log of the odds that they clash.

    The published model says whether one text contradicts another, and takes any two that differ for a contradiction.
    Our adapter teaches it to ask whether they compete for the same place.
    """

    def __init__(self, name: str, files: dict[str, Path]) -> None:
        checkpoint = Checkpoint(files, "deberta-v2")
        self._encoder = Deberta(checkpoint, min(os.cpu_count() or 1, 4), "fine")
        self._pooler = checkpoint.affine("pooler.dense")
        self._classifier = checkpoint.affine("classifier")
        self._clash: int = checkpoint.config["label2id"]["contradiction"]
        self.ready = Ready(fingerprint=checkpoint.adapter_digest[:16], width=1)

    def run(self, inputs: Sequence[Input]) -> Floats:
        logits = np.zeros((len(inputs), 1), np.float32)
        for batch in self._encoder.encode(inputs):
            pooled = batch.states[:, 0] @ self._pooler[0] + self._pooler[1]
            activated = pooled * (1 + np.vectorize(math.erf)(pooled / math.sqrt(2))) / 2  # GELU
            answers = activated @ self._classifier[0] + self._classifier[1]
            others = np.logaddexp.reduce(np.delete(answers, self._clash, axis=1), axis=1)
            logits[batch.places, 0] = answers[:, self._clash] - others
        return logits


RUNNERS: dict[Role, Callable[[str, dict[str, Path]], Runner]] = {
    "embedder": Embedder,
    "reranker": Reranker,
    "judge": Reader,
}
