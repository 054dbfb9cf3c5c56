"""Weighing the reader's answer and setting the bars, on the books that were left out of training."""

import hashlib
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from judge.corpus import KEPT, Book, Write
from judge.playing import searched
from minutebook.inference.heads import Runner
from minutebook.workers.detector import local_judge
from minutebook.workers.detector.case import Case, open_case
from minutebook.workers.detector.judge import Pair
from minutebook.workers.detector.local_judge import Fitted

IDLE = 0.09  # the share of harmless notes on a project's rules that are questioned; on real rules it is twice that
PRECISION = 0.97  # of conflicts; above 19 in 20, as real books have fewer contradictions than these
NOTES = 24  # of each project, to keep the reading short


@dataclass(frozen=True)
class Played:
    family: str
    write: Write
    case: Case
    answers: dict[str, float]  # the reader's, for each doubtful pair of the case

    def is_broken(self, other: str) -> bool:
        return self.write.clashes and int(other) in self.write.partners

    def pairs(self) -> Iterator[tuple[Pair, float, bool]]:
        return ((pair, self.answers[other], self.is_broken(other)) for other, pair in self.case.doubtful.items())


def play(books: list[Book], embedder: Runner, reader: Runner) -> Iterator[Played]:
    """The reader's answers are kept after each book, so that a stopped run resumes."""
    kept = KEPT / f"answers-{reader.ready.fingerprint}.pickle"
    known = pickle.loads(kept.read_bytes()) if kept.exists() else {}
    for book in books:
        writes = book.writes[:NOTES] if book.family == "rules" else book.writes
        cases = [open_case(entry, found, ask=False) for entry, found in searched(book, writes, embedder)]
        if unread := sorted({local_judge.as_read(p) for case in cases for p in case.doubtful.values()} - known.keys()):
            known |= zip(unread, reader.run(unread)[:, 0].tolist(), strict=True)
            KEPT.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps(known))
        for write, case in zip(writes, cases, strict=True):
            answers = {other: known[local_judge.as_read(pair)] for other, pair in case.doubtful.items()}
            yield Played(book.family, write, case, answers)


def fit(played: list[Played], fingerprint: str) -> Fitted:
    read = [each for one in played for each in one.pairs()]
    signals = [local_judge.signals(pair, answer) for pair, answer, _ in read]
    weights = logistic(np.array([list(s.values()) for s in signals], float), np.array([truth for *_, truth in read]))
    score = Fitted("", "", 0, 0, dict(zip(signals[0], weights.round(3).tolist(), strict=True)))

    harmless = [one for one in played if one.family == "rules" and not one.write.clashes]
    highest = [max((score.score(pair, answer) for pair, answer, _ in one.pairs()), default=-99) for one in harmless]
    suspicion = round(float(np.quantile(highest, 1 - IDLE)), 2)

    plain = sorted(((score.score(p, a), truth) for p, a, truth in read if local_judge.may_be_certain(p)), reverse=True)
    right = np.cumsum([truth for _, truth in plain]) / np.arange(1, len(plain) + 1)
    certainty = round(plain[np.flatnonzero(right >= PRECISION)[-1]][0], 2)

    parts = fingerprint, suspicion, certainty, score.weights
    return Fitted(f"nli-{hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:8]}", *parts)


def logistic(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """By Newton's method, with a slight penalty."""
    weights, penalty = np.zeros(x.shape[1]), 0.5 * np.eye(x.shape[1])
    for _ in range(25):
        chance = 1 / (1 + np.exp(-x @ weights))
        weights -= np.linalg.solve(x.T * (chance * (1 - chance)) @ x + penalty, x.T @ (chance - y) + penalty @ weights)
    return weights


def tally(played: list[Played], fitted: Fitted) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for one in played:
        case = replace(one.case, verdicts=dict(one.case.verdicts))
        for other, pair in case.doubtful.items():
            if verdict := fitted.verdict(pair, one.answers[other]):
                case.note(other, verdict)
        right = [flag for flag in case.flags if one.is_broken(flag.other)]
        counts[one.family].update(
            {
                "clashing": one.write.clashes,
                "raised": bool(right),
                "as a conflict": any(flag.certain for flag in right),
                "harmless": not one.write.clashes,
                "questioned": not one.write.clashes and bool(case.flags),
                "false conflicts": sum(flag.certain for flag in case.flags if flag not in right),
            }
        )
    return counts


def save(fitted: Fitted) -> None:
    path = Path(local_judge.__file__).with_name("fitted.json")
    path.write_bytes(msgspec.json.format(msgspec.json.encode(fitted), indent=2) + b"\n")
