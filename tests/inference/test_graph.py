"""Our ONNX graphs against values from PyTorch. Rounding the weights to 8 bits shifts them a little.

The judge's values are in deberta_reference.npz. make_deberta_reference.py made them with PyTorch and transformers,
from the published model in 32-bit floats, one pair at a time and with none of our code.
"""

from pathlib import Path

import numpy as np
import pytest

from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference import download, heads
from minutebook.inference.checkpoint import Checkpoint
from minutebook.inference.deberta import Deberta, distance_rows
from minutebook.inference.transformer import Transformer
from support.recall import NOTES, ORDERS

pytestmark = pytest.mark.slow

# Of a vector's length. Rounding costs at most 0.064. With far distances clamped the long pairs are off by up to 0.126,
# with linear buckets by 0.168, and with distances reversed or off by one every pair is off by 0.69 or more.
TOLERANCE = 0.09


def load(role):
    name = DEFAULT_MODELS[role]
    return heads.RUNNERS[role](name, download.fetch(name, print))


def published(role, model_type):
    return Checkpoint(download.fetch(DEFAULT_MODELS[role], print), model_type, adapted=False)


@pytest.fixture(scope="module")
def deberta():
    return published("judge", "deberta-v2")


@pytest.fixture(scope="module")
def encoder(deberta):
    return Deberta(deberta, 2, "fine")


@pytest.fixture(scope="module")
def reference():
    with np.load(Path(__file__).with_name("deberta_reference.npz")) as stored:
        return dict(stored)


def test_the_embedder_matches_the_reference_alone_and_padded():
    encoder = Transformer(published("embedder", "bert"), 1, "coarse")
    for texts in [ORDERS], NOTES:
        (batch,) = encoder.encode(texts)
        row = batch.places.index(0)
        total = batch.present[row] @ batch.states[row]
        assert total[:4] / np.linalg.norm(total) == pytest.approx([-0.0160, -0.0030, -0.0344, 0.0488], abs=0.012)


def test_the_reranker_matches_the_reference():
    assert load("reranker").run([("which database do we use?", ORDERS)])[0, 0] == pytest.approx(-8.39, abs=0.4)


@pytest.mark.parametrize("chosen", [[0], [1], [2], [0, 1, 2, 3, 4, 5]], ids=str)
def test_every_state_of_the_judge_matches_the_reference_alone_and_padded(deberta, encoder, reference, chosen):
    """The six pairs have 7 to 256 tokens. Together they make two batches, each padded to its longest pair."""
    pairs = [tuple(pair) for pair in reference["pairs"][chosen].tolist()]
    expected = reference["states"][chosen].astype(np.float32)  # (pair, vector, width)

    found = np.zeros_like(expected)
    for batch in encoder.encode(pairs):
        for place, states in zip(batch.places, batch.states, strict=True):
            segments = np.array(deberta.tokenize(pairs[place]).type_ids)
            found[place] = states[0], *(states[: len(segments)][segments == side].mean(axis=0) for side in (0, 1))

    errors = np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected, axis=-1)
    assert errors.max() < TOLERANCE, errors.max(axis=1)


def test_every_distance_falls_in_the_same_bucket_as_in_the_reference(deberta, reference):
    """A bucket that is off by one at a great distance shifts the states by less than rounding does."""
    buckets, config = reference["buckets"], deberta.config
    assert np.array_equal(distance_rows(config, len(buckets)) - config["position_buckets"], buckets)
