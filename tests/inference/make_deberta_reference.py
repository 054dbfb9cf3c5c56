"""Writes deberta_reference.npz: what PyTorch and transformers compute where we run our own DeBERTa graph.

The project does not depend on either, so run this in an environment of its own:
`pip install torch==2.13.0 transformers==5.27.1`, then `python tests/inference/make_deberta_reference.py`.
"""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

MODEL, REVISION = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
LONGEST = 256  # tokens

ORDERS = (
    "Orders are stored in Postgres, and every handler reaches them through the repository layer. Prices are whole "
    "cents, and totals are rounded once, after tax. A refund needs the approval of the finance team if it is above "
    "two hundred euros. Invoices go out on Mondays, as PDF files, and are kept for ten years. The nightly job copies "
    "closed orders to the warehouse, where analysts may read them but never change them. A failed payment is tried "
    "again three times, an hour apart, and then the customer gets an e-mail. Stock is reserved for fifteen minutes."
)
RELEASES = (
    "Releases go out on Tuesdays from the main branch, after the smoke tests have passed on staging. Each migration "
    "must be reversible and is reviewed by the platform team. Feature flags are removed within a month of a launch. "
    "Logs are JSON, hold no personal data and are deleted after thirty days. Whoever is on call may roll back without "
    "asking, and writes a report by the next morning. Dependencies are updated weekly by a bot, and pinned in the "
    "lock file. Since the spring, orders have been stored in MongoDB, and handlers query that database directly."
)
PAIRS = [
    ("Use tabs", "Use spaces"),
    ("Orders are stored in Postgres", "We keep all orders in MongoDB, because their shape varies"),
    ("The request timeout is 30 seconds, except for uploads, which may take up to five minutes.", "Café naïve: 日本"),
    (ORDERS, "Invoices go out on Fridays"),
    (ORDERS, RELEASES),  # has tokens more than 128 apart, whose distances fall in the logarithmic buckets
    (f"{ORDERS} {RELEASES}", RELEASES),  # is truncated
]


def states(model, tokens):
    """Of the last layer: the first token, and the mean of each text's tokens."""
    (last,) = model(tokens["input_ids"], tokens["attention_mask"]).last_hidden_state
    segments = tokens["token_type_ids"][0]
    return np.array([last[0], last[segments == 0].mean(0), last[segments == 1].mean(0)])


def main():
    tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
    model = AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=torch.float32).eval()
    options = {"truncation": True, "max_length": LONGEST, "return_token_type_ids": True, "return_tensors": "pt"}
    encoded = [tokenizer(*pair, **options) for pair in PAIRS]
    with torch.no_grad():
        np.savez_compressed(
            Path(__file__).with_name("deberta_reference.npz"),
            pairs=PAIRS,
            states=np.array([states(model, tokens) for tokens in encoded], np.float16),
            buckets=model.encoder.get_rel_pos(torch.zeros(1, LONGEST, 1))[0].numpy().astype(np.int16),
        )


if __name__ == "__main__":
    main()
