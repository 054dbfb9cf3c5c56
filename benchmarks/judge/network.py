"""The node's models in PyTorch, each with a small adapter to train. The node runs them on onnxruntime."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor
from torch.nn import functional

from minutebook.inference.checkpoint import Checkpoint, Input
from minutebook.inference.deberta import distance_rows, distance_table

SCALE = 2.0  # of an adapter's product
BATCH_TOKENS = 640  # larger batches are no faster on a CPU
# Products of matrices take half the time in bfloat16, on a processor that has it. Sums and norms stay in float32.
FAST = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
AFTER_ATTENTION = ("attention.output.dense", "intermediate.dense", "output.dense")


class Network:
    projection = "attention.self.{}"

    def __init__(self, checkpoint: Checkpoint, adapted: Sequence[str], rank: int) -> None:
        self.checkpoint, self.config = checkpoint, checkpoint.config
        self._words = checkpoint.mapped("embeddings.word_embeddings.weight")
        self._frozen: dict[tuple[str, torch.dtype], Tensor] = {}
        self.adapter: dict[str, Tensor] = {}
        chance = torch.Generator().manual_seed(0)
        for name in (f"{matrix}.weight" for matrix in adapted):
            rows, columns = self.published(name, FAST).shape
            down = torch.randn(rank, columns, generator=chance) / math.sqrt(3 * columns)
            self.adapter[f"{name}.down"] = down.requires_grad_()
            self.adapter[f"{name}.up"] = torch.zeros(rows, rank, requires_grad=True)

    def __call__(self, inputs: Sequence[Input]) -> Tensor:
        """A result for each input."""
        places, results = zip(*self.in_batches(inputs), strict=True)
        return torch.cat(results)[np.argsort(np.concatenate(places))]

    def in_batches(self, inputs: Sequence[Input]) -> Iterator[tuple[list[int], Tensor]]:
        """The places of some inputs of similar length, and their results."""
        tokens = [self.checkpoint.tokenize(text).ids for text in inputs]
        waiting = sorted(range(len(tokens)), key=lambda place: -len(tokens[place]))
        while waiting:
            longest = len(tokens[waiting[0]])
            places = [place for place in waiting[: BATCH_TOKENS // longest] if len(tokens[place]) > 0.8 * longest - 4]
            waiting = waiting[len(places) :]
            ids = np.array([tokens[place] + [0] * (longest - len(tokens[place])) for place in places])
            yield places, self.read(torch.from_numpy(self._words[ids].astype(np.float32)), torch.from_numpy(ids > 0))

    def read(self, words: Tensor, present: Tensor) -> Tensor:
        raise NotImplementedError

    def scores(self, layer: str, query: Tensor, key: Tensor) -> Tensor:
        return query @ key.mT / math.sqrt(query.shape[-1])

    def encode(self, embedded: Tensor, present: Tensor, kept: slice = slice(None)) -> Tensor:
        """The last layer's states of the `kept` tokens."""
        x, padding = self.norm(embedded, "embeddings.LayerNorm"), -1e4 * ~present[:, None, None, :]
        heads, names = self.config["num_attention_heads"], layers(self.checkpoint)
        for layer in names:
            query, key, value = (
                self.dense(x, f"{layer}.{self.projection.format(part)}").unflatten(2, (heads, -1)).transpose(1, 2)
                for part in ("query", "key", "value")
            )
            attention = (self.scores(layer, query, key) + padding).softmax(dim=3).to(FAST)
            attended = (attention @ value).transpose(1, 2).flatten(2)
            if layer == names[-1]:
                x, attended = x[:, kept], attended[:, kept]
            mixed = self.dense(attended, f"{layer}.attention.output.dense")
            x = self.norm(x + mixed, f"{layer}.attention.output.LayerNorm")
            inner = functional.gelu(self.dense(x, f"{layer}.intermediate.dense"))
            x = self.norm(x + self.dense(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")
        return x

    def dense(self, x: Tensor, layer: str) -> Tensor:
        name, rows = f"{layer}.weight", x.reshape(-1, x.shape[-1]).to(FAST)
        result = functional.linear(rows, self.published(name, FAST), self.published(f"{layer}.bias", FAST))
        if f"{name}.up" in self.adapter:
            down, up = (self.adapter[f"{name}.{part}"].to(FAST) for part in ("down", "up"))
            result.addmm_(rows @ down.T, up.T, alpha=SCALE)
        return result.unflatten(0, x.shape[:-1])

    def norm(self, x: Tensor, layer: str) -> Tensor:
        scale, shift = self.published(f"{layer}.weight"), self.published(f"{layer}.bias")
        return functional.layer_norm(x, scale.shape, scale, shift, self.config["layer_norm_eps"])

    def published(self, name: str, kind: torch.dtype = torch.float32) -> Tensor:
        if (name, kind) not in self._frozen:
            self._frozen[name, kind] = torch.from_numpy(self.checkpoint.weights(name)).to(kind)
        return self._frozen[name, kind]

    def save_adapter(self) -> None:
        """As `Checkpoint` reads it."""
        scaled = {name: part * (SCALE if name.endswith(".up") else 1) for name, part in self.adapter.items()}
        stored = {name: part.detach().numpy().astype(np.float16) for name, part in scaled.items()}
        self.checkpoint.adapter_path.write_bytes(save(stored))


class Embedder(Network):
    """Gives a unit vector for each text."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        parts = "attention.self.query", "attention.self.value", *AFTER_ATTENTION
        super().__init__(checkpoint, [f"{layer}.{part}" for layer in layers(checkpoint) for part in parts], rank=16)

    def read(self, words: Tensor, present: Tensor) -> Tensor:
        positions = self.published("embeddings.position_embeddings.weight")[: words.shape[1]]
        states = self.encode(words + positions + self.published("embeddings.token_type_embeddings.weight")[0], present)
        return functional.normalize((states * present[..., None]).sum(dim=1))


class Reader(Network):
    """Gives the log of the odds that a pair of texts clash. Gradients need not pass below the `top` layers."""

    projection = "attention.self.{}_proj"

    def __init__(self, checkpoint: Checkpoint, top: int) -> None:
        # Queries and keys stay as they are, so that their tables of distances are worked out once.
        names, parts = layers(checkpoint), ("attention.self.value_proj", *AFTER_ATTENTION)
        adapted = [f"{layer}.{part}" for layer in names[len(names) - top :] for part in parts]
        super().__init__(checkpoint, [*adapted, "pooler.dense", "classifier"], rank=8)
        self._tables = {
            (layer, part): torch.tensor(distance_table(checkpoint, f"{layer}.attention.self.{part}_proj"), dtype=FAST)
            for layer in names
            for part in ("query", "key")
        }

    def first_state(self, words: Tensor, present: Tensor) -> Tensor:
        self._rows = torch.from_numpy(distance_rows(self.config, words.shape[1]))
        return self.encode(words, present, kept=slice(1))[:, 0]

    def read(self, words: Tensor, present: Tensor) -> Tensor:
        first = self.first_state(words, present)
        answers = self.dense(functional.gelu(self.dense(first, "pooler.dense")), "classifier").float()
        clash = self.config["label2id"]["contradiction"]
        return answers[:, clash] - answers[:, [label for label in range(3) if label != clash]].logsumexp(dim=1)

    def scores(self, layer: str, query: Tensor, key: Tensor) -> Tensor:
        first, last = int(self._rows.min()), int(self._rows.max())

        def against_distances(states: Tensor, part: str, rows: Tensor) -> Tensor:
            scores = torch.einsum("bhtw,hwr->bhtr", states, self._tables[layer, part][..., first : last + 1])
            return scores.gather(3, (rows - first).expand(*states.shape[:2], -1, -1))

        by_distance = against_distances(query, "key", self._rows) + against_distances(key, "query", self._rows.T).mT
        return ((query @ key.mT).float() + by_distance) / math.sqrt(3 * query.shape[-1])


def layers(checkpoint: Checkpoint) -> list[str]:
    return [f"encoder.layer.{number}" for number in range(checkpoint.config["num_hidden_layers"])]
