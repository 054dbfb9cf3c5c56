"""A model's published files, with our own adapter laid over its weights if it has one."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file
from tokenizers import Encoding, Tokenizer

from minutebook.inference.onnx_graph import Floats

Input = str | tuple[str, str]

_ADAPTERS = Path(__file__).with_name("adapters")
_LONGEST = 256  # tokens; passages are cut to about this, and attention costs the square of it


class Checkpoint:
    """An adapter changes the matrix `NAME` by the product of two thin ones, `NAME.up` and `NAME.down` (LoRA).

    Its file is named after the weights that it was trained on, so it finds them under any name, and no others.
    """

    def __init__(self, files: dict[str, Path], model_type: str, adapted: bool = True) -> None:
        with _reading(files["config.json"]) as path:
            self.config: dict[str, Any] = dict(json.loads(path.read_bytes()))
        if (found := self.config.get("model_type")) != model_type or self.config.get("hidden_act") != "gelu":
            raise ValueError(f"it is a model of the type {found!r}, and must be {model_type!r}")
        with _reading(files["tokenizer.json"]) as path:
            self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_LONGEST)
        self._path = files["model.safetensors"]
        with _reading(self._path), safe_open(self._path, "np") as stored:
            self._names = {name.removeprefix("bert.").removeprefix("deberta."): name for name in stored.keys()}  # noqa: SIM118
        self.digest = _digest(self._path)  # of the published weights alone
        self.adapter_path = _ADAPTERS / f"{self.digest[:16]}.safetensors"
        adapted = adapted and self.adapter_path.exists()
        self.adapter_digest = _digest(self.adapter_path) if adapted else ""
        self._adapter = load_file(self.adapter_path) if adapted else {}

    def tokenize(self, text: Input) -> Encoding:
        return self._tokenizer.encode(*([text] if isinstance(text, str) else text))

    def weights(self, name: str) -> Floats:
        # Opened each time, so that the pages of the file do not stay in this process's memory.
        with safe_open(self._path, "np") as stored:
            published = np.asarray(stored.get_tensor(self._names[name]), np.float32)
        if f"{name}.up" not in self._adapter:
            return published
        up, down = (np.asarray(self._adapter[f"{name}.{part}"], np.float32) for part in ("up", "down"))
        return published + up @ down

    def affine(self, layer: str) -> tuple[Floats, Floats]:
        return self.weights(f"{layer}.weight").T, self.weights(f"{layer}.bias")

    def mapped(self, name: str) -> NDArray[Any]:
        """A large table that is read a few rows at a time, and so can stay on disk."""
        with self._path.open("rb") as file:
            size = int.from_bytes(file.read(8), "little")
            tensor = json.loads(file.read(size))[self._names[name]]
        kind = {"F16": "<f2", "F32": "<f4"}[tensor["dtype"]]
        return np.memmap(self._path, kind, "r", 8 + size + tensor["data_offsets"][0], tuple(tensor["shape"]))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def _reading(path: Path) -> Iterator[Path]:
    """The parsers do not say which file they fail on, and one raises a bare `Exception`."""
    try:
        yield path
    except Exception as error:
        raise ValueError(f"cannot read {path}: {error}") from error
