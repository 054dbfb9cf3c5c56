"""Our adapters: that they find their models, and that they have taught them something."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference import download, heads
from minutebook.inference.checkpoint import Checkpoint
from support.manual import ROOT

pytestmark = pytest.mark.slow

ADAPTED = "encoder.layer.0.output.dense.weight"


def files_of(role):
    return download.fetch(DEFAULT_MODELS[role], print)


def test_an_adapter_finds_its_weights_in_any_folder_and_no_other_weights(tmp_path):
    copy = {name: tmp_path / name for name in download.FILES}
    for name, path in files_of("embedder").items():
        shutil.copyfile(path, copy[name])
    stored = load_file(copy["model.safetensors"])
    change = Checkpoint(copy, "bert").weights(ADAPTED) - stored[ADAPTED]
    assert np.linalg.matrix_rank(change, tol=1e-4) == 16

    stored["pooler.dense.bias"] += 1
    save_file(stored, copy["model.safetensors"])
    assert np.array_equal(Checkpoint(copy, "bert").weights(ADAPTED), stored[ADAPTED])


def test_vectors_from_before_an_adapter_are_not_mixed_with_its_own(monkeypatch, tmp_path):
    adapted = heads.Embedder("", files_of("embedder"))
    monkeypatch.setattr("minutebook.inference.checkpoint._ADAPTERS", tmp_path)
    published = heads.Embedder("", files_of("embedder"))
    assert adapted.ready.fingerprint != published.ready.fingerprint
    assert (adapted.run(["Use pnpm"]) @ published.run(["Use pnpm"]).T).item() < 0.99  # nor is the graph reused


def test_the_reader_ranks_broken_rules_above_their_look_alikes_in_a_project_that_it_never_saw():
    project = ROOT / "benchmarks/data/projects/ampdock-fastify"
    lines = project.joinpath("rules.txt").read_text(encoding="utf-8").splitlines()
    notes = [json.loads(line) for line in project.joinpath("cases.jsonl").read_text(encoding="utf-8").splitlines()]
    notes = [note for note in notes if note["rule"] or "about" in note][:30]
    pairs = [(note["text"], next(line for line in lines if (note["rule"] or note["about"]) in line)) for note in notes]

    answers = heads.Reader("", files_of("judge")).run(pairs)[:, 0]

    broken = np.array([bool(note["rule"]) for note in notes])
    assert (answers[broken][:, None] > answers[~broken]).mean() > 0.8  # the published model gets about 0.6
