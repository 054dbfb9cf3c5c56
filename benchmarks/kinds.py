"""How often an imported entry gets the right kind; and with --fit, the regression that chooses it.

The labelled entries are other people's text, so data/kinds/ has only a digest of each. Give a folder that holds a
checkout of each repository, at the commit named there, as OWNER+NAME. benchmarks/README.md has the method.
"""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from minutebook.files.importer import decode
from minutebook.files.importer.collect import DOCUMENT_BYTES
from minutebook.files.readers import instructions
from minutebook.files.readers.instructions import kinds
from minutebook.files.readers.instructions.rules import Rule
from minutebook.files.readers.statements import Document

LABELS = Path(__file__).parent / "data" / "kinds"
LEAST_REPOSITORIES = 5  # a word that fewer have says more about them than about kinds
PENALTY, STEPS, RATE = 10, 200, 0.05
SIGN = 2  # how much more than a word a sign counts, which is to penalise it less


class Labelled(NamedTuple):
    repository: str
    rule: Rule
    kind: str


def digest(rule: Rule) -> str:
    return hashlib.sha256(rule.text.encode()).hexdigest()[:8]


def labelled(name: str, checkouts: Path) -> list[Labelled]:
    found, count = [], 0
    for file in map(json.loads, (LABELS / f"{name}.jsonl").read_text("utf-8").splitlines()):
        path = checkouts / file["repository"].replace("/", "+") / file["path"]
        labels = {each: kind for kind in kinds.KINDS for each in file.get(kind, "").split()}
        count += len(labels)
        if path.is_file():
            text = decode.without_exports(decode.read_text(path, DOCUMENT_BYTES).text)
            rules = {digest(rule): rule for rule in instructions.parse(Document(path, file["path"], text)).rules}
            found += [Labelled(file["repository"], rules[each], kind) for each, kind in labels.items() if each in rules]
    print(f"{name}: found {len(found):,} of {count:,} labelled entries")
    if not found:
        raise SystemExit(f"{checkouts} has none of the repositories that {LABELS / name}.jsonl names")
    return found


def fit(examples: list[Labelled]) -> kinds.Weights:
    """A softmax regression, by Adam."""
    features = [kinds.features(example.rule) for example in examples]
    having = defaultdict(set)
    for example, names in zip(examples, features, strict=True):
        for name in names:
            having[name].add(example.repository)
    names = sorted(name for name, repositories in having.items() if len(repositories) >= LEAST_REPOSITORIES)
    scale = np.array([SIGN if name.isupper() else 1 for name in names], np.float32)
    rows = np.array([[name in found for name in names] for found in features], np.float32) * scale
    truth = np.array([[example.kind == kind for kind in kinds.KINDS] for example in examples], np.float32)
    weights, mean, square = (np.zeros((len(names), len(kinds.KINDS)), np.float32) for _ in range(3))
    for step in range(1, STEPS + 1):
        odds = np.exp(rows @ weights)
        gradient = rows.T @ (odds / odds.sum(1, keepdims=True) - truth) + PENALTY * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= RATE * (mean / (1 - 0.9**step)) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
    rounded = (weights * scale[:, None]).astype(float).round(2)
    return {name: row.tolist() for name, row in zip(names, rounded, strict=True)}


def report(pairs: Counter) -> None:
    """`pairs` counts each label with the kind that was given."""
    total = pairs.total()
    exact = sum(count for (label, given), count in pairs.items() if label == given)
    parted = sum(count for (label, given), count in pairs.items() if (label == "fact") == (given == "fact"))
    lost = sum(count for (label, given), count in pairs.items() if given == "fact" != label)
    print(
        f"  rule or reference: {parted:,} of {total:,} right ({parted / total:.1%}); {lost:,} rules taken for reference"
    )
    print(f"  the exact kind: {exact:,} ({exact / total:.1%})")


def cross_validated(examples: list[Labelled], folds: int = 5) -> Counter:
    fold = {name: number % folds for number, name in enumerate(sorted({each.repository for each in examples}))}
    pairs = Counter()
    for left_out in range(folds):
        weights = fit([each for each in examples if fold[each.repository] != left_out])
        pairs.update((e.kind, kinds.kind_of(e.rule, weights)) for e in examples if fold[e.repository] == left_out)
    return pairs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--fit", action="store_true", help="fit anew, and write the weights into the source tree")
    arguments = parser.parse_args()
    if arguments.fit:
        training = labelled("training", arguments.checkouts)
        report(cross_validated(training))
        lines = (f"{json.dumps(name)}:{json.dumps(row, separators=(',', ':'))}" for name, row in fit(training).items())
        Path(kinds.__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    report(Counter((each.kind, kinds.kind_of(each.rule)) for each in labelled("held-out", arguments.checkouts)))
