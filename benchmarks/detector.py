"""The pool test: how many contradictions the detector finds, how often it cries wolf, and what a write costs.

Every `a` is stored. Then another agent writes each `b`, and retracts it. benchmarks/README.md has the method.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from statistics import median

from common.harness import DATA, memory_mb, temporary_node

import minutebook

PATIENCE = 60


def pool_test(pairs: list[dict], book: str, verbose: bool) -> None:
    with minutebook.connect(book, "alice") as alice, minutebook.connect(book, "bob") as bob:
        alice.sync()
        stored = [alice.decide(pair["a"], wait=PATIENCE) for pair in pairs]
        first_round = [receipt for receipt in stored if receipt.conflicts]
        for conflict in alice.conflicts():
            alice.resolve(conflict.id, dismiss=True)
        found, missed, reached, alarms, seconds = Counter(), Counter(), 0, 0, []
        suspected = idle = 0
        for pair, own in zip(pairs, stored, strict=True):
            started = time.perf_counter()
            receipt = bob.decide(pair["b"], wait=PATIENCE)
            seconds.append(time.perf_counter() - started)
            opposed = {side.id: side.text for c in receipt.conflicts for side in c.entries if side.id != receipt.id}
            is_conflict = pair["label"] == "conflict"
            questioned = {side.id for each in receipt.suspicions for side in each.entries} - {receipt.id}
            suspected += is_conflict and own.id in questioned
            idle += len(questioned - {own.id} if is_conflict else questioned)
            if is_conflict:
                (found if own.id in opposed else missed)[pair["kind"]] += 1
                reached += own.id in (*opposed, *(entry.id for entry in receipt.related))
            wrong = [text for side, text in opposed.items() if not (is_conflict and side == own.id)]
            alarms += len(wrong)
            if verbose and (wrong or (is_conflict and own.id not in opposed)):
                print(f"  {'false alarm' if wrong else 'missed'}: {pair['b']} | {wrong or pair['a']}")
            bob.retract(receipt.id)
    total, rate = found.total() + missed.total(), 100 / len(pairs)
    print(f"of {total}: conflicts {found.total()}, suspicions {suspected}, shown {reached}; no conflict {dict(missed)}")
    print(f"idle suspicions per 100 writes: {rate * idle:.1f}")
    print(f"false conflicts per 100 writes: {rate * len(first_round):.1f} storing, {rate * alarms:.1f} writing against")
    print(f"a write: median {1000 * median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


def one_by_one(pairs: list[dict]) -> None:
    """Each pair has a book of its own."""
    raised = Counter()
    for number, pair in enumerate(pairs):
        with minutebook.connect(f"pair-{number}", "alice") as alice, minutebook.connect(alice.name, "bob") as bob:
            alice.decide(pair["a"], wait=PATIENCE)
            receipt = bob.decide(pair["b"], wait=PATIENCE)
        finding = "conflict" if receipt.conflicts else "suspicion" if receipt.suspicions else "nothing"
        raised["clashing" if pair["label"] == "conflict" else "harmless", finding] += 1
    for (label, finding), count in sorted(raised.items()):
        print(f"{label}, {finding}: {count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, nargs="?", default=DATA / "conflicts.jsonl")
    parser.add_argument("--verbose", action="store_true", help="print each mistake")
    parser.add_argument("--alone", action="store_true", help="judge each pair by itself, and not in a pool")
    arguments = parser.parse_args()
    with temporary_node() as home:
        pairs = [json.loads(line) for line in arguments.pairs.read_text(encoding="utf-8").splitlines()]
        if arguments.alone:
            one_by_one(pairs)
        else:
            pool_test(pairs, "pool", arguments.verbose)
        print("memory in MB, now and at its peak:", memory_mb(home))
