"""How many of the model-labelled pairs the curator would take for one statement. benchmarks/README.md has figures."""

import argparse
from collections import Counter

from common.harness import lines

from minutebook.config.settings import DEFAULT_MODELS
from minutebook.inference import download, heads
from minutebook.projections.search.language import is_english
from minutebook.workers.language.paraphrase import is_paraphrase, is_same_matter

LABELS = ("same", "conflict", "compatible")


def likenesses(embedder: heads.Embedder, pairs: list[dict]) -> list[float | None]:
    a, b = (embedder.run([pair[side] for pair in pairs]) for side in "ab")
    scaled = ((a * b).sum(axis=1) - embedder.ready.floor) / (1 - embedder.ready.floor)
    return [float(x) if is_english(p["a"]) and is_english(p["b"]) else None for p, x in zip(pairs, scaled, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="print each pair that is wrongly proposed")
    mistakes = parser.parse_args().mistakes
    embedder = heads.Embedder(DEFAULT_MODELS["embedder"], download.fetch(DEFAULT_MODELS["embedder"], print))
    for name in ("training.jsonl", "conflicts.jsonl"):
        pairs = lines(name)
        totals = Counter(pair["label"] for pair in pairs)
        for means, scores in (("words", [None] * len(pairs)), ("vectors", likenesses(embedder, pairs))):
            for test in (is_paraphrase, is_same_matter):
                passed = [pair for pair, score in zip(pairs, scores, strict=True) if test(pair["a"], pair["b"], score)]
                counts = Counter(pair["label"] for pair in passed)
                print(name, means, test.__name__, *(f"{label} {counts[label]}/{totals[label]}" for label in LABELS))
                for pair in passed if mistakes and test is is_paraphrase else ():
                    if pair["label"] != "same":
                        print("   ", pair["a"], "|", pair["b"])


if __name__ == "__main__":
    main()
