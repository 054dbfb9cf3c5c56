"""Our ONNX graphs against values from PyTorch. Rounding the weights to 8 bits shifts them a little.

The judge's values are in deberta_reference.npz. make_deberta_reference.py made them with PyTorch and transformers,
from the published model in 32-bit floats, one pair at a time and with none of our code.
"""

from pathlib import Path

import numpy as np
import pytest

from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference import download, heads
from minutebook.inference.deberta import distance_rows
from support.recall import NOTES, ORDERS

pytestmark = pytest.mark.slow

# Of a vector's length. Rounding costs at most 0.064. With far distances clamped the long pairs are off by up to 0.126,
# with linear buckets by 0.168, and with distances reversed or off by one every pair is off by 0.69 or more.
TOLERANCE = 0.09


def load(role):
    name = DEFAULT_MODELS[role]
    return heads.RUNNERS[role](name, download.fetch(name, print))


@pytest.fixture(scope="module")
def judge():
    return load("judge")


@pytest.fixture(scope="module")
def reference():
    with np.load(Path(__file__).with_name("deberta_reference.npz")) as stored:
        return dict(stored)


def test_the_embedder_matches_the_reference_alone_and_padded():
    embedder = load("embedder")
    for batch in [ORDERS], NOTES:
        assert embedder.run(batch)[0, :4] == pytest.approx([-0.0160, -0.0030, -0.0344, 0.0488], abs=0.012)


def test_the_reranker_matches_the_reference():
    assert load("reranker").run([("which database do we use?", ORDERS)])[0, 0] == pytest.approx(-8.39, abs=0.4)


@pytest.mark.parametrize("chosen", [[0], [1], [2], [0, 1, 2, 3, 4, 5]], ids=str)
def test_every_state_of_the_judge_matches_the_reference_alone_and_padded(judge, reference, chosen):
    """The six pairs have 7 to 256 tokens. Together they make two batches, each padded to its longest pair."""
    pairs = [tuple(pair) for pair in reference["pairs"][chosen].tolist()]
    expected = reference["states"][chosen].astype(np.float32)  # (pair, layer, vector, width)

    found = judge.run(pairs).reshape(expected.shape)

    errors = np.linalg.norm(found - expected, axis=-1) / np.linalg.norm(expected, axis=-1)
    assert errors.max() < TOLERANCE, errors.max(axis=(1, 2))


def test_every_distance_falls_in_the_same_bucket_as_in_the_reference(judge, reference):
    """A bucket that is off by one at a great distance shifts the states by less than rounding does."""
    buckets, encoder = reference["buckets"], judge._encoder
    assert np.array_equal(distance_rows(encoder.config, len(buckets)) - encoder.config["position_buckets"], buckets)
