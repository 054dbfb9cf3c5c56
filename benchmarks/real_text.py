"""The detector on text as teams write it: rule files, long decisions on one feature, and a burst of writes.

benchmarks/README.md has the method. Nothing that is measured here may be fitted to, except the filler of the burst.
"""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from common import labelled
from common.harness import DATA, lines, memory_mb, temporary_node

import minutebook
from minutebook.files.importer.run import import_paths

PATIENCE = 60
BURST, AGENTS = 1000, 20


def others(records: list, own: str) -> list[minutebook.Entry]:
    return [side for record in records for side in record.entries if side.id != own]


def on_rules(folder: Path, verbose: bool) -> None:
    """Each file is imported into an empty book. Then another agent decides each note, and retracts it."""
    totals, seconds, most = Counter(), [], 0
    if not (projects := labelled.projects(folder)):
        raise SystemExit(f"{folder} holds no folder with a rules.txt and a cases.jsonl")
    for number, project in enumerate(projects):
        with TemporaryDirectory() as root, chdir(root), minutebook.connect(f"rules-{number}", "owner") as owner:
            Path("AGENTS.md").write_text(project.rules, encoding="utf-8")
            import_paths(owner, [Path("AGENTS.md")])
            owner.sync()
            totals["imported"] += len(owner.conflicts())
            most = max(most, len(owner.suspicions()))
        with minutebook.connect(f"rules-{number}", "agent") as agent:
            for note in project.notes:
                began = time.perf_counter()
                receipt = agent.decide(note.text, wait=PATIENCE)
                seconds.append(time.perf_counter() - began)
                totals.update(score(note, receipt))
                for found in (*receipt.conflicts, *receipt.suspicions) if verbose else ():
                    print(f"  {'broken' if note.rule else 'harmless'} {found.id}: {found.reason}")
                agent.retract(receipt.id)
    print(
        f"rule files: {len(projects)}; on import, {totals['imported']} conflicts and at most {most} suspicions a file"
    )
    print(
        f"  harmless notes: {totals['harmless']}; in conflict {totals['false conflict']}, questioned {totals['idle']}"
    )
    print(
        f"  broken rules: {totals['broken']}; a conflict or suspicion {totals['raised']}, "
        f"among the five shown {totals['shown']}"
    )
    print(f"  a write: median {1000 * median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


def score(note: labelled.Note, receipt: minutebook.Receipt) -> dict[str, bool]:
    if note.rule is None:
        return {"harmless": True, "false conflict": bool(receipt.conflicts), "idle": bool(receipt.suspicions)}
    raised = others([*receipt.conflicts, *receipt.suspicions], receipt.id)
    return {
        "broken": True,
        "raised": any(note.breaks(entry.text) for entry in raised),
        "shown": any(note.breaks(entry.text) for entry in (*raised, *receipt.related)),
    }


def on_features(folder: Path) -> None:
    """Each feature's decisions are written in order, by their agents, and nobody answers anything."""
    for name, decisions in labelled.features(folder).items():
        numbers, shown = {}, set()
        for decision in decisions:
            with minutebook.connect(name, decision["agent"]) as book:
                receipt = book.decide(decision["text"], wait=PATIENCE)
            numbers[receipt.id] = decision["id"]
            shown |= {(numbers[entry.id], decision["id"]) for entry in receipt.related}
        with minutebook.connect(name, "reviewer") as book:
            conflicts, suspicions = (
                {tuple(numbers[side.id] for side in each.entries) for each in found}
                for found in (book.conflicts(), book.suspicions())
            )
        clashes = {(earlier, decision["id"]) for decision in decisions for earlier in decision["clashes"]}
        print(
            f"{name}: of {len(clashes)} clashes, raised {len(clashes & (conflicts | suspicions))} and shown "
            f"{len(clashes & (conflicts | shown))}; false conflicts {len(conflicts - clashes)}, "
            f"idle suspicions {len(suspicions - clashes)}"
        )


def in_a_burst() -> None:
    """Twenty agents write long notes without waiting. Some short ones among them contradict what the book holds."""
    pairs = [pair for pair in lines("conflicts.jsonl") if pair["label"] == "conflict"]
    filler = [note.text for project in labelled.projects(DATA / "projects") for note in project.notes]
    filler += [decision["text"] for feature in labelled.features(DATA / "features").values() for decision in feature]
    texts = [pair["b"] for pair in pairs] + filler[: BURST - len(pairs)]
    random.Random(1).shuffle(texts)

    def write(number: int) -> None:
        with minutebook.connect("burst", f"agent-{number}") as book:
            for text in texts[number::AGENTS]:
                book.decide(text, wait=0)

    def planted(found: list) -> set[tuple[str, ...]]:
        return {(pair["a"], pair["b"]) for pair in pairs} & {tuple(e.text for e in each.entries) for each in found}

    with minutebook.connect("alone", "alice") as alone, minutebook.connect("burst", "alice") as burst:
        for book in (alone, burst):
            book.remember_many({"text": pair["a"], "kind": "decision"} for pair in pairs)
            book.sync()
        with minutebook.connect("alone", "bob") as bob:
            for pair in pairs:
                bob.decide(pair["b"], wait=PATIENCE)
        plain = planted(alone.conflicts())
        print(f"of {len(pairs)} written alone: {len(plain)} conflicts, {len(planted(alone.suspicions()))} suspicions")
        began = time.perf_counter()
        with ThreadPoolExecutor(AGENTS) as agents:
            list(agents.map(write, range(AGENTS)))
        burst.sync()
        seconds, raised = time.perf_counter() - began, planted([*burst.conflicts(), *burst.suspicions()])
        print(f"among {len(texts):,} writes, all checked after {seconds:.0f} s: {len(raised)} raised")
        print(
            f"  of those conflicts, {len(plain & planted(burst.conflicts()))} again, and {len(plain & raised)} raised"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=Path, help="a folder of folders, each with a rules.txt and a cases.jsonl")
    parser.add_argument("--features", type=Path, default=DATA / "held-out", help="a folder of decisions on features")
    parser.add_argument("--burst", action="store_true", help="also write the burst, which takes some minutes")
    parser.add_argument("--verbose", action="store_true", help="print the reason for each finding on the rules")
    arguments = parser.parse_args()
    with temporary_node() as home:
        with minutebook.connect("warming-up") as book:
            book.sync()
        if arguments.rules:
            on_rules(arguments.rules.resolve(), arguments.verbose)
        on_features(arguments.features)
        if arguments.burst:
            in_a_burst()
        print("memory in MB, now and at its peak:", memory_mb(home))
