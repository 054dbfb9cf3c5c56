"""The training data in one shape: books, and statements that are written against them."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import labelled
from common.harness import DATA

from minutebook.files.readers import instructions
from minutebook.files.readers.statements import Document

KEPT = Path(__file__).parents[2] / "build" / "judge"  # the progress of a fit
LEFT_OUT = 6  # one book in so many is never trained on, and sets the bars


@dataclass(frozen=True)
class Write:
    text: str
    meets: int  # so many of the book's entries were there before it
    partners: tuple[int, ...]  # the entries that it was written to clash with, or to come close to
    clashes: bool


@dataclass(frozen=True)
class Book:
    family: str  # "rules", "features", "requirements" or "pairs"
    name: str
    entries: list[str]
    writes: list[Write]

    @property
    def is_left_out(self) -> bool:
        return zlib.crc32(self.name.encode()) % LEFT_OUT == 0


def books() -> list[Book]:
    return [*of_rules(DATA / "projects"), *of_features(DATA / "features"), *of_pairs()]


def of_rules(folder: Path) -> Iterator[Book]:
    for project in labelled.projects(folder):
        rules = [s.text for s in instructions.read(Document(Path("AGENTS.md"), "AGENTS.md", project.rules)).statements]
        writes = [
            Write(
                note.text, len(rules), tuple(n for n, rule in enumerate(rules) if note.is_about(rule)), bool(note.rule)
            )
            for note in project.notes
        ]
        yield Book("rules", project.name, rules, writes)


def of_features(folder: Path) -> Iterator[Book]:
    for name, decisions in labelled.features(folder).items():
        writes = [
            Write(decision["text"], earlier, tuple(n - 1 for n in decision["clashes"]), bool(decision["clashes"]))
            for earlier, decision in enumerate(decisions)
        ]
        yield Book("features", name, [decision["text"] for decision in decisions], writes)


def of_pairs() -> Iterator[Book]:
    pools = defaultdict(list)
    for pair in labelled.json_lines(DATA / "training.jsonl"):
        pools[pair["pool"]].append(pair)
    for name, pairs in pools.items():
        yield pool("requirements" if name.startswith("requirements") else "pairs", name, pairs)
    for path in sorted((DATA / "requirements").glob("*.jsonl")):
        yield pool("requirements", path.stem, labelled.json_lines(path))


def pool(family: str, name: str, pairs: list[dict]) -> Book:
    """As in the pool test, each `b` meets every `a`."""
    entries = list(dict.fromkeys(pair["a"] for pair in pairs))
    writes = [Write(p["b"], len(entries), (entries.index(p["a"]),), p["label"] == "conflict") for p in pairs]
    return Book(family, name, entries, writes)
