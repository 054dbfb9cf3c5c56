"""Runs in Mem0's environment: one `Memory`, which answers a line of JSON with a line of JSON."""

import json
import sys
import time
import traceback
from functools import partialmethod
from pathlib import Path
from typing import TextIO

import fastembed
from fastembed import SparseTextEmbedding, TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from mem0 import Memory
from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma
from spacy.lang.en.stop_words import STOP_WORDS

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384


def open_memory(folder: Path, hybrid: bool) -> Memory:
    source, file = ModelSource(hf=EMBEDDER), "onnx/model.onnx" if hybrid else "onnx/model_quantized.onnx"
    TextEmbedding.add_custom_model(
        EMBEDDER, PoolingType.MEAN, normalization=True, sources=source, dim=DIMENSIONS, model_file=file
    )
    if hybrid:
        # Mem0's keyword encoder downloads nothing but a list of stop words. It gets spaCy's, which is installed.
        SparseTextEmbedding.__init__ = partialmethod(
            SparseTextEmbedding.__init__, specific_model_path=str(folder), stopwords=STOP_WORDS
        )
    else:  # as if its extras were not installed
        sys.modules["spacy"] = None
        del fastembed.SparseTextEmbedding
    options = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config(
        {
            "embedder": {"provider": "fastembed", "config": {"model": EMBEDDER}},
            "vector_store": {"provider": "qdrant", "config": options},
            # Mem0 insists on an LLM client. This one needs no key, and `infer=False` never calls it.
            "llm": {"provider": "lmstudio", "config": {}},
            "history_db_path": str(folder / "history.db"),
        }
    )
    # Mem0 goes on without hybrid search if a part is missing, which would flatter the comparison.
    if hybrid and (get_nlp_full() is None or get_nlp_lemma() is None):
        raise RuntimeError("spaCy's English model did not load")
    return memory


def answer(memory: Memory, method: str, arguments: dict) -> dict:
    started = time.perf_counter()
    try:
        result = getattr(memory, method)(**arguments)
    except Exception:  # noqa: BLE001 - the client raises it
        return {"error": traceback.format_exc()}
    return {"seconds": time.perf_counter() - started, "memories": result.get("results", [])}


def serve(memory: Memory, replies: TextIO) -> None:
    print(json.dumps({"ready": True}), file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(answer(memory, *json.loads(line))), file=replies, flush=True)


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout, sys.stderr  # Mem0 prints notices
    serve(open_memory(Path(sys.argv[1]), hybrid="hybrid" in sys.argv[2:]), replies)
